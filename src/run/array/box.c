#include "src/run/array/box.h"

#include <stdlib.h>

#include "kernels/spectral/spectral.h"
#include "src/base/error.h"
#include "src/base/host.h"

struct sb_box {
    struct sb_layout layout;
    const struct sb_device *device;
    const struct sb_device *home; /* Where the slabs are: the device, or the host if paged. */
    char *slab, *transposed;      /* One and the same if nothing is exchanged. */
    char *strip, *blocks[2];

    struct sb_pass_memory memory;
    struct sb_pass *plane_pass[2], *column_pass;
    struct sb_exchange *exchange;

    int64_t rounds_begun;
    struct sb_range held; /* The planes in the slab, counted through the whole batch. */
};

struct sb_box *sb_box_create(const struct sb_device *device, const struct sb_layout *layout)
{
    const struct sb_device *home = layout->paged ? &sb_cpu : device;
    struct sb_box *box = sb_allocate(sizeof *box);
    *box = (struct sb_box){.layout = *layout, .device = device, .home = home};

    box->slab = box->transposed = sb_device_allocate(home, layout->slab_bytes);
    if (layout->exchanges) {
        box->transposed = sb_device_allocate(home, layout->transposed_bytes);
        box->exchange = sb_exchange_create(home, &layout->exchange, box->slab, box->transposed);
    }
    box->strip = sb_device_allocate(home, layout->strip_bytes);
    box->memory.scratch = sb_device_allocate(device, layout->scratch_bytes);
    for (int i = 0; i < 2; i++) {
        box->memory.pinned[i] = sb_device_allocate_pinned(device, layout->page_bytes);
        box->blocks[i] = sb_device_allocate_pinned(home, layout->block_bytes);
    }
    for (int i = 0; i < layout->plane_passes; i++)
        box->plane_pass[i] = sb_pass_create(device, &layout->plane_pass[i], &box->memory);
    if (layout->split)
        box->column_pass = sb_pass_create(device, &layout->column_pass, &box->memory);
    return box;
}

void sb_box_destroy(struct sb_box *box)
{
    sb_device_finish(box->device);
    if (box->column_pass)
        sb_pass_destroy(box->column_pass);
    for (int i = 0; i < box->layout.plane_passes; i++)
        sb_pass_destroy(box->plane_pass[i]);
    for (int i = 0; i < 2; i++) {
        sb_device_release_pinned(box->device, box->memory.pinned[i]);
        sb_device_release_pinned(box->home, box->blocks[i]);
    }
    sb_device_release(box->device, box->memory.scratch);
    if (box->exchange) {
        sb_exchange_destroy(box->exchange);
        sb_device_release(box->home, box->transposed);
    }
    sb_device_release(box->home, box->strip);
    sb_device_release(box->home, box->slab);
    free(box);
}

bool sb_box_next_round(struct sb_box *box)
{
    const struct sb_layout *layout = &box->layout;
    if (box->rounds_begun == layout->rounds)
        return false;

    int64_t round = box->rounds_begun++;
    struct sb_range own = layout->own_planes;
    if (layout->split) {
        box->held = (struct sb_range){round * layout->planes + own.first, own.count};
    } else {
        int64_t done = sb_min(round * layout->round_planes, own.count);
        box->held =
            (struct sb_range){own.first + done, sb_min(layout->round_planes, own.count - done)};
    }
    return true;
}

static void forward_planes(void *context, char *data, int64_t planes)
{
    struct sb_box *box = context;
    for (int i = 0; i < box->layout.plane_passes; i++)
        sb_pass_run(box->plane_pass[i], SB_FORWARD, data, planes);
}

static void inverse_planes(void *context, char *data, int64_t planes)
{
    struct sb_box *box = context;
    for (int i = box->layout.plane_passes - 1; i >= 0; i--)
        sb_pass_run(box->plane_pass[i], SB_INVERSE, data, planes);
}

/* A paged pass keeps the host busy, so nothing is gained by mixing it with the exchange. */
static bool overlaps(const struct sb_box *box)
{
    return box->exchange && !box->layout.paged;
}

void sb_box_forward(struct sb_box *box)
{
    if (overlaps(box)) {
        sb_exchange_to_transposed(box->exchange, (struct sb_chunk_work){forward_planes, box});
    } else {
        forward_planes(box, box->slab, box->held.count);
        sb_box_to_transposed(box);
    }
    if (box->column_pass)
        sb_pass_run(box->column_pass, SB_FORWARD, box->transposed, 1);
    sb_device_finish(box->device);
}

static void finish_inverse(struct sb_box *box)
{
    if (overlaps(box)) {
        sb_exchange_to_slab(box->exchange, (struct sb_chunk_work){inverse_planes, box});
    } else {
        sb_box_to_natural(box);
        inverse_planes(box, box->slab, box->held.count);
        sb_device_finish(box->device);
    }
}

void sb_box_inverse(struct sb_box *box)
{
    if (box->column_pass)
        sb_pass_run(box->column_pass, SB_INVERSE, box->transposed, 1);
    finish_inverse(box);
}

void sb_box_inverse_pruned(struct sb_box *box, void (*fill)(void *context, struct sb_grid strip),
                           void *context)
{
    const struct sb_layout *layout = &box->layout;
    struct sb_grid strip = sb_box_modes(box);
    strip.data = box->strip;
    strip.length[0] = strip.count[0] = (int)layout->problem.pruned_from;
    strip.count[1] = (int)layout->strip_rows;
    int64_t line = strip.pitch * sb_complex_bytes(layout->item.precision);
    int64_t rows = layout->own_rows.count, width = layout->strip_rows * line;
    struct sb_copy *copies = sb_allocate(layout->planes * (int64_t)sizeof *copies);

    for (int64_t done = 0; done < rows; done += layout->strip_rows) {
        /* The last strip overlaps the one before it, and so needs no plan of its own. */
        int64_t first = sb_min(done, rows - layout->strip_rows);
        strip.first[1] = (int)(layout->own_rows.first + first);
        fill(context, strip);
        sb_pass_run(box->column_pass, SB_INVERSE, box->strip, 1);
        for (int64_t plane = 0; plane < layout->planes; plane++)
            copies[plane] = (struct sb_copy){
                .to = box->transposed + (plane * rows + first) * line,
                .from =
                    box->strip + sb_sampled_cell(plane, strip.length[0], layout->planes) * width,
                .width = width,
                .height = 1,
            };
        for (int64_t plane = 0; plane < layout->planes; plane++)
            sb_device_transfer(box->home, SB_COMPUTE, copies[plane]);
    }
    free(copies);
    finish_inverse(box);
}

const struct sb_device *sb_box_home(const struct sb_box *box)
{
    return box->home;
}

/* `split_axis` is the item's axis of which a split box holds only `own`. */
static struct sb_grid grid_of(const struct sb_box *box, bool modes, int split_axis,
                              struct sb_range own)
{
    const struct sb_layout *layout = &box->layout;
    struct sb_grid grid = {
        .data = modes ? box->transposed : box->slab,
        .items = layout->split ? 1 : box->held.count,
        .length = {1, 1, 1},
        .count = {1, 1, 1},
    };
    for (int axis = 0; axis < layout->item.dims; axis++)
        grid.length[layout->grid_axes[axis]] = grid.count[layout->grid_axes[axis]] =
            (int)layout->item.length[axis];
    if (modes)
        grid.count[2] = (int)sb_fft_row(&layout->item);
    if (layout->split) {
        grid.first[layout->grid_axes[split_axis]] = (int)own.first;
        grid.count[layout->grid_axes[split_axis]] = (int)own.count;
    }
    grid.pitch = modes ? grid.count[2] : 2 * sb_fft_row(&layout->item);
    return grid;
}

struct sb_grid sb_box_field(const struct sb_box *box)
{
    return grid_of(box, false, 0, box->layout.own_planes);
}

struct sb_grid sb_box_modes(const struct sb_box *box)
{
    return grid_of(box, true, 1, box->layout.own_rows);
}

void sb_box_to_transposed(struct sb_box *box)
{
    if (box->exchange)
        sb_exchange_to_transposed(box->exchange, (struct sb_chunk_work){0});
}

void sb_box_to_natural(struct sb_box *box)
{
    if (box->exchange)
        sb_exchange_to_slab(box->exchange, (struct sb_chunk_work){0});
}

void sb_box_scale(struct sb_box *box, double factor)
{
    if (factor == 1)
        return;
    enum sb_precision precision = box->layout.item.precision;
    int64_t reals = box->held.count * box->layout.plane_bytes / sb_real_bytes(precision);
    sb_scale(box->home, precision, box->slab, reals, factor);
    sb_device_finish(box->home);
}

struct sb_array sb_box_array(const struct sb_box *box, struct sb_number number, int64_t row)
{
    const struct sb_layout *layout = &box->layout;
    int64_t bytes = sb_number_bytes(number), plane = layout->plane_bytes / bytes;
    int64_t pitch = sb_fft_row(&layout->item) * sb_complex_bytes(number.precision) / bytes;
    /* A complex item has rows of one length. They are not the file's if that ends in an axis of 1.
     */
    if (!layout->item.real)
        row = pitch;
    return (struct sb_array){
        .shape = {layout->planes * (layout->split ? layout->rounds : 1), plane / pitch, row},
        .element_bytes = bytes,
        .region = {{box->held.first}, {box->held.count, plane / pitch, row}, {plane, pitch, 1}},
        .data = box->slab,
        .batch = 1,
    };
}

struct sb_staging sb_box_staging(const struct sb_box *box)
{
    struct sb_range ahead = box->layout.split ? box->held : box->layout.own_planes;
    return (struct sb_staging){
        .device = box->home,
        .buffers = {box->blocks[0], box->blocks[1]},
        .buffer_bytes = box->layout.block_bytes,
        .later_planes = ahead.first + ahead.count - box->held.first - box->held.count,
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
    return (double)box->layout.own_planes.count / (double)box->layout.planes;
}

double sb_box_exchange_seconds(const struct sb_box *box)
{
    return box->exchange ? sb_exchange_seconds(box->exchange) : 0;
}
