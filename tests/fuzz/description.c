/* The descriptions of ImageJ, OME and tifffile. The first byte gives the number of pages. */
#include <stdlib.h>

#include "src/io/images/description.h"
#include "tests/fuzz/fuzz.h"

enum { MOST_PAGES = 16 };

void fuzz(const struct fuzz_input *input)
{
    int pages = (unsigned char)input->text[0] % MOST_PAGES;
    if (pages == 0)
        return;
    struct sb_described file = {"a.tif", input->text + 1, pages, {4, 5, SB_UINT8, 1, 1, -1}};
    struct sb_hyperstack stack = sb_parse_description(&file, SB_ALONE);
    int64_t planes = sb_product(stack.length, 3), layers = sb_hyperstack_length(&stack, 'C');
    if (pages > 1 ? planes != pages : planes < 1)
        abort();

    bool seen[MOST_PAGES] = {0};
    for (int64_t plane = 0; pages > 1 && plane < planes; plane++) {
        int64_t page = sb_hyperstack_page(&stack, plane / layers, plane % layers);
        if (page < 0 || page >= pages || seen[page])
            abort();
        seen[page] = true;
    }
    free(sb_hyperstack_arrangement(&stack));
    free(stack.pages);
}
