#include "src/methods/regions/borders.h"

#include <stdlib.h>

#include "mpi/transport/transport.h"
#include "src/base/allocation.h"
#include "src/base/error.h"
#include "src/base/host.h"
#include "src/base/world.h"

static const enum sb_transport_choice TRANSPORT = SB_STAGED;

struct sb_text sb_border_transport_text(void)
{
    struct sb_text text = {""};
    sb_name_carriers(&text, sb_guess_transport(TRANSPORT));
    return text;
}

static void close_borders(void *context)
{
    struct sb_borders *borders = context;
    sb_redistribution_destroy(borders->exchange);
    free(borders);
}

/* The two outgoing layers of all ranks make an array of their own, whose halos are the incoming. */
struct sb_borders *sb_open_borders(struct sb_owner *owner, int64_t layers, int64_t layer_size)
{
    const struct sb_context context = sb_world_context(&sb_cpu);
    int64_t busy = sb_min(layers, context.ranks), rank = context.rank;
    bool above = rank > 0 && rank < busy, below = rank < busy - 1;
    int64_t *memory = sb_own_memory(owner, &sb_cpu, 4 * layer_size * (int64_t)sizeof *memory);
    sb_device_clear(&sb_cpu, SB_COMPUTE, memory, 4 * layer_size * (int64_t)sizeof *memory);
    struct sb_borders *borders = sb_allocate(sizeof *borders);
    *borders = (struct sb_borders){
        .has_neighbour = {above, below},
        .outgoing = {memory + layer_size, memory + 2 * layer_size},
        .incoming = {memory, memory + 3 * layer_size},
        .context = context,
    };
    sb_own(owner, borders, close_borders);

    const struct sb_range one = {0, 1}, whole = {0, layer_size};
    struct sb_range own = {SB_SIDES * sb_min(rank, busy), rank < busy ? SB_SIDES : 0};
    struct sb_range with_halos = {own.first - above, own.count + above + below};
    struct sb_array array = {{1, SB_SIDES * busy, layer_size},
                             sizeof *memory,
                             sb_dense_region(one, with_halos, whole),
                             above ? borders->incoming[SB_ABOVE] : borders->outgoing[SB_ABOVE],
                             .batch = 1};
    struct sb_region region = sb_dense_region(one, own, whole);
    const struct sb_transport *staged = sb_choose_transport(&borders->context, 0, TRANSPORT);
    borders->exchange = staged ? sb_halo_create(&borders->context, &array, &region, staged) : NULL;
    if (!borders->exchange)
        sb_refuse("%s", sb_take_library_error());
    return borders;
}

void sb_swap_borders(struct sb_borders *borders)
{
    sb_halo_exchange(borders->exchange);
}
