/* The frames that the noise is measured on: a few runs of consecutive frames, from the start of the
 * stack to its end. One rank reads them on the host, so that nothing depends on the ranks or on the
 * device. Difference i is the sample's frame i less its frame i - 1. */
#ifndef SB_SWITCHING_SAMPLE_H
#define SB_SWITCHING_SAMPLE_H

#include "src/methods/switching/search.h"
#include "src/run/owner.h"

enum { SB_RUNS = 4, SB_RUN_FRAMES = 16, SB_MOST_SAMPLED = SB_RUNS * SB_RUN_FRAMES };

/* Probes are pixels whose sampled values are all kept. */
enum { SB_MOST_PROBES = 4099 };

struct sb_sample {
    const struct sb_switching *switching;
    int64_t pixels, probes;
    int count;
    int64_t frames[SB_MOST_SAMPLED];
    double (*probed)[SB_MOST_SAMPLED];
    /* For each probe, the noise of one frame by the median of its differences. It is rough, but it
     * holds as long as half of the differences are noise. */
    double *rough_noise;
    double one_count; /* 1 if the probes have only whole numbers, and otherwise 0. */
    /* Whether the whole frame jumps in this difference, as it does when the lamp changes. */
    bool is_common_jump[SB_MOST_SAMPLED];
};

/* The owner gets the result. `frame` is room for one frame. Reading may refuse. */
struct sb_sample sb_take_sample(struct sb_owner *owner, const struct sb_switching *switching,
                                double *frame);

void sb_read_sampled_frame(const struct sb_sample *sample, int index, double *frame);
int64_t sb_probe_pixel(const struct sb_sample *sample, int64_t probe);

/* Whether this difference is between consecutive frames of the stack, and is no common jump. */
bool sb_shows_noise(const struct sb_sample *sample, int difference);

/* Whether the step that the map has for the pixel may lie in this difference. */
bool sb_holds_step(const struct sb_sample *sample, int64_t pixel, int difference);

/* The median, and the standard deviation that the median distance from `centre` stands for. Both
 * give 0 if there are no values. They leave the values, or the distances, in rising order. */
double sb_median(double *values, int64_t count);
double sb_robust_deviation(double *values, int64_t count, double centre);

#endif
