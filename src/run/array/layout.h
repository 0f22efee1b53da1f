/* How one box is laid out over ranks and memory. Nothing here allocates, so a dry run can lay
 * out a job that this machine could not run. */
#ifndef SB_LAYOUT_H
#define SB_LAYOUT_H

#include "mpi/exchange.h"
#include "mpi/fft/pass.h"

/* A batch of transforms. The lengths are those of the field, not of its spectrum. */
struct sb_problem {
    enum sb_precision precision;
    bool real;
    int dims;
    int64_t length[SB_MAX_DIMS];
    int64_t items;
    bool forward, inverse; /* The directions that will be run. */
    int64_t repeats;       /* For a benchmark: how often. It holds the whole batch at once. */
    bool keeps_axes; /* Axes of length 1 stay, so that the slabs are always those of the first. */
    /* If not 0, the first axis samples one of this length; see sb_box_inverse_pruned(). */
    int64_t pruned_from;
};

static inline struct sb_problem sb_with_lengths(struct sb_problem problem, int64_t x, int64_t y,
                                                int64_t z)
{
    problem.length[0] = x;
    problem.length[1] = y;
    problem.length[2] = z;
    return problem;
}

/* What each of `ranks` ranks may use; the same on all of them but for `rank`. */
struct sb_resources {
    const struct sb_device *device;
    int rank, ranks;
    enum sb_transport transport;
    int64_t device_bytes, host_bytes;
    int64_t host_bytes_taken; /* By the caller, out of host_bytes. */
};

struct sb_strategy {
    bool split, paged; /* As in the layout. */
    bool by_axis;      /* A plane is too large to be transformed in one go. */
};

struct sb_layout {
    struct sb_problem problem;
    /* The transform of one item, without its axes of length 1. */
    struct sb_fft_spec item;
    int grid_axes[SB_MAX_DIMS]; /* What its axes are in a struct sb_grid. */

    /* Either each item is split into slabs over the ranks, or whole items are dealt out; they are
     * then the "planes", and there is no column pass. */
    bool split;
    bool exchanges;
    bool paged; /* The slabs wait in host memory and visit the device in pieces. */

    /* The batch goes through in rounds: one split item, or `round_planes` dealt ones a rank. */
    int64_t rounds, round_planes;
    int64_t planes, plane_bytes;          /* `planes` are shared among the ranks. */
    struct sb_range own_planes, own_rows; /* The rows of the transposed slab, if split. */

    struct sb_exchange_layout exchange;
    /* One pass over the planes, or one for each of their axes, in the order that goes forward. */
    int plane_passes;
    struct sb_pass_layout plane_pass[2], column_pass;

    int64_t slab_bytes, transposed_bytes;
    int64_t strip_rows, strip_bytes;   /* If pruned. */
    int64_t scratch_bytes, page_bytes; /* The most that any pass needs. */
    int64_t block_bytes;               /* Of the blocks that go to and from files. */

    /* All but the scratch: what lies where the slabs do, and what is on the host in any case. */
    int64_t home_bytes, host_bytes;
};

/* The transform of one item, without its axes of length 1. Unless `grid_axes` is NULL, it gets what
 * the other axes are in a struct sb_grid. */
struct sb_fft_spec sb_describe_item(const struct sb_problem *problem, int ranks, int *grid_axes);

bool sb_strategy_applies(struct sb_strategy strategy, const struct sb_problem *problem,
                         const struct sb_resources *resources);

/* All but the pieces of the passes, which sb_fit_passes() then fits into `bytes` of scratch. */
struct sb_layout sb_lay_out(const struct sb_problem *problem, struct sb_strategy strategy,
                            const struct sb_resources *resources);
void sb_fit_passes(struct sb_layout *layout, const struct sb_device *device, int64_t bytes);

#endif
