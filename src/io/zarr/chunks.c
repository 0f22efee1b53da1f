#include "src/io/zarr/chunks.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "src/base/allocation.h"
#include "src/base/failure.h"

enum { INDEXES_BYTES = 16 * SB_MIB, MOST_SLOTS = 4096 };

/* Both numbers of an absent chunk have all their bits set. */
struct entry {
    uint64_t offset, bytes;
};

/* Holds the index of one shard. Neighbouring shards have different slots. */
struct slot {
    pthread_mutex_t lock;
    int64_t file_number; /* -1 for none. */
    struct entry *entries;
};

struct sb_zarr_chunks {
    const struct sb_zarr_layout *layout;
    const char *folder;
    int64_t files[SB_MAX_AXES]; /* Along each axis. */
    int64_t slot_count;
    struct slot *slots;
};

static int64_t count_files(const struct sb_zarr_layout *layout, int64_t *files)
{
    for (int axis = 0; axis < layout->shape.axes; axis++)
        files[axis] = sb_ceil_div(layout->shape.length[axis],
                                  layout->chunk[axis] * layout->chunks_per_file[axis]);
    return sb_product(files, layout->shape.axes);
}

static int64_t count_slots(const struct sb_zarr_layout *layout)
{
    int64_t files[SB_MAX_AXES] = {0};
    int64_t most = sb_clamp(INDEXES_BYTES / sb_zarr_index_bytes(layout), 1, MOST_SLOTS);
    return layout->is_sharded ? sb_min(most, count_files(layout, files)) : 0;
}

int64_t sb_zarr_indexes_bytes(const struct sb_zarr_layout *layout)
{
    return count_slots(layout) * sb_zarr_index_bytes(layout);
}

struct sb_zarr_chunks *sb_zarr_open_chunks(const struct sb_zarr_layout *layout, const char *folder)
{
    /* On a rank that does not see the folder, every chunk would seem absent. */
    if (access(folder, X_OK) != 0)
        sb_refuse("%s: %s", folder, strerror(errno));
    struct sb_zarr_chunks *chunks = sb_allocate(sizeof *chunks);
    *chunks = (struct sb_zarr_chunks){layout, folder, .slot_count = count_slots(layout)};
    count_files(layout, chunks->files);
    chunks->slots = sb_allocate(chunks->slot_count * (int64_t)sizeof *chunks->slots);
    for (int64_t i = 0; i < chunks->slot_count; i++) {
        pthread_mutex_init(&chunks->slots[i].lock, NULL);
        chunks->slots[i].file_number = -1;
    }
    return chunks;
}

void sb_zarr_close_chunks(struct sb_zarr_chunks *chunks)
{
    for (int64_t i = 0; i < chunks->slot_count; i++) {
        pthread_mutex_destroy(&chunks->slots[i].lock);
        free(chunks->slots[i].entries);
    }
    free(chunks->slots);
    free(chunks);
}

/* Such as "c/0/3" or "0.3", for the file that holds the chunk at `place`. */
static struct sb_text key_of(const struct sb_zarr_layout *layout, const int64_t *place)
{
    struct sb_text key = {""};
    sb_append(&key, "%s", layout->has_prefix ? "c" : layout->shape.axes == 0 ? "0" : "");
    for (int axis = 0; axis < layout->shape.axes - layout->is_text; axis++)
        sb_append(&key, "%.*s%" PRId64, *key.text != 0, &layout->separator,
                  place[axis] / layout->chunks_per_file[axis]);
    return key;
}

/* The form of a name up to any slash, with each number as 0; or "" if no chunk has such a name. */
static struct sb_text form_of(const char *name)
{
    struct sb_text form = {""};
    size_t length = strcspn(name, "/");
    if (*name == '.' || strspn(name, "c.0123456789") != length)
        return form;
    for (size_t i = 0, digits = 0; i < length; i += digits ? digits : 1) {
        digits = strspn(name + i, "0123456789");
        sb_append(&form, "%c", digits ? '0' : name[i]);
    }
    return form;
}

void sb_zarr_check_names(const struct sb_zarr_layout *layout, const char *folder)
{
    DIR *listing = opendir(folder);
    if (!listing)
        sb_refuse("%s: %s", folder, strerror(errno));
    struct sb_text key = key_of(layout, (int64_t[SB_MAX_AXES]){0}), wanted = form_of(key.text);
    struct sb_text stray = {""};
    bool is_found = false;
    for (const struct dirent *entry; !is_found && (entry = readdir(listing));) {
        struct sb_text form = form_of(entry->d_name);
        is_found = strcmp(form.text, wanted.text) == 0;
        if (*form.text && !*stray.text)
            sb_append(&stray, "%s", entry->d_name);
    }
    closedir(listing);
    if (!is_found && *stray.text)
        sb_refuse("%s: holds '%s', but its metadata call for chunks with names such as '%s'; is "
                  "their separator wrong?",
                  folder, stray.text, key.text);
}

int64_t sb_zarr_decoder_bytes(const struct sb_zarr_layout *layout)
{
    int64_t bytes = sb_zarr_chunk_bytes(layout);
    return sb_zarr_most_stored(&layout->codecs, bytes) +
           (layout->codecs.compressor == SB_ZARR_PLAIN ? 0 : bytes);
}

static void close_file(struct sb_zarr_decoder *decoder)
{
    if (decoder->file.path && decoder->file.descriptor >= 0)
        close(decoder->file.descriptor);
    free(decoder->file.path);
    decoder->file.path = NULL;
}

void sb_zarr_free_decoder(struct sb_zarr_decoder *decoder)
{
    close_file(decoder);
    sb_zarr_free_decompressor(&decoder->decompressor);
    free(decoder->stored);
    free(decoder->decoded);
}

/* A path that leads to no file stands for an absent chunk, unless it does so through a broken link,
 * as in a git-annex repository whose content has not been fetched. */
static void require_absent(const char *path, const char *folder)
{
    char *part = sb_format("%s", path);
    struct stat status;
    while (lstat(part, &status) != 0) {
        if (errno != ENOENT || strlen(part) <= strlen(folder))
            sb_refuse("%s: %s", part, strerror(errno));
        *strrchr(part, '/') = 0;
    }
    if (S_ISLNK(status.st_mode) && stat(part, &status) != 0)
        sb_refuse("%s: is a link that leads nowhere", part);
    free(part);
}

/* Gives the decoder the file of the chunk at `place`. An absent one has no descriptor. */
static void open_file(const struct sb_zarr_chunks *chunks, struct sb_zarr_decoder *decoder,
                      const int64_t *place)
{
    const struct sb_zarr_layout *layout = chunks->layout;
    int64_t number = 0;
    for (int axis = 0; axis < layout->shape.axes; axis++)
        number = number * chunks->files[axis] + place[axis] / layout->chunks_per_file[axis];
    if (decoder->file.path && decoder->file_number == number)
        return;
    close_file(decoder);
    struct sb_raw_file *file = &decoder->file;
    decoder->file_number = number;
    file->path = sb_format("%s/%s", chunks->folder, key_of(layout, place).text);
    /* Without O_NONBLOCK, opening a pipe would wait for a writer. */
    file->descriptor = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file->descriptor < 0 && errno == ENOENT) {
        require_absent(file->path, chunks->folder);
        return;
    }
    struct stat status;
    if (file->descriptor < 0 || fstat(file->descriptor, &status) != 0)
        sb_refuse("%s: %s", file->path, strerror(errno));
    if (!S_ISREG(status.st_mode))
        sb_refuse("%s: is not a regular file", file->path);
    file->size = status.st_size;
}

struct index_reading {
    const struct sb_zarr_layout *layout;
    struct sb_zarr_decoder *decoder;
    struct slot *slot;
};

static void read_index(void *context)
{
    const struct index_reading *reading = context;
    const struct sb_zarr_layout *layout = reading->layout;
    const struct sb_raw_file *file = &reading->decoder->file;
    int64_t bytes = sb_zarr_index_bytes(layout);
    int64_t stored = sb_zarr_most_stored(&layout->index_codecs, bytes);
    if (file->size < stored)
        sb_refuse("%s: the shard is cut short: it is smaller than its index", file->path);

    struct slot *slot = reading->slot;
    slot->file_number = -1;
    slot->entries = sb_reallocate(slot->entries, stored);
    int64_t first = layout->is_index_first ? 0 : file->size - stored;
    sb_raw_read_bytes(file, (struct sb_range){first, stored}, slot->entries);
    const char *trouble = sb_zarr_decode(&reading->decoder->decompressor, &layout->index_codecs,
                                         slot->entries, stored, slot->entries, bytes);
    if (trouble)
        sb_refuse("%s: the shard is damaged or cut short: its index %s", file->path, trouble);
    int64_t count = bytes / (int64_t)sizeof(struct entry);
    if (layout->index_codecs.is_swapped)
        sb_swap_bytes(SB_UINT64, slot->entries, 2 * count);

    /* Without a checksum, only this tells a cut shard's last bytes from an index. */
    uint64_t start = layout->is_index_first ? stored : 0, end = start + file->size - stored;
    for (const struct entry *entry = slot->entries; entry < slot->entries + count; entry++) {
        bool is_absent = entry->offset == UINT64_MAX && entry->bytes == UINT64_MAX;
        bool is_inside =
            entry->offset >= start && entry->offset <= end && entry->bytes <= end - entry->offset;
        if (!is_absent && !is_inside)
            sb_refuse("%s: the shard is damaged or cut short: its index places a chunk outside its "
                      "data",
                      file->path);
    }
    slot->file_number = reading->decoder->file_number;
}

/* Where the decoder's shard has the chunk at `place`. */
static struct entry look_up(struct sb_zarr_chunks *chunks, struct sb_zarr_decoder *decoder,
                            const int64_t *place)
{
    const struct sb_zarr_layout *layout = chunks->layout;
    int64_t number = 0;
    for (int i = 0; i < layout->shape.axes; i++) {
        int axis = layout->index_order[i];
        number =
            number * layout->chunks_per_file[axis] + place[axis] % layout->chunks_per_file[axis];
    }
    struct slot *slot = &chunks->slots[decoder->file_number % chunks->slot_count];
    struct sb_failure failure;
    pthread_mutex_lock(&slot->lock);
    bool is_read = slot->file_number == decoder->file_number ||
                   sb_try(read_index, &(struct index_reading){layout, decoder, slot}, &failure);
    struct entry entry = is_read ? slot->entries[number] : (struct entry){0};
    pthread_mutex_unlock(&slot->lock);
    if (!is_read)
        sb_fail(&failure);
    return entry;
}

static SB_NORETURN void refuse_chunk(const struct sb_zarr_layout *layout, const char *path,
                                     const int64_t *place, const char *trouble)
{
    struct sb_text corner = {""};
    for (int axis = 0; axis < layout->shape.axes; axis++)
        sb_append(&corner, "%s%" PRId64, axis ? ", " : "", place[axis] * layout->chunk[axis]);
    sb_refuse("%s: is damaged: the chunk at [%s] %s", path, corner.text, trouble);
}

static char *allocated(char **buffer, int64_t bytes)
{
    if (!*buffer)
        *buffer = sb_reallocate(NULL, bytes);
    return *buffer;
}

const char *sb_zarr_load_chunk(struct sb_zarr_chunks *chunks, struct sb_zarr_decoder *decoder,
                               const int64_t *place, char *room)
{
    const struct sb_zarr_layout *layout = chunks->layout;
    const struct sb_zarr_codecs *codecs = &layout->codecs;
    open_file(chunks, decoder, place);
    const struct sb_raw_file *file = &decoder->file;
    if (file->descriptor < 0)
        return NULL;
    struct entry entry =
        layout->is_sharded ? look_up(chunks, decoder, place) : (struct entry){0, file->size};
    if (entry.offset == UINT64_MAX)
        return NULL;

    struct sb_range range = {(int64_t)entry.offset, (int64_t)entry.bytes};
    int64_t bytes = sb_zarr_chunk_bytes(layout), most = sb_zarr_most_stored(codecs, bytes);
    if (range.count == 0 || range.count > most)
        refuse_chunk(layout, file->path, place,
                     range.count ? "does not have the size of a chunk" : "is empty");
    char *stored = room && most == bytes ? room : allocated(&decoder->stored, most);
    char *decoded = stored;
    if (codecs->compressor != SB_ZARR_PLAIN)
        decoded = room && codecs->inner_checksums == 0 ? room : allocated(&decoder->decoded, most);
    sb_raw_read_bytes(file, range, stored);
    const char *trouble =
        sb_zarr_decode(&decoder->decompressor, codecs, stored, range.count, decoded, bytes);
    if (trouble)
        refuse_chunk(layout, file->path, place, trouble);
    if (codecs->is_swapped)
        sb_swap_bytes(layout->element, decoded, bytes / sb_elements[layout->element].bytes);
    return decoded;
}
