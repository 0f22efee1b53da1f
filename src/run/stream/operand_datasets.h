/* The datasets of a stream that writes only some of its operands. */
#ifndef SB_STREAM_OPERAND_DATASETS_H
#define SB_STREAM_OPERAND_DATASETS_H

#include "src/io/base/writer.h"
#include "src/run/stream/stream.h"

/* Copies into `datasets` the entries of `of_operands` whose operands are written, and returns their
 * number. Each copy gets its operand's type of element, and each such operand gets the index of its
 * dataset. */
int sb_list_operand_datasets(struct sb_stream *stream,
                             const struct sb_dataset of_operands[SB_MOST_OPERANDS],
                             struct sb_dataset *datasets);

#endif
