/* splitbox filter: forward, multiply, inverse, with the spectrum never leaving the ranks. */
#include "kernels/filter/filter.h"

#include <math.h>

#include "src/bench/separable.h"
#include "src/commands/command.h"
#include "src/job/boxes.h"

struct options {
    double gaussian, lowpass, highpass;
    const char *convolve;
    int64_t dims;
    enum sb_precision precision;
    enum sb_transport transport;
};

#define FIELD(name) offsetof(struct options, name)

static const struct sb_option options[] = {
    {"gaussian", SB_REAL, FIELD(gaussian), "SIGMA", .high = 1e9,
     .help = "Blur with a Gaussian of this standard deviation, in cells. Default: none."},
    {"lowpass", SB_REAL, FIELD(lowpass), "F", .high = 1,
     .help = "Keep the frequencies up to F, in cycles a cell; 0.5 is Nyquist. Default: all."},
    {"highpass", SB_REAL, FIELD(highpass), "F", .high = 1,
     .help = "Keep the frequencies above F, in cycles a cell. Default: all."},
    {"convolve", SB_ARRAY, FIELD(convolve), "KERNEL",
     .help = "Convolve with this small array, centred on its element shape // 2. Default: none."},
    SB_DIMS_OPTION(FIELD(dims)),
    SB_PRECISION_OPTION(FIELD(precision)),
    SB_TRANSPORT_OPTION(FIELD(transport)),
    {0},
};

static struct sb_filter describe_filter(const struct sb_step *step)
{
    const struct options *opt = step->options;
    return (struct sb_filter){
        .sigma = opt->gaussian,
        .above = sb_given(&step->settings, &opt->highpass) ? opt->highpass : -1,
        .upto = sb_given(&step->settings, &opt->lowpass) ? opt->lowpass : INFINITY,
    };
}

static void check(const struct sb_step *step)
{
    const struct options *opt = step->options;
    struct sb_filter filter = describe_filter(step);
    if (filter.above >= filter.upto)
        sb_refuse("--highpass %g and --lowpass %g: leave no frequency; a band has --highpass below "
                  "--lowpass",
                  filter.above, filter.upto);
    bool has_band = filter.above >= 0 || isfinite(filter.upto);
    if (!has_band && !opt->convolve && !sb_given(&step->settings, &opt->gaussian))
        sb_refuse("%s: needs --gaussian, --lowpass, --highpass or --convolve", step->origin);
}

static struct sb_problem describe_problem(struct options *opt, const struct sb_shape *shape,
                                          const char *name)
{
    struct sb_problem problem = sb_problem_for(shape, &opt->dims, name);
    problem.precision = opt->precision;
    problem.real = problem.forward = problem.inverse = true;
    sb_require_grid(&problem, name);
    return problem;
}

struct kernel {
    struct sb_input *input; /* NULL if there is none. */
    int length[3];          /* As in a struct sb_grid. */
    int64_t bytes;
};

static struct kernel open_kernel(struct sb_job *job, const char *location,
                                 const struct sb_problem *problem)
{
    struct kernel kernel = {sb_open_named_input(job, location, NULL), {1, 1, 1}};
    sb_require_real(job, kernel.input);
    const struct sb_shape *given = sb_input_shape(kernel.input);
    /* A text table always has two axes, so those of length 1 may be surplus. */
    struct sb_shape shape = {0};
    for (int axis = 0; axis < given->axes; axis++) {
        if (given->length[axis] > 1 || shape.axes + given->axes - axis <= problem->dims)
            shape.length[shape.axes++] = given->length[axis];
    }
    if (shape.axes != problem->dims)
        sb_refuse("--convolve: %s is %s, and the filter is %d-D; match them with --dims",
                  sb_input_name(kernel.input), sb_shape_text(given).text, problem->dims);
    for (int axis = 0; axis < shape.axes; axis++) {
        if (shape.length[axis] > problem->length[axis])
            sb_refuse("--convolve: %s is %s, which is larger than the input",
                      sb_input_name(kernel.input), sb_shape_text(given).text);
        kernel.length[axis == shape.axes - 1 ? 2 : axis] = (int)shape.length[axis];
    }
    kernel.bytes = sb_shape_size(&shape) * sb_real_bytes(problem->precision);
    return kernel;
}

/* The held modes of one item. */
static int64_t response_bytes(const struct sb_layout *layout)
{
    if (layout->split)
        return layout->exchanges ? layout->transposed_bytes : layout->slab_bytes;
    return sb_min(layout->slab_bytes, layout->plane_bytes);
}

static struct sb_extra extra_memory(const void *context, const struct sb_layout *layouts, int ranks)
{
    (void)ranks;
    const struct kernel *kernel = context;
    return (struct sb_extra){kernel->input ? kernel->bytes + response_bytes(layouts) : 0,
                             kernel->bytes};
}

/* Transforms the kernel in the box, before that holds any data, and keeps the result. */
static void *make_response(struct sb_job *job, struct sb_box *box, const struct sb_layout *layout,
                           const struct kernel *kernel)
{
    const struct sb_device *home = sb_box_home(box);
    enum sb_precision precision = layout->item.precision;
    void *taps = sb_job_allocate(job, home, kernel->bytes);
    sb_copy_now(home, taps, sb_read_whole(job, kernel->input, (struct sb_number){precision}),
                kernel->bytes);

    home->clear(SB_COMPUTE, sb_box_field(box).data, layout->slab_bytes);
    sb_place_at_origin(home, precision, sb_box_field(box), taps, kernel->length);
    sb_box_forward(box);
    struct sb_copy keep = {.to = sb_job_allocate(job, home, response_bytes(layout)),
                           .from = sb_box_modes(box).data,
                           .width = response_bytes(layout),
                           .height = 1};
    home->copy(SB_COMPUTE, &keep, 1);
    return keep.to;
}

static void apply(struct sb_box *box, const struct sb_problem *problem, struct sb_filter filter)
{
    filter.scale = 1 / (double)sb_product(problem->length, problem->dims);
    sb_box_forward(box);
    sb_filter_modes(sb_box_home(box), problem->precision, sb_box_modes(box), &filter);
    sb_box_inverse(box);
}

static void run(struct sb_job *job)
{
    struct options *opt = job->step->options;
    struct sb_input *input = sb_open_input(job, 0);
    const struct sb_shape *shape = sb_input_shape(input);
    sb_require_real(job, input);
    opt->dims = sb_dims_for(input, opt->dims);
    if (!sb_given(&job->step->settings, &opt->precision))
        opt->precision = sb_elements[sb_input_element(input)].precision;
    struct sb_number number = {opt->precision, false};
    struct sb_problem problem = describe_problem(opt, shape, sb_input_name(input));
    struct kernel kernel =
        opt->convolve ? open_kernel(job, opt->convolve, &problem) : (struct kernel){0};

    struct sb_plan plan = sb_plan_boxes(
        job, &(struct sb_demand){1, {problem}, extra_memory, &kernel}, opt->transport);
    if (!sb_begin_output(job, &(struct sb_dataset){"filtered", *shape, sb_element_of(number)}, 1))
        return;
    sb_copy_attribute(job, input, "filtered", "units");
    sb_pass_on_length(job, input,
                      sb_input_cell_size(input) *
                          (double)shape->length[sb_max(0, shape->axes - SB_MAX_DIMS)]);

    struct sb_filter filter = describe_filter(job->step);
    struct sb_box *box = sb_open_box(job, &plan.layouts[0]);
    for (bool first = true; sb_box_next_round(box); first = false) {
        if (first && kernel.input)
            filter.response = make_response(job, box, &plan.layouts[0], &kernel);
        sb_read_box(job, box, input, number);
        apply(box, &problem, filter);
        sb_write_box(job, box, job->output, 0, 0);
    }
}

static void bench(struct sb_job *job, struct sb_bench *bench)
{
    struct options *opt = job->step->options;
    struct sb_filter filter = describe_filter(job->step);
    if (filter.above >= 0 || isfinite(filter.upto))
        sb_refuse(
            "bench: of the filters, only --gaussian has a known result to be checked against");
    if (!sb_given(&job->step->settings, &opt->gaussian))
        filter.sigma = 1;
    struct sb_problem problem = describe_problem(opt, sb_bench_shape(job, bench, 1024), "--shape");
    problem.repeats = bench->repeat;
    struct sb_plan plan = sb_plan_boxes(job, &(struct sb_demand){1, {problem}}, opt->transport);
    struct sb_box *box = sb_bench_open_box(job, &plan);

    struct sb_separable field, spectrum;
    sb_separable_create(&problem, &field, &spectrum);
    sb_separable_load(&field, box);
    apply(box, &problem, filter);
    sb_bench_file(job, bench, box, &bench->shape, field.number);
    sb_separable_blur(&field, &spectrum, filter.sigma);
    sb_bench_accept(bench, sb_separable_error(&field, box), problem.precision, "the blurred field");
    sb_separable_destroy(&field);
    sb_separable_destroy(&spectrum);

    for (int64_t i = 0; i < bench->repeat; i++) {
        sb_bench_start(job, bench);
        apply(box, &problem, filter);
        sb_bench_stop(job, bench, i, 1);
    }
}

const struct sb_command sb_filter_command = {
    .name = "filter",
    .summary = "Periodic blurring, band-passing and convolution.",
    .usage = "INPUT -o OUT.h5 [options]",
    .description = "Filters a real image, volume or batch as if it were periodic, and writes\n"
                   "/filtered. The filters that are given are all applied.\n",
    .inputs = 1,
    .options = options,
    .options_bytes = sizeof(struct options),
    .check = check,
    .run = run,
    .bench = bench,
};
