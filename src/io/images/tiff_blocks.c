/* Reads a crop of a page's pixels from its strips or tiles. */
#include <stdlib.h>

#include "src/base/allocation.h"
#include "src/io/images/tiff_page.h"

/* No codec shrinks a large block further. A header that says otherwise gets no memory. */
enum { BEST_RATIO = 1 << 16, SMALL_BLOCK = 16 * SB_MIB };

static int64_t block_bytes(const struct sb_tiff_page *page, int64_t block)
{
    int64_t top = block / page->across % page->down * page->block_height;
    int64_t rows = sb_min(page->block_height, page->type.height - top);
    return (page->is_tiled ? page->block_height : rows) * page->row_bytes;
}

/* Refuses a block that is not in the file. */
static struct sb_range find_block(const struct sb_tiff_page *page, int64_t block)
{
    uint64_t bytes = block_bytes(page, block);
    if (!page->handle)
        return (struct sb_range){page->plane.pixels, (int64_t)bytes};

    uint64_t offset = TIFFGetStrileOffset(page->handle, (uint32_t)block);
    uint64_t stored = TIFFGetStrileByteCount(page->handle, (uint32_t)block);
    if (page->plane.is_lsm && page->plane.pixels)
        offset = page->plane.pixels + (uint32_t)(offset - (uint64_t)page->plane.pixels);
    /* LZW makes no block more than half as long again. The decoder stops where the block ends. */
    if (page->plane.is_lsm && !page->is_plain && sb_raw_holds(page->file, offset, 0))
        stored = sb_min(2 * (int64_t)bytes + SB_KIB, page->file->size - (int64_t)offset);
    if (offset == 0 || stored == 0 ||
        !sb_raw_holds(page->file, offset, page->is_plain ? bytes : stored))
        sb_refuse_tiff_page(page, "is cut short or damaged: pixels of its %s are not in the file",
                            sb_frame_type_text(&page->type).text);
    if (page->is_plain ? stored < bytes : bytes > SMALL_BLOCK && bytes / BEST_RATIO > stored)
        sb_refuse_tiff_page(page, "is damaged: it has too few bytes for %s",
                            sb_frame_type_text(&page->type).text);
    return (struct sb_range){(int64_t)offset, (int64_t)stored};
}

static int64_t block_offset(const struct sb_tiff_page *page, int64_t block)
{
    return find_block(page, block).first;
}

void sb_check_tiff_blocks(const struct sb_tiff_page *page)
{
    for (int64_t block = 0; block < page->planes * page->down * page->across; block++)
        block_offset(page, block);
}

/* How many plain strips from `first` on follow each other in the file, up to `most`. */
static int64_t strips_in_a_row(const struct sb_tiff_page *page, int64_t first, int64_t most)
{
    int64_t count = 1, end = block_offset(page, first) + block_bytes(page, first);
    for (; count < most && block_offset(page, first + count) == end; count++)
        end += block_bytes(page, first + count);
    return count;
}

int64_t sb_tiff_pixels_offset(const struct sb_tiff_page *page)
{
    bool in_one_piece = page->is_plain && !page->is_tiled && page->planes == 1 &&
                        strips_in_a_row(page, 0, page->down) == page->down;
    return in_one_piece ? block_offset(page, 0) : 0;
}

/* The part of a crop that is read at once, from one block or from a run of plain strips. */
struct piece {
    int64_t block, top, left;      /* Where the block starts in the page. */
    struct sb_range rows, columns; /* Counted among those of the crop. */
    struct sb_range samples;
};

struct reading {
    struct sb_tiff_page *page;
    struct sb_crop crop;
    char *to, *scratch;
    int64_t room;
};

static char *place_of(const struct reading *reading, int64_t sample, int64_t row, int64_t column)
{
    const struct sb_crop *crop = &reading->crop;
    int64_t line = (sample - crop->channels.first) * crop->rows.count + row;
    return reading->to +
           (line * crop->columns.count + column) * sb_elements[reading->page->type.element].bytes;
}

/* `rows` start with the piece's first. */
static void pick_piece(const struct reading *reading, const struct piece *piece, const char *rows)
{
    const struct sb_tiff_page *page = reading->page;
    const struct sb_crop *crop = &reading->crop;
    int64_t together = page->type.samples / page->planes;
    int64_t left = sb_slice_at(crop->columns, piece->columns.first) - piece->left;
    for (int64_t i = 0; i < piece->rows.count; i++) {
        for (int64_t j = 0; j < piece->samples.count; j++) {
            int64_t sample = piece->samples.first + j;
            struct sb_slice samples = {left * together + sample % together,
                                       crop->columns.step * together, piece->columns.count};
            sb_pick_samples(rows + i * crop->rows.step * page->row_bytes, page->bits, samples,
                            page->type.element,
                            place_of(reading, sample, piece->rows.first + i, piece->columns.first));
        }
    }
}

static void read_plain(const struct sb_tiff_page *page, struct sb_range bytes, char *to)
{
    int element_bytes = sb_elements[page->type.element].bytes;
    sb_raw_read_bytes(page->file, bytes, to);
    if (page->plane.big_endian != SB_BIG_ENDIAN && page->bits == 8 * element_bytes)
        sb_swap_bytes(page->type.element, to, bytes.count / element_bytes);
}

/* Whether the rows of a block are, byte for byte, rows of the crop. */
static bool rows_match(const struct reading *reading)
{
    const struct sb_tiff_page *page = reading->page;
    return page->planes == page->type.samples && page->across == 1 &&
           page->bits == 8 * sb_elements[page->type.element].bytes &&
           reading->crop.columns.count == page->block_width;
}

static void read_piece(struct reading *reading, const struct piece *piece)
{
    struct sb_tiff_page *page = reading->page;
    struct sb_range stored = find_block(page, piece->block);
    int64_t skipped =
        (sb_slice_at(reading->crop.rows, piece->rows.first) - piece->top) * page->row_bytes;
    int64_t wanted = piece->rows.count * page->row_bytes;
    int64_t bytes = page->is_plain ? wanted : block_bytes(page, piece->block);

    bool direct = bytes == wanted && rows_match(reading);
    if (!direct && bytes > reading->room) {
        reading->scratch = sb_reallocate(reading->scratch, bytes);
        reading->room = bytes;
    }
    char *to =
        direct ? place_of(reading, piece->samples.first, piece->rows.first, 0) : reading->scratch;
    if (page->is_plain)
        read_plain(page, (struct sb_range){stored.first + skipped, bytes}, to);
    else
        sb_decode_tiff_block(page, piece->block, stored, bytes, to);
    if (!direct)
        pick_piece(reading, piece, page->is_plain ? to : to + skipped);
}

/* The rows of the crop, from `first` on, that are best read together with that one. */
static struct sb_range rows_together(const struct reading *reading, int64_t plane, int64_t first)
{
    const struct sb_tiff_page *page = reading->page;
    struct sb_slice rows = reading->crop.rows;
    if (page->is_plain && rows.step > 1)
        return (struct sb_range){first, 1};
    int64_t down = sb_slice_at(rows, first) / page->block_height, blocks = 1;
    int64_t last = sb_slice_at(rows, rows.count - 1) / page->block_height;
    if (page->is_plain && !page->is_tiled)
        blocks = strips_in_a_row(page, plane * page->down + down, last - down + 1);
    return sb_slice_within(
        rows, (struct sb_range){down * page->block_height, blocks * page->block_height});
}

static void read_plane(struct reading *reading, int64_t plane, struct sb_range samples)
{
    const struct sb_tiff_page *page = reading->page;
    const struct sb_crop *crop = &reading->crop;
    struct piece piece = {.samples = samples};
    for (int64_t row = 0; row < crop->rows.count; row += piece.rows.count) {
        int64_t down = sb_slice_at(crop->rows, row) / page->block_height;
        piece.top = down * page->block_height;
        piece.rows = rows_together(reading, plane, row);
        for (int64_t column = 0; column < crop->columns.count; column += piece.columns.count) {
            int64_t across = sb_slice_at(crop->columns, column) / page->block_width;
            piece.left = across * page->block_width;
            piece.columns =
                sb_slice_within(crop->columns, (struct sb_range){piece.left, page->block_width});
            piece.block = (plane * page->down + down) * page->across + across;
            read_piece(reading, &piece);
        }
    }
}

static void read_page(struct sb_tiff_page *page, struct sb_crop crop, void *to)
{
    struct reading reading = {page, crop, to};
    if (page->planes == 1)
        read_plane(&reading, 0, crop.channels);
    for (int64_t i = 0; page->planes > 1 && i < crop.channels.count; i++)
        read_plane(&reading, crop.channels.first + i,
                   (struct sb_range){crop.channels.first + i, 1});
    free(reading.scratch);
}

/* Only the blocks that the crop touches are read. Plain rows in one piece count as one block. */
void sb_decode_tiff(const struct sb_raw_file *file, const struct sb_plane *plane,
                    const struct sb_frame_type *type, struct sb_crop crop, void *to)
{
    struct sb_tiff_page page = {
        file,
        *plane,
        .type = *type,
        .bits = plane->bits,
        .planes = 1,
        .down = 1,
        .across = 1,
        .block_height = type->height,
        .block_width = type->width,
        .row_bytes = sb_ceil_div(type->width * type->samples * plane->bits, 8),
        .is_plain = true,
    };
    if (plane->storage != SB_AS_ROWS)
        sb_open_tiff_page(&page, file, plane);
    if (!sb_same_frame_type(&page.type, type))
        sb_refuse_changed(file->path);
    read_page(&page, crop, to);
    sb_close_tiff_page(&page);
}
