#include "src/run/idle.h"

#include <stdlib.h>
#include <string.h>

static bool has_default_value(struct sb_step *step, const char *option)
{
    struct sb_step *plain = sb_step_create(step->command, step->origin, true);
    char *texts[] = {sb_setting_text(sb_settings_find(&plain->settings, option)),
                     sb_setting_text(sb_settings_find(&step->settings, option))};
    bool is_default = texts[0] && texts[1] ? strcmp(texts[0], texts[1]) == 0 : texts[0] == texts[1];
    free(texts[0]);
    free(texts[1]);
    sb_steps_destroy(plain);
    return is_default;
}

void sb_warn_of_idle(struct sb_job *job, const char *option, const char *why)
{
    bool is_given = sb_settings_find(&job->step->settings, option)->given;
    if (is_given && (job->step->is_typed || !has_default_value(job->step, option)))
        sb_warn(&job->report, "--%s: has no effect %s", option, why);
}

void sb_warn_of_idle_argument(struct sb_job *job, const char *option, const char *why)
{
    if (job->step->is_typed)
        sb_warn_of_idle(job, option, why);
}
