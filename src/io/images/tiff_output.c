/* Writes a TIFF file for ImageJ. It does not use libtiff, which cannot let several ranks write. */
#include <inttypes.h>
#include <string.h>

#include "src/base/error.h"
#include "src/io/base/flat_output.h"
#include "src/io/images/format.h"

/* A directory has these tags; the first one a description too, which follows it. */
enum { TAGS = 10, TAG_BYTES = 12, FIRST_DIRECTORY = 8, DESCRIPTION = 256 };
enum { DIRECTORY_BYTES = 2 + TAGS * TAG_BYTES + 4 };
enum tag_type { ASCII = 2, SHORT = 3, LONG = 4 };

static int64_t frame_bytes(const struct sb_dataset *array)
{
    return sb_product(array->shape.length + array->shape.axes - 2, 2) *
           sb_elements[array->element].bytes;
}

static void check_array(const char *path, const struct sb_dataset *array)
{
    const struct sb_element_info *element = &sb_elements[array->element];
    if (array->shape.axes < 2 || array->shape.axes > 4)
        sb_refuse("%s: a TIFF has 2 to 4 axes, and the array is %s", path,
                  sb_shape_text(&array->shape).text);
    if (element->kind == 'c')
        sb_refuse("%s: a TIFF for ImageJ cannot be complex; write .h5 or .npy", path);
    if (array->element == SB_BOOL || array->element == SB_INT8 || array->element == SB_FLOAT16 ||
        (element->kind != 'f' && element->bytes == 8))
        sb_refuse("%s: ImageJ has no %s; choose another type with --dtype", path, element->name);
    if (frame_bytes(array) > INT32_MAX)
        sb_refuse("%s: a frame has %s, and ImageJ's limit is 2 GiB; write .h5 or .npy", path,
                  sb_bytes_text(frame_bytes(array)).text);
}

static void put_short(FILE *file, int64_t value)
{
    fwrite(&(uint16_t){(uint16_t)value}, sizeof(uint16_t), 1, file);
}

static void put_long(FILE *file, int64_t value)
{
    fwrite(&(uint32_t){(uint32_t)value}, sizeof(uint32_t), 1, file);
}

static void put_tag(FILE *file, int tag, enum tag_type type, int64_t count, int64_t value)
{
    put_short(file, tag);
    put_short(file, type);
    put_long(file, count);
    if (type == SHORT) {
        put_short(file, value);
        put_short(file, 0);
    } else {
        put_long(file, value);
    }
}

static int sample_format(char kind)
{
    if (kind == 'f')
        return 3;
    return kind == 'i' ? 2 : 1;
}

/* `description` may be NULL. */
static void put_directory(FILE *file, const struct sb_dataset *array, int64_t frame,
                          const char *description, int64_t next)
{
    const struct sb_element_info *element = &sb_elements[array->element];
    const int64_t *size = array->shape.length + array->shape.axes - 2;
    put_short(file, TAGS + (description != NULL));
    put_tag(file, 256, LONG, 1, size[1]);             /* ImageWidth */
    put_tag(file, 257, LONG, 1, size[0]);             /* ImageLength */
    put_tag(file, 258, SHORT, 1, 8 * element->bytes); /* BitsPerSample */
    put_tag(file, 259, SHORT, 1, 1);                  /* Compression: none */
    put_tag(file, 262, SHORT, 1, 1);                  /* Photometric: black is zero */
    if (description)
        put_tag(file, 270, ASCII, (int64_t)strlen(description) + 1, DESCRIPTION);
    put_tag(file, 273, LONG, 1, SB_HEADER_BYTES + frame * frame_bytes(array)); /* StripOffsets */
    put_tag(file, 277, SHORT, 1, 1);                                           /* SamplesPerPixel */
    put_tag(file, 278, LONG, 1, size[0]);                                      /* RowsPerStrip */
    put_tag(file, 279, LONG, 1, frame_bytes(array));                           /* StripByteCounts */
    put_tag(file, 339, SHORT, 1, sample_format(element->kind));
    put_long(file, next);
}

static struct sb_text describe_for_imagej(const struct sb_shape *shape, int64_t frames)
{
    struct sb_text text = {"ImageJ=1.11a\n"};
    sb_append(&text, "images=%" PRId64 "\n", frames);
    if (shape->axes > 2)
        sb_append(&text, "frames=%" PRId64 "\n", shape->length[0]);
    if (shape->axes > 3)
        sb_append(&text, "slices=%" PRId64 "\nhyperstack=true\n", shape->length[1]);
    return text;
}

static void write_frame(FILE *file, const struct sb_dataset *array)
{
    int64_t frames = sb_product(array->shape.length, array->shape.axes - 2);
    int64_t end = sb_round_up(SB_HEADER_BYTES + frames * frame_bytes(array), 2);
    /* Where offsets would pass 32 bits, ImageJ's own files too have only the first directory. */
    int64_t directories = end + frames * DIRECTORY_BYTES > UINT32_MAX ? 1 : frames;
    struct sb_text description = describe_for_imagej(&array->shape, frames);

    fputs(SB_BIG_ENDIAN ? "MM" : "II", file);
    put_short(file, 42);
    put_long(file, FIRST_DIRECTORY);
    put_directory(file, array, 0, description.text, directories > 1 ? end : 0);
    fseeko(file, DESCRIPTION, SEEK_SET);
    fwrite(description.text, strlen(description.text) + 1, 1, file);

    fseeko(file, end, SEEK_SET);
    for (int64_t frame = 1; frame < directories; frame++)
        put_directory(file, array, frame, NULL,
                      frame + 1 < directories ? end + frame * DIRECTORY_BYTES : 0);
}

static void add(struct sb_output *output, int dataset)
{
    sb_flat_add(output, dataset, write_frame);
}

const struct sb_writer sb_tiff_writer = {
    .check = check_array,
    .add = add,
    .write = sb_flat_write,
    .offset = sb_flat_offset,
    .finish = sb_flat_finish,
};
