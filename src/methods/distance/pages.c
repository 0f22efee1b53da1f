#include "src/methods/distance/pages.h"

#include <stddef.h>

#include "mpi/array/paging.h"

/* Such a page has enough lines to keep the kernels' time near that of the copies. */
#define PAGE_BYTES (64 * SB_MIB)

/* The scratch of a pass is less than this part of its squares, apart from its alignment. */
enum { SCRATCH_SHARE = 8, SCRATCH_PADDING = 512 };

static int64_t scratch_bytes(int64_t page_bytes)
{
    return page_bytes / SCRATCH_SHARE + SCRATCH_PADDING;
}

int64_t sb_paging_device_bytes(int64_t page_bytes)
{
    return page_bytes > 0 ? 2 * page_bytes + scratch_bytes(page_bytes) : 0;
}

int64_t sb_paging_host_bytes(int64_t page_bytes)
{
    return 2 * page_bytes;
}

int64_t sb_choose_page_bytes(int64_t line_bytes, int64_t array_bytes, int64_t device_bytes)
{
    int64_t bytes = sb_max(line_bytes, sb_min(PAGE_BYTES, array_bytes));
    while (bytes > line_bytes && sb_paging_device_bytes(bytes) > device_bytes)
        bytes = sb_max(line_bytes, bytes / 2);
    return sb_paging_device_bytes(bytes) <= device_bytes ? bytes : 0;
}

struct sb_pages sb_allocate_pages(struct sb_owner *owner, const struct sb_device *device,
                                  int64_t page_bytes)
{
    return (struct sb_pages){
        .device = device,
        .bytes = page_bytes,
        .from = sb_own_memory(owner, device, page_bytes),
        .to = sb_own_memory(owner, device, page_bytes),
        .scratch = sb_own_memory(owner, device, scratch_bytes(page_bytes)),
        .pinned = {sb_own_pinned(owner, device, page_bytes),
                   sb_own_pinned(owner, device, page_bytes)},
    };
}

/* Whole sheets of `[length][inner]`, or some of the lines of one sheet. */
struct page {
    struct sb_range outer, inner;
};

struct paged_pass {
    const struct sb_pages *pages;
    const struct sb_distance_pass *pass;
    int64_t sheets, lines; /* The most that a page has along `outer`, and along `inner`. */
};

static struct page page_at(const struct paged_pass *paged, int64_t index)
{
    const struct sb_distance_pass *pass = paged->pass;
    int64_t across = sb_ceil_div(pass->inner, paged->lines);
    int64_t sheet = index / across * paged->sheets, line = index % across * paged->lines;
    return (struct page){{sheet, sb_min(paged->sheets, pass->outer - sheet)},
                         {line, sb_min(paged->lines, pass->inner - line)}};
}

/* From one of the pass's arrays, whose elements have `bytes`, into a buffer without gaps. */
static struct sb_copy gathering(const struct sb_distance_pass *pass, struct page page,
                                const void *array, int64_t bytes)
{
    int64_t first = page.outer.first * pass->length * pass->inner + page.inner.first;
    int64_t width = page.inner.count * bytes, height = page.outer.count * pass->length;
    char *from = (char *)array + first * bytes;
    if (page.inner.count == pass->inner)
        return (struct sb_copy){NULL, 0, from, 0, width * height, 1};
    return (struct sb_copy){NULL, width, from, pass->inner * bytes, width, height};
}

static struct sb_page_copies locate_page(void *context, int64_t index)
{
    const struct paged_pass *paged = context;
    const struct sb_distance_pass *pass = paged->pass;
    struct page page = page_at(paged, index);
    return (struct sb_page_copies){gathering(pass, page, pass->from, sb_bytes_read(pass)),
                                   gathering(pass, page, pass->to, sb_bytes_written(pass))};
}

static void run_page(void *context, int64_t index)
{
    const struct paged_pass *paged = context;
    struct page page = page_at(paged, index);
    struct sb_distance_pass part = *paged->pass;
    part.from = paged->pages->from;
    part.to = paged->pages->to;
    part.outer = page.outer.count;
    part.inner = page.inner.count;
    sb_run_distance_pass(paged->pages->device, &part, paged->pages->scratch);
}

void sb_run_paged_pass(const struct sb_pages *pages, const struct sb_distance_pass *pass)
{
    if (pass->outer * pass->inner == 0)
        return;
    int64_t line_bytes = pass->length * sb_max(sb_bytes_read(pass), sb_bytes_written(pass));
    int64_t lines = pages->bytes / line_bytes;
    struct paged_pass paged = {pages, pass, sb_max(1, lines / pass->inner), lines};
    sb_run_pages(&(struct sb_paging){
        .device = pages->device,
        .input = pages->from,
        .result = pages->to,
        .pinned = {pages->pinned[0], pages->pinned[1]},
        .pages = sb_ceil_div(pass->outer, paged.sheets) * sb_ceil_div(pass->inner, lines),
        .locate = locate_page,
        .work = run_page,
        .context = &paged,
    });
}
