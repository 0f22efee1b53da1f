#include "src/io/npy/format.h"
#include "tests/fuzz/fuzz.h"

void fuzz(const struct fuzz_input *input)
{
    fuzz_format(&sb_npy_format, input, SB_NO_CHANNEL);
}
