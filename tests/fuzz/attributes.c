/* The attributes of a geometry, as lines of "name=value", under a selection in the line "select".
 */
#include <stdlib.h>

#include "src/base/allocation.h"
#include "src/io/base/geometry_attributes.h"
#include "tests/fuzz/fuzz.h"

/* The file's name holds the lines. */
static char *attribute(struct sb_array_file *file, const char *name)
{
    struct sb_text key = {""};
    sb_append(&key, "\n%s=", name);
    const char *line = strstr(file->name, key.text);
    const char *value = line ? line + strlen(key.text) : NULL;
    return value ? sb_format("%.*s", (int)strcspn(value, "\n"), value) : NULL;
}

void fuzz(const struct fuzz_input *input)
{
    struct sb_array_file file = {(char *)input->text,
                                 {(unsigned char)input->text[0] % 6, {12, 5, 4, 3, 2}},
                                 .attribute = attribute};
    sb_read_geometry(&file);
    char *slices = attribute(&file, "select");
    struct sb_selection selection = sb_select(slices, &file.shape, "a.h5");
    free(slices);
    struct sb_shape shape = sb_selected_shape(&selection);
    struct sb_geometry geometry = sb_select_geometry(&file.geometry, &selection);
    int64_t together = sb_frames_together(&geometry);
    if ((*geometry.axes && (int)strlen(geometry.axes) != shape.axes) ||
        (together && (geometry.axes[0] != 'z' || shape.length[0] % together != 0)))
        abort();
}
