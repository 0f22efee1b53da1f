#include "src/io/base/destination.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "kernels/base/text.h"
#include "src/base/allocation.h"
#include "src/base/error.h"
#include "src/base/world.h"
#include "src/io/base/shared_file.h"
#include "src/io/base/store.h"

#define WRITE_BACK_BYTES (16 * SB_MIB)

/* Whether `path` leads to the file that is open. Unlike stat(), open() gets past the cache of NFS.
 */
static bool leads_to(const char *path, int descriptor)
{
    int named = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW);
    if (named < 0)
        return false;
    struct stat of_name, of_descriptor;
    bool leads = fstat(named, &of_name) == 0 && fstat(descriptor, &of_descriptor) == 0 &&
                 sb_same_inode(&of_name, &of_descriptor);
    close(named);
    return leads;
}

/* Returns 0, or the error. On GPFS, flock() holds only within a node, and fcntl() on all. This kind
 * of its lock belongs to the descriptor, so closing another one of the same file does not drop it.
 */
static int try_lock(int descriptor)
{
    /* A job of an earlier release holds flock(), which fcntl() does not see on a local disk. */
    if (flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return EAGAIN;
    flock(descriptor, LOCK_UN);
    struct flock whole = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    return fcntl(descriptor, F_OFD_SETLK, &whole) == 0 ? 0 : errno;
}

/* Where locks do not hold between nodes, the token tells a job that a later one has taken over.
 * Closing the file sends it to an NFS server. If the disk is too full for it, that shows next. */
static void leave_token(struct sb_destination *destination)
{
    if (getentropy(destination->token, sizeof destination->token) != 0)
        sb_fault("the system cannot provide random bytes: %s", strerror(errno));
    int descriptor = open(destination->sides[SB_LOCK], O_WRONLY | O_CLOEXEC | O_NOFOLLOW);
    if (descriptor < 0)
        return;
    destination->has_token = write(descriptor, destination->token, sizeof destination->token) ==
                             sizeof destination->token;
    close(descriptor);
}

bool sb_is_taken_over(const struct sb_destination *destination)
{
    char token[sizeof destination->token];
    int descriptor = open(destination->sides[SB_LOCK], O_RDONLY | O_CLOEXEC | O_NOFOLLOW);
    if (descriptor < 0)
        return false;
    bool differs = read(descriptor, token, sizeof token) == sizeof token &&
                   memcmp(token, destination->token, sizeof token) != 0;
    close(descriptor);
    return destination->has_token && differs;
}

/* MPI-IO takes no lock, so a second job would truncate the first one's file. The lock is on a file
 * of its own because on NFS it would collide with MPI-IO's byte ranges. */
static void take_lock(struct sb_destination *destination)
{
    while (!destination->locked) {
        int descriptor =
            open(destination->sides[SB_LOCK], O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
        if (descriptor < 0)
            sb_refuse("%s: cannot be created: %s", destination->sides[SB_LOCK], strerror(errno));
        /* Any other error means a file system without locks, where the job goes on without one. */
        int error = try_lock(descriptor);
        if (error == EAGAIN || error == EACCES)
            sb_refuse("%s: another splitbox is writing it", destination->path);
        /* This is NFS without its lock service. It does not widen a synchronous write either. */
        if (error == ENOLCK && sb_world()->ranks > 1)
            destination->open_flags = O_DSYNC;

        /* The last owner may have removed the file between open() and the lock. */
        destination->locked = leads_to(destination->sides[SB_LOCK], descriptor);
        if (destination->locked)
            destination->lock_descriptor = descriptor;
        else
            close(descriptor);
    }
    leave_token(destination);
}

/* An old store leaves its place for the name OUT.replaced, and is deleted only after it has moved
 * on into the scratch folder. So a store of that name is always whole. */
static bool discard_replaced(const struct sb_destination *destination)
{
    char *bin = sb_format("%s/replaced", destination->sides[SB_SCRATCH]);
    bool succeeds = sb_make_marked_folder(destination->sides[SB_SCRATCH]) && sb_remove_tree(bin) &&
                    rename(destination->sides[SB_REPLACED], bin) == 0;
    free(bin);
    return succeeds;
}

/* Undoes a replacement that a kill has cut short, or completes it if the new store is in place. */
static void settle_replacement(const struct sb_destination *destination)
{
    const char *replaced = destination->sides[SB_REPLACED];
    struct stat status;
    if (lstat(replaced, &status) != 0)
        return;
    /* The scratch folder outlives that name, so without it the name is somebody else's. */
    if (!S_ISDIR(status.st_mode) || !sb_is_zarr_store(replaced) ||
        !sb_is_marked(destination->sides[SB_SCRATCH]))
        sb_refuse("%s: is in the way, since splitbox needs this name while it replaces the output; "
                  "move or remove it",
                  replaced);
    bool is_settled = lstat(destination->target, &status) == 0
                          ? discard_replaced(destination)
                          : rename(replaced, destination->target) == 0;
    if (!is_settled)
        sb_refuse("%s: is in the way: %s", replaced, strerror(errno));
}

static void claim(struct sb_destination *destination, bool overwrite)
{
    sb_check_destination(destination->path, overwrite);
    take_lock(destination);
    if (destination->is_store)
        settle_replacement(destination);
    /* Again, for the job that held the lock may have just finished. */
    sb_check_destination(destination->path, overwrite);
}

void sb_name_destination(struct sb_destination *destination, const char *path)
{
    destination->is_store = sb_names_store(path);
    destination->path = sb_format("%s", path);
    destination->target = sb_follow_links(path);
    for (int i = 0; i < SB_SIDE_FILES; i++)
        destination->sides[i] = sb_side_path(path, (enum sb_side_file)i);
}

void sb_claim_destination(struct sb_destination *destination, const char *path, bool overwrite)
{
    sb_name_destination(destination, path);
    destination->may_replace = overwrite;
    if (sb_world()->rank == 0)
        claim(destination, overwrite);
    sb_agree();
    sb_broadcast(&destination->open_flags, sizeof destination->open_flags);
    sb_broadcast(destination->token, sizeof destination->token);
    sb_broadcast(&destination->has_token, sizeof destination->has_token);

    /* MPI_File_open() would hang. Unlike stat(), open() gets past the cache of NFS. */
    if (sb_world()->rank != 0) {
        int descriptor = open(destination->sides[SB_LOCK], O_RDONLY | O_CLOEXEC);
        if (descriptor < 0)
            sb_refuse("%s: not all ranks see the same folder; write to a shared file system", path);
        close(descriptor);
    }
    sb_agree();
}

/* When Open MPI is killed on several nodes, it leaves a lock of its own: PARTIAL-JOB-PROCESS.lock.
 */
static void remove_locks_of_mpi(const struct sb_destination *destination)
{
    char *folder = sb_folder_of(destination->target);
    const char *partial = basename(destination->sides[SB_PARTIAL]);
    DIR *listing = opendir(folder);
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        if (strncmp(entry->d_name, partial, strlen(partial)) == 0 &&
            fnmatch("-+([0-9])-+([0-9]).lock", entry->d_name + strlen(partial), FNM_EXTMATCH) == 0)
            unlinkat(dirfd(listing), entry->d_name, 0);
    }
    if (listing)
        closedir(listing);
    free(folder);
}

/* Removes all but the lock. Returns the path of one that stays, with errno set; or NULL. The
 * progress goes first: it must never speak of another run's partial file. */
static const char *remove_sides(const struct sb_destination *destination)
{
    char *const *sides = destination->sides;
    for (int i = 0; i < SB_LOCK; i++) {
        if (destination->is_store && i == SB_PARTIAL ? !sb_remove_own(sides[i], true)
                                                     : unlink(sides[i]) != 0 && errno != ENOENT)
            return sides[i];
    }
    return !destination->is_store || sb_remove_own(sides[SB_SCRATCH], false) ? NULL
                                                                             : sides[SB_SCRATCH];
}

static void clear(struct sb_destination *destination)
{
    if (access(destination->sides[SB_PARTIAL], F_OK) == 0)
        remove_locks_of_mpi(destination);
    const char *obstacle = remove_sides(destination);
    if (obstacle)
        sb_refuse("%s: is in the way: %s", obstacle, strerror(errno));
}

bool sb_clear_destination(struct sb_destination *destination, int64_t bytes)
{
    bool had_progress = false;
    free(destination->record);
    destination->record = NULL;
    destination->record_bytes = 0;
    if (sb_world()->rank == 0) {
        had_progress = access(destination->sides[SB_PROGRESS], F_OK) == 0 &&
                       access(destination->sides[SB_PARTIAL], F_OK) == 0;
        sb_check_disk_space(destination->path, sb_least_stored_bytes(destination->path, bytes));
        clear(destination);
    }
    destination->cleanup = SB_REMOVED;
    sb_agree();
    return had_progress;
}

void sb_tidy_destination(const char *path)
{
    struct sb_destination destination = {0};
    sb_claim_destination(&destination, path, true);
    if (access(destination.sides[SB_PARTIAL], F_OK) != 0)
        destination.cleanup = SB_REMOVED;
    sb_release_destination(&destination);
}

static void make_folders(const struct sb_destination *destination)
{
    const char *folders[] = {destination->sides[SB_PARTIAL], destination->sides[SB_SCRATCH]};
    for (int i = 0; i < SB_LENGTH(folders); i++) {
        if (!sb_make_marked_folder(folders[i]))
            sb_give_up("%s: cannot be created: %s", folders[i], strerror(errno));
    }
}

static void open_partial(struct sb_destination *destination, int flags)
{
    if (destination->is_store && sb_world()->rank == 0)
        make_folders(destination);
    flags = destination->is_store ? O_RDONLY | O_DIRECTORY | O_NOFOLLOW
                                  : O_RDWR | destination->open_flags | flags;
    destination->descriptor = open(destination->sides[SB_PARTIAL], flags | O_CLOEXEC, 0666);
    if (destination->descriptor < 0)
        sb_give_up("%s: %s", destination->sides[SB_PARTIAL], strerror(errno));
    destination->opened = true;
}

void sb_adopt_destination(struct sb_destination *destination)
{
    if (sb_world()->rank == 0)
        remove_locks_of_mpi(destination);
    open_partial(destination, 0);
    sb_agree();
    destination->is_resumed = true;
    destination->cleanup = SB_KEPT_UNLESS_REFUSED;
}

void sb_reserve_destination(struct sb_destination *destination, int64_t bytes)
{
    if (destination->is_resumed)
        return;
    if (sb_world()->rank == 0) {
        open_partial(destination, O_CREAT);
        /* Not posix_fallocate(), which writes every block where the file system cannot reserve. */
        int error = destination->is_store || fallocate(destination->descriptor, 0, 0, bytes) == 0
                        ? 0
                        : errno;
        if (error == ENOSPC || error == EDQUOT || error == EFBIG)
            sb_refuse("%s: needs %s, which cannot be reserved on the disk: %s", destination->path,
                      sb_bytes_text(bytes).text, strerror(error));
    }
    sb_agree();
    if (sb_world()->rank != 0)
        open_partial(destination, 0);
    sb_agree();
}

void sb_note_written(struct sb_destination *destination, int64_t bytes)
{
    destination->unsent_bytes += bytes;
    if (destination->is_store || destination->unsent_bytes < WRITE_BACK_BYTES)
        return;
    /* Only advice: an error shows again at the sync. */
    sync_file_range(destination->descriptor, 0, 0, SYNC_FILE_RANGE_WRITE);
    destination->unsent_bytes = 0;
}

void sb_check_ownership(struct sb_destination *destination)
{
    if (!sb_is_taken_over(destination) &&
        leads_to(destination->sides[SB_PARTIAL], destination->descriptor))
        return;
    destination->cleanup = SB_LEFT_ALONE;
    sb_give_up("%s: has been removed, or taken over by another job, while this one was writing it",
               destination->sides[SB_PARTIAL]);
}

static bool equals_partial(const struct sb_destination *destination, int old)
{
    char ours[64 * SB_KIB], theirs[sizeof ours];
    int64_t size = sb_fresh_size(destination->sides[SB_PARTIAL]);
    bool equals = size == lseek(old, 0, SEEK_END);
    for (int64_t offset = 0; equals && offset < size; offset += sizeof ours) {
        int64_t count = sb_min(sizeof ours, size - offset);
        equals = sb_read_at(destination->descriptor, ours, count, offset) &&
                 pread(old, theirs, count, offset) == count && memcmp(ours, theirs, count) == 0;
    }
    return equals;
}

/* An equal file keeps its time, and so what later steps have made from it stays up to date. */
static bool publish(struct sb_destination *destination)
{
    int old = destination->keeps_equal ? open(destination->path, O_RDONLY | O_CLOEXEC) : -1;
    bool is_equal = old >= 0 && equals_partial(destination, old);
    if (old >= 0)
        close(old);
    if (destination->keeps_equal && !is_equal && !destination->replaces &&
        access(destination->path, F_OK) == 0)
        sb_refuse("%s: cannot be resumed: this step makes another file than the one that is there; "
                  "give --overwrite to replace it",
                  destination->path);
    sb_check_ownership(destination);
    /* A fault, not a refusal, so that the finished file is kept. */
    if (!is_equal && rename(destination->sides[SB_PARTIAL], destination->target) != 0)
        sb_fault("%s: is complete, but cannot be renamed: %s", destination->sides[SB_PARTIAL],
                 strerror(errno));
    return !is_equal;
}

/* A folder cannot be renamed onto one that has files, so an old store steps aside first. */
static bool publish_store(struct sb_destination *destination)
{
    const char *target = destination->target, *replaced = destination->sides[SB_REPLACED];
    const char *partial = destination->sides[SB_PARTIAL];
    sb_check_ownership(destination);
    struct stat status;
    bool replaces = lstat(target, &status) == 0;
    if (replaces && !(destination->may_replace && sb_is_zarr_store(target)))
        sb_fault("%s: is complete, but something else has taken the name %s", partial, target);
    if ((replaces && rename(target, replaced) != 0) || rename(partial, target) != 0)
        sb_fault("%s: is complete, but cannot be renamed: %s", partial, strerror(errno));
    /* The new name is on the disk before the old store starts to go. */
    char *folder = sb_folder_of(target);
    sb_sync_folder(AT_FDCWD, folder);
    free(folder);
    if (replaces && !discard_replaced(destination))
        sb_fault("%s: is complete, but the old store stays as %s: %s", target, replaced,
                 strerror(errno));
    return true;
}

bool sb_publish_destination(struct sb_destination *destination)
{
    sb_agree();
    destination->cleanup = SB_REMOVED;
    bool is_new = sb_world()->rank != 0 ||
                  (destination->is_store ? publish_store(destination) : publish(destination));
    sb_agree();
    return is_new;
}

void sb_release_destination(struct sb_destination *destination)
{
    if (destination->opened)
        close(destination->descriptor);
    bool owns_sides = destination->locked && !sb_is_taken_over(destination);
    if (owns_sides && destination->cleanup == SB_REMOVED)
        remove_sides(destination);
    if (owns_sides)
        unlink(destination->sides[SB_LOCK]);
    for (int i = 0; i < SB_SIDE_FILES; i++)
        free(destination->sides[i]);
    free(destination->record);
    if (destination->locked)
        close(destination->lock_descriptor);
    free(destination->target);
    free(destination->path);
    *destination = (struct sb_destination){0};
}
