/* splitbox sobel: measures the strength of the edges in each frame or volume. */
#include "src/commands/sobel.h"

#include "src/cli/command.h"
#include "src/commands/shared/stack.h"
#include "src/commands/table.h"

#define FIELD(name) offsetof(struct sb_sobel_options, name)

static const char *const magnitudes[] = {"l1", "l2", NULL};
static const char *const dtypes[] = {"float32", "uint8", NULL};

static const struct sb_option options[] = {
    {"magnitude", SB_CHOICE, FIELD(magnitude), .choices = magnitudes,
     .help = "How the components of the gradient are combined. l1 adds their absolute values, and "
             "l2 takes the Euclidean norm."},
    {"scale", SB_REAL, FIELD(scale), "S", .low = 0, .high = 1e300, .fallback = "1",
     .help = "Multiply the magnitude by S."},
    {"dtype", SB_CHOICE, FIELD(dtype), .choices = dtypes,
     .help =
         "The type of the result. uint8 drops the fraction, and writes 255 for anything larger."},
    SB_IMAGE_DIMS_OPTION(FIELD(dims)),
    {0},
};

struct sb_edges sb_describe_edges(const struct sb_sobel_options *opt, struct sb_stack stack)
{
    struct sb_sobel sobel = {sb_elements[stack.element].precision,
                             opt->magnitude == SB_L2_MAGNITUDE, opt->dtype == SB_UINT8_EDGES,
                             opt->scale};
    return (struct sb_edges){stack, sobel};
}

static struct sb_range locate_source(const void *context, struct sb_stream_piece piece)
{
    const struct sb_edges *edges = context;
    return sb_stack_elements(&edges->stack, piece, piece.rows.first - 1,
                             piece.rows.first + piece.rows.count);
}

static void find_edges(void *context, const struct sb_block_buffers *buffers)
{
    const struct sb_edges *edges = context;
    sb_find_edges(buffers->device, sb_frames_of(&edges->stack, buffers), edges->sobel);
}

static struct sb_range reach_of(const void *edges, int64_t volume, enum sb_image_axis axis)
{
    (void)edges, (void)volume, (void)axis;
    return (struct sb_range){-1, 3};
}

static void find_surfaces(void *context, const struct sb_block_buffers *buffers)
{
    const struct sb_volume_filter *filter = context;
    const struct sb_edges *edges = filter->method;
    sb_find_surfaces(buffers->device, sb_volumes_of(filter, buffers), edges->sobel);
}

struct sb_stream sb_edges_stream(struct sb_edges *edges)
{
    enum sb_element source = sb_element_of((struct sb_number){edges->sobel.precision, false});
    enum sb_element result = edges->sobel.to_bytes ? SB_UINT8 : SB_FLOAT32;
    if (edges->stack.dims == 3) {
        edges->volumes = (struct sb_volume_filter){&edges->stack, reach_of, edges};
        struct sb_stream stream = sb_volume_stream(&edges->volumes, source, result);
        stream.block = find_surfaces;
        return stream;
    }
    struct sb_stream stream = sb_filter_stream(&edges->stack, source, result, 2);
    stream.operands[SB_SOURCE_OPERAND].locate = locate_source;
    stream.block = find_edges;
    stream.context = edges;
    return stream;
}

static void run(struct sb_job *job)
{
    const struct sb_sobel_options *opt = job->step->options;
    struct sb_edges edges = sb_describe_edges(opt, sb_open_images(job, opt->dims));
    struct sb_stream stream = sb_edges_stream(&edges);
    if (opt->dims == 3)
        sb_fit_volume_stream(&job->resources, &stream);
    sb_write_filtered(job, &edges.stack, &stream, "edges");
}

const struct sb_command sb_sobel_command = {
    .name = "sobel",
    .summary = "Measures the strength of the edges in each frame or volume.",
    .usage = "STACK -o OUT.h5 [options]",
    .description =
        "Computes the gradient of each frame or volume as SciPy's sobel does, and writes its "
        "magnitude to /edges. The image is extended by repeating its edge pixels.",
    .inputs = 1,
    .keeps_grid = true,
    .options = options,
    .options_bytes = sizeof(struct sb_sobel_options),
    .run = run,
};
