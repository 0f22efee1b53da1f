#include "src/io/base/reader.h"

#include "src/base/allocation.h"

struct sb_text sb_index_text(const struct sb_array_file *file, const int64_t *index)
{
    int64_t flat = 0;
    for (int axis = 0; axis < file->shape.axes; axis++)
        flat = flat * file->shape.length[axis] + index[axis];
    return sb_position_text(&file->shape, flat);
}

char *sb_group_of_attribute(const char **name)
{
    const char *path = *name, *last = strrchr(path, '/');
    if (*path != '/' || last == path)
        return NULL;
    *name = last + 1;
    return sb_format("%.*s", (int)(last - path), path);
}
