#include "src/io/array_file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "kernels/base/error.h"

static const struct sb_format *const formats[] = {&sb_npy_format, &sb_hdf5_format,
                                                  &sb_table_format};

static bool exists(const char *text, int length)
{
    char *path = sb_format("%.*s", length, text);
    struct stat status;
    bool found = stat(path, &status) == 0;
    free(path);
    return found;
}

struct sb_location sb_locate(const char *input)
{
    int length = (int)strlen(input), end = length;
    while (end > 0 && !((end == length || input[end] == ':') && exists(input, end)))
        end--;
    if (end == 0) {
        const char *separator = strstr(input, ":/");
        end = separator ? (int)(separator - input) : length;
    }
    return (struct sb_location){
        .path = sb_format("%.*s", end, input),
        .dataset = end + 1 < length ? sb_format("%s", input + end + 1) : NULL,
        .channel = SB_NO_CHANNEL,
    };
}

/* By content, since names such as .mat, .hdf5, .h5 and .nxs all mean HDF5. */
static const struct sb_format *format_of(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        sb_refuse("%s: %s", path, strerror(errno));
    if (!S_ISREG(status.st_mode))
        sb_refuse("%s: is %s; give an HDF5, npy or text file", path,
                  S_ISDIR(status.st_mode) ? "a folder" : "not a regular file");
    if (status.st_size == 0)
        sb_refuse("%s: the file is empty", path);

    FILE *file = fopen(path, "rb");
    if (!file)
        sb_refuse("%s: %s", path, strerror(errno));
    int index = 0;
    while (index < SB_LENGTH(formats) && !formats[index]->recognises(path, file))
        index++;
    fclose(file);
    if (index == SB_LENGTH(formats))
        sb_refuse("%s: is not HDF5, npy or UTF-8 text (unpack an .npz; save a .mat with -v7.3)",
                  path);
    return formats[index];
}

static const struct sb_format *format_at(struct sb_location location)
{
    const struct sb_format *format = format_of(location.path);
    if (location.dataset && !format->has_array)
        sb_refuse("%s: is not HDF5, and has no datasets; leave out ':%s'", location.path,
                  location.dataset);
    return format;
}

struct sb_array_file *sb_open_array_file(const char *input, int channel)
{
    struct sb_location location = sb_locate(input);
    location.channel = channel;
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
