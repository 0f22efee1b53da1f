#include "src/cli/file_sets.h"

#include <stdlib.h>
#include <unistd.h>

#include "src/base/allocation.h"
#include "src/base/error.h"
#include "src/base/world.h"
#include "src/cli/command.h"
#include "src/io/array_file.h"
#include "src/io/base/paths.h"

static char *name_part(const struct sb_step *step, int part)
{
    return step->command->name_part ? step->command->name_part(step, part) : NULL;
}

char *sb_step_file(const struct sb_step *step, int index)
{
    if (index == 0)
        return sb_format("%s", step->common.output);
    return step->common.temporary ? NULL : name_part(step, index);
}

bool sb_has_further_files(const struct sb_step *step)
{
    char *second = sb_step_file(step, 1);
    bool has = second != NULL;
    free(second);
    return has;
}

/* The output still has the name that the user gave it. */
static bool names_set(const struct sb_step *maker, const char *path)
{
    bool names = sb_reads_output(path, maker->common.output);
    char *name;
    for (int part = SB_WHOLE_SET; !names && (name = name_part(maker, part)); part++) {
        names = sb_reads_output(path, name);
        free(name);
    }
    return names;
}

/* Readers would take a file that has the set's own name in place of the set. */
static void check_name_is_free(const struct sb_step *first, const struct sb_step *maker,
                               const char *whole)
{
    for (const struct sb_step *step = first; step; step = step->next) {
        const char *output = step->common.output;
        if (step != maker &&
            (sb_same_file(output, whole) || sb_same_file(output, maker->common.output)))
            sb_refuse("%s: %s is the output of another step too (%s)", step->origin, output,
                      maker->origin);
    }
    if (access(whole, F_OK) == 0)
        sb_refuse("%s: would be read in place of the new set of files; move or remove it", whole);
}

static void redirect_sources(struct sb_step *reader, const struct sb_step *maker, const char *to)
{
    for (int i = 0; sb_step_source(reader, i); i++) {
        struct sb_location location = sb_locate(sb_step_source(reader, i));
        if (!sb_true_on_all(sb_world()->rank != 0 || !names_set(maker, location.path))) {
            if (!reader->command->reads_snapshots && !maker->common.temporary)
                sb_refuse("%s: %s cannot read the set of files that an earlier step writes (%s); "
                          "give it one of them in a run of its own",
                          reader->origin, reader->command->name, maker->origin);
            char *source =
                location.dataset ? sb_format("%s:%s", to, location.dataset) : sb_format("%s", to);
            sb_replace_step_source(reader, i, source);
            free(source);
        }
        free(location.path);
        free(location.dataset);
    }
}

void sb_name_file_sets(struct sb_step *first)
{
    for (struct sb_step *step = first; step; step = step->next) {
        char *whole = name_part(step, SB_WHOLE_SET);
        if (!whole)
            continue;
        bool is_held = step->common.temporary;
        if (!is_held && sb_world()->rank == 0)
            check_name_is_free(first, step, whole);
        sb_agree();
        char *output = is_held ? sb_format("%s", step->common.output) : name_part(step, 0);
        for (struct sb_step *later = step->next; later; later = later->next)
            redirect_sources(later, step, output);
        sb_setting_parse(sb_settings_find(&step->settings, "output"), output, step->origin);
        free(output);
        free(whole);
    }
}
