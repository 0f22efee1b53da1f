#include "mpi/fft/line.h"

#include "mpi/fft/steps.h"

/* The axes of an array that is seen as the matrix. Passes run over ranges of an array's first axis,
 * so that is the one which counts the columns. */
enum { COLUMN, ROW, ALONG_LINE };

enum {
    CHUNK_GRAIN = 64, /* So many columns fill whole cache lines and a GPU's tiles. */
    BUFFER_SHARES = 4 /* A line has several redistributions, each with its own buffers. */
};

static int ranks_of(const struct sb_fft_layout *layout)
{
    return sb_group_ranks(layout->request.grid, SB_EVERYONE);
}

/* Ranges */

static struct sb_range own_share(const struct sb_fft_layout *layout, int64_t total)
{
    return sb_share(total, layout->request.rank, ranks_of(layout));
}

static struct sb_range scaled(struct sb_range range, int64_t factor)
{
    return (struct sb_range){range.first * factor, range.count * factor};
}

/* The part of the line that lies in this rank's rows of the matrix. */
static struct sb_range own_rows(const struct sb_fft_layout *layout)
{
    return scaled(own_share(layout, layout->matrix.rows), layout->matrix.columns);
}

static struct sb_range range_of(const struct sb_placed *line)
{
    const struct sb_region *region = &line->array.region;
    return (struct sb_range){region->first[ALONG_LINE], region->count[ALONG_LINE]};
}

/* Arrays */

static struct sb_placed array_in(const struct sb_fft_layout *layout, enum sb_place place,
                                 struct sb_array array, bool is_real)
{
    array.element_bytes =
        sb_number_bytes((struct sb_number){layout->request.item.precision, !is_real});
    array.batch = layout->request.batch;
    array.distance = sb_region_size(&array.region) * array.element_bytes;
    return (struct sb_placed){array, place};
}

/* As much of `range` as lies within a line of `length`. */
static struct sb_placed line_in(const struct sb_fft_layout *layout, enum sb_place place,
                                struct sb_range range, int64_t length, bool is_real)
{
    const struct sb_range one = {0, 1};
    int64_t first = sb_min(range.first, length), end = sb_min(range.first + range.count, length);
    struct sb_region region = sb_dense_region(one, one, (struct sb_range){first, end - first});
    return array_in(layout, place, (struct sb_array){{1, 1, length}, .region = region}, is_real);
}

/* This rank's share of the rows or of the columns. `fastest` is the axis whose stride is 1. */
static struct sb_placed matrix_in(const struct sb_fft_layout *layout, enum sb_place place,
                                  int shared, int fastest)
{
    struct sb_array array = {{[COLUMN] = layout->matrix.columns, [ROW] = layout->matrix.rows, 1}};
    struct sb_region *region = &array.region;
    *region = (struct sb_region){.count = {array.shape[0], array.shape[1], 1}, .stride = {1, 1, 1}};
    struct sb_range share = own_share(layout, array.shape[shared]);
    region->first[shared] = share.first;
    region->count[shared] = share.count;
    region->stride[fastest == ROW ? COLUMN : ROW] = region->count[fastest];
    return array_in(layout, place, array, false);
}

/* Steps */

static struct sb_fft_step *add_pointwise(struct sb_fft_layout *layout, enum sb_pointwise pointwise,
                                         struct sb_placed before, struct sb_placed after)
{
    struct sb_fft_step *step = sb_add_step(layout, before, after);
    step->pointwise = pointwise;
    step->planes = 1;
    return step;
}

/* Gives a step its redistribution, which cuts the step's `after` along `axis`. */
static struct sb_fft_step *send_on(struct sb_fft_layout *layout, struct sb_fft_step *step,
                                   struct sb_placed fixed, int axis)
{
    const struct sb_fft_request *request = &layout->request;
    const struct sb_array *chunked = &step->after.array;
    int ranks = ranks_of(layout);
    int64_t length = chunked->shape[axis], even_count = sb_ceil_div(length, ranks);
    int64_t count = sb_max(even_count, chunked->region.count[axis]);
    int64_t bytes_each = chunked->shape[0] * chunked->shape[1] * chunked->shape[2] / length *
                         chunked->element_bytes * chunked->batch;
    step->fixed = fixed;
    step->axis = axis;
    step->group = SB_EVERYONE;
    step->transport = request->transports[SB_EVERYONE];
    step->chunk = sb_choose_chunk(step->transport, request->on_host, ranks, count, bytes_each,
                                  request->buffer_limit / BUFFER_SHARES);
    if (step->chunk > CHUNK_GRAIN && step->chunk < count)
        step->chunk -= step->chunk % CHUNK_GRAIN;
    int64_t fixed_count = fixed.array.region.count[axis];
    int64_t senders = sb_min(ranks, fixed_count / even_count + 2);
    if (ranks > 1)
        sb_count_buffers(layout, step, sb_ceil_div(count, step->chunk),
                         sb_min(fixed_count, senders * step->chunk), false);
    return step;
}

static struct sb_fft_step *add_move(struct sb_fft_layout *layout, struct sb_placed chunked,
                                    struct sb_placed fixed, int axis)
{
    return send_on(layout, sb_add_step(layout, chunked, chunked), fixed, axis);
}

/* In place, the rows can come back to the caller's field, which saves an array of the plan's. A
 * caller's own region of reals need not be aligned as complex numbers. */
static bool may_borrow(const struct sb_fft_layout *layout, enum sb_place place)
{
    const struct sb_fft_request *request = &layout->request;
    return place == SB_CALLER_FIELD && request->storage == SB_IN_PLACE &&
           !(request->item.real && request->field.batch);
}

/* From rows of the line in `place` to rows of modes, whose place it returns. One rank has all the
 * columns already, so it only has to take the line out of a caller's buffer. */
static enum sb_place add_matrix_transform(struct sb_fft_layout *layout, enum sb_place place)
{
    const struct sb_fft_spec item = layout->request.item;
    bool is_alone = ranks_of(layout) == 1, borrows = !is_alone && may_borrow(layout, place);
    if (!is_alone || place >= SB_OWN_PLACES) {
        struct sb_placed rows = matrix_in(layout, place, ROW, COLUMN);
        place = sb_other_work(place);
        add_move(layout, rows, matrix_in(layout, place, COLUMN, COLUMN), ROW);
    }

    struct sb_placed columns = matrix_in(layout, place, COLUMN, COLUMN);
    struct sb_fft_step *step = sb_add_step(layout, columns, columns);
    step->passes[step->pass_count++] = sb_strided_pass(item, layout->matrix.rows, 1, step->planes);
    step->pointwise = SB_TWIDDLE;
    struct sb_placed rows = matrix_in(layout, is_alone ? place : sb_other_work(place), ROW, COLUMN);
    struct sb_placed modes = rows;
    if (borrows) {
        rows.place = SB_CALLER_FIELD;
        modes.place = place;
        add_move(layout, rows, columns, ROW)->is_reversed = true;
    } else if (!is_alone) {
        send_on(layout, step, rows, COLUMN);
    }

    step = sb_add_step(layout, rows, modes);
    step->passes[step->pass_count++] = sb_strided_pass(item, layout->matrix.columns, 1, 1);
    step->planes = rows.array.region.count[ROW];
    return modes.place;
}

/* The modes end in the place where the line began. */
static void add_bluestein(struct sb_fft_layout *layout, enum sb_place place)
{
    int64_t length = layout->matrix.rows * layout->matrix.columns;
    struct sb_placed line = line_in(layout, place, own_rows(layout), length, false), modes = line;
    add_pointwise(layout, SB_CHIRP, line, line);
    int first = layout->step_count;
    modes.place = add_matrix_transform(layout, place);
    int last = layout->step_count - 1;

    struct sb_placed response = {modes.array, SB_RESPONSE};
    response.array.batch = 1;
    add_pointwise(layout, SB_FILTER, modes, modes)->fixed = response;
    for (int undone = last; undone >= first; undone--)
        sb_add_step(layout, line, line)->undoes = undone;
    add_pointwise(layout, SB_CHIRP, line, line);
    layout->request.forward = layout->request.inverse = true;
}

/* Mode k needs the modes k and points - k of the source, which is another array in each direction.
 */
static struct sb_placed add_untangling(struct sb_fft_layout *layout, struct sb_placed tangled,
                                       enum sb_place place)
{
    int64_t length = layout->matrix.points + 1;
    struct sb_range range = range_of(&tangled);
    range.count += range.count > 0 && range.first + range.count == length - 1;
    tangled = line_in(layout, tangled.place, range, length, false);
    struct sb_placed modes = {tangled.array, place};
    range.first = length - range.first - range.count;
    struct sb_placed mirror = line_in(layout, sb_other_work(tangled.place), range, length, false);

    if (layout->request.forward)
        add_move(layout, tangled, mirror, ALONG_LINE)->skips[SB_INVERSE] = true;
    add_pointwise(layout, SB_UNTANGLE, tangled, modes)->fixed = mirror;
    if (layout->request.inverse) {
        struct sb_fft_step *step = add_move(layout, modes, mirror, ALONG_LINE);
        step->is_reversed = step->skips[SB_FORWARD] = true;
    }
    return modes;
}

static bool is_odd_and_real(const struct sb_fft_spec *item)
{
    return item->real && item->length[0] % 2 == 1;
}

/* Padding leaves half of the ranks without data, so it is then moved from and to even shares. */
static bool evens_out(const struct sb_fft_layout *layout, bool is_padded)
{
    return is_padded && (ranks_of(layout) > 1 || layout->request.storage != SB_RESIDENT);
}

/* Sets the field, and returns the place where these steps leave its rows as complex numbers. */
static enum sb_place add_field_steps(struct sb_fft_layout *layout)
{
    const struct sb_fft_request *request = &layout->request;
    int64_t length = request->item.length[0], points = layout->matrix.points;
    bool is_real = request->item.real, moves = evens_out(layout, sb_is_padded(layout->matrix));
    struct sb_range rows = scaled(own_rows(layout), length / points);
    enum sb_place place = request->storage == SB_RESIDENT ? SB_WORK_A : SB_CALLER_FIELD;

    layout->field =
        line_in(layout, place, moves ? own_share(layout, length) : rows, length, is_real);
    if (request->field.batch)
        layout->field.array = request->field;
    if (moves || (request->field.batch && !request->field_is_usual)) {
        place = sb_other_work(place);
        add_move(layout, layout->field, line_in(layout, place, rows, length, is_real), ALONG_LINE);
    }
    if (!is_odd_and_real(&request->item))
        return place;
    add_pointwise(layout, SB_WIDEN, line_in(layout, place, rows, length, true),
                  line_in(layout, sb_other_work(place), rows, length, false));
    return sb_other_work(place);
}

/* All views of a place must agree on where the arrays of the batch start. */
static void align_batch(struct sb_fft_layout *layout, enum sb_place place)
{
    struct sb_placed *views[3 * SB_MOST_FFT_STEPS + 2] = {&layout->field, &layout->spectrum};
    int count = 2;
    for (struct sb_fft_step *step = layout->steps; step < layout->steps + layout->step_count;
         step++) {
        views[count++] = &step->before;
        views[count++] = &step->after;
        views[count++] = &step->fixed;
    }
    int64_t distance = 0;
    for (int i = 0; i < count; i++)
        distance = sb_max(distance, views[i]->place == place ? views[i]->array.distance : 0);
    for (int i = 0; i < count; i++) {
        if (views[i]->place == place)
            views[i]->array.distance = sb_round_up(distance, sb_complex_bytes(SB_DOUBLE));
    }
}

void sb_add_line_transform(struct sb_fft_layout *layout)
{
    const struct sb_fft_request *request = &layout->request;
    const struct sb_fft_spec *item = &request->item;
    struct sb_line_matrix matrix = layout->matrix =
        sb_choose_line_matrix(item, ranks_of(layout), request->buffer_limit);
    bool is_resident = request->storage == SB_RESIDENT;
    bool moves = evens_out(layout, sb_is_padded(matrix) || is_odd_and_real(item)) ||
                 (request->spectrum.batch && !request->spectrum_is_usual);
    bool ends_at_caller = !is_resident && !moves;

    enum sb_place place = add_field_steps(layout);
    struct sb_range range = own_rows(layout);
    if (sb_is_padded(matrix)) {
        add_bluestein(layout, place);
    } else {
        struct sb_placed rows = matrix_in(layout, add_matrix_transform(layout, place), ROW, COLUMN);
        /* A real inverse untangles into this place, which must leave an input as it was. */
        bool may_write = !item->real || request->storage == SB_IN_PLACE;
        place = ends_at_caller && may_write ? SB_CALLER_SPECTRUM : sb_other_work(rows.place);
        add_move(layout, matrix_in(layout, place, COLUMN, ROW), rows, COLUMN)->is_reversed = true;
        range = scaled(own_share(layout, matrix.columns), matrix.rows);
    }

    struct sb_placed modes = line_in(layout, place, range, matrix.points, false);
    int64_t length = sb_fft_row(item);
    if (is_odd_and_real(item)) {
        add_pointwise(layout, SB_DROP_NEGATIVE, modes, modes)->skips[SB_FORWARD] = true;
        modes = line_in(layout, place, range, length, false);
    } else if (item->real) {
        modes = add_untangling(layout, modes, ends_at_caller ? SB_CALLER_SPECTRUM : place);
    }

    place = is_resident ? sb_other_work(modes.place) : SB_CALLER_SPECTRUM;
    layout->spectrum =
        moves ? line_in(layout, place, own_share(layout, length), length, false) : modes;
    if (request->spectrum.batch)
        layout->spectrum.array = request->spectrum;
    if (moves)
        add_move(layout, layout->spectrum, modes, ALONG_LINE)->is_reversed = true;
    align_batch(layout, SB_WORK_A);
    align_batch(layout, SB_WORK_B);
}
