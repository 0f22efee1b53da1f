#include "src/run/resume.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/base/error.h"
#include "src/base/world.h"
#include "src/cli/command.h"

static bool is_up_to_date(const struct sb_step *step, struct sb_fingerprint fingerprint)
{
    const char *path = step->common.output;
    if (access(path, F_OK) != 0)
        return false;
    char *stored = sb_output_fingerprint(path);
    const char *change = stored
                             ? sb_fingerprint_change(stored, sb_fingerprint_text(fingerprint).text)
                             : "by another program, or an earlier version";
    free(stored);
    if (change && !step->common.overwrite)
        sb_refuse("%s: cannot be resumed: it was made %s; give --overwrite to replace it", path,
                  change);
    return !change;
}

bool sb_is_finished(const struct sb_step *step, struct sb_fingerprint fingerprint)
{
    const struct sb_common_options *common = &step->common;
    if (!common->resume || !sb_holds_attributes(common->output))
        return false;
    bool is_finished = sb_world()->rank != 0 || is_up_to_date(step, fingerprint);
    sb_agree();
    if (!sb_true_on_all(is_finished))
        return false;
    if (!common->dry_run)
        sb_tidy_destination(common->output);
    if (sb_world()->rank == 0 && !common->quiet)
        printf("%s: %s is done already\n", step->command->name, common->output);
    return true;
}

static void close_checkpoint(void *checkpoint)
{
    sb_close_checkpoint(checkpoint);
}

/* Why the progress that has been read cannot be taken up. Empty if it can. */
static struct sb_text find_obstacle(const struct sb_job *job, enum sb_checkpoint_state state)
{
    const struct sb_checkpoint *checkpoint = &job->checkpoint;
    struct sb_text obstacle = {""};
    if (state == SB_FOREIGN_CHECKPOINT) {
        sb_append(&obstacle, "its progress is from another version of splitbox, and only that "
                             "version can finish it");
        return obstacle;
    }
    const char *damaged = checkpoint->destination->sides[SB_PROGRESS];
    if (state == SB_SOUND_CHECKPOINT) {
        const char *change = sb_fingerprint_change(checkpoint->head.fingerprint,
                                                   sb_fingerprint_text(job->fingerprint).text);
        if (change)
            sb_append(&obstacle, "it was begun %s", change);
        damaged = change ? NULL : sb_find_damage(checkpoint);
    }
    if (damaged)
        sb_append(&obstacle, "its progress is damaged: %s is not as it was saved", damaged);
    return obstacle;
}

/* Whether the step goes on from saved progress, which is then in its checkpoint. */
static bool take_up_progress(struct sb_job *job)
{
    const struct sb_common_options *common = &job->step->common;
    struct sb_checkpoint *checkpoint = &job->checkpoint;
    sb_job_own(job, checkpoint, close_checkpoint);
    enum sb_checkpoint_state state =
        common->resume ? sb_read_checkpoint(checkpoint) : SB_NO_CHECKPOINT;
    if (state == SB_NO_CHECKPOINT)
        return false;
    struct sb_text obstacle = find_obstacle(job, state);
    if (!*obstacle.text)
        return true;
    if (!common->overwrite)
        sb_refuse("%s: cannot be resumed: %s; give --overwrite to start again", common->output,
                  obstacle.text);
    sb_warn(job, "%s: starts again, since %s", common->output, obstacle.text);
    sb_close_checkpoint(checkpoint);
    return false;
}

void sb_claim_output(struct sb_job *job, int64_t bytes)
{
    const struct sb_common_options *common = &job->step->common;
    struct sb_checkpoint *checkpoint = &job->checkpoint;
    /* An npy or TIFF file has no place for a fingerprint, so it is made again and compared. */
    bool compares = common->resume && !sb_holds_attributes(common->output);
    /* A link that leads nowhere holds nothing that resuming could replace. */
    bool fills_link = common->resume && sb_is_dangling_link(common->output);
    checkpoint->destination =
        sb_claim(job, common->output, common->overwrite || compares || fills_link);
    checkpoint->destination->keeps_equal = compares;
    checkpoint->destination->replaces = common->overwrite || !compares;
    if (take_up_progress(job)) {
        sb_adopt_destination(checkpoint->destination);
        sb_restore_structure(checkpoint);
        return;
    }
    if (sb_clear_destination(checkpoint->destination, bytes) && !common->resume)
        sb_warn(job,
                "%s: starting again, and dropping an earlier run's progress; --resume would have "
                "kept it",
                common->output);
    memcpy(checkpoint->head.fingerprint, sb_fingerprint_text(job->fingerprint).text,
           sizeof checkpoint->head.fingerprint);
}

bool sb_would_resume(struct sb_job *job)
{
    struct sb_destination *unclaimed = job->checkpoint.destination = sb_new_destination(job);
    for (enum sb_side_file side = 0; side < SB_SIDE_FILES; side++)
        unclaimed->sides[side] = sb_side_path(job->step->common.output, side);
    return take_up_progress(job);
}

void sb_keep_memo(struct sb_job *job, void *memo, int64_t bytes)
{
    job->memo = memo;
    job->memo_bytes = bytes;
    if (job->checkpoint.memo)
        memcpy(memo, job->checkpoint.memo, sb_min(bytes, job->checkpoint.head.memo_bytes));
    free(job->checkpoint.memo);
    job->checkpoint.memo = NULL;
}

void sb_pass_over_progress(struct sb_job *job)
{
    job->checkpoint.head.ranges = job->checkpoint.head.batches = 0;
}

void sb_write_resumably(struct sb_job *job, int dataset, struct sb_range elements, const void *data)
{
    if (elements.count == 0)
        return;
    struct sb_checkpoint *checkpoint = &job->checkpoint;
    int64_t start = sb_output_offset(job->output, dataset);
    int64_t size = sb_elements[sb_output_dataset(job->output, dataset)->element].bytes;
    int64_t first = start + elements.first * size, end = first + elements.count * size;
    for (struct sb_range part = {first, 0}; part.first + part.count < end;) {
        int64_t next = part.first + part.count;
        part = sb_first_uncovered(checkpoint->written, checkpoint->head.written,
                                  (struct sb_range){next, end - next});
        if (part.count == 0)
            break;
        const char *bytes = (const char *)data + (part.first - first);
        sb_note_data(checkpoint, part, bytes);
        sb_write_elements(job, dataset,
                          (struct sb_range){(part.first - start) / size, part.count / size}, bytes);
    }
}

void sb_fix_structure(struct sb_job *job)
{
    if (job->checkpoint.head.structure.bytes.count > 0)
        return;
    int count = 0;
    struct sb_range *extents = sb_output_extents(job->output, &count);
    sb_save_structure(&job->checkpoint, extents, count);
    free(extents);
}

void sb_save_progress(struct sb_job *job)
{
    sb_commit_checkpoint(&job->checkpoint, job->memo, job->memo_bytes);
    /* Making a file again only to compare it is no progress: a job would requeue for ever. */
    const struct sb_destination *destination = job->checkpoint.destination;
    if (!destination->keeps_equal || destination->is_resumed ||
        access(destination->path, F_OK) != 0)
        sb_mark_progress(job);
}

void sb_mark_progress(const struct sb_job *job)
{
    const char *path = job->step->common.progress_mark;
    if (!path || sb_world()->rank != 0)
        return;
    int descriptor = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (descriptor < 0)
        sb_fault("--progress-mark: %s: %s", path, strerror(errno));
    close(descriptor);
}
