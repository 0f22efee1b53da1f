#include "src/io/base/reader.h"

struct sb_text sb_index_text(const struct sb_array_file *file, const int64_t *index)
{
    int64_t flat = 0;
    for (int axis = 0; axis < file->shape.axes; axis++)
        flat = flat * file->shape.length[axis] + index[axis];
    return sb_position_text(&file->shape, flat);
}
