#include "src/io/hdf5/sources.h"

#include <inttypes.h>
#include <search.h>
#include <stdlib.h>
#include <unistd.h>

#include "src/base/allocation.h"
#include "src/io/base/paths.h"
#include "src/io/hdf5/dataset.h"
#include "src/io/hdf5/mapping.h"
#include "src/io/hdf5/virtual.h"

enum {
    DEEPEST = 32,
    LATER_SOURCES_TO_TRY = 16,
    SPARE_DESCRIPTORS = 128,
    MAPPING_BYTES = 26 * SB_KIB, /* That HDF5 1.10 holds while a virtual dataset is surveyed. */
};

/* A dataset that a mapping names. */
struct source {
    char *title;   /* Its path and its name. */
    char *problem; /* To follow the title in a message; NULL if it can be read. */
    int64_t whole; /* How many indices of the first axis come before any problem. */
    bool is_being_visited;
    struct sb_shape shape, chunk;
};

struct walk {
    struct sb_index *index;
    struct sb_file_watcher watcher;
    void *files, *sources; /* Trees of tsearch(). */
    int64_t file_count;
    int depth;
    bool needs_library, has_warned;
};

/* The visit of one dataset. Only the first one of a walk has a survey. */
struct visit {
    struct walk *walk;
    struct sb_hdf5_survey *survey;
    const char *title;
    hid_t dataset, creation;
    char *holder, *problem;
    char *target; /* Of the holder, if that is a symbolic link. */
    struct sb_shape shape;
    int64_t mapped, whole;
};

static int compare_paths(const void *a, const void *b)
{
    return strcmp(a, b);
}

static int compare_sources(const void *a, const void *b)
{
    return strcmp(((const struct source *)a)->title, ((const struct source *)b)->title);
}

static void free_source(void *source)
{
    free(((struct source *)source)->title);
    free(((struct source *)source)->problem);
    free(source);
}

static void see_file(void *context, const char *path)
{
    struct walk *walk = context;
    if (tfind(path, &walk->files, compare_paths))
        return;
    tsearch(sb_format("%s", path), &walk->files, compare_paths);
    sb_pack_text(&walk->index->parts[SB_FILES], path);
    walk->file_count++;
}

/* From index `first` of the first axis to `end`, the dataset cannot be read. */
static void add_gap(struct visit *visit, int64_t first, int64_t end, const char *reason)
{
    if (visit->survey) {
        struct sb_text cause = {""};
        sb_append(&cause, "%s: %s", visit->title, reason);
        sb_add_gap(visit->walk->index, (struct sb_range){first, end - first}, cause.text);
    } else if (!visit->problem || first < visit->whole) {
        free(visit->problem);
        visit->problem = sb_format("%s", reason);
        visit->whole = first;
    }
}

/* Whoever has chosen a fill value expects it to be read. */
static void warn_of_fill(const struct visit *visit, int64_t absent, int64_t all, const char *what)
{
    H5D_fill_value_t fill = H5D_FILL_VALUE_DEFAULT;
    H5Pfill_value_defined(visit->creation, &fill);
    if (absent <= 0 || fill == H5D_FILL_VALUE_USER_DEFINED || visit->walk->has_warned)
        return;
    visit->walk->has_warned = true;
    sb_add_warning(visit->walk->index,
                   "%s: %" PRId64 " of its %" PRId64 " %s, and they are read as 0", visit->title,
                   absent, all, what);
}

static struct sb_shape chunk_of(hid_t creation)
{
    hsize_t lengths[H5S_MAX_RANK];
    struct sb_shape chunk = {(int)sb_max(0, H5Pget_chunk(creation, H5S_MAX_RANK, lengths))};
    for (int axis = 0; axis < chunk.axes; axis++)
        chunk.length[axis] = (int64_t)lengths[axis];
    return chunk;
}

static void visit_chunks(const struct visit *visit)
{
#if H5_VERSION_GE(1, 10, 5)
    struct sb_shape chunks = chunk_of(visit->creation);
    for (int axis = 0; axis < chunks.axes; axis++)
        chunks.length[axis] = (visit->shape.length[axis] - 1) / chunks.length[axis] + 1;
    hsize_t written = 0;
    hid_t space = H5Dget_space(visit->dataset);
    if (H5Dget_num_chunks(visit->dataset, space, &written) >= 0)
        warn_of_fill(visit, sb_shape_size(&chunks) - (int64_t)written, sb_shape_size(&chunks),
                     "chunks were never written");
    H5Sclose(space);
#else
    (void)visit;
#endif
}

static void visit_contiguous(struct visit *visit)
{
    hid_t type = H5Dget_type(visit->dataset);
    int64_t size = sb_shape_size(&visit->shape), each = (int64_t)H5Tget_size(type);
    int64_t bytes = sb_product((int64_t[]){size, each}, 2);
    H5Tclose(type);
    struct sb_text reason = {""};
    int64_t held = sb_hdf5_raw_bytes(visit->dataset, bytes, &visit->walk->watcher, &reason);
    int64_t length = sb_max(1, visit->shape.length[0]);
    if (*reason.text)
        add_gap(visit, held / sb_max(1, bytes / length), length, reason.text);
    else if (H5Dget_storage_size(visit->dataset) == 0)
        warn_of_fill(visit, size, size, "elements were never written");
}

/* NOLINTBEGIN(misc-no-recursion): a source may be virtual too, down to the depth DEEPEST. */
static void visit_dataset(struct visit *visit);

static void visit_source(struct walk *walk, struct source *source, const char *path,
                         const char *name)
{
    struct sb_text reason = {""};
    see_file(walk, path);
    hid_t file = sb_hdf5_try_open(path, &reason);
    struct visit visit = {walk, .title = source->title};
    visit.dataset = file < 0 ? file : sb_hdf5_open_dataset(file, name, &walk->watcher, &reason);
    if (visit.dataset >= 0) {
        visit_dataset(&visit);
        source->shape = visit.shape;
        source->whole = visit.whole;
        source->chunk = chunk_of(visit.creation);
        H5Pclose(visit.creation);
        H5Dclose(visit.dataset);
    }
    if (file >= 0)
        H5Fclose(file);
    source->problem = *reason.text ? sb_format("%s", reason.text) : visit.problem;
}

/* Many mappings may name one source, and it is visited once. */
static const struct source *find_source(struct walk *walk, const char *path, const char *name)
{
    struct source *fresh = sb_allocate(sizeof *fresh);
    fresh->title = sb_format("%s:%s%s", path, name[0] == '/' ? "" : "/", name);
    struct source *source = *(struct source **)tsearch(fresh, &walk->sources, compare_sources);
    if (source != fresh) {
        free_source(fresh);
        return source;
    }
    /* Behind a circle of sources, a path may be spelt in ever new ways. */
    source->is_being_visited = true;
    if (walk->depth == DEEPEST)
        return source;
    walk->depth++;
    visit_source(walk, source, path, name);
    walk->depth--;
    source->is_being_visited = false;
    return source;
}

/* How many of the mapping's indices on the first axis have their data in a source of this shape. */
static int64_t count_present(const struct sb_mapping *mapping, const struct sb_shape *shape)
{
    const struct sb_hyperslab *from = &mapping->from, *to = &mapping->to;
    int64_t all = to->axes > 0 ? to->along[0].length : 1, present = all;
    if (from->axes != shape->axes || sb_hyperslab_size(from) != sb_hyperslab_size(to))
        return 0;
    for (int axis = 0; axis < from->axes; axis++) {
        int64_t inside = sb_slab_count_below(from->along[axis], shape->length[axis]);
        bool runs_alike = axis == 0 && from->along[0].length == all && !from->scattered;
        if (inside < from->along[axis].length)
            present = runs_alike && !to->scattered ? inside : 0;
    }
    return present;
}

static void add_piece(struct visit *visit, const struct sb_mapping *mapping, const char *path,
                      const struct source *source)
{
    struct sb_hdf5_survey *survey = visit->survey;
    struct sb_subarray to, from;
    survey->has_pieces = survey->has_pieces && sb_pair_regions(mapping, &to, &from);
    if (!survey->has_pieces)
        return;
    if (survey->pieces.size == 0 && source->chunk.axes > 0)
        sb_map_lengths(&from, source->chunk.length, &to, survey->chunk);
    sb_pack_piece(&survey->pieces, path, mapping->dataset, &to, &from);
}

/* HDF5 looks beside a symbolic link before it looks beside the file that the link leads to. */
static void warn_of_namesake(struct visit *visit, const char *name, const char *path)
{
    char *other = visit->target ? sb_hdf5_find_source(visit->target, name) : NULL;
    if (other && !sb_same_file(other, path)) {
        sb_add_warning(visit->walk->index,
                       "%s: is reached through a symbolic link, and reads %s in place of %s",
                       visit->title, path, other);
        free(visit->target);
        visit->target = NULL;
    }
    free(other);
}

/* The mapping is limited, and its names are no patterns. */
static void check_mapping(struct visit *visit, struct sb_mapping mapping)
{
    struct sb_text reason = {"is a virtual dataset, and its source "};
    struct sb_slab_axis first =
        mapping.to.axes > 0 ? mapping.to.along[0] : (struct sb_slab_axis){0, 1, 1, 1};
    char *path = sb_hdf5_find_source(visit->holder, mapping.file);
    const struct source *source = path ? find_source(visit->walk, path, mapping.dataset) : NULL;
    int64_t present = 0;
    if (!source) {
        sb_append(&reason, "%s is missing", mapping.file);
    } else if (source->is_being_visited) {
        sb_append(&reason, "%s is made from itself", source->title);
    } else {
        struct sb_shape readable = source->shape;
        readable.length[0] = source->problem ? source->whole : readable.length[0];
        if (mapping.from.is_all)
            mapping.from = sb_whole_hyperslab(&source->shape);
        present = source->problem && !source->whole ? 0 : count_present(&mapping, &readable);
        if (source->problem)
            sb_append(&reason, "%s %s", source->title, source->problem);
        else
            sb_append(&reason, "%s is %s, which is not the shape that it needs", source->title,
                      sb_shape_text(&source->shape).text);
        warn_of_namesake(visit, mapping.file, path);
    }
    if (present < first.length)
        add_gap(visit, sb_slab_index(first, present), sb_slab_index(first, first.length - 1) + 1,
                reason.text);
    if (present > 0 && visit->survey)
        add_piece(visit, &mapping, path, source);
    visit->mapped = sb_min(visit->mapped + sb_hyperslab_size(&mapping.to), SB_MAX_ELEMENTS);
    free(path);
}

static void check_block(struct visit *visit, struct sb_mapping mapping, int64_t block)
{
    mapping.file = sb_source_name(mapping.file, block);
    mapping.dataset = sb_source_name(mapping.dataset, block);
    if (sb_hyperslab_size(&mapping.to) > 0)
        check_mapping(visit, mapping);
    sb_free_mapping(&mapping);
}

/* HDF5 ends a dataset of numbered sources at the first one that does not open. */
static void look_beyond(const struct visit *visit, const char *pattern, int64_t blocks)
{
    char *found = NULL, *end = sb_source_name(pattern, blocks);
    for (int i = 0; !found && i < LATER_SOURCES_TO_TRY && strstr(pattern, "%b"); i++) {
        char *name = sb_source_name(pattern, blocks + i);
        found = sb_hdf5_find_source(visit->holder, name);
        free(name);
    }
    if (found)
        sb_add_warning(visit->walk->index,
                       "%s: ends early, at its source %s, which is missing or cannot be read; %s "
                       "is left out",
                       visit->title, end, found);
    free(found);
    free(end);
}

/* An unlimited mapping has either a source that grows, or a numbered source for each block. */
static void check_blocks(struct visit *visit, struct sb_mapping mapping)
{
    int axis = sb_unlimited_axis(&mapping.to), source_axis = sb_unlimited_axis(&mapping.from);
    if (axis < 0) {
        check_block(visit, mapping, 0);
        return;
    }
    struct sb_slab_axis slab_axis = mapping.to.along[axis];
    int64_t length = sb_slab_count_below(slab_axis, visit->shape.length[axis]);
    if (source_axis >= 0) {
        mapping.to.along[axis].length = mapping.from.along[source_axis].length = length;
        check_block(visit, mapping, 0);
        return;
    }
    int64_t blocks = sb_ceil_div(length, slab_axis.block);
    for (int64_t block = 0; block < blocks; block++) {
        mapping.to.along[axis] = (struct sb_slab_axis){slab_axis.start + block * slab_axis.stride,
                                                       1, 1, slab_axis.block};
        check_block(visit, mapping, block);
    }
    look_beyond(visit, mapping.file, blocks);
}

static void visit_virtual(struct visit *visit)
{
    size_t count = 0;
    H5Pget_virtual_count(visit->creation, &count);
    struct walk *walk = visit->walk;
    walk->index->peak_bytes = sb_max(walk->index->peak_bytes, (int64_t)count * MAPPING_BYTES);
    if (visit->survey)
        visit->survey->has_pieces = true;
    visit->holder = sb_hdf5_holder(visit->dataset);
    if (readlink(visit->holder, &(char){0}, 1) > 0)
        visit->target = realpath(visit->holder, NULL);
    for (size_t i = 0; i < count; i++) {
        struct sb_mapping mapping = sb_get_mapping(visit->creation, i, &visit->shape);
        check_blocks(visit, mapping);
        sb_free_mapping(&mapping);
    }
    free(visit->holder);
    free(visit->target);
    walk->needs_library |= !visit->survey || !visit->survey->has_pieces;
    int64_t size = sb_shape_size(&visit->shape);
    warn_of_fill(visit, size - visit->mapped, size, "elements have no source");
}

/* Leaves the creation properties open. */
static void visit_dataset(struct visit *visit)
{
    hid_t space = H5Dget_space(visit->dataset);
    visit->shape = sb_hdf5_shape(space);
    H5Sclose(space);
    visit->creation = H5Dget_create_plist(visit->dataset);
    H5D_layout_t layout = H5Pget_layout(visit->creation);
    if (layout == H5D_VIRTUAL)
        visit_virtual(visit);
    else if (layout == H5D_CHUNKED && sb_shape_size(&visit->shape) > 0)
        visit_chunks(visit);
    else if (layout == H5D_CONTIGUOUS)
        visit_contiguous(visit);
}

/* NOLINTEND(misc-no-recursion) */

struct sb_hdf5_survey sb_survey_dataset(hid_t file, const char *name, const char *title,
                                        struct sb_index *index)
{
    struct walk walk = {index, {see_file, &walk}};
    struct sb_hdf5_survey survey = {0};
    survey.dataset = sb_hdf5_open_dataset(file, name, &walk.watcher, &survey.reason);
    struct visit visit = {&walk, &survey, title, survey.dataset};
    if (survey.dataset >= 0) {
        visit_dataset(&visit);
        H5Pclose(visit.creation);
    }
    /* The library keeps every source open, and takes one that it cannot open for zeros. */
    if (walk.needs_library && walk.file_count > sysconf(_SC_OPEN_MAX) - SPARE_DESCRIPTORS) {
        struct sb_text reason = {""};
        sb_append(&reason, "needs %s open at once; raise the limit with 'ulimit -n'",
                  sb_count_text(walk.file_count, "file").text);
        add_gap(&visit, 0, sb_max(1, visit.shape.length[0]), reason.text);
    }
    tdestroy(walk.files, free);
    tdestroy(walk.sources, free_source);
    return survey;
}
