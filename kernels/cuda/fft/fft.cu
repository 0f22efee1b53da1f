/* A GPU's transforms: the plans of their passes, and how those are run. */
#include <stdlib.h>

#include "kernels/cuda/fft/cufft.cuh"
#include "kernels/cuda/fft/launch.cuh"

extern "C" {
#include "kernels/base/arena.h"
#include "kernels/cuda/fft/division.h"
}

struct pass : sb_gpu_pass {
    sb_columns columns;
    sb_rows rows;
    bool has_plan;
    cufftHandle plan;
};

/* The passes are in the order of their axes. */
struct sb_local_fft {
    sb_gpu_limits limits;
    int pass_count;
    pass passes[SB_MAX_DIMS];
    char *tables;
    sb_row_address *routes; /* Among the tables. */
};

int64_t sb_cuda_fft_work_bytes(const sb_device *device, const sb_fft_spec *spec)
{
    sb_gpu_limits limits = sb_limits_of(device, spec->precision);
    sb_division division = sb_divide(&limits, spec);
    return sb_division_work_bytes(device, &division, sb_cufft_work_bytes);
}

static void describe_passes(sb_local_fft *fft, sb_tables *tables)
{
    for (pass *one = fft->passes; one < fft->passes + fft->pass_count; one++) {
        if (sb_is_own(one) && one->spec.stride > 1)
            one->columns = sb_describe_columns(&one->spec, &one->tiling, &fft->limits, tables);
        else if (sb_is_own(one))
            one->rows =
                sb_describe_rows(&one->spec, one->matrices, &one->tiling, &fft->limits, tables);
    }
    fft->routes = (sb_row_address *)sb_take(&tables->device, fft->passes[0].columns.schedule.length,
                                            sizeof *fft->routes);
}

static bool make_tables(const sb_device *device, sb_local_fft *fft)
{
    sb_tables measured = {};
    describe_passes(fft, &measured);
    int64_t bytes = measured.device.bytes;
    if (bytes == 0)
        return true;
    fft->tables = (char *)sb_device_allocate(device, bytes);
    sb_tables tables = {{fft->tables, 0}, (char *)sb_calloc(device->error, bytes, 1), false};
    bool is_made = fft->tables && tables.host;
    if (is_made) {
        describe_passes(fft, &tables);
        if (tables.has_failed)
            sb_set_error(device->error, SB_NO_MEMORY,
                         "out of host memory while planning a transform");
        is_made = !tables.has_failed &&
                  sb_cuda_check(device,
                                cudaMemcpy(fft->tables, tables.host, bytes, cudaMemcpyHostToDevice),
                                "planning a transform");
    }
    free(tables.host);
    return is_made;
}

static bool prepare(const sb_device *device, pass *one, void *work)
{
    if (!sb_is_own(one))
        return one->has_plan = sb_cufft_create(device, &one->spec, work, &one->plan);
    return sb_prepare_kernel(device, (one->spec.stride > 1 ? sb_column_kernel : sb_row_kernel)(
                                         one->spec.precision, one->tiling.method));
}

sb_local_fft *sb_cuda_fft_create(const sb_device *device, const sb_fft_spec *spec, void *work)
{
    sb_local_fft *fft = (sb_local_fft *)sb_calloc(device->error, 1, sizeof *fft);
    if (!fft)
        return NULL;
    fft->limits = sb_limits_of(device, spec->precision);
    sb_division division = sb_divide(&fft->limits, spec);
    for (; fft->pass_count < division.count; fft->pass_count++)
        (sb_gpu_pass &)fft->passes[fft->pass_count] = division.passes[fft->pass_count];
    bool is_made = make_tables(device, fft);
    for (int i = 0; is_made && i < fft->pass_count; i++)
        is_made = prepare(device, &fft->passes[i], work);
    /* All tables travel through the default stream, for which ours do not wait. */
    if (is_made &&
        sb_cuda_check(device, cudaStreamSynchronize(cudaStreamLegacy), "planning a transform"))
        return fft;
    sb_cuda_fft_destroy(device, fft);
    return NULL;
}

/* The leading axes of a batch are columns of many matrices. */
static sb_repeats repeats_of(const pass &one, sb_repeats given)
{
    if (one.spec.stride == 1 || one.matrices == 1)
        return given;
    return {one.matrices, one.spec.stride * sb_fft_bytes(&one.spec)};
}

/* One launch takes many matrices, but counts their columns in 31 bits. */
static int64_t most_repeats(const pass &one)
{
    return sb_is_own(&one) && one.spec.stride > 1 ? INT32_MAX / one.spec.count : 1;
}

static sb_column_launch launch_of(const sb_device *device, const pass &one, void *in, void *out,
                                  sb_repeats matrices, const sb_mode_step *step)
{
    sb_column_launch launch = {device, one.columns, {}};
    launch.columns.in.data = (char *)in;
    launch.columns.out.data = (char *)out;
    launch.columns.count = (uint32_t)(matrices.count * one.spec.count);
    launch.columns.matrix_step = matrices.distance / sb_complex_bytes(one.spec.precision);
    launch.shape =
        sb_launch_for_columns(&launch.columns, one.tiling.threads, one.spec.precision, step);
    return launch;
}

static void run_pass(const sb_device *device, const pass &one, sb_fft_call call)
{
    call.repeats = repeats_of(one, call.repeats);
    for (int64_t done = 0; done < call.repeats.count; done += most_repeats(one)) {
        sb_fft_call part = sb_some_repeats(call, done, most_repeats(one));
        if (!sb_is_own(&one)) {
            sb_cufft_run(device, &one.spec, one.plan, &part);
        } else if (one.spec.stride > 1) {
            sb_column_launch launch = launch_of(device, one, part.in, part.out, part.repeats, NULL);
            sb_launch_columns(&launch, one.spec.precision, SB_COMPUTE);
        } else {
            sb_rows rows = one.rows;
            rows.in = (char *)part.in;
            rows.out = (char *)part.out;
            rows.scale = part.scale;
            sb_launch_rows(device, &rows, one.tiling.threads, one.spec.precision);
        }
    }
}

/* The last axis, which may be real, is the first to go forward and the last to come back. The first
 * pass takes the data across, except that a real inverse works in its input until its last. */
void sb_cuda_fft_run(const sb_device *device, sb_local_fft *fft, const sb_fft_call *call)
{
    const sb_fft_spec &last = fft->passes[fft->pass_count - 1].spec;
    sb_fft_call part = *call;
    for (int turn = 0, count = fft->pass_count - call->leaves_first_axis; turn < count; turn++) {
        bool is_forward = last.direction == SB_FORWARD;
        int index = is_forward ? fft->pass_count - 1 - turn : call->leaves_first_axis + turn;
        if (call->leaves_last_axis && index == fft->pass_count - 1)
            continue;
        part.out = !is_forward && last.real && turn < count - 1 ? call->in : call->out;
        run_pass(device, fft->passes[index], part);
        part.in = part.out;
    }
}

bool sb_cuda_fft_does_all(const sb_local_fft *fft)
{
    return sb_is_own(&fft->passes[fft->pass_count - 1]);
}

bool sb_cuda_fft_fuses(const sb_local_fft *fft, const sb_first_axis_call *call)
{
    const pass &first = fft->passes[0];
    if (!sb_is_own(&first) || first.spec.stride == 1 ||
        repeats_of(first, call->repeats).count > most_repeats(first))
        return false;
    if (!call->step)
        return !call->twiddles.length ||
               (first.spec.precision == SB_SINGLE && first.tiling.method == SB_SMOOTH);
    const sb_grid &modes = call->modes;
    sb_launch shape = launch_of(NULL, first, NULL, NULL, call->repeats, call->step).shape;
    return call->step->fuse && first.tiling.method == SB_SMOOTH &&
           (int)shape.shared_bytes <= fft->limits.shared_bytes &&
           modes.count[0] == first.spec.length[0] && modes.count[2] == modes.pitch &&
           modes.count[1] * modes.pitch == first.spec.count;
}

void sb_cuda_fft_first_axis(const sb_device *device, sb_queue queue, sb_local_fft *fft,
                            const sb_first_axis_call *call)
{
    const pass &first = fft->passes[0];
    sb_column_launch launch = launch_of(device, first, call->data, call->data,
                                        repeats_of(first, call->repeats), call->step);
    if (call->step) {
        if (!call->step->reads)
            sb_halve_lonely_tile(&launch.columns, &launch.shape, first.spec.precision,
                                 &fft->limits);
        call->step->fuse(&launch, call->step, call->modes);
        return;
    }
    if (call->matrix_width)
        launch.columns.matrix_step = launch.columns.width = (uint32_t)call->matrix_width;
    sb_tabulate_routes(device, queue, call->routes, call->route_count, fft->routes);
    (first.spec.direction == SB_FORWARD ? launch.columns.out : launch.columns.in).rows =
        fft->routes;
    launch.columns.twiddles = call->twiddles;
    /* The kernel reads the routes as constants, so it must not start while they are written. */
    launch.shape.starts_late = true;
    sb_launch_columns(&launch, first.spec.precision, queue);
}

bool sb_cuda_fft_can_step_cells(const sb_local_fft *fft, const sb_cell_step *step)
{
    const pass &last = fft->passes[fft->pass_count - 1];
    int64_t bytes = (int64_t)step->joint_rows * last.rows.schedule.pitch * sizeof(float2);
    return step->fuse && bytes <= fft->limits.shared_bytes && sb_is_own(&last) &&
           last.tiling.method == SB_SMOOTH && last.spec.real && last.spec.precision == SB_SINGLE &&
           last.spec.length[0] % 2 == 0 && !last.spec.is_dense;
}

static sb_rows rows_of(const sb_local_fft *fft, const sb_grid &field)
{
    sb_rows rows = fft->passes[fft->pass_count - 1].rows;
    rows.in = rows.out = (char *)field.data;
    rows.count = (uint32_t)sb_grid_rows(&field);
    rows.scale = 1;
    return rows;
}

/* A tiling depends only on the length, so both plans have the same one. */
void sb_cuda_fft_step_cells(const sb_device *device, const sb_local_fft *inverse,
                            const sb_local_fft *forward, sb_grid field, const sb_cell_step *step)
{
    sb_row_launch launch = {device, rows_of(inverse, field), rows_of(forward, field), {}};
    launch.shape = sb_launch_for_rows(
        &launch.forward, forward->passes[forward->pass_count - 1].tiling.threads, SB_SINGLE);
    step->fuse(&launch, step);
}

void sb_cuda_fft_destroy(const sb_device *device, sb_local_fft *fft)
{
    for (int i = 0; i < fft->pass_count; i++) {
        if (fft->passes[i].has_plan)
            sb_cufft_destroy(device, fft->passes[i].plan);
    }
    sb_device_release(device, fft->tables);
    free(fft);
}
