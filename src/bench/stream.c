#include "src/bench/stream.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/allocation.h"
#include "src/base/error.h"
#include "src/base/host.h"
#include "src/base/world.h"
#include "src/bench/separable.h"
#include "src/io/input_read.h"
#include "src/run/inputs.h"
#include "src/run/stream/blocks.h"

enum { VALUE_STREAM, SAMPLE_STREAM };
enum { POISON = 0x6b, CHUNK_BYTES = 1 << 24 };

void sb_poison(const struct sb_device *device, void *memory, int64_t bytes)
{
    int64_t chunk = sb_min(bytes, CHUNK_BYTES);
    void *poison = memset(sb_allocate(chunk), POISON, chunk);
    for (int64_t done = 0; done < bytes; done += chunk)
        sb_copy_now(device, (char *)memory + done, poison, sb_min(chunk, bytes - done));
    free(poison);
}

void *sb_fetch(const struct sb_device *device, const void *memory, int64_t bytes)
{
    void *copy = sb_allocate(bytes);
    if (bytes > 0)
        sb_copy_now(device, copy, memory, bytes);
    return copy;
}

/* A right result can have any one byte, so elements of one byte are taken eight at a time. */
static bool has_poison(const struct sb_device *device, const char *memory, int64_t bytes,
                       int64_t element_bytes)
{
    int64_t unit = element_bytes < 4 ? 8 : element_bytes, found = 0;
    char poison[2 * sizeof(double)], *chunk = sb_allocate(sb_min(bytes, CHUNK_BYTES));
    memset(poison, POISON, sizeof poison);
    for (int64_t done = 0; done < bytes; done += CHUNK_BYTES) {
        int64_t size = sb_min(CHUNK_BYTES, bytes - done);
        sb_copy_now(device, chunk, memory + done, size);
#pragma omp parallel for reduction(+ : found)
        for (int64_t i = 0; i < size - unit + 1; i += unit)
            found += chunk[i] == POISON && memcmp(chunk + i, poison, unit) == 0;
    }
    free(chunk);
    return found > 0;
}

double sb_trial_value(enum sb_element element, int64_t index)
{
    double value = sb_random_at(VALUE_STREAM, index);
    return element == SB_UINT16 ? floor(32768 * (1 + value)) : (float)value;
}

static void make_random(enum sb_element element, struct sb_range elements, void *to)
{
    int parts = sb_number_of(element).is_complex ? 2 : 1;
#pragma omp parallel for
    for (int64_t i = 0; i < elements.count * parts; i++) {
        double value = sb_trial_value(element, elements.first * parts + i);
        if (element == SB_UINT16)
            ((uint16_t *)to)[i] = (uint16_t)value;
        else
            ((float *)to)[i] = (float)value;
    }
}

int64_t sb_sample_at(int sample, int64_t count)
{
    if (sample < 2)
        return sample * (count - 1);
    return (int64_t)((1 + sb_random_at(SAMPLE_STREAM, sample)) / 2 * (double)count);
}

double sb_sampled_error(const struct sb_block_buffers *buffers, int operand,
                        enum sb_element element, int samples,
                        double (*expected)(const void *context, int64_t index), const void *context)
{
    struct sb_range elements = buffers->elements[operand];
    int64_t bytes = sb_elements[element].bytes;
    double wrong = 0, right = 0;
    for (int sample = 0; sample < samples && elements.count > 0; sample++) {
        int64_t i = sb_sample_at(sample, elements.count), stored = 0;
        double found = 0, value = expected(context, elements.first + i);
        sb_copy_now(buffers->device, &stored, (char *)buffers->data[operand] + i * bytes, bytes);
        sb_cast(element, &stored, SB_FLOAT64, &found, 1);
        wrong += (found - value) * (found - value);
        right += value * value;
    }
    return sqrt(wrong / (right > 0 ? right : 1));
}

void sb_accept_worst(struct sb_bench *bench, double error)
{
    error = sb_most_of_all(isnan(error) ? INFINITY : error);
    if (error >= 0)
        sb_bench_accept(bench, error, SB_SINGLE, "the result");
}

void sb_bench_elements(struct sb_job *job, struct sb_bench *bench, enum sb_element element,
                       struct sb_range elements, void *data)
{
    if (!bench->io)
        return;
    double started = sb_now();
    struct sb_scratch_file file = sb_bench_create_file(job, bench, &bench->shape, element);
    sb_output_write(file.output, 0, elements, data);
    sb_output_commit(file.output);
    bench->write_seconds = sb_most_of_all(sb_now() - started);

    int64_t bytes = elements.count * sb_elements[element].bytes;
    sb_device_clear(&sb_cpu, SB_COMPUTE, data, bytes);
    started = sb_now();
    sb_input_read(sb_open_array(job, file.path, NULL), elements, elements.first + elements.count,
                  element, data);
    sb_agree();
    bench->read_seconds = sb_most_of_all(sb_now() - started);
}

static struct sb_stream_piece share_of(const struct sb_stream *stream, int rank, int ranks)
{
    if (stream->frames == 1)
        return (struct sb_stream_piece){{0, 1}, sb_share(stream->rows, rank, ranks)};
    return (struct sb_stream_piece){sb_share(stream->frames, rank, ranks), {0, stream->rows}};
}

static struct sb_stream_plan plan_share(struct sb_job *job, const struct sb_stream *stream)
{
    const struct sb_resources *resources = &job->resources;
    struct sb_stream_piece largest = share_of(stream, 0, resources->ranks);
    struct sb_stream_piece smallest = share_of(stream, resources->ranks - 1, resources->ranks);
    struct sb_stream_plan plan = sb_size_stream(
        stream, (struct sb_block_shape){largest.frames.count, largest.rows.count}, 1, resources);
    if (smallest.frames.count == 0 || smallest.rows.count == 0 ||
        plan.device_bytes > resources->device_bytes || plan.host_bytes > resources->host_bytes)
        sb_refuse("--shape: a benchmark holds its whole stack at once, so the stack must fit in "
                  "memory and have a frame for each rank");
    job->report.device_bytes = plan.device_bytes;
    job->report.host_bytes = plan.host_bytes;
    sb_append(&job->report.arrangement, "one block a rank");
    return plan;
}

static bool is_result(const struct sb_stream *stream, int operand)
{
    return !stream->operands[operand].fill && (operand > 0 || stream->operands[operand].is_written);
}

static int64_t operand_bytes(const struct sb_stream *stream, const struct sb_block_buffers *buffers,
                             int operand)
{
    return buffers->elements[operand].count * sb_elements[stream->operands[operand].element].bytes;
}

static struct sb_block_buffers load_share(struct sb_job *job, struct sb_bench *bench,
                                          const struct sb_stream *stream,
                                          struct sb_stream_plan plan, struct sb_trial trial)
{
    const struct sb_device *device = job->resources.device;
    struct sb_block_buffers buffers = {
        .device = device,
        .piece = share_of(stream, job->resources.rank, job->resources.ranks),
        .scratch = sb_own_memory(&job->owner, device, plan.scratch_bytes),
        .state = sb_own_memory(&job->owner, device, stream->state_bytes),
    };
    void *host[SB_MOST_OPERANDS] = {0};
    for (int i = 0; i < SB_MOST_OPERANDS; i++) {
        const struct sb_operand *operand = &stream->operands[i];
        struct sb_range elements = buffers.elements[i] =
            sb_operand_elements(stream, i, buffers.piece);
        buffers.data[i] = sb_own_memory(&job->owner, device, plan.operand_bytes[i]);
        if (i > 0 && !operand->fill)
            continue;
        host[i] = device->is_host ? buffers.data[i]
                                  : sb_own_memory(&job->owner, &sb_cpu, plan.operand_bytes[i]);
        if (operand->fill)
            operand->fill(stream->context, buffers.piece, host, host[i]);
        else if (trial.make)
            trial.make(trial.context, elements, host[i]);
        else
            make_random(operand->element, elements, host[i]);
        if (i == 0)
            sb_bench_elements(job, bench, operand->element, elements, host[i]);
        if (!device->is_host)
            sb_copy_now(device, buffers.data[i], host[i], operand_bytes(stream, &buffers, i));
    }
    return buffers;
}

static void accept_pixels(struct sb_bench *bench, double error, double tolerance)
{
    bench->error = sb_most_of_all(isnan(error) ? INFINITY : error);
    if (bench->error > tolerance)
        sb_give_up("bench: the result is wrong by %.2g pixels", bench->error);
    sb_agree();
}

static void prepare_last_run(const struct sb_stream *stream, const struct sb_block_buffers *buffers,
                             int64_t scratch_bytes, struct sb_trial trial)
{
    sb_poison(buffers->device, buffers->scratch, scratch_bytes);
    if (stream->merge)
        sb_poison(buffers->device, buffers->state, stream->state_bytes);
    for (int i = 0; i < SB_MOST_OPERANDS; i++) {
        if (is_result(stream, i))
            sb_poison(buffers->device, buffers->data[i], operand_bytes(stream, buffers, i));
    }
    if (trial.make_last) {
        void *input = sb_allocate(operand_bytes(stream, buffers, 0));
        trial.make_last(trial.context, buffers->elements[0], input);
        sb_copy_now(buffers->device, buffers->data[0], input, operand_bytes(stream, buffers, 0));
        free(input);
    }
}

static void require_whole_results(const struct sb_stream *stream,
                                  const struct sb_block_buffers *buffers)
{
    for (int i = 0; i < SB_MOST_OPERANDS; i++) {
        if (is_result(stream, i) &&
            has_poison(buffers->device, buffers->data[i], operand_bytes(stream, buffers, i),
                       sb_elements[stream->operands[i].element].bytes))
            sb_give_up("bench: the result is wrong: a part of it has not been computed");
    }
    sb_agree();
}

void sb_bench_stream(struct sb_job *job, struct sb_bench *bench, const struct sb_stream *stream,
                     struct sb_trial trial)
{
    struct sb_stream_plan plan = plan_share(job, stream);
    struct sb_block_buffers buffers = load_share(job, bench, stream, plan, trial);
    for (bool is_first = true; sb_bench_next(bench); is_first = false) {
        if (bench->is_last)
            prepare_last_run(stream, &buffers, plan.scratch_bytes, trial);
        sb_bench_start(job, bench);
        if (stream->prepare && (is_first || stream->merge))
            stream->prepare(stream->context, buffers.device, buffers.state);
        stream->block(stream->context, &buffers);
        sb_bench_stop(job, bench);
    }
    require_whole_results(stream, &buffers);
    double error = trial.error(trial.context, &buffers);
    if (trial.tolerance > 0)
        accept_pixels(bench, error, trial.tolerance);
    else
        sb_accept_worst(bench, error);
}
