/* The code for deposit.h that both devices share.
 *
 * The particles of a coarse cell lie within one cell's width, and move together. So they reach
 * three cells along each axis, and their masses can be summed before anything is deposited.
 *
 * These sums need precision, because a contrast of 1e-3 may be all that is left when 1 is
 * subtracted from them. So the particles' mean mass is shared out in double precision. That is
 * cheap, since its sum is a product of one sum along each axis. Only the departures from the mean
 * are shared out in single precision. */
#include <math.h>

enum { REACH = SB_DEPOSIT_REACH, SQUARE = REACH * REACH, CUBE = REACH * SQUARE };

/* Particles are taken in squares of this side. The loads of a square overlap, and its particles
 * share their weights. */
enum { GROUP = 4 };

/* The particles of one coarse cell along one axis, after they have moved. */
struct moved_span {
    int first, end;     /* The range of the particles' indices. */
    int target;         /* The first of the cells that they reach. */
    double start, step; /* The first one's position relative to the target, and their spacing. */
};

/* `held` has the cell's indices within the rank's part of the grid. */
SB_POINT struct moved_span moved_span_along(const struct sb_deposit *a, int axis, const int held[3])
{
    int cells = a->grid.length[axis], particles = a->fine_length[axis];
    int cell = a->grid.first[axis] + held[axis];
    int64_t index = ((int64_t)held[0] * a->grid.count[1] + held[1]) * a->grid.length[2] + held[2];
    double move = a->first_factor * a->first[axis][index];
    if (a->second[axis])
        move += a->second_factor * a->second[axis][index];
    move = fabs(move) < cells ? move : fmod(move, (double)cells);
    double whole = floor(move - 0.5), step = (double)cells / particles;

    struct moved_span span;
    span.first = (int)sb_first_particle(cell, particles, cells);
    span.end = (int)sb_first_particle(cell + 1, particles, cells);
    span.target = sb_wrapped(cell + (int)whole + 2 * cells, cells);
    span.start = span.first * step - cell + move - whole;
    span.step = step;
    return span;
}

/* Returns whether the rank holds all the cells that the particles reach along x or y. */
SB_POINT bool stays(const struct sb_deposit *a, int axis, struct moved_span span)
{
    int place = span.target - a->sums.first[axis], count = a->sums.count[axis];
    return count == a->sums.length[axis] || (place >= 0 && place + REACH <= count);
}

SB_POINT bool is_left_out(const struct sb_deposit *a, const struct moved_span spans[3])
{
    return a->only_lists && stays(a, 0, spans[0]) && stays(a, 1, spans[1]);
}

/* Sets the fraction of a particle's mass that each of the three cells gets. */
SB_POINT void share_particle(struct moved_span span, int particle, double *shares)
{
    double position = span.start + (particle - span.first) * span.step;
    shares[0] = position < 1 ? 1 - position : 0;
    shares[2] = position > 1 ? position - 1 : 0;
    shares[1] = 1 - shares[0] - shares[2];
}

/* A particle with its three fractions. An index past the last particle gives the first particle,
 * with fractions of 0. */
struct cloud {
    int particle;
    float shares[REACH];
};

SB_POINT struct cloud cloud_of(struct moved_span span, int particle)
{
    double shares[REACH];
    share_particle(span, particle, shares);
    struct cloud cloud = {particle < span.end ? particle : span.first, {0}};
    for (int cell = 0; cell < REACH; cell++)
        cloud.shares[cell] = particle < span.end ? (float)shares[cell] : 0;
    return cloud;
}

SB_POINT void share_out(struct cloud cloud, const float *terms, int count, float *sums)
{
    SB_UNROLLED
    for (int cell = 0; cell < REACH; cell++) {
        for (int i = 0; i < count; i++)
            sums[cell * count + i] += cloud.shares[cell] * terms[i];
    }
}

/* Adds to `cube` the contrasts of one square of rows and columns, in all planes of the cell's
 * particles. */
SB_POINT void sum_group(const struct sb_deposit *a, struct moved_span along_x,
                        const struct cloud *rows, const struct cloud *columns, float *cube)
{
    const int *length = a->fine_length;
    int64_t first_plane = sb_first_particle(a->grid.first[0], length[0], a->grid.length[0]);
    for (int x = along_x.first; x < along_x.end; x++) {
        float square[SQUARE] = {0};
        SB_UNROLLED
        for (int j = 0; j < GROUP; j++) {
            int y = rows[j].particle - (int)a->rows.first;
            y += y < 0 ? length[1] : 0;
            const float *row =
                a->contrast + ((x - first_plane) * (int)a->rows.count + y) * length[2];
            float line[REACH] = {0};
            SB_UNROLLED
            for (int k = 0; k < GROUP; k++) {
                int z = columns[k].particle + (columns[k].particle < 0 ? length[2] : 0);
                share_out(columns[k], &row[z], 1, line);
            }
            share_out(rows[j], line, REACH, square);
        }
        share_out(cloud_of(along_x, x), square, SQUARE, cube);
    }
}

SB_POINT void sum_contrasts(const struct sb_deposit *a, const struct moved_span spans[3],
                            float *cube)
{
    for (int y = spans[1].first; y < spans[1].end; y += GROUP) {
        for (int z = spans[2].first; z < spans[2].end; z += GROUP) {
            struct cloud rows[GROUP], columns[GROUP];
            SB_UNROLLED
            for (int i = 0; i < GROUP; i++) {
                rows[i] = cloud_of(spans[1], y + i);
                columns[i] = cloud_of(spans[2], z + i);
            }
            sum_group(a, spans[0], rows, columns, cube);
        }
    }
}

SB_POINT void sum_shares(struct moved_span span, double *sums)
{
    for (int particle = span.first; particle < span.end; particle++) {
        double shares[REACH];
        share_particle(span, particle, shares);
        for (int cell = 0; cell < REACH; cell++)
            sums[cell] += shares[cell];
    }
}

/* Finds the masses that a cell's particles bring to the 3 x 3 x 3 cells that start at their
 * targets. */
SB_POINT void sum_cell(const struct sb_deposit *a, const struct moved_span spans[3],
                       int64_t *masses)
{
    float contrasts[CUBE] = {0};
    sum_contrasts(a, spans, contrasts);
    double means[3][REACH] = {{0}}, per_quantum = 1 / a->quantum;
    SB_UNROLLED
    for (int axis = 0; axis < 3; axis++)
        sum_shares(spans[axis], means[axis]);
    SB_UNROLLED
    for (int i = 0; i < CUBE; i++) {
        double mean = means[0][i / SQUARE] * means[1][i / REACH % REACH] * means[2][i % REACH];
        masses[i] = llrint((mean + a->growth * contrasts[i]) * per_quantum);
    }
}

/* Adds a mass to a held cell, or else to the list. The indices may lie beyond the end of the box,
 * and are wrapped round here. */
SB_DEVICE_POINT void add_mass(const struct sb_deposit *a, int x, int y, int z, int64_t mass)
{
    const struct sb_mass_sums *sums = &a->sums;
    if (mass == 0)
        return;
    x = sb_wrapped(x, sums->length[0]);
    y = sb_wrapped(y, sums->length[1]);
    z = sb_wrapped(z, sums->length[2]);
    int plane = x - sums->first[0], row = y - sums->first[1];
    if (plane < 0 || plane >= sums->count[0] || row < 0 || row >= sums->count[1]) {
        int64_t place = sb_add_atomically(a->listed, 1);
        if (place < a->list_room)
            a->list[place] = sb_cell_mass_of(x, y, z, mass);
    } else if (!a->only_lists) {
        sb_add_atomically(
            &sums->masses[((int64_t)plane * sums->count[1] + row) * sums->length[2] + z], mass);
    }
}
