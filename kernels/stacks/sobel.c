#include "kernels/pointwise/launch.h"
#include "kernels/stacks/frames.h"
#include "kernels/stacks/frames_points.h"

/* Rows are done in parts that stay in the first-level cache, and in bands that share them. */
enum { PART = 1024, BAND = 32 };

/* The pixels of `part`, and one more on each side. */
SB_POINT void widen(const struct sb_frames *frames, enum sb_precision precision, int64_t row,
                    struct sb_range part, double *to)
{
    const float *singles = (const float *)frames->source + row * frames->columns;
    const double *doubles = (const double *)frames->source + row * frames->columns;
    int64_t before = sb_max(0, part.first - 1);
    int64_t after = sb_min(part.first + part.count, frames->columns - 1);
    to[0] = precision == SB_SINGLE ? singles[before] : doubles[before];
    for (int64_t x = 0; x < part.count; x++)
        to[1 + x] = precision == SB_SINGLE ? singles[part.first + x] : doubles[part.first + x];
    to[1 + part.count] = precision == SB_SINGLE ? singles[after] : doubles[after];
}

SB_POINT void store(const struct sb_frames *frames, bool to_bytes, const double *edges,
                    int64_t first, int64_t count)
{
    if (to_bytes) {
        uint8_t *bytes = (uint8_t *)frames->result + first;
        for (int64_t x = 0; x < count; x++)
            bytes[x] = sb_saturated_byte(edges[x]);
    } else {
        float *floats = (float *)frames->result + first;
        for (int64_t x = 0; x < count; x++)
            floats[x] = (float)edges[x];
    }
}

SB_WIDE_LOOP static void sobel_band(const struct sb_frames *frames, const struct sb_sobel sobel,
                                    int64_t frame, int top, struct sb_range part)
{
    double rows[3][PART + 2], edges[PART];
    for (int i = 0; i < 2 + sb_min(BAND, frames->result_rows - top); i++) {
        int row = sb_nearest_index(frames->top + top + i - 1, frames->source_rows);
        widen(frames, sobel.precision, frame * frames->source_rows + row, part, rows[i % 3]);
        if (i < 2)
            continue;
        const double *above = rows[(i - 2) % 3], *here = rows[(i - 1) % 3], *below = rows[i % 3];
        SB_INDEPENDENT
        for (int64_t x = 0; x < part.count; x++)
            edges[x] = sobel.scale * sb_sobel_at(above + x, here + x, below + x, sobel.euclidean);
        int64_t first = (frame * frames->result_rows + top + i - 2) * frames->columns + part.first;
        store(frames, sobel.to_bytes, edges, first, part.count);
    }
}

void sb_find_edges(const struct sb_device *device, struct sb_frames frames, struct sb_sobel sobel)
{
    if (device->kind == SB_GPU) {
        SB_RUN_ON_GPU(sb_cuda_sobel(device, frames, sobel));
        return;
    }
#pragma omp parallel for collapse(3)
    for (int64_t frame = 0; frame < frames.count; frame++) {
        for (int y = 0; y < frames.result_rows; y += BAND) {
            for (int left = 0; left < frames.columns; left += PART)
                sobel_band(&frames, sobel, frame, y,
                           (struct sb_range){left, sb_min(PART, frames.columns - left)});
        }
    }
}
