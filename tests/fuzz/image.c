/* The chain of a TIFF file, the arithmetic of its strips and tiles, and the rows of a PNG. */
#include "src/io/images/format.h"
#include "tests/fuzz/fuzz.h"

void fuzz(const struct fuzz_input *input)
{
    fuzz_format(&sb_image_format, input, input->bytes % 2 ? SB_MEAN_CHANNEL : 0);
}
