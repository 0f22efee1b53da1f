#include "src/job/job.h"

#include <stdlib.h>

#include "mpi/world.h"
#include "src/cli/parameters.h"
#include "src/commands/command.h"
#include "src/io/destination.h"
#include "src/job/boxes.h"
#include "src/job/report.h"
#include "src/job/resources.h"

struct sb_possession {
    void *thing;
    void (*release)(void *thing);
    struct sb_possession *earlier;
};

static struct sb_job *running;

struct sb_job *sb_job_start(struct sb_step *step)
{
    running = sb_allocate(sizeof *running);
    running->step = step;
    running->started = sb_now();
    running->transport = "none";
    running->resources = sb_find_resources(&step->common, &running->device_note);
    return running;
}

void sb_job_own(struct sb_job *job, void *thing, void (*release)(void *thing))
{
    struct sb_possession *possession = sb_allocate(sizeof *possession);
    *possession = (struct sb_possession){thing, release, job->possessions};
    job->possessions = possession;
}

void sb_job_abandon(void)
{
    if (!running)
        return;
    sb_progress_end(&running->progress);
    for (struct sb_possession *last = running->possessions, *earlier; last; last = earlier) {
        earlier = last->earlier;
        last->release(last->thing);
        free(last);
    }
    free(running);
    running = NULL;
}

void sb_job_finish(struct sb_job *job)
{
    if (job->output) {
        double start = sb_now();
        job->seconds[SB_EXCHANGING] += sb_exchanged_seconds(job);
        job->seconds[SB_COMPUTING] = start - job->working_since - job->seconds[SB_READING] -
                                     job->seconds[SB_EXCHANGING] - job->seconds[SB_WRITING];
        sb_output_commit(job->output);
        job->seconds[SB_WRITING] += sb_now() - start;
        sb_progress_end(&job->progress);
        if (!job->step->common.quiet)
            sb_print_summary(job);
    }
    sb_job_abandon();
}

static void close_input(void *input)
{
    sb_input_close(input);
}

struct sb_input *sb_open_array(struct sb_job *job, const char *location, const char *slices)
{
    struct sb_input *input =
        sb_input_open(location, slices, sb_step_channel(job->step), job->resources.host_bytes);
    sb_job_own(job, input, close_input);
    sb_agree();

    uint64_t digest = sb_input_element(input);
    for (int axis = 0; axis < sb_input_shape(input)->axes; axis++)
        digest = digest * 1000003 + (uint64_t)sb_input_shape(input)->length[axis];
    if (!sb_true_on_all(sb_least_of_all((int64_t)digest) == (int64_t)digest))
        sb_refuse("%s: is not the same array on all ranks; use a shared file system", location);
    return input;
}

static void describe_array(struct sb_text *list, const char *name, const struct sb_shape *shape,
                           enum sb_element element)
{
    sb_append(list, "%s%s, %s %s", *list->text ? "\n" : "", name, sb_shape_text(shape).text,
              sb_elements[element].name);
}

struct sb_input *sb_open_input(struct sb_job *job, int index)
{
    return sb_open_named_input(job, job->step->inputs[index],
                               index == 0 ? job->step->common.select : NULL);
}

struct sb_input *sb_open_named_input(struct sb_job *job, const char *location, const char *slices)
{
    struct sb_input *input = sb_open_array(job, location, slices);
    const struct sb_shape *shape = sb_input_shape(input);
    describe_array(&job->inputs, sb_input_name(input), shape, sb_input_element(input));
    job->input_bytes += sb_shape_size(shape) * sb_elements[sb_input_element(input)].bytes;
    job->resources.host_bytes_taken += sb_input_buffer_bytes(input, job->resources.ranks);
    return input;
}

static void close_output(void *output)
{
    sb_output_close(output);
}

struct sb_output *sb_new_output(struct sb_job *job)
{
    struct sb_output *output = sb_output_new();
    sb_job_own(job, output, close_output);
    return output;
}

static void record_provenance(const struct sb_job *job, const char *main_name,
                              const char *parameters)
{
    sb_output_set_integer(job->output, "/", "format_version", SB_FORMAT_VERSION);
    sb_output_set_text(job->output, "/", "splitbox_version", SB_VERSION);
    sb_output_set_text(job->output, "/", "command", job->step->command->name);
    sb_output_set_text(job->output, "/", "device", sb_device_kind_name(job->resources.device));
    sb_output_set_integer(job->output, "/", "ranks", job->resources.ranks);
    sb_output_set_text(job->output, "/", "main", main_name);
    sb_output_set_text(job->output, "/", "parameters", parameters);
}

bool sb_begin_output(struct sb_job *job, const struct sb_dataset *datasets, int count)
{
    const struct sb_common_options *common = &job->step->common;
    bool speaks = sb_world()->rank == 0;
    char *parameters = sb_write_parameters(job->step);
    sb_job_own(job, parameters, free);
    job->output_bytes = sb_datasets_bytes(datasets, count);
    for (int i = 0; i < count; i++) {
        char *name = sb_format("%s:/%s", common->output, datasets[i].name);
        describe_array(&job->outputs, name, &datasets[i].shape, datasets[i].element);
        free(name);
    }
    if (common->dry_run) {
        if (speaks) {
            sb_print_dry_run(job);
            sb_check_disk_space(common->output, job->output_bytes);
        }
        sb_agree();
        return false;
    }

    double start = job->working_since = sb_now();
    job->output = sb_new_output(job);
    sb_output_create(job->output, common->output, common->overwrite, datasets, count);
    record_provenance(job, datasets[0].name, parameters);
    job->seconds[SB_WRITING] += sb_now() - start;
    if (speaks && !common->quiet)
        job->progress = sb_progress_start(stderr, job->step->command->name,
                                          (double)(job->input_bytes + job->output_bytes), sb_now());
    return true;
}

void sb_copy_attribute(struct sb_job *job, const struct sb_input *input, const char *dataset,
                       const char *name)
{
    char *value = sb_input_attribute(input, name);
    if (value)
        sb_output_set_text(job->output, dataset, name, value);
    free(value);
}

void sb_record_real(struct sb_job *job, const char *name, double value)
{
    sb_output_set_numbers(job->output, "/", name, SB_FLOAT64, &value, 1);
}

void sb_pass_on_length(struct sb_job *job, const struct sb_input *input, double box_len)
{
    if (box_len <= 0)
        return;
    sb_record_real(job, "box_len", box_len);
    sb_copy_attribute(job, input, "/", "length_unit");
}

void *sb_job_allocate(struct sb_job *job, const struct sb_device *device, int64_t bytes)
{
    void *memory = device->allocate(bytes);
    sb_job_own(job, memory, device->release);
    return memory;
}

void sb_read_finite(struct sb_job *job, struct sb_input *input, struct sb_block block,
                    int64_t horizon, struct sb_number number, double share)
{
    sb_input_read(input, block.elements, horizon, number, block.data);
    int64_t bad = sb_find_not_finite(number, block.data, block.elements.count);
    if (bad >= 0)
        sb_input_refuse_element(input, block.elements.first + bad);
    /* All ranks move at about the same pace, so rank 0's blocks stand for everybody's. */
    int64_t bytes = block.elements.count * sb_elements[sb_input_element(input)].bytes;
    sb_progress_add(&job->progress, (double)bytes / share, sb_now());
}

void *sb_read_whole(struct sb_job *job, struct sb_input *input, struct sb_number number)
{
    int64_t size = sb_shape_size(sb_input_shape(input));
    struct sb_block all = {sb_allocate(size * sb_number_bytes(number)), {0, size}};
    sb_job_own(job, all.data, free);
    sb_read_finite(job, input, all, size, number, 1);
    sb_agree();
    return all.data;
}

void sb_write_whole(struct sb_job *job, int dataset, const void *data)
{
    struct sb_range all = {0, sb_shape_size(&sb_output_dataset(job->output, dataset)->shape)};
    if (sb_world()->rank == 0)
        sb_output_write(job->output, dataset, all, data);
}
