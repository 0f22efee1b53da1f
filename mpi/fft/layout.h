/* A distributed FFT as a list of steps, and the memory that they take. Nothing here allocates or
 * communicates, so a dry run can lay out a job that this machine could not run. */
#ifndef SB_FFT_LAYOUT_H
#define SB_FFT_LAYOUT_H

#include "mpi/fft/matrix.h"
#include "mpi/fft/pass.h"
#include "mpi/fft/process_grid.h"
#include "mpi/transport/transport.h"

/* Whose memory holds the field and the spectrum. */
enum sb_fft_storage {
    SB_RESIDENT,     /* The plan owns both arrays. A transform destroys its input. */
    SB_IN_PLACE,     /* Both share one buffer of the caller's. */
    SB_OUT_OF_PLACE, /* The caller has a buffer for each, and a transform keeps its input. */
};

struct sb_fft_request {
    struct sb_fft_spec item; /* One transform, with the workload of this rank. */
    int64_t batch;
    bool forward, inverse; /* The directions that will be run. */
    enum sb_fft_storage storage;
    /* The caller's own regions and distances. If an array's `batch` is 0, the layout chooses
     * them. */
    struct sb_array field, spectrum;
    /* Only for a split line. Each says that on all ranks the caller's region equals the one that
     * the layout would choose. */
    bool field_is_usual, spectrum_is_usual;

    struct sb_process_grid grid;
    int rank;
    const struct sb_transport *transports[SB_GROUPS];
    bool on_host;         /* The arrays are in host memory. */
    int64_t buffer_limit; /* The most bytes that the chunks of one redistribution should take. */

    /* Ways to need less memory. Several ranks always split, unless the transform is 1-D. */
    bool split;   /* The first axis has a pass of its own. A line becomes a matrix; see line.h. */
    bool by_axis; /* Each of the other two axes has a pass of its own too. */
    bool paged;   /* The resident arrays wait on the host, and visit the device in pieces. */

    /* The spectrum of a transform of 2 or 3 axes has only the modes of a box of these lengths, in
     * that box's order and on that box's ranks. The entries follow `item.length` and do not exceed
     * it, and 0 stands for the whole axis.
     *
     * The forward transform drops the other modes, and the inverse takes them as zeros. Lines that
     * hold only such modes are neither transformed nor sent. An even band has the mode +band / 2,
     * and not -band / 2. A plan that has a band cannot have the fields below. */
    int64_t band[SB_MAX_DIMS];

    /* If not 0, x samples an axis of this length; see sb_fft_inverse_pruned(). */
    int64_t pruned_from, strip_limit;
    /* If not 0, the field will be sampled at this many points along y. It is then cut so that each
     * rank holds the samples of its own share of those points. */
    int64_t sampled_rows;

    /* If set, a resident, complex box is transformed along x alone. On any process grid, its field
     * consists of whole planes that are shared out over all ranks. See also sb_fft_lend_field(). */
    bool is_along_x;
};

/* The lengths of one axis. */
struct sb_axis_lengths {
    int64_t cells;
    int64_t modes, band_modes;
    /* How many of the band's modes have negative wave numbers. They come last. */
    int64_t negative_modes;
};

struct sb_axis_lengths sb_lengths_along(const struct sb_fft_request *request, int axis);

/* Whether the band leaves out a part of any axis. */
bool sb_is_trimmed(const struct sb_fft_request *request);

/* Returns the number of ranks that hold no part of a box at any time. */
int sb_idle_ranks(const struct sb_fft_request *request);

/* The pieces of memory in which a plan's arrays lie. Those that the plan owns come before
 * SB_OWN_PLACES. The first two are the ones that redistributions fill. */
enum sb_place {
    SB_WORK_A,
    SB_WORK_B,
    SB_RING,
    SB_STRIP,
    SB_RESPONSE, /* The spectrum of Bluestein's filter. It lasts from one run to the next. */
    SB_ZEROS,    /* A row of zeros, for trim.c. It too lasts from one run to the next. */
    SB_OWN_PLACES,
    SB_CALLER_FIELD = SB_OWN_PLACES,
    SB_CALLER_SPECTRUM,
    SB_PLACES,
};

/* An array whose `data` will be the start of a place. */
struct sb_placed {
    struct sb_array array;
    enum sb_place place;
};

/* These name the functions of kernels/spectral/line.h. */
enum sb_pointwise {
    SB_NO_POINTWISE,
    SB_TWIDDLE,
    SB_CHIRP,
    SB_FILTER,
    SB_WIDEN,
    SB_DROP_NEGATIVE,
    SB_UNTANGLE,
};

/* Going forward, the passes and then a pointwise step take the data from `before` to `after`, and a
 * redistribution takes it on to `fixed`. Any part may be missing. The inverse goes backwards
 * through all of it. */
struct sb_fft_step {
    struct sb_placed before, after, fixed;

    int pass_count;
    struct sb_pass_layout passes[2];
    int64_t planes; /* The number of planes that the passes run over, in each array of the batch. */
    bool is_whole;  /* The passes do all axes, and their planes are the arrays of the batch. */
    /* The passes leave out cells or modes, as trim.h says. Each then takes one axis, and they count
     * down to `last_axis`. */
    bool is_trimmed;
    int last_axis;
    /* If the pointwise step has a second operand, that lies in `fixed`. */
    enum sb_pointwise pointwise;

    const struct sb_transport *transport; /* NULL if there is no redistribution. */
    enum sb_group group;
    int axis;
    int64_t chunk, first_chunk;
    bool is_reversed; /* Going forward, the data comes from `fixed` to `after`. */

    /* Indexed by direction: whether a transform in that direction leaves the step out. */
    bool skips[2];
    /* If not 0, this step only runs the step of that index, in the opposite direction. */
    int undoes;
};

enum { SB_MOST_FFT_STEPS = 14 };

struct sb_fft_layout {
    struct sb_fft_request request;
    struct sb_placed field, spectrum; /* A real field is counted in real numbers. */
    int step_count;
    struct sb_fft_step steps[SB_MOST_FFT_STEPS];
    int64_t strip_rows;           /* If pruned. */
    struct sb_line_matrix matrix; /* If a line is split. */

    int64_t place_bytes[SB_OWN_PLACES];
    /* The place is no part of a caller's work area; see sb_stage_instead(). */
    bool is_withheld[SB_OWN_PLACES];
    struct sb_buffer_bytes buffers;    /* An upper bound, for the transposes alone. */
    int64_t scratch_bytes, page_bytes; /* The most that any pass needs. */
};

static inline bool sb_is_split_line(const struct sb_fft_layout *layout)
{
    return layout->matrix.points > 0;
}

/* sb_lay_out_fft() decides everything except how many transforms a pass does at a time.
 * sb_fit_fft_passes() then chooses that, so that the passes need at most `bytes` of scratch. */
struct sb_fft_layout sb_lay_out_fft(const struct sb_fft_request *given);
void sb_fit_fft_passes(struct sb_fft_layout *layout, const struct sb_device *device, int64_t bytes);

/* Gives the two numbers of planes with which a step's passes are run: that of a whole chunk, and
 * that of the last chunk. */
void sb_plane_counts(const struct sb_fft_layout *layout, const struct sb_fft_step *step,
                     int64_t counts[2]);

/* Returns whether this layout, whose passes have been fitted, should be made again with `split`.
 * That is so if splitting is as fast in much less memory, or if the device cannot plan the
 * transform unsplit. */
bool sb_should_split(const struct sb_fft_layout *layout);

#endif
