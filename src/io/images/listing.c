#include "src/io/images/listing.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "src/base/allocation.h"
#include "src/base/error.h"
#include "src/io/base/foreign.h"
#include "src/io/base/raw.h"

static const char DIGITS[] = "0123456789";
static const char *const IMAGE_ENDINGS[] = {".tif", ".tiff", ".png", NULL};
static const char *const JPEG_ENDINGS[] = {".jpg", ".jpeg", NULL};

enum { MOST_OTHERS = 64 };

struct search {
    struct sb_listing found;
    struct sb_listing others; /* Some of the other files, which may explain a lack of images. */
    bool saw_jpeg;
};

static bool ends_in(const char *name, const char *const *endings)
{
    const char *ending = strrchr(name, '.');
    while (ending && *endings && strcasecmp(ending, *endings) != 0)
        endings++;
    return ending && *endings;
}

static bool is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static void add_path(struct sb_listing *listing, const char *path)
{
    listing->paths = sb_grow(listing->paths, listing->count, sizeof *listing->paths);
    listing->paths[listing->count++] = sb_format("%s", path);
}

/* A link that leads nowhere is kept, so that the frame is missed aloud. */
static void consider(struct search *search, const char *path, bool is_surely_a_file)
{
    const char *name = basename(path);
    if (name[0] == '.')
        return;
    search->saw_jpeg |= ends_in(name, JPEG_ENDINGS);
    bool is_image = ends_in(name, IMAGE_ENDINGS);
    if (is_image && (is_surely_a_file || !is_folder(path)))
        add_path(&search->found, path);
    else if (!is_image && search->others.count < MOST_OTHERS)
        add_path(&search->others, path);
}

/* Files such as DICOM slices or binary snapshots say more than the lack of images does. */
static void refuse_foreign_files(const char *folder_or_pattern, const struct sb_listing *others)
{
    for (int64_t i = 0; i < others->count; i++) {
        const char *path = others->paths[i];
        struct stat status;
        if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0 ||
            access(path, R_OK) != 0)
            continue;
        struct sb_raw_file file = sb_raw_open(path);
        struct sb_file_start start = sb_raw_start(&file);
        sb_raw_close(&file);
        /* A gzip file may well be a NIfTI volume, which can be read by itself. */
        if (sb_foreign_advice(&start) && !ends_in(path, (const char *const[]){".gz", NULL}))
            sb_refuse("%s: cannot be read, since %s %s", folder_or_pattern, path,
                      sb_foreign_advice(&start));
    }
}

static void search_folder(struct search *search, const char *path)
{
    DIR *folder = opendir(path);
    if (!folder)
        sb_refuse("%s: %s", path, strerror(errno));
    const char *slash = path[strlen(path) - 1] == '/' ? "" : "/";
    for (const struct dirent *entry; errno = 0, entry = readdir(folder);) {
        char *file = sb_format("%s%s%s", path, slash, entry->d_name);
        consider(search, file, entry->d_type == DT_REG);
        free(file);
    }
    if (errno != 0)
        sb_give_up("%s: cannot be listed: %s", path, strerror(errno));
    closedir(folder);
}

/* Frames in a folder that cannot be listed would be left out in silence. */
static int refuse_folder(const char *path, int error)
{
    if (error != ENOENT && error != ENOTDIR)
        sb_refuse("%s: %s", path, strerror(error));
    return 0;
}

static void search_pattern(struct search *search, const char *pattern)
{
    glob_t matches;
    if (glob(pattern, GLOB_NOSORT | GLOB_TILDE, refuse_folder, &matches) != 0)
        sb_refuse("%s: there is no such file, and as a pattern it matches nothing", pattern);
    for (size_t i = 0; i < matches.gl_pathc; i++)
        consider(search, matches.gl_pathv[i], false);
    globfree(&matches);
}

/* Runs of digits count as numbers, of any length. strverscmp() would put 010 before 09. The endings
 * come last, so that "a.tif" is before "a-1.tif". */
static int compare_naturally(const char *a, const char *b)
{
    const char *a_ending = strrchr(a, '.'), *b_ending = strrchr(b, '.');
    while (a < a_ending && b < b_ending) {
        size_t length = 1;
        if (isdigit((unsigned char)*a) && isdigit((unsigned char)*b)) {
            a += strspn(a, "0");
            b += strspn(b, "0");
            length = strspn(a, DIGITS);
            if (length != strspn(b, DIGITS))
                return length < strspn(b, DIGITS) ? -1 : 1;
        }
        int order = strncmp(a, b, length);
        if (order != 0)
            return order;
        a += length;
        b += length;
    }
    return a < a_ending ? 1 : b < b_ending ? -1 : strcmp(a, b);
}

static int compare_paths(const void *left, const void *right)
{
    const char *a = *(char *const *)left, *b = *(char *const *)right;
    int order = compare_naturally(a, b);
    return order != 0 ? order : strcmp(a, b);
}

/* A preview beside each frame would double the stack. */
static void refuse_twins(const struct sb_listing *listing)
{
    for (int64_t i = 1; i < listing->count; i++) {
        const char *a = listing->paths[i - 1], *b = listing->paths[i];
        int stem = (int)(strrchr(a, '.') - a);
        if (strrchr(b, '.') - b == stem && strncmp(a, b, stem) == 0)
            sb_refuse("%s and %s: seem to be one frame twice; choose with a quoted pattern, such "
                      "as '*%s'",
                      a, b, b + stem);
    }
}

/* By how much a number has grown, if the paths differ in nothing else; or 0. */
static int64_t step_between(const char *a, const char *b)
{
    size_t same = 0;
    while (a[same] && a[same] == b[same])
        same++;
    while (same > 0 && isdigit((unsigned char)a[same - 1]))
        same--;
    if (!isdigit((unsigned char)a[same]) || !isdigit((unsigned char)b[same]))
        return 0;
    char *a_rest = NULL, *b_rest = NULL;
    int64_t step = strtoll(b + same, &b_rest, 10) - strtoll(a + same, &a_rest, 10);
    return strcmp(a_rest, b_rest) == 0 ? step : 0;
}

int64_t sb_find_jump(const struct sb_listing *listing)
{
    int64_t ones = 0, jumps = 0, first = 0;
    for (int64_t i = listing->count - 1; i > 0; i--) {
        int64_t step = step_between(listing->paths[i - 1], listing->paths[i]);
        ones += step == 1;
        jumps += step > 1;
        first = step > 1 ? i : first;
    }
    return ones >= 2 * jumps ? first : 0;
}

int64_t sb_common_folders(const char *const *paths, int64_t count)
{
    const char *first = paths[0];
    size_t shared = strlen(first);
    for (int64_t i = 0; i < count; i++) {
        while (shared > 0 && (first[shared - 1] != '/' || strncmp(first, paths[i], shared) != 0))
            shared--;
    }
    return (int64_t)shared;
}

struct sb_listing sb_list_images(const char *folder_or_pattern)
{
    struct search search = {0};
    bool in_folder = is_folder(folder_or_pattern);
    if (in_folder)
        search_folder(&search, folder_or_pattern);
    else
        search_pattern(&search, folder_or_pattern);
    if (search.found.count == 0 && !search.saw_jpeg)
        refuse_foreign_files(folder_or_pattern, &search.others);
    sb_free_listing(&search.others);
    if (search.found.count == 0)
        sb_refuse("%s: %s no .tif, .tiff or .png file%s", folder_or_pattern,
                  in_folder ? "is a folder with" : "matches",
                  search.saw_jpeg ? "; convert the JPEG images to PNG or TIFF" : "");
    qsort(search.found.paths, search.found.count, sizeof(char *), compare_paths);
    refuse_twins(&search.found);
    return search.found;
}

void sb_free_listing(struct sb_listing *listing)
{
    for (int64_t i = 0; i < listing->count; i++)
        free(listing->paths[i]);
    free(listing->paths);
}
