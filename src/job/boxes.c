#include "src/job/boxes.h"

#include "mpi/world.h"

static void describe_layout(struct sb_job *job, const struct sb_layout *layout)
{
    int64_t most = sb_share(layout->planes, 0, job->resources.ranks).count;
    if (layout->exchanges)
        sb_append(&job->arrangement, "slabs of up to %s",
                  sb_count_text(most, layout->item.dims == 3 ? "plane" : "row").text);
    else if (job->resources.ranks == 1 || layout->items == 1)
        sb_append(&job->arrangement, "%s on one rank",
                  sb_count_text(layout->items, "transform").text);
    else
        sb_append(&job->arrangement, "%s dealt out whole",
                  sb_count_text(layout->items, "transform").text);
    if (layout->rounds > 1)
        sb_append(&job->arrangement, ", in %s", sb_count_text(layout->rounds, "round").text);
    if (layout->paged)
        sb_append(&job->arrangement, ", kept on the host and passed through the GPU in pieces");

    if (layout->exchanges)
        job->transport = sb_transport_names[layout->exchange.transport];
    job->device_bytes = (int64_t)sb_most_of_all((double)layout->device_bytes);
    job->host_bytes = (int64_t)sb_most_of_all((double)layout->host_bytes);
}

struct sb_layout sb_lay_out_box(struct sb_job *job, const struct sb_problem *problem,
                                enum sb_transport transport)
{
    struct sb_resources *resources = &job->resources;
    bool hypothetical = resources->device->is_imagined || job->step->common.ranks > 0;
    resources->transport = sb_choose_transport(resources->device, transport, hypothetical);
    struct sb_layout layout = sb_lay_out(problem, resources);
    describe_layout(job, &layout);
    return layout;
}

static void destroy_box(void *box)
{
    sb_box_destroy(box);
}

struct sb_box *sb_open_box(struct sb_job *job, const struct sb_layout *layout)
{
    struct sb_box *box = sb_box_create(job->resources.device, layout);
    sb_job_own(job, box, destroy_box);
    return box;
}

/* All ranks move at about the same pace, so rank 0's blocks stand for everybody's. */
static void show_progress(struct sb_job *job, const struct sb_box *box, int64_t bytes)
{
    sb_progress_add(&job->progress, (double)bytes / sb_box_share(box), sb_now());
}

void sb_read_box(struct sb_job *job, struct sb_box *box, struct sb_input *input,
                 struct sb_number number)
{
    double start = sb_now();
    const struct sb_shape *shape = sb_input_shape(input);
    struct sb_transfer load = sb_box_load(box, number, shape->length[shape->axes - 1]);
    for (struct sb_block block; sb_transfer_next(&load, &block);) {
        sb_input_read(input, block.elements, load.horizon, number, block.data);
        int64_t bad = sb_find_not_finite(number, block.data, block.elements.count);
        if (bad >= 0)
            sb_input_refuse_element(input, block.elements.first + bad);
        show_progress(job, box, block.elements.count * sb_elements[sb_input_element(input)].bytes);
    }
    sb_agree();
    job->seconds[SB_READING] += sb_now() - start;
}

void sb_write_box(struct sb_job *job, struct sb_box *box, struct sb_output *output, int index)
{
    double start = sb_now();
    const struct sb_dataset *dataset = sb_output_dataset(output, index);
    struct sb_number number = dataset->number;
    struct sb_transfer store =
        sb_box_store(box, number, dataset->shape.length[dataset->shape.axes - 1]);
    for (struct sb_block block; sb_transfer_next(&store, &block);) {
        if (sb_find_not_finite(number, block.data, block.elements.count) >= 0)
            sb_refuse("%s: the values are so large that the transform overflows; %s",
                      job->step->origin,
                      number.precision == SB_SINGLE ? "use --precision double" : "scale them down");
        sb_output_write(output, index, block.elements, block.data);
        show_progress(job, box, block.elements.count * sb_number_bytes(number));
    }
    sb_agree();
    job->seconds[SB_WRITING] += sb_now() - start;
}

void sb_book_box_work(struct sb_job *job, const struct sb_box *box, double start)
{
    double exchanging = sb_box_exchange_seconds(box) - job->seconds[SB_EXCHANGING];
    job->seconds[SB_EXCHANGING] += exchanging;
    job->seconds[SB_COMPUTING] += sb_now() - start - exchanging;
}
