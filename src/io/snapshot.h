/* The snapshots of SWIFT, Gadget and their kin: HDF5 files with a /Header and a group for each type
 * of particle. A snapshot may lie in the parts NAME.0.hdf5, NAME.1.hdf5 and so on. Each of its
 * datasets is then read as one array. Nothing here is collective, and any call may refuse. */
#ifndef SB_SNAPSHOT_H
#define SB_SNAPSHOT_H

#include "src/io/base/reader.h"
#include "src/io/input.h"

/* The most types of particle that a header may list. */
enum { SB_MOST_TYPES = 32 };

/* Fills a zeroed index if `input` names a snapshot, and else leaves it as it is. Any part stands
 * for the whole, and so does NAME.hdf5 if there is no such file. Without a dataset, the input is
 * /PartType1/Coordinates. Refuses a snapshot that does not have all of its particles. */
void sb_index_snapshot(const char *input, struct sb_index *index);

/* What such an index stands for. The texts point into the index. */
struct sb_snapshot {
    const char *path; /* Of a part that has the dataset. NULL if the index is not a snapshot's. */
    const char *dataset;
    int type;
    bool has_parts;
};

struct sb_snapshot sb_snapshot_of(const struct sb_index *index);

/* Opens all parts of a snapshot as one array. The index must have `has_parts`, and must outlast the
 * file. */
struct sb_array_file *sb_open_snapshot_parts(const struct sb_index *index);

/* The type of the particles, if `input` is a dataset of a snapshot's file, and else -1. It need
 * not have been opened through sb_index_snapshot(). */
int sb_particle_type(const struct sb_input *input);

/* The header's total for each type of particle. Returns the number of types, which may be 0. */
int sb_count_particles(const struct sb_input *input, int64_t totals[SB_MOST_TYPES]);

#endif
