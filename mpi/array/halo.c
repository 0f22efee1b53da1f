#include "mpi/array/halo.h"

#include "mpi/array/pieces.h"

struct sb_redistribution *sb_halo_create(const struct sb_context *context,
                                         const struct sb_array *with_halos,
                                         const struct sb_region *own,
                                         const struct sb_transport *transport)
{
    /* Only the halos need buffers, so one chunk will do. */
    struct sb_redistribution_spec spec = {
        .chunked = sb_array_part(*with_halos, own),
        .fixed = *with_halos,
        .chunk = sb_max(1, own->count[0]),
        .transport = transport,
    };
    return sb_redistribution_create(context, &spec);
}

void sb_halo_exchange(struct sb_redistribution *halo)
{
    sb_redistribute(halo, SB_TO_FIXED, halo->spec.chunked.data, (struct sb_chunk_work){0});
}
