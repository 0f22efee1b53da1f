#include "src/io/images/image.h"

#include <stdlib.h>

#include "src/base/allocation.h"

struct sb_image sb_open_image(const struct sb_index *index)
{
    struct sb_cursor cursor = sb_cursor_of(&index->parts[SB_LAYOUT]);
    const struct sb_image_header *header = sb_unpack(&cursor, sizeof *header);
    struct sb_image image = {*header};
    image.format = sb_unpack_text(&cursor);
    image.arrangement = sb_unpack_text(&cursor);
    image.choices = sb_unpack_text(&cursor);
    image.paths = sb_allocate(header->files * (int64_t)sizeof *image.paths);
    for (int64_t i = 0; i < header->files; i++)
        image.paths[i] = sb_unpack_text(&cursor);
    image.planes = sb_unpack(&cursor, 0);
    if (header->files == 1)
        image.only = sb_raw_open(image.paths[0]);
    return image;
}

void sb_close_image(struct sb_image *image)
{
    if (image->only.path)
        sb_raw_close(&image->only);
    free(image->paths);
}

const char *sb_frame_path(const struct sb_image *image, int64_t frame)
{
    return image->paths[image->planes[frame * image->header.type.layers].file];
}

static void decode_plane(const struct sb_image *image, const struct sb_plane *plane,
                         struct sb_crop crop, void *to)
{
    struct sb_frame_type type = image->header.type;
    type.layers = 1;
    struct sb_raw_file file =
        image->only.path ? image->only : sb_raw_open(image->paths[plane->file]);
    if (plane->storage == SB_AS_PNG)
        sb_decode_png(&file, &type, crop, to);
    else
        sb_decode_tiff(&file, plane, &type, crop, to);
    if (!image->only.path)
        sb_raw_close(&file);
}

void sb_decode_frame(const struct sb_image *image, int64_t frame, struct sb_crop crop, void *to)
{
    const struct sb_frame_type *type = &image->header.type;
    int64_t first = crop.channels.first, end = first + crop.channels.count;
    int64_t bytes = crop.rows.count * crop.columns.count * sb_elements[type->element].bytes;
    for (int64_t channel = first; channel < end; channel += crop.channels.count) {
        crop.channels.first = channel % type->samples;
        crop.channels.count = sb_min(type->samples - crop.channels.first, end - channel);
        decode_plane(image, &image->planes[frame * type->layers + channel / type->samples], crop,
                     (char *)to + (channel - first) * bytes);
    }
}
