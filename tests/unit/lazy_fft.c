#include "tests/unit/lazy_fft.h"

#include <stdlib.h>
#include <string.h>

#include "kernels/base/local_fft.h"
#include "kernels/spectral/line.h"
#include "kernels/spectral/spectral.h"
#include "src/base/allocation.h"
#include "src/base/host.h"

struct sb_local_fft {
    struct sb_fft_spec spec;
    struct sb_local_fft *on_cpu;
};

struct sb_local_fft *lazy_fft_create(const struct sb_device *device, const struct sb_fft_spec *spec,
                                     void *work)
{
    (void)device;
    struct sb_local_fft *fft = sb_allocate(sizeof *fft);
    *fft = (struct sb_local_fft){*spec, sb_local_fft_create(&sb_cpu, spec, work)};
    return fft;
}

void lazy_fft_destroy(const struct sb_device *device, struct sb_local_fft *fft)
{
    (void)device;
    sb_local_fft_destroy(&sb_cpu, fft->on_cpu);
    free(fft);
}

static struct sb_fft_spec first_axis(struct sb_fft_spec spec)
{
    if (spec.stride == 1)
        spec.count = spec.stride =
            sb_fft_bytes(&spec) / sb_complex_bytes(spec.precision) / spec.length[0];
    spec.dims = 1;
    spec.real = spec.is_dense = false;
    return spec;
}

bool lazy_fft_does_all(const struct sb_local_fft *fft)
{
    (void)fft;
    return true;
}

bool lazy_fft_fuses(const struct sb_local_fft *fft, const struct sb_first_axis_call *call)
{
    const struct sb_fft_spec *spec = &fft->spec;
    return (spec->dims > 1 || spec->stride > 1) && sb_has_no_factor_above(spec->length[0], 5) &&
           (!call->step || call->modes.count[0] == spec->length[0]);
}

void lazy_fft_run(struct sb_local_fft *fft, struct sb_fft_call call)
{
    if (!call.leaves_first_axis) {
        sb_transform_fully(&sb_cpu, fft->on_cpu, fft->spec, call);
    } else if (fft->spec.dims > 1) {
        struct sb_fft_spec rest = sb_later_axes(fft->spec);
        call.leaves_first_axis = false;
        void *work = sb_allocate(sb_local_fft_work_bytes(&sb_cpu, &rest));
        struct sb_local_fft *plan = sb_local_fft_create(&sb_cpu, &rest, work);
        sb_transform_fully(&sb_cpu, plan, rest, call);
        sb_local_fft_destroy(&sb_cpu, plan);
        free(work);
    }
}

/* A forward pass leaves NaN in its own matrix, which a GPU would not have written either. */
static void follow_routes(const struct sb_fft_spec *columns, const struct sb_first_axis_call *call,
                          char *matrix, int64_t repeat)
{
    int64_t element = sb_complex_bytes(columns->precision);
    int64_t width = call->matrix_width ? call->matrix_width : columns->count;
    for (const struct sb_route *route = call->routes; route < call->routes + call->route_count;
         route++) {
        for (int64_t i = 0; i < route->rows.count * columns->count; i++) {
            int64_t row = i / columns->count, column = i % columns->count;
            char *own = matrix + ((route->rows.first + row) * columns->stride + column) * element;
            char *routed = route->data + (repeat + column / width) * route->matrix_step +
                           row * route->row_step + column % width * element;
            if (columns->direction == SB_FORWARD) {
                memcpy(routed, own, element);
                memset(own, 0xff, element);
            } else {
                memcpy(own, routed, element);
            }
        }
    }
}

static void twiddle(const struct sb_fft_spec *columns, struct sb_route_twiddles given, void *matrix)
{
    struct sb_twiddles twiddles = {
        columns->precision, columns->direction, matrix,
        columns->length[0], columns->stride,    {given.first_column, columns->count},
        given.length,       given.scale};
    if (given.length)
        sb_twiddle(&sb_cpu, &twiddles);
}

static void transform_matrices(struct sb_fft_spec columns, enum sb_direction direction,
                               const struct sb_first_axis_call *call, struct sb_repeats matrices)
{
    columns.direction = direction;
    for (int64_t i = 0; i < matrices.count; i++) {
        char *matrix = (char *)call->data + i * matrices.distance;
        if (direction == SB_INVERSE) {
            follow_routes(&columns, call, matrix, i);
            twiddle(&columns, call->twiddles, matrix);
        }
        sb_cpu_transform(&columns, matrix);
        if (direction == SB_FORWARD) {
            twiddle(&columns, call->twiddles, matrix);
            follow_routes(&columns, call, matrix, i);
        }
    }
}

void lazy_fft_first_axis(const struct sb_local_fft *fft, const struct sb_first_axis_call *call)
{
    const struct sb_mode_step *step = call->step;
    struct sb_repeats matrices =
        fft->spec.stride > 1 ? call->repeats
                             : (struct sb_repeats){fft->spec.count, sb_fft_bytes(&fft->spec)};
    if (step ? step->reads : fft->spec.direction == SB_FORWARD)
        transform_matrices(first_axis(fft->spec), SB_FORWARD, call, matrices);
    if (step) {
        struct sb_grid modes = call->modes;
        modes.data = call->data;
        modes.items = matrices.count;
        step->apply(&sb_cpu, step, modes);
    }
    if (step ? step->writes : fft->spec.direction == SB_INVERSE)
        transform_matrices(first_axis(fft->spec), SB_INVERSE, call, matrices);
}
