#include "src/io/snapshot.h"

#include <ctype.h>
#include <fnmatch.h>
#include <glob.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/base/allocation.h"
#include "src/base/error.h"
#include "src/io/array_file.h"
#include "src/io/base/index.h"
#include "src/io/base/raw.h"
#include "src/io/held/held.h"
#include "src/io/input_attributes.h"
#include "src/io/input_read.h"

#define GROUP "PartType"
#define USUAL_DATASET "/" GROUP "1/Coordinates"

/* What a part is told that it may base the size of its buffers on. */
#define PART_HOST_BYTES SB_GIB

/* In the index it follows the path and the dataset. Each part's rows and location come after it. */
struct layout {
    int type;
    int64_t parts; /* Those that have particles; 0 if one file has them all. */
    struct sb_shape shape;
    enum sb_element element;
    int64_t buffer_bytes;
};

/* Names */

/* A path, as NAME and .hdf5 without the number of a part between them. */
struct stem {
    const char *path, *ending;
    int length;
    bool is_numbered;
};

static struct stem stem_of(const char *path)
{
    const char *ending = strrchr(path, '.');
    if (!ending || strchr(ending, '/') || isdigit((unsigned char)ending[1]))
        ending = path + strlen(path);
    const char *digits = ending;
    while (digits > path && isdigit((unsigned char)digits[-1]))
        digits--;
    bool is_numbered = digits < ending && digits > path && digits[-1] == '.';
    return (struct stem){path, ending, (int)((is_numbered ? digits - 1 : ending) - path),
                         is_numbered};
}

static struct sb_text part_path(struct stem stem, int64_t number)
{
    struct sb_text path = {""};
    sb_append(&path, "%.*s.%" PRId64 "%s", stem.length, stem.path, number, stem.ending);
    return path;
}

static bool exists(const char *path)
{
    return sb_find_held(path) || access(path, F_OK) == 0;
}

/* The file that has the dataset, or an empty text. A part without particles of some type may lack
 * their group, so the search goes on through the other parts. */
static struct sb_text find_holder(const char *path, const char *dataset)
{
    struct stem stem = stem_of(path);
    struct sb_text found = {""};
    sb_append(&found, "%s", path);
    if (exists(path) && sb_file_has_array(path, dataset))
        return found;
    bool may_have_parts = stem.is_numbered == exists(path) &&
                          (strcmp(stem.ending, ".hdf5") == 0 || strcmp(stem.ending, ".h5") == 0);
    for (int64_t number = 0; may_have_parts; number++) {
        found = part_path(stem, number);
        may_have_parts = exists(found.text);
        if (may_have_parts && sb_file_has_array(found.text, dataset))
            return found;
    }
    return (struct sb_text){""};
}

/* Surveying */

int sb_count_particles(const struct sb_input *input, int64_t totals[SB_MOST_TYPES])
{
    double low[SB_MOST_TYPES], high[SB_MOST_TYPES];
    int types = sb_input_reals(input, "/Header/NumPart_Total", low, SB_MOST_TYPES);
    int highs = sb_input_reals(input, "/Header/NumPart_Total_HighWord", high, SB_MOST_TYPES);
    for (int type = 0; type < types; type++) {
        /* A low word may have been stored with a sign. Some codes fill it with the whole total. */
        double total = low[type] < 0 ? low[type] + 0x1p32 : low[type];
        total += type < highs && total < 0x1p32 ? high[type] * 0x1p32 : 0;
        if (!(total >= 0 && total < 0x1p53))
            sb_refuse("%s: its /Header/NumPart_Total is not a valid count of particles",
                      sb_input_name(input));
        totals[type] = (int64_t)total;
    }
    return types;
}

/* One part's dataset. It starts zeroed, and `input` stays NULL if the part has no particles. */
struct part {
    struct sb_index index;
    struct sb_input *input;
};

static void open_part(struct part *part, const char *location)
{
    sb_index_array_file(location, SB_NO_SERIES, &part->index);
    struct sb_array_file *file = sb_open_array_file(location, SB_NO_CHANNEL, &part->index);
    bool has_rows = file->shape.axes > 0 && sb_shape_size(&file->shape) > 0;
    file->close(file);
    if (has_rows)
        part->input = sb_input_open(location, NULL, SB_NO_CHANNEL, &part->index, PART_HOST_BYTES);
}

static void close_part(struct part *part)
{
    if (part->input)
        sb_input_close(part->input);
    sb_free_index(&part->index);
    *part = (struct part){0};
}

/* What all parts of one snapshot have in common. */
static struct sb_text identity_of(const struct sb_input *input)
{
    static const char *const names[] = {"/Header/Time", "/Header/Redshift", "/Header/BoxSize",
                                        "/Header/NumPart_Total", "/Header/NumFilesPerSnapshot"};
    const struct sb_shape *shape = sb_input_shape(input);
    struct sb_text identity = {""};
    for (int i = 0; i < SB_LENGTH(names); i++) {
        char *text = sb_input_attribute(input, names[i]);
        sb_append(&identity, "%s;", text ? text : "");
        free(text);
    }
    sb_append(&identity, "%d;%d;%" PRId64, sb_input_element(input), shape->axes,
              sb_shape_size(shape) / shape->length[0]);
    return identity;
}

struct survey {
    const char *dataset;
    struct sb_index *index;
    struct layout layout;
    struct sb_pack parts;
    struct sb_text first, identity; /* Of the first part that has particles. */
    int64_t total;                  /* As its header has it, or -1. */
};

static void take_part(struct survey *survey, const char *path, const struct part *part)
{
    struct layout *layout = &survey->layout;
    const struct sb_shape *shape = sb_input_shape(part->input);
    if (layout->parts++ == 0) {
        int64_t totals[SB_MOST_TYPES] = {0};
        survey->total =
            layout->type < sb_count_particles(part->input, totals) ? totals[layout->type] : -1;
        sb_append(&survey->first, "%s", path);
        survey->identity = identity_of(part->input);
        layout->element = sb_input_element(part->input);
        layout->shape = *shape;
        layout->shape.length[0] = 0;
    } else if (strcmp(identity_of(part->input).text, survey->identity.text) != 0) {
        sb_refuse("%s: is not a part of the same snapshot as %s; their headers or the types of "
                  "their %s differ",
                  path, survey->first.text, survey->dataset);
    }
    layout->shape.length[0] += shape->length[0];
    layout->buffer_bytes = sb_max(layout->buffer_bytes, sb_input_buffer_bytes(part->input, 1));
    sb_pack(&survey->parts, shape->length, sizeof *shape->length);
    sb_pack_text(&survey->parts, sb_input_name(part->input));
    for (enum sb_index_part kind = SB_FILES; kind <= SB_WARNINGS; kind++) {
        for (struct sb_cursor texts = sb_cursor_of(&part->index.parts[kind]); sb_has_more(&texts);)
            sb_pack_text(&survey->index->parts[kind], sb_unpack_text(&texts));
    }
}

static void survey_parts(struct survey *survey, struct stem stem, int64_t files)
{
    for (int64_t number = 0; number < files; number++) {
        struct sb_text path = part_path(stem, number), location = path;
        if (!exists(path.text))
            sb_refuse("%s: is missing; it is one of the %" PRId64 " parts of the snapshot %s",
                      path.text, files, stem.path);
        sb_pack_text(&survey->index->parts[SB_FILES], path.text);
        sb_append(&location, ":%s", survey->dataset);
        struct part part = {0};
        if (sb_file_has_array(path.text, survey->dataset))
            open_part(&part, location.text);
        if (part.input)
            take_part(survey, path.text, &part);
        close_part(&part);
    }
}

/* The type of particle whose group has the dataset, or -1. */
static int type_of(const char *dataset)
{
    char *end = NULL;
    bool is_in_group = strncmp(dataset, "/" GROUP, strlen("/" GROUP)) == 0;
    long type = is_in_group ? strtol(dataset + strlen("/" GROUP), &end, 10) : -1;
    return type >= 0 && type < SB_MOST_TYPES && *end == '/' ? (int)type : -1;
}

int sb_particle_type(const struct sb_input *input)
{
    const char *colon = strrchr(sb_input_name(input), ':');
    return colon && sb_input_says(input, "/Header/BoxSize", NULL) ? type_of(colon + 1) : -1;
}

/* The number of files that the header gives, which is 1 if it gives none, and 0 if the file has no
 * header. The dataset may be empty. */
static int64_t count_files(const char *location)
{
    struct sb_index index = {0};
    sb_index_array_file(location, SB_NO_SERIES, &index);
    struct sb_array_file *file = sb_open_array_file(location, SB_NO_CHANNEL, &index);
    char *box = file->attribute(file, "/Header/BoxSize");
    char *files = file->attribute(file, "/Header/NumFilesPerSnapshot");
    int64_t count = files ? sb_max(1, strtoll(files, NULL, 10)) : box != NULL;
    free(box);
    free(files);
    file->close(file);
    sb_free_index(&index);
    return count;
}

/* `named` is the file that the user has named, and `holder` the one that has the dataset. */
static void index_snapshot(const char *named, const char *holder, const char *dataset,
                           struct sb_index *index)
{
    struct sb_text location = {""};
    sb_append(&location, "%s:%s", holder, dataset);
    int64_t files = count_files(location.text);
    if (files == 0 || (files == 1 && strcmp(named, holder) != 0))
        return;
    struct stem own = stem_of(named);
    if (files > 1 && own.is_numbered && strtoll(named + own.length + 1, NULL, 10) >= files)
        sb_refuse("%s: is not one of the parts 0 to %" PRId64 " of its snapshot", named, files - 1);
    struct survey survey = {dataset, index, {type_of(dataset)}, .total = -1};
    struct stem stem = stem_of(holder);
    bool has_parts = files > 1 && stem.is_numbered;
    if (has_parts) {
        survey_parts(&survey, stem, files);
    } else {
        struct part whole = {0};
        open_part(&whole, location.text);
        if (whole.input)
            take_part(&survey, holder, &whole);
        sb_free_index(index);
        *index = whole.index;
        whole.index = (struct sb_index){0};
        close_part(&whole);
    }
    int64_t rows = survey.layout.shape.length[0];
    if (rows == 0)
        sb_refuse("%s: has no particles", location.text);
    if (!has_parts && files > 1 && rows != survey.total)
        sb_refuse("%s: is one of %" PRId64 " parts of a snapshot, and the others cannot be found; "
                  "name them NAME.0.hdf5, NAME.1.hdf5 and so on",
                  holder, files);
    if (survey.total >= 0 && rows != survey.total)
        sb_refuse("%s: the snapshot has %" PRId64 " rows of it, and its header counts %" PRId64
                  " particles",
                  location.text, rows, survey.total);

    struct sb_pack *pack = &index->parts[SB_SNAPSHOT];
    survey.layout.parts = has_parts ? survey.layout.parts : 0;
    sb_pack_text(pack, survey.first.text);
    sb_pack_text(pack, dataset);
    sb_pack(pack, &survey.layout, sizeof survey.layout);
    sb_pack(pack, survey.parts.bytes, survey.parts.size);
    free(survey.parts.bytes);
    index->is_made = true;
}

/* Gadget keeps the parts of a snapshot in a folder such as snapdir_005. A user may also try a
 * pattern, such as the one by which a summary names the parts. */
static void refuse_folder_or_pattern(const char *path)
{
    bool is_pattern = !exists(path);
    if (is_pattern && (!strpbrk(path, "*?[") || fnmatch("*.hdf5", path, 0) != 0))
        return;
    struct sb_text pattern = {""}, part = {""};
    sb_append(&pattern, "%s%s", path,
              is_pattern                      ? ""
              : path[strlen(path) - 1] == '/' ? "*.0.hdf5"
                                              : "/*.0.hdf5");
    glob_t matches = {0};
    if (glob(pattern.text, 0, NULL, &matches) == 0)
        sb_append(&part, "%s", matches.gl_pathv[0]);
    globfree(&matches);
    if (*part.text && *find_holder(part.text, USUAL_DATASET).text)
        sb_refuse("%s: %s of a snapshot; give deposit one of its files, such as %s, and it reads "
                  "them all",
                  path, is_pattern ? "matches the files" : "is the folder", part.text);
}

void sb_index_snapshot(const char *input, struct sb_index *index)
{
    struct sb_location location = sb_locate(input);
    const char *name = location.dataset ? location.dataset : USUAL_DATASET;
    struct sb_text dataset = {""}, path = {""};
    sb_append(&dataset, "/%s", name + strspn(name, "/"));
    sb_append(&path, "%s", location.path);
    free(location.path);
    free(location.dataset);
    refuse_folder_or_pattern(path.text);
    struct sb_text holder = {""};
    if (type_of(dataset.text) >= 0)
        holder = find_holder(path.text, dataset.text);
    if (*holder.text)
        index_snapshot(path.text, holder.text, dataset.text, index);
}

/* Reading */

static const struct layout *unpack(struct sb_cursor *cursor, struct sb_snapshot *snapshot)
{
    snapshot->path = sb_unpack_text(cursor);
    snapshot->dataset = sb_unpack_text(cursor);
    const struct layout *layout = sb_unpack(cursor, sizeof *layout);
    snapshot->type = layout->type;
    snapshot->has_parts = layout->parts > 0;
    return layout;
}

struct sb_snapshot sb_snapshot_of(const struct sb_index *index)
{
    struct sb_snapshot snapshot = {0};
    struct sb_cursor cursor = sb_cursor_of(&index->parts[SB_SNAPSHOT]);
    if (sb_has_more(&cursor))
        unpack(&cursor, &snapshot);
    return snapshot;
}

/* A snapshot may have thousands of parts. So only the first, which gives the attributes, and the
 * one that is being read are open. */
struct joined {
    struct sb_array_file file;
    struct part first, current;
    struct sb_range rows;         /* Those of the current part. */
    struct sb_cursor start, next; /* At the entries of the first part, and of the next. */
};

static void move_to(struct joined *joined, int64_t row)
{
    if (row < joined->rows.first) {
        joined->next = joined->start;
        joined->rows = (struct sb_range){0, 0};
    }
    const char *location = NULL;
    while (row >= joined->rows.first + joined->rows.count) {
        const int64_t *count = sb_unpack(&joined->next, sizeof *count);
        joined->rows = (struct sb_range){joined->rows.first + joined->rows.count, *count};
        location = sb_unpack_text(&joined->next);
    }
    if (!location)
        return;
    close_part(&joined->current);
    open_part(&joined->current, location);
    const struct sb_input *input = joined->current.input;
    if (!input || sb_input_shape(input)->length[0] != joined->rows.count)
        sb_refuse_changed(location);
}

static void read_region(struct sb_array_file *file, const struct sb_subarray *region,
                        void *elements)
{
    struct joined *joined = (struct joined *)file;
    int64_t width = sb_subarray_size(region) / region->count[0], step = region->step[0];
    for (int64_t done = 0; done < region->count[0];) {
        int64_t row = region->start[0] + done * step;
        move_to(joined, row);
        /* The part may read ahead to its end, so that it decodes no chunk twice. */
        struct sb_subarray rest = *region;
        rest.start[0] = (row - joined->rows.first) % step;
        rest.count[0] = sb_ceil_div(joined->rows.count - rest.start[0], step);
        int64_t first = (row - joined->rows.first) / step;
        int64_t count = sb_min(region->count[0] - done, rest.count[0] - first);
        sb_input_read_region(joined->current.input, &rest,
                             (struct sb_range){first * width, count * width}, rest.count[0] * width,
                             file->element,
                             (char *)elements + done * width * sb_elements[file->element].bytes);
        done += count;
    }
}

static char *attribute(struct sb_array_file *file, const char *name)
{
    return sb_input_attribute(((struct joined *)file)->first.input, name);
}

static void close_file(struct sb_array_file *file)
{
    struct joined *joined = (struct joined *)file;
    close_part(&joined->first);
    close_part(&joined->current);
    free(file->name);
    free(joined);
}

struct sb_array_file *sb_open_snapshot_parts(const struct sb_index *index)
{
    struct sb_snapshot snapshot;
    struct sb_cursor cursor = sb_cursor_of(&index->parts[SB_SNAPSHOT]);
    const struct layout *layout = unpack(&cursor, &snapshot);
    struct stem stem = stem_of(snapshot.path);
    struct joined *joined = sb_allocate(sizeof *joined);
    joined->start = joined->next = cursor;
    joined->file = (struct sb_array_file){
        .name = sb_format("%.*s.*%s:%s", stem.length, stem.path, stem.ending, snapshot.dataset),
        .shape = layout->shape,
        .element = layout->element,
        .decoder_bytes = layout->buffer_bytes,
        .shared_bytes = layout->buffer_bytes,
        .read = read_region,
        .attribute = attribute,
        .close = close_file,
    };
    sb_unpack(&cursor, sizeof(int64_t));
    open_part(&joined->first, sb_unpack_text(&cursor));
    if (!joined->first.input)
        sb_refuse_changed(snapshot.path);
    return &joined->file;
}
