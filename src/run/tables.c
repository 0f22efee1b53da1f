#include "src/run/tables.h"

#include <string.h>

#include "src/base/world.h"

void sb_warn_of_table(struct sb_job *job, const struct sb_input *input)
{
    struct sb_text warnings = sb_input_table_warnings(input);
    for (char *rest = warnings.text; rest && *rest;)
        sb_warn(job, "%s: %s", sb_input_name(input), strsep(&rest, "\n"));
}

struct sb_input *sb_open_columns(struct sb_job *job, const char *location,
                                 const struct sb_wanted_column *wanted)
{
    struct sb_input *input = sb_open_array(job, location, NULL);
    sb_input_choose_columns(input, wanted);
    sb_agree();
    return sb_list_input(job, location, input);
}
