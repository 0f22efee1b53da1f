#include "src/io/ledger.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "kernels/base/error.h"
#include "mpi/world.h"

static const char VERSION[] = "splitbox " SB_VERSION " ledger 1";

static void check(const char *path, bool succeeded)
{
    if (!succeeded)
        sb_fault("%s: keeping the progress failed (%s)", path,
                 errno ? strerror(errno) : "it is cut short");
}

static const char *path_of(const struct sb_ledger *ledger, enum sb_side_file file)
{
    return ledger->destination->sides[file];
}

static int kept_file(struct sb_ledger *ledger)
{
    if (!ledger->kept)
        ledger->kept = open(path_of(ledger, SB_KEPT), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    check(path_of(ledger, SB_KEPT), ledger->kept > 0);
    return ledger->kept;
}

static void copy_bytes(const struct sb_ledger *ledger, int from, int64_t from_offset, int to,
                       int64_t to_offset, int64_t bytes)
{
    char *buffer = sb_allocate(sb_min(bytes, SB_MIB));
    for (int64_t done = 0, count = 0; done < bytes; done += count) {
        errno = 0;
        count = pread(from, buffer, sb_min(bytes - done, SB_MIB), from_offset + done);
        check(ledger->destination->path,
              count > 0 && sb_write_at(to, buffer, count, to_offset + done));
    }
    free(buffer);
}

void sb_read_kept(struct sb_ledger *ledger, int64_t offset, void *to, int64_t bytes)
{
    errno = 0;
    check(path_of(ledger, SB_KEPT), pread(kept_file(ledger), to, bytes, offset) == bytes);
}

/* The parts of OUT.progress, which a checksum follows. */
enum { HEAD, RANGES, BATCHES, MEMO, PARTS };

static int64_t part_bytes(const struct sb_ledger_head *head, int part)
{
    const int64_t bytes[PARTS] = {sizeof *head, head->ranges * (int64_t)sizeof(struct sb_range),
                                  head->batches * (int64_t)sizeof(struct sb_rows),
                                  head->memo_bytes};
    return bytes[part];
}

static uint32_t checksum(const struct sb_ledger_head *head, const void *const *parts)
{
    uLong sum = 0;
    for (int part = 0; part < PARTS; part++)
        sum = part_bytes(head, part) > 0 ? crc32_z(sum, parts[part], part_bytes(head, part)) : sum;
    return (uint32_t)sum;
}

static int64_t size_of(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? status.st_size : 0;
}

static bool read_parts(struct sb_ledger *ledger, FILE *file)
{
    struct sb_ledger_head *head = &ledger->head;
    int64_t size = size_of(path_of(ledger, SB_PROGRESS));
    if (fread(head, sizeof *head, 1, file) != 1 ||
        memcmp(head->version, VERSION, sizeof VERSION) != 0 ||
        sb_min(sb_min(head->ranges, head->batches), head->memo_bytes) < 0 ||
        sb_max(sb_max(head->ranges, head->batches), head->memo_bytes) > size)
        return false;
    void *parts[PARTS] = {head, ledger->done = sb_allocate(part_bytes(head, RANGES)),
                          ledger->batches = sb_allocate(part_bytes(head, BATCHES)),
                          ledger->memo = sb_allocate(part_bytes(head, MEMO))};
    for (int part = RANGES; part < PARTS; part++) {
        if ((int64_t)fread(parts[part], 1, part_bytes(head, part), file) != part_bytes(head, part))
            return false;
    }
    uint32_t sum = 0;
    return fread(&sum, sizeof sum, 1, file) == 1 &&
           sum == checksum(head, (const void *const *)parts) &&
           size_of(path_of(ledger, SB_KEPT)) >= head->kept_bytes &&
           size_of(path_of(ledger, SB_PARTIAL)) >= head->data_end;
}

/* Without the partial file, there is nothing that it could speak of. */
static enum sb_ledger_state read_on_one_rank(struct sb_ledger *ledger)
{
    const char *path = path_of(ledger, SB_PROGRESS);
    if (access(path, F_OK) != 0 || access(path_of(ledger, SB_PARTIAL), F_OK) != 0)
        return SB_NO_LEDGER;
    FILE *file = fopen(path, "rbe");
    if (!file)
        sb_refuse("%s: %s", path, strerror(errno));
    bool is_sound = read_parts(ledger, file);
    fclose(file);
    return is_sound ? SB_SOUND_LEDGER : SB_DAMAGED_LEDGER;
}

enum sb_ledger_state sb_read_ledger(struct sb_ledger *ledger)
{
    struct sb_ledger_head *head = &ledger->head;
    enum sb_ledger_state state = sb_world()->rank == 0 ? read_on_one_rank(ledger) : SB_NO_LEDGER;
    sb_agree();
    sb_broadcast(&state, sizeof state);
    if (state != SB_SOUND_LEDGER)
        return state;
    sb_broadcast(head, sizeof *head);
    ledger->done = sb_reallocate(ledger->done, part_bytes(head, RANGES));
    ledger->batches = sb_reallocate(ledger->batches, part_bytes(head, BATCHES));
    sb_broadcast(ledger->done, part_bytes(head, RANGES));
    sb_broadcast(ledger->batches, part_bytes(head, BATCHES));
    return state;
}

static int by_first(const void *a, const void *b)
{
    const struct sb_range *one = a, *other = b;
    return (one->first > other->first) - (one->first < other->first);
}

/* Each gap between the extents is stored as its range, and then its bytes. */
static void save_gaps(struct sb_ledger *ledger, struct sb_range *extents, int count)
{
    struct sb_ledger_head *head = &ledger->head;
    int partial = ledger->destination->descriptor, kept = kept_file(ledger);
    qsort(extents, count, sizeof *extents, by_first);
    head->file_bytes = lseek(partial, 0, SEEK_END);
    for (int i = 0; i <= count; i++) {
        int64_t end = i < count ? extents[i].first : head->file_bytes;
        struct sb_range gap = {head->data_end, sb_max(0, end - head->data_end)};
        check(path_of(ledger, SB_KEPT), sb_write_at(kept, &gap, sizeof gap, head->structure_bytes));
        head->structure_bytes += (int64_t)sizeof gap;
        copy_bytes(ledger, partial, gap.first, kept, head->structure_bytes, gap.count);
        head->structure_bytes += gap.count;
        head->data_end = i < count ? extents[i].first + extents[i].count : head->data_end;
    }
    head->kept_bytes = head->structure_bytes;
}

void sb_save_structure(struct sb_ledger *ledger, struct sb_range *extents, int count)
{
    sb_agree();
    if (sb_world()->rank == 0)
        save_gaps(ledger, extents, count);
    sb_broadcast(&ledger->head, sizeof ledger->head);
}

void sb_restore_structure(struct sb_ledger *ledger)
{
    int partial = ledger->destination->descriptor;
    if (sb_world()->rank == 0) {
        struct sb_range gap = {0};
        for (int64_t at = 0; at < ledger->head.structure_bytes; at += gap.count) {
            sb_read_kept(ledger, at, &gap, sizeof gap);
            at += (int64_t)sizeof gap;
            copy_bytes(ledger, kept_file(ledger), at, partial, gap.first, gap.count);
        }
        check(path_of(ledger, SB_PARTIAL),
              ftruncate(partial, ledger->head.file_bytes) == 0 && fsync(partial) == 0);
    }
    sb_agree();
}

void sb_enter_rows(struct sb_ledger *ledger, const struct sb_range *rows, int64_t count)
{
    int64_t total = ledger->head.ranges, joined = 0;
    struct sb_range *done = ledger->done =
        sb_append_all(ledger->done, &total, rows, count, sizeof *rows);
    qsort(done, total, sizeof *done, by_first);
    for (int64_t i = 0; i < total; i++) {
        struct sb_range *last = &done[sb_max(0, joined - 1)];
        if (joined > 0 && done[i].first <= last->first + last->count)
            last->count = sb_max(last->count, done[i].first + done[i].count - last->first);
        else
            done[joined++] = done[i];
    }
    ledger->head.ranges = joined;
}

void sb_enter_batches(struct sb_ledger *ledger, const struct sb_rows *batches, int64_t count,
                      int64_t row_bytes, FILE *file)
{
    struct sb_ledger_head *head = &ledger->head;
    int64_t first = head->batches;
    ledger->batches =
        sb_append_all(ledger->batches, &head->batches, batches, count, sizeof *batches);
    check(ledger->destination->path, fflush(file) == 0);
    for (int64_t i = first, own = 0; i < head->batches; i++) {
        struct sb_rows *batch = &ledger->batches[i];
        if (own < count && batches[own].place == batch->place)
            copy_bytes(ledger, fileno(file), batches[own++].offset, kept_file(ledger),
                       head->kept_bytes, batch->rows * row_bytes);
        batch->offset = head->kept_bytes;
        head->kept_bytes += batch->rows * row_bytes;
    }
}

static void replace_progress(const struct sb_ledger *ledger, const void *memo)
{
    const char *path = path_of(ledger, SB_NEXT_PROGRESS);
    const void *parts[PARTS] = {&ledger->head, ledger->done, ledger->batches, memo};
    uint32_t sum = checksum(&ledger->head, parts);
    FILE *file = fopen(path, "wbe");
    check(path, file);
    for (int part = 0; part < PARTS; part++) {
        if (parts[part])
            fwrite(parts[part], 1, part_bytes(&ledger->head, part), file);
    }
    fwrite(&sum, sizeof sum, 1, file);
    check(path, fflush(file) == 0 && !ferror(file) && fsync(fileno(file)) == 0);
    check(path, fclose(file) == 0 && rename(path, path_of(ledger, SB_PROGRESS)) == 0);
}

void sb_commit_ledger(struct sb_ledger *ledger, const void *memo, int64_t memo_bytes)
{
    check(path_of(ledger, SB_PARTIAL), fsync(ledger->destination->descriptor) == 0);
    check(path_of(ledger, SB_KEPT), !ledger->kept || fsync(ledger->kept) == 0);
    sb_agree();
    memcpy(ledger->head.version, VERSION, sizeof VERSION);
    ledger->head.memo_bytes = memo_bytes;
    if (sb_world()->rank == 0)
        replace_progress(ledger, memo);
    ledger->destination->fate = SB_KEPT_UNLESS_REFUSED;
    sb_agree();
}

void sb_close_ledger(struct sb_ledger *ledger)
{
    if (ledger->kept > 0)
        close(ledger->kept);
    free(ledger->done);
    free(ledger->batches);
    free(ledger->memo);
    *ledger = (struct sb_ledger){ledger->destination};
}
