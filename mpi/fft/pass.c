#include "mpi/fft/pass.h"

#include <stdlib.h>

#include "kernels/base/arena.h"
#include "kernels/base/local_fft.h"
#include "kernels/spectral/spectral.h"
#include "mpi/array/paging.h"

/* Pieces of this size run at full speed, and cuFFT needs no work area for them at smooth lengths.
 */
#define LARGEST_PIECE (4 * SB_GIB)
/* A work area above this is traded for smaller pieces, at a cost of a percent or so. */
#define MODEST_WORK_AREA (512 * SB_MIB)
#define PAGE_BYTES (32 * SB_MIB)

/* Each direction has a whole piece and, for each of the two plane counts, a remainder. */
enum { MOST_PLANS = 2 * 3 };

static const struct sb_repeats ONCE = {1};

struct plan {
    struct sb_fft_spec spec;
    struct sb_local_fft *fft;
};

struct sb_pass {
    const struct sb_device *device;
    struct sb_pass_layout layout;
    struct sb_pass_memory memory;
    struct plan plans[MOST_PLANS];
    int plan_count;
    bool leaves_last_axis[2]; /* For each direction. */
};

static bool is_strided(const struct sb_pass_layout *layout)
{
    return layout->fft.stride > 1;
}

static bool has_matrix_for_each_plane(const struct sb_pass_layout *layout)
{
    return layout->plane_bytes || (is_strided(layout) && layout->per_plane == layout->fft.stride);
}

/* The transforms that can be cut into pieces together: columns never join across matrices. */
static int64_t batch_size(const struct sb_pass_layout *layout, int64_t planes)
{
    return layout->per_plane * (has_matrix_for_each_plane(layout) ? sb_min(planes, 1) : planes);
}

static struct sb_repeats repeats_for(const struct sb_pass_layout *layout, int64_t planes)
{
    int64_t dense = layout->per_plane * sb_fft_bytes(&layout->fft);
    return has_matrix_for_each_plane(layout)
               ? (struct sb_repeats){planes, layout->plane_bytes ? layout->plane_bytes : dense}
               : ONCE;
}

static struct sb_fft_spec piece_spec(const struct sb_pass_layout *layout, bool paged,
                                     enum sb_direction direction, int64_t count)
{
    struct sb_fft_spec spec = layout->fft;
    spec.direction = direction;
    spec.count = count;
    if (paged && is_strided(layout))
        spec.stride = count;
    return spec;
}

static int64_t work_for_count(const struct sb_pass_layout *layout,
                              const struct sb_pass_demand *demand, int64_t count)
{
    const bool wanted[] = {[SB_FORWARD] = demand->forward, [SB_INVERSE] = demand->inverse};
    int64_t most = 0;
    for (enum sb_direction direction = SB_FORWARD; direction <= SB_INVERSE; direction++) {
        struct sb_fft_spec spec = piece_spec(layout, demand->paged, direction, count);
        if (count > 0 && wanted[direction])
            most = sb_max(most, sb_local_fft_work_bytes(demand->device, &spec));
    }
    return most;
}

/* A remainder has a plan of its own, whose work area may be the larger. */
static int64_t work_for_piece(const struct sb_pass_layout *layout,
                              const struct sb_pass_demand *demand, int64_t piece)
{
    int64_t most = work_for_count(layout, demand, piece);
    for (int i = 0; i < SB_LENGTH(demand->planes); i++) {
        int64_t remainder = batch_size(layout, demand->planes[i]) % piece;
        most = sb_max(most, work_for_count(layout, demand, remainder));
    }
    return most;
}

void sb_pass_fit(struct sb_pass_layout *layout, const struct sb_pass_demand *demand)
{
    int64_t batch = batch_size(layout, sb_max(demand->planes[0], demand->planes[1]));
    layout->fft.count = 1;
    layout->work_bytes = layout->page_bytes = 0;
    if (batch == 0)
        return;

    int64_t each = sb_fft_bytes(&layout->fft);
    int64_t piece = batch;
    if (demand->paged)
        piece = sb_clamp(sb_min(PAGE_BYTES, demand->bytes) / each, 1, batch);
    else if (!is_strided(layout))
        piece = sb_clamp(LARGEST_PIECE / each, 1, batch);

    for (;; piece = sb_ceil_div(piece, 2)) {
        layout->fft.count = piece;
        layout->page_bytes = demand->paged ? sb_aligned(piece * each) : 0;
        layout->work_bytes = work_for_piece(layout, demand, piece);
        bool fits = layout->work_bytes + layout->page_bytes <= demand->bytes;
        if (piece == 1 || (fits && layout->work_bytes <= MODEST_WORK_AREA))
            return;
    }
}

struct sb_pass *sb_pass_create(const struct sb_device *device, const struct sb_pass_layout *layout,
                               const struct sb_pass_memory *memory)
{
    struct sb_pass *pass = sb_calloc(device->error, 1, sizeof *pass);
    if (pass)
        *pass = (struct sb_pass){.device = device, .layout = *layout, .memory = *memory};
    return pass;
}

/* NULL after a failure. */
static const struct plan *plan_for(struct sb_pass *pass, enum sb_direction direction, int64_t count)
{
    for (int i = 0; i < pass->plan_count; i++) {
        if (pass->plans[i].spec.direction == direction && pass->plans[i].spec.count == count)
            return &pass->plans[i];
    }
    if (pass->plan_count == MOST_PLANS) {
        sb_set_error(pass->device->error, SB_DEVICE_FAILED,
                     "a pass was run with a plane count that it was not sized for");
        return NULL;
    }
    struct plan *plan = &pass->plans[pass->plan_count];
    plan->spec = piece_spec(&pass->layout, pass->layout.page_bytes > 0, direction, count);
    char *work = pass->layout.work_bytes ? pass->memory.scratch + pass->layout.page_bytes : NULL;
    plan->fft = sb_local_fft_create(pass->device, &plan->spec, work);
    pass->plan_count += plan->fft != NULL;
    return plan->fft ? plan : NULL;
}

void sb_pass_prepare(struct sb_pass *pass, enum sb_direction direction, int64_t planes)
{
    int64_t batch = batch_size(&pass->layout, planes), piece = pass->layout.fft.count;
    if (batch >= piece)
        plan_for(pass, direction, piece);
    if (batch % piece > 0)
        plan_for(pass, direction, batch % piece);
}

/* One piece, which starts at the call's field and spectrum. */
static void transform(struct sb_pass *pass, struct sb_pass_call call, int64_t count,
                      struct sb_repeats repeats)
{
    const struct plan *plan = plan_for(pass, call.direction, count);
    bool is_forward = call.direction == SB_FORWARD;
    if (plan)
        sb_transform_fully(pass->device, plan->fft, plan->spec,
                           (struct sb_fft_call){is_forward ? call.field : call.spectrum,
                                                is_forward ? call.spectrum : call.field, repeats,
                                                call.scale, call.leaves_first_axis,
                                                pass->leaves_last_axis[call.direction]});
}

struct piece {
    int64_t count;
    int64_t in_field;      /* Bytes from the start of the field. */
    struct sb_copy gather; /* From the spectrum, to a dense buffer that is not set. */
};

static struct piece piece_at(const struct sb_pass_layout *layout, char *spectrum, int64_t batch,
                             int64_t index)
{
    const struct sb_fft_spec *fft = &layout->fft;
    int64_t pieces_in_batch = sb_ceil_div(batch, fft->count);
    int64_t first = index % pieces_in_batch * fft->count;
    int64_t height = is_strided(layout) ? fft->length[0] : 1;
    int64_t step = sb_fft_bytes(fft) / height;
    int64_t offset = index / pieces_in_batch * repeats_for(layout, 1).distance + first * step;

    int64_t count = sb_min(fft->count, batch - first);
    return (struct piece){
        .count = count,
        .in_field = fft->is_dense ? first * sb_fft_field_bytes(fft) : offset,
        .gather = {.to_pitch = count * step,
                   .from = spectrum + offset,
                   .from_pitch = fft->stride * step,
                   .width = count * step,
                   .height = height},
    };
}

struct paged_call {
    struct sb_pass *pass;
    struct sb_pass_call on_device;
    char *data;
    int64_t batch;
};

static struct sb_page_copies locate_page(void *context, int64_t index)
{
    const struct paged_call *call = context;
    struct piece piece = piece_at(&call->pass->layout, call->data, call->batch, index);
    return (struct sb_page_copies){piece.gather, piece.gather};
}

static void transform_page(void *context, int64_t index)
{
    const struct paged_call *call = context;
    struct piece piece = piece_at(&call->pass->layout, call->data, call->batch, index);
    transform(call->pass, call->on_device, piece.count, ONCE);
}

static void run_paged(struct sb_pass *pass, struct sb_pass_call call, int64_t batch, int64_t pieces)
{
    struct paged_call paged = {pass, call, call.spectrum, batch};
    paged.on_device.field = paged.on_device.spectrum = pass->memory.scratch;
    sb_run_pages(&(struct sb_paging){
        .device = pass->device,
        .input = pass->memory.scratch,
        .result = pass->memory.scratch,
        .pinned = {pass->memory.pinned[0], pass->memory.pinned[1]},
        .pages = pieces,
        .locate = locate_page,
        .work = transform_page,
        .context = &paged,
    });
}

static bool is_one_piece(const struct sb_pass_layout *layout, int64_t planes)
{
    int64_t batch = batch_size(layout, planes);
    return layout->page_bytes == 0 && batch > 0 && batch <= layout->fft.count;
}

void sb_pass_run_between(struct sb_pass *pass, struct sb_pass_call call)
{
    const struct sb_pass_layout *layout = &pass->layout;
    int64_t batch = batch_size(layout, call.planes);
    struct sb_repeats repeats = repeats_for(layout, call.planes);
    int64_t pieces = sb_ceil_div(batch, layout->fft.count) * repeats.count;
    if (is_one_piece(layout, call.planes)) {
        transform(pass, call, batch, repeats);
    } else if (layout->page_bytes > 0) {
        run_paged(pass, call, batch, pieces);
    } else {
        for (int64_t i = 0; i < pieces; i++) {
            struct piece piece = piece_at(layout, call.spectrum, batch, i);
            transform(pass,
                      (struct sb_pass_call){call.direction, call.field + piece.in_field,
                                            piece.gather.from, .scale = call.scale},
                      piece.count, ONCE);
        }
    }
}

/* The device's plan for the planes, if it can take this call. Also sets the call's repeats. */
static struct sb_local_fft *plan_that_fuses(struct sb_pass *pass, enum sb_direction direction,
                                            int64_t planes, struct sb_first_axis_call *call)
{
    call->repeats = repeats_for(&pass->layout, planes);
    if (!is_one_piece(&pass->layout, planes))
        return NULL;
    const struct plan *plan = plan_for(pass, direction, batch_size(&pass->layout, planes));
    return plan && sb_local_fft_fuses(pass->device, plan->fft, call) ? plan->fft : NULL;
}

bool sb_pass_can_route(struct sb_pass *pass, enum sb_direction direction, int64_t planes,
                       struct sb_route_twiddles twiddles)
{
    struct sb_first_axis_call call = {.twiddles = twiddles};
    return plan_that_fuses(pass, direction, planes, &call) != NULL;
}

void sb_pass_route(struct sb_pass *pass, enum sb_direction direction, enum sb_queue queue,
                   int64_t planes, struct sb_first_axis_call call)
{
    if (is_strided(&pass->layout) && !has_matrix_for_each_plane(&pass->layout))
        call.matrix_width = pass->layout.per_plane;
    sb_local_fft_first_axis(pass->device, queue, plan_that_fuses(pass, direction, planes, &call),
                            &call);
}

bool sb_pass_can_step(struct sb_pass *pass, int64_t planes, const struct sb_mode_step *step,
                      struct sb_grid modes)
{
    return plan_that_fuses(pass, step->reads ? SB_FORWARD : SB_INVERSE, planes,
                           &(struct sb_first_axis_call){.step = step, .modes = modes}) != NULL;
}

void sb_pass_run_with_step(struct sb_pass *pass, char *data, int64_t planes,
                           const struct sb_mode_step *step, struct sb_grid modes)
{
    struct sb_first_axis_call call = {data, .step = step, .modes = modes};
    struct sb_local_fft *fft =
        plan_that_fuses(pass, step->reads ? SB_FORWARD : SB_INVERSE, planes, &call);
    if (step->reads)
        sb_pass_run_between(pass, (struct sb_pass_call){SB_FORWARD, data, data, planes, 1, true});
    sb_local_fft_first_axis(pass->device, SB_COMPUTE, fft, &call);
    if (step->writes)
        sb_pass_run_between(pass, (struct sb_pass_call){SB_INVERSE, data, data, planes, 1, true});
}

/* Any of the plans that have been made for this direction, or NULL. */
static const struct sb_local_fft *any_plan(const struct sb_pass *pass, enum sb_direction direction)
{
    for (int i = 0; i < pass->plan_count; i++) {
        if (pass->plans[i].spec.direction == direction)
            return pass->plans[i].fft;
    }
    return NULL;
}

bool sb_pass_can_step_cells(const struct sb_pass *pass, const struct sb_cell_step *step)
{
    bool can =
        pass->layout.page_bytes == 0 && any_plan(pass, SB_FORWARD) && any_plan(pass, SB_INVERSE);
    for (int i = 0; i < pass->plan_count; i++)
        can &= sb_local_fft_can_step_cells(pass->device, pass->plans[i].fft, step);
    return can;
}

void sb_pass_leave_last_axis(struct sb_pass *pass, bool forward, bool inverse)
{
    pass->leaves_last_axis[SB_FORWARD] = forward;
    pass->leaves_last_axis[SB_INVERSE] = inverse;
}

void sb_pass_step_cells(struct sb_pass *pass, struct sb_grid field, const struct sb_cell_step *step)
{
    sb_local_fft_step_cells(pass->device, any_plan(pass, SB_INVERSE), any_plan(pass, SB_FORWARD),
                            field, step);
}

void sb_pass_destroy(struct sb_pass *pass)
{
    for (int i = 0; pass && i < pass->plan_count; i++)
        sb_local_fft_destroy(pass->device, pass->plans[i].fft);
    free(pass);
}
