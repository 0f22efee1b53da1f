/* Joins the series of all an input's files, and packs them as sb_open_image() expects. */
#include <inttypes.h>
#include <search.h>
#include <stdlib.h>

#include "src/base/allocation.h"
#include "src/base/error.h"
#include "src/base/tasks.h"
#include "src/io/images/listing.h"
#include "src/io/images/series.h"

static const char *const DISPLAY_WARNINGS[SB_DISPLAY_MODES] = {
    [SB_BY_PALETTE] =
        "has a palette, so its picture shows other values; the stored indices are read",
    [SB_INVERTED] = "is min-is-white, so its picture shows the inverse; the stored values are read",
    [SB_TURNED] = "has an orientation, so its picture is turned or mirrored; it is read as stored",
};

struct indexing {
    const char *name;
    char **paths;
    int wanted;
    struct sb_image_files files;
    struct sb_series *parts; /* For each named file. One without frames is a part of another. */
};

static void scan_file(void *context, int64_t number)
{
    struct indexing *indexing = context;
    struct sb_scan *scan = &indexing->files.scans[number];
    *scan = sb_scan_image(indexing->paths[number], (int32_t)number);
    if (!scan->is_ome)
        indexing->parts[number] = sb_file_series(scan, indexing->wanted);
}

static void add_sets(struct indexing *indexing)
{
    struct sb_image_files *files = &indexing->files;
    for (int64_t i = 0; i < files->named; i++) {
        if (files->scans[i].is_ome && !files->is_taken[i]) {
            indexing->parts[i] = sb_ome_series(files, i, indexing->wanted);
            files->is_taken[i] = false;
        }
    }
    for (int64_t i = 0; i < files->named; i++) {
        if (files->is_taken[i])
            sb_free_series(&indexing->parts[i]);
    }
}

static const struct sb_series *first_part(const struct indexing *indexing)
{
    const struct sb_series *part = indexing->parts;
    while (part->frames == 0 && part < indexing->parts + indexing->files.named - 1)
        part++;
    if (part->frames == 0)
        sb_refuse("%s: the OME descriptions of its files contradict each other", indexing->name);
    return part;
}

static void require_alike(const struct indexing *indexing, const struct sb_series *first)
{
    const char *model = basename(indexing->paths[first - indexing->parts]);
    for (int64_t i = 0; i < indexing->files.named; i++) {
        const struct sb_series *part = &indexing->parts[i];
        if (part->frames > 0 && part->index != first->index && indexing->wanted >= 0)
            sb_refuse("%s: has %d series, and %s has %d", indexing->paths[i], part->count, model,
                      first->count);
        if (part->frames > 0 && !sb_same_frame_type(&part->first.type, &first->first.type))
            sb_refuse("%s: is %s, and the first frame, %s, is %s", indexing->paths[i],
                      sb_frame_type_text(&part->first.type).text, model,
                      sb_frame_type_text(&first->first.type).text);
    }
}

/* Each kind of warning is given once, for the first file that it is true of. */
static void add_warnings(const struct indexing *indexing, int64_t planes, struct sb_index *index)
{
    bool has_warned_of[SB_DISPLAY_MODES] = {false}, has_told = false;
    int64_t declared_planes = 0, expected = 0;
    for (int64_t i = 0; i < indexing->files.named; i++) {
        const struct sb_series *part = &indexing->parts[i];
        for (int display_mode = SB_AS_STORED + 1; display_mode < SB_DISPLAY_MODES; display_mode++) {
            if (part->has_display_mode[display_mode] && !has_warned_of[display_mode])
                sb_add_warning(index, "%s: %s", indexing->paths[i], DISPLAY_WARNINGS[display_mode]);
            has_warned_of[display_mode] |= part->has_display_mode[display_mode];
        }
        if (part->warning && !has_told)
            sb_add_warning(index, "%s: %s", indexing->paths[i], part->warning);
        has_told |= part->warning != NULL;
        declared_planes = sb_max(declared_planes, part->declared_planes);
        expected += sb_max(part->declared_planes, part->frames * part->first.type.layers);
    }
    /* The parts of one recording may each count all of it. */
    if (declared_planes > 0 && declared_planes != planes)
        sb_add_warning(index,
                       "%s: holds %" PRId64 " images, and its description counts %" PRId64
                       "; it seems to be only a part of a recording",
                       indexing->name, planes,
                       declared_planes > planes ? declared_planes : expected);
}

/* A stack that has been saved beside its own frames or parts would double the recording. */
static void warn_of_stack(const struct indexing *indexing, int64_t frames, struct sb_index *index)
{
    int64_t longest = 0, parts = 0, singles = 0;
    for (int64_t i = 0; i < indexing->files.named; i++) {
        longest = indexing->parts[i].frames > indexing->parts[longest].frames ? i : longest;
        parts += indexing->parts[i].frames > 0;
        singles += indexing->parts[i].frames == 1;
    }
    int64_t most = indexing->parts[longest].frames;
    if (most > 1 && (singles > 1 || (parts > 2 && 2 * most == frames)))
        sb_add_warning(index,
                       "%s: has %" PRId64 " of the %" PRId64
                       " frames of %s, and may be a copy of the other files; if so, leave it out "
                       "with a pattern",
                       indexing->paths[longest], most, frames, indexing->name);
}

/* Several stacks may be the times of one volume, or the parts of one. Nothing tells which. */
static struct sb_frame_grid join_grids(const struct indexing *indexing,
                                       const struct sb_series *first, struct sb_index *index)
{
    struct sb_frame_grid grid = first->grid;
    for (int64_t i = first - indexing->parts + 1; i < indexing->files.named; i++) {
        const struct sb_series *part = &indexing->parts[i];
        if (part->frames == 0)
            continue;
        if (grid.axis != 't' || part->grid.axis != 't')
            grid = (struct sb_frame_grid){'q', .voxel = grid.voxel};
        if (part->grid.voxel.seconds != grid.voxel.seconds)
            grid.voxel.seconds = 0;
        if (!sb_same_voxel(&part->grid.voxel, &grid.voxel)) {
            sb_add_warning(index, "%s: has another pixel size than %s, so the size is left unknown",
                           indexing->paths[i], basename(indexing->paths[first - indexing->parts]));
            return (struct sb_frame_grid){'q'};
        }
    }
    return grid;
}

static void pack_layout(const struct indexing *indexing, const struct sb_series *first,
                        int64_t frames, struct sb_index *index)
{
    struct sb_pack *pack = &index->parts[SB_LAYOUT];
    const struct sb_image_files *files = &indexing->files;
    struct sb_image_header header = {first->first.type, frames,
                                     files->count,      first->first.rows_together,
                                     first->count,      join_grids(indexing, first, index)};
    struct sb_text arrangement = {""};
    if (first->arrangement)
        sb_append(&arrangement, "%s%s", first->arrangement,
                  frames > first->frames ? ", in the first file" : "");
    sb_pack(pack, &header, sizeof header);
    sb_pack_text(pack, first->format);
    sb_pack_text(pack, arrangement.text);
    sb_pack_text(pack, first->count > 1 ? first->choices : "");
    for (int64_t i = 0; i < files->count; i++)
        sb_pack_text(pack, files->scans[i].path);
    for (const struct sb_series *part = first; part < indexing->parts + files->named; part++)
        sb_pack(pack, part->planes,
                part->frames * header.type.layers * (int64_t)sizeof *part->planes);
}

static void index_files(struct indexing *indexing, struct sb_index *index)
{
    struct sb_image_files *files = &indexing->files;
    files->scans = sb_allocate(files->named * (int64_t)sizeof *files->scans);
    files->is_taken = sb_allocate(files->named * (int64_t)sizeof *files->is_taken);
    indexing->parts = sb_allocate(files->named * (int64_t)sizeof *indexing->parts);
    sb_run_tasks(files->named, scan_file, indexing);
    add_sets(indexing);

    const struct sb_series *first = first_part(indexing);
    require_alike(indexing, first);
    int64_t frames = 0;
    for (int64_t i = 0; i < files->named; i++)
        frames += indexing->parts[i].frames;
    add_warnings(indexing, frames * first->first.type.layers, index);
    warn_of_stack(indexing, frames, index);
    pack_layout(indexing, first, frames, index);

    tdestroy(files->by_name, free);
    for (int64_t i = 0; i < files->named; i++)
        sb_free_series(&indexing->parts[i]);
    for (int64_t i = 0; i < files->count; i++)
        sb_free_scan(&files->scans[i]);
    free(indexing->parts);
    free(files->is_taken);
    free(files->scans);
}

void sb_index_image(const char *path, bool is_listed, int series, struct sb_index *index)
{
    char *only = sb_format("%s", path);
    struct sb_listing listing = is_listed ? sb_list_images(path) : (struct sb_listing){1, &only};
    for (int64_t i = 0; is_listed && i < listing.count; i++)
        sb_pack_text(&index->parts[SB_FILES], listing.paths[i]);
    int64_t jump = strchr(path, '[') ? 0 : sb_find_jump(&listing);
    if (jump)
        sb_add_warning(index, "%s: the numbers of its files jump from %s to %s; are some missing?",
                       path, basename(listing.paths[jump - 1]), basename(listing.paths[jump]));
    struct sb_image_files files = {
        .count = listing.count, .named = listing.count, .is_listed = is_listed, .index = index};
    index_files(&(struct indexing){path, listing.paths, series, files}, index);
    if (is_listed)
        sb_free_listing(&listing);
    free(only);
}
