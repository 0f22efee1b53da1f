#include "src/io/images/lsm.h"

#include <inttypes.h>
#include <stdlib.h>

#include "src/base/allocation.h"
#include "src/base/error.h"
#include "src/io/images/tiff_chain.h"
#include "src/io/images/tiff_page.h"

/* Offsets in the structure that the tag holds. */
enum {
    SIZE = 4,
    SLICES = 16,
    TIMES = 24,
    VOXEL = 40,
    POSITIONS = 264,
    TILES = 268,
    INFO_BYTES = 272
};

enum { ENTRY_BYTES = 12, ENTRIES_TO_SEARCH = 16 };

static struct sb_lsm read_info(const struct sb_raw_file *file, const struct sb_scan *scan)
{
    struct sb_tiff_tag tag = scan->vendor_tags[SB_LSM_INFO];
    const struct sb_plane *plane = &scan->pages[0].plane;
    uint8_t info[INFO_BYTES] = {0};
    sb_raw_read_bytes(file, (struct sb_range){tag.value, sb_min(tag.count, INFO_BYTES)}, info);
    bool has_positions = sb_tiff_number(plane, info + SIZE, 4) >= INFO_BYTES;
    const int fields[] = {TIMES, SLICES, POSITIONS, TILES};
    int64_t lengths[] = {1, 1, 1, 1}, pages = 0;
    for (int i = 0; i < (has_positions ? 4 : 2); i++)
        lengths[i] = sb_max(1, (int32_t)sb_tiff_number(plane, info + fields[i], 4));
    for (int64_t i = 0; i < scan->count; i++)
        pages += !scan->pages[i].is_auxiliary;

    struct sb_lsm lsm = {sb_product(lengths + 2, 2), lengths[0], lengths[1]};
    for (int i = 0; i < SB_SPATIAL_AXES; i++) {
        uint64_t bits = sb_tiff_number(plane, info + VOXEL + i * sizeof bits, sizeof bits);
        double meters = 0;
        memcpy(&meters, &bits, sizeof meters);
        sb_set_side(&lsm.voxel, SB_ALONG_X - i, meters * 1e6, "micrometer");
    }
    if (sb_product(lengths, 4) == pages)
        return lsm;
    /* In a scan along a line, z or time runs down each page. */
    if (pages % lsm.positions != 0)
        sb_refuse("%s: has %s, which cannot be divided evenly among the %" PRId64
                  " positions of its LSM header",
                  file->path, sb_count_text(pages, "page").text, lsm.positions);
    return (struct sb_lsm){lsm.positions, pages / lsm.positions, 1, true};
}

struct sb_lsm sb_read_lsm(const struct sb_scan *scan)
{
    struct sb_raw_file file = sb_raw_open(scan->path);
    struct sb_lsm lsm = read_info(&file, scan);
    sb_raw_close(&file);
    return lsm;
}

/* Pixels are stored as they were recorded: all positions of one time, and then those of the next.
 * So an offset that is lower than the one before it has wrapped round. */
static void unwrap(const struct sb_raw_file *file, struct sb_lsm lsm, struct sb_plane **planes)
{
    int64_t last = 0, index[3] = {0};
    do {
        struct sb_plane *plane = planes[(index[1] * lsm.times + index[0]) * lsm.slices + index[2]];
        struct sb_tiff_page page;
        sb_open_tiff_page(&page, file, plane);
        last += (uint32_t)(TIFFGetStrileOffset(page.handle, 0) - (uint64_t)last);
        sb_close_tiff_page(&page);
        plane->pixels = last;
    } while (sb_next_index(index, (int64_t[]){lsm.times, lsm.positions, lsm.slices}, 3));
}

void sb_locate_lsm_pages(const struct sb_raw_file *file, struct sb_scan *scan)
{
    if (scan->pages[0].plane.link_bytes != 4)
        return;
    struct sb_plane **planes = sb_allocate(scan->count * (int64_t)sizeof(struct sb_plane *));
    for (int64_t i = 0, count = 0; i < scan->count; i++) {
        scan->pages[i].plane.is_lsm = true;
        if (!scan->pages[i].is_auxiliary)
            planes[count++] = &scan->pages[i].plane;
    }
    if (file->size > UINT32_MAX)
        unwrap(file, read_info(file, scan), planes);
    free(planes);
}

struct sb_byte_patch sb_correct_lsm_depths(const struct sb_raw_file *file,
                                           const struct sb_plane *plane)
{
    uint8_t entries[ENTRIES_TO_SEARCH * ENTRY_BYTES] = {0};
    int64_t first = plane->directory + 2;
    sb_raw_read_bytes(file, (struct sb_range){first, sb_min(sizeof entries, file->size - first)},
                      entries);
    const uint8_t *entry = entries;
    while (entry < entries + sizeof entries - ENTRY_BYTES &&
           sb_tiff_number(plane, entry, 2) != TIFFTAG_BITSPERSAMPLE)
        entry += ENTRY_BYTES;

    struct sb_byte_patch correction = {0};
    uint64_t offset = sb_tiff_number(plane, entry + 8, 4);
    bool are_inside = memcmp(entry + 8, entry + 10, 2) == 0;
    if (sb_tiff_number(plane, entry, 2) == TIFFTAG_BITSPERSAMPLE && !are_inside &&
        sb_tiff_number(plane, entry + 4, 4) == 2 && sb_raw_holds(file, offset, 4)) {
        correction.offset = first + (entry - entries) + 8;
        sb_raw_read_bytes(file, (struct sb_range){(int64_t)offset, 4}, correction.bytes);
    }
    return correction;
}
