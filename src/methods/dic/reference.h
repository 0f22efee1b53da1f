/* All that frames are compared with. It is made on the host, once, whatever the device. */
#ifndef SB_REFERENCE_H
#define SB_REFERENCE_H

#include "src/io/input.h"
#include "src/methods/dic/motions.h"
#include "src/methods/dic/search.h"
#include "src/methods/stacks/stack.h"
#include "src/run/owner.h"
#include "src/run/report.h"
#include "src/run/resources.h"

enum { SB_SEARCHES = 2 };

struct sb_reference {
    const char *option, *mask_option; /* Messages call the image and its mask by these. */
    struct sb_motions motions;
    struct sb_pyramid pyramid;
    /* Smoothing removes a bias and costs precision. A subset has far more noise than bias, so it is
     * fitted on sharper images. */
    bool has_subsets;
    float *sharper_planes;
    /* The first is at the coarsest level. The last is where the starts of a fit are compared. */
    struct sb_search searches[SB_SEARCHES];
    int search_count;
    double mean;                    /* In the input's units. */
    double weights[SB_MOST_LEVELS]; /* Of all the pixels in each window. */
    struct sb_arena arena;          /* Holds the levels' planes and the spectra. */
    int64_t plain_bytes; /* The start of the arena, which is enough unless images are cleaned. */

    /* The same for the image that sb_clean_frames() leaves, in the same arena. It is owned by the
     * caller of sb_make_reference(), and has no cleaned version of its own. */
    struct sb_reference *cleaned;
    const float *uncleaned_image; /* The source's, until sb_clean_reference() has been called. */
    float *cleaned_image;         /* Before it is smoothed. */
    int cleaning_halvings;
    bool is_blank; /* Only a cleaned one can be. */
    /* The median size of the image's derivative along both x and y, which shading, stripes and
     * spikes hardly change. It is in standard deviations of the image. */
    double texture;
    bool has_specks; /* Some place is far steeper than the texture, and could outweigh a subset. */
};

struct sb_reference_source {
    const char *name;
    const float *image;              /* It must last as long as the reference. */
    struct sb_input *mask, *customs; /* Either may be NULL. */
    int most_levels;                 /* 0 for no limit. */
};

/* Collective. The motions must have been chosen, and the names for messages, the pyramid's sigma,
 * `has_subsets` and `cleaned` set. */
void sb_make_reference(struct sb_resources *resources, struct sb_owner *owner,
                       struct sb_report *report, const struct sb_stack *stack,
                       struct sb_reference_source source, struct sb_reference *reference);

/* Makes the cleaned version, unless that has been done. Most runs on the CPU never need it; for a
 * GPU it is made with the reference. It overwrites the first frame in the pyramid. */
void sb_clean_reference(struct sb_reference *reference);

/* Copies so many bytes of the arena into a device's memory, and from then on points there. */
void sb_send_reference(struct sb_reference *reference, const struct sb_device *device, void *to,
                       int64_t bytes);

#endif
