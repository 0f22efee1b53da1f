/* Finds the planes of an OME image, in one file or in a set of them. */
#include <inttypes.h>
#include <search.h>
#include <stdlib.h>
#include <unistd.h>

#include "src/io/images/ome_xml.h"
#include "src/io/images/series.h"

enum { LARGEST_COMPANION = SB_GIB };

struct set {
    struct sb_image_files *files;
    int64_t own; /* The file that has led to the set. */
    const char *path;
    struct sb_ome ome;
    char *uuid;      /* That file's. */
    bool is_alone;   /* The XML names no second file. */
    bool lacks_file; /* The chosen image needs one that is not on the disk. */
};

struct found {
    int64_t frame, layer;
    struct sb_page page;
};

struct findings {
    struct found *list;
    int64_t count;
};

static char *beside(const char *path, const char *name)
{
    return sb_format("%.*s%s", name[0] == '/' ? 0 : (int)(basename(path) - path), path, name);
}

static char *description_of(const struct sb_scan *scan)
{
    struct sb_tiff_texts texts = sb_read_tiff_texts(scan, sb_first_page(scan));
    free(texts.software);
    return texts.description;
}

/* A companion is a file of XML, or another OME-TIFF. */
static char *read_companion(const char *path)
{
    struct sb_raw_file file = sb_raw_open(path);
    struct sb_file_start start = sb_raw_start(&file);
    char *xml = NULL;
    if (sb_is_tiff(&start)) {
        struct sb_scan scan = sb_scan_image(path, 0);
        xml = description_of(&scan);
        sb_free_scan(&scan);
    } else {
        struct sb_range bytes = {0, sb_min(file.size, LARGEST_COMPANION)};
        xml = sb_allocate(bytes.count + 1);
        sb_raw_read_bytes(&file, bytes, xml);
    }
    sb_raw_close(&file);
    return xml;
}

static bool names_one_file(const struct sb_ome *ome)
{
    const char *name = NULL;
    for (const struct sb_ome_image *image = ome->images; image < ome->images + ome->image_count;
         image++) {
        for (const struct sb_ome_run *run = image->runs; run < image->runs + image->run_count;
             run++) {
            if (name && strcmp(name, run->file ? run->file : "") != 0)
                return false;
            name = run->file ? run->file : "";
        }
    }
    return true;
}

/* Leaves the set without images if they are described in a file that is absent. */
static void read_xml(struct set *set)
{
    char *xml = description_of(&set->files->scans[set->own]);
    set->ome = sb_parse_ome(set->path, xml);
    free(xml);
    set->uuid = set->ome.uuid;
    set->ome.uuid = NULL;
    char *companion = set->ome.image_count == 0 && set->ome.companion
                          ? beside(set->path, set->ome.companion)
                          : NULL;
    if (companion && access(companion, F_OK) == 0) {
        sb_pack_text(&set->files->index->parts[SB_FILES], companion);
        sb_free_ome(&set->ome);
        xml = read_companion(companion);
        set->ome = sb_parse_ome(companion, xml);
        free(xml);
    }
    free(companion);
    set->is_alone = set->ome.image_count > 0 && names_one_file(&set->ome);
}

struct known_file {
    const char *path;
    int64_t number;
};

static int compare_entries(const void *a, const void *b)
{
    return strcmp(((const struct known_file *)a)->path, ((const struct known_file *)b)->path);
}

static void enter_file(struct sb_image_files *files, int64_t number)
{
    struct known_file *entry = sb_allocate(sizeof *entry);
    *entry = (struct known_file){files->scans[number].path, number};
    if (*(struct known_file **)tsearch(entry, &files->by_path, compare_entries) != entry)
        free(entry);
}

static int64_t add_file(struct sb_image_files *files, const char *path)
{
    struct sb_scan scan = sb_scan_image(path, (int32_t)files->count);
    files->scans = sb_reallocate(files->scans, (files->count + 1) * (int64_t)sizeof scan);
    files->scans[files->count] = scan;
    enter_file(files, files->count);
    sb_pack_text(&files->index->parts[SB_FILES], path);
    return files->count++;
}

/* The number of a run's file, or -1 if it is not among the files. A file that has been renamed is
 * known by its UUID, or by being the only one. */
static int64_t file_of(struct set *set, const struct sb_ome_run *run, bool is_needed)
{
    struct sb_image_files *files = set->files;
    if (set->is_alone || (run->uuid && set->uuid && strstr(run->uuid, set->uuid)))
        return set->own;
    if (!run->file)
        return run->uuid ? -1 : set->own;
    for (int64_t i = 0, count = files->by_path ? 0 : files->count; i < count; i++)
        enter_file(files, i);

    char *path = beside(set->path, run->file);
    struct known_file **entry = tfind(&(struct known_file){path}, &files->by_path, compare_entries);
    int64_t number = entry ? (*entry)->number : -1;
    if (number < 0 && is_needed && !set->lacks_file)
        set->lacks_file = access(path, F_OK) != 0;
    if (number < 0 && is_needed && !files->is_listed && set->lacks_file)
        sb_refuse("%s: is one file of an OME set, of which %s is missing; give a folder or a "
                  "pattern to read those that are there",
                  set->path, path);
    if (number < 0 && is_needed && !files->is_listed)
        number = add_file(files, path);
    free(path);
    return number;
}

/* Whether some of an image is in the files that the user has named. Those count as taken. */
static bool take_files(struct set *set, const struct sb_ome_image *image)
{
    bool is_named = false;
    for (int64_t i = 0; i < image->run_count; i++) {
        int64_t number = file_of(set, &image->runs[i], false);
        if (number >= 0 && number < set->files->named)
            is_named = set->files->is_taken[number] = true;
    }
    return is_named;
}

/* Series keep their numbers in the XML, but one file of a set offers only those that it holds. */
static const struct sb_ome_image *choose_image(struct set *set, struct sb_series *series,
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
    if (first < 0)
        sb_refuse("%s: its OME description names only other files; has it been renamed?",
                  set->path);
    if (wanted >= 0)
        series->count = (int)set->ome.image_count;
    sb_choose_series(series, set->path, wanted);
    series->index = wanted < 0 ? first : series->index;
    return &set->ome.images[series->index];
}

static SB_NORETURN void refuse_runs(const struct set *set)
{
    sb_refuse("%s: its OME description is damaged at TiffData", set->path);
}

/* A run ends where the image does, or its file. */
static void find_run(const struct set *set, const struct sb_hyperstack *stack,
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
    if (run->page > 0 && run->page < scan->count && scan->pages[run->page].is_lesser)
        return;
    for (int64_t i = 0, page = run->page; i < count && page < scan->count; page++) {
        if (scan->pages[page].is_lesser)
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

static void sort_distinct(const struct set *set, struct findings *findings,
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
static struct findings find_planes(struct set *set, const struct sb_ome_image *image,
                                   struct sb_hyperstack *stack)
{
    int64_t *numbers = sb_allocate(image->run_count * (int64_t)sizeof *numbers);
    int samples = 0;
    for (int64_t i = 0; i < image->run_count; i++) {
        numbers[i] = file_of(set, &image->runs[i], true);
        if (numbers[i] < 0)
            continue;
        const struct sb_scan *scan = &set->files->scans[numbers[i]];
        if (samples == 0 && image->runs[i].page < scan->count)
            samples = scan->pages[image->runs[i].page].type.samples;
    }
    int64_t pages = set->files->scans[set->own].count;
    for (int64_t i = 0; !set->is_alone && i < set->files->count; i++)
        pages += set->files->scans[i].count;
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

/* A pattern may have chosen some channels, but all frames must have the same ones. Only the last
 * may lack some, as when a recording was stopped, and it is left out. Returns the layers. */
static int64_t keep_whole_frames(const struct set *set, const struct sb_hyperstack *stack,
                                 struct findings *findings)
{
    const struct found *list = findings->list;
    int64_t layers = 1;
    while (layers < findings->count && list[layers].frame == list[0].frame)
        layers++;
    bool is_chosen = set->files->is_listed && !set->is_alone && !set->lacks_file;
    bool are_alike = is_chosen || layers == sb_hyperstack_length(stack, 'C');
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
        count += !scan->pages[i].is_lesser;
    return count;
}

static void add_frames(const struct set *set, const struct findings *findings,
                       struct sb_series *series)
{
    for (int64_t i = 0; i < findings->count; i++) {
        const struct sb_page *page = &findings->list[i].page;
        const struct sb_scan *scan = &set->files->scans[page->plane.file];
        sb_require_reach(scan);
        sb_add_plane(series, i, page);
        if (!sb_same_frame_type(&page->type, &series->first.type))
            sb_refuse("%s: page %" PRId32 " is %s, and the first of its OME series is %s",
                      scan->path, page->plane.page, sb_frame_type_text(&page->type).text,
                      sb_frame_type_text(&series->first.type).text);
    }
}

static struct sb_series assemble(struct set *set, int wanted)
{
    struct sb_series series = {0};
    const struct sb_ome_image *image = choose_image(set, &series, wanted);
    struct sb_hyperstack stack = image->stack;
    struct findings findings = find_planes(set, image, &stack);
    int64_t found = findings.count, layers = keep_whole_frames(set, &stack, &findings);
    int64_t planes = sb_product(stack.length, 3), pages = 0;
    bool is_chosen = set->files->is_listed && !set->is_alone && !set->lacks_file;
    for (int64_t i = 0; i < findings.count && is_chosen; i++)
        pages += set->files->scans[findings.list[i].page.plane.file].count == 1;
    /* Where each frame has a file of its own, the names give the order, as in any folder. */
    bool go_by_names = layers == 1 && pages == findings.count;
    if (go_by_names)
        sort_distinct(set, &findings, compare_pages);

    add_frames(set, &findings, &series);
    sb_end_series(&series, set->path, findings.count, layers);
    series.format = stack.format;
    if (findings.count < (is_chosen ? found : planes))
        series.promised = planes;
    if (findings.count == planes && !go_by_names)
        series.arrangement = sb_hyperstack_arrangement(&stack);
    pages = full_pages(&set->files->scans[set->own]);
    if (set->is_alone && set->ome.image_count == 1 && pages > found)
        series.warning = sb_format("has %s, of which its OME description names %" PRId64
                                   "; the others are left out",
                                   sb_count_text(pages, "page").text, found);
    free(findings.list);
    return series;
}

/* Some programs give each file of a folder the description of the whole, without naming files. */
static bool is_loose_plane(const struct set *set)
{
    const struct sb_scan *scan = &set->files->scans[set->own];
    return set->files->is_listed && full_pages(scan) == 1 &&
           (set->is_alone || set->ome.image_count == 0);
}

static struct sb_series loose_plane(const struct set *set, int wanted)
{
    const struct sb_scan *scan = &set->files->scans[set->own];
    struct sb_series series = sb_file_series(scan, wanted);
    int64_t channels = set->is_alone ? sb_hyperstack_length(&set->ome.images[0].stack, 'C') : 0;
    if (channels > series.first.type.samples && !series.warning)
        series.warning = sb_format("is one plane of an OME image of %" PRId64 " channels, and does "
                                   "not say which; each file is read as a frame",
                                   channels);
    return series;
}

struct sb_series sb_ome_series(struct sb_image_files *files, int64_t number, int wanted)
{
    struct set set = {files, number, files->scans[number].path};
    read_xml(&set);
    if (set.ome.image_count == 0 && !is_loose_plane(&set))
        sb_refuse("%s: is one file of an OME set that is described elsewhere%s%s%s", set.path,
                  set.ome.companion ? ", in " : "", set.ome.companion ? set.ome.companion : "",
                  set.ome.companion ? ", which is missing" : "");
    struct sb_series series =
        is_loose_plane(&set) ? loose_plane(&set, wanted) : assemble(&set, wanted);
    sb_free_ome(&set.ome);
    free(set.uuid);
    return series;
}
