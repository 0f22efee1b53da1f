/* The ways in which a run can fail. */
#ifndef SB_ERROR_H
#define SB_ERROR_H

#include "kernels/base/status.h"

#define SB_NORETURN __attribute__((noreturn))

enum { SB_MESSAGE_BYTES = 8192 };

enum sb_exit_status { SB_EXIT_FAILED = 1, SB_EXIT_BAD_INPUT = 2, SB_EXIT_STOPPED = 75 };

/* `agreed` is called for a failure that ends the run in order, and `local` for a fault. Neither may
 * return. Without handlers, the message is printed and the process exits. */
struct sb_error_handlers {
    void (*agreed)(enum sb_exit_status status, const char *message);
    void (*local)(const char *message);
};

void sb_set_error_handlers(struct sb_error_handlers handlers);

/* Implements the four macros below, which take a message as printf() does. */
SB_NORETURN SB_PRINTF(3, 4) void sb_fail_with(enum sb_exit_status status, bool is_fault,
                                              const char *format, ...);

/* Ends the run in order, because of what the user gave it. Ranks that see nothing wrong must reach
 * sb_agree() before any other collective call. */
#define sb_refuse(...) sb_fail_with(SB_EXIT_BAD_INPUT, false, __VA_ARGS__)

/* As sb_refuse(), when the machine is to blame. */
#define sb_give_up(...) sb_fail_with(SB_EXIT_FAILED, false, __VA_ARGS__)

/* As sb_refuse(), when a signal has asked for it. */
#define sb_stop(...) sb_fail_with(SB_EXIT_STOPPED, false, __VA_ARGS__)

/* Aborts the whole job from this rank alone, at any point, with no clean-up. */
#define sb_fault(...) sb_fail_with(SB_EXIT_FAILED, true, __VA_ARGS__)

/* The program's devices and plans record their failures here. A failure of memory, of a device or
 * of MPI becomes a fault at once. So callers need to check only for failures that their own request
 * has caused. */
extern struct sb_error sb_library_error;

/* Returns the message in sb_library_error, and clears its status. */
const char *sb_take_library_error(void);

#endif
