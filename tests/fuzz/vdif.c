/* The frames of a VDIF file, and the text of a start time. */
#include "src/io/vdif/format.h"
#include "src/io/vdif/time.h"
#include "tests/fuzz/fuzz.h"

void fuzz(const struct fuzz_input *input)
{
    sb_vdif_parse_time(input->text, &(struct sb_vdif_time){0});
    if (input->bytes > 0)
        fuzz_format(&sb_vdif_format, input, SB_NO_CHANNEL);
}
