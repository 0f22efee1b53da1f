#include "src/io/hdf5_sources.h"

#include <limits.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "kernels/base/error.h"

static char *file_name_of(hid_t object)
{
    ssize_t length = H5Fget_name(object, NULL, 0);
    char *name = sb_allocate(length + 1);
    H5Fget_name(object, name, length + 1);
    return name;
}

/* Where HDF5 will find a source of a virtual dataset, to be freed; or NULL. */
static char *find_virtual_source(const char *holder, const char *source)
{
    int folder = (int)(basename(holder) - holder);
    char *beside =
        sb_format("%.*s%s", folder, holder, source[0] == '/' ? basename(source) : source);
    bool here = access(source, R_OK) == 0;
    if (!(here && source[0] == '/') && access(beside, R_OK) == 0)
        return beside;
    free(beside);
    /* A pattern or a search path is HDF5's to resolve. */
    return here || strchr(source, '%') || getenv("HDF5_VDS_PREFIX") ? sb_format("%s", source)
                                                                    : NULL;
}

/* As the file has them. */
static char **list_sources(hid_t dataset)
{
    hid_t creation = H5Dget_create_plist(dataset);
    size_t mappings = 0;
    if (H5Pget_layout(creation) == H5D_VIRTUAL)
        H5Pget_virtual_count(creation, &mappings);
    char **sources = sb_allocate((int64_t)((mappings + 2) * sizeof(char *))), **next = sources;
    *next++ = file_name_of(dataset);
    for (size_t i = 0; i < mappings; i++) {
        char name[PATH_MAX] = "";
        H5Pget_virtual_filename(creation, i, name, sizeof name - 1);
        if (strcmp(name, ".") != 0)
            *next++ = sb_format("%s", name);
    }
    /* Before any refusal: HDF5 1.10 crashes at exit if a virtual dataset's list is still open. */
    H5Pclose(creation);
    return sources;
}

char **sb_hdf5_sources(hid_t dataset, const char *name)
{
    char **sources = list_sources(dataset);
    for (char **source = sources + 1; *source; source++) {
        char *found = find_virtual_source(sources[0], *source);
        /* HDF5 would read it as zeros, without a word. */
        if (!found)
            sb_refuse("%s: is a virtual dataset, and its source %s is missing", name, *source);
        free(*source);
        *source = found;
    }
    return sources;
}
