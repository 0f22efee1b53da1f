/* What label and watershed share: their further inputs, their output and their run. Every function
 * is collective. */
#ifndef SB_COMMANDS_SHARED_REGIONS_H
#define SB_COMMANDS_SHARED_REGIONS_H

#include "src/methods/regions/layout.h"
#include "src/run/job.h"

/* The entry of --intensity in an option table. */
#define SB_INTENSITY_OPTION(offset)                                                                \
    {                                                                                              \
        "intensity", SB_ARRAY, offset, "INPUT",                                                    \
            .help = "Measure the mean and the maximum of this array in each region, and add them " \
                    "to /regions."                                                                 \
                    "Default: none."                                                               \
    }

/* The members of struct sb_segmentation that its messages use. */
#define SB_REGION_WORDS(region, how_to_get_fewer)                                                  \
    .noun = (region), .cure = (how_to_get_fewer), .memory_option = "--host-memory",                \
    .how_to_reorder = "'splitbox convert --axes'"

/* Opens an input that must have the shape of the stack. Without a location, it gives NULL. */
struct sb_input *sb_open_alike(struct sb_job *job, const struct sb_stack *stack, const char *option,
                               const char *location);

/* How the frames are worked: dealt out whole in a stream, or else split into slabs. */
struct sb_regions_plan {
    struct sb_segmentation *segmentation;
    bool is_streamed;
    struct sb_stream stream;
    struct sb_slab_layout layout;
};

/* A command calls sb_plan_regions(), sb_begin_regions() and sb_write_regions() in that order.
 * Planning refuses a job that does not fit, so a survey of the input should come after it.
 * Attributes are set after sb_begin_regions(). */
struct sb_regions_plan sb_plan_regions(struct sb_job *job, struct sb_segmentation *segmentation);
void sb_begin_regions(struct sb_job *job, struct sb_regions_plan *plan);

/* Writes the labels and the table, and returns the number of rows in the table. A dry run only
 * announces the table to later steps, and gets -1. */
int64_t sb_write_regions(struct sb_job *job, const struct sb_regions_plan *plan);

#endif
