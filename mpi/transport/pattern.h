/* A transport that opens may still corrupt its data, as CUDA IPC does on some PCIe nodes whose
 * IOMMU is on. So it carries a test pattern first. */
#ifndef SB_PATTERN_H
#define SB_PATTERN_H

#include "mpi/array/redistribution.h"

/* Collective. Sends a piece from every rank to every other, in both directions. If the transport
 * does not open, or if a word arrives wrong, that is recorded on some of the ranks. */
void sb_send_pattern(const struct sb_context *context, const struct sb_transport *transport);

#endif
