/* Boxes in a job: from files and to files, with the job's limits, clocks and progress. Every
 * function is collective. */
#ifndef SB_BOXES_H
#define SB_BOXES_H

#include "mpi/box.h"
#include "src/job/job.h"

struct sb_layout sb_lay_out_box(struct sb_job *job, const struct sb_problem *problem,
                                enum sb_transport transport);

/* The job owns the box. */
struct sb_box *sb_open_box(struct sb_job *job, const struct sb_layout *layout);

/* Fills the box's round with `number`s. Refuses NaN and infinity. */
void sb_read_box(struct sb_job *job, struct sb_box *box, struct sb_input *input,
                 struct sb_number number);

/* Writes the box's round to dataset `index` of `output`. Refuses a result that has overflowed. */
void sb_write_box(struct sb_job *job, struct sb_box *box, struct sb_output *output, int index);

/* Books the time since `start` as computing, and the part of it spent between ranks as that. */
void sb_book_box_work(struct sb_job *job, const struct sb_box *box, double start);

#endif
