/* Parses and makes the header of a NIfTI file. No other code needs nifticlib. */
#ifndef SB_NIFTI_HEADER_H
#define SB_NIFTI_HEADER_H

#include "kernels/base/text.h"
#include "src/io/base/flat_input.h"

/* The sizes of the headers of versions 1 and 2. */
enum { SB_NIFTI_1_BYTES = 348, SB_NIFTI_2_BYTES = 540 };

/* A header and the four bytes that follow it take no more room than this. */
enum { SB_NIFTI_ROOM = SB_NIFTI_2_BYTES + 4, SB_NIFTI_AXES = 7 };

#define SB_WITHOUT_NIFTI                                                                           \
    "and this splitbox was built without nifticlib; install it (on Debian and Ubuntu, "            \
    "libnifti2-dev) and build again"

struct sb_nifti_header {
    int version;
    struct sb_flat_layout layout;
    double slope, intercept; /* 1 and 0 if the values stand as they are stored. */
};

/* Parses the first `count` bytes of the file at `path`, or refuses. */
struct sb_nifti_header sb_parse_nifti_header(const char *path, const char *bytes, int64_t count);

/* Makes all the bytes that come before the elements, and returns their number. Returns 0 in a build
 * without nifticlib. The header is of version 1, unless an axis is too long for that. Only the
 * layout's shape, element and geometry are used, and the spatial axes must come first. */
int64_t sb_make_nifti_header(const struct sb_flat_layout *layout, char bytes[SB_NIFTI_ROOM]);

/* Returns the names of the libraries, for --version. */
struct sb_text sb_nifti_version(void);

#endif
