#include "src/io/images/tiff_chain.h"

#include <inttypes.h>
#include <stdlib.h>
#include <tiff.h>

#include "src/base/allocation.h"
#include "src/base/error.h"

enum { MOST_ENTRIES = 4096 };

static const uint16_t VENDOR_TAG_NUMBERS[SB_VENDOR_TAGS] = {
    [SB_STK_PLANES] = 33629,  [SB_LSM_INFO] = 34412,      [SB_FLUOVIEW] = 34361,
    [SB_OLYMPUS_SIS] = 33560, [SB_NDPI] = 65420,          [SB_MD_GEL] = 33445,
    [SB_DNG] = 50706,         [SB_MICRO_MANAGER] = 51123, [SB_GDAL_NO_DATA] = 42113,
};

struct walk {
    const struct sb_raw_file *file;
    struct sb_scan *scan;
    struct sb_plane model; /* What all planes of the file have in common. */
    int64_t full_pages;
};

uint64_t sb_tiff_number(const struct sb_plane *plane, const uint8_t *bytes, int count)
{
    uint64_t number = 0;
    for (int i = 0; i < count; i++)
        number = number << 8 | bytes[plane->big_endian ? i : count - 1 - i];
    return number;
}

static void read_bytes(const struct walk *walk, uint64_t at, int64_t count, uint8_t *to)
{
    if (!sb_raw_holds(walk->file, at, count))
        sb_refuse("%s: the file is cut short: the directory of page %" PRId64 " is missing",
                  walk->file->path, walk->scan->count);
    sb_raw_read_bytes(walk->file, (struct sb_range){(int64_t)at, count}, to);
}

static uint64_t read_number(const struct walk *walk, uint64_t at, int count)
{
    uint8_t bytes[8];
    read_bytes(walk, at, count, bytes);
    return sb_tiff_number(&walk->model, bytes, count);
}

/* An entry has a tag, type, count and value. Returns whether it marks a thumbnail or a mask. */
static bool read_entry(struct walk *walk, const uint8_t *entry)
{
    uint64_t tag = sb_tiff_number(&walk->model, entry, 2),
             type = sb_tiff_number(&walk->model, entry + 2, 2);
    const uint8_t *field = entry + 4 + walk->model.link_bytes;
    uint64_t count = sb_tiff_number(&walk->model, entry + 4, walk->model.link_bytes);
    /* libtiff would go on without it, and channels would pass for frames. OME puts it last. */
    if (tag == TIFFTAG_IMAGEDESCRIPTION && count > (uint64_t)walk->model.link_bytes &&
        !sb_raw_holds(walk->file, sb_tiff_number(&walk->model, field, walk->model.link_bytes),
                      count))
        sb_refuse("%s: the file is cut short: its description is missing", walk->file->path);
    for (int i = 0; i < SB_VENDOR_TAGS && walk->full_pages == 0; i++) {
        if (tag == VENDOR_TAG_NUMBERS[i])
            walk->scan->vendor_tags[i] = (struct sb_tiff_tag){
                (uint32_t)count, (uint32_t)sb_tiff_number(&walk->model, field, 4)};
    }
    uint64_t value = sb_tiff_number(&walk->model, field, type == TIFF_SHORT ? 2 : 4);
    return (tag == TIFFTAG_SUBFILETYPE && (value & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK))) ||
           (tag == TIFFTAG_OSUBFILETYPE && value == OFILETYPE_REDUCEDIMAGE);
}

static void add_page(struct walk *walk, uint64_t directory, bool is_auxiliary)
{
    struct sb_scan *scan = walk->scan;
    struct sb_page page = {walk->model, .is_auxiliary = is_auxiliary};
    page.plane.directory = (int64_t)directory;
    page.plane.page = (int32_t)scan->count;
    scan->pages = sb_grow(scan->pages, scan->count, sizeof page);
    scan->pages[scan->count++] = page;
    walk->full_pages += !is_auxiliary;
}

/* Returns the offset of the next one, or 0. */
static uint64_t read_directory(struct walk *walk, uint64_t at)
{
    int count_bytes = walk->model.link_bytes == 4 ? 2 : 8,
        entry_bytes = 4 + 2 * walk->model.link_bytes;
    uint64_t entries = read_number(walk, at, count_bytes);
    if (entries == 0 || entries > MOST_ENTRIES)
        sb_refuse("%s: the directory of page %" PRId64 " is damaged", walk->file->path,
                  walk->scan->count);
    int64_t link = (int64_t)entries * entry_bytes;
    uint8_t *bytes = sb_allocate(link + walk->model.link_bytes);
    read_bytes(walk, at + count_bytes, link + walk->model.link_bytes, bytes);

    bool is_auxiliary = false;
    for (int64_t entry = 0; entry < link; entry += entry_bytes)
        is_auxiliary |= read_entry(walk, bytes + entry);
    add_page(walk, at, is_auxiliary);
    uint64_t next = sb_tiff_number(&walk->model, bytes + link, walk->model.link_bytes);
    free(bytes);
    return next;
}

void sb_walk_tiff(const struct sb_raw_file *file, struct sb_scan *scan)
{
    struct walk walk = {file, scan, {.storage = SB_AS_TIFF}};
    walk.model.big_endian = read_number(&walk, 0, 1) == 'M';
    uint8_t link_bytes = read_number(&walk, 2, 2) == TIFF_VERSION_BIG ? 8 : 4;
    walk.model.link_bytes = link_bytes;

    /* Brent's test for a loop: come back to a mark that moves on ever more seldom. */
    uint64_t at = read_number(&walk, link_bytes, link_bytes), mark = 0;
    for (int64_t walked = 1; at != 0; walked++) {
        if (at == mark)
            sb_refuse("%s: is damaged: its pages form a loop", file->path);
        if ((walked & (walked - 1)) == 0)
            mark = at;
        at = read_directory(&walk, at);
    }
    if (walk.full_pages == 0)
        sb_refuse("%s: has no page of full resolution", file->path);
}
