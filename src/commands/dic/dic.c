/* splitbox dic: measures how each frame has moved and deformed against a reference image. DIC
 * stands for digital image correlation. */
#include "src/commands/dic/dic.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/error.h"
#include "src/cli/command.h"
#include "src/commands/dic/request.h"
#include "src/commands/dic/results.h"
#include "src/commands/shared/stack.h"
#include "src/commands/table.h"
#include "src/run/outputs.h"
#include "src/run/stream/driver.h"

#define FIELD(name) offsetof(struct sb_dic_request, name)

static const struct sb_option options[] = {
    {"reference", SB_ARRAY, FIELD(reference), "INPUT",
     .help = "The image that frames are compared with. Default: the first frame."},
    {"motions", SB_SEQUENCE, FIELD(motions), "LIST", .choices = sb_motion_names, .fallback = "x,y",
     .help = "The motions to fit, separated by commas. x and y are translations, in pixels. r is a "
             "rotation, in degrees. exx, eyy, exy, eyx and exy2 are strains and z is a zoom, in "
             "percent. uxx, uyy, uxy, vxx, vyy and vxy are quadratic terms, in pixels at a corner. "
             "affine stands for a full affine motion, and none fits only the --custom-motions."},
    {"custom-motions", SB_ARRAY, FIELD(custom_motions), "INPUT",
     .help = "Also fit k motions of your own. The array has the shape [k, y, x, 2], and holds u "
             "and v at each pixel. Default: none."},
    {"mask", SB_ARRAY, FIELD(mask), "INPUT",
     .help = "An image with the weight of each pixel of the reference. Default: 1, except in a "
             "border of 5%."},
    {"smooth", SB_REAL, FIELD(smooth), "SIGMA", .high = SB_LARGEST_SMOOTHING, .fallback = "1",
     .help = "Smooth the frame and the reference with a Gaussian of this standard deviation, in "
             "pixels. Subsets use half of this value."},
    {"levels", SB_INTEGER, FIELD(levels), "N", .least = 1, .most = SB_MOST_LEVELS,
     .help =
         "The fit starts on coarse copies of the images. N limits the number of resolutions. "
         "Default: all that have at least 20 pixels along each side, which is 5 for 512 x 512."},
    {"min-zncc", SB_REAL, FIELD(min_zncc), "Z", .low = -1, .high = 1, .fallback = "0.5",
     .help = "Flag a frame as failed if its correlation with the reference (ZNCC) is below Z."},
    {"residual", SB_FLAG, FIELD(residual),
     .help =
         "Also write /residual, the difference between the images that remains after each fit."},
    {"subset", SB_INTEGER, FIELD(subset), "S", .least = 5, .most = 1001,
     .help = "Also map the local displacement and strain, by fitting squares (subsets) of S x S "
             "pixels. S must be odd. Default: no maps."},
    {"step", SB_INTEGER, FIELD(step), "N", .least = 1, .most = SB_LONGEST_SIDE, .fallback = "5",
     .help = "With --subset: the distance between neighbouring subsets, in pixels."},
    {"min-subset-zncc", SB_REAL, FIELD(min_subset_zncc), "Z", .low = -1, .high = 1,
     .fallback = "0.8",
     .help = "Treat a subset as failed if its correlation is below Z. Unrelated subsets often "
             "reach 0.5."},
    {"strain-window", SB_INTEGER, FIELD(strain_window), "N", .least = 3, .most = 101,
     .fallback = "9", .help = "Compute each strain from a window of N x N subsets. N must be odd."},
    {0},
};

void sb_check_dic(const struct sb_step *step)
{
    const struct sb_dic_request *opt = step->options;
    if (opt->subset && opt->subset % 2 == 0)
        sb_refuse("--subset %" PRId64 ": must be odd, to have a centre", opt->subset);
    if (opt->strain_window % 2 == 0)
        sb_refuse("--strain-window %" PRId64 ": must be odd, to have a centre", opt->strain_window);
    struct sb_motions motions;
    sb_choose_motions(&motions, &opt->motions, opt->custom_motions != NULL);
}

/* An output's stored parameters name every option, so one that has its default is passed over. */
static void warn_of_idle_options(struct sb_job *job)
{
    static const char *const for_subsets[] = {"step", "min-subset-zncc", "strain-window"};
    const struct sb_dic_request *opt = job->step->options;
    for (int i = 0; i < SB_LENGTH(for_subsets) && !opt->subset; i++) {
        const struct sb_setting *setting = sb_settings_find(&job->step->settings, for_subsets[i]);
        char *value = sb_setting_text(setting);
        if (strcmp(value, setting->option->fallback) != 0)
            sb_warn(&job->report, "--%s: has no effect without --subset", for_subsets[i]);
        free(value);
    }
}

static void run(struct sb_job *job)
{
    struct sb_dic_request *opt = job->step->options;
    warn_of_idle_options(job);
    struct sb_stack stack = sb_open_stack(job);
    struct sb_dic *dic = sb_describe_dic(job, opt, stack, sb_input_name(stack.input));
    sb_read_reference(job, opt, dic);
    opt->levels = dic->reference.pyramid.count;
    sb_append(&job->report.note, "fitting %s on %s", sb_motions_text(&dic->reference.motions).text,
              sb_count_text(opt->levels, "level").text);
    struct sb_stream stream = sb_dic_stream(job->resources.device, dic);
    if (!sb_stream_fits(&job->resources, &stream)) {
        dic->check.has_room = false;
        stream = sb_dic_stream(job->resources.device, dic);
        sb_warn(&job->report,
                "dic has too little memory to filter out patterns that stay put, such as uneven "
                "light or hot pixels, and may miss them; raise --memory or --host-memory");
    }
    struct sb_dataset datasets[SB_DIC_OPERANDS];
    int count = sb_list_dic_datasets(dic, &stream, datasets);
    sb_plan_stream(&job->resources, &job->report, &stream);
    sb_begin_output(job, datasets, count);
    sb_record_dic_attributes(job, dic);
    if (sb_is_dry_run(job))
        return;
    sb_register_saved_state(&job->checkpointer, &dic->all, sizeof dic->all);
    sb_run_stream(job, &stream);
    sb_summarise_dic(job, dic);
}

const struct sb_command sb_dic_command = {
    .name = "dic",
    .summary = "Measures motion and strain by digital image correlation.",
    .usage = "STACK -o OUT.h5 [options]",
    .description =
        "Measures how each frame has moved relative to a reference image. It fits a displacement "
        "(u, v) such that frame(x + u, y + v) matches the reference, apart from brightness and "
        "contrast. The displacement is a weighted sum of the --motions, and the weights go to "
        "/coefficients. With --subset, local maps of displacement and strain go to /subsets.",
    .inputs = 1,
    .keeps_voxels = true,
    .options = options,
    .options_bytes = sizeof(struct sb_dic_request),
    .check = sb_check_dic,
    .run = run,
};
