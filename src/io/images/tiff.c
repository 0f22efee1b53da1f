/* A TIFF file as an image: its pages, arranged as its description says. */
#include <inttypes.h>
#include <stdlib.h>

#include "kernels/cpu/tasks.h"
#include "src/io/images/description.h"
#include "src/io/images/tiff_page.h"

enum { MOST_CHANNELS = 1 << 16 };

struct tiff {
    struct sb_image image;
    struct sb_tiff_chain chain;
    struct sb_hyperstack stack;
    /* Closed. Its offset is set if the other planes follow its pixels, and have no directories. */
    struct sb_tiff_page first;
};

bool sb_is_tiff(const struct sb_file_start *start)
{
    return sb_starts_with(start, "II*\0", 4) || sb_starts_with(start, "MM\0*", 4) ||
           sb_starts_with(start, "II+\0", 4) || sb_starts_with(start, "MM\0+", 4);
}

static int64_t page_bytes(const struct sb_tiff_page *page)
{
    return page->type.height * page->row_bytes;
}

static void open_page(const struct tiff *tiff, int64_t number, struct sb_tiff_page *page)
{
    if (tiff->first.offset) {
        *page = tiff->first;
        page->offset += number * page_bytes(page);
        return;
    }
    sb_open_tiff_page(page, &tiff->chain, number);
    if (!sb_same_frame_type(&page->type, &tiff->first.type))
        sb_refuse_tiff_page(page, "is %s, and page 0 is %s", sb_frame_type_text(&page->type).text,
                            sb_frame_type_text(&tiff->first.type).text);
}

static void decode(const struct sb_image *image, int64_t frame, struct sb_crop crop, void *to)
{
    const struct tiff *tiff = (const struct tiff *)image;
    int64_t samples = image->type.samples, first = crop.channels.first;
    int64_t end = first + crop.channels.count;
    int64_t bytes = crop.rows.count * crop.columns.count * sb_elements[image->type.element].bytes;
    for (int64_t channel = first; channel < end; channel += crop.channels.count) {
        crop.channels.first = channel % samples;
        crop.channels.count = sb_min(samples - crop.channels.first, end - channel);
        struct sb_tiff_page page;
        open_page(tiff, sb_hyperstack_page(&tiff->stack, frame, channel / samples), &page);
        sb_read_tiff_page(&page, crop, (char *)to + (channel - first) * bytes);
        sb_close_tiff_page(&page);
    }
}

static void check_page(void *tiff, int64_t index)
{
    struct sb_tiff_page page;
    open_page(tiff, index + 1, &page);
    sb_check_tiff_blocks(&page);
    sb_close_tiff_page(&page);
}

static void check_later_pages(const struct sb_image *image)
{
    struct tiff *tiff = (struct tiff *)image;
    sb_run_tasks(tiff->chain.pages - 1, check_page, tiff);
}

static void close_image(struct sb_image *image)
{
    struct tiff *tiff = (struct tiff *)image;
    sb_raw_close(&image->file);
    free(image->arrangement);
    free(tiff->chain.directories);
    free(tiff->stack.pages);
    free(tiff);
}

static struct sb_hyperstack read_stack(const struct tiff *tiff, enum sb_image_role role)
{
    const struct sb_tiff_chain *chain = &tiff->chain;
    if (chain->pages == 1 && chain->stk_planes > 1)
        return sb_plain_stack("MetaMorph TIFF", chain->stk_planes);
    struct sb_described file = {chain->file.path, "", chain->pages, tiff->first.type};
    TIFFGetField(tiff->first.handle, TIFFTAG_IMAGEDESCRIPTION, &file.description);
    return sb_parse_description(&file, role);
}

/* A directory's offset has 32 bits, so ImageJ writes only one in a stack of over 4 GB. */
static void find_planes_behind_first(struct tiff *tiff, int64_t planes)
{
    const struct sb_raw_file *file = &tiff->chain.file;
    int64_t offset = sb_tiff_pixels_offset(&tiff->first), directory = tiff->chain.directories[0];
    int64_t end = directory > offset ? directory : file->size;
    int64_t held = offset ? (end - offset) / page_bytes(&tiff->first) : 1;
    if (held < planes)
        sb_refuse("%s: the file is cut short: it promises %" PRId64 " images, and holds %" PRId64,
                  file->path, planes, held);
    tiff->first.offset = offset;
}

struct sb_image *sb_open_tiff(struct sb_raw_file file, enum sb_image_role role)
{
    struct tiff *tiff = sb_allocate(sizeof *tiff);
    struct sb_tiff_page *first = &tiff->first;
    tiff->chain = sb_walk_tiff(file);
    sb_open_tiff_page(first, &tiff->chain, 0);
    sb_check_tiff_blocks(first);
    tiff->stack = read_stack(tiff, role);
    int64_t planes = sb_product(tiff->stack.length, 3),
            layers = sb_hyperstack_length(&tiff->stack, 'C');
    if (planes > tiff->chain.pages)
        find_planes_behind_first(tiff, planes);
    if (layers * first->type.samples > MOST_CHANNELS)
        sb_refuse("%s: has more than %d channels", file.path, MOST_CHANNELS);
    sb_close_tiff_page(first);

    tiff->image = (struct sb_image){
        .file = file,
        .format = tiff->stack.format,
        .type = first->type,
        .frames = planes / layers,
        .rows_together = first->is_plain ? 0 : sb_min(first->block_height, first->type.height),
        .arrangement = sb_hyperstack_arrangement(&tiff->stack),
        .decode = decode,
        .check = check_later_pages,
        .close = close_image,
    };
    tiff->image.type.layers = (int)layers;
    return &tiff->image;
}
