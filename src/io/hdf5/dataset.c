#include "src/io/hdf5/dataset.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "src/base/allocation.h"

char *sb_hdf5_holder(hid_t object)
{
    ssize_t length = H5Fget_name(object, NULL, 0);
    char *name = sb_allocate(length + 1);
    H5Fget_name(object, name, length + 1);
    return name;
}

/* "day/" for "day/a.h5", and "" for "a.h5". */
static struct sb_text folder_of(const char *path)
{
    struct sb_text folder = {""};
    sb_append(&folder, "%.*s", (int)(basename(path) - path), path);
    return folder;
}

static char *if_present(char *path)
{
    if (access(path, F_OK) == 0)
        return path;
    free(path);
    return NULL;
}

/* `folders` has colons between them. One that starts with ${ORIGIN} starts at the holder's. */
static char *find_in(const char *folders, const char *holder, const char *name)
{
    static const char origin[] = "${ORIGIN}";
    char *found = NULL;
    for (const char *at = folders; at && *at && !found; at += *at == ':') {
        bool is_beside = strncmp(at, origin, strlen(origin)) == 0;
        at += is_beside ? strlen(origin) : 0;
        int length = (int)strcspn(at, ":");
        found = if_present(sb_format("%s%s%.*s/%s", is_beside ? folder_of(holder).text : "",
                                     is_beside ? "." : "", length, at, name));
        at += length;
    }
    return found;
}

/* Beside the holder, then in the working directory, then beside the target of a symbolic link. */
static char *find_near(const char *holder, const char *name)
{
    char *found = if_present(sb_format("%s%s", folder_of(holder).text, name)), target[PATH_MAX];
    if (!found)
        found = if_present(sb_format("%s", name));
    if (!found && realpath(holder, target))
        found = if_present(sb_format("%s%s", folder_of(target).text, name));
    return found;
}

char *sb_hdf5_find_source(const char *holder, const char *source)
{
    if (strcmp(source, ".") == 0)
        return sb_format("%s", holder);
    char *found = source[0] == '/' ? if_present(sb_format("%s", source)) : NULL;
    const char *name = source[0] == '/' ? basename(source) : source;
    if (!found)
        found = find_in(getenv("HDF5_VDS_PREFIX"), holder, name);
    return found ? found : find_near(holder, name);
}

struct raw_file {
    char name[PATH_MAX];
    off_t offset;
    hsize_t bytes;
};

static bool get_raw_file(hid_t creation, int index, struct raw_file *raw)
{
    *raw = (struct raw_file){0};
    return index < H5Pget_external_count(creation) &&
           H5Pget_external(creation, index, sizeof raw->name - 1, raw->name, &raw->offset,
                           &raw->bytes) >= 0;
}

/* HDF5 looks for raw files only in the working directory, where one of the same name may belong to
 * another recording. Returns the folder that has them, to be freed; or NULL. */
static char *find_raw_folder(hid_t dataset)
{
    hid_t creation = H5Dget_create_plist(dataset);
    struct raw_file raw;
    bool is_relative = false;
    for (int i = 0; !is_relative && get_raw_file(creation, i, &raw); i++)
        is_relative = raw.name[0] != '/';
    H5Pclose(creation);

    char *holder = sb_hdf5_holder(dataset);
    char *found = is_relative ? find_near(holder, raw.name) : NULL;
    if (found)
        found[strlen(found) - strlen(raw.name)] = '\0';
    free(holder);
    return found;
}

int64_t sb_hdf5_raw_bytes(hid_t dataset, int64_t bytes, const struct sb_file_watcher *watcher,
                          struct sb_text *reason)
{
    hid_t creation = H5Dget_create_plist(dataset), settings = H5Dget_access_plist(dataset);
    char prefix[PATH_MAX] = "";
    H5Pget_efile_prefix(settings, prefix, sizeof prefix);
    H5Pclose(settings);
    if (getenv("HDF5_EXTFILE_PREFIX"))
        snprintf(prefix, sizeof prefix, "%s", getenv("HDF5_EXTFILE_PREFIX"));

    char *holder = sb_hdf5_holder(dataset);
    int64_t held = H5Pget_external_count(creation) > 0 ? 0 : bytes;
    struct raw_file raw;
    for (int i = 0; held < bytes && !*reason->text && get_raw_file(creation, i, &raw); i++) {
        bool has_prefix = *prefix && raw.name[0] != '/';
        char *path = has_prefix ? find_in(prefix, holder, raw.name) : sb_format("%s", raw.name);
        int64_t wanted = raw.bytes < (hsize_t)(bytes - held) ? (int64_t)raw.bytes : bytes - held;
        struct stat status = {0};
        if (!path || stat(path, &status) != 0)
            sb_append(reason, "keeps its elements in %s, which is missing", raw.name);
        else if (status.st_size - raw.offset < wanted)
            sb_append(reason, "keeps its elements in %s, which is cut short: it needs %s more",
                      path, sb_bytes_text(wanted + raw.offset - status.st_size).text);
        if (path)
            watcher->see(watcher->context, path);
        held += sb_clamp(status.st_size - raw.offset, 0, wanted);
        free(path);
    }
    free(holder);
    H5Pclose(creation);
    return held;
}

struct traversal {
    const struct sb_file_watcher *watcher;
    struct sb_text parent, file, object; /* Of the last link to another file. */
};

static herr_t follow_link(const char *parent, const char *group, const char *file,
                          const char *object, unsigned *flags, hid_t settings, void *context)
{
    (void)group, (void)flags, (void)settings;
    struct traversal *traversal = context;
    if (traversal->watcher)
        traversal->watcher->see(traversal->watcher->context, parent);
    snprintf(traversal->parent.text, sizeof traversal->parent.text, "%s", parent);
    snprintf(traversal->file.text, sizeof traversal->file.text, "%s", file);
    snprintf(traversal->object.text, sizeof traversal->object.text, "%s", object);
    return 0;
}

/* HDF5 has one message for a linked file that is missing and for one that is damaged. */
static void explain_link(const struct traversal *traversal, bool is_absent, struct sb_text trouble,
                         struct sb_text *reason)
{
    char *path = sb_hdf5_find_source(traversal->parent.text, traversal->file.text);
    hid_t file = path ? sb_hdf5_try_open(path, &trouble) : H5I_INVALID_HID;
    if (!path)
        sb_append(reason, "is a link that leads nowhere: %s is missing", traversal->file.text);
    else if (file >= 0 && is_absent)
        sb_append(reason, "is a link that leads nowhere: %s has no %s", path,
                  traversal->object.text);
    else
        sb_append(reason, "is a link to %s, which %s", path, trouble.text);
    if (file >= 0)
        H5Fclose(file);
    free(path);
}

static void explain(hid_t file, const char *name, const struct traversal *traversal,
                    struct sb_text *reason)
{
    struct sb_text trouble = sb_hdf5_trouble(), cause = sb_hdf5_cause();
    bool is_absent = strstr(cause.text, "exist") || strstr(cause.text, "not found");
    if (*traversal->file.text)
        explain_link(traversal, is_absent, trouble, reason);
    else if (H5Lexists(file, name, H5P_DEFAULT) <= 0)
        sb_append(reason, SB_HDF5_MISSING);
    else if (is_absent)
        sb_append(reason, "is a link that leads nowhere");
    else
        *reason = trouble;
}

static bool has_filters(hid_t dataset, struct sb_text *reason)
{
    hid_t creation = H5Dget_create_plist(dataset);
    for (int i = 0; i < H5Pget_nfilters(creation) && !*reason->text; i++) {
        char name[64] = "";
        H5Z_filter_t filter =
            H5Pget_filter2(creation, i, NULL, NULL, NULL, sizeof name, name, NULL);
        if (H5Zfilter_avail(filter) <= 0)
            sb_append(reason,
                      "is compressed by filter %d (%s), which this HDF5 lacks; point "
                      "HDF5_PLUGIN_PATH at its plug-in, which Python's hdf5plugin may have, or "
                      "save the data with gzip",
                      filter, name);
    }
    H5Pclose(creation);
    return !*reason->text;
}

static hid_t prepare(hid_t file, const char *name, hid_t dataset, struct sb_text *reason)
{
    if (!has_filters(dataset, reason)) {
        H5Dclose(dataset);
        return H5I_INVALID_HID;
    }
    char *folder = find_raw_folder(dataset);
    if (folder && *folder) {
        hid_t settings = H5Pcreate(H5P_DATASET_ACCESS);
        folder[sb_max(1, (int64_t)strlen(folder) - 1)] = '\0';
        H5Pset_efile_prefix(settings, folder);
        H5Dclose(dataset);
        dataset = H5Dopen2(file, name, settings);
        if (dataset < 0)
            *reason = sb_hdf5_trouble();
        H5Pclose(settings);
    }
    free(folder);
    return dataset;
}

hid_t sb_hdf5_open_dataset(hid_t file, const char *name, const struct sb_file_watcher *watcher,
                           struct sb_text *reason)
{
    struct traversal traversal = {watcher};
    hid_t settings = H5Pcreate(H5P_LINK_ACCESS);
    H5Pset_elink_cb(settings, follow_link, &traversal);
    hid_t object = H5Oopen(file, name, settings);
    if (object < 0)
        explain(file, name, &traversal, reason);
    H5Pclose(settings);
    if (object < 0)
        return object;
    if (H5Iget_type(object) != H5I_DATASET) {
        sb_append(reason, "is a group, and not a dataset");
        H5Oclose(object);
        return H5I_INVALID_HID;
    }
    char *holder = sb_hdf5_holder(object);
    if (watcher)
        watcher->see(watcher->context, holder);
    free(holder);
    return prepare(file, name, object, reason);
}
