/* What the transports share that carry each chunk in one MPI_Alltoallv. All three are collective.
 */
#ifndef SB_ALLTOALL_H
#define SB_ALLTOALL_H

#include "mpi/array/pieces.h"

/* MPI is given buffers in pinned host memory, or else the device's own memory. */
void sb_alltoall_open(struct sb_redistribution *move, bool is_pinned);
void sb_alltoall_run(struct sb_redistribution *move);
void sb_alltoall_close(struct sb_redistribution *move);

#endif
