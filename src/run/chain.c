#include "src/run/chain.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/base/allocation.h"
#include "src/base/stop.h"
#include "src/base/world.h"
#include "src/cli/command.h"
#include "src/cli/indexes.h"
#include "src/cli/precheck.h"
#include "src/io/held/pieces.h"
#include "src/run/holding.h"
#include "src/run/links.h"
#include "src/run/resume.h"

/* One pass through the steps. */
struct pass {
    struct sb_links links;
    bool is_sizing_pass;
    bool has_temporaries, resumes;
    struct sb_chosen_transports *transports;
};

static struct sb_link *maker_of(const struct pass *pass, const struct sb_link *link, int source)
{
    return link->makers[source] < 0 ? NULL : &pass->links.list[link->makers[source]];
}

static bool is_temporary(const struct sb_link *link)
{
    return link && link->step->common.temporary;
}

static bool is_only_sized(const struct pass *pass, const struct sb_link *link)
{
    return pass->is_sizing_pass || link->step->common.dry_run;
}

static bool speaks(const struct pass *pass)
{
    return !pass->is_sizing_pass && sb_world()->rank == 0;
}

/* What the steps up to the last reader leave, beside the outputs that are held during each. */
static struct sb_tier_bytes later_room(const struct pass *pass, int index)
{
    const struct sb_link *list = pass->links.list;
    struct sb_tier_bytes room = {{INT64_MAX, INT64_MAX}};
    for (int later = index; later <= list[index].last_reader; later++) {
        for (enum sb_tier tier = 0; list[later].is_sized && tier < SB_SCRATCH_FILE; tier++) {
            int64_t left = list[later].spare.bytes[tier];
            for (int other = 0; other < later; other++)
                left -= list[other].last_reader >= later ? list[other].taken.bytes[tier] : 0;
            room.bytes[tier] = sb_min(room.bytes[tier], left);
        }
    }
    return room;
}

struct task {
    const struct pass *pass;
    int index;
    struct sb_step *step; /* The link's, or a copy of it. */
    const struct sb_step **recipe;
    int recipe_steps;
};

static void run_job(void *context)
{
    const struct task *task = context;
    const struct pass *pass = task->pass;
    struct sb_link *link = &pass->links.list[task->index];
    struct sb_job *job = sb_job_start(task->step);
    job->fingerprint = link->fingerprint;
    job->stamps = link->stamps;
    job->held = link->held;
    sb_share_transport_cache(job->boxes, pass->transports);
    if (is_temporary(link) && !pass->is_sizing_pass)
        job->later_room = later_room(pass, task->index);
    job->recipe = task->recipe;
    job->recipe_steps = task->recipe_steps;
    task->step->command->run(job);
    if (pass->is_sizing_pass && pass->has_temporaries)
        link->spare = sb_spare_room(job);
    sb_job_finish(job);
}

static void leave_unsized(const struct pass *pass, struct sb_link *link, const char *reason)
{
    link->is_unknown = true;
    sb_release_held(link->held);
    link->held = NULL;
    if (speaks(pass))
        printf("%s: not sized, since %s (%s)\n", link->step->command->name, reason,
               link->step->origin);
}

/* Whether a source on the disk may have changed by the time that the step really runs. */
static bool may_read_old_file(const struct pass *pass, const struct sb_link *link)
{
    bool may = link->source_may_change;
    for (int source = 0; source < link->sources; source++) {
        const struct sb_link *maker = maker_of(pass, link, source);
        may |= maker && maker->is_doubtful && !maker->held && maker->step->common.overwrite;
    }
    return may;
}

/* A refusal counts only if nothing has been guessed. */
static void size_step(struct task *task, struct sb_link *link)
{
    struct sb_failure failure;
    sb_guesses.shapes = may_read_old_file(task->pass, link);
    bool is_sized = sb_try_together(run_job, task, sb_job_abandon, &failure);
    bool guessed_shapes = !sb_true_on_all(!sb_guesses.shapes);
    bool guessed = !sb_true_on_all(!sb_guesses.values) || guessed_shapes;
    sb_guesses.shapes = sb_guesses.values = false;
    if (is_sized) {
        link->is_sized |= task->pass->is_sizing_pass;
        link->held->is_approximate |= guessed_shapes;
    } else if (guessed && failure.status == SB_EXIT_BAD_INPUT) {
        leave_unsized(task->pass, link, "it depends on what an earlier step computes");
    } else if (task->pass->links.count > 1 && failure.status == SB_EXIT_BAD_INPUT &&
               !strstr(failure.message, link->step->origin)) {
        sb_refuse("%s (%s)", failure.message, link->step->origin);
    } else {
        sb_fail(&failure);
    }
}

static void make_held(const struct pass *pass, struct sb_link *link)
{
    const char *path = link->step->common.output;
    const struct sb_writer *writer = sb_step_writer(link->step);
    link->held = sb_new_held(path, is_only_sized(pass, link));
    link->held->is_bare = sb_is_verbatim(writer) && !sb_holds_attributes(writer);
    /* The readers of other formats have rules of their own. */
    link->held->is_approximate = !sb_is_verbatim(writer);
    link->held->wanted = link->wanted;
}

/* A command writes back what it makes of its options, so a sizing pass needs a copy of the step. */
static struct sb_step *step_for(const struct pass *pass, const struct sb_link *link)
{
    if (!pass->is_sizing_pass)
        return link->step;
    struct sb_step *copy = sb_step_copy(link->step);
    copy->is_sizing_pass = true;
    copy->indexes = link->step->indexes;
    link->step->indexes = NULL;
    return copy;
}

/* The inputs of a later step may change before it starts, so only the first keeps its indexes. */
static void put_step_away(const struct pass *pass, const struct sb_link *link, struct sb_step *step)
{
    if (!pass->is_sizing_pass)
        return;
    if (link == pass->links.list) {
        sb_forget_indexes(link->step);
        link->step->indexes = step->indexes;
        step->indexes = NULL;
    }
    sb_steps_destroy(step);
}

static bool is_needed(const struct pass *pass, int index)
{
    const struct sb_link *list = pass->links.list;
    bool needed = false;
    for (int later = index + 1; later <= list[index].last_reader; later++)
        needed |= list[later].state != SB_PASSED && sb_reads_from(&list[later], index);
    return needed;
}

/* A sizing pass has opened all the datasets that will be read, if it has sized every reader. */
static void note_wanted(const struct pass *pass, int index)
{
    struct sb_link *list = pass->links.list, *link = &list[index];
    for (int later = index + 1; later <= link->last_reader; later++) {
        if (sb_reads_from(&list[later], index) && !list[later].is_sized)
            return;
    }
    const struct sb_held *held = link->held;
    link->wanted = sb_allocate((held->count + 1) * (int64_t)sizeof *link->wanted);
    for (int i = 0, count = 0; i < held->count; i++) {
        if (!sb_true_on_all(!held->datasets[i].is_opened))
            link->wanted[count++] = sb_format("%s", held->datasets[i].dataset.name);
    }
}

static void drop_output(const struct pass *pass, int index)
{
    struct sb_link *link = &pass->links.list[index];
    if (pass->is_sizing_pass && link->held && is_temporary(link))
        note_wanted(pass, index);
    sb_release_held(link->held);
    link->held = NULL;
    link->taken = (struct sb_tier_bytes){0};
}

/* Also drops what only this step still needed. A deferred step that nothing needs is passed too. */
static void leave_behind(const struct pass *pass, int index) // NOLINT(misc-no-recursion)
{
    struct sb_link *link = &pass->links.list[index];
    link->state = SB_PASSED;
    sb_free_stamps(&link->stamps);
    link->stamps = (struct sb_stamps){0};
    if (!pass->is_sizing_pass || index > 0)
        sb_forget_indexes(link->step);
    if (!is_needed(pass, index))
        drop_output(pass, index);
    for (int source = 0; source < link->sources; source++) {
        struct sb_link *maker = maker_of(pass, link, source);
        if (!maker || is_needed(pass, link->makers[source]))
            continue;
        drop_output(pass, link->makers[source]);
        if (maker->state != SB_DEFERRED)
            continue;
        leave_behind(pass, link->makers[source]);
        if (speaks(pass) && !maker->step->common.quiet)
            printf("%s: %s is temporary, and no unfinished step needs it\n",
                   maker->step->command->name, maker->step->common.output);
    }
}

static bool has_unknown_input(const struct pass *pass, const struct sb_link *link)
{
    bool has = false;
    for (int source = 0; source < link->sources; source++)
        has |= maker_of(pass, link, source) && maker_of(pass, link, source)->is_unknown;
    return has;
}

static void perform(const struct pass *pass, int index) // NOLINT(misc-no-recursion)
{
    struct sb_link *link = &pass->links.list[index];
    bool reads_held = false;
    for (int source = 0; source < link->sources; source++) {
        const struct sb_link *maker = maker_of(pass, link, source);
        if (maker && maker->state == SB_DEFERRED)
            perform(pass, link->makers[source]);
        reads_held |= is_temporary(maker);
    }
    sb_stop_if_asked();
    if (is_only_sized(pass, link) && has_unknown_input(pass, link)) {
        leave_unsized(pass, link, "the step that makes its input is not");
        leave_behind(pass, index);
        return;
    }
    if (is_only_sized(pass, link) || is_temporary(link))
        make_held(pass, link);
    struct task task = {pass, index, step_for(pass, link)};
    task.recipe = sb_temporary_steps_behind(&pass->links, index, &task.recipe_steps);
    task.recipe[task.recipe_steps++] = task.step;
    if (is_only_sized(pass, link)) {
        size_step(&task, link);
    } else {
        sb_set_service(reads_held && sb_world()->ranks > 1 ? sb_answer_requests : NULL);
        run_job(&task);
        sb_set_service(NULL);
    }
    if (link->held && is_temporary(link))
        link->taken = sb_room_taken(link->held);
    free(task.recipe);
    put_step_away(pass, link, task.step);
    leave_behind(pass, index);
}

/* A file without attributes is made again by --resume, but stays if it comes out the same. */
static bool may_stay(const struct sb_link *maker)
{
    const struct sb_common_options *common = &maker->step->common;
    return common->resume && !sb_holds_attributes(sb_step_writer(maker->step)) &&
           access(common->output, F_OK) == 0;
}

/* A step that has only been sized would write a new file, so that file's stamps do not count. */
static void take_fingerprint(const struct pass *pass, struct sb_link *link)
{
    const struct sb_fingerprint **stand_ins =
        sb_allocate(link->sources * (int64_t)sizeof(struct sb_fingerprint *));
    bool is_doubtful = link->source_may_change;
    for (int source = 0; source < link->sources; source++) {
        const struct sb_link *maker = maker_of(pass, link, source);
        if (!maker)
            continue;
        bool is_unwritten = maker->held || maker->is_unknown;
        if (is_temporary(maker) || (is_unwritten && !may_stay(maker)))
            stand_ins[source] = &maker->fingerprint;
        is_doubtful |= maker->is_doubtful || (is_unwritten && !stand_ins[source]);
    }
    link->is_doubtful = is_doubtful && is_only_sized(pass, link);
    link->fingerprint = sb_fingerprint_of(link->step, stand_ins, &link->stamps);
    free(stand_ins);
}

static bool is_finished(const struct pass *pass, const struct sb_link *link)
{
    struct sb_step step = *link->step;
    step.is_sizing_pass = pass->is_sizing_pass;
    return sb_is_finished(&step, link->fingerprint);
}

static void take_step(const struct pass *pass, int index)
{
    struct sb_link *link = &pass->links.list[index];
    /* A real step reads the file of a step that is a dry run, and never its placeholder. */
    for (int source = 0; source < link->sources && !is_only_sized(pass, link); source++) {
        struct sb_link *maker = maker_of(pass, link, source);
        if (maker && is_only_sized(pass, maker)) {
            drop_output(pass, link->makers[source]);
            maker->is_unknown = false;
        }
    }
    if (!pass->is_sizing_pass || pass->resumes)
        take_fingerprint(pass, link);
    if (is_temporary(link) && link->step->common.resume)
        link->state = SB_DEFERRED;
    else if (!is_temporary(link) && is_finished(pass, link))
        leave_behind(pass, index);
    else
        perform(pass, index);
}

/* It leaves out steps that neither read nor make the input of another, nor run while data wait. */
static void run_sizing_pass(struct pass pass)
{
    pass.is_sizing_pass = true;
    int held_until = -1;
    for (int index = 0; index < pass.links.count; index++) {
        struct sb_link *link = &pass.links.list[index];
        bool matters = link->last_reader > index || index <= held_until;
        for (int source = 0; source < link->sources; source++)
            matters |= link->makers[source] >= 0;
        if (is_temporary(link))
            held_until = (int)sb_max(held_until, link->last_reader);
        if (matters)
            take_step(&pass, index);
    }
    for (struct sb_link *link = pass.links.list; link < pass.links.list + pass.links.count;
         link++) {
        link->state = SB_AHEAD;
        link->is_unknown = false;
    }
}

void sb_run_steps(struct sb_step *first)
{
    sb_check_steps(first);
    struct pass pass = {sb_link_steps(first), .transports = &(struct sb_chosen_transports){0}};
    bool is_dry_run = true;
    for (const struct sb_step *step = first; step; step = step->next) {
        pass.has_temporaries |= step->common.temporary;
        pass.resumes |= step->common.resume;
        is_dry_run &= step->common.dry_run;
    }
    if (pass.has_temporaries || !is_dry_run)
        run_sizing_pass(pass);
    for (int index = 0; index < pass.links.count; index++)
        take_step(&pass, index);
    sb_free_links(&pass.links);
}

void sb_abandon_steps(enum sb_exit_status status)
{
    sb_job_abandon(status);
    sb_release_all_held();
}
