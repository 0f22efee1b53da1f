/* splitbox dic: how each frame has moved and deformed against a reference. */
#include <inttypes.h>

#include "kernels/cpu/cpu.h"
#include "mpi/world.h"
#include "src/bench/speckle.h"
#include "src/commands/command.h"
#include "src/job/resume.h"

struct options {
    const char *reference, *custom_motions, *mask;
    struct sb_sequence motions;
    double smooth, min_zncc, min_subset_zncc;
    int64_t levels, subset, step, strain_window;
    bool residual;
};

#define FIELD(name) offsetof(struct options, name)

enum { SHORTEST_SIDE = 8 };

static const struct sb_option options[] = {
    {"reference", SB_ARRAY, FIELD(reference), "INPUT",
     .help = "The image that frames are compared with. Default: the first frame."},
    {"motions", SB_SEQUENCE, FIELD(motions), "LIST", .choices = sb_motion_names, .fallback = "x,y",
     .help = "What to fit: x, y (pixels); r (degrees); exx, eyy, exy, eyx, exy2, z (percent); uxx, "
             "uyy, uxy, vxx, vyy, vxy (pixels at a corner); affine; or none."},
    {"custom-motions", SB_ARRAY, FIELD(custom_motions), "INPUT",
     .help = "Further motions, as [k, y, x, 2]: u and v at each pixel. Default: none."},
    {"mask", SB_ARRAY, FIELD(mask), "INPUT",
     .help = "The weight of each pixel of the reference. Default: 1 but for a border of 5%."},
    {"smooth", SB_REAL, FIELD(smooth), "SIGMA", .high = SB_LARGEST_SMOOTHING, .fallback = "1",
     .help = "The Gaussian that smooths both images, in pixels. Subsets get half of it."},
    {"levels", SB_INTEGER, FIELD(levels), "N", .least = 1, .most = SB_MOST_LEVELS,
     .help = "The most levels of the pyramid. Default: all that keep 20 pixels a side, which is 5 "
             "for 512 x 512."},
    {"min-zncc", SB_REAL, FIELD(min_zncc), "Z", .low = -1, .high = 1, .fallback = "0.5",
     .help = "A frame that correlates less is flagged."},
    {"residual", SB_FLAG, FIELD(residual), .help = "Also write what each fit leaves unexplained."},
    {"subset", SB_INTEGER, FIELD(subset), "S", .least = 5, .most = 1001,
     .help = "Also map displacement and strain, from squares of this odd side, in pixels. Default: "
             "no maps."},
    {"step", SB_INTEGER, FIELD(step), "N", .least = 1, .most = SB_LONGEST_SIDE, .fallback = "5",
     .help = "With --subset: pixels from one to the next."},
    {"min-subset-zncc", SB_REAL, FIELD(min_subset_zncc), "Z", .low = -1, .high = 1,
     .fallback = "0.8",
     .help = "A subset that correlates less has failed. Unrelated ones can reach 0.7."},
    {"strain-window", SB_INTEGER, FIELD(strain_window), "N", .least = 3, .most = 101,
     .fallback = "9", .help = "The odd number of subsets across which a strain is taken."},
    {0},
};

static void check(const struct sb_step *step)
{
    const struct options *opt = step->options;
    if (opt->subset && opt->subset % 2 == 0)
        sb_refuse("--subset %" PRId64 ": must be odd, to have a centre", opt->subset);
    if (opt->strain_window % 2 == 0)
        sb_refuse("--strain-window %" PRId64 ": must be odd, to have a centre", opt->strain_window);
    struct sb_motions motions;
    sb_choose_motions(&motions, &opt->motions, opt->custom_motions != NULL);
}

static struct sb_lattice lattice_of(const struct options *opt, const struct sb_stack *stack)
{
    int64_t reach = opt->subset / 2, first = sb_round_up(reach, opt->step);
    if (first + reach >= sb_min(stack->rows, stack->columns))
        sb_refuse("--subset %" PRId64 ": no square of that side round a multiple of %" PRId64
                  " lies in frames of %" PRId64 " x %" PRId64,
                  opt->subset, opt->step, stack->rows, stack->columns);
    return (struct sb_lattice){
        (int)first, (int)opt->step, (int)sb_ceil_div(stack->rows - reach - first, opt->step),
        (int)sb_ceil_div(stack->columns - reach - first, opt->step), (int)reach};
}

static struct sb_dic *describe(struct sb_job *job, struct sb_stack stack, const char *name)
{
    const struct options *opt = job->step->options;
    if (sb_min(stack.rows, stack.columns) < SHORTEST_SIDE || stack.rows * stack.columns > 1 << 30)
        sb_refuse("%s: is %s, and dic needs frames of at least %d x %d, and at most 2^30 pixels",
                  name, sb_shape_text(&stack.shape).text, SHORTEST_SIDE, SHORTEST_SIDE);
    struct sb_dic *dic = sb_new_dic(job, stack);
    dic->reference.pyramid.sigma = opt->smooth;
    dic->reference.has_subsets = opt->subset > 0;
    dic->least_zncc = opt->min_zncc;
    dic->least_subset_zncc = opt->min_subset_zncc;
    dic->has_residual = opt->residual;
    dic->strain_window = (int)opt->strain_window;
    if (opt->subset)
        dic->lattice = lattice_of(opt, &stack);
    return dic;
}

static struct sb_input *open_image(struct sb_job *job, const char *option, const char *location,
                                   const struct sb_stack *stack)
{
    if (!location)
        return NULL;
    struct sb_input *image = sb_open_companion(job, option, location, stack->input, 0, 2);
    if (sb_shape_size(sb_input_shape(image)) != stack->rows * stack->columns)
        sb_refuse("%s: %s is %s, and must be one image", option, sb_input_name(image),
                  sb_shape_text(sb_input_shape(image)).text);
    return image;
}

/* Returns how many there are. */
static int check_customs(const struct sb_job *job, const struct sb_input *customs,
                         const struct sb_stack *stack)
{
    const struct sb_shape *shape = sb_input_shape(customs);
    sb_require_real(job, customs);
    const int64_t *end = shape->length + shape->axes;
    if (shape->axes < 3 || shape->axes > 4 || end[-3] != stack->rows || end[-2] != stack->columns ||
        end[-1] != 2)
        sb_refuse("--custom-motions: %s is %s, and to go with %s it must be k x %" PRId64
                  " x %" PRId64 " x 2",
                  sb_input_name(customs), sb_shape_text(shape).text, sb_input_name(stack->input),
                  stack->rows, stack->columns);
    int64_t count = sb_product(shape->length, shape->axes - 3);
    if (count > SB_MOST_CUSTOM_FIELDS)
        sb_refuse("--custom-motions: %s has %" PRId64 ", and the limit is %d",
                  sb_input_name(customs), count, SB_MOST_CUSTOM_FIELDS);
    return (int)count;
}

static void read_reference(struct sb_job *job, struct sb_dic *dic)
{
    struct options *opt = job->step->options;
    const struct sb_stack *stack = &dic->stack;
    struct sb_input *image = open_image(job, "--reference", opt->reference, stack);
    image = image ? image : stack->input;
    struct sb_reference_source source = {sb_input_name(image), .most_levels = (int)opt->levels,
                                         .mask = open_image(job, "--mask", opt->mask, stack)};
    if (opt->custom_motions)
        source.customs = sb_open_named_input(job, opt->custom_motions, NULL);
    sb_choose_motions(&dic->reference.motions, &opt->motions,
                      source.customs ? check_customs(job, source.customs, stack) : 0);

    int64_t pixels = stack->rows * stack->columns, bytes = pixels * (int64_t)sizeof(float);
    sb_claim_host_memory(job, bytes, "the reference");
    struct sb_block first = {sb_job_allocate(job, &sb_cpu, bytes), {0, pixels}};
    sb_read_finite(job, image, first, pixels, (struct sb_number){SB_SINGLE, false}, 1);
    sb_agree();
    source.image = first.data;
    sb_make_reference(job, stack, source, &dic->reference);
    opt->levels = dic->reference.pyramid.count;
}

/* Lists a dataset for each lane that is in use, and returns how many. */
static int list_datasets(const struct sb_dic *dic, struct sb_stream *stream,
                         struct sb_dataset *datasets)
{
    int64_t frames = dic->stack.frames;
    struct sb_shape column = {1, {frames}};
    struct sb_shape map = {3, {frames, dic->lattice.rows, dic->lattice.columns}};
    const struct sb_dataset all[SB_DIC_LANES] = {
        [SB_COEFFICIENTS_LANE] = {"coefficients", {2, {frames, dic->reference.motions.count}}},
        [SB_ROTATION_LANE] = {"rotation", column, .units = "degrees"},
        [SB_STRAIN_LANE] = {"strain", {2, {frames, 3}}},
        [SB_ZNCC_LANE] = {"zncc", column},
        [SB_CONVERGED_LANE] = {"converged", column},
        [SB_RESIDUAL_LANE] = {"residual", dic->stack.shape},
        [SB_MAP_LANES + SB_U_MAP] = {"subsets/u", map, .units = "px"},
        [SB_MAP_LANES + SB_V_MAP] = {"subsets/v", map, .units = "px"},
        [SB_MAP_LANES + SB_EXX_MAP] = {"subsets/exx", map},
        [SB_MAP_LANES + SB_EYY_MAP] = {"subsets/eyy", map},
        [SB_MAP_LANES + SB_EXY_MAP] = {"subsets/exy", map},
        [SB_MAP_LANES + SB_ZNCC_MAP] = {"subsets/zncc", map},
    };
    int count = 0;
    for (int i = SB_COEFFICIENTS_LANE; i < SB_DIC_LANES; i++) {
        struct sb_lane *lane = &stream->lanes[i];
        lane->is_written = lane->per_frame > 0;
        lane->dataset = count;
        datasets[count] = all[i];
        datasets[count].element = lane->element;
        count += lane->is_written;
    }
    return count;
}

static void write_centres(struct sb_job *job, const char *name, const struct sb_lattice *lattice,
                          int count)
{
    int32_t *centres = sb_job_allocate(job, &sb_cpu, count * (int64_t)sizeof *centres);
    for (int i = 0; i < count; i++)
        centres[i] = lattice->first + i * lattice->step;
    struct sb_dataset dataset = {name, {1, {count}}, SB_INT32, "px"};
    sb_write_whole(job, sb_add_dataset(job, &dataset), centres);
}

static void summarise(struct sb_job *job, const struct sb_dic *dic)
{
    int64_t subsets = dic->stack.frames * dic->lattice.rows * dic->lattice.columns;
    sb_append(&job->result, "%" PRId64 " of %s flagged", dic->all.frames,
              sb_count_text(dic->stack.frames, "frame").text);
    if (dic->all.frames > 0)
        sb_append(&job->result, " (the first is frame %" PRId64 "; see /converged and /zncc)",
                  dic->all.first_frame);
    if (subsets > 0)
        sb_append(&job->result, "; %" PRId64 " of %s failed or masked", dic->all.subsets,
                  sb_count_text(subsets, "subset").text);
}

static void run(struct sb_job *job)
{
    struct sb_stack stack = sb_open_stack(job);
    struct sb_dic *dic = describe(job, stack, sb_input_name(stack.input));
    read_reference(job, dic);
    struct sb_text motions = sb_motions_text(&dic->reference.motions);
    sb_append(&job->note, "fitting %s on %s", motions.text,
              sb_count_text(dic->reference.pyramid.count, "level").text);
    struct sb_stream stream = sb_dic_stream(job, dic);
    struct sb_dataset datasets[SB_DIC_LANES];
    int count = list_datasets(dic, &stream, datasets);
    sb_plan_stream(job, &stream);
    if (!sb_begin_output(job, datasets, count))
        return;

    sb_output_set_text(job->output, "coefficients", "motions", motions.text);
    sb_record_image_shape(job, stack.rows, stack.columns);
    if (dic->has_residual)
        sb_copy_attribute(job, stack.input, "residual", "units");
    if (dic->lattice.rows > 0) {
        write_centres(job, "subsets/y", &dic->lattice, dic->lattice.rows);
        write_centres(job, "subsets/x", &dic->lattice, dic->lattice.columns);
    }
    sb_keep_memo(job, &dic->all, sizeof dic->all);
    sb_run_stream(job, &stream);
    summarise(job, dic);
}

static void bench(struct sb_job *job, struct sb_bench *bench)
{
    struct options *opt = job->step->options;
    if (!sb_given(&job->step->settings, &opt->motions))
        sb_setting_parse(sb_settings_find(&job->step->settings, "motions"), "affine", "bench");
    check(job->step);
    if (bench->shape.axes == 0)
        bench->shape = sb_large_frames(job);
    struct sb_dic *dic =
        describe(job, sb_stack_of(&bench->shape, SB_FLOAT32, "--shape"), "--shape");
    sb_choose_motions(&dic->reference.motions, &opt->motions, 0);
    sb_bench_dic(job, bench, dic, (int)opt->levels);
}

const struct sb_command sb_dic_command = {
    .name = "dic",
    .summary = "Digital image correlation: motion and strain against a reference.",
    .usage = "STACK -o OUT.h5 [options]",
    .description =
        "Finds the mix of motions (u, v) for which frame(x + u, y + v) is the reference, up\n"
        "to brightness and contrast, and writes it to /coefficients. With --subset, maps of\n"
        "displacement and strain go to /subsets.\n",
    .inputs = 1,
    .options = options,
    .options_bytes = sizeof(struct options),
    .check = check,
    .run = run,
    .bench = bench,
};
