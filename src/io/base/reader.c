#include "src/io/base/reader.h"

#include <stdlib.h>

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

char *sb_reshape_box_len(char *text, const struct sb_shape *stored, const struct sb_shape *shown)
{
    int64_t from = stored->length[sb_max(0, stored->axes - SB_SPATIAL_AXES)];
    int64_t to = shown->length[sb_max(0, shown->axes - SB_SPATIAL_AXES)];
    char *end = text;
    double length = text ? strtod(text, &end) : 0;
    if (from == to || from == 0 || end == text || *end)
        return text;
    free(text);
    return sb_format("%.17g", length * (double)to / (double)from);
}
