#include "src/commands/command.h"

#include <string.h>

#include "src/base/error.h"
#include "src/cli/help.h"
#include "src/cli/nearest.h"

extern const struct sb_command sb_fft_command, sb_filter_command, sb_ics_command,
    sb_perturb_command, sb_power_command, sb_switchtime_command, sb_patches_command,
    sb_smooth_command, sb_sobel_command, sb_shift_command, sb_watershed_command, sb_dic_command,
    sb_psf_command, sb_blur_command, sb_deblur_command, sb_resample_command, sb_lingo_command,
    sb_elementop_command, sb_convert_command;

const struct sb_command *const sb_commands[] = {
    &sb_fft_command,   &sb_filter_command,     &sb_ics_command,       &sb_perturb_command,
    &sb_power_command, &sb_switchtime_command, &sb_patches_command,   &sb_smooth_command,
    &sb_sobel_command, &sb_shift_command,      &sb_watershed_command, &sb_dic_command,
    &sb_psf_command,   &sb_blur_command,       &sb_deblur_command,    &sb_resample_command,
    &sb_lingo_command, &sb_elementop_command,  &sb_convert_command,   NULL,
};

const struct sb_command *sb_find_command(const char *name, const char *origin)
{
    struct sb_nearest nearest = {.typed = name};
    for (const struct sb_command *const *command = sb_commands; *command; command++) {
        if (strcmp((*command)->name, name) == 0)
            return *command;
        sb_consider(&nearest, (*command)->name);
    }
    if (origin)
        sb_refuse("%s: unknown command '%s'%s", origin, name,
                  sb_suggestion(&nearest, "'", "'").text);
    for (const char *const *tool = sb_tool_names; *tool; tool++)
        sb_consider(&nearest, *tool);
    sb_consider(&nearest, "--version");
    sb_refuse("%s: unknown command (see 'splitbox help')%s", name,
              sb_suggestion(&nearest, "'", "'").text);
}
