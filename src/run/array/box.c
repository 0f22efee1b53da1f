#include "src/run/array/box.h"

#include <stdlib.h>

#include "kernels/spectral/spectral.h"
#include "mpi/fft/plan.h"
#include "src/base/allocation.h"
#include "src/base/error.h"
#include "src/base/host.h"
#include "src/base/world.h"

struct sb_box {
    struct sb_layout layout;
    const struct sb_device *device;
    const struct sb_device *home; /* Where the arrays are: the device, or the host if paged. */
    struct sb_fft *fft;
    struct sb_block_memory *blocks;

    int64_t rounds_begun;
    struct sb_range held; /* The items of the present round. */
    bool holds_spectrum;
};

struct sb_box *sb_box_create(const struct sb_device *device, const struct sb_layout *layout)
{
    const struct sb_fft_request *request = &layout->fft.request;
    const struct sb_device *home = request->paged ? &sb_cpu : device;
    struct sb_context context = request->split ? sb_world_context(home) : sb_context_alone(home);
    struct sb_fft *fft = sb_fft_create(&context, device, &layout->fft, NULL);
    if (!fft)
        sb_give_up("%s", sb_take_library_error());

    struct sb_box *box = sb_allocate(sizeof *box);
    *box = (struct sb_box){*layout, device, home, fft, sb_allocate(sizeof *box->blocks)};
    return box;
}

void sb_box_destroy(struct sb_box *box)
{
    sb_fft_destroy(box->fft);
    sb_release_block_memory(box->blocks);
    free(box->blocks);
    free(box);
}

bool sb_box_next_round(struct sb_box *box)
{
    const struct sb_layout *layout = &box->layout;
    if (box->rounds_begun == layout->rounds)
        return false;
    int64_t batch = layout->fft.request.batch;
    int64_t done = sb_min(box->rounds_begun++ * batch, layout->own_items.count);
    box->held = (struct sb_range){layout->own_items.first + done,
                                  sb_min(batch, layout->own_items.count - done)};
    box->holds_spectrum = !layout->problem.forward;
    return true;
}

struct sb_range sb_box_items(const struct sb_box *box)
{
    return box->held;
}

/* A last round that is short is transformed whole, with what the round before has left in it. */
static void transform(struct sb_box *box, enum sb_direction direction)
{
    if (box->held.count > 0)
        sb_fft_run(box->fft, direction, NULL, NULL, 1);
    box->holds_spectrum = direction == SB_FORWARD;
    sb_device_finish(box->device);
}

void sb_box_forward(struct sb_box *box)
{
    transform(box, SB_FORWARD);
}

void sb_box_inverse(struct sb_box *box)
{
    transform(box, SB_INVERSE);
}

static void reorder(struct sb_box *box, enum sb_direction direction)
{
    if (!sb_is_split_line(&box->layout.fft))
        sb_fft_reorder(box->fft, direction);
    sb_device_finish(box->home);
}

void sb_box_lend_field(struct sb_box *box, void *field)
{
    sb_fft_lend_field(box->fft, field);
}

void sb_box_run_with_step(struct sb_box *box, struct sb_mode_step step)
{
    if (box->held.count > 0)
        sb_fft_run_with_step(box->fft, &step, sb_box_modes(box));
    box->holds_spectrum = !step.writes;
    sb_device_finish(box->device);
}

void sb_box_run_with_steps(struct sb_box *box, struct sb_mode_step mode_step,
                           struct sb_cell_step cell_step, bool continues)
{
    if (box->held.count > 0)
        sb_fft_run_with_steps(box->fft, &mode_step, sb_box_modes(box), &cell_step,
                              sb_box_field(box), continues);
    box->holds_spectrum = false;
    sb_device_finish(box->device);
}

void sb_box_to_transposed(struct sb_box *box)
{
    reorder(box, SB_FORWARD);
}

void sb_box_to_natural(struct sb_box *box)
{
    reorder(box, SB_INVERSE);
}

/* The spectrum of a split line is in natural order already, and has ranges of its own. */
static struct sb_array natural_array(const struct sb_box *box, bool is_spectrum)
{
    bool is_apart = sb_is_split_line(&box->layout.fft) && is_spectrum;
    return (is_apart ? sb_fft_spectrum : sb_fft_field)(box->fft);
}

static struct sb_grid grid_of(const struct sb_box *box, struct sb_array array)
{
    const struct sb_layout *layout = &box->layout;
    struct sb_grid grid = {array.data, box->held.count, .length = {1, 1, 1}, .count = {1, 1, 1},
                           .pitch = array.region.stride[1]};
    for (int axis = 0; axis < layout->item.dims; axis++) {
        bool is_last = axis == layout->item.dims - 1;
        int from = is_last ? SB_AXES - 1 : axis, to = layout->grid_axes[axis];
        grid.length[to] = (int)(is_last ? layout->item.length[axis] : array.shape[from]);
        grid.first[to] = (int)array.region.first[from];
        grid.count[to] = (int)array.region.count[from];
    }
    return grid;
}

struct sb_grid sb_box_field(const struct sb_box *box)
{
    return grid_of(box, sb_fft_field(box->fft));
}

struct sb_grid sb_box_modes(const struct sb_box *box)
{
    const struct sb_layout *layout = &box->layout;
    struct sb_grid modes = grid_of(box, sb_fft_spectrum(box->fft));
    for (int axis = 0; axis < layout->item.dims; axis++) {
        if (layout->fft.request.band[axis])
            modes.length[layout->grid_axes[axis]] = (int)layout->fft.request.band[axis];
    }
    return modes;
}

struct filler {
    const struct sb_box *box;
    void (*fill)(void *context, struct sb_grid strip);
    void *context;
};

static void fill_strip(void *context, struct sb_array strip)
{
    const struct filler *filler = context;
    filler->fill(filler->context, grid_of(filler->box, strip));
}

void sb_box_inverse_pruned(struct sb_box *box, void (*fill)(void *context, struct sb_grid strip),
                           void *context)
{
    sb_fft_inverse_pruned(box->fft, fill_strip, &(struct filler){box, fill, context});
    sb_device_finish(box->device);
}

const struct sb_device *sb_box_home(const struct sb_box *box)
{
    return box->home;
}

void sb_box_scale(struct sb_box *box, double factor)
{
    if (factor == 1)
        return;
    enum sb_precision precision = box->layout.item.precision;
    struct sb_array field = natural_array(box, box->holds_spectrum);
    sb_scale(box->home, precision, field.data,
             box->held.count * field.distance / sb_real_bytes(precision), factor);
    sb_device_finish(box->home);
}

struct sb_array sb_box_array(const struct sb_box *box, struct sb_number number, int64_t row)
{
    const struct sb_layout *layout = &box->layout;
    struct sb_array array =
        natural_array(box, layout->item.real ? number.is_complex : box->holds_spectrum);
    struct sb_region *region = &array.region;
    region->stride[1] = region->stride[1] * array.element_bytes / sb_number_bytes(number);
    region->stride[0] = region->count[1] * region->stride[1];
    array.element_bytes = sb_number_bytes(number);
    /* A complex item's rows are not the file's, if that ends in an axis of length 1. */
    if (layout->item.real) {
        array.shape[2] = row;
        region->count[2] = sb_clamp(row - region->first[2], 0, region->stride[1]);
    }

    region->first[0] += box->held.first * array.shape[0];
    region->count[0] *= box->held.count;
    array.shape[0] *= layout->problem.items;
    array.batch = 1;
    return array;
}

struct sb_staging sb_box_staging(const struct sb_box *box)
{
    const struct sb_layout *layout = &box->layout;
    int64_t later =
        layout->own_items.first + layout->own_items.count - box->held.first - box->held.count;
    return (struct sb_staging){
        .device = box->home,
        .memory = box->blocks,
        .buffer_bytes = layout->block_bytes,
        .later_planes = layout->fft.request.split ? 0 : later * layout->fft.field.array.shape[0],
    };
}

void sb_box_clear_padding(struct sb_box *box, struct sb_number number, int64_t row)
{
    struct sb_array array = sb_box_array(box, number, row);
    const struct sb_region *region = &array.region;
    /* The padding of real rows has no meaning, but cuFFT loads it. */
    if (region->count[2] < region->stride[1] && (number.is_complex || !box->device->is_host))
        sb_device_clear(box->home, SB_INBOUND, array.data,
                        region->count[0] * region->stride[0] * array.element_bytes);
}

double sb_box_share(const struct sb_box *box)
{
    const struct sb_layout *layout = &box->layout;
    const struct sb_array *field = &layout->fft.field.array;
    return (double)(layout->own_items.count * sb_region_size(&field->region)) /
           (double)(layout->problem.items * sb_product(field->shape, SB_AXES));
}

double sb_box_exchange_seconds(const struct sb_box *box)
{
    return sb_fft_exchange_seconds(box->fft);
}
