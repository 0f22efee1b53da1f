/* Chooses the size of a stream's blocks. */
#include <math.h>
#include <omp.h>

#include "src/base/error.h"
#include "src/base/world.h"
#include "src/run/stream/blocks.h"

#define BLOCK_BYTES (64 * SB_MIB)

/* One block is read while another is computed and a third is written. */
enum { SLOTS = 3 };

/* A stop waits for the blocks that have been begun, so a block should take about half a second. */
static const double BLOCK_NANOSECONDS = 5e8;

/* A GPU works as fast as about this many cores. */
enum { CORES_OF_A_GPU = 1000 };

/* Whole frames, or even bands, of at most so many rows. */
static struct sb_block_shape block_of(const struct sb_stream *stream, int64_t rows)
{
    if (rows >= stream->rows)
        return (struct sb_block_shape){rows / stream->rows, stream->rows};
    return (struct sb_block_shape){1, sb_ceil_div(stream->rows, sb_ceil_div(stream->rows, rows))};
}

static int64_t preferred_rows(const struct sb_stream *stream, int ranks)
{
    int64_t row_bytes = 0, most = sb_ceil_div(stream->frames * stream->rows, ranks);
    for (const struct sb_operand *operand = stream->operands;
         operand < stream->operands + SB_MOST_OPERANDS; operand++) {
        row_bytes += (operand->per_row + sb_ceil_div(operand->per_frame, stream->rows)) *
                     sb_elements[operand->element].bytes;
        most = operand->strip ? sb_min(most, stream->rows) : most;
    }
    int64_t least = sb_max(stream->least_frames * stream->rows, stream->least_rows);
    return sb_clamp(sb_max(BLOCK_BYTES / sb_max(1, row_bytes), least), 1, most);
}

/* Collective, since the ranks must agree on the blocks even if their threads differ. */
static double rows_in_time(const struct sb_stream *stream, const struct sb_device *device)
{
    if (stream->row_work == 0)
        return INFINITY;
    int64_t cores =
        sb_least_of_all(device->kind == SB_GPU ? CORES_OF_A_GPU : omp_get_max_threads());
    return BLOCK_NANOSECONDS * (double)cores / stream->row_work;
}

static bool try_plan(struct sb_stream *stream, int64_t rows, int slots,
                     const struct sb_resources *resources)
{
    stream->plan = sb_size_stream(stream, block_of(stream, rows), slots, resources);
    return sb_true_on_all(stream->plan.device_bytes <= resources->device_bytes &&
                          stream->plan.host_bytes <= resources->host_bytes);
}

bool sb_stream_fits(const struct sb_resources *resources, struct sb_stream *stream)
{
    double most = fmin((double)preferred_rows(stream, resources->ranks),
                       rows_in_time(stream, resources->device));
    for (int64_t rows = (int64_t)most; rows > 1; rows /= 2) {
        if (try_plan(stream, rows, SLOTS, resources))
            return true;
    }
    for (int slots = SLOTS; slots > 0; slots--) {
        if (try_plan(stream, 1, slots, resources))
            return true;
    }
    return false;
}

static void refuse_limit(const struct sb_report *report, const char *option, int64_t need,
                         int64_t limit)
{
    if (need > limit)
        sb_refuse("%s: the smallest block of %s needs %s, and a rank has %s", option,
                  report->command, sb_bytes_text(need).text, sb_bytes_text(limit).text);
}

void sb_plan_stream(const struct sb_resources *resources, struct sb_report *report,
                    struct sb_stream *stream)
{
    const struct sb_stream_plan *plan = &stream->plan;
    if (!sb_stream_fits(resources, stream)) {
        refuse_limit(report, "--memory", plan->device_bytes, resources->device_bytes);
        refuse_limit(report, "--host-memory", plan->host_bytes, resources->host_bytes);
    }
    sb_agree();

    struct sb_text size = plan->block.rows < stream->rows
                              ? sb_count_text(plan->block.rows, stream->row)
                              : sb_count_text(plan->block.frames, stream->item);
    report->arrangement = sb_count_text(plan->blocks, "block");
    sb_append(&report->arrangement, " of %s%s", plan->blocks > 1 ? "up to " : "", size.text);
    report->device_bytes = sb_max(report->device_bytes, plan->device_bytes);
    report->host_bytes = sb_max(report->host_bytes, plan->host_bytes);
}
