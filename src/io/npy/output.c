/* Writes version 1 of the npy format. */
#include <inttypes.h>

#include "src/io/base/flat_output.h"
#include "src/io/npy/format.h"

static void write_headers(FILE *file, const struct sb_dataset *array)
{
    static const char start[] = "\x93NUMPY\x01\x00";
    const struct sb_element_info *element = &sb_elements[array->element];
    struct sb_text header = {""};
    sb_append(&header, "{'descr': '%c%c%d', 'fortran_order': False, 'shape': (",
              SB_BIG_ENDIAN ? '>' : '<', element->kind, element->bytes);
    for (int axis = 0; axis < array->shape.axes; axis++)
        sb_append(&header, "%" PRId64 ", ", array->shape.length[axis]);
    sb_append(&header, ")}");

    int length = SB_HEADER_BYTES - (int)(sizeof start - 1) - 2;
    fwrite(start, sizeof start - 1, 1, file);
    fprintf(file, "%c%c%-*s\n", length % 256, length / 256, length - 1, header.text);
}

static void add(struct sb_output *output, int dataset)
{
    sb_flat_add(output, dataset, write_headers);
}

const struct sb_writer sb_npy_writer = {
    .add = add,
    SB_FLAT_OPERATIONS,
    .finish = sb_flat_finish,
};
