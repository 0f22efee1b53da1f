#include "mpi/fft/transports.h"

enum sb_status sb_choose_fft_transports(const struct sb_context *context,
                                        enum sb_transport_choice wanted,
                                        struct sb_process_grid grid, bool has_reshape,
                                        const struct sb_transport *transports[SB_GROUPS])
{
    /* A pattern among all ranks would make MPI connect pairs that pencils never use. */
    bool has_two_groups = grid.p > 1 && grid.q > 1;
    const struct sb_transport *everywhere = has_two_groups && !has_reshape
                                                ? &sb_staged_transport
                                                : sb_choose_transport(context, 0, wanted);
    for (enum sb_group group = 0; group < SB_GROUPS; group++) {
        transports[group] = everywhere;
        if (has_two_groups && group != SB_EVERYONE && sb_context_agree(context) == SB_OK)
            transports[group] =
                sb_choose_transport(context, sb_group_colour(grid, context->rank, group), wanted);
    }
    return sb_error_of(context)->status;
}

struct sb_text sb_fft_transports_text(const struct sb_fft_layout *layout)
{
    struct sb_text text = {""};
    for (const struct sb_fft_step *step = layout->steps; step < layout->steps + layout->step_count;
         step++) {
        if (step->transport && sb_group_ranks(layout->request.grid, step->group) > 1)
            sb_name_carriers(&text, step->transport);
    }
    return *text.text ? text : (struct sb_text){"none"};
}
