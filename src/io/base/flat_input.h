/* A file that holds a header and then one array in one piece, all of which may be inside gzip. Any
 * call may refuse. */
#ifndef SB_FLAT_INPUT_H
#define SB_FLAT_INPUT_H

#include "src/io/base/reader.h"

/* It holds no pointers, and so may stand in an index. */
struct sb_flat_layout {
    struct sb_shape shape;
    enum sb_element element;
    bool swapped, fortran_order;
    bool is_never_packed; /* Its first bytes are elements, even if they look like gzip's. */
    int64_t offset;       /* Of the first element. */
    struct sb_geometry geometry;
};

/* Reads up to `bytes` first bytes of a file, unpacked if it is in gzip, and returns their number.
 * The first is for telling a format, and gives what it can of a damaged file. */
int64_t sb_peek_first_bytes(const char *path, void *header, int bytes);
int64_t sb_read_first_bytes(const char *path, void *header, int bytes);

/* Refuses a file that is too short. If it is packed, only its `check` can be sure of that. */
struct sb_array_file *sb_open_flat_file(const char *path, const struct sb_flat_layout *layout);

#endif
