/* The ways that slabs travel between ranks. */
#ifndef SB_TRANSPORT_H
#define SB_TRANSPORT_H

#include "kernels/base/device.h"

enum sb_transport {
    SB_TRANSPORT_AUTO,
    SB_PEER,   /* A kernel reads and writes the other ranks' device memory. */
    SB_DIRECT, /* MPI takes the device's own buffers. */
    SB_STAGED, /* MPI takes pinned copies. */
};

/* In the order of the enumeration, then NULL. */
extern const char *const sb_transport_names[];

bool sb_mpi_is_cuda_aware(void);

/* Collective. The best transport for SB_TRANSPORT_AUTO; otherwise `wanted`, or a refusal if it
 * cannot work. With `hypothetical`, the job will run elsewhere and nothing is tried out. */
enum sb_transport sb_choose_transport(const struct sb_device *device, enum sb_transport wanted,
                                      bool hypothetical);

/* Collective. The address here of every rank's `memory`, which comes from
 * sb_device_allocate(device) and may be NULL. Returns NULL on all ranks if any of them cannot reach
 * another. */
char **sb_open_peers(const struct sb_device *device, void *memory);

/* Collective. Afterwards each rank may release its memory. */
void sb_close_peers(const struct sb_device *device, char **peers);

#endif
