#include "mpi/fft/layout.h"

#include <math.h>

#include "kernels/base/grid.h"
#include "kernels/base/local_fft.h"
#include "mpi/fft/line.h"
#include "mpi/fft/steps.h"

/* Up to here cuFFT's own 3-D plan is taken with whatever work area it asks for. Above, planes and
 * then columns are as fast and need much less. In 2-D its own plan is always the faster. */
#define SMALL_VOLUME (256 * SB_MIB)

/* So many rows of any length keep a strip's planes aligned to cache lines. */
enum { STRIP_GRAIN = 16 };

/* Arrays */

/* A pencil as it arrives for its passes, going forward. */
static struct sb_placed pencil_in(const struct sb_fft_request *request, enum sb_pencil pencil,
                                  enum sb_place place)
{
    struct sb_array array = sb_trimmed_pencil(request, request->rank, pencil);
    if (pencil == SB_ALONG_Z && request->sampled_rows) {
        struct sb_region *region = &array.region;
        struct sb_range own =
            sb_share(request->sampled_rows, request->rank % request->grid.q, request->grid.q);
        region->first[1] = sb_sampled_cell(own.first, array.shape[1], request->sampled_rows);
        region->count[1] =
            sb_sampled_cell(own.first + own.count, array.shape[1], request->sampled_rows) -
            region->first[1];
        region->stride[0] = region->count[1] * region->stride[1];
        array.distance = sb_region_size(region) * array.element_bytes;
    }
    return (struct sb_placed){array, place};
}

static struct sb_array without_gaps(struct sb_array array)
{
    struct sb_region *region = &array.region;
    region->stride[1] = region->count[2];
    region->stride[0] = region->count[1] * region->stride[1];
    array.distance = sb_region_size(region) * array.element_bytes;
    return array;
}

/* The pencil along z, seen as the field. Real rows are padded unless they are to be dense. */
static struct sb_placed field_in(const struct sb_fft_request *request, enum sb_place place,
                                 bool is_dense)
{
    struct sb_placed field = pencil_in(request, SB_ALONG_Z, place);
    struct sb_array *array = &field.array;
    array->shape[2] = array->region.count[2] = sb_lengths_along(request, 2).cells;
    if (request->item.real) {
        array->element_bytes /= 2;
        array->region.stride[0] *= 2;
        array->region.stride[1] *= 2;
    }
    if (is_dense)
        *array = without_gaps(*array);
    return field;
}

/* Passes */

/* The transform over the axes of `item` from `first` to the last. */
static struct sb_pass_layout trailing_pass(struct sb_fft_spec item, int first, int64_t per_plane)
{
    struct sb_pass_layout pass = {.fft = item, .per_plane = per_plane};
    pass.fft.dims = item.dims - first;
    for (int axis = 0; axis < pass.fft.dims; axis++)
        pass.fft.length[axis] = item.length[first + axis];
    return pass;
}

struct sb_pass_layout sb_strided_pass(struct sb_fft_spec item, int64_t length, int64_t per_plane,
                                      int64_t stride)
{
    struct sb_fft_spec fft = {item.precision,
                              .dims = 1,
                              .length = {length},
                              .count = 1,
                              .stride = sb_max(1, stride),
                              .workload = item.workload};
    return (struct sb_pass_layout){.fft = fft, .per_plane = per_plane};
}

/* Steps */

struct sb_fft_step *sb_add_step(struct sb_fft_layout *layout, struct sb_placed before,
                                struct sb_placed after)
{
    struct sb_fft_step *step = &layout->steps[layout->step_count++];
    *step = (struct sb_fft_step){before, after, .planes = after.array.region.count[0]};
    return step;
}

/* Appends the pass along `axis`, after which the step's array has only the band's modes there. */
static void add_pass(const struct sb_fft_request *request, struct sb_fft_step *step, int axis,
                     struct sb_pass_layout pass)
{
    struct sb_array *modes = &step->after.array;
    modes->shape[axis] = modes->region.count[axis] = sb_lengths_along(request, axis).band_modes;
    step->passes[step->pass_count++] = pass;
    step->is_trimmed |= sb_is_trimmed_along(request, axis);
    step->last_axis = axis;
}

/* Of one index of an axis, through the whole batch. */
static int64_t bytes_across(const struct sb_array *array, int axis)
{
    const int64_t *count = array->region.count;
    return count[(axis + 1) % SB_AXES] * count[(axis + 2) % SB_AXES] * array->batch *
           array->element_bytes;
}

void sb_count_buffers(struct sb_fft_layout *layout, const struct sb_fft_step *step, int64_t chunks,
                      int64_t fixed_count, bool fixed_is_contiguous)
{
    struct sb_buffer_bytes each = step->transport->buffer_bytes(
        step->chunk * bytes_across(&step->after.array, step->axis),
        fixed_count * bytes_across(&step->fixed.array, step->axis), fixed_is_contiguous);
    layout->buffers.device += sb_min(SB_SLOTS, chunks) * each.device;
    layout->buffers.pinned += sb_min(SB_SLOTS, chunks) * each.pinned;
}

static struct sb_fft_request on_slabs(struct sb_fft_request request)
{
    request.grid = (struct sb_process_grid){sb_group_ranks(request.grid, SB_EVERYONE), 1};
    return request;
}

/* All ranks of a group cut their planes alike, so the chunk follows from the largest pencil. A
 * transpose among everyone starts from slabs. */
static struct sb_placed add_transpose(struct sb_fft_layout *layout, struct sb_fft_step *step,
                                      enum sb_group group)
{
    const struct sb_fft_request *request = &layout->request;
    struct sb_fft_request start = group == SB_EVERYONE ? on_slabs(*request) : *request;
    bool is_first = group == SB_ROW || start.grid.q == 1;
    struct sb_array largest = sb_trimmed_pencil(&start, 0, is_first ? SB_ALONG_Z : SB_ALONG_Y);
    int64_t planes = largest.region.count[0];
    step->group = group;
    step->transport = request->transports[group];
    step->chunk =
        sb_choose_chunk(step->transport, request->on_host, sb_group_ranks(request->grid, group),
                        planes, request->batch * largest.distance / planes, request->buffer_limit);
    step->fixed = pencil_in(request, group == SB_ROW ? SB_ALONG_Y : SB_ALONG_X,
                            sb_other_work(step->after.place));
    if (sb_group_ranks(request->grid, group) == 1)
        return step->fixed;

    const struct sb_region *chunked = &step->after.array.region, *fixed = &step->fixed.array.region;
    int64_t chunks = sb_ceil_div(planes, step->chunk);
    int64_t fixed_planes =
        sb_min(fixed->count[0], step->chunk * (group == SB_ROW ? 1 : start.grid.p));
    sb_count_buffers(layout, step, chunks, fixed_planes,
                     request->batch == 1 && (group != SB_ROW || step->chunk >= chunked->count[0]) &&
                         (request->on_host || !step->transport->gives_mpi_fixed ||
                          sb_should_cache_fixed(step->transport, &step->fixed.array)));
    return step->fixed;
}

/* Between the caller's own regions and the plan's. */
static void add_reshape(struct sb_fft_layout *layout, struct sb_placed caller, struct sb_placed own)
{
    const struct sb_fft_request *request = &layout->request;
    const struct sb_array *array = &caller.array;
    struct sb_fft_step *step = sb_add_step(layout, caller, caller);
    step->fixed = own;
    step->is_reversed = caller.place == SB_CALLER_SPECTRUM;
    step->group = SB_EVERYONE;
    step->transport = request->transports[SB_EVERYONE];
    while (step->axis < SB_AXES - 1 && array->shape[step->axis] == 1)
        step->axis++;
    int64_t count = array->region.count[step->axis];
    int64_t bytes = array->batch * sb_region_size(&array->region) * array->element_bytes;
    step->chunk = sb_choose_chunk(step->transport, request->on_host,
                                  sb_group_ranks(request->grid, SB_EVERYONE), count,
                                  bytes / sb_max(1, count), request->buffer_limit);

    /* Bricks that lie side by side start at different planes, which belong to different ranks. Each
     * skips as much of x as the bricks before it cover of the cross-section. */
    const struct sb_region *brick = &array->region;
    double covered =
        (double)(brick->first[2] * array->shape[1] + brick->first[1] * brick->count[2]) /
        (double)(array->shape[1] * array->shape[2]);
    step->first_chunk = llround(covered * (double)sb_ceil_div(count, step->chunk));
}

/* The first step with passes, from the field to `place`. It takes the axes from `first` on. */
static struct sb_fft_step *add_field_step(struct sb_fft_layout *layout, struct sb_placed field,
                                          enum sb_place place, int first)
{
    const struct sb_fft_request *request = &layout->request;
    struct sb_fft_step *step = sb_add_step(layout, field, pencil_in(request, SB_ALONG_Z, place));
    struct sb_fft_spec item = request->item;
    item.is_dense =
        item.real && field.place == SB_CALLER_FIELD && request->storage == SB_OUT_OF_PLACE;
    int64_t rows = first == 2 ? step->after.array.region.count[1] : 1;
    add_pass(request, step, 2, trailing_pass(item, first, rows));
    return step;
}

/* The first axis is transformed at its full length, a strip of rows at a time. */
static struct sb_pass_layout pruned_pass(struct sb_fft_layout *layout, const struct sb_array *modes)
{
    const struct sb_fft_request *request = &layout->request;
    int64_t row_bytes = request->pruned_from * modes->region.count[2] * modes->element_bytes;
    int64_t rows = sb_max(1, request->strip_limit / sb_max(1, row_bytes));
    rows -= rows > STRIP_GRAIN ? rows % STRIP_GRAIN : 0;
    layout->strip_rows = row_bytes ? sb_min(rows, modes->region.count[1]) : 0;
    layout->place_bytes[SB_STRIP] = layout->strip_rows * row_bytes;
    int64_t columns = layout->strip_rows * modes->region.count[2];
    return sb_strided_pass(request->item, request->pruned_from, columns, columns);
}

static struct sb_placed add_step_along_x(struct sb_fft_layout *layout, struct sb_placed modes,
                                         bool ends_at_caller)
{
    const struct sb_fft_request *request = &layout->request;
    struct sb_fft_step *step = sb_add_step(layout, modes, modes);
    if (ends_at_caller)
        step->after.place = SB_CALLER_SPECTRUM;
    int64_t columns = modes.array.region.stride[0];
    step->planes = 1;
    add_pass(request, step, 0,
             request->pruned_from
                 ? pruned_pass(layout, &modes.array)
                 : sb_strided_pass(request->item, request->item.length[0], columns, columns));
    return step->after;
}

/* These two add the steps from `field` on, and return where those leave the spectrum. That is the
 * caller's buffer if `ends_at_caller`, and else the plan's own memory. */

static struct sb_placed add_whole_transform(struct sb_fft_layout *layout, struct sb_placed field,
                                            bool ends_at_caller)
{
    struct sb_fft_step *step =
        add_field_step(layout, field, ends_at_caller ? SB_CALLER_SPECTRUM : SB_WORK_A, 0);
    step->is_whole = true;
    step->planes = step->planes > 0 ? layout->request.batch : 0;
    return step->after;
}

static struct sb_placed add_split_transform(struct sb_fft_layout *layout, struct sb_placed field,
                                            bool ends_at_caller)
{
    const struct sb_fft_request *request = &layout->request;
    const struct sb_fft_spec item = request->item;
    bool is_alone = sb_group_ranks(request->grid, SB_EVERYONE) == 1,
         has_pencils = request->grid.q > 1;
    enum sb_place place = field.place;
    if (place == SB_CALLER_FIELD && request->storage == SB_OUT_OF_PLACE)
        place = is_alone ? SB_WORK_A : SB_RING;
    else if (is_alone && !ends_at_caller)
        place = SB_WORK_A;

    bool by_axis =
        item.dims == 3 && (has_pencils || request->by_axis || sb_is_trimmed_along(request, 1) ||
                           sb_is_trimmed_along(request, 2));
    struct sb_fft_step *step = add_field_step(layout, field, place, by_axis ? 2 : 1);
    struct sb_placed modes = step->after;
    if (has_pencils) {
        modes = add_transpose(layout, step, SB_ROW);
        step = sb_add_step(layout, modes, modes);
    }
    if (by_axis) {
        const struct sb_region *region = &modes.array.region;
        struct sb_pass_layout pass =
            sb_strided_pass(item, item.length[1], region->count[2], region->stride[1]);
        if (!has_pencils && region->count[2] < region->stride[1])
            pass.plane_bytes = region->stride[0] * modes.array.element_bytes;
        add_pass(request, step, 1, pass);
        modes = step->after;
    }
    if (!sb_stays_in_one_array(request))
        modes = add_transpose(layout, step, SB_COLUMN);
    return add_step_along_x(layout, modes, ends_at_caller);
}

static void add_transform_along_x(struct sb_fft_layout *layout)
{
    struct sb_fft_request slabs = on_slabs(layout->request);
    struct sb_placed modes = layout->field = pencil_in(&slabs, SB_ALONG_Z, SB_CALLER_FIELD);
    if (slabs.grid.p > 1)
        modes = add_transpose(layout, sb_add_step(layout, modes, modes), SB_EVERYONE);
    layout->spectrum = add_step_along_x(layout, modes, false);
}

/* A real inverse destroys its input, and cuFFT wants real rows aligned as complex numbers. Where
 * that rules out the caller's buffer, the data takes the way of a caller's own regions. */
static void protect_real_buffers(struct sb_fft_request *request)
{
    const struct sb_fft_spec *item = &request->item;
    if (!request->field.batch && item->length[item->dims - 1] % 2 == 1)
        request->field = field_in(request, SB_CALLER_FIELD, true).array;
    if (!request->spectrum.batch && item->dims == 1)
        request->spectrum = pencil_in(request, SB_ALONG_X, SB_CALLER_SPECTRUM).array;
    request->split |= !request->spectrum.batch;
}

/* A trimmed pass needs room that a caller's arrays lack, so those are copied as the caller's own
 * regions are. */
static void make_room_to_trim(struct sb_fft_layout *layout)
{
    struct sb_fft_request *request = &layout->request;
    layout->place_bytes[SB_ZEROS] =
        sb_fft_row(&request->item) * sb_complex_bytes(request->item.precision);
    request->split = true;
    if (request->storage != SB_RESIDENT && !request->field.batch)
        request->field = field_in(request, SB_CALLER_FIELD, true).array;
    if (request->storage != SB_RESIDENT && !request->spectrum.batch) {
        struct sb_array modes = sb_trimmed_pencil(request, request->rank, SB_ALONG_X);
        modes.shape[0] = modes.region.count[0] = sb_lengths_along(request, 0).band_modes;
        request->spectrum = without_gaps(modes);
    }
}

static void add_box_transform(struct sb_fft_layout *layout)
{
    struct sb_fft_request *request = &layout->request;
    bool is_resident = request->storage == SB_RESIDENT,
         is_apart = request->storage == SB_OUT_OF_PLACE;
    if (sb_is_trimmed(request))
        make_room_to_trim(layout);
    if (request->item.real && is_apart)
        protect_real_buffers(request);
    request->split = request->item.dims > 1 &&
                     (request->split || sb_group_ranks(request->grid, SB_EVERYONE) > 1);

    struct sb_placed field = layout->field = is_resident || request->field.batch
                                                 ? field_in(request, SB_WORK_A, false)
                                                 : field_in(request, SB_CALLER_FIELD, is_apart);
    if (request->field.batch) {
        layout->field = (struct sb_placed){request->field, SB_CALLER_FIELD};
        add_reshape(layout, layout->field, field);
    }
    bool ends_at_caller = !is_resident && !request->spectrum.batch;
    struct sb_placed modes = layout->spectrum =
        (request->split ? add_split_transform : add_whole_transform)(layout, field, ends_at_caller);
    if (request->spectrum.batch) {
        layout->spectrum = (struct sb_placed){request->spectrum, SB_CALLER_SPECTRUM};
        add_reshape(layout, layout->spectrum, modes);
    }
}

/* Sizes the plan's places, and gives the arrays in the caller's places their final distances. */
static void settle_place(struct sb_fft_layout *layout, const struct sb_fft_step *step,
                         struct sb_placed *placed)
{
    struct sb_array *array = &placed->array;
    int64_t copies = 1;
    if (placed->place == SB_RING) {
        array->distance = step->chunk * array->region.stride[0] * array->element_bytes;
        copies = sb_min(SB_SLOTS, sb_ceil_div(step->planes, step->chunk));
    }
    if (placed->place >= SB_OWN_PLACES)
        array->distance =
            (placed->place == SB_CALLER_FIELD ? layout->field : layout->spectrum).array.distance;
    else
        layout->place_bytes[placed->place] =
            sb_max(layout->place_bytes[placed->place], copies * array->batch * array->distance);
}

struct sb_fft_layout sb_lay_out_fft(const struct sb_fft_request *given)
{
    struct sb_fft_layout layout = {.request = *given};
    const struct sb_fft_request *request = &layout.request;
    if (request->is_along_x)
        add_transform_along_x(&layout);
    else if (request->item.dims == 1 && request->split)
        sb_add_line_transform(&layout);
    else
        add_box_transform(&layout);

    /* Each array of a batch is then transformed within its own part of the one buffer. */
    int64_t *distances[] = {&layout.field.array.distance, &layout.spectrum.array.distance};
    if (request->storage == SB_IN_PLACE && !request->field.batch && !request->spectrum.batch)
        *distances[0] = *distances[1] =
            sb_round_up(sb_max(*distances[0], *distances[1]), layout.spectrum.array.element_bytes);
    for (struct sb_fft_step *step = layout.steps; step < layout.steps + layout.step_count; step++) {
        settle_place(&layout, step, &step->before);
        settle_place(&layout, step, &step->after);
        settle_place(&layout, step, &step->fixed);
    }
    return layout;
}

/* Fitting the passes */

void sb_plane_counts(const struct sb_fft_layout *layout, const struct sb_fft_step *step,
                     int64_t counts[2])
{
    counts[0] = step->transport && !layout->request.paged ? sb_min(step->chunk, step->planes)
                                                          : step->planes;
    counts[1] = counts[0] ? step->planes % counts[0] : 0;
}

void sb_fit_fft_passes(struct sb_fft_layout *layout, const struct sb_device *device, int64_t bytes)
{
    const struct sb_fft_request *request = &layout->request;
    struct sb_pass_demand demand = {device, request->forward, request->inverse, request->paged,
                                    .bytes = bytes};
    layout->scratch_bytes = layout->page_bytes = 0;
    for (struct sb_fft_step *step = layout->steps; step < layout->steps + layout->step_count;
         step++) {
        sb_plane_counts(layout, step, demand.planes);
        for (struct sb_pass_layout *pass = step->passes; pass < step->passes + step->pass_count;
             pass++) {
            sb_pass_fit(pass, &demand);
            layout->scratch_bytes =
                sb_max(layout->scratch_bytes, pass->page_bytes + pass->work_bytes);
            layout->page_bytes = sb_max(layout->page_bytes, pass->page_bytes);
        }
    }
}

bool sb_should_split(const struct sb_fft_layout *layout)
{
    const struct sb_fft_request *request = &layout->request;
    if (request->item.dims == 1)
        return !request->split && layout->scratch_bytes >= SB_CANNOT_PLAN;
    return !request->split && !request->on_host && request->item.dims == 3 &&
           layout->scratch_bytes > 0 && sb_fft_bytes(&request->item) > SMALL_VOLUME;
}
