/* Inputs that may be text tables. */
#ifndef SB_JOB_TABLES_H
#define SB_JOB_TABLES_H

#include "src/io/tables/header.h"
#include "src/run/job.h"

/* Not collective. Warns of what is doubtful in a text table, and does nothing for other inputs. */
void sb_warn_of_table(struct sb_job *job, const struct sb_input *input);

/* Collective. Opens an input whose columns have meanings. A text table then has the `wanted`
 * columns, in their order, if it can be told which they are; the caller still checks the shape. */
struct sb_input *sb_open_columns(struct sb_job *job, const char *location,
                                 const struct sb_wanted_column *wanted);

#endif
