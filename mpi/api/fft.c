/* The public functions of a plan. */
#include <math.h>
#include <omp.h>
#include <stdlib.h>

#include "kernels/cuda/gpu.h"
#include "mpi/api/context.h"
#include "mpi/api/options.h"
#include "mpi/api/planning.h"
#include "mpi/fft/plan.h"
#include "mpi/fft/transports.h"

struct splitbox_fft {
    splitbox_context *context;
    int64_t number; /* Among the plans of its context. */
    struct sb_fft_layout layout;
    int threads;         /* That the layout has sized the work area for. */
    struct sb_fft *plan; /* NULL while it waits for a work area. */
    char *work;          /* The caller's, or NULL. */
    struct sb_process_grid grid;
    splitbox_region field, spectrum;
    double scales[2]; /* For each direction. */
    struct sb_text transports;
    splitbox_transport transport_option;
};

/* Planning. These functions are collective. */

static void describe_plan(splitbox_fft *fft, const splitbox_fft_options *options)
{
    const struct sb_fft_layout *layout = &fft->layout;
    fft->grid = sb_asked_grid(options, layout->request.grid);
    fft->transports = sb_fft_transports_text(layout);
    fft->transport_option = options->transport;
    fft->field = sb_public_region(&layout->field.array, options->dims);
    fft->spectrum = sb_public_region(&layout->spectrum.array, options->dims);
    if (options->in_place && options->batch == 1)
        fft->field.bytes = fft->spectrum.bytes = sb_max(fft->field.bytes, fft->spectrum.bytes);

    double per_point = 1 / (double)sb_product(options->shape, options->dims);
    fft->scales[SB_FORWARD] = options->norm == SPLITBOX_NORM_FORWARD ? per_point : 1;
    fft->scales[SB_INVERSE] = options->norm == SPLITBOX_NORM_BACKWARD ? per_point : 1;
    if (options->norm == SPLITBOX_NORM_ORTHO)
        fft->scales[SB_FORWARD] = fft->scales[SB_INVERSE] = sqrt(per_point);
}

static splitbox_fft *create(splitbox_context *context, const splitbox_fft_options *options)
{
    const struct sb_context *all = &context->all;
    splitbox_fft *fft = sb_calloc(&context->error, 1, sizeof *fft);
    if (sb_context_agree(all) == SB_OK && fft &&
        sb_lay_out_plan(context, options, &fft->layout) == SB_OK) {
        if (!options->external_work)
            fft->plan = sb_fft_create(all, all->device, &fft->layout, NULL);
        if (fft->plan || options->external_work) {
            fft->context = context;
            fft->number = context->plans++;
            fft->threads = omp_get_max_threads();
            context->users++;
            describe_plan(fft, options);
            return fft;
        }
    }
    free(fft);
    return NULL;
}

static splitbox_fft *choose_and_create(splitbox_context *context, const splitbox_fft_options *given)
{
    if (sb_context_agree(&context->all) != SB_OK || !given)
        return NULL;
    splitbox_fft_options options = *given;
    if (sb_measure_options(context, &options) != SB_OK)
        return NULL;
    splitbox_fft *fft = create(context, &options);
    if (context->error.status != SB_UNAVAILABLE || options.transport != SPLITBOX_TRANSPORT_AUTO)
        return fft;
    /* Peers that could map the test pattern may still fail to map the plan's own arrays. */
    sb_forget_failure(&context->all);
    options.transport = SPLITBOX_TRANSPORT_STAGED;
    return create(context, &options);
}

splitbox_status splitbox_fft_create(splitbox_context *context, const splitbox_fft_options *options,
                                    splitbox_fft **fft)
{
    if (fft)
        *fft = NULL;
    if (!context)
        return SPLITBOX_BAD_ARGUMENT;
    struct sb_call call = sb_begin_call(context);
    sb_take_refusal(context);
    if (!options || !fft)
        sb_set_error(&context->error, SB_BAD_ARGUMENT, "%s is a null pointer",
                     options ? "fft" : "options");
    splitbox_fft *made = sb_require_mpi(context) ? choose_and_create(context, options) : NULL;
    if (fft)
        *fft = made;
    return sb_end_call(call);
}

splitbox_status splitbox_fft_destroy(splitbox_fft *fft)
{
    if (!fft)
        return SPLITBOX_OK;
    struct sb_call call = sb_begin_call(fft->context);
    sb_fft_destroy(fft->plan);
    splitbox_status status = sb_end_collective_call(call);
    sb_release_context(fft->context);
    free(fft);
    return status;
}

/* Checking what a call is given */

static void check_buffer(const struct sb_device *device, const char *name, const void *start,
                         int64_t bytes, int64_t alignment)
{
    if (bytes == 0)
        return;
    if (!start)
        sb_set_error(device->error, SB_BAD_ARGUMENT, "the %s is a null pointer", name);
    else if ((uintptr_t)start % alignment != 0)
        sb_set_error(device->error, SB_BAD_ARGUMENT, "the %s is not aligned to %d bytes", name,
                     (int)alignment);
    else if (device->kind == SB_GPU && !sb_gpu_holds(device, start))
        sb_set_error(device->error, SB_BAD_ARGUMENT,
                     "the %s is in host memory or on another GPU, and this context needs a pointer "
                     "to its own GPU's memory",
                     name);
    else if (device->kind == SB_GPU && !sb_gpu_holds(device, (const char *)start + bytes - 1))
        sb_set_error(device->error, SB_BAD_ARGUMENT, "the %s is shorter than the %s that it needs",
                     name, sb_bytes_text(bytes).text);
}

/* From an array's first element to the last one of its batch. */
static int64_t reach_of(const struct sb_array *array)
{
    int64_t span = sb_region_span(&array->region) * array->element_bytes;
    return span ? (array->batch - 1) * array->distance + span : 0;
}

static bool overlap(const char *one, int64_t one_bytes, const char *other, int64_t other_bytes)
{
    return sb_min(one_bytes, other_bytes) > 0 && (uintptr_t)one < (uintptr_t)other + other_bytes &&
           (uintptr_t)other < (uintptr_t)one + one_bytes;
}

static void check_buffers(const splitbox_fft *fft, const char *field, const char *spectrum)
{
    const struct sb_device *device = fft->context->all.device;
    const struct sb_fft_request *request = &fft->layout.request;
    const struct sb_array *cells = &fft->layout.field.array, *modes = &fft->layout.spectrum.array;
    int64_t field_bytes = reach_of(cells), spectrum_bytes = reach_of(modes);
    check_buffer(device, "field", field, field_bytes,
                 (request->field.batch ? cells : modes)->element_bytes);
    check_buffer(device, "spectrum", spectrum, spectrum_bytes, modes->element_bytes);
    int64_t work_bytes = fft->work ? sb_fft_work_bytes(&fft->layout) : 0;
    if (overlap(fft->work, work_bytes, field, field_bytes) ||
        overlap(fft->work, work_bytes, spectrum, spectrum_bytes))
        sb_set_error(device->error, SB_BAD_ARGUMENT,
                     "the work area overlaps the field or the spectrum");
    if (field_bytes == 0 || spectrum_bytes == 0)
        return;

    if (request->storage == SB_IN_PLACE && field != spectrum)
        sb_set_error(device->error, SB_BAD_ARGUMENT,
                     "a plan with in_place takes the same buffer twice");
    /* Regions with gaps may interleave without touching each other. */
    bool have_no_gaps =
        field_bytes == cells->batch * sb_region_size(&cells->region) * cells->element_bytes &&
        spectrum_bytes == modes->batch * sb_region_size(&modes->region) * modes->element_bytes;
    bool collide = have_no_gaps && overlap(field, field_bytes, spectrum, spectrum_bytes);
    if (request->storage == SB_OUT_OF_PLACE && (field == spectrum || collide))
        sb_set_error(device->error, SB_BAD_ARGUMENT,
                     "the field and the spectrum overlap, which needs a plan with in_place");
}

enum action { RUN_FORWARD, RUN_INVERSE, SET_WORK, ACTIONS };

/* Collective. Whether all ranks are in the same call of the same plan, and none has failed. */
static bool all_are_ready(const splitbox_fft *fft, enum action action)
{
    splitbox_context *context = fft->context;
    if (!sb_require_mpi(context))
        return false;
    int64_t call = fft->number * ACTIONS + action;
    int64_t least[] = {call, -call, context->error.status == SB_OK};
    sb_context_reduce(&context->all, least, SB_LENGTH(least), MPI_MIN);
    if (least[0] != -least[1])
        sb_set_error(&context->error, SB_BAD_ARGUMENT,
                     "the ranks disagree about which plan to run, or in which direction");
    return least[0] == -least[1] && least[2];
}

/* Running */

static splitbox_status transform(splitbox_fft *fft, enum sb_direction direction, void *field,
                                 void *spectrum)
{
    if (!fft)
        return SPLITBOX_BAD_ARGUMENT;
    splitbox_context *context = fft->context;
    const struct sb_device *device = context->all.device;
    struct sb_call call = sb_begin_call(context);
    sb_take_refusal(context);
    if (!fft->plan)
        sb_set_error(&context->error, SB_BAD_ARGUMENT,
                     "the plan has no work area; call splitbox_fft_set_work() first");
    check_buffers(fft, field, spectrum);

    bool has_stream = device->kind == SB_GPU && context->has_stream;
    if (has_stream)
        sb_gpu_follow(device, context->stream);
    else if (device->kind == SB_GPU)
        sb_gpu_wait_for_card(device);
    if (all_are_ready(fft, direction == SB_FORWARD ? RUN_FORWARD : RUN_INVERSE)) {
        sb_fft_run(fft->plan, direction, field, spectrum, fft->scales[direction]);
        if (has_stream)
            sb_gpu_precede(device, context->stream);
        else
            sb_device_finish(device);
    }
    return sb_end_collective_call(call);
}

splitbox_status splitbox_fft_forward(splitbox_fft *fft, const void *field, void *spectrum)
{
    return transform(fft, SB_FORWARD, (void *)field, spectrum);
}

splitbox_status splitbox_fft_inverse(splitbox_fft *fft, const void *spectrum, void *field)
{
    return transform(fft, SB_INVERSE, field, (void *)spectrum);
}

/* Collective. A failure leaves the plan as it was. As in choose_and_create(), an automatic
 * transport gives way to `staged`. */
static void plan_again(splitbox_fft *fft, char *work)
{
    const struct sb_context *all = &fft->context->all;
    struct sb_fft_layout layout = fft->layout;
    splitbox_transport option = fft->transport_option;
    struct sb_fft *plan = sb_fft_create(all, all->device, &layout, work);
    if (fft->context->error.status == SB_UNAVAILABLE && option == SPLITBOX_TRANSPORT_AUTO) {
        sb_forget_failure(all);
        option = SPLITBOX_TRANSPORT_STAGED;
        sb_stage_instead(&layout);
        if (sb_choose_transport(all, 0, SB_STAGED))
            plan = sb_fft_create(all, all->device, &layout, work);
    }
    if (!plan)
        return;
    sb_fft_destroy(fft->plan);
    fft->plan = plan;
    fft->work = work;
    fft->layout = layout;
    fft->transports = sb_fft_transports_text(&layout);
    fft->transport_option = option;
}

splitbox_status splitbox_fft_set_work(splitbox_fft *fft, void *work)
{
    if (!fft)
        return SPLITBOX_BAD_ARGUMENT;
    const struct sb_context *all = &fft->context->all;
    struct sb_call call = sb_begin_call(fft->context);
    sb_take_refusal(fft->context);
    int64_t bytes = sb_fft_work_bytes(&fft->layout);
    check_buffer(all->device, "work area", work, bytes, 1);
    if (all_are_ready(fft, SET_WORK)) {
        omp_set_num_threads(fft->threads);
        /* Planning may compute in the area, which the caller's kernels may still be using. */
        if (all->device->kind == SB_GPU)
            sb_gpu_wait_for_card(all->device);
        plan_again(fft, bytes ? work : NULL);
    }
    return sb_end_collective_call(call);
}

/* Questions */

splitbox_region splitbox_fft_field(const splitbox_fft *fft)
{
    return fft ? fft->field : (splitbox_region){.bytes = 0};
}

splitbox_region splitbox_fft_spectrum(const splitbox_fft *fft)
{
    return fft ? fft->spectrum : (splitbox_region){.bytes = 0};
}

int64_t splitbox_fft_work_bytes(const splitbox_fft *fft)
{
    return fft ? sb_fft_work_bytes(&fft->layout) : 0;
}

splitbox_status splitbox_fft_process_grid(const splitbox_fft *fft, int process_grid[2])
{
    if (!fft || !process_grid)
        return SPLITBOX_BAD_ARGUMENT;
    process_grid[0] = fft->grid.p;
    process_grid[1] = fft->grid.q;
    return SPLITBOX_OK;
}

const char *splitbox_fft_transport(const splitbox_fft *fft)
{
    return fft ? fft->transports.text : "none";
}

splitbox_transport splitbox_fft_transport_option(const splitbox_fft *fft)
{
    return fft ? fft->transport_option : SPLITBOX_TRANSPORT_AUTO;
}
