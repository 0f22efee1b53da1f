#include "kernels/signal/signal.h"

#include "kernels/signal/points.h"

void sb_cut_band(const struct sb_device *device, int64_t count, struct sb_spectra source,
                 struct sb_band band, struct sb_spectra result)
{
    struct sb_grid grid = {.items = count, .count = {1, 1, result.length / 4 + 1}};
    cut_band(device,
             &(struct cut_band){grid, source, result, band, source.length / 2 / source.parts,
                                sb_ceil_div(INT64_C(1) << PART_SHIFT, source.parts)});
}

void sb_split_signals(const struct sb_device *device, int64_t count, struct sb_spectra spectra,
                      struct sb_splitting splitting)
{
    int columns = spectra.length / 2 / spectra.parts / (device->kind == SB_GPU ? 1 : ABREAST);
    struct sb_grid grid = {.items = count, .count = {1, 1, columns}};
    split_signals(device, &(struct split_signals){grid, spectra, splitting});
}

static struct sb_grid grid_of(struct sb_sample_rows rows)
{
    return (struct sb_grid){.items = rows.streams, .count = {1, rows.rows, rows.length}};
}

void sb_take_samples(const struct sb_device *device, struct sb_sampling sampling,
                     struct sb_sample_rows result)
{
    take_samples(device, &(struct take_samples){grid_of(result), sampling, result});
}

void sb_join_rows(const struct sb_device *device, struct sb_sample_rows source, int64_t count,
                  float *result)
{
    join_rows(device, &(struct join_rows){grid_of(source), source, count, result});
}
