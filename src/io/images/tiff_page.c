/* Each page gets a libtiff handle of its own. That handle sees a file header that names the page as
 * the first. Threads thus share nothing, and libtiff never has to walk the chain of directories to
 * find a page. */
#include "src/io/images/tiff_page.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/allocation.h"
#include "src/base/error.h"

/* libtiff's handlers are global, and not every message comes with its handle. */
static _Thread_local char last_error[200];

static SB_PRINTF(2, 0) void keep_error(const char *module, const char *format, va_list arguments)
{
    (void)module;
    vsnprintf(last_error, sizeof last_error, format, arguments);
    last_error[strcspn(last_error, "\n")] = '\0';
}

/* The JPEG and fax decoders make up the pixels that they miss, and only warn. */
static SB_PRINTF(2, 0) void keep_warning(const char *module, const char *format, va_list arguments)
{
    if (module && (strcmp(module, "JPEGLib") == 0 || strncmp(module, "Fax", 3) == 0 ||
                   strstr(format, "Improper JPEG strip")))
        keep_error(module, format, arguments);
}

static void install_handlers(void)
{
    TIFFSetErrorHandler(keep_error);
    TIFFSetWarningHandler(keep_warning);
}

void sb_refuse_tiff_page(const struct sb_tiff_page *page, const char *format, ...)
{
    char cause[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    sb_refuse("%s: page %" PRId32 " %s", page->file->path, page->plane.page, cause);
}

/* `to` holds the bytes `read` of the file. Those of them in `changed` are replaced. */
static void overlay(struct sb_range read, uint8_t *to, struct sb_range changed,
                    const uint8_t *bytes)
{
    int64_t end = sb_min(read.first + read.count, changed.first + changed.count);
    for (int64_t at = sb_max(read.first, changed.first); at < end; at++)
        to[at - read.first] = bytes[at - changed.first];
}

static void name_page_as_first(const struct sb_plane *plane, struct sb_range read, uint8_t *to)
{
    uint8_t link[8];
    for (int i = 0; i < plane->link_bytes; i++)
        link[i] =
            (uint8_t)(plane->directory >> 8 * (plane->big_endian ? plane->link_bytes - 1 - i : i));
    overlay(read, to, (struct sb_range){plane->link_bytes, plane->link_bytes}, link);
}

static tmsize_t read_bytes(thandle_t context, void *to, tmsize_t count)
{
    struct sb_tiff_page *page = context;
    const struct sb_raw_file *file = page->file;
    struct sb_range bytes = {page->position, sb_min(count, file->size - page->position)};
    sb_raw_read_bytes(file, bytes, to);
    name_page_as_first(&page->plane, bytes, to);
    if (page->correction.offset)
        overlay(bytes, to, (struct sb_range){page->correction.offset, 4}, page->correction.bytes);
    page->position += bytes.count;
    return bytes.count;
}

static toff_t seek(thandle_t context, toff_t offset, int whence)
{
    struct sb_tiff_page *page = context;
    if (whence != SEEK_SET || !sb_raw_holds(page->file, offset, 0))
        return (toff_t)-1;
    page->position = (int64_t)offset;
    return offset;
}

static toff_t file_size(thandle_t context)
{
    return ((struct sb_tiff_page *)context)->file->size;
}

static int leave_open(thandle_t context)
{
    (void)context;
    return 0;
}

static int short_field(const struct sb_tiff_page *page, uint32_t tag)
{
    uint16_t value = 0;
    TIFFGetFieldDefaulted(page->handle, tag, &value);
    return value;
}

static int64_t long_field(const struct sb_tiff_page *page, uint32_t tag)
{
    uint32_t value = 0;
    TIFFGetFieldDefaulted(page->handle, tag, &value);
    return value;
}

static enum sb_element element_of(const struct sb_tiff_page *page)
{
    static const char kinds[] = {
        [SAMPLEFORMAT_UINT] = 'u', [SAMPLEFORMAT_INT] = 'i',           [SAMPLEFORMAT_IEEEFP] = 'f',
        [SAMPLEFORMAT_VOID] = 'u', [SAMPLEFORMAT_COMPLEXIEEEFP] = 'c',
    };
    int format = short_field(page, TIFFTAG_SAMPLEFORMAT), bits = page->bits;
    char kind = (char)(format < SB_LENGTH(kinds) ? kinds[format] : '\0');
    if (kind == 'u' && bits == 1)
        return SB_BOOL;
    while ((kind == 'u' || kind == 'i') && bits > 0 && bits < 32 && bits != 8 && bits != 16)
        bits++;
    enum sb_element element = bits % 8 ? SB_ELEMENTS : sb_find_element(kind, bits / 8);
    if (element == SB_ELEMENTS)
        sb_refuse_tiff_page(
            page, "has %d-bit samples of format %d, and splitbox reads " SB_READABLE_ELEMENTS,
            page->bits, format);
    return element;
}

static int alpha_of(const struct sb_tiff_page *page, int samples)
{
    uint16_t count = 0, *extra = NULL;
    TIFFGetFieldDefaulted(page->handle, TIFFTAG_EXTRASAMPLES, &count, &extra);
    for (int i = 0; i < count && samples > 1; i++) {
        if (extra[i] == EXTRASAMPLE_ASSOCALPHA || extra[i] == EXTRASAMPLE_UNASSALPHA)
            return samples - count + i;
    }
    return -1;
}

static void read_type(struct sb_tiff_page *page)
{
    int samples = short_field(page, TIFFTAG_SAMPLESPERPIXEL);
    page->bits = short_field(page, TIFFTAG_BITSPERSAMPLE);
    page->type = (struct sb_frame_type){
        .height = long_field(page, TIFFTAG_IMAGELENGTH),
        .width = long_field(page, TIFFTAG_IMAGEWIDTH),
        .element = element_of(page),
        .layers = 1,
        .samples = samples,
        .alpha = alpha_of(page, samples),
    };
    if (long_field(page, TIFFTAG_IMAGEDEPTH) > 1)
        sb_refuse_tiff_page(page, "is a volume; save it with a page for each slice");
}

static void read_compression(struct sb_tiff_page *page)
{
    int compression = short_field(page, TIFFTAG_COMPRESSION);
    if (!TIFFIsCODECConfigured((uint16_t)compression))
        sb_refuse_tiff_page(page,
                            "has compression %d, which this libtiff lacks; save it with "
                            "deflate or LZW",
                            compression);
    /* JPEG's luma and chroma are a part of the compression, and not what was saved. */
    if (compression == COMPRESSION_JPEG &&
        short_field(page, TIFFTAG_PHOTOMETRIC) == PHOTOMETRIC_YCBCR)
        TIFFSetField(page->handle, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
    page->is_plain = compression == COMPRESSION_NONE && page->bits != 24 &&
                     short_field(page, TIFFTAG_FILLORDER) == FILLORDER_MSB2LSB;
}

static void read_blocks(struct sb_tiff_page *page)
{
    const struct sb_frame_type *type = &page->type;
    bool is_planar = short_field(page, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
    page->planes = is_planar ? type->samples : 1;
    page->is_tiled = TIFFIsTiled(page->handle);
    page->block_width = page->is_tiled ? long_field(page, TIFFTAG_TILEWIDTH) : type->width;
    page->block_height = page->is_tiled
                             ? long_field(page, TIFFTAG_TILELENGTH)
                             : sb_min(long_field(page, TIFFTAG_ROWSPERSTRIP), type->height);
    int64_t whole = sb_product((int64_t[]){type->height, type->width, type->samples}, 3);
    int64_t block =
        sb_product((int64_t[]){page->block_height, page->block_width, type->samples}, 3);
    if (sb_min(whole, block) == 0 || sb_max(whole, block) > SB_MAX_ELEMENTS)
        sb_refuse_tiff_page(page, "is damaged: it claims to be %s", sb_frame_type_text(type).text);

    page->down = sb_ceil_div(type->height, page->block_height);
    page->across = sb_ceil_div(type->width, page->block_width);
    page->row_bytes = sb_ceil_div(page->block_width * type->samples / page->planes * page->bits, 8);
    uint64_t bytes = page->is_tiled ? TIFFTileSize64(page->handle) : TIFFStripSize64(page->handle);
    if ((int64_t)bytes != page->block_height * page->row_bytes)
        sb_refuse_tiff_page(page, "has subsampled colours; save it as RGB");
}

void sb_open_tiff_page(struct sb_tiff_page *page, const struct sb_raw_file *file,
                       const struct sb_plane *plane)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, install_handlers);
    *page = (struct sb_tiff_page){file, *plane};
    if (plane->is_lsm)
        page->correction = sb_correct_lsm_depths(file, plane);
    last_error[0] = '\0';
    /* No mmap, strips as they are stored, and their offsets only on demand. Nothing is written. */
    page->handle = TIFFClientOpen("TIFF", "rmcO", page, read_bytes, read_bytes, seek, leave_open,
                                  file_size, NULL, NULL);
    if (!page->handle)
        sb_refuse_tiff_page(page, "is damaged or cut short (%s)", last_error);
    read_type(page);
    read_compression(page);
    read_blocks(page);
}

void sb_close_tiff_page(struct sb_tiff_page *page)
{
    if (page->handle)
        TIFFClose(page->handle);
    page->handle = NULL;
}

/* libtiff cannot find the bytes of an LSM block by itself. */
static tmsize_t decode_from(struct sb_tiff_page *page, int64_t block, struct sb_range stored,
                            int64_t bytes, void *to)
{
    char *packed = sb_reallocate(NULL, stored.count);
    sb_raw_read_bytes(page->file, stored, packed);
    int done =
        TIFFReadFromUserBuffer(page->handle, (uint32_t)block, packed, stored.count, to, bytes);
    free(packed);
    return done ? bytes : -1;
}

void sb_decode_tiff_block(struct sb_tiff_page *page, int64_t block, struct sb_range stored,
                          int64_t bytes, void *to)
{
    last_error[0] = '\0';
    tmsize_t decoded = page->plane.is_lsm ? decode_from(page, block, stored, bytes, to)
                       : page->is_tiled
                           ? TIFFReadEncodedTile(page->handle, (uint32_t)block, to, bytes)
                           : TIFFReadEncodedStrip(page->handle, (uint32_t)block, to, bytes);
    if (decoded != bytes || last_error[0])
        sb_refuse_tiff_page(page, "is damaged (%s)", last_error[0] ? last_error : "bad pixel data");
}

struct sb_text sb_tiff_version(void)
{
    const char *version = TIFFGetVersion();
    version += strcspn(version, "0123456789");
    struct sb_text text = {""};
    sb_append(&text, "%.*s", (int)strcspn(version, "\n"), version);
    return text;
}
