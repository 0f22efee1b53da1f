/* Finds the planes of an OME image, in one file or in a set of them. */
#include <inttypes.h>
#include <stdlib.h>

#include "src/base/allocation.h"
#include "src/base/error.h"
#include "src/io/images/ome_set.h"

struct found {
    int64_t frame, layer;
    struct sb_page page;
};

struct findings {
    struct found *list;
    int64_t count;
};

static bool lists_several(const struct sb_ome_set *set)
{
    return set->files->is_listed && !set->is_alone;
}

/* Whether some of an image is in the files that the user has named. Those count as taken. */
static bool take_files(struct sb_ome_set *set, const struct sb_ome_image *image)
{
    bool is_named = false;
    for (int64_t i = 0; i < image->run_count; i++) {
        int64_t number = sb_ome_file_of(set, &image->runs[i], false);
        if (number >= 0 && number < set->files->named)
            is_named = set->files->is_taken[number] = true;
    }
    return is_named;
}

/* Series keep their numbers in the XML, but one file of a set offers only those that it holds. */
static const struct sb_ome_image *choose_image(struct sb_ome_set *set, struct sb_series *series,
                                               int wanted)
{
    int first = -1;
    for (int i = 0; i < set->ome.image_count; i++) {
        const struct sb_ome_image *image = &set->ome.images[i];
        if (!take_files(set, image))
            continue;
        first = first < 0 ? i : first;
        sb_offer_series(series, i, "'%.80s' with %s of %" PRId64 " x %" PRId64, image->name,
                        sb_count_text(sb_product(image->stack.length, 3), "plane").text,
                        image->height, image->width);
    }
    if (wanted >= 0)
        series->count = (int)set->ome.image_count;
    sb_choose_series(series, set->path, wanted);
    series->index = wanted < 0 ? first : series->index;
    return &set->ome.images[series->index];
}

static SB_NORETURN void refuse_runs(const struct sb_ome_set *set)
{
    sb_refuse("%s: its OME description is damaged at TiffData", set->path);
}

/* A run ends where the image does, or its file. */
static void find_run(const struct sb_ome_set *set, const struct sb_hyperstack *stack,
                     const struct sb_ome_run *run, const struct sb_scan *scan,
                     struct findings *findings)
{
    int64_t plane = 0;
    for (int i = 2; i >= 0; i--) {
        if (run->first[i] >= stack->length[i])
            refuse_runs(set);
        plane = plane * stack->length[i] + run->first[i];
    }
    int64_t count =
        sb_min(run->count < 0 ? scan->count : run->count, sb_product(stack->length, 3) - plane);
    if (run->page > 0 && run->page < scan->count && scan->pages[run->page].is_auxiliary)
        return;
    for (int64_t i = 0, page = run->page; i < count && page < scan->count; page++) {
        if (scan->pages[page].is_auxiliary)
            continue;
        struct found found = {.page = scan->pages[page]};
        found.frame = sb_hyperstack_frame(stack, plane + i++, &found.layer);
        findings->list = sb_grow(findings->list, findings->count, sizeof found);
        findings->list[findings->count++] = found;
    }
}

static int order_of(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

static int compare_places(const void *left, const void *right)
{
    const struct found *a = left, *b = right;
    return a->frame != b->frame ? order_of(a->frame, b->frame) : order_of(a->layer, b->layer);
}

static int compare_pages(const void *left, const void *right)
{
    const struct sb_plane *a = &((const struct found *)left)->page.plane;
    const struct sb_plane *b = &((const struct found *)right)->page.plane;
    return a->file != b->file ? order_of(a->file, b->file) : order_of(a->page, b->page);
}

static void sort_distinct(const struct sb_ome_set *set, struct findings *findings,
                          int (*compare)(const void *, const void *))
{
    qsort(findings->list, findings->count, sizeof *findings->list, compare);
    for (int64_t i = 1; i < findings->count; i++) {
        if (compare(&findings->list[i - 1], &findings->list[i]) == 0)
            refuse_runs(set);
    }
}

/* Returns the planes that the files have, in the order of the frames. Sets `stack` to count the
 * channels as planes. */
static struct findings find_planes(struct sb_ome_set *set, const struct sb_ome_image *image,
                                   struct sb_hyperstack *stack)
{
    int64_t *numbers = sb_allocate(image->run_count * (int64_t)sizeof *numbers);
    int samples = 0;
    for (int64_t i = 0; i < image->run_count; i++) {
        numbers[i] = sb_ome_file_of(set, &image->runs[i], true);
        if (numbers[i] < 0)
            continue;
        const struct sb_scan *scan = &set->files->scans[numbers[i]];
        if (samples == 0 && image->runs[i].page < scan->count)
            samples = scan->pages[image->runs[i].page].type.samples;
    }
    int64_t pages = set->is_alone ? set->files->scans[set->own].count : set->files->pages;
    int64_t *channels = &stack->length[strchr(stack->order, 'C') - stack->order];
    *channels = sb_ceil_div(*channels, sb_max(1, samples));

    struct findings findings = {0};
    for (int64_t i = 0; i < image->run_count; i++) {
        if (numbers[i] >= 0)
            find_run(set, stack, &image->runs[i], &set->files->scans[numbers[i]], &findings);
        if (findings.count > pages)
            refuse_runs(set);
    }
    free(numbers);
    if (findings.count == 0)
        sb_refuse("%s: has no plane of the OME series '%s'", set->path, image->name);
    sort_distinct(set, &findings, compare_pages);
    sort_distinct(set, &findings, compare_places);
    return findings;
}

/* A folder or a pattern may have only some channels, but all frames must have the same ones. Only
 * the last may lack some, as when a recording was stopped, and it is left out. Returns the layers.
 */
static int64_t keep_whole_frames(const struct sb_ome_set *set, const struct sb_hyperstack *stack,
                                 struct findings *findings)
{
    const struct found *list = findings->list;
    int64_t layers = 1;
    while (layers < findings->count && list[layers].frame == list[0].frame)
        layers++;
    bool are_alike = lists_several(set) || layers == sb_hyperstack_length(stack, 'C');
    int64_t whole = findings->count - findings->count % layers;
    for (int64_t i = 0; are_alike && i < whole; i++)
        are_alike =
            list[i].layer == list[i % layers].layer && list[i].frame == list[i - i % layers].frame;
    if (!are_alike)
        sb_refuse("%s: its OME description has %s, and the %" PRId64
                  " that are there do not make frames with the same channels",
                  set->path, sb_count_text(sb_product(stack->length, 3), "plane").text,
                  findings->count);
    findings->count = whole;
    return layers;
}

static int64_t full_pages(const struct sb_scan *scan)
{
    int64_t count = 0;
    for (int64_t i = 0; i < scan->count; i++)
        count += !scan->pages[i].is_auxiliary;
    return count;
}

static void add_frames(const struct sb_ome_set *set, const struct findings *findings,
                       struct sb_series *series)
{
    for (int64_t i = 0; i < findings->count; i++) {
        const struct sb_page *page = &findings->list[i].page;
        const struct sb_scan *scan = &set->files->scans[page->plane.file];
        sb_require_offsets_fit(scan);
        sb_add_plane(series, i, page);
        if (!sb_same_frame_type(&page->type, &series->first.type))
            sb_refuse("%s: page %" PRId32 " is %s, and the first of its OME series is %s",
                      scan->path, page->plane.page, sb_frame_type_text(&page->type).text,
                      sb_frame_type_text(&series->first.type).text);
    }
}

static bool have_a_file_each(const struct sb_ome_set *set, const struct findings *findings)
{
    for (int64_t i = 0; i < findings->count; i++) {
        if (set->files->scans[findings->list[i].page.plane.file].count > 1)
            return false;
    }
    return true;
}

/* Whether the frames follow each other as in the description, from its first one on. */
static bool are_first_frames(const struct findings *findings, int64_t layers)
{
    bool are_first = true;
    for (int64_t i = 0; i < findings->count; i++)
        are_first &= findings->list[i].frame == i / layers;
    return are_first;
}

static struct sb_series assemble(struct sb_ome_set *set, int wanted)
{
    struct sb_series series = {0};
    const struct sb_ome_image *image = choose_image(set, &series, wanted);
    struct sb_hyperstack stack = image->stack;
    struct findings findings = find_planes(set, image, &stack);
    int64_t found = findings.count, layers = keep_whole_frames(set, &stack, &findings);
    int64_t planes = sb_product(stack.length, 3);
    bool is_chosen = lists_several(set) && !set->lacks_file;
    /* Where each frame has a file of its own, the names give the order, as in any folder. */
    bool go_by_names = layers == 1 && lists_several(set) && have_a_file_each(set, &findings);
    if (go_by_names)
        sort_distinct(set, &findings, compare_pages);

    add_frames(set, &findings, &series);
    sb_end_series(&series, set->path, findings.count, layers);
    series.format = stack.format;
    if (findings.count < (is_chosen ? found : planes))
        series.declared_planes = planes;
    if (findings.count == planes && !go_by_names)
        series.arrangement = sb_hyperstack_arrangement(&stack);
    stack.names_frames = are_first_frames(&findings, layers);
    series.grid = sb_hyperstack_grid(&stack);
    int64_t pages = full_pages(&set->files->scans[set->own]);
    if (layers > 1 && findings.list[layers - 1].layer >= layers)
        series.warning = sb_format("is in an OME set of which only some channels are given, and "
                                   "--channel counts only those");
    if (set->is_alone && set->ome.image_count == 1 && pages > found)
        series.warning = sb_format("has %s, of which its OME description names %" PRId64
                                   "; the others are left out",
                                   sb_count_text(pages, "page").text, found);
    free(findings.list);
    return series;
}

/* Adds the page of each listed file of an image. Returns false if a file has more than one, or if
 * they differ in channel or type. */
static bool find_single_planes(struct sb_ome_set *set, const struct sb_ome_image *image,
                               struct findings *findings)
{
    int64_t axis = strchr(image->stack.order, 'C') - image->stack.order;
    for (int64_t i = 0; i < image->run_count; i++) {
        int64_t number = sb_ome_file_of(set, &image->runs[i], false);
        if (number < 0)
            continue;
        const struct sb_scan *scan = &set->files->scans[number];
        struct found found = {.layer = image->runs[i].first[axis], .page = scan->pages[0]};
        findings->list = sb_grow(findings->list, findings->count, sizeof found);
        findings->list[findings->count++] = found;
        if (scan->count > 1 || image->runs[i].page > 0 || found.layer != findings->list[0].layer ||
            !sb_same_frame_type(&found.page.type, &findings->list[0].page.type))
            return false;
    }
    return true;
}

/* Prairie View makes a series of each cycle of a recording. So single planes of one channel are
 * frames, as in any folder, even if they are of several series. Other files give no frames. */
static struct sb_series join_series(struct sb_ome_set *set)
{
    struct sb_series series = {.format = set->ome.images[0].stack.format, .count = 1};
    struct findings findings = {0};
    int joined = 0;
    bool are_single = true;
    for (int64_t i = 0; are_single && i < set->ome.image_count; i++) {
        joined += take_files(set, &set->ome.images[i]);
        are_single = find_single_planes(set, &set->ome.images[i], &findings);
    }
    if (are_single && joined > 1) {
        sort_distinct(set, &findings, compare_pages);
        add_frames(set, &findings, &series);
        sb_end_series(&series, set->path, findings.count, 1);
        series.grid = (struct sb_frame_grid){'q'};
        series.warning = sb_format("is read with the files of %d OME series, in the order of their "
                                   "names; --series chooses one",
                                   joined);
    }
    free(findings.list);
    return series;
}

static bool names_own_file(struct sb_ome_set *set)
{
    for (int64_t i = 0; i < set->ome.image_count; i++) {
        for (int64_t j = 0; j < set->ome.images[i].run_count; j++) {
            if (sb_ome_file_of(set, &set->ome.images[i].runs[j], false) == set->own)
                return true;
        }
    }
    return false;
}

static SB_NORETURN void refuse_unplaced(const struct sb_ome_set *set)
{
    const struct sb_ome *ome = &set->ome;
    if (ome->damage)
        sb_refuse("%s: its OME description is damaged %s", set->path, ome->damage);
    if (ome->image_count > 0)
        sb_refuse("%s: its OME description names only other files; has it been renamed?",
                  set->path);
    if (ome->companion)
        sb_refuse("%s: is one file of an OME set that is described elsewhere, in %s, which is "
                  "missing",
                  set->path, ome->companion);
    sb_refuse("%s: is one file of an OME set that is described elsewhere", set->path);
}

/* A listed file of one page is a frame, even if its description does not say which. */
static struct sb_series loose_plane(const struct sb_ome_set *set, int wanted)
{
    const struct sb_ome *ome = &set->ome;
    struct sb_series series = sb_file_series(&set->files->scans[set->own], wanted);
    int64_t channels = ome->image_count ? sb_hyperstack_length(&ome->images[0].stack, 'C') : 0;
    if (ome->damage && !series.warning)
        series.warning = sb_format(
            "its OME description is damaged %s; each file is read as a frame", ome->damage);
    if (channels > series.first.type.samples && !series.warning)
        series.warning = sb_format("is one plane of an OME image of %" PRId64 " channels, and does "
                                   "not say which; each file is read as a frame",
                                   channels);
    return series;
}

struct sb_series sb_ome_series(struct sb_image_files *files, int64_t number, int wanted)
{
    struct sb_ome_set set = sb_read_ome_set(files, number);
    struct sb_series series = {0};
    bool is_placed = names_own_file(&set);
    if (files->is_listed && full_pages(&files->scans[number]) == 1 && (set.is_alone || !is_placed))
        series = loose_plane(&set, wanted);
    else if (!is_placed)
        refuse_unplaced(&set);
    else if (lists_several(&set) && wanted == SB_NO_SERIES)
        series = join_series(&set);
    if (series.frames == 0)
        series = assemble(&set, wanted);
    sb_free_ome(&set.ome);
    return series;
}
