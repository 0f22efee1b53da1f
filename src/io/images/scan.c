#include "src/io/images/scan.h"

#include <stdlib.h>

#include "src/base/allocation.h"
#include "src/base/error.h"
#include "src/io/base/foreign.h"

struct sb_scan sb_scan_image(const char *path, int32_t number)
{
    struct sb_raw_file file = sb_raw_open(path);
    struct sb_file_start start = sb_raw_start(&file);
    struct sb_scan scan = {sb_format("%s", path), file.size};
    if (sb_is_tiff(&start))
        sb_scan_tiff(&file, &scan);
    else if (sb_is_png(&start))
        sb_scan_png(&file, &scan);
    else
        sb_refuse("%s: is named as an image, but is neither TIFF nor PNG", path);
    sb_raw_close(&file);
    for (int64_t i = 0; i < scan.count; i++)
        scan.pages[i].plane.file = number;
    return scan;
}

void sb_free_scan(struct sb_scan *scan)
{
    free(scan->path);
    free(scan->pages);
    free(scan->uuid);
}

const struct sb_page *sb_first_page(const struct sb_scan *scan)
{
    const struct sb_page *page = scan->pages;
    while (page->is_auxiliary)
        page++;
    return page;
}

void sb_require_offsets_fit(const struct sb_scan *scan)
{
    if (scan->size > UINT32_MAX && scan->pages[0].plane.link_bytes == 4)
        sb_refuse("%s: is %s of more than 4 GiB, which is more than the format's 32-bit offsets "
                  "can address; " SB_CONVERT_TO_OME,
                  scan->path,
                  scan->vendor_tags[SB_NDPI].count ? "a Hamamatsu NDPI" : "a classic TIFF");
}
