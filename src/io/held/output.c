/* Writes a held output. */
#include <stdlib.h>

#include "src/base/allocation.h"
#include "src/io/held/format.h"
#include "src/io/held/pieces.h"

static void add(struct sb_output *output, int dataset)
{
    sb_add_held_dataset(output->state, &output->datasets[dataset]);
}

static char *text_of(const struct sb_attribute *attribute)
{
    if (attribute->text)
        return sb_format("%s", attribute->text);
    char *text = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    if (!out)
        sb_fault("out of host memory");
    sb_print_numbers(out, attribute->element, attribute->numbers, attribute->count);
    fclose(out);
    return text;
}

static void set_attribute(struct sb_output *output, const char *object,
                          const struct sb_attribute *attribute)
{
    struct sb_held *held = output->state;
    if (!held->is_bare)
        sb_set_held_attribute(held, object, attribute->name, text_of(attribute));
}

static void write_from_host(struct sb_output *output, int dataset, const struct sb_subarray *region,
                            const void *data)
{
    sb_keep_piece(output->state, dataset, region, data, false);
}

static void write_from_gpu(struct sb_output *output, int dataset, const struct sb_subarray *region,
                           const void *data)
{
    sb_keep_piece(output->state, dataset, region, data, true);
}

static void finish(struct sb_output *output)
{
    struct sb_held *held = output->state;
    sb_share_pieces(held);
    held->is_complete = true;
}

struct sb_output *sb_held_output(struct sb_held *held)
{
    static const struct sb_writer writers[] = {
        {.add = add, .set_attribute = set_attribute, .write = write_from_host, .finish = finish},
        {.add = add,
         .set_attribute = set_attribute,
         .write = write_from_host,
         .write_from_gpu = write_from_gpu,
         .finish = finish},
    };
    bool is_on_gpu = !held->is_placeholder && held->storage.room.bytes[SB_GPU_MEMORY] > 0;
    struct sb_output *output = sb_allocate(sizeof *output);
    *output = (struct sb_output){.writer = &writers[is_on_gpu], .state = held};
    return output;
}
