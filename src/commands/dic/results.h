/* What dic writes and reports. */
#ifndef SB_COMMANDS_DIC_RESULTS_H
#define SB_COMMANDS_DIC_RESULTS_H

#include "src/io/base/writer.h"
#include "src/methods/dic/dic.h"
#include "src/run/job.h"

/* Lists a dataset for each operand that is in use, has the stream write it, and returns how many.
 */
int sb_list_dic_datasets(const struct sb_dic *dic, struct sb_stream *stream,
                         struct sb_dataset *datasets);

/* Collective. Adds their attributes, and the centres of the subsets. */
void sb_label_dic_results(struct sb_job *job, const struct sb_dic *dic);

/* Counts the failures in the job's summary, and warns of flagged and of cleaned frames. */
void sb_summarise_dic(struct sb_job *job, const struct sb_dic *dic);

#endif
