#include "src/io/images/tiff_headers.h"

#include <math.h>
#include <string.h>
#include <tiff.h>

#include "src/io/base/flat_output.h"

/* A directory has these tags, and perhaps three for the resolution. The first has a description. */
enum { TAGS = 10, RESOLUTION_TAGS = 3 };

/* Where the values lie that do not fit in their tags. They follow the first directory. */
enum { RESOLUTIONS = 240, DESCRIPTION = 256, BIG_DESCRIPTION = 512 };

struct writing {
    FILE *file;
    const struct sb_tiff_headers *headers;
    bool is_big, has_resolution;
};

int64_t sb_plane_bytes(const struct sb_dataset *array)
{
    return sb_product(array->shape.length + array->shape.axes - 2, 2) *
           sb_elements[array->element].bytes;
}

bool sb_suits_resolution(double size)
{
    return size > 1e-9 && size < 1e9;
}

static void put_number(FILE *file, int bytes, int64_t value)
{
    fwrite((const char *)&value + (SB_BIG_ENDIAN ? (int)sizeof value - bytes : 0), bytes, 1, file);
}

static int offset_bytes(const struct writing *writing)
{
    return writing->is_big ? 8 : 4;
}

static void put_tag(const struct writing *writing, int tag, TIFFDataType type, int64_t count,
                    int64_t value)
{
    int bytes = type == TIFF_SHORT ? 2 : type == TIFF_LONG ? 4 : offset_bytes(writing);
    put_number(writing->file, 2, tag);
    put_number(writing->file, 2, type);
    put_number(writing->file, offset_bytes(writing), count);
    put_number(writing->file, bytes, value);
    put_number(writing->file, offset_bytes(writing) - bytes, 0);
}

/* One over the size, as the last convergent of its continued fraction that has 31 bits. */
static void put_resolution(FILE *file, double size)
{
    double above[2] = {0, 1}, below[2] = {1, 0}, rest = 1 / size;
    for (;;) {
        double whole = floor(rest);
        double top = whole * above[1] + above[0], bottom = whole * below[1] + below[0];
        if (!(fmax(top, bottom) <= INT32_MAX))
            break;
        above[0] = above[1], above[1] = top;
        below[0] = below[1], below[1] = bottom;
        rest = 1 / (rest - whole);
    }
    put_number(file, 4, (int64_t)above[1]);
    put_number(file, 4, (int64_t)below[1]);
}

static int sample_format(char kind)
{
    if (kind == 'f' || kind == 'c')
        return kind == 'f' ? SAMPLEFORMAT_IEEEFP : SAMPLEFORMAT_COMPLEXIEEEFP;
    return kind == 'i' ? SAMPLEFORMAT_INT : SAMPLEFORMAT_UINT;
}

static int64_t tag_count(const struct writing *writing)
{
    return TAGS + (writing->has_resolution ? RESOLUTION_TAGS : 0);
}

/* Of any but the first. */
static int64_t directory_bytes(const struct writing *writing)
{
    return writing->is_big ? 8 + tag_count(writing) * 20 + 8 : 2 + tag_count(writing) * 12 + 4;
}

static void put_directory(const struct writing *writing, int64_t plane, int64_t next)
{
    const struct sb_dataset *array = writing->headers->array;
    const struct sb_element_info *element = &sb_elements[array->element];
    const int64_t *size = array->shape.length + array->shape.axes - 2;
    int64_t bytes = sb_plane_bytes(array);
    TIFFDataType wide = writing->is_big ? TIFF_LONG8 : TIFF_LONG;
    put_number(writing->file, writing->is_big ? 8 : 2, tag_count(writing) + (plane == 0));
    put_tag(writing, TIFFTAG_IMAGEWIDTH, TIFF_LONG, 1, size[1]);
    put_tag(writing, TIFFTAG_IMAGELENGTH, TIFF_LONG, 1, size[0]);
    put_tag(writing, TIFFTAG_BITSPERSAMPLE, TIFF_SHORT, 1, INT64_C(8) * element->bytes);
    put_tag(writing, TIFFTAG_COMPRESSION, TIFF_SHORT, 1, COMPRESSION_NONE);
    put_tag(writing, TIFFTAG_PHOTOMETRIC, TIFF_SHORT, 1, PHOTOMETRIC_MINISBLACK);
    if (plane == 0)
        put_tag(writing, TIFFTAG_IMAGEDESCRIPTION, TIFF_ASCII,
                (int64_t)strlen(writing->headers->description) + 1,
                writing->is_big ? BIG_DESCRIPTION : DESCRIPTION);
    put_tag(writing, TIFFTAG_STRIPOFFSETS, wide, 1, SB_HEADER_BYTES + plane * bytes);
    put_tag(writing, TIFFTAG_SAMPLESPERPIXEL, TIFF_SHORT, 1, 1);
    put_tag(writing, TIFFTAG_ROWSPERSTRIP, TIFF_LONG, 1, size[0]);
    put_tag(writing, TIFFTAG_STRIPBYTECOUNTS, wide, 1, bytes);
    if (writing->has_resolution) {
        put_tag(writing, TIFFTAG_XRESOLUTION, TIFF_RATIONAL, 1, RESOLUTIONS);
        put_tag(writing, TIFFTAG_YRESOLUTION, TIFF_RATIONAL, 1, RESOLUTIONS + 8);
        put_tag(writing, TIFFTAG_RESOLUTIONUNIT, TIFF_SHORT, 1, RESUNIT_NONE);
    }
    put_tag(writing, TIFFTAG_SAMPLEFORMAT, TIFF_SHORT, 1, sample_format(element->kind));
    put_number(writing->file, offset_bytes(writing), next);
}

static void put_header(const struct writing *writing)
{
    FILE *file = writing->file;
    fputs(SB_BIG_ENDIAN ? "MM" : "II", file);
    put_number(file, 2, writing->is_big ? TIFF_VERSION_BIG : TIFF_VERSION_CLASSIC);
    if (writing->is_big) {
        put_number(file, 2, offset_bytes(writing));
        put_number(file, 2, 0);
    }
    put_number(file, offset_bytes(writing), writing->is_big ? 16 : 8);
}

void sb_write_tiff_headers(FILE *file, const struct sb_tiff_headers *headers)
{
    const struct sb_dataset *array = headers->array;
    struct writing writing = {file, headers};
    writing.has_resolution = !headers->may_be_big && sb_suits_resolution(headers->pixel[0]) &&
                             sb_suits_resolution(headers->pixel[1]);
    int64_t planes = sb_product(array->shape.length, array->shape.axes - 2);
    int64_t end = sb_round_up(SB_HEADER_BYTES + planes * sb_plane_bytes(array), 2);
    bool is_long = end + planes * directory_bytes(&writing) > UINT32_MAX;
    writing.is_big = is_long && headers->may_be_big;
    int64_t directories = is_long && !writing.is_big ? 1 : planes;

    put_header(&writing);
    put_directory(&writing, 0, directories > 1 ? end : 0);
    if (writing.has_resolution) {
        fseeko(file, RESOLUTIONS, SEEK_SET);
        put_resolution(file, headers->pixel[0]);
        put_resolution(file, headers->pixel[1]);
    }
    fseeko(file, writing.is_big ? BIG_DESCRIPTION : DESCRIPTION, SEEK_SET);
    fwrite(headers->description, strlen(headers->description) + 1, 1, file);

    fseeko(file, end, SEEK_SET);
    for (int64_t plane = 1; plane < directories; plane++)
        put_directory(&writing, plane,
                      plane + 1 < directories ? end + plane * directory_bytes(&writing) : 0);
}
