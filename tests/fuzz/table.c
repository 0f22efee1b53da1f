/* Text tables. Whatever the survey accepts must be readable, also by the names of its columns. */
#include <stdlib.h>

#include "src/base/allocation.h"
#include "src/base/failure.h"
#include "src/io/tables/format.h"
#include "src/io/tables/table.h"
#include "tests/fuzz/fuzz.h"

static void read_all(void *context)
{
    struct sb_array_file *file = context;
    struct sb_subarray all = {.axes = 2};
    for (int axis = 0; axis < all.axes; axis++) {
        all.count[axis] = file->shape.length[axis];
        all.step[axis] = 1;
    }
    double *values = sb_allocate(sb_subarray_size(&all) * (int64_t)sizeof *values);
    file->read(file, &all, values);
    free(values);
}

void fuzz(const struct fuzz_input *input)
{
    static const struct sb_wanted_column wanted[] = {
        {"dx", SB_NAMES_OF_X, "pixels", SB_LENGTH_UNITS},
        {"dy", SB_NAMES_OF_Y, "pixels", SB_LENGTH_UNITS},
        {"weight", "weight w", .is_optional = true},
        {0},
    };
    struct sb_index index = {0};
    struct sb_location location = {(char *)input->path, .index = &index};
    sb_table_format.index(location, &index);
    struct sb_array_file *file = sb_table_format.open(location);
    struct sb_failure failure;
    if (!sb_try(read_all, file, &failure))
        abort();
    sb_choose_columns(file->table, wanted);
    sb_table_warnings(file->table);
    if (!sb_try(read_all, file, &failure))
        abort();
    file->close(file);
    sb_free_index(&index);
}
