/* The reference image, with all that is derived from it for the fits. It is made once, on the host,
 * whichever device fits the frames. */
#ifndef SB_REFERENCE_H
#define SB_REFERENCE_H

#include "kernels/base/arena.h"
#include "src/io/input.h"
#include "src/methods/dic/motions.h"
#include "src/methods/dic/search.h"
#include "src/methods/stacks/stack.h"
#include "src/run/owner.h"
#include "src/run/report.h"
#include "src/run/resources.h"

enum { SB_SEARCHES = 2 };

struct sb_reference {
    const char *option, *mask_option; /* The names that messages use for the image and its mask. */
    struct sb_motions motions;
    struct sb_pyramid pyramid;
    /* Smoothing removes a bias from a fit, but costs precision. A subset has far more noise than
     * bias, so subsets are fitted on sharper images. */
    bool has_subsets;
    float *sharper_planes;
    /* The first search is at the coarsest level. The last is at the level where the fits from
     * different starts are compared. */
    struct sb_search searches[SB_SEARCHES];
    int search_count;
    double mean;                    /* The image's mean, in the input's units. */
    double weights[SB_MOST_LEVELS]; /* The sum of the pixels' weights in each level's window. */
    struct sb_arena arena;          /* Holds the levels' planes and the spectra. */
    /* The bytes at the start of the arena that are needed if no images are cleaned. */
    int64_t plain_bytes;

    /* A second reference, made from the image that sb_clean_frames() gives. It lies in the same
     * arena, and has no cleaned version of its own. The caller of sb_make_reference() owns the
     * struct. */
    struct sb_reference *cleaned;
    /* It points to the source's image until sb_clean_reference() has been called. */
    const float *uncleaned_image;
    float *cleaned_image; /* The cleaned image, before it is smoothed. */
    int cleaning_halvings;
    bool is_blank; /* The image has no contrast. Only a cleaned reference can be blank. */
    /* The median magnitude of the image's mixed derivative along x and y, in standard deviations of
     * the image. Shading, stripes and spikes hardly change it. */
    double texture;
    /* Some spot is far steeper than the texture, and could outweigh the rest of a subset. */
    bool has_specks;
};

struct sb_reference_source {
    const char *name;
    const float *image;              /* It must last as long as the reference. */
    struct sb_input *mask, *customs; /* Either may be NULL. */
    int most_levels;                 /* 0 for no limit. */
};

/* Collective. Makes the reference. The caller must first choose the motions, and set `option`,
 * `mask_option`, the pyramid's sigma, `has_subsets` and `cleaned`. */
void sb_make_reference(struct sb_resources *resources, struct sb_owner *owner,
                       struct sb_report *report, const struct sb_stack *stack,
                       struct sb_reference_source source, struct sb_reference *reference);

/* Makes the cleaned reference, unless that has been done. Most runs on the CPU never need it. For a
 * GPU, it is made together with the plain reference. This function overwrites the first frame in
 * the pyramid. */
void sb_clean_reference(struct sb_reference *reference);

/* Copies the first `bytes` bytes of the arena to `to` in the device's memory, and makes the
 * reference point to the copy. */
void sb_send_reference(struct sb_reference *reference, const struct sb_device *device, void *to,
                       int64_t bytes);

#endif
