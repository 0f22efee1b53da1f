/* What a format implements so that a stream can be resumed into it. Callers use src/io/output.h.
 *
 * A format describes what it has saved in the destination's `record`. A checkpoint stores those
 * bytes without looking into them, and gives them back to the run that goes on. */
#ifndef SB_SAVER_H
#define SB_SAVER_H

#include "src/io/base/checksums.h"
#include "src/io/base/destination.h"

struct sb_output;

/* The operations are collective unless they say otherwise. Those marked as optional may be NULL. */
struct sb_saver {
    /* Optional, and not collective. Stands in for sb_output_write() in a stream, which may repeat
     * elements that an earlier run has saved. Without it, the writer's `write` must allow that. */
    void (*write)(struct sb_output *output, int dataset, struct sb_range elements,
                  const void *data);
    /* Optional. Comes before the first `save`. Rank 0 copies to the start of the file `kept` what a
     * later kill could leave half written. All ranks get the checksum of the copy. */
    struct sb_checksum (*keep_structure)(struct sb_output *output, int kept);
    /* Gets all that has been written onto the disk, and brings the record up to date. */
    void (*save)(struct sb_output *output);
    /* Reads all that the record speaks of, and changes nothing. Returns the path of a file that is
     * not as it was saved, to be freed; or NULL. */
    char *(*find_damage)(const struct sb_destination *destination);
    /* Optional. Puts back the `bytes` that `keep_structure` has copied, before the adopted output
     * is opened. */
    void (*restore_structure)(const struct sb_destination *destination, int kept, int64_t bytes);
};

/* For a format that is one file, in which each dataset is one range of bytes. */
extern const struct sb_saver sb_file_saver;

#endif
