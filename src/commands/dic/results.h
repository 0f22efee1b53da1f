/* The datasets, the attributes and the summary of `dic`. */
#ifndef SB_COMMANDS_DIC_RESULTS_H
#define SB_COMMANDS_DIC_RESULTS_H

#include "src/io/base/writer.h"
#include "src/methods/dic/dic.h"
#include "src/run/job.h"

/* Each result travels in one operand of the stream. This adds a dataset to `datasets` for each
 * operand that is in use, and tells the stream to write it. Returns the number of datasets. */
int sb_list_dic_datasets(const struct sb_dic *dic, struct sb_stream *stream,
                         struct sb_dataset *datasets);

/* Collective. Writes the attributes of the datasets, and the centres of the subsets. */
void sb_record_dic_attributes(struct sb_job *job, const struct sb_dic *dic);

/* Puts the numbers of failed frames and subsets into the summary. Warns of frames whose fit has
 * failed, or was misled by a fixed pattern such as dust. */
void sb_summarise_dic(struct sb_job *job, const struct sb_dic *dic);

#endif
