/* Runs a plan's steps. */
#include "kernels/base/grid.h"
#include "kernels/spectral/line.h"
#include "mpi/fft/plan_state.h"
#include "mpi/fft/trim.h"

/* One step of one run. */
struct task {
    struct sb_fft *fft;
    int index;
    enum sb_direction direction;
    double scale;
};

/* A twiddle applies the scale, or else the pass next to the field does. */
static void run_passes(const struct task *task, char *before, char *after, int64_t planes,
                       bool is_routed)
{
    const struct sb_fft *fft = task->fft;
    const struct sb_fft_step *step = &fft->layout.steps[task->index];
    if (step->is_trimmed) {
        sb_run_trimmed_passes(fft, task->index, task->direction, after, planes, task->scale);
        return;
    }
    for (int turn = 0; turn < step->pass_count; turn++) {
        int i = task->direction == SB_FORWARD ? turn : step->pass_count - 1 - turn;
        struct sb_pass_call call = {
            .direction = task->direction,
            .field = i == 0 ? before : after,
            .spectrum = after,
            .planes = planes,
            .scale = i == 0 && step->pointwise != SB_TWIDDLE ? task->scale : 1,
            .leaves_first_axis = is_routed && i == step->pass_count - 1,
        };
        sb_pass_run_between(fft->steps[task->index].passes[i], call);
    }
}

static struct sb_segment segment_of(const struct sb_fft *fft, const struct sb_fft_step *step,
                                    enum sb_direction direction, char *before, char *after)
{
    const struct sb_region *region = &step->after.array.region;
    return (struct sb_segment){fft->layout.request.item.precision,
                               direction,
                               before,
                               after,
                               .range = {region->first[2], region->count[2]},
                               .length = fft->layout.matrix.points};
}

/* For array `item` of the batch. */
static void run_pointwise(const struct task *task, char *before, char *after,
                          struct sb_range planes, int64_t item)
{
    static void (*const functions[])(const struct sb_device *, const struct sb_segment *) = {
        [SB_CHIRP] = sb_chirp,       [SB_FILTER] = sb_apply_response,
        [SB_WIDEN] = sb_widen,       [SB_DROP_NEGATIVE] = sb_drop_negative_modes,
        [SB_UNTANGLE] = sb_untangle,
    };
    const struct sb_fft *fft = task->fft;
    const struct sb_fft_step *step = &fft->layout.steps[task->index];
    const struct sb_region *region = &step->after.array.region;
    const struct sb_line_matrix *matrix = &fft->layout.matrix;
    if (step->pointwise == SB_TWIDDLE) {
        struct sb_twiddles twiddles = {
            .precision = fft->layout.request.item.precision,
            .direction = task->direction,
            .data = after,
            .rows = matrix->rows,
            .pitch = region->stride[1],
            .columns = {region->first[0] + planes.first, planes.count},
            .length = matrix->rows * matrix->columns,
            .scale = task->scale,
        };
        sb_twiddle(sb_fft_home(fft), &twiddles);
    } else if (step->pointwise != SB_NO_POINTWISE) {
        struct sb_segment segment = segment_of(fft, step, task->direction, before, after);
        /* One response serves the whole batch. */
        const struct sb_array *operand = &step->fixed.array;
        if (operand->batch > 0)
            segment.operand =
                fft->places[step->fixed.place] + item % operand->batch * operand->distance;
        functions[step->pointwise](sb_fft_home(fft), &segment);
    }
}

/* `after` is where these planes lie in the first array of the batch. */
static void transform_planes(void *context, char *after, struct sb_range planes, bool is_routed)
{
    const struct task *task = context;
    const struct sb_fft_step *step = &task->fft->layout.steps[task->index];
    const struct sb_array *source = &step->before.array;
    char *before = task->fft->places[step->before.place] +
                   planes.first * source->region.stride[0] * source->element_bytes;
    for (int64_t i = 0; i < (step->is_whole ? 1 : source->batch); i++) {
        char *ends[] = {before + i * source->distance, after + i * step->after.array.distance};
        if (task->direction == SB_INVERSE && !is_routed)
            run_pointwise(task, ends[0], ends[1], planes, i);
        run_passes(task, ends[0], ends[1], planes.count, is_routed);
        if (task->direction == SB_FORWARD && !is_routed)
            run_pointwise(task, ends[0], ends[1], planes, i);
    }
}

static struct sb_pass *last_pass(const struct sb_fft *fft, int index)
{
    return fft->steps[index].passes[fft->layout.steps[index].pass_count - 1];
}

static struct sb_route_twiddles twiddles_of(const struct task *task, struct sb_range planes)
{
    const struct sb_fft_layout *layout = &task->fft->layout;
    const struct sb_fft_step *step = &layout->steps[task->index];
    if (step->pointwise != SB_TWIDDLE)
        return (struct sb_route_twiddles){0};
    return (struct sb_route_twiddles){layout->matrix.rows * layout->matrix.columns,
                                      step->after.array.region.first[0] + planes.first,
                                      task->scale};
}

/* The first axis of a step's last pass is axis 1 of its array, unless that pass only does rows. */
static bool can_route(void *context, struct sb_range planes)
{
    const struct task *task = context;
    const struct sb_fft_step *step = &task->fft->layout.steps[task->index];
    return (step->pointwise == SB_NO_POINTWISE || step->pointwise == SB_TWIDDLE) &&
           !step->is_trimmed &&
           sb_pass_can_route(last_pass(task->fft, task->index), task->direction, planes.count,
                             twiddles_of(task, planes));
}

static void route_planes(void *context, enum sb_queue queue, char *after, struct sb_range planes,
                         const struct sb_route *routes, int count)
{
    const struct task *task = context;
    struct sb_first_axis_call call = {.routes = routes, .route_count = count};
    call.data = after;
    call.twiddles = twiddles_of(task, planes);
    sb_pass_route(last_pass(task->fft, task->index), task->direction, queue, planes.count, call);
}

static void run_step(struct task task, bool transforms)
{
    const struct sb_fft_step *step = &task.fft->layout.steps[task.index];
    struct sb_redistribution *move = task.fft->steps[task.index].move;
    char *after = task.fft->places[step->after.place];
    bool is_forward = task.direction == SB_FORWARD;
    transforms &= (step->pass_count > 0 || step->pointwise != SB_NO_POINTWISE) &&
                  sb_region_size(&step->after.array.region) > 0;
    /* A paged pass keeps the host busy, so nothing is gained by mixing it with the exchange. */
    bool overlaps = transforms && move && !task.fft->layout.request.paged;

    struct sb_chunk_work work = {transform_planes, can_route, route_planes, &task};
    if (transforms && !overlaps && is_forward)
        transform_planes(&task, after, (struct sb_range){0, step->planes}, false);
    if (move)
        sb_redistribute(move, is_forward != step->is_reversed ? SB_TO_FIXED : SB_TO_CHUNKED, after,
                        overlaps ? work : (struct sb_chunk_work){0});
    if (transforms && !overlaps && !is_forward)
        transform_planes(&task, after, (struct sb_range){0, step->planes}, false);
}

/* Runs the first `count` steps. */
static void run_steps(struct sb_fft *fft, enum sb_direction direction, int count, bool transforms,
                      double scale)
{
    const struct sb_fft_step *steps = fft->layout.steps;
    int scaled = 0;
    while (steps[scaled].pass_count == 0)
        scaled++;
    for (int turn = 0; turn < count; turn++) {
        int index = direction == SB_FORWARD ? turn : count - 1 - turn;
        struct task task = {fft, index, direction, index == scaled ? scale : 1};
        if (steps[index].undoes) {
            task.index = steps[index].undoes;
            task.direction = direction == SB_FORWARD ? SB_INVERSE : SB_FORWARD;
        }
        if (!steps[index].skips[direction])
            run_step(task, transforms);
    }
}

/* The filter takes the way of the data, from the first chirp to the step that will multiply by it.
 */
void sb_fft_make_response(struct sb_fft *fft)
{
    const struct sb_fft_layout *layout = &fft->layout;
    const struct sb_fft_step *step = layout->steps;
    while (step->pointwise != SB_CHIRP)
        step++;
    const struct sb_array *line = &step->after.array;
    for (int64_t i = 0; i < line->batch && sb_region_size(&line->region) > 0; i++) {
        char *data = fft->places[step->after.place] + i * line->distance;
        struct sb_segment filter = segment_of(fft, step, SB_FORWARD, data, data);
        sb_make_chirp_filter(sb_fft_home(fft), &filter, line->shape[2]);
    }
    while ((++step)->pointwise != SB_FILTER)
        run_step((struct task){fft, (int)(step - layout->steps), SB_FORWARD, 1}, true);
    struct sb_strided_copy copy = {.to.data = fft->places[SB_RESPONSE],
                                   .from.data = fft->places[step->after.place],
                                   .count = {1, 1, 1, 1},
                                   .width = layout->place_bytes[SB_RESPONSE]};
    sb_device_copy(sb_fft_home(fft), SB_COMPUTE, &copy, 1);
    sb_device_finish(sb_fft_home(fft));
}

void sb_fft_run(struct sb_fft *fft, enum sb_direction direction, void *field, void *spectrum,
                double scale)
{
    fft->places[SB_CALLER_FIELD] = field;
    fft->places[SB_CALLER_SPECTRUM] = spectrum;
    run_steps(fft, direction, fft->layout.step_count, true, scale);
}

void sb_fft_lend_field(struct sb_fft *fft, void *field)
{
    fft->places[SB_CALLER_FIELD] = field;
}

void sb_fft_run_with_step(struct sb_fft *fft, const struct sb_mode_step *step, struct sb_grid modes)
{
    int last = fft->layout.step_count - 1;
    const struct sb_fft_step *along_x = &fft->layout.steps[last];
    const struct sb_array *array = &along_x->after.array;
    bool fuses = along_x->pass_count == 1 && !along_x->is_trimmed &&
                 !sb_is_split_line(&fft->layout) &&
                 sb_pass_can_step(last_pass(fft, last), along_x->planes, step, modes);
    if (step->reads)
        run_steps(fft, SB_FORWARD, last + !fuses, true, 1);
    if (!fuses)
        step->apply(sb_fft_home(fft), step, modes);
    for (int64_t i = 0; fuses && i < (along_x->is_whole ? 1 : array->batch); i++)
        sb_pass_run_with_step(last_pass(fft, last),
                              fft->places[along_x->after.place] + i * array->distance,
                              along_x->planes, step, modes);
    if (step->writes)
        run_steps(fft, SB_INVERSE, last + !fuses, true, 1);
}

/* The transforms along z involve no other rank, so each rank decides for itself whether to fuse. */
void sb_fft_run_with_steps(struct sb_fft *fft, const struct sb_mode_step *mode_step,
                           struct sb_grid modes, const struct sb_cell_step *cell_step,
                           struct sb_grid field, bool continues)
{
    struct sb_pass *along_z = fft->steps[0].passes[0];
    int64_t rows = sb_grid_rows(&field);
    bool fuses = rows > 0 && rows <= INT32_MAX && !sb_is_trimmed(&fft->layout.request) &&
                 sb_pass_can_step_cells(along_z, cell_step);
    sb_pass_leave_last_axis(along_z, continues && fft->has_transformed_rows, fuses);
    sb_fft_run_with_step(fft, mode_step, modes);
    sb_pass_leave_last_axis(along_z, false, false);
    if (fuses)
        sb_pass_step_cells(along_z, field, cell_step);
    else
        cell_step->apply(sb_fft_home(fft), cell_step);
    fft->has_transformed_rows = fuses;
}

void sb_fft_reorder(struct sb_fft *fft, enum sb_direction direction)
{
    run_steps(fft, direction, fft->layout.step_count, false, 1);
}

/* Copies the sampled planes of a strip into the spectrum. */
static void sample_strip(const struct sb_fft *fft, const struct sb_array *strip)
{
    enum { AT_ONCE = 64 };
    struct sb_array modes = sb_fft_spectrum(fft);
    int64_t planes = modes.shape[0], width = strip->region.stride[0] * strip->element_bytes;
    int64_t pitch = modes.region.stride[0] * modes.element_bytes;
    char *to = sb_array_part(modes, &strip->region).data;
    struct sb_strided_copy copies[AT_ONCE];
    for (int64_t plane = 0; plane < planes; plane++) {
        copies[plane % AT_ONCE] = (struct sb_strided_copy){
            .to.data = to + plane * pitch,
            .from.data = strip->data + sb_sampled_cell(plane, strip->shape[0], planes) * width,
            .count = {1, 1, 1, 1},
            .width = width,
        };
        if (plane % AT_ONCE == AT_ONCE - 1 || plane == planes - 1)
            sb_device_copy(sb_fft_home(fft), SB_COMPUTE, copies, (int)(plane % AT_ONCE) + 1);
    }
}

void sb_fft_inverse_pruned(struct sb_fft *fft, void (*fill)(void *context, struct sb_array strip),
                           void *context)
{
    const struct sb_fft_layout *layout = &fft->layout;
    const struct sb_region *own = &layout->spectrum.array.region;
    int last = layout->step_count - 1;
    struct sb_array strip = layout->spectrum.array;
    strip.data = fft->places[SB_STRIP];
    strip.shape[0] = strip.region.count[0] = layout->request.pruned_from;
    strip.region.count[1] = layout->strip_rows;
    strip.region.stride[0] = layout->strip_rows * own->count[2];

    for (int64_t done = 0; layout->strip_rows > 0 && done < own->count[1];
         done += layout->strip_rows) {
        /* The last strip overlaps the one before it, and so needs no plan of its own. */
        strip.region.first[1] = own->first[1] + sb_min(done, own->count[1] - layout->strip_rows);
        fill(context, strip);
        sb_pass_run(fft->steps[last].passes[0], SB_INVERSE, strip.data, 1);
        sample_strip(fft, &strip);
    }
    run_steps(fft, SB_INVERSE, last, true, 1);
}
