#include "src/io/images/tiff_chain.h"

#include <inttypes.h>
#include <stdlib.h>
#include <tiff.h>

#include "kernels/base/error.h"

enum { MOST_ENTRIES = 4096, TAG_STK_PLANES = 33629 };

static uint64_t number_in(const struct sb_tiff_chain *chain, const uint8_t *bytes, int count)
{
    uint64_t number = 0;
    for (int i = 0; i < count; i++)
        number = number << 8 | bytes[chain->big_endian ? i : count - 1 - i];
    return number;
}

static void read_bytes(const struct sb_tiff_chain *chain, uint64_t at, int64_t count, uint8_t *to)
{
    if (!sb_raw_holds(&chain->file, at, count))
        sb_refuse("%s: the file is cut short: the directory of page %" PRId64 " is missing",
                  chain->file.path, chain->pages);
    sb_raw_read_bytes(&chain->file, (struct sb_range){(int64_t)at, count}, to);
}

static uint64_t read_number(const struct sb_tiff_chain *chain, uint64_t at, int count)
{
    uint8_t bytes[8];
    read_bytes(chain, at, count, bytes);
    return number_in(chain, bytes, count);
}

/* An entry is a tag, a type, a count and a value. Returns whether it marks a lesser image. */
static bool read_entry(struct sb_tiff_chain *chain, const uint8_t *entry)
{
    uint64_t tag = number_in(chain, entry, 2), type = number_in(chain, entry + 2, 2);
    const uint8_t *field = entry + 4 + chain->link_bytes;
    uint64_t count = number_in(chain, entry + 4, chain->link_bytes);
    /* libtiff would go on without it, and channels would pass for frames. OME puts it last. */
    if (tag == TIFFTAG_IMAGEDESCRIPTION && count > (uint64_t)chain->link_bytes &&
        !sb_raw_holds(&chain->file, number_in(chain, field, chain->link_bytes), count))
        sb_refuse("%s: the file is cut short: its description is missing", chain->file.path);
    if (tag == TAG_STK_PLANES && chain->pages == 0)
        chain->stk_planes = (uint32_t)count;
    uint64_t value = number_in(chain, field, type == TIFF_SHORT ? 2 : 4);
    return (tag == TIFFTAG_SUBFILETYPE && (value & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK))) ||
           (tag == TIFFTAG_OSUBFILETYPE && value == OFILETYPE_REDUCEDIMAGE);
}

static void add_page(struct sb_tiff_chain *chain, uint64_t directory)
{
    bool is_full = (chain->pages & (chain->pages - 1)) == 0;
    if (is_full)
        chain->directories = sb_reallocate(chain->directories,
                                           sb_max(1, 2 * chain->pages) * (int64_t)sizeof(int64_t));
    chain->directories[chain->pages++] = (int64_t)directory;
}

/* Returns the offset of the next one, or 0. */
static uint64_t read_directory(struct sb_tiff_chain *chain, uint64_t at)
{
    int count_bytes = chain->link_bytes == 4 ? 2 : 8, entry_bytes = 4 + 2 * chain->link_bytes;
    uint64_t entries = read_number(chain, at, count_bytes);
    if (entries == 0 || entries > MOST_ENTRIES)
        sb_refuse("%s: the directory of page %" PRId64 " is damaged", chain->file.path,
                  chain->pages);
    int64_t link = (int64_t)entries * entry_bytes;
    uint8_t *bytes = sb_allocate(link + chain->link_bytes);
    read_bytes(chain, at + count_bytes, link + chain->link_bytes, bytes);

    bool is_lesser = false;
    for (int64_t entry = 0; entry < link; entry += entry_bytes)
        is_lesser |= read_entry(chain, bytes + entry);
    if (!is_lesser)
        add_page(chain, at);
    uint64_t next = number_in(chain, bytes + link, chain->link_bytes);
    free(bytes);
    return next;
}

struct sb_tiff_chain sb_walk_tiff(struct sb_raw_file file)
{
    struct sb_tiff_chain chain = {.file = file};
    chain.big_endian = read_number(&chain, 0, 1) == 'M';
    chain.link_bytes = read_number(&chain, 2, 2) == TIFF_VERSION_BIG ? 8 : 4;

    /* Brent's test for a loop: come back to a mark that moves on ever more seldom. */
    uint64_t at = read_number(&chain, chain.link_bytes, chain.link_bytes), mark = 0;
    for (int64_t walked = 1; at != 0; walked++) {
        if (at == mark)
            sb_refuse("%s: is damaged: its pages form a loop", file.path);
        if ((walked & (walked - 1)) == 0)
            mark = at;
        at = read_directory(&chain, at);
    }
    if (chain.pages == 0)
        sb_refuse("%s: has no page of full resolution", file.path);
    return chain;
}
