/* The descriptions of ImageJ, OME, ScanImage and tifffile. The first byte gives the pages. */
#include <stdlib.h>

#include "src/io/images/ome_xml.h"
#include "tests/fuzz/fuzz.h"

enum { MOST_PAGES = 16 };

void fuzz(const struct fuzz_input *input)
{
    int pages = (unsigned char)input->text[0] % MOST_PAGES;
    if (pages == 0)
        return;
    const char *text = input->text + 1;
    if (sb_is_ome(text)) {
        struct sb_ome ome = sb_parse_ome(text);
        free(sb_ome_uuid(text));
        sb_free_ome(&ome);
        return;
    }
    const struct sb_tiff_tag vendor_tags[SB_VENDOR_TAGS] = {0};
    struct sb_page_run file = {"a.tif",
                               text,
                               "",
                               pages,
                               {4, 5, SB_UINT8, 1, 1, -1},
                               vendor_tags,
                               .resolution = {2, 4, pages % 4}};
    struct sb_hyperstack stack = sb_parse_description(&file);
    int64_t planes = sb_product(stack.length, 3), layers = sb_hyperstack_length(&stack, 'C');
    if (pages > 1 ? planes != pages : planes < 1)
        abort();

    bool seen[MOST_PAGES] = {0};
    for (int64_t i = 0, layer = 0; pages > 1 && i < planes; i++) {
        int64_t page = sb_hyperstack_plane(&stack, i / layers, i % layers);
        if (page < 0 || page >= pages || seen[page] ||
            sb_hyperstack_frame(&stack, page, &layer) != i / layers || layer != i % layers)
            abort();
        seen[page] = true;
    }
    struct sb_frame_grid grid = sb_hyperstack_grid(&stack);
    struct sb_geometry geometry = sb_frames_geometry(&grid, 3);
    if (sb_frames_together(&geometry) && planes / layers % sb_frames_together(&geometry) != 0)
        abort();
    free(sb_hyperstack_arrangement(&stack));
    free(stack.warning);
}
