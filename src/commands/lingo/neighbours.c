#include "src/commands/lingo/neighbours.h"

#include <math.h>

#include "src/base/world.h"
#include "src/run/stream/table_output.h"

/* Of a pair. */
enum {
    STORED_BYTES = sizeof(int64_t) + sizeof(float),
    APPENDED_BYTES = sizeof(struct sb_lingo_match)
};

static const struct sb_column offset_columns[] = {
    {"neighbours/offset", SB_INT64, .accumulates = true},
    {0},
};

static const struct sb_column neighbour_columns[] = {
    {"neighbours/index", SB_INT64, offsetof(struct sb_lingo_match, index)},
    {"neighbours/similarity", SB_FLOAT32, offsetof(struct sb_lingo_match, similarity)},
    {0},
};

void sb_estimate_neighbours(struct sb_job *job, const struct sb_lingo *lingo)
{
    double pairs = (double)lingo->references->count * (double)lingo->queries->count;
    if (job->step->common.dry_run)
        sb_append(&job->report.note,
                  "the size leaves out /neighbours: %d bytes a pair, and %d more during the run",
                  STORED_BYTES, APPENDED_BYTES);
    const char *path = job->step->common.output;
    double bytes_each = APPENDED_BYTES + (double)sb_least_stored_bytes(path, STORED_BYTES);
    if (lingo->least == 0 && job->resources.rank == 0)
        sb_check_disk_space(path, (int64_t)fmin(pairs * bytes_each, 0x1p62));
    sb_agree();
}

void sb_open_neighbours(struct sb_job *job, struct sb_lingo *lingo)
{
    if (sb_is_dry_run(job)) {
        sb_declare_table(job, offset_columns);
        sb_declare_table(job, neighbour_columns);
        return;
    }
    lingo->offsets = sb_open_growing_table(job, offset_columns, sizeof(int64_t));
    lingo->neighbours =
        sb_open_growing_table(job, neighbour_columns, sizeof(struct sb_lingo_match));
}

int64_t sb_write_neighbours(struct sb_job *job, const struct sb_lingo *lingo)
{
    sb_write_growing_table(job, lingo->offsets);
    return sb_write_growing_table(job, lingo->neighbours);
}
