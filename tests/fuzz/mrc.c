/* The header of an MRC file, plain or inside gzip. */
#include "src/io/mrc/format.h"
#include "tests/fuzz/fuzz.h"

void fuzz(const struct fuzz_input *input)
{
    if (sb_mrc_format.recognises(&(struct sb_file_start){input->path}))
        fuzz_format(&sb_mrc_format, input, SB_NO_CHANNEL);
}
