#include "src/io/array_file.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "src/base/allocation.h"
#include "src/base/error.h"
#include "src/io/base/foreign.h"
#include "src/io/base/raw.h"
#include "src/io/binary/format.h"
#include "src/io/hdf5/format.h"
#include "src/io/held/format.h"
#include "src/io/images/format.h"
#include "src/io/mrc/format.h"
#include "src/io/nifti/format.h"
#include "src/io/npy/format.h"
#include "src/io/snapshot.h"
#include "src/io/tables/format.h"
#include "src/io/vdif/format.h"
#include "src/io/zarr/format.h"

static const struct sb_format *const binary_formats[] = {&sb_npy_format,  &sb_image_format,
                                                         &sb_hdf5_format, &sb_nifti_format,
                                                         &sb_mrc_format,  &sb_vdif_format};

static bool exists(const char *text, int length)
{
    char *path = sb_format("%.*s", length, text);
    struct stat status;
    bool found = sb_find_held(path) || stat(path, &status) == 0;
    free(path);
    return found;
}

struct sb_location sb_locate(const char *input)
{
    int length = (int)strlen(input), end = length;
    while (end > 0 && !((end == length || input[end] == ':') && exists(input, end)))
        end--;
    if (end == 0) {
        const char *separator = strstr(input, ":/"), *ending = strstr(input, ".h5:");
        separator = separator || !ending ? separator : ending + strlen(".h5");
        end = separator ? (int)(separator - input) : length;
    }
    struct sb_location location = {
        .path = sb_format("%.*s", end, input),
        .dataset = end + 1 < length ? sb_format("%s", input + end + 1) : NULL,
        .channel = SB_NO_CHANNEL,
        .series = SB_NO_SERIES,
    };
    sb_zarr_respell(&location);
    return location;
}

/* By content, since names such as .mat, .hdf5, .h5 and .nxs all mean HDF5. */
static const struct sb_format *format_of_file(const char *path)
{
    struct sb_raw_file file = sb_raw_open(path);
    struct sb_file_start start = sb_raw_start(&file);
    start.path = path;
    sb_raw_close(&file);

    for (int i = 0; i < SB_LENGTH(binary_formats); i++) {
        if (binary_formats[i]->recognises(&start))
            return binary_formats[i];
    }
    if (sb_foreign_advice(&start))
        sb_refuse("%s: %s", path, sb_foreign_advice(&start));
    if (!sb_table_format.recognises(&start))
        sb_refuse("%s: is not HDF5, npy, TIFF, PNG, NIfTI, MRC or UTF-8 text; if it is raw binary, "
                  "give --raw-shape and --raw-dtype",
                  path);
    return &sb_table_format;
}

static bool is_zarr(const char *path)
{
    return sb_zarr_format.recognises(&(struct sb_file_start){path});
}

static const struct sb_format *format_of(const char *path)
{
    if (sb_find_held(path))
        return &sb_held_format;
    if (is_zarr(path))
        return &sb_zarr_format;
    struct stat status;
    bool is_pattern = strpbrk(path, "*?[") != NULL;
    bool has_frames = stat(path, &status) == 0 ? S_ISDIR(status.st_mode) : is_pattern;
    return has_frames ? &sb_folder_format : format_of_file(path);
}

static const struct sb_format *format_at(struct sb_location location)
{
    if (location.dataset && strncmp(location.dataset, "//", 2) == 0 &&
        !exists(location.path, (int)strlen(location.path)))
        sb_refuse("%s:%s: is a URL, and splitbox reads only files; download it first",
                  location.path, location.dataset);
    if (sb_find_held(location.path))
        return &sb_held_format;
    if (is_zarr(location.path))
        return &sb_zarr_format;
    const struct sb_format *format =
        location.dataset ? format_of_file(location.path) : format_of(location.path);
    if (location.dataset && !format->has_array)
        sb_refuse("%s: is not HDF5 or Zarr, and has no datasets; leave out ':%s'", location.path,
                  location.dataset);
    return format;
}

void sb_index_array_file(const char *input, int series, struct sb_index *index)
{
    struct sb_location location = sb_locate(input);
    location.series = series;
    const struct sb_format *format = format_at(location);
    if (format->index)
        format->index(location, index);
    index->is_made = true;
    free(location.path);
    free(location.dataset);
}

struct sb_array_file *sb_open_array_file(const char *input, int channel,
                                         const struct sb_index *index)
{
    if (index->parts[SB_RAW_LAYOUT].size > 0)
        return sb_open_raw_file(input, index);
    struct sb_snapshot snapshot = sb_snapshot_of(index);
    if (snapshot.has_parts)
        return sb_open_snapshot_parts(index);
    struct sb_location location = snapshot.path
                                      ? (struct sb_location){sb_format("%s", snapshot.path),
                                                             sb_format("%s", snapshot.dataset)}
                                      : sb_locate(input);
    location.channel = channel;
    location.index = index;
    struct sb_array_file *file = format_at(location)->open(location);
    free(location.path);
    free(location.dataset);
    return file;
}

void sb_describe_array_file(const char *input, FILE *out)
{
    struct sb_location location = sb_locate(input);
    format_at(location)->describe(location, out);
    free(location.path);
    free(location.dataset);
}

bool sb_file_has_array(const char *path, const char *name)
{
    const struct sb_format *format = format_of(path);
    return format->has_array && format->has_array(path, name);
}

void sb_list_array_file(struct sb_location location, struct sb_catalogue *catalogue)
{
    const struct sb_format *format = format_at(location);
    if (format->list)
        format->list(location.path, catalogue);
}

void sb_read_texts(const char *input, struct sb_range texts, int64_t bytes, char *to)
{
    struct sb_location location = sb_locate(input);
    format_at(location)->read_texts(location, texts, bytes, to);
    free(location.path);
    free(location.dataset);
}
