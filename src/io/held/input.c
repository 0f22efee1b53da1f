/* Reads a held output. It refuses what the reader of the file would refuse. */
#include <stdlib.h>

#include "src/base/allocation.h"
#include "src/io/held/format.h"
#include "src/io/held/pieces.h"

struct held_input {
    struct sb_array_file file;
    const struct sb_held *held;
    int dataset;
};

/* Slashes at the two ends of `given` do not count. */
static bool is_named(const struct sb_dataset *dataset, const char *given)
{
    size_t length = strlen(dataset->name);
    given += strspn(given, "/");
    return strncmp(given, dataset->name, length) == 0 &&
           given[length + strspn(given + length, "/")] == '\0';
}

/* -1 if there is none. */
static int find_dataset(const struct sb_held *held, const char *name)
{
    int index = held->count - 1;
    while (index >= 0 && !is_named(&held->datasets[index].dataset, name))
        index--;
    return index;
}

static SB_NORETURN void refuse_missing(const struct sb_held *held, const char *name)
{
    name += strspn(name, "/");
    struct sb_text names = {""};
    for (int i = 0; i < held->count; i++) {
        const char *other = held->datasets[i].dataset.name;
        if (strncmp(other, name, strlen(name)) == 0 && other[strlen(name)] == '/')
            sb_refuse("%s:/%s: is a group, and not a dataset", held->path, name);
        sb_append(&names, "%s/%s", i ? ", " : "", other);
    }
    sb_refuse("%s:/%s: no such dataset; the file holds %s", held->path, name, names.text);
}

static int choose_dataset(const struct sb_held *held, struct sb_location location)
{
    if (location.dataset && held->is_bare)
        sb_refuse("%s: is not HDF5 or Zarr, and has no datasets; leave out ':%s'", location.path,
                  location.dataset);
    int index = location.dataset ? find_dataset(held, location.dataset) : 0;
    if (index < 0)
        refuse_missing(held, location.dataset);
    const struct sb_held_dataset *found = &held->datasets[index];
    if (found->dataset.text_bytes)
        sb_refuse("%s:/%s: its elements are not numbers that splitbox reads", location.path,
                  found->dataset.name);
    if (found->is_unsized) {
        sb_guesses.shapes = true;
        sb_refuse("the length of %s:/%s is known only after computing", location.path,
                  found->dataset.name);
    }
    return index;
}

static void read_to_host(struct sb_array_file *file, const struct sb_subarray *region,
                         void *elements)
{
    const struct held_input *input = (struct held_input *)file;
    sb_read_pieces(input->held, input->dataset, region, elements, false);
}

static void read_to_gpu(struct sb_array_file *file, const struct sb_subarray *region,
                        void *elements)
{
    const struct held_input *input = (struct held_input *)file;
    sb_read_pieces(input->held, input->dataset, region, elements, true);
}

/* Positive numbers with some texture pass for a mask, a kernel, shifts and an image. */
static void read_guesses(struct sb_array_file *file, const struct sb_subarray *region,
                         void *elements)
{
    enum { BATCH = 1024 };
    sb_guesses.values = true;
    uint32_t state = 1;
    uint8_t guesses[BATCH];
    for (int64_t done = 0, size = sb_subarray_size(region); done < size; done += BATCH) {
        for (int i = 0; i < BATCH; i++) {
            state = state * 1664525 + 1013904223;
            guesses[i] = (uint8_t)(1 + (state >> 30));
        }
        sb_cast(SB_UINT8, guesses, file->element,
                (char *)elements + done * sb_elements[file->element].bytes,
                sb_min(BATCH, size - done));
    }
}

static char *attribute(struct sb_array_file *file, const char *name)
{
    const struct held_input *input = (struct held_input *)file;
    const struct sb_held *held = input->held;
    char *group = sb_group_of_attribute(&name);
    const char *text =
        sb_held_attribute(held, group ? group : held->datasets[input->dataset].dataset.name, name);
    text = text || group ? text : sb_held_attribute(held, "/", name);
    free(group);
    return text ? sb_format("%s", text) : NULL;
}

static void close_file(struct sb_array_file *file)
{
    free(file->name);
    free(file);
}

static const struct sb_held *look_into(const char *path)
{
    const struct sb_held *held = sb_find_held(path);
    if (held->is_approximate)
        sb_guesses.shapes = true;
    return held;
}

static struct sb_array_file *open_file(struct sb_location location)
{
    const struct sb_held *held = look_into(location.path);
    int index = choose_dataset(held, location);
    const struct sb_dataset *dataset = &held->datasets[index].dataset;
    held->datasets[index].is_opened = true;
    struct held_input *input = sb_allocate(sizeof *input);
    *input = (struct held_input){.held = held, .dataset = index};
    input->file = (struct sb_array_file){
        .name = held->is_bare ? sb_format("%s", location.path)
                              : sb_format("%s:/%s", location.path, dataset->name),
        .shape = dataset->shape,
        .element = dataset->element,
        .any_thread = true,
        .read = held->is_placeholder ? read_guesses : read_to_host,
        .read_to_gpu = !held->is_placeholder && held->storage.taken.bytes[SB_GPU_MEMORY] > 0
                           ? read_to_gpu
                           : NULL,
        .attribute = held->is_bare ? NULL : attribute,
        .close = close_file,
    };
    return &input->file;
}

static bool has_array(const char *path, const char *name)
{
    const struct sb_held *held = look_into(path);
    return !held->is_bare && find_dataset(held, name) >= 0;
}

static void list(const char *path, struct sb_catalogue *catalogue)
{
    const struct sb_held *held = look_into(path);
    if (held->is_bare)
        return;
    catalogue->main = sb_format("%s", held->datasets[0].dataset.name);
    catalogue->is_own = true;
    for (int i = 0; i < held->count; i++) {
        const struct sb_dataset *dataset = &held->datasets[i].dataset;
        struct sb_entry *entry = sb_add_entry(catalogue, dataset->name);
        entry->shape = dataset->shape;
        entry->element = dataset->text_bytes ? SB_ELEMENTS : dataset->element;
        entry->text_bytes = dataset->text_bytes;
        entry->is_unsized = held->datasets[i].is_unsized;
    }
}

static void read_texts(struct sb_location location, struct sb_range texts, int64_t bytes, char *to)
{
    (void)bytes;
    const struct sb_held *held = look_into(location.path);
    int index = find_dataset(held, location.dataset);
    held->datasets[index].is_opened = true;
    if (texts.count > 0)
        sb_read_pieces(held, index, &(struct sb_subarray){1, {texts.first}, {1}, {texts.count}}, to,
                       false);
}

const struct sb_format sb_held_format = {
    .open = open_file, .has_array = has_array, .list = list, .read_texts = read_texts};
