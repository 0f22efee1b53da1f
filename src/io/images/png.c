/* Reads PNG files through libpng. The values stay as they are stored, except for their byte
 * order. */
#include <png.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/allocation.h"
#include "src/base/error.h"
#include "src/io/images/scan.h"

static const char SIGNATURE[] = "\x89PNG\r\n\x1a\n";
enum {
    SIGNATURE_BYTES = sizeof SIGNATURE - 1,
    CHUNK_FRAME = 12, /* A length and a name before the data, and a checksum after. */
    READ_BYTES = 64 * SB_KIB,
};

/* One pass over the file. */
struct decoder {
    const struct sb_raw_file *file;
    png_structp png;
    png_infop info;
    int64_t position;
};

bool sb_is_png(const struct sb_file_start *start)
{
    return sb_starts_with(start, SIGNATURE, SIGNATURE_BYTES);
}

static void refuse(png_structp png, const char *message)
{
    const struct decoder *decoder = png_get_error_ptr(png);
    sb_refuse("%s: is damaged (%s)", decoder->file->path, message);
}

static void ignore(png_structp png, const char *message)
{
    (void)png;
    (void)message;
}

static void read_bytes(png_structp png, png_bytep to, size_t bytes)
{
    struct decoder *decoder = png_get_io_ptr(png);
    sb_raw_read_bytes(decoder->file, (struct sb_range){decoder->position, (int64_t)bytes}, to);
    decoder->position += (int64_t)bytes;
}

static int pass_over_chunk(png_structp png, png_unknown_chunkp chunk)
{
    const struct decoder *decoder = png_get_io_ptr(png);
    if (strcmp((const char *)chunk->name, "acTL") == 0)
        sb_refuse("%s: is an animated PNG; save its frames as files of their own, or as a TIFF",
                  decoder->file->path);
    return 1;
}

/* Reads up to the pixels. */
static void start_decoder(struct decoder *decoder, const struct sb_raw_file *file)
{
    *decoder = (struct decoder){.file = file};
    decoder->png = png_create_read_struct(PNG_LIBPNG_VER_STRING, decoder, refuse, ignore);
    decoder->info = png_create_info_struct(decoder->png);
    if (!decoder->info)
        sb_fault("libpng cannot start");
    png_set_read_fn(decoder->png, decoder, read_bytes);
    png_set_user_limits(decoder->png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_compression_buffer_size(decoder->png, READ_BYTES);
    png_set_read_user_chunk_fn(decoder->png, NULL, pass_over_chunk);
    png_read_info(decoder->png, decoder->info);
}

static void stop_decoder(struct decoder *decoder)
{
    png_destroy_read_struct(&decoder->png, &decoder->info, NULL);
}

static struct sb_frame_type type_of(const struct decoder *decoder)
{
    int bits = png_get_bit_depth(decoder->png, decoder->info);
    int colours = png_get_color_type(decoder->png, decoder->info);
    int samples = png_get_channels(decoder->png, decoder->info);
    bool is_bool = bits == 1 && colours == PNG_COLOR_TYPE_GRAY;
    return (struct sb_frame_type){
        .height = png_get_image_height(decoder->png, decoder->info),
        .width = png_get_image_width(decoder->png, decoder->info),
        .element = is_bool ? SB_BOOL : sb_find_element('u', sb_ceil_div(bits, 8)),
        .layers = 1,
        .samples = samples,
        .alpha = colours & PNG_COLOR_MASK_ALPHA ? samples - 1 : -1,
    };
}

static void pick_row(const struct sb_frame_type *type, int bits, const png_byte *row,
                     struct sb_crop crop, int64_t index, char *to)
{
    int64_t row_bytes = crop.columns.count * sb_elements[type->element].bytes;
    for (int64_t i = 0; i < crop.channels.count; i++) {
        struct sb_slice samples = {crop.columns.start * type->samples + crop.channels.first + i,
                                   crop.columns.step * type->samples, crop.columns.count};
        sb_pick_samples(row, bits, samples, type->element,
                        to + (i * crop.rows.count + index) * row_bytes);
    }
}

void sb_decode_png(const struct sb_raw_file *file, const struct sb_frame_type *expected,
                   struct sb_crop crop, void *to)
{
    struct decoder decoder;
    start_decoder(&decoder, file);
    struct sb_frame_type type = type_of(&decoder);
    if (!sb_same_frame_type(&type, expected))
        sb_refuse_changed(file->path);
    if (!SB_BIG_ENDIAN)
        png_set_swap(decoder.png);
    int passes = png_set_interlace_handling(decoder.png);
    int bits = png_get_bit_depth(decoder.png, decoder.info);
    png_read_update_info(decoder.png, decoder.info);

    /* The passes of an interlaced image each add to the rows, so the wanted ones are kept. */
    int64_t row_bytes = (int64_t)png_get_rowbytes(decoder.png, decoder.info);
    png_byte *rows = sb_allocate((passes > 1 ? crop.rows.count : 1) * row_bytes);
    int64_t end = sb_slice_at(crop.rows, crop.rows.count - 1) + 1;
    for (int pass = 1; pass <= passes; pass++) {
        for (int64_t y = 0; y < (pass < passes ? type.height : end); y++) {
            struct sb_range wanted = sb_slice_within(crop.rows, (struct sb_range){y, 1});
            png_byte *row = rows + (passes > 1 ? wanted.first : 0) * row_bytes;
            png_read_row(decoder.png, wanted.count ? row : NULL, NULL);
            if (wanted.count && pass == passes)
                pick_row(&type, bits, row, crop, wanted.first, to);
        }
    }
    free(rows);
    stop_decoder(&decoder);
}

/* Nearly every whole file ends in its last chunk. Only the others are walked. */
static bool has_last_chunk(const struct sb_raw_file *file)
{
    png_byte chunk[8];
    sb_raw_read_bytes(file, (struct sb_range){file->size - CHUNK_FRAME, sizeof chunk}, chunk);
    for (int64_t at = SIGNATURE_BYTES; memcmp(chunk + 4, "IEND", 4) != 0;) {
        if (!sb_raw_holds(file, at, CHUNK_FRAME))
            return false;
        sb_raw_read_bytes(file, (struct sb_range){at, sizeof chunk}, chunk);
        at += CHUNK_FRAME + (int64_t)png_get_uint_32(chunk);
    }
    return true;
}

static enum sb_display_mode display_mode_of(const struct decoder *decoder)
{
    png_colorp palette = NULL;
    int count = 0;
    if (png_get_color_type(decoder->png, decoder->info) == PNG_COLOR_TYPE_PALETTE)
        png_get_PLTE(decoder->png, decoder->info, &palette, &count);
    for (int i = 0; i < count; i++) {
        if (palette[i].red != i || palette[i].green != i || palette[i].blue != i)
            return SB_BY_PALETTE;
    }
    return SB_AS_STORED;
}

void sb_scan_png(const struct sb_raw_file *file, struct sb_scan *scan)
{
    struct decoder decoder;
    start_decoder(&decoder, file);
    struct sb_frame_type type = type_of(&decoder);
    int64_t row_bytes = (int64_t)png_get_rowbytes(decoder.png, decoder.info);
    enum sb_display_mode display_mode = display_mode_of(&decoder);
    stop_decoder(&decoder);
    if (!has_last_chunk(file))
        sb_refuse("%s: the file is cut short", file->path);
    if (row_bytes > file->size * SB_DEFLATE_RATIO / type.height)
        sb_refuse("%s: is damaged: %s cannot hold %s", file->path, sb_bytes_text(file->size).text,
                  sb_frame_type_text(&type).text);

    scan->pages = sb_allocate(sizeof *scan->pages);
    scan->pages[scan->count++] =
        (struct sb_page){{.storage = SB_AS_PNG}, type, type.height, display_mode};
}

const char *sb_png_version(void)
{
    return png_get_libpng_ver(NULL);
}
