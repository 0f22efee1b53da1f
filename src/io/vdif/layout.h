/* Finds the frames of a VDIF file. The file must be an unbroken series of whole frame sets, so that
 * the position of a set follows from its time. Any thread may call these, and any call may
 * refuse. */
#ifndef SB_VDIF_LAYOUT_H
#define SB_VDIF_LAYOUT_H

#include "src/io/base/raw.h"
#include "src/io/vdif/header.h"

/* The layout has no pointers, so that it can be stored in an index. */
struct sb_vdif_layout {
    struct sb_vdif_header first;
    int64_t sets;
    int64_t sets_per_second; /* 0 if the file ends within its first second, and states no rate. */
    int threads;
    int16_t thread_numbers[SB_VDIF_THREADS]; /* In rising order. */
};

/* Whether the first frame is followed by a header of the same stream. */
bool sb_vdif_has_two_frames(const struct sb_raw_file *file);

/* Finds and checks the layout. It reads only a few headers, however long the file is. */
struct sb_vdif_layout sb_vdif_survey(const struct sb_raw_file *file);

/* Whether the rate was counted from one second alone, because the headers state none and the file
 * ends before a third second. Frames that are missing at the end of the first second then leave no
 * trace, except that the rate is too low. */
bool sb_vdif_has_unconfirmed_rate(const struct sb_vdif_layout *layout);

/* Returns the offset of the samples that a frame set has for one thread, or -1 if that frame is
 * marked invalid. `row` is the thread's index in `thread_numbers`. The search starts at frame
 * `*place` of the set, and sets `*place` to the frame that it finds. */
int64_t sb_vdif_find_samples(const struct sb_raw_file *file, const struct sb_vdif_layout *layout,
                             int64_t set, int64_t row, int *place);

#endif
