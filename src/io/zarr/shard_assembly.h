/* Completes the shards to which several ranks, or several runs, have contributed. */
#ifndef SB_ZARR_SHARD_ASSEMBLY_H
#define SB_ZARR_SHARD_ASSEMBLY_H

#include "src/io/zarr/output_store.h"

/* Collective. Afterwards every shard is sealed and on the disk. The data that a checkpoint has
 * saved are not changed, so a kill during the call loses no progress. */
void sb_assemble_shards(struct sb_store *store);

#endif
