/* What the libFuzzer targets share. A refusal is a good answer to any input; a fault is a bug. */
#ifndef SB_FUZZ_H
#define SB_FUZZ_H

#include <stddef.h>

#include "src/base/allocation.h"
#include "src/io/base/reader.h"

struct fuzz_input {
    const char *text; /* The bytes, and a NUL. */
    const char *path; /* Of a file that holds the bytes. */
    int64_t bytes;
};

/* Each target defines this, and aborts if a promise of the parser is broken. */
void fuzz(const struct fuzz_input *input);

/* Opens the input, and reads its last elements. */
void fuzz_format(const struct sb_format *format, const struct fuzz_input *input, int channel);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#endif
