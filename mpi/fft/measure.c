#include "mpi/fft/measure.h"

#include <math.h>

#include "kernels/base/arena.h"
#include "mpi/fft/plan_state.h"

/* The first round makes connections and loads kernels. The best of the later ones counts, and they
 * end early once they have taken this long. */
enum { MOST_ROUNDS = 8, ENOUGH_NANOSECONDS = 200000000 };

static int64_t bytes_of(const struct sb_placed *placed)
{
    return sb_aligned(placed->array.batch * placed->array.distance);
}

int64_t sb_stand_in_bytes(const struct sb_fft_layout *layout)
{
    int64_t field = bytes_of(&layout->field), spectrum = bytes_of(&layout->spectrum);
    if (layout->request.storage == SB_RESIDENT)
        return 0;
    return layout->request.storage == SB_IN_PLACE ? sb_max(field, spectrum) : field + spectrum;
}

static int64_t time_round(const struct sb_context *context, struct sb_fft *fft, char *field)
{
    const struct sb_fft_request *request = &fft->layout.request;
    bool is_apart = field && request->storage == SB_OUT_OF_PLACE;
    char *spectrum = is_apart ? field + bytes_of(&fft->layout.field) : field;
    sb_context_barrier(context);
    double start = MPI_Wtime();
    if (request->forward)
        sb_fft_run(fft, SB_FORWARD, field, spectrum, 1);
    if (request->inverse)
        sb_fft_run(fft, SB_INVERSE, field, spectrum, 1);
    sb_device_finish(context->device);
    int64_t nanoseconds = llround((MPI_Wtime() - start) * 1e9);
    sb_context_reduce(context, &nanoseconds, 1, MPI_MAX);
    return nanoseconds;
}

double sb_time_layout(const struct sb_context *context, const struct sb_fft_layout *layout)
{
    const struct sb_device *device = context->device;
    char *arrays = sb_device_allocate(device, sb_stand_in_bytes(layout));
    struct sb_fft *fft = sb_fft_create(context, device, layout, NULL);
    int64_t best = INT64_MAX;
    if (fft) {
        /* Zeros stay zeros, whereas other numbers would grow with each round. */
        sb_device_clear(device, SB_COMPUTE, arrays, sb_stand_in_bytes(layout));
        for (enum sb_place place = 0; place < SB_OWN_PLACES; place++)
            sb_device_clear(device, SB_COMPUTE, fft->places[place], layout->place_bytes[place]);
        time_round(context, fft, arrays);
        for (int64_t round = 0, spent = 0; round < MOST_ROUNDS && spent < ENOUGH_NANOSECONDS;
             round++) {
            int64_t nanoseconds = time_round(context, fft, arrays);
            best = sb_min(best, nanoseconds);
            spent += nanoseconds;
        }
    }
    sb_fft_destroy(fft);
    sb_device_release(device, arrays);
    return sb_context_agree(context) == SB_OK ? (double)best / 1e9 : INFINITY;
}

enum { MOST_GRIDS = 4 };

/* Beside the usual grid, these are slabs, the squarest grid, and the one whose rows are nodes.
 * Returns how many there are. */
static int list_grids(const struct sb_context *context, const struct sb_fft_candidates *candidates,
                      struct sb_process_grid grids[MOST_GRIDS])
{
    grids[0] = candidates->grid;
    if (candidates->is_grid_fixed || candidates->item->dims < 3)
        return 1;
    struct sb_context node;
    sb_context_of_neighbours(&node, context);
    int64_t node_ranks = node.ranks;
    sb_context_close(&node);
    sb_context_reduce(context, &node_ranks, 1, MPI_MIN);

    int ranks = context->ranks, squarest = (int)sqrt(ranks), count = 1;
    while (ranks % squarest != 0)
        squarest--;
    const int rows[MOST_GRIDS - 1] = {1, squarest, node_ranks < ranks ? (int)node_ranks : 1};
    for (int i = 0; i < SB_LENGTH(rows); i++) {
        struct sb_process_grid grid = {ranks / rows[i], rows[i]};
        struct sb_fft_request usual = {*candidates->item, .grid = candidates->grid},
                              other = {*candidates->item, .grid = grid};
        bool is_sensible = ranks % grid.q == 0 && sb_idle_ranks(&other) <= sb_idle_ranks(&usual);
        for (int j = 0; j < count; j++)
            is_sensible &= grids[j].q != grid.q;
        if (is_sensible)
            grids[count++] = grid;
    }
    return count;
}

struct sb_fft_choice sb_measure_fft(const struct sb_context *context,
                                    const struct sb_fft_candidates *candidates)
{
    struct sb_fft_choice best = {SB_TRANSPORT_AUTO, candidates->grid};
    if (context->ranks == 1)
        return best;
    struct sb_process_grid grids[MOST_GRIDS];
    int count = list_grids(context, candidates, grids);
    double least = INFINITY;
    for (const struct sb_process_grid *grid = grids; grid < grids + count; grid++) {
        bool has_ipc_failed = false;
        for (enum sb_transport_choice transport = SB_PEER; transport < SB_MEASURE; transport++) {
            /* As for SB_TRANSPORT_AUTO, MPI is not given the chance to abort over CUDA IPC. */
            if (transport == SB_DIRECT && has_ipc_failed)
                continue;
            struct sb_fft_choice choice = {transport, *grid};
            double seconds = candidates->time(candidates->caller, choice);
            enum sb_status status = sb_context_agree(context);
            if (status != SB_OK && status != SB_UNAVAILABLE && status != SB_NO_MEMORY)
                return best;
            sb_forget_failure(context);
            has_ipc_failed |=
                transport == SB_PEER && status == SB_UNAVAILABLE && !context->device->is_host;
            if (seconds < least) {
                least = seconds;
                best = choice;
            }
        }
    }
    return best;
}
