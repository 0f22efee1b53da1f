#include "src/run/resume.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/base/allocation.h"
#include "src/base/error.h"
#include "src/base/world.h"
#include "src/cli/command.h"
#include "src/cli/file_sets.h"
#include "src/run/outputs.h"

static bool is_up_to_date(const struct sb_step *step, const char *path,
                          struct sb_fingerprint fingerprint)
{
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
    if (!common->resume || !sb_holds_attributes(sb_step_writer(step)))
        return false;
    bool is_finished = true;
    char *path;
    for (int i = 0; sb_world()->rank == 0 && (path = sb_step_file(step, i)); i++) {
        is_finished &= is_up_to_date(step, path, fingerprint);
        free(path);
    }
    sb_agree();
    if (!sb_true_on_all(is_finished))
        return false;
    if (step->is_sizing_pass)
        return true;
    for (int i = 0; !common->dry_run && (path = sb_step_file(step, i)); i++) {
        sb_tidy_destination(path);
        free(path);
    }
    if (sb_world()->rank == 0 && !common->quiet)
        printf("%s: %s is done already\n", step->command->name, common->output);
    return true;
}

bool sb_may_replace_set(const struct sb_step *step)
{
    return sb_has_further_files(step) && (step->common.overwrite || step->common.resume);
}

static void close_checkpoint(void *checkpoint)
{
    sb_close_checkpoint(checkpoint);
}

/* Why the progress that has been read cannot be taken up. Empty if it can. */
static struct sb_text find_obstacle(const struct sb_job *job, enum sb_checkpoint_state state)
{
    const struct sb_checkpoint *checkpoint = &job->checkpointer.checkpoint;
    struct sb_text obstacle = {""};
    if (state == SB_FOREIGN_CHECKPOINT) {
        sb_append(&obstacle, "its progress is from another version of splitbox, and only that "
                             "version can finish it");
        return obstacle;
    }
    char *damaged = NULL;
    if (state != SB_SOUND_CHECKPOINT) {
        damaged = sb_format("%s", checkpoint->destination->sides[SB_PROGRESS]);
    } else {
        const char *change = sb_fingerprint_change(checkpoint->head.fingerprint,
                                                   sb_fingerprint_text(job->fingerprint).text);
        if (change)
            sb_append(&obstacle, "it was begun %s", change);
        damaged = change ? NULL : sb_find_damage(checkpoint);
    }
    if (damaged)
        sb_append(&obstacle, "its progress is damaged: %s is not as it was saved", damaged);
    free(damaged);
    return obstacle;
}

/* Whether the step goes on from saved progress, which is then in its checkpoint. */
static bool take_up_progress(struct sb_job *job)
{
    const struct sb_common_options *common = &job->step->common;
    struct sb_checkpoint *checkpoint = &job->checkpointer.checkpoint;
    sb_own(&job->owner, checkpoint, close_checkpoint);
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
    sb_warn(&job->report, "%s: starts again, since %s", common->output, obstacle.text);
    sb_close_checkpoint(checkpoint);
    return false;
}

void sb_claim_output(struct sb_job *job, int64_t bytes)
{
    const struct sb_common_options *common = &job->step->common;
    struct sb_checkpoint *checkpoint = &job->checkpointer.checkpoint;
    /* A file without attributes has no place for a fingerprint, so it is made again and compared.
     */
    bool compares = common->resume && !sb_holds_attributes(sb_step_writer(job->step));
    /* A link that leads nowhere holds nothing that resuming could replace. */
    bool fills_link = common->resume && sb_is_dangling_link(common->output);
    checkpoint->destination =
        sb_claim(job, common->output,
                 common->overwrite || compares || fills_link || sb_may_replace_set(job->step));
    checkpoint->destination->keeps_equal = compares;
    checkpoint->destination->replaces = common->overwrite || !compares;
    if (take_up_progress(job)) {
        sb_adopt_destination(checkpoint->destination);
        sb_restore_structure(checkpoint);
        return;
    }
    if (sb_clear_destination(checkpoint->destination, bytes) && !common->resume)
        sb_warn(&job->report,
                "%s: starting again, and dropping an earlier run's progress; --resume would have "
                "kept it",
                common->output);
    memcpy(checkpoint->head.fingerprint, sb_fingerprint_text(job->fingerprint).text,
           sizeof checkpoint->head.fingerprint);
}

bool sb_would_resume(struct sb_job *job)
{
    struct sb_destination *unclaimed = job->checkpointer.checkpoint.destination =
        sb_new_destination(job);
    sb_name_destination(unclaimed, job->step->common.output);
    return take_up_progress(job);
}
