/* Reads regions of an input from regions of its file. */
#include "src/io/input_read.h"

#include <math.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/allocation.h"
#include "src/base/error.h"
#include "src/io/base/slice.h"
#include "src/io/input_state.h"
#include "src/io/reorder.h"

#define SMALLEST_WINDOW (4 * SB_MIB)
#define LARGEST_WINDOW SB_GIB
/* A file whose axes lie in another order is read in runs this long, if the window allows. */
#define RUN_BYTES (16 * SB_KIB)

static int64_t count_at(const struct sb_input *input, int place)
{
    return input->selection.region.count[input->order[place]];
}

/* Whether an axis behind this one lies before it in the file, so that one index of this one is
 * scattered. */
static bool is_scattered(const struct sb_input *input, int place)
{
    bool scattered = false;
    for (int later = place + 1; later < input->file->shape.axes; later++)
        scattered |= count_at(input, later) > 1 &&
                     (input->order[later] > input->order[place]) == input->file->fortran_order;
    return scattered && count_at(input, place) > 1;
}

static bool needs_reordering(const struct sb_input *input)
{
    bool needs = false;
    for (int axis = 0; axis < input->file->shape.axes; axis++)
        needs |= input->selection.region.step[axis] < 0 || is_scattered(input, axis);
    return needs;
}

/* Reading fewer consecutive elements than this at a time would visit parts of the file again and
 * again: one layer of chunks, or enough indices of a scattered axis to make a run. */
static int64_t grain(const struct sb_input *input)
{
    const struct sb_array_file *file = input->file;
    int64_t each = sb_shape_size(&input->shape);
    for (int place = 0; place < file->shape.axes; place++) {
        int axis = input->order[place];
        int64_t together = file->chunk[axis];
        if (file->is_sequential && is_scattered(input, place))
            return sb_shape_size(&input->shape);
        if (is_scattered(input, place))
            together =
                sb_max(together, sb_ceil_div(RUN_BYTES / input->element_bytes,
                                             sb_axis_stride(file->shape.length, file->shape.axes,
                                                            axis, file->fortran_order)));
        together = sb_min(sb_ceil_div(together, llabs(input->selection.region.step[axis])),
                          count_at(input, place));
        each /= count_at(input, place);
        if (together > 1)
            return together * each;
    }
    return 1;
}

/* How far into a layer of chunks the selection starts, so that reads can end where layers do. */
static int64_t grain_offset(const struct sb_input *input)
{
    const struct sb_subarray *region = &input->selection.region;
    for (int place = 0; place < region->axes; place++) {
        int axis = input->order[place];
        if (region->count[axis] == 1)
            continue;
        int64_t chunk = input->file->chunk[axis];
        int64_t each = sb_shape_size(&input->shape) / region->count[axis];
        bool is_layered = region->step[axis] == 1 && grain(input) == chunk * each;
        return is_layered ? region->start[axis] % chunk * each : 0;
    }
    return 0;
}

/* A window is very large only if one layer of chunks is. */
static int64_t window_limit(const struct sb_input *input)
{
    int64_t layer = input->file->decoder_bytes ? grain(input) * input->element_bytes : 0;
    int64_t bytes = input->file->is_sequential
                        ? input->host_bytes / 4
                        : sb_min(sb_max(LARGEST_WINDOW, layer), input->host_bytes / 8);
    return bytes / input->element_bytes;
}

/* A decoder holds a chunk of all its channels, and the compressed bytes. */
static int64_t elements_per_decoder(const struct sb_array_file *file)
{
    if (file->decoder_bytes)
        return sb_ceil_div(file->decoder_bytes, sb_elements[file->element].bytes);
    return (sb_max(1, file->channels) + 1) * sb_chunk_elements(file);
}

void sb_choose_decoders(struct sb_input *input)
{
    struct sb_array_file *file = input->file;
    int64_t each = elements_per_decoder(file);
    if (file->decoders == 0 || each == 0)
        return;
    int64_t chunks[SB_MAX_AXES];
    for (int axis = 0; axis < file->shape.axes; axis++)
        chunks[axis] = sb_ceil_div(file->shape.length[axis], file->chunk[axis]);
    int64_t useful = sb_min(omp_get_max_threads(), sb_product(chunks, file->shape.axes));
    file->decoders = (int)sb_clamp(window_limit(input) / each, 1, useful);
}

/* With fewer elements to read at once, some decoders would be idle. */
static int64_t team_elements(const struct sb_array_file *file)
{
    return file->decoders * sb_chunk_elements(file);
}

/* What is decoded as a whole must fit, or it would be decoded again for each part of it. */
static int64_t window_elements(const struct sb_input *input)
{
    int64_t whole = sb_min(sb_chunk_elements(input->file), elements_per_decoder(input->file));
    int64_t limit = sb_max(window_limit(input), whole);
    int64_t least = sb_max(input->expected, SMALLEST_WINDOW / input->element_bytes);
    return sb_clamp(sb_max(sb_max(grain(input), team_elements(input->file)), least), 1, limit);
}

/* The HDF5 library decodes one chunk at a time. An image has as many decoders as the window has
 * chunks for. Those of HDF5 share a batch of compressed ones, which may be as large as the window.
 */
static int64_t decoder_elements(const struct sb_array_file *file, int64_t window)
{
    int64_t chunk = sb_chunk_elements(file);
    if (file->decoder_bytes)
        return file->decoders * elements_per_decoder(file) +
               file->shared_bytes / sb_elements[file->element].bytes;
    if (file->decoders == 0 || chunk == 0)
        return chunk;
    if (file->channels == 0)
        return team_elements(file) + sb_max(window, team_elements(file));
    return sb_min(omp_get_max_threads(), sb_ceil_div(window, chunk)) * elements_per_decoder(file);
}

int64_t sb_input_buffer_bytes(const struct sb_input *input, int ranks)
{
    int64_t window =
        sb_min(window_elements(input), sb_ceil_div(sb_shape_size(&input->shape), ranks));
    int64_t windows = needs_reordering(input) ? 2 : 1;
    return (windows * window + decoder_elements(input->file, window)) * input->element_bytes;
}

int64_t sb_input_expect(struct sb_input *input, int64_t count, enum sb_element element)
{
    input->expected = 0;
    int64_t before = sb_input_buffer_bytes(input, 1);
    if (element != input->file->element || needs_reordering(input) || grain(input) > 1)
        input->expected = count;
    return sb_input_buffer_bytes(input, 1) - before;
}

int64_t sb_input_read_ahead_limit(const struct sb_input *input, struct sb_range elements, int ranks)
{
    int64_t end = elements.first + elements.count, size = sb_shape_size(&input->shape);
    if (!input->file->decoder_bytes)
        return end;
    int64_t offset = grain_offset(input);
    int64_t layer_end = sb_min(sb_round_up(end + offset, grain(input)) - offset, size);
    /* sb_input_buffer_bytes() allows for no more than a rank's share. */
    int64_t most = elements.first + size / ranks;
    int64_t plane = input->shape.axes > 0 ? size / input->shape.length[0] : 1;
    return sb_max(end, sb_min(layer_end, most - most % plane));
}

/* The region of the file that holds the longest leading part of `elements`. */
static struct sb_subarray region_in_file(const struct sb_input *input, struct sb_range elements)
{
    const struct sb_subarray *selected = &input->selection.region;
    struct sb_shape undropped = {.axes = selected->axes};
    for (int place = 0; place < selected->axes; place++)
        undropped.length[place] = count_at(input, place);

    struct sb_subarray seen = sb_leading_subarray(&undropped, elements), region = *selected;
    for (int place = 0; place < region.axes; place++) {
        int axis = input->order[place];
        region.start[axis] += seen.start[place] * region.step[axis];
        region.count[axis] = seen.count[place];
    }
    return region;
}

static void read_elements(struct sb_input *input, struct sb_range elements, char *to)
{
    struct sb_array_file *file = input->file;
    bool reorders = needs_reordering(input);
    while (elements.count > 0) {
        struct sb_subarray region = region_in_file(input, elements), stored = sb_ascending(region);
        file->read(file, &stored, reorders ? input->window->unordered : to);
        if (reorders)
            sb_reorder(&region, input->order, file->fortran_order, input->element_bytes,
                       input->window->unordered, to);

        int64_t count = sb_subarray_size(&region);
        elements = (struct sb_range){elements.first + count, elements.count - count};
        to += count * input->element_bytes;
    }
}

/* Where a window may end. A region that cuts through chunks is not aligned with them, so a window
 * then holds whole planes of the region if it can. */
static int64_t window_end(const struct sb_input *input, int64_t first)
{
    const struct sb_array_file *file = input->file;
    int64_t end = first + window_elements(input), unit = grain(input), plane = 1;
    for (int place = file->shape.axes - 1; place > 0; place--) {
        int axis = input->order[place];
        plane *= count_at(input, place);
        bool cuts_chunks =
            file->chunk[axis] > 1 && count_at(input, place) < file->shape.length[axis];
        if (cuts_chunks && plane > unit && end - end % plane > first)
            unit = plane;
    }
    int64_t whole = end - (end + grain_offset(input)) % unit;
    return whole > first ? whole : end;
}

static void move_window(struct sb_input *input, int64_t first, int64_t read_ahead_limit)
{
    struct sb_read_ahead *window = input->window;
    window->cached =
        (struct sb_range){first, sb_min(window_end(input, first), read_ahead_limit) - first};
    if (window->cached.count > window->room) {
        window->room = window->cached.count;
        window->elements = sb_reallocate(window->elements, window->room * input->element_bytes);
    }
    if (needs_reordering(input))
        window->unordered = sb_reallocate(window->unordered, window->room * input->element_bytes);
    read_elements(input, window->cached, window->elements);
}

static bool is_windowed(const struct sb_input *input, int64_t element)
{
    return element >= input->window->cached.first &&
           element < input->window->cached.first + input->window->cached.count;
}

static bool can_read_in_place(const struct sb_input *input, struct sb_range elements,
                              int64_t read_ahead_limit, enum sb_element element)
{
    int64_t unit = grain(input), offset = grain_offset(input),
            end = elements.first + elements.count;
    bool busies_decoders = elements.count >= team_elements(input->file) || end == read_ahead_limit;
    return element == input->file->element && element != SB_BOOL && !needs_reordering(input) &&
           busies_decoders && !is_windowed(input, elements.first) &&
           (elements.first == 0 || (elements.first + offset) % unit == 0) &&
           ((end + offset) % unit == 0 || end == sb_shape_size(&input->shape));
}

/* Empties the window if it was filled from another region. */
static void aim_window(const struct sb_input *input)
{
    const struct sb_subarray *wanted = &input->selection.region, *cached = &input->window->region;
    size_t bytes = wanted->axes * sizeof *wanted->start;
    if (memcmp(wanted->start, cached->start, bytes) != 0 ||
        memcmp(wanted->step, cached->step, bytes) != 0 ||
        memcmp(wanted->count, cached->count, bytes) != 0) {
        input->window->region = *wanted;
        input->window->cached.count = 0;
    }
}

void sb_input_read(struct sb_input *input, struct sb_range elements, int64_t read_ahead_limit,
                   enum sb_element element, void *to)
{
    aim_window(input);
    if (can_read_in_place(input, elements, read_ahead_limit, element)) {
        read_elements(input, elements, to);
        return;
    }
    for (int64_t done = 0; done < elements.count;) {
        int64_t first = elements.first + done;
        if (!is_windowed(input, first))
            move_window(input, first, read_ahead_limit);
        int64_t skipped = first - input->window->cached.first;
        int64_t count = sb_min(elements.count - done, input->window->cached.count - skipped);
        sb_cast(input->file->element, input->window->elements + skipped * input->element_bytes,
                element, (char *)to + done * sb_elements[element].bytes, count);
        done += count;
    }
}

static SB_NORETURN void refuse_element(struct sb_input *input, int64_t index)
{
    double value[2] = {0};
    struct sb_range one = {index, 1};
    sb_input_read(input, one, index + 1, SB_COMPLEX128, value);

    /* The position in the file, whatever was selected. */
    const struct sb_array_file *file = input->file;
    struct sb_text position = sb_index_text(file, region_in_file(input, one).start);

    if (isfinite(value[0]) && isfinite(value[1]))
        sb_refuse("%s: the value at %s is too large for single precision; use --precision double",
                  file->name, position.text);
    sb_refuse("%s: has %s at %s, which would spoil the whole result", file->name,
              isnan(value[0]) || isnan(value[1]) ? "a NaN" : "an infinity", position.text);
}

void sb_input_require_finite(struct sb_input *input, struct sb_range elements,
                             struct sb_number number, const void *numbers)
{
    char kind = sb_elements[input->file->element].kind;
    int64_t bad =
        kind == 'f' || kind == 'c' ? sb_find_not_finite(number, numbers, elements.count) : -1;
    if (bad >= 0)
        refuse_element(input, elements.first + bad);
}

/* An input that has only `region` selected. It shares the file and the window with `input`. */
static struct sb_input narrowed(const struct sb_input *input, const struct sb_subarray *region)
{
    struct sb_input part = *input;
    struct sb_subarray *selected = &part.selection.region;
    for (int place = 0, axis = 0; place < selected->axes; place++) {
        int in_file = input->order[place];
        if (input->selection.dropped[in_file])
            continue;
        selected->start[in_file] += region->start[axis] * selected->step[in_file];
        selected->step[in_file] *= region->step[axis];
        selected->count[in_file] = part.shape.length[axis] = region->count[axis];
        axis++;
    }
    return part;
}

void sb_input_read_region(struct sb_input *input, const struct sb_subarray *region,
                          struct sb_range elements, int64_t read_ahead_limit,
                          enum sb_element element, void *to)
{
    struct sb_input part = narrowed(input, region);
    sb_input_read(&part, elements, read_ahead_limit, element, to);
}

void sb_input_require_finite_region(struct sb_input *input, const struct sb_subarray *region,
                                    struct sb_range elements, struct sb_number number,
                                    const void *numbers)
{
    struct sb_input part = narrowed(input, region);
    sb_input_require_finite(&part, elements, number, numbers);
}

bool sb_input_is_on_gpu(const struct sb_input *input, enum sb_element element)
{
    const struct sb_array_file *file = input->file;
    bool has_whole_steps = true;
    for (int axis = 0; axis < file->shape.axes; axis++)
        has_whole_steps &= input->selection.region.step[axis] == 1;
    return file->read_to_gpu && element == file->element && has_whole_steps &&
           !needs_reordering(input);
}

void sb_input_read_to_gpu(const struct sb_input *input, const struct sb_subarray *region,
                          struct sb_range elements, void *to)
{
    struct sb_input part = narrowed(input, region);
    for (int64_t done = 0; done < elements.count;) {
        struct sb_subarray stored =
            region_in_file(&part, (struct sb_range){elements.first + done, elements.count - done});
        input->file->read_to_gpu(input->file, &stored, (char *)to + done * input->element_bytes);
        done += sb_subarray_size(&stored);
    }
}

bool sb_input_has_given_invalid(const struct sb_input *input)
{
    return input->file->has_given_invalid;
}

bool sb_input_suits_any_thread(const struct sb_input *input)
{
    return input->file->any_thread;
}
