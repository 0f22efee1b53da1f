/* A pass: one batched transform over the planes of a rank, done a piece at a time.
 *
 * Pieces keep work areas small, and let data that waits in host memory visit the device. Nothing
 * here is collective. */
#ifndef SB_PASS_H
#define SB_PASS_H

#include "kernels/base/device.h"

struct sb_pass_layout {
    /* `count` is the transforms in a piece. `direction` is chosen when the pass runs. */
    struct sb_fft_spec fft;
    /* The number of transforms in a plane. They are consecutive rows, or columns if `fft` has a
     * stride. If the stride is larger than this number, the planes lie side by side in one matrix.
     * Otherwise each plane is a matrix of its own. */
    int64_t per_plane;
    /* If not 0, the planes start this far apart, and the pass takes only the first `per_plane`
     * columns of each. */
    int64_t plane_bytes;
    int64_t work_bytes;
    int64_t page_bytes; /* Room on the device for a visiting piece; 0 unless paged. */
};

/* How a pass will be used, and in how much memory. */
struct sb_pass_demand {
    const struct sb_device *device;
    bool forward, inverse;
    bool paged;
    int64_t planes[2]; /* Every call will have one of these plane counts. */
    int64_t bytes;     /* The memory for the work area and, if the pass is paged, for one piece. */
};

/* Chooses how many transforms a piece has, and sets the sizes in `layout`. If not even one
 * transform fits, the sizes are those that one transform would need. */
void sb_pass_fit(struct sb_pass_layout *layout, const struct sb_pass_demand *demand);

/* Memory that all passes of a plan share. */
struct sb_pass_memory {
    char *scratch;   /* On the device: room for the page and, behind it, the work area. */
    char *pinned[2]; /* Each as large as the page. */
};

struct sb_pass;

/* Returns NULL after a failure. */
struct sb_pass *sb_pass_create(const struct sb_device *device, const struct sb_pass_layout *layout,
                               const struct sb_pass_memory *memory);

/* Makes the device's plans for a run with this direction and number of planes. Plans that have not
 * been prepared are made at their first use. */
void sb_pass_prepare(struct sb_pass *pass, enum sb_direction direction, int64_t planes);

struct sb_pass_call {
    enum sb_direction direction;
    char *field, *spectrum;
    int64_t planes;
    double scale;           /* 1 for a pass along columns. */
    bool leaves_first_axis; /* The first axis is left out, because sb_pass_route() does it. */
};

/* Transforms planes from `field` to `spectrum`, or back. A paged pass works in place, and has
 * finished when this returns. Any other pass has only been queued in SB_COMPUTE. */
void sb_pass_run_between(struct sb_pass *pass, struct sb_pass_call call);

static inline void sb_pass_run(struct sb_pass *pass, enum sb_direction direction, char *data,
                               int64_t planes)
{
    sb_pass_run_between(pass, (struct sb_pass_call){direction, data, data, planes, 1});
}

/* These return whether the device can fuse the pass along the first axis with routes and their
 * `twiddles`, or with a pointwise `step` on `modes`. kernels/base/fft_call.h describes both
 * ways. */
bool sb_pass_can_route(struct sb_pass *pass, enum sb_direction direction, int64_t planes,
                       struct sb_route_twiddles twiddles);
bool sb_pass_can_step(struct sb_pass *pass, int64_t planes, const struct sb_mode_step *step,
                      struct sb_grid modes);

/* Queues the pass along the first axis alone. `call` gives the data, the routes and the
 * twiddles. */
void sb_pass_route(struct sb_pass *pass, enum sb_direction direction, enum sb_queue queue,
                   int64_t planes, struct sb_first_axis_call call);

/* Works in place. Transforms all axes forward if the step reads, applies the step, and transforms
 * all axes back if the step writes. */
void sb_pass_run_with_step(struct sb_pass *pass, char *data, int64_t planes,
                           const struct sb_mode_step *step, struct sb_grid modes);

/* Whether the device can apply this step to the cells within the transforms along the last axis. */
bool sb_pass_can_step_cells(const struct sb_pass *pass, const struct sb_cell_step *step);

/* Sets whether later forward runs and later inverse runs leave out the last axis. Only a pass for
 * which sb_pass_can_step_cells() is true may leave it out. */
void sb_pass_leave_last_axis(struct sb_pass *pass, bool forward, bool inverse);

/* Works along the last axis alone: transforms back, applies the step, and transforms forward
 * again. */
void sb_pass_step_cells(struct sb_pass *pass, struct sb_grid field,
                        const struct sb_cell_step *step);

/* `pass` may be NULL. */
void sb_pass_destroy(struct sb_pass *pass);

#endif
