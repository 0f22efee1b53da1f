#include "mpi/api/planning.h"

#include <math.h>

#include "kernels/base/local_fft.h"
#include "mpi/api/options.h"
#include "mpi/context/node.h"
#include "mpi/fft/measure.h"
#include "mpi/fft/plan.h"
#include "mpi/fft/transports.h"

/* Whether a layout has an exchange among all ranks. That does not depend on its transports. */
static bool has_reshape(struct sb_fft_request request)
{
    for (enum sb_group group = 0; group < SB_GROUPS; group++)
        request.transports[group] = &sb_staged_transport;
    struct sb_fft_layout layout = sb_lay_out_fft(&request);
    bool found = false;
    for (int i = 0; i < layout.step_count; i++)
        found |= layout.steps[i].transport && layout.steps[i].group == SB_EVERYONE;
    return found;
}

static enum sb_status lay_out(const struct sb_context *context, const splitbox_fft_options *options,
                              struct sb_fft_layout *layout)
{
    struct sb_fft_request request;
    if (sb_read_options(context, options, &request) != SB_OK ||
        sb_choose_fft_transports(context, (enum sb_transport_choice)options->transport,
                                 request.grid, has_reshape(request), request.transports) != SB_OK)
        return sb_context_agree(context);
    *layout = sb_lay_out_fft(&request);
    sb_fit_fft_passes(layout, context->device, SB_CANNOT_PLAN - 1);
    if (sb_should_split(layout)) {
        request.split = true;
        *layout = sb_lay_out_fft(&request);
        sb_fit_fft_passes(layout, context->device, SB_CANNOT_PLAN - 1);
    }
    if (layout->scratch_bytes >= SB_CANNOT_PLAN)
        sb_set_error(sb_error_of(context), SB_UNAVAILABLE,
                     "cuFFT cannot plan a transform of this size in the GPU's memory");
    return sb_context_agree(context);
}

/* Linux grants more memory than it has, and kills the process that then touches it. `more` is on
 * the plan's device. */
static enum sb_status check_host_memory(const splitbox_context *context,
                                        const struct sb_fft_layout *layout, int64_t more)
{
    int64_t bytes = layout->buffers.pinned, limit = sb_node_memory();
    if (layout->request.on_host)
        bytes += sb_fft_work_bytes(layout) + layout->place_bytes[SB_RESPONSE] +
                 layout->buffers.device + more;
    sb_context_reduce(&context->node, &bytes, 1, MPI_SUM);
    if (bytes > limit)
        sb_set_error(sb_error_of(&context->all), SB_NO_MEMORY,
                     "the plan needs %s of host memory on this rank's node, which has %s",
                     sb_bytes_text(bytes).text, sb_bytes_text(limit).text);
    return sb_context_agree(&context->all);
}

enum sb_status sb_lay_out_plan(const splitbox_context *context, const splitbox_fft_options *options,
                               struct sb_fft_layout *layout)
{
    enum sb_status status = lay_out(&context->all, options, layout);
    return status == SB_OK ? check_host_memory(context, layout, 0) : status;
}

struct order {
    const splitbox_context *context;
    const splitbox_fft_options *options;
};

static bool is_grid_fixed(const splitbox_fft_options *options)
{
    return options->dims < 3 || options->process_grid[0] || options->process_grid[1];
}

static splitbox_fft_options with_choice(splitbox_fft_options options, struct sb_fft_choice choice)
{
    options.transport = (splitbox_transport)choice.transport;
    if (!is_grid_fixed(&options)) {
        options.process_grid[0] = choice.grid.p;
        options.process_grid[1] = choice.grid.q;
    }
    return options;
}

static double time_choice(void *caller, struct sb_fft_choice choice)
{
    const struct order *order = caller;
    const struct sb_context *all = &order->context->all;
    splitbox_fft_options options = with_choice(*order->options, choice);
    struct sb_fft_layout layout = {0};
    if (lay_out(all, &options, &layout) != SB_OK ||
        check_host_memory(order->context, &layout, sb_stand_in_bytes(&layout)) != SB_OK)
        return INFINITY;
    return sb_time_layout(all, &layout);
}

enum sb_status sb_measure_options(const splitbox_context *context, splitbox_fft_options *options)
{
    const struct sb_context *all = &context->all;
    /* Ranks that disagree about the transport must all come to the check of the options. */
    if (!sb_context_true_on_all(all, options->transport == SPLITBOX_TRANSPORT_MEASURE))
        return sb_context_agree(all);
    struct sb_fft_request request;
    if (sb_read_options(all, options, &request) == SB_OK) {
        struct sb_fft_candidates candidates = {&request.item, request.grid, is_grid_fixed(options),
                                               time_choice, &(struct order){context, options}};
        *options = with_choice(*options, sb_measure_fft(all, &candidates));
    }
    return sb_context_agree(all);
}
