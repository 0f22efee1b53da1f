/* Reads regions of an array that lies in a file uncompressed and in one piece. */
#ifndef SB_RAW_H
#define SB_RAW_H

#include "src/io/array_file.h"

struct sb_raw_array {
    int descriptor;
    int64_t offset; /* Of the first element. */
    bool swapped;
};

/* Does what `file->read` promises. */
void sb_raw_read(const struct sb_raw_array *raw, const struct sb_array_file *file,
                 const struct sb_region *region, void *elements);

#endif
