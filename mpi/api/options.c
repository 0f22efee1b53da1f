#include "mpi/api/options.h"

#include <inttypes.h>
#include <string.h>

#include "mpi/array/tiling.h"

/* A plan is expected to run this often, which decides how long planning may take. */
enum { EXPECTED_RUNS = 1000 };

_Static_assert(sizeof(splitbox_fft_options) == 256, "compiled programs depend on this size");
_Static_assert((int)SB_MEASURE == (int)SPLITBOX_TRANSPORT_MEASURE,
               "the transports must be the same");

splitbox_fft_options splitbox_fft_defaults(int dims, const int64_t *shape)
{
    splitbox_fft_options options = {.dims = dims, .batch = 1};
    for (int axis = 0; shape && dims <= SB_AXES && axis < SB_AXES; axis++)
        options.shape[axis] = axis < dims ? shape[axis] : 1;
    return options;
}

/* An option as a number, and the values that it may have. */
struct setting {
    const char *name;
    int64_t value, least, most;
};

static enum sb_status check_settings(const struct sb_context *context,
                                     const splitbox_fft_options *options)
{
    const splitbox_fft_options defaults = {0};
    const struct setting settings[] = {
        {"dims", options->dims, 1, SB_AXES},
        {"shape[0]", options->shape[0], 1, SB_MAX_ELEMENTS},
        {"shape[1]", options->dims > 1 ? options->shape[1] : 1, 1, SB_MAX_ELEMENTS},
        {"shape[2]", options->dims > 2 ? options->shape[2] : 1, 1, SB_MAX_ELEMENTS},
        {"kind", options->kind, 0, SPLITBOX_REAL},
        {"precision", options->precision, 0, SPLITBOX_DOUBLE},
        {"norm", options->norm, 0, SPLITBOX_NORM_FORWARD},
        {"transport", options->transport, 0, SB_TRANSPORT_CHOICES - 1},
        {"process_grid[0]", options->process_grid[0], 0, context->ranks},
        {"process_grid[1]", options->process_grid[1], 0, context->ranks},
        {"batch", options->batch, 1, SB_MAX_ELEMENTS},
        {"in_place", options->in_place, 0, 1},
        {"external_work", options->external_work, 0, 1},
        {"whether there is a field region", options->field != NULL, 0, 1},
        {"whether there is a spectrum region", options->spectrum != NULL, 0, 1},
    };
    enum { COUNT = SB_LENGTH(settings) };
    struct sb_error *error = sb_error_of(context);
    if (memcmp(options->reserved, defaults.reserved, sizeof defaults.reserved) != 0)
        sb_set_error(error, SB_BAD_ARGUMENT,
                     "the options do not come from splitbox_fft_defaults(), or need a later "
                     "library than " SB_VERSION);
    /* The least of each value, and then the least of its negative. */
    int64_t bounds[2][COUNT];
    for (int i = 0; i < COUNT; i++) {
        const struct setting *one = &settings[i];
        bounds[0][i] = sb_clamp(one->value, one->least, one->most);
        bounds[1][i] = -bounds[0][i];
        if (one->value != bounds[0][i])
            sb_set_error(error, SB_BAD_ARGUMENT,
                         "%s is %" PRId64 ", and must be from %" PRId64 " to %" PRId64, one->name,
                         one->value, one->least, one->most);
    }
    if (sb_context_agree(context) != SB_OK)
        return error->status;
    sb_context_reduce(context, (int64_t *)bounds, 2 * COUNT, MPI_MIN);
    for (int i = 0; i < COUNT; i++) {
        if (bounds[0][i] != -bounds[1][i])
            sb_set_error(error, SB_BAD_ARGUMENT,
                         "the ranks disagree about %s: they give both %" PRId64 " and %" PRId64,
                         settings[i].name, bounds[0][i], -bounds[1][i]);
    }
    return sb_context_agree(context);
}

struct sb_process_grid sb_asked_grid(const splitbox_fft_options *options,
                                     struct sb_process_grid chosen)
{
    int p = options->process_grid[0], q = options->process_grid[1], ranks = chosen.p * chosen.q;
    if (p == 0 && q == 0)
        return chosen;
    return (struct sb_process_grid){p ? p : ranks / q, q ? q : ranks / p};
}

/* Which of x, y and z the caller's axis is. */
static int inner_axis(int axis, int dims)
{
    return axis == dims - 1 ? SB_AXES - 1 : axis;
}

splitbox_region sb_public_region(const struct sb_array *array, int dims)
{
    splitbox_region region = {
        .count = {1, 1, 1}, .stride = {1, 1, 1}, .bytes = array->batch * array->distance};
    for (int axis = 0; axis < dims; axis++) {
        region.first[axis] = array->region.first[inner_axis(axis, dims)];
        region.count[axis] = array->region.count[inner_axis(axis, dims)];
        region.stride[axis] = array->region.stride[inner_axis(axis, dims)];
    }
    if (dims == 1 && sb_region_size(&array->region) == 0)
        region.count[0] = 0;
    return region;
}

/* An empty region may have any other entries, and loses them. */
static struct sb_region inner_region(const splitbox_region *given, const int64_t *shape, int dims)
{
    struct sb_region region = {.count = {1, 1, 1}};
    bool has_strides = false;
    for (int axis = 0; axis < dims; axis++) {
        int inner = inner_axis(axis, dims);
        if (given->count[axis] == 0)
            return (struct sb_region){0};
        /* A count beyond the shape stays beyond it, but no product can overflow. */
        region.count[inner] = sb_min(given->count[axis], shape[inner] + 1);
        region.first[inner] = given->first[axis];
        region.stride[inner] = given->stride[axis];
        has_strides |= given->stride[axis] != 0;
    }
    for (int axis = SB_AXES - 1; !has_strides && axis >= 0; axis--)
        region.stride[axis] =
            axis == SB_AXES - 1 ? 1 : region.stride[axis + 1] * region.count[axis + 1];
    return region;
}

static enum sb_status read_region(const struct sb_context *context, const splitbox_region *given,
                                  bool is_field, struct sb_fft_request *request)
{
    const struct sb_fft_spec *item = &request->item;
    const char *name = is_field ? "field" : "spectrum";
    struct sb_error *error = sb_error_of(context);
    struct sb_array *array = is_field ? &request->field : &request->spectrum;
    array->batch = request->batch;
    array->element_bytes =
        sb_number_bytes((struct sb_number){item->precision, !(is_field && item->real)});
    sb_field_shape(item, array->shape);
    if (!is_field)
        array->shape[2] = sb_fft_row(item);

    bool is_negative = false;
    for (int axis = 0; axis < item->dims; axis++)
        is_negative |= given->count[axis] < 0;
    if (is_negative)
        sb_set_error(error, SB_BAD_ARGUMENT, "the region of the %s has a negative count", name);
    else
        array->region = inner_region(given, array->shape, item->dims);
    if (sb_check_tiling(context, array, name) != SB_OK)
        return error->status;

    int64_t span = sb_region_span(&array->region) * array->element_bytes;
    array->distance = given->bytes ? given->bytes / array->batch : span;
    bool has_gaps = span > sb_region_size(&array->region) * array->element_bytes;
    if (array->batch > 1 && has_gaps && given->bytes == 0)
        sb_set_error(
            error, SB_BAD_ARGUMENT,
            "the %s is a batch with gaps, so its region needs the bytes of the whole batch", name);
    else if (array->distance < span || span > INT64_MAX / array->batch)
        sb_set_error(error, SB_BAD_ARGUMENT,
                     "the %s has %" PRId64 " bytes, and its region needs %" PRId64
                     " for each array",
                     name, given->bytes, span);
    else if (array->batch > 1 && span > 0 &&
             given->bytes % (array->batch * array->element_bytes) != 0)
        sb_set_error(
            error, SB_BAD_ARGUMENT,
            "the bytes of the %s must give each array of the batch a whole number of elements",
            name);
    return sb_context_agree(context);
}

/* Collective. If the caller's field is in the pencils of some process grid, that grid saves an
 * exchange. */
static void follow_field(const struct sb_context *context, struct sb_fft_request *request)
{
    const struct sb_region *own = &request->field.region;
    int64_t p = sb_region_size(own) > 0 && own->first[1] == 0;
    sb_context_reduce(context, &p, 1, MPI_SUM);
    if (request->item.dims < 3 || p == 0 || context->ranks % p != 0)
        return;
    struct sb_process_grid grid = {(int)p, (int)(context->ranks / p)};
    struct sb_region pencil = sb_pencil_of(&request->item, grid, context->rank, SB_ALONG_Z);
    bool matches = own->count[2] == request->field.shape[2];
    for (int axis = 0; axis < 2; axis++)
        matches &= own->first[axis] == pencil.first[axis] && own->count[axis] == pencil.count[axis];
    if (sb_context_true_on_all(context, matches))
        request->grid = grid;
}

/* Collective. Whether all ranks have given the range of a line that `usual` has. */
static bool is_usual(const struct sb_context *context, const struct sb_array *given,
                     const struct sb_array *usual)
{
    const struct sb_region *own = &given->region;
    int64_t count = sb_region_size(own);
    return sb_context_true_on_all(context,
                                  given->batch && count == sb_region_size(&usual->region) &&
                                      (count == 0 || own->first[2] == usual->region.first[2]) &&
                                      (count <= 1 || own->stride[2] == 1));
}

/* Collective. The caller's ranges of a split line cost no exchange if they are the plan's own. */
static void follow_line(const struct sb_context *context, struct sb_fft_request *request)
{
    struct sb_fft_request plain = *request;
    plain.field.batch = plain.spectrum.batch = 0;
    plain.transports[SB_EVERYONE] = &sb_direct_transport;
    struct sb_fft_layout usual = sb_lay_out_fft(&plain);
    request->field_is_usual = is_usual(context, &request->field, &usual.field.array);
    request->spectrum_is_usual = is_usual(context, &request->spectrum, &usual.spectrum.array);
}

/* A 2-D field that is cut along both axes is a case of bricks. */
static splitbox_region brick_of(const splitbox_fft_options *options, struct sb_process_grid grid,
                                int rank)
{
    struct sb_range x = sb_share(options->shape[0], rank / grid.q, grid.p);
    struct sb_range y = sb_share(options->shape[1], rank % grid.q, grid.q);
    return (splitbox_region){.first = {x.first, y.first}, .count = {x.count, y.count}};
}

enum sb_status sb_read_options(const struct sb_context *context,
                               const splitbox_fft_options *options, struct sb_fft_request *request)
{
    struct sb_error *error = sb_error_of(context);
    if (check_settings(context, options) != SB_OK)
        return error->status;
    int64_t points = sb_product(options->shape, options->dims);
    if (points > SB_MAX_ELEMENTS / options->batch)
        return sb_set_error(error, SB_BAD_ARGUMENT,
                            "the batch is beyond the limit of 2^48 elements");

    *request = (struct sb_fft_request){
        .item = {options->precision == SPLITBOX_DOUBLE ? SB_DOUBLE : SB_SINGLE,
                 .real = options->kind == SPLITBOX_REAL, .dims = options->dims, .count = 1,
                 .stride = 1,
                 .workload = (double)(points * options->batch) * EXPECTED_RUNS / context->ranks},
        .batch = options->batch,
        .forward = true,
        .inverse = true,
        .storage = options->in_place ? SB_IN_PLACE : SB_OUT_OF_PLACE,
        .rank = context->rank,
        .on_host = context->device->is_host,
        .buffer_limit = INT64_MAX,
    };
    memcpy(request->item.length, options->shape, options->dims * sizeof *options->shape);
    struct sb_process_grid grid =
        sb_asked_grid(options, sb_choose_process_grid(&request->item, context->ranks));
    if ((int64_t)grid.p * grid.q != context->ranks)
        return sb_set_error(error, SB_BAD_ARGUMENT, "a process_grid of %d x %d does not fit %s",
                            options->process_grid[0], options->process_grid[1],
                            sb_count_text(context->ranks, "rank").text);
    request->grid = options->dims == 3 ? grid : (struct sb_process_grid){context->ranks, 1};
    request->split = sb_is_long_line(&request->item, context->ranks, request->on_host);

    splitbox_region brick = brick_of(options, grid, context->rank);
    const splitbox_region *field = options->field;
    if (!field && options->dims == 2 && grid.q > 1)
        field = &brick;
    if (field && read_region(context, field, true, request) != SB_OK)
        return error->status;
    if (options->spectrum && read_region(context, options->spectrum, false, request) != SB_OK)
        return error->status;
    if (field && !options->process_grid[0] && !options->process_grid[1])
        follow_field(context, request);
    if (request->split && (field || options->spectrum))
        follow_line(context, request);
    return error->status;
}
