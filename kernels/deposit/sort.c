/* A counting sort. The first pass counts each bin's records. The host turns the counts into the
 * places where the bins start, and the second pass makes the records again and puts them there. */
#include "kernels/deposit/sort.h"

#include <omp.h>

#include "kernels/deposit/sort_points.h"
#include "kernels/deposit/tuning.h"
#include "kernels/pointwise/launch.h"

void sb_cuda_sort_pass(const struct sb_device *device, const struct sb_sort *sort, bool places);

struct sb_bins sb_choose_bins(const struct sb_device *device, const int length[3], int p, int q)
{
    bool is_gpu = device->kind == SB_GPU;
    struct sb_bins bins = {{length[0], length[1], length[2]},
                           {p, q},
                           {length[0] / p, length[1] / q},
                           {length[0] % p, length[1] % q},
                           .teams = is_gpu ? 1 : omp_get_max_threads()};
    int64_t lines = sb_ceil_div(length[0], p) * sb_ceil_div(length[1], q);
    int64_t in_cache = (is_gpu ? SB_GPU_BIN_BYTES : SB_CPU_BIN_BYTES) / SB_WORD_BYTES / length[2];
    int64_t most_parts = sb_max(1, SB_USUAL_BINS / (p * q));
    while (INT64_C(2) << bins.line_bits <= in_cache || most_parts << bins.line_bits < lines)
        bins.line_bits++;
    bins.parts = (int)sb_ceil_div(lines, INT64_C(1) << bins.line_bits);
    return bins;
}

int64_t sb_sort_scratch_bytes(const struct sb_bins *bins)
{
    return (int64_t)bins->teams * count_bins(bins) * (int64_t)sizeof(uint32_t);
}

SB_POINT void pass_over(const struct sb_sort *a, enum sb_record_origin origin, int team,
                        bool places)
{
    struct sb_range stretch = sb_share(a->source.count, team, a->bins.teams);
    uint32_t *counts = a->counts + (int64_t)team * count_bins(&a->bins);
    for (int64_t i = stretch.first; i < stretch.first + stretch.count; i++) {
        struct record record = record_at(a, origin, i);
        uint32_t place = counts[record.bin]++;
        if (places)
            put_record(a, origin, place, &record);
    }
}

static void run_pass(const struct sb_device *device, struct sb_sort a, bool places)
{
    if (device->kind == SB_GPU) {
        SB_RUN_ON_GPU(sb_cuda_sort_pass(device, &a, places));
        return;
    }
#pragma omp parallel for firstprivate(a) if (a.source.count >= SB_PARALLEL_POINTS)
    for (int team = 0; team < a.bins.teams; team++) {
        if (a.source.origin != SB_FROM_PARTICLES)
            pass_over(&a, a.source.origin, team, places);
        else if (places)
            pass_over(&a, SB_FROM_PARTICLES, team, true);
        else
            pass_over(&a, SB_FROM_PARTICLES, team, false);
    }
}

void sb_sort_records(const struct sb_device *device, const struct sb_sort *sort,
                     uint32_t *host_scratch, int64_t *counts)
{
    const struct sb_bins *bins = &sort->bins;
    for (int rank = 0; rank < bins->ranks[0] * bins->ranks[1]; rank++)
        counts[rank] = 0;
    if (sort->source.count == 0)
        return;
    int64_t bytes = sb_sort_scratch_bytes(bins);
    sb_device_clear(device, SB_COMPUTE, sort->counts, bytes);
    run_pass(device, *sort, false);
    sb_copy_now(device, host_scratch, sort->counts, bytes);

    uint32_t start = 0;
    for (int bin = 0; bin < count_bins(bins); bin++) {
        for (int team = 0; team < bins->teams; team++) {
            uint32_t *tally = &host_scratch[(int64_t)team * count_bins(bins) + bin], count = *tally;
            *tally = start;
            start += count;
            counts[bin / bins->parts] += count;
        }
    }
    sb_copy_now(device, sort->counts, host_scratch, bytes);
    run_pass(device, *sort, true);
}
