#include "src/io/images/ome_set.h"

#include <search.h>
#include <stdlib.h>
#include <unistd.h>

#include "src/base/allocation.h"
#include "src/base/error.h"

enum { LARGEST_COMPANION = SB_GIB };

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

static bool are_equal(const char *a, const char *b)
{
    return a && b && strcmp(a, b) == 0;
}

/* Whether the runs that have `uuid` name one file, and no more. A NULL stands for all runs. */
static bool names_one_file(const struct sb_ome *ome, const char *uuid)
{
    const char *name = NULL;
    for (int64_t i = 0; i < ome->image_count; i++) {
        const struct sb_ome_image *image = &ome->images[i];
        for (const struct sb_ome_run *run = image->runs; run < image->runs + image->run_count;
             run++) {
            if (uuid && !are_equal(run->uuid, uuid))
                continue;
            if (name && strcmp(name, run->file ? run->file : "") != 0)
                return false;
            name = run->file ? run->file : "";
        }
    }
    return name != NULL;
}

struct sb_ome_set sb_read_ome_set(struct sb_image_files *files, int64_t own)
{
    const struct sb_scan *scan = &files->scans[own];
    char *xml = description_of(scan);
    struct sb_ome_set set = {files, own, scan->path, sb_parse_ome(xml)};
    free(xml);
    char *companion =
        set.ome.image_count == 0 && set.ome.companion ? beside(set.path, set.ome.companion) : NULL;
    if (companion && access(companion, F_OK) == 0) {
        sb_pack_text(&files->index->parts[SB_FILES], companion);
        sb_free_ome(&set.ome);
        xml = read_companion(companion);
        set.ome = sb_parse_ome(xml);
        free(xml);
        if (set.ome.damage)
            sb_refuse("%s: its OME description is damaged %s", companion, set.ome.damage);
    }
    free(companion);
    set.is_alone = names_one_file(&set.ome, NULL);
    set.has_uuids = scan->uuid && names_one_file(&set.ome, scan->uuid);
    return set;
}

/* A file is entered under its path, and under its UUID as if that were a name in its folder. */
struct known_file {
    const char *key;
    int64_t number;
    char room_for_key[];
};

static int compare_entries(const void *a, const void *b)
{
    return strcmp(((const struct known_file *)a)->key, ((const struct known_file *)b)->key);
}

static void enter(struct sb_image_files *files, int64_t number, const char *name)
{
    char *key = beside(files->scans[number].path, name);
    size_t bytes = strlen(key) + 1;
    struct known_file *entry = sb_allocate((int64_t)(sizeof *entry + bytes));
    entry->key = memcpy(entry->room_for_key, key, bytes);
    entry->number = number;
    free(key);
    if (*(struct known_file **)tsearch(entry, &files->by_name, compare_entries) != entry)
        free(entry);
}

static void enter_file(struct sb_image_files *files, int64_t number)
{
    const struct sb_scan *scan = &files->scans[number];
    enter(files, number, basename(scan->path));
    if (scan->uuid)
        enter(files, number, scan->uuid);
    files->pages += scan->count;
}

static int64_t look_up(const struct sb_ome_set *set, const char *name)
{
    char *key = beside(set->path, name);
    struct known_file **entry =
        tfind(&(struct known_file){key}, &set->files->by_name, compare_entries);
    free(key);
    return entry ? (*entry)->number : -1;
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

/* Whether a file has only the name of the run's file, as when a later recording has taken it. Some
 * programs copy the first file's XML, and so its UUID, into all the others. */
static bool is_namesake(const struct sb_ome_set *set, const struct sb_ome_run *run, int64_t number)
{
    const char *uuid = set->files->scans[number].uuid;
    bool is_copied = number != set->own && are_equal(uuid, set->files->scans[set->own].uuid);
    return set->has_uuids && uuid && run->uuid && !are_equal(uuid, run->uuid) && !is_copied;
}

/* For a run whose file is not among the files. Returns its new number, or -1 in a listing. */
static int64_t seek_file(struct sb_ome_set *set, const struct sb_ome_run *run)
{
    struct sb_image_files *files = set->files;
    char *path = beside(set->path, run->file);
    int64_t number = look_up(set, run->file);
    set->lacks_file = set->lacks_file || number >= 0 || access(path, F_OK) != 0;
    if (!files->is_listed && !set->lacks_file)
        number = add_file(files, path);
    if (!files->is_listed && (number < 0 || is_namesake(set, run, number)))
        sb_refuse("%s: is one file of an OME set, of which %s is %s; give a folder or a pattern "
                  "to read those that are there",
                  set->path, path, number < 0 ? "missing" : "another file of the same name");
    free(path);
    return files->is_listed ? -1 : number;
}

/* A file that has been renamed is known by its UUID, or by being the only one. */
int64_t sb_ome_file_of(struct sb_ome_set *set, const struct sb_ome_run *run, bool is_needed)
{
    struct sb_image_files *files = set->files;
    if (set->is_alone)
        return set->own;
    for (int64_t i = 0, count = files->by_name ? 0 : files->count; i < count; i++)
        enter_file(files, i);
    if ((!run->file && !run->uuid) ||
        (set->has_uuids && are_equal(run->uuid, files->scans[set->own].uuid)))
        return set->own;

    int64_t number = run->file ? look_up(set, run->file) : -1;
    if (number < 0 || is_namesake(set, run, number))
        number = set->has_uuids && run->uuid ? look_up(set, run->uuid) : -1;
    return number < 0 && is_needed && run->file ? seek_file(set, run) : number;
}
