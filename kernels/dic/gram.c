#include <string.h>

#include "kernels/dic/correlation.h"
#include "kernels/dic/products.h"

enum { SB_RUN = SB_PRODUCT_PIXELS, SB_PITCH = SB_PRODUCT_PIXELS };

#include "kernels/dic/gram_points.h"

void sb_cuda_sum_chunks(const struct sb_device *device, const struct sb_gram_task *task);

static int chunk_count(const struct sb_level *level)
{
    return (int)sb_ceil_div((int64_t)level->window.rows * level->window.columns, SB_CHUNK_PIXELS);
}

int64_t sb_gram_work_bytes(const struct sb_level *level)
{
    return (int64_t)sizeof(float) * chunk_count(level) * sb_gram_size(sb_field_count(level));
}

SB_WIDE_LOOP static void sum_chunk(const struct sb_level level, const struct sb_warp warp,
                                   int chunk, float *gram)
{
    const struct sb_window window = level.window;
    _Alignas(32) float columns[SB_MOST_FIELDS + 3][SB_PITCH];
    int fields = sb_field_count(&level), filled = 0;
    int64_t pixel = (int64_t)chunk * SB_CHUNK_PIXELS;
    int64_t end = sb_min(pixel + SB_CHUNK_PIXELS, (int64_t)window.rows * window.columns);
    memset(gram, 0, sb_gram_size(fields) * sizeof *gram);
    while (pixel < end) {
        int x = (int)(pixel % window.columns), y = (int)(pixel / window.columns);
        int count = (int)sb_min(sb_min(SB_RUN - filled, window.columns - x), end - pixel);
        fill_columns(&level, &warp, window.left + x, window.top + y, count, columns[0] + filled);
        pixel += count;
        filled += count;
        if (filled == SB_RUN || pixel == end) {
            sb_add_products(columns, fields, filled, gram);
            filled = 0;
        }
    }
}

void sb_find_grams(const struct sb_device *device, const struct sb_level *level,
                   const struct sb_warp *warps, int64_t count, float *work, double *grams)
{
    struct sb_gram_task task = {*level, warps, count, chunk_count(level), work};
    int size = sb_gram_size(sb_field_count(level));
    if (device->kind == SB_GPU) {
        SB_RUN_ON_GPU(sb_cuda_sum_chunks(device, &task));
    } else {
#pragma omp parallel for if (count * task.chunks > 1)
        for (int64_t i = 0; i < count * task.chunks; i++)
            sum_chunk(*level, warps[i / task.chunks], (int)(i % task.chunks), work + i * size);
    }
    add_chunks(device, (struct add_chunks){work, task.chunks, size, grams}, count * size);
}
