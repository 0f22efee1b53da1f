#include "src/run/checkpoint.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/base/allocation.h"
#include "src/base/error.h"
#include "src/base/world.h"
#include "src/io/base/inflate.h"
#include "src/io/base/shared_file.h"

#define MAKER "splitbox "
/* OUT.progress starts with this text. Its last words name the format of the file, and stay as they
 * are until that format changes. */
static const char FILE_SIGNATURE[] = MAKER SB_VERSION " ledger 3";

static void check(const char *path, bool succeeded)
{
    if (!succeeded)
        sb_fault("%s: keeping the progress failed (%s)", path,
                 errno ? strerror(errno) : "it is cut short");
}

static const char *path_of(const struct sb_checkpoint *checkpoint, enum sb_side_file file)
{
    return checkpoint->destination->sides[file];
}

static int kept_file(struct sb_checkpoint *checkpoint)
{
    if (!checkpoint->kept)
        checkpoint->kept =
            open(path_of(checkpoint, SB_KEPT),
                 O_RDWR | O_CREAT | O_CLOEXEC | checkpoint->destination->open_flags, 0666);
    check(path_of(checkpoint, SB_KEPT), checkpoint->kept > 0);
    return checkpoint->kept;
}

void sb_read_batch(struct sb_checkpoint *checkpoint, const struct sb_table_rows *batch,
                   struct sb_range bytes, void *to, uint32_t *crc)
{
    check(path_of(checkpoint, SB_KEPT), sb_read_at(kept_file(checkpoint), to, bytes.count,
                                                   batch->stored.bytes.first + bytes.first));
    *crc = sb_crc32(*crc, to, bytes.count);
    if (bytes.first + bytes.count == batch->stored.bytes.count && *crc != batch->stored.crc)
        sb_fault("%s: has been damaged during the run; give --overwrite to start again",
                 path_of(checkpoint, SB_KEPT));
}

/* The parts of OUT.progress, which a checksum follows. */
enum { HEAD, RANGES, BATCHES, RECORD, SAVED_STATE, PARTS };

static int64_t part_bytes(const struct sb_checkpoint_head *head, int part)
{
    const int64_t bytes[PARTS] = {sizeof *head, head->ranges * (int64_t)sizeof(struct sb_range),
                                  head->batches * (int64_t)sizeof(struct sb_table_rows),
                                  head->record_bytes, head->saved_state_bytes};
    return bytes[part];
}

static uint32_t checksum(const struct sb_checkpoint_head *head, const void *const *parts)
{
    uint32_t crc = 0;
    for (int part = 0; part < PARTS; part++)
        crc = sb_crc32(crc, parts[part], part_bytes(head, part));
    return crc;
}

/* Those after the head. */
static bool read_parts(struct sb_checkpoint *checkpoint, FILE *file)
{
    struct sb_checkpoint_head *head = &checkpoint->head;
    const int64_t counts[] = {head->ranges, head->batches, head->record_bytes,
                              head->saved_state_bytes};
    int64_t size = sb_fresh_size(path_of(checkpoint, SB_PROGRESS));
    for (int i = 0; i < SB_LENGTH(counts); i++) {
        if (counts[i] < 0 || counts[i] > size)
            return false;
    }
    void *parts[PARTS] = {head, checkpoint->done = sb_allocate(part_bytes(head, RANGES)),
                          checkpoint->batches = sb_allocate(part_bytes(head, BATCHES)),
                          checkpoint->destination->record = sb_allocate(part_bytes(head, RECORD)),
                          checkpoint->saved_state = sb_allocate(part_bytes(head, SAVED_STATE))};
    for (int part = RANGES; part < PARTS; part++) {
        if ((int64_t)fread(parts[part], 1, part_bytes(head, part), file) != part_bytes(head, part))
            return false;
    }
    uint32_t sum = 0;
    return fread(&sum, sizeof sum, 1, file) == 1 &&
           sum == checksum(head, (const void *const *)parts);
}

/* Without the partial file, there is nothing that it could speak of. */
static enum sb_checkpoint_state read_on_one_rank(struct sb_checkpoint *checkpoint)
{
    const char *path = path_of(checkpoint, SB_PROGRESS);
    if (access(path, F_OK) != 0 || access(path_of(checkpoint, SB_PARTIAL), F_OK) != 0)
        return SB_NO_CHECKPOINT;
    FILE *file = fopen(path, "rbe");
    if (!file)
        sb_refuse("%s: %s", path, strerror(errno));
    /* Another version's file may be shorter than this one's head. */
    struct sb_checkpoint_head *head = &checkpoint->head;
    size_t found = fread(head, 1, sizeof *head, file);
    bool is_ours = memcmp(head->version, FILE_SIGNATURE, sizeof FILE_SIGNATURE) == 0;
    bool is_sound = is_ours && found == sizeof *head && read_parts(checkpoint, file);
    fclose(file);
    if (!is_ours && found >= sizeof head->version && !memcmp(head->version, MAKER, strlen(MAKER)))
        return SB_FOREIGN_CHECKPOINT;
    return is_sound ? SB_SOUND_CHECKPOINT : SB_DAMAGED_CHECKPOINT;
}

enum sb_checkpoint_state sb_read_checkpoint(struct sb_checkpoint *checkpoint)
{
    struct sb_checkpoint_head *head = &checkpoint->head;
    enum sb_checkpoint_state state =
        sb_world()->rank == 0 ? read_on_one_rank(checkpoint) : SB_NO_CHECKPOINT;
    sb_agree();
    sb_broadcast(&state, sizeof state);
    if (state != SB_SOUND_CHECKPOINT)
        return state;
    sb_broadcast(head, sizeof *head);
    checkpoint->done = sb_reallocate(checkpoint->done, part_bytes(head, RANGES));
    checkpoint->batches = sb_reallocate(checkpoint->batches, part_bytes(head, BATCHES));
    struct sb_destination *destination = checkpoint->destination;
    destination->record_bytes = head->record_bytes;
    destination->record = sb_reallocate(destination->record, head->record_bytes);
    sb_broadcast(checkpoint->done, part_bytes(head, RANGES));
    sb_broadcast(checkpoint->batches, part_bytes(head, BATCHES));
    sb_broadcast(destination->record, head->record_bytes);
    return state;
}

char *sb_find_damage(const struct sb_checkpoint *checkpoint)
{
    const struct sb_checkpoint_head *head = &checkpoint->head;
    struct sb_checksum *list = sb_allocate((1 + head->batches) * (int64_t)sizeof *list);
    list[0] = head->structure;
    for (int64_t i = 0; i < head->batches; i++)
        list[1 + i] = checkpoint->batches[i].stored;
    const char *kept = path_of(checkpoint, SB_KEPT);
    bool is_sound = sb_has_checksums(kept, list, sb_join_checksums(list, 1 + head->batches));
    free(list);
    if (!is_sound)
        return sb_format("%s", kept);
    return sb_saver_of(checkpoint->destination)->find_damage(checkpoint->destination);
}

static int by_first(const void *a, const void *b)
{
    const struct sb_range *one = a, *other = b;
    return (one->first > other->first) - (one->first < other->first);
}

void sb_keep_structure(struct sb_checkpoint *checkpoint, struct sb_output *output)
{
    const struct sb_saver *saver = sb_saver_of(checkpoint->destination);
    struct sb_checkpoint_head *head = &checkpoint->head;
    if (!saver->keep_structure || head->structure.bytes.count > 0)
        return;
    head->structure =
        saver->keep_structure(output, sb_world()->rank == 0 ? kept_file(checkpoint) : -1);
    head->kept_bytes = head->structure.bytes.count;
}

void sb_restore_structure(struct sb_checkpoint *checkpoint)
{
    const struct sb_saver *saver = sb_saver_of(checkpoint->destination);
    if (saver->restore_structure)
        saver->restore_structure(checkpoint->destination,
                                 sb_world()->rank == 0 ? kept_file(checkpoint) : -1,
                                 checkpoint->head.structure.bytes.count);
}

void sb_enter_rows(struct sb_checkpoint *checkpoint, const struct sb_range *rows, int64_t count)
{
    int64_t total = checkpoint->head.ranges, joined = 0;
    struct sb_range *done = checkpoint->done =
        sb_append_all(checkpoint->done, &total, rows, count, sizeof *rows);
    qsort(done, total, sizeof *done, by_first);
    for (int64_t i = 0; i < total; i++) {
        struct sb_range *last = &done[sb_max(0, joined - 1)];
        if (joined > 0 && done[i].first <= last->first + last->count)
            last->count = sb_max(last->count, done[i].first + done[i].count - last->first);
        else
            done[joined++] = done[i];
    }
    checkpoint->head.ranges = joined;
}

void sb_enter_batches(struct sb_checkpoint *checkpoint, const struct sb_table_rows *batches,
                      int64_t count, FILE *file)
{
    struct sb_checkpoint_head *head = &checkpoint->head;
    int64_t first = head->batches;
    checkpoint->batches =
        sb_append_all(checkpoint->batches, &head->batches, batches, count, sizeof *batches);
    struct sb_table_rows *added = checkpoint->batches + first;
    int64_t total = head->batches - first, *crcs = sb_allocate(total * (int64_t)sizeof *crcs);
    check(checkpoint->destination->path, fflush(file) == 0);
    for (int64_t i = 0, own = 0; i < total; i++) {
        uint32_t crc = 0;
        if (own < count && batches[own].place == added[i].place)
            check(checkpoint->destination->path,
                  sb_copy_bytes(fileno(file), batches[own++].stored.bytes, kept_file(checkpoint),
                                head->kept_bytes, &crc));
        crcs[i] = crc;
        added[i].stored.bytes.first = head->kept_bytes;
        head->kept_bytes += added[i].stored.bytes.count;
    }
    sb_sum_over_all(crcs, total);
    for (int64_t i = 0; i < total; i++)
        added[i].stored.crc = crcs[i];
    free(crcs);
}

static void replace_progress(const struct sb_checkpoint *checkpoint, const void *saved_state)
{
    const char *path = path_of(checkpoint, SB_NEXT_PROGRESS);
    const void *parts[PARTS] = {&checkpoint->head, checkpoint->done, checkpoint->batches,
                                checkpoint->destination->record, saved_state};
    uint32_t sum = checksum(&checkpoint->head, parts);
    FILE *file = fopen(path, "wbe");
    check(path, file);
    for (int part = 0; part < PARTS; part++) {
        if (parts[part])
            fwrite(parts[part], 1, part_bytes(&checkpoint->head, part), file);
    }
    fwrite(&sum, sizeof sum, 1, file);
    check(path, fflush(file) == 0 && !ferror(file) && fsync(fileno(file)) == 0);
    check(path, fclose(file) == 0 && rename(path, path_of(checkpoint, SB_PROGRESS)) == 0);
}

void sb_commit_checkpoint(struct sb_checkpoint *checkpoint, struct sb_output *output,
                          const void *saved_state, int64_t saved_state_bytes)
{
    sb_saver_of(checkpoint->destination)->save(output);
    check(path_of(checkpoint, SB_KEPT), !checkpoint->kept || fsync(checkpoint->kept) == 0);
    if (sb_world()->rank == 0)
        sb_check_ownership(checkpoint->destination);
    sb_agree();
    checkpoint->head.record_bytes = checkpoint->destination->record_bytes;
    memcpy(checkpoint->head.version, FILE_SIGNATURE, sizeof FILE_SIGNATURE);
    checkpoint->head.saved_state_bytes = saved_state_bytes;
    if (sb_world()->rank == 0)
        replace_progress(checkpoint, saved_state);
    checkpoint->destination->cleanup = SB_KEPT_UNLESS_REFUSED;
    sb_agree();
}

void sb_close_checkpoint(struct sb_checkpoint *checkpoint)
{
    if (checkpoint->kept > 0)
        close(checkpoint->kept);
    free(checkpoint->done);
    free(checkpoint->batches);
    free(checkpoint->saved_state);
    *checkpoint = (struct sb_checkpoint){checkpoint->destination};
}
