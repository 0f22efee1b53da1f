#include "mpi/fft/transports.h"

enum sb_status sb_choose_fft_transports(const struct sb_context *context,
                                        enum sb_transport_choice wanted,
                                        struct sb_process_grid grid,
                                        const struct sb_transport *transports[SB_GROUPS])
{
    const struct sb_transport *everywhere = sb_choose_transport(context, 0, wanted);
    for (enum sb_group group = 0; group < SB_GROUPS; group++) {
        transports[group] = everywhere;
        /* Trying a transport takes time, and a part of the ranks can only do better than all. */
        int ranks = sb_group_ranks(grid, group);
        if (everywhere && wanted == SB_TRANSPORT_AUTO && !everywhere->maps_far && ranks > 1 &&
            ranks < context->ranks)
            transports[group] =
                sb_choose_transport(context, sb_group_colour(grid, context->rank, group), wanted);
    }
    return sb_error_of(context)->status;
}

struct sb_text sb_fft_transports_text(const struct sb_fft_layout *layout)
{
    struct sb_text text = {""};
    const struct sb_transport *last = NULL;
    for (const struct sb_fft_step *step = layout->steps; step < layout->steps + layout->step_count;
         step++) {
        if (!step->transport || step->transport == last ||
            sb_group_ranks(layout->request.grid, step->group) == 1)
            continue;
        sb_append(&text, "%s%s", last ? " and " : "", step->transport->name);
        last = step->transport;
    }
    return last ? text : (struct sb_text){"none"};
}
