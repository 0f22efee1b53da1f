#include "src/run/stream/operand_datasets.h"

#include "src/io/base/writer.h"

int sb_list_operand_datasets(struct sb_stream *stream,
                             const struct sb_dataset of_operands[SB_MOST_OPERANDS],
                             struct sb_dataset *datasets)
{
    int count = 0;
    for (int i = 0; i < SB_MOST_OPERANDS; i++) {
        struct sb_operand *operand = &stream->operands[i];
        if (!operand->is_written)
            continue;
        operand->dataset = count;
        datasets[count] = of_operands[i];
        datasets[count++].element = operand->element;
    }
    return count;
}
