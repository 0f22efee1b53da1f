#include "src/methods/stacks/batch.h"

#include "kernels/base/arena.h"
#include "kernels/spectral/spectral.h"

/* A block holds its input and its result, three times over; a box holds one transform, once. */
#define LARGEST_ITEM (128 * SB_MIB)

enum { SOURCE, RESULT };

static bool is_real_inverse(const struct sb_batch *batch)
{
    return batch->problem.real && batch->problem.inverse;
}

static int64_t last_length(const struct sb_shape *shape)
{
    return shape->length[shape->axes - 1];
}

/* Only a real inverse's result has no room for its spectrum. That lies before the work area. */
static int64_t spectrum_bytes(const struct sb_batch *batch, int64_t items)
{
    return is_real_inverse(batch) ? sb_aligned(items * sb_fft_bytes(&batch->layout.fft)) : 0;
}

static struct sb_scratch fit_pass(void *context, const struct sb_device *device,
                                  struct sb_block_shape block)
{
    struct sb_batch *batch = context;
    struct sb_pass_demand demand = {
        .device = device,
        .forward = batch->problem.forward,
        .inverse = batch->problem.inverse,
        .planes = {block.frames, batch->problem.items % block.frames},
        .bytes = batch->work_limit,
    };
    sb_pass_fit(&batch->layout, &demand);
    return (struct sb_scratch){spectrum_bytes(batch, block.frames) + batch->layout.work_bytes};
}

static void transform_block(void *context, const struct sb_block_buffers *buffers)
{
    struct sb_batch *batch = context;
    const struct sb_device *device = buffers->device;
    const struct sb_fft_spec *item = &batch->layout.fft;
    if (!batch->pass) {
        int64_t before = spectrum_bytes(batch, batch->stream.plan.block.frames);
        struct sb_pass_memory memory = {before ? (char *)buffers->scratch + before
                                               : buffers->scratch};
        batch->pass = sb_pass_create(device, &batch->layout, &memory);
    }

    int64_t items = buffers->piece.frames.count, bytes = items * sb_fft_bytes(item);
    int64_t pitch = sb_fft_row(item) * sb_complex_bytes(item->precision), rows = bytes / pitch;
    int64_t width = buffers->elements[SOURCE].count / rows *
                    sb_elements[batch->stream.operands[SOURCE].element].bytes;
    char *spectrum = is_real_inverse(batch) ? buffers->scratch : buffers->data[RESULT];
    if (width < pitch)
        sb_device_clear(device, SB_COMPUTE, spectrum, bytes);
    sb_device_transfer(
        device, SB_COMPUTE,
        (struct sb_copy){spectrum, pitch, buffers->data[SOURCE], width, width, rows});

    sb_pass_run(batch->pass, batch->problem.inverse ? SB_INVERSE : SB_FORWARD, spectrum, items);
    if (batch->scale != 1)
        sb_scale(device, item->precision, spectrum, bytes / sb_real_bytes(item->precision),
                 batch->scale);
    if (is_real_inverse(batch)) {
        width = item->length[item->dims - 1] * sb_real_bytes(item->precision);
        sb_device_transfer(
            device, SB_COMPUTE,
            (struct sb_copy){buffers->data[RESULT], width, spectrum, pitch, width, rows});
    }
}

static struct sb_stream stream_of(struct sb_batch *batch)
{
    const struct sb_problem *problem = &batch->problem;
    int64_t rows = sb_product(problem->length, problem->dims - 1);
    int64_t length = problem->length[problem->dims - 1];
    struct sb_number source = {problem->precision, problem->inverse || !problem->real};
    struct sb_number result = {problem->precision, !is_real_inverse(batch)};
    return (struct sb_stream){
        .item = "transform",
        .frames = problem->items,
        .rows = 1,
        .operands[SOURCE] = {sb_element_of(source),
                             .per_frame = rows * last_length(sb_input_shape(batch->input)),
                             .input = batch->input, .must_be_finite = true},
        .operands[RESULT] = {sb_element_of(result),
                             .per_frame = rows * (problem->real && problem->forward ? length / 2 + 1
                                                                                    : length),
                             .is_written = true, .must_be_finite = true},
        .scratch = fit_pass,
        .block = transform_block,
        .context = batch,
    };
}

bool sb_plan_batch(const struct sb_resources *resources, struct sb_report *report,
                   struct sb_batch *batch)
{
    batch->layout = (struct sb_pass_layout){
        sb_describe_item(&batch->problem, resources->ranks, NULL), .per_plane = 1};
    batch->work_limit = resources->device_bytes / 4;
    batch->stream = stream_of(batch);
    if (batch->problem.items < sb_max(2, resources->ranks) ||
        sb_fft_bytes(&batch->layout.fft) > LARGEST_ITEM ||
        !sb_stream_fits(resources, &batch->stream))
        return false;
    sb_plan_stream(resources, report, &batch->stream);
    return true;
}

void sb_end_batch(struct sb_batch *batch)
{

    if (batch->pass)
        sb_pass_destroy(batch->pass);
}
