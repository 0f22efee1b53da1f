/* Visits every page of a TIFF file. */
#include <stdlib.h>

#include "src/base/allocation.h"
#include "src/base/tasks.h"
#include "src/io/images/lsm.h"
#include "src/io/images/ome_xml.h"
#include "src/io/images/tiff_chain.h"
#include "src/io/images/tiff_page.h"

bool sb_is_tiff(const struct sb_file_start *start)
{
    return sb_starts_with(start, "II*\0", 4) || sb_starts_with(start, "MM\0*", 4) ||
           sb_starts_with(start, "II+\0", 4) || sb_starts_with(start, "MM\0+", 4);
}

static const char *text_field(const struct sb_tiff_page *page, uint32_t tag)
{
    const char *text = "";
    TIFFGetField(page->handle, tag, &text);
    return text;
}

/* Some programs keep the levels of a palette in 8 bits, and some in the upper 8 of 16. */
static bool has_grey_ramp(const struct sb_tiff_page *page)
{
    uint16_t *colours[3] = {NULL};
    if (page->bits != 8 ||
        !TIFFGetField(page->handle, TIFFTAG_COLORMAP, &colours[0], &colours[1], &colours[2]))
        return false;
    int shift = colours[0][UINT8_MAX] > UINT8_MAX ? 8 : 0;
    for (int i = 0; i < 3 * 256; i++) {
        if (colours[i / 256][i % 256] >> shift != i % 256)
            return false;
    }
    return true;
}

static enum sb_display_mode display_mode_of(const struct sb_tiff_page *page)
{
    uint16_t photometric = PHOTOMETRIC_MINISBLACK, orientation = ORIENTATION_TOPLEFT;
    TIFFGetField(page->handle, TIFFTAG_PHOTOMETRIC, &photometric);
    TIFFGetField(page->handle, TIFFTAG_ORIENTATION, &orientation);
    if (photometric == PHOTOMETRIC_PALETTE && !has_grey_ramp(page))
        return SB_BY_PALETTE;
    if (photometric == PHOTOMETRIC_MINISWHITE)
        return SB_INVERTED;
    return orientation == ORIENTATION_TOPLEFT ? SB_AS_STORED : SB_TURNED;
}

struct scanning {
    const struct sb_raw_file *file;
    struct sb_scan *scan;
    const struct sb_page *first;
};

static void scan_page(void *context, int64_t index)
{
    const struct scanning *scanning = context;
    struct sb_page *page = &scanning->scan->pages[index];
    if (page->is_auxiliary)
        return;
    struct sb_tiff_page open;
    sb_open_tiff_page(&open, scanning->file, &page->plane);
    sb_check_tiff_blocks(&open);
    page->type = open.type;
    page->rows_together = open.is_plain ? 0 : sb_min(open.block_height, open.type.height);
    page->display_mode = display_mode_of(&open);
    const char *description = text_field(&open, TIFFTAG_IMAGEDESCRIPTION);
    if (page == scanning->first && sb_is_ome(description)) {
        scanning->scan->is_ome = true;
        scanning->scan->uuid = sb_ome_uuid(description);
    }
    int64_t pixels = sb_tiff_pixels_offset(&open);
    if (pixels) {
        page->plane.storage = SB_AS_ROWS;
        page->plane.pixels = pixels;
        page->plane.bits = (uint8_t)open.bits;
    }
    sb_close_tiff_page(&open);
}

void sb_scan_tiff(const struct sb_raw_file *file, struct sb_scan *scan)
{
    sb_walk_tiff(file, scan);
    if (scan->vendor_tags[SB_LSM_INFO].count)
        sb_locate_lsm_pages(file, scan);
    sb_run_tasks(scan->count, scan_page, &(struct scanning){file, scan, sb_first_page(scan)});
}

struct sb_tiff_texts sb_read_tiff_texts(const struct sb_scan *scan, const struct sb_page *page)
{
    struct sb_raw_file file = sb_raw_open(scan->path);
    struct sb_tiff_page open;
    sb_open_tiff_page(&open, &file, &page->plane);
    struct sb_tiff_texts texts = {sb_format("%s", text_field(&open, TIFFTAG_IMAGEDESCRIPTION)),
                                  sb_format("%s", text_field(&open, TIFFTAG_SOFTWARE))};
    uint16_t unit = SB_NO_TIFF_UNIT;
    TIFFGetField(open.handle, TIFFTAG_XRESOLUTION, &texts.resolution.x);
    TIFFGetField(open.handle, TIFFTAG_YRESOLUTION, &texts.resolution.y);
    TIFFGetField(open.handle, TIFFTAG_RESOLUTIONUNIT, &unit);
    texts.resolution.unit = unit;
    sb_close_tiff_page(&open);
    sb_raw_close(&file);
    return texts;
}

void sb_free_tiff_texts(struct sb_tiff_texts *texts)
{
    free(texts->description);
    free(texts->software);
}
