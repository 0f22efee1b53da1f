/* The array driver's part for boxes. It plans a step's boxes within the rank's memory, opens them,
 * and moves them from and to files. Every function is collective unless it says otherwise. */
#ifndef SB_BOXES_H
#define SB_BOXES_H

#include "src/io/input.h"
#include "src/io/output.h"
#include "src/run/array/box.h"
#include "src/run/array/plan.h"
#include "src/run/owner.h"
#include "src/run/report.h"

/* What the user asks of transforms that are split over the ranks. */
struct sb_distribution {
    enum sb_transport_choice transport;
    struct sb_shape grid; /* Two factors of the number of ranks, or no axes to have them chosen. */
};

/* Refuses a grid that has axes, and is not two factors of `ranks`. */
void sb_check_process_grid(const struct sb_shape *grid, int64_t ranks);

/* Tells the user which options cannot act on a batch that is streamed. Not collective. */
void sb_report_streamed_batch(struct sb_report *report, const struct sb_distribution *distribution);

/* The boxes of one step. */
struct sb_boxes;

/* The boxes will be planned within `resources`, described in `report` and released by `owner`. If
 * `is_elsewhere`, they are sized for ranks other than those that are running. Not collective. */
struct sb_boxes *sb_new_boxes(struct sb_resources *resources, struct sb_owner *owner,
                              struct sb_report *report, bool is_elsewhere, bool is_dry_run);

/* Returns the resources that the boxes are planned within. Not collective. */
const struct sb_resources *sb_boxes_resources(const struct sb_boxes *boxes);

/* The transports that were chosen last, with the device, the `wanted` choice and the grid that they
 * were chosen for. It starts zeroed. */
struct sb_chosen_transports {
    const struct sb_device *device;
    enum sb_transport_choice wanted;
    struct sb_process_grid grid;
    bool has_everyone; /* The group of all ranks was given a transport too. */
    const struct sb_transport *transports[SB_GROUPS];
};

/* Lets the steps of one run reuse a choice of transports, because testing them takes time. Not
 * collective. */
void sb_share_transport_cache(struct sb_boxes *boxes, struct sb_chosen_transports *cache);

/* Finds the fastest layouts that fit and describes them in the report, or refuses. */
struct sb_plan sb_plan_boxes(struct sb_boxes *boxes, const struct sb_demand *demand,
                             const struct sb_distribution *distribution);

/* The box stays open until the step ends. */
struct sb_box *sb_open_box(struct sb_boxes *boxes, const struct sb_layout *layout);

/* These begin a transfer of sb_box_array(). A load pads short rows with zeros. Not collective. */
struct sb_transfer sb_begin_box_load(struct sb_box *box, struct sb_number number, int64_t row);
struct sb_transfer sb_begin_box_store(const struct sb_box *box, struct sb_number number,
                                      int64_t row);

/* Fills the box's round with `number`s. Refuses NaN and infinity. */
void sb_read_box(struct sb_report *report, struct sb_box *box, struct sb_input *input,
                 struct sb_number number);

/* Writes the box's round to dataset `index` of `output`. The batch starts at element `offset` of
 * the dataset, which must be a whole number of items. Refuses a result that has overflowed. */
void sb_write_box(struct sb_report *report, struct sb_box *box, struct sb_output *output, int index,
                  int64_t offset);

/* Returns open box number `index`, counted in the order of opening, or NULL after the last. Not
 * collective. */
struct sb_box *sb_box_at(const struct sb_boxes *boxes, int index);

/* Adds up sb_box_exchange_seconds() over the open boxes. Not collective. */
double sb_exchanged_seconds(const struct sb_boxes *boxes);

#endif
