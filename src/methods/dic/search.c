#include "src/methods/dic/search.h"

#include <math.h>
#include <stdlib.h>

#include "kernels/base/arena.h"
#include "kernels/dic/warp.h"
#include "src/base/allocation.h"
#include "src/base/host.h"

static const double CLEAR_PEAK = 0.2;

/* A lower peak, in units of the correlation's root mean square, may be chance. */
static const double LEAST_SIGNIFICANCE = 7;

/* Shifts of up to half the image do not wrap round. */
static int padded(int length)
{
    int64_t longer = length + length / 2;
    while (!sb_has_no_factor_above(longer, 5))
        longer++;
    return (int)longer;
}

static int64_t image_floats(struct sb_canvas canvas)
{
    return 2 * (int64_t)canvas.rows * canvas.columns;
}

/* Where the real part for a shift lies in an image. */
static int64_t place_of(const struct sb_canvas *canvas, int64_t x, int64_t y)
{
    y = (y % canvas->rows + canvas->rows) % canvas->rows;
    x = (x % canvas->columns + canvas->columns) % canvas->columns;
    return 2 * (y * canvas->columns + x);
}

static struct sb_fft_spec spec_of(struct sb_canvas canvas)
{
    return (struct sb_fft_spec){SB_SINGLE, .dims = 2, .length = {canvas.rows, canvas.columns},
                                .count = 1, .stride = 1};
}

void sb_place_spectrum(struct sb_search *search, const struct sb_level *level,
                       struct sb_arena *arena)
{
    search->canvas.rows = padded(level->rows);
    search->canvas.columns = padded(level->columns);
    search->spectrum = sb_take(arena, image_floats(search->canvas), sizeof(float));
}

void sb_find_spectrum(struct sb_search *search, const struct sb_level *level)
{
    struct sb_canvas canvas = {search->spectrum, 1, search->canvas.rows, search->canvas.columns};
    sb_find_directions(&sb_cpu, level, sb_plane(level, SB_WEIGHT_PLANE), canvas);
    for (int64_t i = 0; i < image_floats(canvas); i += 2)
        search->perfect +=
            (double)hypotf(canvas.data[i], canvas.data[i + 1]) * canvas.rows * canvas.columns;
    struct sb_fft_spec spec = spec_of(canvas);
    sb_cpu_transform(&spec, canvas.data);
}

void sb_plan_search(struct sb_search *search, const struct sb_device *device, int64_t frames)
{
    search->canvas.count = frames;
    search->layout = (struct sb_pass_layout){spec_of(search->canvas), .per_plane = 1};
    struct sb_pass_demand demand = {device, .forward = true, .inverse = true, .planes = {frames},
                                    .bytes = frames * sb_fft_bytes(&search->layout.fft)};
    sb_pass_fit(&search->layout, &demand);
}

void sb_place_search(struct sb_search *search, struct sb_arena *arena)
{
    struct sb_canvas *canvas = &search->canvas;
    canvas->data = sb_take(arena, canvas->count * image_floats(*canvas), sizeof(float));
    search->peaks = sb_take(arena, canvas->count * canvas->columns, sizeof *search->peaks);
    search->memory.scratch = sb_take(arena, search->layout.work_bytes, 1);
}

/* A short block is transformed with what an earlier one left behind it, and needs no other plan. */
static struct sb_canvas open_canvas(struct sb_search *search, const struct sb_device *device,
                                    int64_t frames)
{
    struct sb_canvas used = search->canvas;
    used.count = frames;
    if (!search->pass) {
        search->pass = sb_pass_create(device, &search->layout, &search->memory);
        sb_device_clear(device, SB_COMPUTE, used.data,
                        search->canvas.count * sb_fft_bytes(&search->layout.fft));
    }
    return used;
}

/* The canvas holds the spectra of correlations. The caller frees the result, whose shifts are in
 * the canvas's pixels. */
static struct sb_correlation_peak *
find_maxima(struct sb_search *search, const struct sb_device *device, struct sb_canvas used)
{
    sb_pass_run(search->pass, SB_INVERSE, (char *)used.data, search->canvas.count);
    sb_find_peaks(device, used, search->peaks);
    int64_t bytes = used.count * used.columns * (int64_t)sizeof(struct sb_peak);
    struct sb_peak *peaks = sb_allocate(bytes);
    struct sb_correlation_peak *maxima = sb_allocate(used.count * (int64_t)sizeof *maxima);
    sb_copy_now(device, peaks, search->peaks, bytes);
    for (int64_t frame = 0; frame < used.count; frame++) {
        const struct sb_peak *own = peaks + frame * used.columns;
        int best = 0;
        double squares = 0;
        for (int x = 0; x < used.columns; x++) {
            best = own[x].height > own[best].height ? x : best;
            squares += own[x].squares;
        }
        double unit = isfinite(own[best].height) ? 1 : NAN;
        maxima[frame] = (struct sb_correlation_peak){
            {unit * sb_wave_number(best, used.columns),
             unit * sb_wave_number(own[best].row, used.rows)},
            squares > 0 ? own[best].height / sqrt(squares / used.rows / used.columns) : 0};
    }
    free(peaks);
    return maxima;
}

void sb_search_shifts(struct sb_search *search, const struct sb_device *device,
                      const struct sb_pyramid *pyramid, int64_t frames, double (*shifts)[2])
{
    struct sb_canvas used = open_canvas(search, device, frames);
    sb_find_directions(device, &pyramid->levels[search->level], NULL, used);
    sb_pass_run(search->pass, SB_FORWARD, (char *)used.data, search->canvas.count);
    sb_multiply_conjugate(device, used, search->spectrum);
    struct sb_correlation_peak *maxima = find_maxima(search, device, used);
    for (int64_t i = 0; i < 2 * frames; i++)
        shifts[i / 2][i % 2] = ldexp(maxima[i / 2].shift[i % 2], search->level);
    free(maxima);
}

struct sb_correlation_peak *sb_search_residuals(struct sb_search *search,
                                                const struct sb_device *device,
                                                const struct sb_residuals *residuals)
{
    struct sb_canvas used = open_canvas(search, device, residuals->frames);
    sb_fold_residuals(device, residuals->level, residuals->window, residuals->warps,
                      residuals->lightings, used);
    sb_pass_run(search->pass, SB_FORWARD, (char *)used.data, search->canvas.count);
    sb_compare_phases(device, used, residuals->band);
    return find_maxima(search, device, used);
}

double sb_search_height(const struct sb_search *search, const struct sb_device *device,
                        int64_t frame, int64_t x, int64_t y)
{
    const struct sb_canvas canvas = search->canvas;
    float height = 0;
    sb_copy_now(device, &height,
                canvas.data + frame * image_floats(canvas) + place_of(&canvas, x, y),
                sizeof height);
    return height;
}

/* The greatest correlation within a pixel of a shift. */
static double height_near(const struct sb_search *search, const struct sb_device *device,
                          int64_t frame, const double *shift)
{
    int64_t x = lround(ldexp(shift[0], -search->level)),
            y = lround(ldexp(shift[1], -search->level));
    double most = 0;
    for (int i = 0; i < 9; i++)
        most = fmax(most, sb_search_height(search, device, frame, x + i % 3 - 1, y + i / 3 - 1));
    return most;
}

bool sb_search_rules_out(const struct sb_search *search, const struct sb_device *device,
                         int64_t frame, const double *found, const double *shift)
{
    double near = ldexp(1.5, search->level);
    if (!(hypot(found[0], found[1]) > near &&
          hypot(found[0] - shift[0], found[1] - shift[1]) > near))
        return false;
    double peak = height_near(search, device, frame, found);
    return peak > CLEAR_PEAK * search->perfect &&
           height_near(search, device, frame, shift) < peak / 2;
}

double sb_search_asymmetry(const struct sb_search *search, const struct sb_device *device,
                           int64_t frame, const double *shift)
{
    struct sb_canvas map = search->canvas;
    int64_t bytes = image_floats(map) * (int64_t)sizeof(float);
    map.data = sb_allocate(bytes);
    sb_copy_now(device, map.data, search->canvas.data + frame * image_floats(map), bytes);

    /* The mirror image of a pixel falls between four, and the highest of those counts. */
    double centre_x = ldexp(shift[0], -search->level), centre_y = ldexp(shift[1], -search->level);
    int64_t left = (int64_t)floor(2 * centre_x), top = (int64_t)floor(2 * centre_y);
    double most = 0, squares = 0, count = 0;
    for (int y = -map.rows / 3; y <= map.rows / 3; y++) {
        for (int x = -map.columns / 3; x <= map.columns / 3; x++) {
            double height = map.data[place_of(&map, x, y)], mirrored = 0;
            for (int i = 0; i < 4 && height > most; i++)
                mirrored =
                    fmax(mirrored, map.data[place_of(&map, left + i % 2 - x, top + i / 2 - y)]);
            most = fmax(most, height - mirrored);
            squares += height * height;
            count++;
        }
    }
    double own = map.data[place_of(&map, lround(centre_x), lround(centre_y))];
    free(map.data);
    return most > LEAST_SIGNIFICANCE * sqrt(squares / count) ? most / fmax(own, most) : 0;
}

void sb_end_search(struct sb_search *search)
{
    if (search->pass)
        sb_pass_destroy(search->pass);
}
