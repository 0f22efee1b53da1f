/* Saves a file whose datasets are ranges of bytes. The record has checksums of the saved elements,
 * and the structure is all that lies between the datasets. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/base/allocation.h"
#include "src/base/error.h"
#include "src/base/world.h"
#include "src/io/base/inflate.h"
#include "src/io/base/shared_file.h"
#include "src/io/output.h"

struct record {
    int64_t data_end, file_bytes;
    int64_t count;
    struct sb_checksum written[]; /* In order. */
};

static void check(const char *path, bool succeeded)
{
    if (!succeeded)
        sb_fault("%s: keeping the progress failed (%s)", path,
                 errno ? strerror(errno) : "it is cut short");
}

static struct record *resize_record(struct sb_destination *destination, int64_t count)
{
    destination->record_bytes =
        (int64_t)sizeof(struct record) + count * (int64_t)sizeof(struct sb_checksum);
    struct record *record = destination->record =
        sb_reallocate(destination->record, destination->record_bytes);
    record->count = count;
    return record;
}

/* Saved elements stay as they are, since a block that is done again on another device may differ in
 * its last bits. */
static void write_unsaved(struct sb_output *output, int dataset, struct sb_range elements,
                          const void *data)
{
    const struct record *record = output->destination->record;
    int64_t start = output->writer->offset(output, dataset);
    int64_t size = sb_dataset_element_bytes(&output->datasets[dataset]);
    int64_t first = start + elements.first * size, end = first + elements.count * size;
    for (int64_t next = first; next < end;) {
        struct sb_range part = {next, end - next};
        if (record)
            part = sb_first_uncovered(record->written, record->count, part);
        if (part.count == 0)
            break;
        const char *bytes = (const char *)data + (part.first - first);
        output->unsaved = sb_grow(output->unsaved, output->unsaved_count, sizeof *output->unsaved);
        output->unsaved[output->unsaved_count++] =
            (struct sb_checksum){part, sb_crc32(0, bytes, part.count)};
        sb_output_write(output, dataset,
                        (struct sb_range){(part.first - start) / size, part.count / size}, bytes);
        next = part.first + part.count;
    }
}

static int by_first(const void *a, const void *b)
{
    const struct sb_range *one = a, *other = b;
    return (one->first > other->first) - (one->first < other->first);
}

/* Where the elements of the datasets lie, in order. To be freed. */
static struct sb_range *list_extents(const struct sb_output *output, int *count)
{
    struct sb_range *extents = sb_allocate(output->count * (int64_t)sizeof *extents);
    *count = 0;
    for (int i = 0; i < output->count; i++) {
        int64_t bytes = sb_dataset_bytes(&output->datasets[i]);
        if (bytes > 0)
            extents[(*count)++] = (struct sb_range){output->writer->offset(output, i), bytes};
    }
    qsort(extents, *count, sizeof *extents, by_first);
    return extents;
}

/* Each gap between the extents is stored as its range, and then its bytes. */
static struct sb_checksum copy_gaps(const struct sb_destination *destination, int kept,
                                    const struct sb_range *extents, int count)
{
    struct record *record = destination->record;
    record->file_bytes = lseek(destination->descriptor, 0, SEEK_END);
    uint32_t crc = 0;
    int64_t at = 0;
    for (int i = 0; i <= count; i++) {
        int64_t end = i < count ? extents[i].first : record->file_bytes;
        struct sb_range gap = {record->data_end, sb_max(0, end - record->data_end)};
        check(destination->sides[SB_KEPT], sb_write_at(kept, &gap, sizeof gap, at));
        at += (int64_t)sizeof gap;
        crc = sb_crc32(crc, &gap, sizeof gap);
        check(destination->path, sb_copy_bytes(destination->descriptor, gap, kept, at, &crc));
        at += gap.count;
        record->data_end = i < count ? extents[i].first + extents[i].count : record->data_end;
    }
    return (struct sb_checksum){{0, at}, crc};
}

static struct sb_checksum keep_structure(struct sb_output *output, int kept)
{
    if (output->writer->flush)
        output->writer->flush(output);
    int count = 0;
    struct sb_range *extents = list_extents(output, &count);
    struct record *record = resize_record(output->destination, 0);
    *record = (struct record){0};
    struct sb_checksum structure = {0};
    sb_agree();
    if (sb_world()->rank == 0)
        structure = copy_gaps(output->destination, kept, extents, count);
    free(extents);
    sb_broadcast(record, sizeof *record);
    sb_broadcast(&structure, sizeof structure);
    return structure;
}

static void save(struct sb_output *output)
{
    struct sb_destination *destination = output->destination;
    check(destination->sides[SB_PARTIAL], fsync(destination->descriptor) == 0);
    int64_t own = output->unsaved_count, added = 0;
    struct sb_checksum *all =
        sb_append_all(NULL, &added, output->unsaved,
                      own ? sb_join_checksums(output->unsaved, own) : 0, sizeof *all);
    int64_t before = ((const struct record *)destination->record)->count;
    struct record *record = resize_record(destination, before + added);
    memcpy(record->written + before, all, added * sizeof *all);
    resize_record(destination, sb_join_checksums(record->written, record->count));
    free(all);
    output->unsaved_count = 0;
}

static char *find_damage(const struct sb_destination *destination)
{
    const struct record *record = destination->record;
    const char *partial = destination->sides[SB_PARTIAL];
    bool is_sound =
        sb_true_on_all(sb_world()->rank != 0 || sb_fresh_size(partial) >= record->data_end) &&
        sb_has_checksums(partial, record->written, record->count);
    return is_sound ? NULL : sb_format("%s", partial);
}

static void restore_structure(const struct sb_destination *destination, int kept, int64_t bytes)
{
    const struct record *record = destination->record;
    int partial = destination->descriptor;
    if (sb_world()->rank == 0) {
        struct sb_range gap = {0};
        uint32_t crc = 0;
        for (int64_t at = 0; at < bytes; at += gap.count) {
            check(destination->sides[SB_KEPT], sb_read_at(kept, &gap, sizeof gap, at));
            at += (int64_t)sizeof gap;
            check(destination->path,
                  sb_copy_bytes(kept, (struct sb_range){at, gap.count}, partial, gap.first, &crc));
        }
        check(destination->sides[SB_PARTIAL],
              ftruncate(partial, record->file_bytes) == 0 && fsync(partial) == 0);
    }
    sb_agree();
}

const struct sb_saver sb_file_saver = {
    .write = write_unsaved,
    .keep_structure = keep_structure,
    .save = save,
    .find_damage = find_damage,
    .restore_structure = restore_structure,
};
