/* Completes the shards that several ranks, or several runs, have had a part in. */
#ifndef SB_ZARR_SHARD_ASSEMBLY_H
#define SB_ZARR_SHARD_ASSEMBLY_H

#include "src/io/zarr/output_store.h"

/* Collective. Every shard is then sealed and on the disk. What a checkpoint has saved stays as it
 * is, so a kill meanwhile loses no progress. */
void sb_assemble_shards(struct sb_store *store);

#endif
