#include "src/commands/dic/request.h"

#include <inttypes.h>

#include "src/base/error.h"
#include "src/base/host.h"
#include "src/base/world.h"
#include "src/run/finite.h"
#include "src/run/inputs.h"
#include "src/run/resources.h"

enum { SHORTEST_SIDE = 8 };

static struct sb_lattice lattice_of(const struct sb_dic_request *request,
                                    const struct sb_stack *stack)
{
    int64_t reach = request->subset / 2, first = sb_round_up(reach, request->step);
    if (first + reach >= sb_min(stack->rows, stack->columns))
        sb_refuse("--subset %" PRId64 ": no square of that side, centred on a multiple of %" PRId64
                  ", fits in frames of %" PRId64 " x %" PRId64
                  "; give a smaller --subset or --step",
                  request->subset, request->step, stack->rows, stack->columns);
    return (struct sb_lattice){(int)first, (int)request->step,
                               (int)sb_ceil_div(stack->rows - reach - first, request->step),
                               (int)sb_ceil_div(stack->columns - reach - first, request->step),
                               (int)reach};
}

struct sb_dic *sb_describe_dic(struct sb_job *job, const struct sb_dic_request *request,
                               struct sb_stack stack, const char *name)
{
    if (sb_min(stack.rows, stack.columns) < SHORTEST_SIDE || stack.rows * stack.columns > 1 << 30)
        sb_refuse("%s: is %s, and dic needs frames of at least %d x %d, and at most 2^30 pixels",
                  name, sb_shape_text(&stack.shape).text, SHORTEST_SIDE, SHORTEST_SIDE);
    struct sb_dic *dic = sb_new_dic(&job->owner, stack);
    dic->reference.pyramid.sigma = request->smooth;
    dic->reference.option = "--reference";
    dic->reference.mask_option = "--mask";
    dic->reference.has_subsets = request->subset > 0;
    dic->least_zncc = request->min_zncc;
    dic->least_subset_zncc = request->min_subset_zncc;
    dic->has_residual = request->residual;
    dic->strain_window = (int)request->strain_window;
    if (request->subset)
        dic->lattice = lattice_of(request, &stack);
    return dic;
}

void sb_choose_motions(struct sb_motions *motions, const struct sb_sequence *names, int customs)
{
    motions->option = "--motions";
    motions->custom_option = "--custom-motions";
    sb_set_motions(motions, names->choices, names->count, customs);
}

static struct sb_input *open_image(struct sb_job *job, const char *option, const char *location,
                                   const struct sb_stack *stack)
{
    if (!location)
        return NULL;
    struct sb_input *image = sb_open_matching_input(job, option, location, stack->input, 0, 2);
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

void sb_read_reference(struct sb_job *job, const struct sb_dic_request *request, struct sb_dic *dic)
{
    const struct sb_stack *stack = &dic->stack;
    struct sb_input *image = open_image(job, "--reference", request->reference, stack);
    image = image ? image : stack->input;
    struct sb_reference_source source = {sb_input_name(image), .most_levels = (int)request->levels,
                                         .mask = open_image(job, "--mask", request->mask, stack)};
    if (request->custom_motions)
        source.customs = sb_open_named_input(job, request->custom_motions, NULL);
    sb_choose_motions(&dic->reference.motions, &request->motions,
                      source.customs ? check_customs(job, source.customs, stack) : 0);

    int64_t pixels = stack->rows * stack->columns, bytes = pixels * (int64_t)sizeof(float);
    sb_claim_host_memory(&job->resources, bytes, "the reference");
    struct sb_block first = {sb_own_memory(&job->owner, &sb_cpu, bytes), {0, pixels}};
    sb_read_finite(&job->report, image, first, pixels, (struct sb_number){SB_SINGLE, false}, 1);
    sb_agree();
    source.image = first.data;
    sb_make_reference(&job->resources, &job->owner, &job->report, stack, source, &dic->reference);
}
