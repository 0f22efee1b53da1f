#include "src/io/images/description.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* ImageJ writes lines of "key=value". `key` starts with the line break before it. */
static int64_t imagej_count(const struct sb_described *file, const char *key, int64_t fallback)
{
    const char *line = strstr(file->description, key);
    int64_t count = line ? strtoll(line + strlen(key), NULL, 10) : fallback;
    if (count < 1 || count > INT32_MAX)
        sb_refuse("%s: its ImageJ description is damaged at '%s'", file->path, key + 1);
    return count;
}

static struct sb_hyperstack parse_imagej(const struct sb_described *file)
{
    struct sb_hyperstack stack = {"ImageJ TIFF", "CZT"};
    stack.length[0] = imagej_count(file, "\nchannels=", 1);
    stack.length[1] = imagej_count(file, "\nslices=", 1);
    stack.length[2] = imagej_count(file, "\nframes=", 1);
    int64_t images = imagej_count(file, "\nimages=", file->pages);
    if (file->pages > 1 && images > file->pages)
        sb_refuse("%s: its ImageJ description promises %" PRId64 " images, and it holds %" PRId64,
                  file->path, images, file->pages);

    /* Programs that join files keep the description of the first. */
    images = sb_max(images, file->pages);
    if (sb_product(stack.length, 3) == images)
        return stack;
    if (stack.length[0] == 1)
        return sb_plain_stack(stack.format, images);
    sb_refuse("%s: has %s, and its ImageJ description has channels=%" PRId64 ", slices=%" PRId64
              " and frames=%" PRId64,
              file->path, sb_count_text(images, "image").text, stack.length[0], stack.length[1],
              stack.length[2]);
}

struct sb_hyperstack sb_parse_description(const struct sb_described *file, enum sb_image_role role)
{
    const char *text = file->description;
    if (strncmp(text, "ImageJ=", strlen("ImageJ=")) == 0)
        return parse_imagej(file);
    if (text[0] == '{')
        return sb_parse_tifffile(file);
    if (!(role == SB_IN_FOLDER && file->pages == 1) && sb_is_ome(text))
        return sb_parse_ome(file);
    return sb_plain_stack("TIFF", file->pages);
}

static int place_of(const struct sb_hyperstack *stack, char axis)
{
    return (int)(strchr(stack->order, axis) - stack->order);
}

int64_t sb_hyperstack_length(const struct sb_hyperstack *stack, char axis)
{
    return stack->length[place_of(stack, axis)];
}

int64_t sb_hyperstack_page(const struct sb_hyperstack *stack, int64_t frame, int64_t layer)
{
    int64_t faster = sb_product(stack->length, place_of(stack, 'C'));
    int64_t plane =
        (frame / faster * sb_hyperstack_length(stack, 'C') + layer) * faster + frame % faster;
    return stack->pages ? stack->pages[plane] : plane;
}

char *sb_hyperstack_arrangement(const struct sb_hyperstack *stack)
{
    int64_t slices = sb_hyperstack_length(stack, 'Z'), times = sb_hyperstack_length(stack, 'T');
    if (slices == 1 || times == 1)
        return NULL;
    bool by_time = place_of(stack, 'Z') < place_of(stack, 'T');
    return sb_format("%" PRId64 " times and %" PRId64 " slices: frame = %" PRId64 " %s", times,
                     slices, by_time ? slices : times, by_time ? "t + z" : "z + t");
}
