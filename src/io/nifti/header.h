/* The header of a NIfTI file, which alone needs nifticlib. */
#ifndef SB_NIFTI_HEADER_H
#define SB_NIFTI_HEADER_H

#include "kernels/base/text.h"
#include "src/io/base/flat_input.h"

/* The sizes of the headers of versions 1 and 2. */
enum { SB_NIFTI_1_BYTES = 348, SB_NIFTI_2_BYTES = 540 };

struct sb_nifti_header {
    int version;
    struct sb_flat_layout layout;
    double slope, intercept; /* 1 and 0 if the values stand as they are stored. */
};

/* Parses the first `count` bytes of the file at `path`, or refuses. */
struct sb_nifti_header sb_parse_nifti_header(const char *path, const char *bytes, int64_t count);

/* The libraries, for --version. */
struct sb_text sb_nifti_version(void);

#endif
