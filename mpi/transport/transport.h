/* The table of transports, and the choice among them. mpi/array/transport.h says what one is. */
#ifndef SB_TRANSPORT_H
#define SB_TRANSPORT_H

#include "mpi/array/pieces.h"

/* These are the values of splitbox_transport. */
enum sb_transport_choice {
    SB_TRANSPORT_AUTO,
    SB_PEER,
    SB_DIRECT,
    SB_STAGED,
    SB_NCCL,
    /* mpi/fft/measure.h replaces this choice by the fastest. The functions here treat it as
     * SB_TRANSPORT_AUTO. */
    SB_MEASURE,
    SB_TRANSPORT_CHOICES,
};

/* The names of the choices, in the order of the enumeration. The list ends with NULL. */
extern const char *const sb_transport_names[];

/* SB_PEER means the first of these on one node, and the second or the third on several nodes. */
extern const struct sb_transport sb_peer_transport, sb_peer_and_direct_transport,
    sb_peer_and_staged_transport, sb_direct_transport, sb_staged_transport, sb_nccl_transport;

/* Adds the names of the transport's carriers to a text such as "peer and staged", unless the text
 * already has them. Not collective. */
void sb_name_carriers(struct sb_text *text, const struct sb_transport *transport);

/* Collective over a whole context. The transport for exchanges within groups, which are the ranks
 * that give the same `colour`. All groups get the same one, and it has carried a test pattern in
 * each. If `wanted` cannot work, the result is NULL, and the failure is recorded on all ranks. */
const struct sb_transport *sb_choose_transport(const struct sb_context *context, int colour,
                                               enum sb_transport_choice wanted);

/* Returns the transport that a job on GPUs elsewhere would probably get, without trying any. It
 * assumes several nodes, since the job then needs the most memory. Not collective. */
const struct sb_transport *sb_guess_transport(enum sb_transport_choice wanted);

/* Whether a fixed array of this size in device memory should come from sb_take_cached_buffer(). Not
 * collective. */
bool sb_should_cache_fixed(const struct sb_transport *transport, const struct sb_array *fixed);

/* Returns how many indices of its axis a chunk should have. The largest chunked region has `count`
 * indices, of `bytes_each` bytes. The chunks in flight stay within `limit` bytes, unless chunks of
 * one index are already too large. Not collective. */
int64_t sb_choose_chunk(const struct sb_transport *transport, bool on_host, int ranks,
                        int64_t count, int64_t bytes_each, int64_t limit);

#endif
