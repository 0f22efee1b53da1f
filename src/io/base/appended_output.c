#include "src/io/base/appended_output.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/world.h"
#include "src/io/base/shared_file.h"

void sb_appended_add(struct sb_output *output, int dataset)
{
    (void)dataset;
    sb_reserve_destination(output->destination, 0);
}

int64_t sb_append_to_output(struct sb_output *output, const void *data, int64_t bytes)
{
    struct sb_destination *destination = output->destination;
    int64_t ranks = 0, offset = 0;
    int64_t *sizes = sb_append_all(NULL, &ranks, &bytes, 1, sizeof bytes);
    for (int rank = 0; rank < ranks; rank++) {
        if (rank == sb_world()->rank)
            offset = output->appended_bytes;
        output->appended_bytes += sizes[rank];
    }
    free(sizes);
    if (!sb_write_at(destination->descriptor, data, bytes, offset))
        sb_give_up("%s: writing failed (%s)", destination->sides[SB_PARTIAL], strerror(errno));
    sb_note_written(destination, bytes);
    sb_agree();
    return output->appended_bytes;
}
