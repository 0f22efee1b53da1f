/* The code for spread.h that both devices share. Callers pass the order as a constant. */
#include <math.h>

/* A cloud along one axis. */
struct side {
    int first;       /* The cloud's first cell, counted within the sums and not yet wrapped. */
    double fraction; /* It goes from 0 to 1 as the cloud moves on by one cell. */
};

SB_POINT struct side side_of(const struct sb_spread *a, const uint64_t *record, int axis)
{
    int bits = a->clouds.fraction_bits;
    uint64_t one = UINT64_C(1) << bits;
    uint64_t fixed = axis < 2 ? record[axis] & ((UINT64_C(1) << SB_COORDINATE_BITS) - 1)
                              : record[0] >> SB_COORDINATE_BITS |
                                    record[1] >> SB_COORDINATE_BITS << (64 - SB_COORDINATE_BITS);
    fixed += a->is_moved ? one / 2 : 0;
    /* The fraction fills 32 bits, which needs no division. */
    struct side side = {(int)(fixed >> bits) - (axis < 2 ? a->sums.first[axis] : 0),
                        (uint32_t)(fixed << (32 - bits)) * (1.0 / 4294967296.0)};
    return side;
}

/* Returns the B-spline's value in cell `i` of a cloud. The formulas for the cells mirror each other
 * about the middle of the cloud. */
SB_POINT double share_of(int order, struct side side, int i)
{
    double near = 2 * i < order ? 1 - side.fraction : side.fraction;
    bool is_outer = i == 0 || i == order - 1;
    if (order <= 2)
        return order == 1 ? 1 : near;
    if (order == 3)
        return is_outer ? near * near / 2 : 0.5 + near * (1 - near);
    return (is_outer ? near * near * near : 1 + 3 * near * (1 + near * (1 - near))) * (1.0 / 6);
}

/* Wraps a cell's index round. On an axis with ghost cells, a cloud ends in the ghosts, and so never
 * wraps. */
SB_POINT int place_of(const struct sb_mass_sums *sums, int axis, int cell)
{
    return sb_wrapped(cell, axis < 2 ? sums->room[axis] : sums->length[2]);
}

SB_POINT int64_t *line_of(const struct sb_mass_sums *sums, int plane, int row)
{
    return sums->masses + ((int64_t)plane * sums->room[1] + row) * sums->length[2];
}

SB_POINT double mass_of(const struct sb_spread *a, const uint64_t *record)
{
    return a->clouds.words > SB_POSITION_WORDS ? (double)(int64_t)record[SB_POSITION_WORDS]
                                               : a->clouds.unit_mass;
}

struct add_masses {
    struct sb_mass_sums sums;
    const struct sb_cell_mass *records;
};

SB_DEVICE_POINT void add_masses_at(struct add_masses a, int64_t i)
{
    struct sb_cell_mass record = a.records[i];
    int64_t *line = line_of(&a.sums, sb_index_of_cell(record.cell, 0) - a.sums.first[0],
                            sb_index_of_cell(record.cell, 1) - a.sums.first[1]);
    if (record.mass != 0)
        sb_add_atomically(&line[sb_index_of_cell(record.cell, 2)], record.mass);
}
SB_ATOMIC_KERNEL_OF(add_masses, add_masses)
