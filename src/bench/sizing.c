#include "src/bench/sizing.h"

#include <stdlib.h>

#include "src/base/allocation.h"
#include "src/base/world.h"
#include "src/bench/particles.h"
#include "src/bench/volume_blur.h"
#include "src/cli/command.h"
#include "src/commands/blur/blur.h"
#include "src/commands/fft.h"
#include "src/commands/filter.h"
#include "src/commands/ics/recipe.h"
#include "src/commands/perturb/perturb.h"
#include "src/commands/shared/blur_axes.h"
#include "src/commands/shared/universe.h"
#include "src/commands/shift.h"
#include "src/commands/table.h"

/* The names of the placeholders. */
static const char INPUT[] = "INPUT", OPERAND[] = "OPERAND", OUTPUT[] = "OUT.h5";

static void assume(struct sb_step *step, const char *option, const char *value)
{
    struct sb_setting *setting = sb_settings_find(&step->settings, option);
    if (!setting->given)
        sb_setting_parse(setting, value, "bench");
}

static bool is_given(struct sb_step *step, const char *option)
{
    return sb_settings_find(&step->settings, option)->given;
}

static void assume_shape(struct sb_step *step, const char *option, const struct sb_shape *shape)
{
    struct sb_setting *setting = sb_settings_find(&step->settings, option);
    if (!setting->given)
        *(struct sb_shape *)setting->field = *shape;
    setting->given = true;
}

static struct sb_held *add_placeholder(const char *name)
{
    struct sb_held *held = sb_new_held(name, true);
    held->is_complete = true;
    return held;
}

static void add_placeholder_array(const char *name, struct sb_shape shape, enum sb_element element)
{
    struct sb_held *held = add_placeholder(name);
    held->is_bare = true;
    sb_add_held_dataset(held, &(struct sb_dataset){"data", shape, element});
}

static void give_input(struct sb_step *step, struct sb_shape shape, enum sb_element element)
{
    add_placeholder_array(INPUT, shape, element);
    sb_step_add_input(step, INPUT);
}

/* The shape is that of the field, whichever way the transform goes. */
static void set_up_fft(struct sb_step *step, const struct sb_bench *bench)
{
    struct sb_fft_options *opt = step->options;
    struct sb_shape shape = bench->shape;
    if (opt->length)
        sb_refuse("--length: a benchmark takes the field's lengths from --shape");
    if (opt->real && opt->inverse) {
        opt->length = shape.length[shape.axes - 1];
        shape.length[shape.axes - 1] = opt->length / 2 + 1;
    }
    give_input(step, shape,
               sb_element_of((struct sb_number){opt->precision, opt->inverse || !opt->real}));
}

static void set_up_filter(struct sb_step *step, const struct sb_bench *bench)
{
    const struct sb_filter_options *opt = step->options;
    struct sb_filter filter = sb_describe_filter(step);
    if (!is_given(step, "lowpass") && !is_given(step, "highpass") && !sb_has_operators(&filter))
        assume(step, "gaussian", "1");
    give_input(step, bench->shape, sb_element_of((struct sb_number){opt->precision, false}));
}

static void set_up_ics(struct sb_step *step, const struct sb_bench *bench)
{
    assume_shape(step, "hires-dim", &bench->shape);
    assume(step, "box-len", "1000");
}

static void set_up_particles(struct sb_step *step, const struct sb_bench *bench)
{
    sb_assume_particles_side(step, &bench->shape);
    assume(step, "box-len", "1000");
}

static void set_up_perturb(struct sb_step *step, const struct sb_bench *bench)
{
    const struct sb_perturb_options *opt = step->options;
    struct sb_ics_recipe recipe = {0};
    sb_size_recipe(&recipe, &bench->shape, "--shape", 0, 1);
    struct sb_held *held = add_placeholder(INPUT);
    enum sb_ics_field end = opt->lpt == 2 ? SB_DELTAK : SB_SECOND_ORDER;
    for (enum sb_ics_field field = 0; field < end; field++) {
        const int64_t *cells = field == SB_HIRES_DENSITY ? recipe.linear.cells : recipe.lowres;
        struct sb_shape shape = {3, {cells[0], cells[1], cells[2]}};
        sb_add_held_dataset(held,
                            &(struct sb_dataset){sb_ics_field_names[field], shape, SB_FLOAT32});
    }
    sb_set_held_attribute(held, "/", "box_len", sb_format("1000"));
    sb_set_held_attribute(held, "/", "hubble", sb_format("0.7"));
    sb_set_held_attribute(held, "/", "omega_m", sb_format("0.3"));
    sb_step_add_input(step, INPUT);
    assume(step, "redshift", "8");
}

static void set_up_power(struct sb_step *step, const struct sb_bench *bench)
{
    if (bench->cross) {
        add_placeholder_array(OPERAND, bench->shape, SB_FLOAT32);
        sb_setting_parse(sb_settings_find(&step->settings, "cross"), OPERAND, "bench");
    }
    give_input(step, bench->shape, SB_FLOAT32);
}

static void set_up_deposit(struct sb_step *step, const struct sb_bench *bench)
{
    assume(step, "dim", sb_shape_text(&(struct sb_shape){1, {bench->shape.length[0]}}).text);
    assume(step, "box-len", "1000");
    give_input(step, (struct sb_shape){2, {sb_shape_size(&bench->shape), 3}}, SB_FLOAT32);
}

static struct sb_shape grid_of_kernels(const struct sb_bench *bench)
{
    struct sb_stack stack = sb_stack_of(&bench->shape, SB_FLOAT32, "--shape");
    struct sb_shape grid = {2, {sb_min(8, stack.rows), sb_min(8, stack.columns)}};
    struct sb_blur_axis axes[2];
    sb_blur_axes(&(struct sb_shape){2, {stack.rows, stack.columns}},
                 bench->grid.axes ? &bench->grid : &grid,
                 bench->size.axes ? &bench->size : &(struct sb_shape){1, {31}}, axes);
    return (struct sb_shape){4, {axes[0].nodes, axes[1].nodes, axes[0].taps, axes[1].taps}};
}

static void set_up_blur(struct sb_step *step, const struct sb_bench *bench)
{
    const struct sb_blur_options *opt = step->options;
    add_placeholder_array(OPERAND,
                          opt->dims == 3 ? sb_bench_volume_kernel(bench) : grid_of_kernels(bench),
                          SB_FLOAT32);
    assume(step, "psf", OPERAND);
    give_input(step, bench->shape, SB_FLOAT32);
}

static void set_up_correct(struct sb_step *step, const struct sb_bench *bench)
{
    struct sb_stack stack = sb_stack_of(&bench->shape, SB_UINT16, "--shape");
    add_placeholder_array(OPERAND, (struct sb_shape){2, {stack.rows, stack.columns}}, SB_UINT16);
    assume(step, "dark", OPERAND);
    assume(step, "flat", OPERAND);
    assume(step, "despeckle", "20000");
    give_input(step, bench->shape, SB_UINT16);
}

static void set_up_psf(struct sb_step *step, const struct sb_bench *bench)
{
    assume_shape(step, "image-shape", &bench->shape);
    assume(step, "size", "25");
    assume(step, "grid", "8,8");
}

static void set_up_elementop(struct sb_step *step, const struct sb_bench *bench)
{
    int64_t nodes = bench->shape.length[bench->shape.axes - 1];
    add_placeholder_array(OPERAND, (struct sb_shape){2, {nodes, nodes}}, SB_FLOAT32);
    assume(step, "matrix", OPERAND);
    give_input(step, bench->shape, SB_FLOAT32);
}

static void set_up_resample(struct sb_step *step, const struct sb_bench *bench)
{
    if (!is_given(step, "rate-out"))
        assume(step, "band-start", "150");
    assume(step, "rate-in", "2496");
    assume(step, "rate-out", "2048");
    give_input(step, bench->shape, SB_COMPLEX64);
}

static void set_up_shift(struct sb_step *step, const struct sb_bench *bench)
{
    const struct sb_shift_options *opt = step->options;
    if (!sb_has_one_shift(step)) {
        assume(step, "dx", "0.5");
        assume(step, "dy", "0.5");
        if (opt->dims == 3)
            assume(step, "dz", "0.5");
    }
    give_input(step, bench->shape, SB_FLOAT32);
}

static void set_up_lingo(struct sb_step *step, const struct sb_bench *bench)
{
    (void)step, (void)bench;
    sb_refuse("--dry-run: the memory of lingo depends on its molecules; give the files to "
              "'splitbox lingo --dry-run'");
}

/* A command that is not listed takes one input of float32. */
static const struct stand_in {
    const struct sb_command *command;
    void (*set_up)(struct sb_step *step, const struct sb_bench *bench);
    /* For a command without `set_up`: its input's type, and a default for one option. */
    enum sb_element element;
    const char *option, *value;
} stand_ins[] = {
    {&sb_blur_command, set_up_blur},
    {&sb_correct_command, set_up_correct},
    {&sb_deblur_command, set_up_blur},
    {&sb_deposit_command, set_up_deposit},
    {&sb_dic_command, NULL, SB_FLOAT32, "motions", "affine"},
    {&sb_elementop_command, set_up_elementop},
    {&sb_fft_command, set_up_fft},
    {&sb_filter_command, set_up_filter},
    {&sb_ics_command, set_up_ics},
    {&sb_lingo_command, set_up_lingo},
    {&sb_particles_command, set_up_particles},
    {&sb_patches_command, NULL, SB_COMPLEX64},
    {&sb_perturb_command, set_up_perturb},
    {&sb_power_command, set_up_power},
    {&sb_psf_command, set_up_psf},
    {&sb_resample_command, set_up_resample},
    {&sb_shift_command, set_up_shift},
    {&sb_smooth_command, NULL, SB_FLOAT32, "sigma", "2"},
    {&sb_switchtime_command, NULL, SB_UINT16},
    {NULL, NULL, SB_FLOAT32},
};

static void set_up(struct sb_step *step, const struct sb_bench *bench)
{
    const struct stand_in *stand_in = stand_ins;
    while (stand_in->command && stand_in->command != step->command)
        stand_in++;
    if (stand_in->set_up)
        stand_in->set_up(step, bench);
    else
        give_input(step, bench->shape, stand_in->element);
    if (stand_in->option)
        assume(step, stand_in->option, stand_in->value);
    assume(step, "output", OUTPUT);
}

void sb_size_bench(struct sb_step *step, const struct sb_bench *bench)
{
    if (bench->shape.axes == 0)
        sb_refuse("--dry-run: needs --shape, the shape of the data to size the command for");
    if (bench->json || bench->io || bench->repeat)
        sb_refuse("--dry-run: times nothing; leave out --json, --io and --repeat");
    set_up(step, bench);
    if (step->command->check)
        step->command->check(step);
    /* As in a sizing pass, the job looks at no file and no disk. */
    step->is_sizing_pass = true;
    struct sb_job *job = sb_job_start(step);
    job->held = sb_new_held(OUTPUT, true);
    job->recipe = (const struct sb_step *[]){step};
    job->recipe_steps = 1;
    step->command->run(job);
    if (sb_world()->rank == 0)
        sb_print_dry_run(&job->resources, &job->report);
    sb_job_finish(job);
    sb_release_all_held();
}
