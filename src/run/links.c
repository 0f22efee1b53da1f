#include "src/run/links.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "src/base/allocation.h"
#include "src/base/world.h"
#include "src/cli/command.h"
#include "src/io/base/paths.h"
#include "src/io/base/writer.h"

static int maker_of(const struct sb_links *links, int reader, const char *path)
{
    int maker = reader - 1;
    while (maker >= 0 && !sb_reads_output(path, links->list[maker].step->common.output))
        maker--;
    return maker;
}

/* For rank 0. `has_frames` says whether an earlier step writes what could be a frame. */
static void find_makers(struct sb_links *links, int index, bool has_frames)
{
    struct sb_link *link = &links->list[index];
    link->source_may_change = link->step->reads_output_indirectly;
    for (int source = 0; source < link->sources; source++) {
        char *path = sb_step_source_path(link->step, source);
        struct stat status;
        link->makers[source] = maker_of(links, index, path);
        link->source_may_change |= has_frames && link->makers[source] < 0 &&
                                   !(stat(path, &status) == 0 && S_ISREG(status.st_mode));
        free(path);
    }
}

static void check_temporary(const struct sb_links *links, int index)
{
    const struct sb_link *link = &links->list[index];
    const struct sb_step *step = link->step;
    if (step->is_typed)
        sb_refuse(
            "--temporary: is for a step of a parameter file, whose output a later step reads");
    if (link->last_reader == index)
        sb_refuse("%s: %s is temporary, and %s, so its result would be lost; leave out 'temporary'",
                  step->origin, step->common.output,
                  step->next ? "no later step reads it" : "this is the last step");
    for (const struct sb_link *later = link; later <= links->list + link->last_reader; later++) {
        if (!sb_reads_from(later, index))
            continue;
        const struct sb_command *command = later->step->command;
        if (command->check_file && !command->datasets)
            sb_refuse(
                "%s: %s reads no arrays, so it cannot read the temporary %s; leave out 'temporary'",
                later->step->origin, command->name, step->common.output);
        if (later->step->common.dry_run != step->common.dry_run)
            sb_refuse("%s: reads the temporary %s, so both steps or neither must be a dry run",
                      later->step->origin, step->common.output);
    }
}

struct sb_links sb_link_steps(struct sb_step *first)
{
    struct sb_links links = {0};
    bool has_frames = false;
    for (struct sb_step *step = first; step; step = step->next) {
        int index = links.count++;
        links.list = sb_grow(links.list, index, sizeof *links.list);
        struct sb_link *link = &links.list[index];
        *link = (struct sb_link){step, .last_reader = index};
        while (sb_step_source(step, link->sources))
            link->sources++;
        link->makers = sb_allocate(link->sources * (int64_t)sizeof *link->makers);
        if (sb_world()->rank == 0)
            find_makers(&links, index, has_frames);
        sb_broadcast(link->makers, link->sources * (int64_t)sizeof *link->makers);
        sb_broadcast(&link->source_may_change, sizeof link->source_may_change);
        for (int source = 0; source < link->sources; source++) {
            if (link->makers[source] >= 0)
                links.list[link->makers[source]].last_reader = index;
        }
        has_frames |= sb_step_writer(step)->traits.has_planes;
    }
    for (int index = 0; index < links.count; index++) {
        if (links.list[index].step->common.temporary)
            check_temporary(&links, index);
    }
    return links;
}

void sb_free_links(struct sb_links *links)
{
    for (struct sb_link *link = links->list; link < links->list + links->count; link++) {
        for (char **name = link->wanted; name && *name; name++)
            free(*name);
        free(link->wanted);
        free(link->makers);
    }
    free(links->list);
}

bool sb_reads_from(const struct sb_link *reader, int maker)
{
    bool reads = false;
    for (int source = 0; source < reader->sources; source++)
        reads |= reader->makers[source] == maker;
    return reads;
}

const struct sb_step **sb_temporary_steps_behind(const struct sb_links *links, int index,
                                                 int *count)
{
    bool *is_behind = sb_allocate(index + 1);
    is_behind[index] = true;
    for (int i = index; i >= 0; i--) {
        const struct sb_link *link = &links->list[i];
        for (int source = 0; is_behind[i] && source < link->sources; source++) {
            int maker = link->makers[source];
            if (maker >= 0 && links->list[maker].step->common.temporary)
                is_behind[maker] = true;
        }
    }
    const struct sb_step **steps = sb_allocate((index + 1) * (int64_t)sizeof(struct sb_step *));
    *count = 0;
    for (int i = 0; i < index; i++) {
        if (is_behind[i])
            steps[(*count)++] = links->list[i].step;
    }
    free(is_behind);
    return steps;
}
