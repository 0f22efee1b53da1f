#include "kernels/cpu/tile.h"

#include <fftw3.h>

#include "kernels/cpu/cpu.h"

const char *sb_fftw_version(void)
{
    return fftw_version;
}

static void make_plan(struct sb_tile *tile, bool measure, void *in, void *out)
{
    unsigned flags = (measure ? FFTW_MEASURE : FFTW_ESTIMATE) | FFTW_DESTROY_INPUT;
    bool forward = tile->direction == SB_FORWARD;
    int64_t step = tile->columns ? tile->lines : 1;
    int64_t apart = tile->columns ? 1 : sb_tile_pitch(tile) / sb_complex_bytes(tile->precision);
    fftw_iodim64 line = {tile->length, step, step};
    fftw_iodim64 batch = {tile->lines, apart, apart};
    bool single = tile->precision == SB_SINGLE;

    if (!tile->real) {
        int sign = forward ? FFTW_FORWARD : FFTW_BACKWARD;
        tile->plan = single
                         ? (void *)fftwf_plan_guru64_dft(1, &line, 1, &batch, in, out, sign, flags)
                         : (void *)fftw_plan_guru64_dft(1, &line, 1, &batch, in, out, sign, flags);
    } else if (forward) {
        batch.is *= 2;
        tile->plan = single ? (void *)fftwf_plan_guru64_dft_r2c(1, &line, 1, &batch, in, out, flags)
                            : (void *)fftw_plan_guru64_dft_r2c(1, &line, 1, &batch, in, out, flags);
    } else {
        batch.os *= 2;
        tile->plan = single ? (void *)fftwf_plan_guru64_dft_c2r(1, &line, 1, &batch, in, out, flags)
                            : (void *)fftw_plan_guru64_dft_c2r(1, &line, 1, &batch, in, out, flags);
    }
}

/* FFTW's planner is not thread-safe, and callers may have a context for each thread. */
bool sb_tile_plan(struct sb_tile *tile, bool measure, void *in, void *out)
{
#pragma omp critical(sb_fftw_planner)
    make_plan(tile, measure, in, out);
    return tile->plan != NULL;
}

void sb_tile_run(const struct sb_tile *tile, void *in, void *out)
{
    bool forward = tile->direction == SB_FORWARD;
    if (tile->precision == SB_SINGLE) {
        if (!tile->real)
            fftwf_execute_dft(tile->plan, in, out);
        else if (forward)
            fftwf_execute_dft_r2c(tile->plan, in, out);
        else
            fftwf_execute_dft_c2r(tile->plan, in, out);
    } else {
        if (!tile->real)
            fftw_execute_dft(tile->plan, in, out);
        else if (forward)
            fftw_execute_dft_r2c(tile->plan, in, out);
        else
            fftw_execute_dft_c2r(tile->plan, in, out);
    }
}

void sb_tile_destroy(struct sb_tile *tile)
{
    if (!tile->plan)
        return;
#pragma omp critical(sb_fftw_planner)
    if (tile->precision == SB_SINGLE)
        fftwf_destroy_plan(tile->plan);
    else
        fftw_destroy_plan(tile->plan);
}
