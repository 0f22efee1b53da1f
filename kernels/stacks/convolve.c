#include <stdlib.h>
#include <string.h>

#include "kernels/pointwise/launch.h"
#include "kernels/stacks/frames.h"
#include "kernels/stacks/frames_points.h"

SB_WIDE_LOOP static void add_weighted(float *restrict sums, const float *restrict values,
                                      float weight, int count)
{
    if (weight == 0)
        return;
    for (int x = 0; x < count; x++)
        sums[x] += weight * values[x];
}

/* `work` has room for two rows and the taps. */
static void convolve_row(const struct sb_frames *frames, const struct sb_taps *taps, int64_t frame,
                         int y, float *work)
{
    int columns = frames->columns;
    const float *source = (const float *)frames->source + frame * frames->source_rows * columns;
    float *result = (float *)frames->result + (frame * frames->result_rows + y) * columns;
    const float *down = taps->weights + 2 * frame * taps->count, *across = down + taps->count;
    const int32_t *starts = taps->starts + 2 * frame;

    float *line = memset(work, 0, columns * sizeof(float)), *extended = work + columns;
    for (int i = 0; i < taps->count; i++) {
        int64_t row = sb_nearest_index(frames->top + y + starts[0] + i, frames->source_rows);
        add_weighted(line, source + row * columns, down[i], columns);
    }

    int length = columns + taps->count - 1;
    int64_t inside = sb_clamp(-starts[1], 0, length);
    int64_t beyond = sb_clamp(columns - starts[1], inside, length);
    for (int64_t x = 0; x < inside; x++)
        extended[x] = line[0];
    for (int64_t x = inside; x < beyond; x++)
        extended[x] = line[x + starts[1]];
    for (int64_t x = beyond; x < length; x++)
        extended[x] = line[columns - 1];

    memset(result, 0, columns * sizeof(float));
    for (int j = 0; j < taps->count; j++)
        add_weighted(result, extended + j, across[j], columns);
}

void sb_convolve(const struct sb_device *device, struct sb_frames frames, struct sb_taps taps,
                 void *scratch)
{
    (void)scratch;
    if (device->kind == SB_GPU) {
        SB_RUN_ON_GPU(sb_cuda_convolve(device, frames, taps, scratch));
        return;
    }
#pragma omp parallel
    {
        float *work =
            sb_calloc(device->error, 2 * (int64_t)frames.columns + taps.count, sizeof *work);
#pragma omp for collapse(2)
        for (int64_t frame = 0; frame < frames.count; frame++) {
            for (int y = 0; y < frames.result_rows; y++) {
                if (work)
                    convolve_row(&frames, &taps, frame, y, work);
            }
        }
        free(work);
    }
}
