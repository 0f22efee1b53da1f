/* The buffers of a carrier that sends each remote piece as one contiguous message. Nothing here is
 * collective. */
#ifndef SB_MESSAGES_H
#define SB_MESSAGES_H

#include "mpi/array/pieces.h"

enum sb_message_memory { SB_PINNED_MEMORY, SB_CACHED_MEMORY, SB_DEVICE_MEMORY };

struct sb_messages {
    enum sb_message_memory memory;
    bool is_packed[SB_ENDS]; /* Otherwise the messages lie in the fixed array itself. */
    char *slots[SB_ENDS][SB_SLOTS];
    /* For each end, the byte at which the last message ends, and a common divisor of all the
     * messages' offsets and sizes. */
    int64_t reach[SB_ENDS], divisor[SB_ENDS];
    struct sb_range *list; /* The bytes of each rank's message, as sb_list_messages() left them. */
};

/* A failure is recorded. The messages must be closed either way. */
void sb_open_messages(const struct sb_redistribution *move, struct sb_messages *messages,
                      enum sb_message_memory memory);
void sb_close_messages(const struct sb_redistribution *move, struct sb_messages *messages);

/* Fills in `messages->list` for one end of a chunk, and returns the memory that its ranges lie
 * in. */
char *sb_list_messages(const struct sb_redistribution *move, struct sb_messages *messages,
                       enum sb_end end, int64_t chunk);

/* Serves as `locate` for any carrier whose state begins with a struct sb_messages. */
void sb_locate_messages(struct sb_redistribution *move, void *state, enum sb_end end,
                        int64_t chunk);

#endif
