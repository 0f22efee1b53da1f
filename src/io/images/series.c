#include "src/io/images/series.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>

#include "src/base/allocation.h"
#include "src/base/error.h"
#include "src/io/images/lsm.h"

enum { MOST_CHANNELS = 1 << 16, SERIES_TO_LIST = 12, MOST_PAGE_TYPES = 1024 };

void sb_free_series(struct sb_series *series)
{
    free(series->planes);
    free(series->choices);
    free(series->arrangement);
    free(series->warning);
    *series = (struct sb_series){0};
}

void sb_offer_series(struct sb_series *series, int index, const char *format, ...)
{
    struct sb_text line = {"..."};
    if (series->count < SERIES_TO_LIST) {
        int length = snprintf(line.text, sizeof line.text, "%d is ", index);
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(line.text + length, sizeof line.text - length, format, arguments);
        va_end(arguments);
    }
    if (series->count++ > SERIES_TO_LIST)
        return;
    char *before = series->choices;
    series->choices = sb_format("%s%s%s", before ? before : "", before ? "; " : "", line.text);
    free(before);
}

void sb_choose_series(struct sb_series *series, const char *path, int wanted)
{
    if (series->count > 1 && wanted == SB_NO_SERIES)
        sb_refuse("%s: has %d series (%s); choose one with --series", path, series->count,
                  series->choices);
    if (series->count > 1 && wanted >= series->count)
        sb_refuse("--series %d: %s has only the series 0 to %d", wanted, path, series->count - 1);
    series->index = series->count > 1 && wanted > 0 ? wanted : 0;
}

void sb_add_plane(struct sb_series *series, int64_t count, const struct sb_page *page)
{
    if (count == 0)
        series->first = *page;
    series->planes = sb_grow(series->planes, count, sizeof *series->planes);
    series->planes[count] = page->plane;
    series->has_display_mode[page->display_mode] = true;
}

void sb_end_series(struct sb_series *series, const char *path, int64_t count, int64_t layers)
{
    if (layers * series->first.type.samples > MOST_CHANNELS)
        sb_refuse("%s: has more than %d channels", path, MOST_CHANNELS);
    series->first.type.layers = (int)layers;
    series->frames = count / layers;
}

/* Some of a file's pages. */
struct group {
    const struct sb_page **pages;
    int64_t count;
};

/* All the pages of full resolution that have `type`, which may be NULL for any. */
static struct group gather(const struct sb_scan *scan, const struct sb_frame_type *type)
{
    struct group group = {sb_allocate(scan->count * (int64_t)sizeof(struct sb_page *))};
    for (const struct sb_page *page = scan->pages; page < scan->pages + scan->count; page++) {
        if (!page->is_auxiliary && (!type || sb_same_frame_type(&page->type, type)))
            group.pages[group.count++] = page;
    }
    return group;
}

/* Each type of page makes a series, in the order of their first pages. */
static struct group choose_type(const struct sb_scan *scan, struct sb_series *series, int wanted)
{
    struct group kinds = gather(scan, NULL);
    int64_t counts[MOST_PAGE_TYPES] = {0};
    int types = 0;
    for (int64_t i = 0; i < kinds.count; i++) {
        int type = 0;
        while (type < types && !sb_same_frame_type(&kinds.pages[type]->type, &kinds.pages[i]->type))
            type++;
        if (type == MOST_PAGE_TYPES)
            sb_refuse("%s: has pages of more than %d sizes", scan->path, MOST_PAGE_TYPES);
        if (type == types)
            kinds.pages[types++] = kinds.pages[i];
        counts[type]++;
    }
    for (int type = 0; type < types; type++)
        sb_offer_series(series, type, "%s of %s", sb_count_text(counts[type], "page").text,
                        sb_frame_type_text(&kinds.pages[type]->type).text);
    sb_choose_series(series, scan->path, wanted);
    const struct sb_frame_type *type = &kinds.pages[series->index]->type;
    free(kinds.pages);
    return gather(scan, type);
}

/* Each position of the stage makes a series. */
static struct group choose_position(const struct sb_scan *scan, struct sb_series *series,
                                    int wanted, struct sb_hyperstack *stack)
{
    struct sb_lsm lsm = sb_read_lsm(scan);
    struct group group = gather(scan, &sb_first_page(scan)->type);
    if (group.count != lsm.positions * lsm.times * lsm.slices)
        sb_refuse("%s: is a Zeiss LSM file whose pages differ in size or type", scan->path);
    group.count /= lsm.positions;
    for (int position = 0; position < lsm.positions; position++)
        sb_offer_series(series, position, "a position of %s",
                        sb_count_text(group.count, "frame").text);
    sb_choose_series(series, scan->path, wanted);
    for (int64_t i = 0; i < group.count; i++)
        group.pages[i] = group.pages[series->index * group.count + i];
    *stack = (struct sb_hyperstack){"Zeiss LSM",
                                    "CZT",
                                    {1, lsm.slices, lsm.times},
                                    .names_frames = !lsm.is_line_scan,
                                    .voxel = lsm.voxel};
    return group;
}

static struct sb_hyperstack describe(const struct sb_scan *scan, struct group group)
{
    const struct sb_page *first = group.pages[0];
    if (first->plane.storage == SB_AS_PNG)
        return sb_plain_stack("PNG", 1);
    struct sb_tiff_texts texts = sb_read_tiff_texts(scan, first);
    struct sb_hyperstack stack = sb_parse_description(
        &(struct sb_page_run){scan->path, texts.description, texts.software, group.count,
                              first->type, scan->vendor_tags, scan, group.pages, texts.resolution});
    sb_free_tiff_texts(&texts);
    return stack;
}

static int64_t page_bytes(const struct sb_page *page)
{
    const struct sb_frame_type *type = &page->type;
    return type->height * sb_ceil_div(type->width * type->samples * page->plane.bits, 8);
}

/* A directory's offset has 32 bits, so ImageJ writes only one in a stack of over 4 GB. The other
 * planes follow its pixels. */
static void require_planes_behind(const struct sb_scan *scan, const struct sb_page *first,
                                  int64_t planes)
{
    const struct sb_plane *plane = &first->plane;
    int64_t end = plane->directory > plane->pixels ? plane->directory : scan->size;
    int64_t held = plane->storage == SB_AS_ROWS ? (end - plane->pixels) / page_bytes(first) : 1;
    if (held < planes)
        sb_refuse("%s: the file is cut short: it promises %" PRId64 " images, and holds %" PRId64,
                  scan->path, planes, held);
}

struct sb_series sb_file_series(const struct sb_scan *scan, int wanted)
{
    struct sb_series series = {0};
    struct sb_hyperstack stack;
    bool is_lsm = scan->vendor_tags[SB_LSM_INFO].count > 0;
    struct group group = is_lsm ? choose_position(scan, &series, wanted, &stack)
                                : choose_type(scan, &series, wanted);
    if (!is_lsm)
        stack = describe(scan, group);
    int64_t planes = sb_product(stack.length, 3), layers = sb_hyperstack_length(&stack, 'C');
    bool are_behind = planes > group.count;
    if (are_behind)
        require_planes_behind(scan, group.pages[0], planes);
    else if (!is_lsm)
        sb_require_offsets_fit(scan);

    for (int64_t i = 0; i < planes; i++) {
        int64_t plane = sb_hyperstack_plane(&stack, i / layers, i % layers);
        struct sb_page page = *group.pages[are_behind ? 0 : plane];
        page.plane.pixels += are_behind ? plane * page_bytes(&page) : 0;
        sb_add_plane(&series, i, &page);
    }
    free(group.pages);
    sb_end_series(&series, scan->path, planes, layers);
    series.format = stack.format;
    series.declared_planes = stack.declared_planes;
    series.warning = stack.warning;
    series.arrangement = sb_hyperstack_arrangement(&stack);
    series.grid = sb_hyperstack_grid(&stack);
    return series;
}
