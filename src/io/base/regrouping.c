#include "src/io/base/regrouping.h"

#include <stdlib.h>

#include "src/base/allocation.h"

struct regrouped {
    struct sb_array_file file;
    struct sb_array_file *flat;
};

static void read_region(struct sb_array_file *file, const struct sb_subarray *region,
                        void *elements)
{
    struct sb_array_file *flat = ((struct regrouped *)file)->flat;
    struct sb_subarray run = {.axes = region->axes - 1};
    for (int axis = 0; axis < run.axes; axis++) {
        run.start[axis] = region->start[axis + 1];
        run.step[axis] = region->step[axis + 1];
        run.count[axis] = region->count[axis + 1];
    }
    /* Evenly spaced frames are read in one call, so that its threads can share them. */
    int64_t together = file->shape.length[1], runs = region->count[0];
    int64_t apart = region->step[0] * together;
    run.start[0] += region->start[0] * together;
    if (run.count[0] == 1)
        run.step[0] = apart;
    if (run.count[0] * run.step[0] == apart) {
        run.count[0] *= runs;
        runs = 1;
    }
    int64_t bytes = sb_subarray_size(&run) * sb_elements[file->element].bytes;
    for (int64_t i = 0; i < runs; i++, run.start[0] += apart)
        flat->read(flat, &run, (char *)elements + i * bytes);
}

static char *attribute(struct sb_array_file *file, const char *name)
{
    struct sb_array_file *flat = ((struct regrouped *)file)->flat;
    char *text = flat->attribute(flat, name);
    return strcmp(name, "box_len") ? text : sb_reshape_box_len(text, &flat->shape, &file->shape);
}

static void close_file(struct sb_array_file *file)
{
    struct sb_array_file *flat = ((struct regrouped *)file)->flat;
    flat->close(flat);
    free(file);
}

struct sb_array_file *sb_regroup_file(struct sb_array_file *flat)
{
    struct regrouped *regrouped = sb_allocate(sizeof *regrouped);
    *regrouped = (struct regrouped){*flat, flat};
    struct sb_array_file *file = &regrouped->file;
    int64_t together = sb_frames_together(&flat->geometry);
    file->shape.axes++;
    memcpy(file->shape.length + 1, flat->shape.length, flat->shape.axes * sizeof(int64_t));
    memcpy(file->chunk + 1, flat->chunk, flat->shape.axes * sizeof(int64_t));
    file->shape.length[0] = sb_ceil_div(flat->shape.length[0], together);
    file->shape.length[1] = together;
    file->chunk[0] = sb_ceil_div(flat->chunk[0], together);
    file->chunk[1] = sb_min(flat->chunk[0], together);
    file->geometry = sb_split_geometry(&flat->geometry);
    file->read = read_region;
    file->check = NULL;
    file->attribute = flat->attribute ? attribute : NULL;
    file->close = close_file;
    return file;
}
