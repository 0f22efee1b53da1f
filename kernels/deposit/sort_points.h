/* The code for sort.h that both devices share. */
#include <math.h>

struct record {
    uint64_t words[SB_POSITION_WORDS + 1];
    int bin;
};

/* For an index along one axis, this gives the owner's number along that axis, the index within the
 * owner's part, and the length of that part. */
struct owned {
    int owner, place, count;
};

SB_POINT struct owned owned_along(const struct sb_bins *bins, int axis, int index)
{
    struct owned it = {0, index, bins->length[axis]};
    if (bins->ranks[axis] == 1)
        return it;
    int each = bins->each[axis], in_larger = bins->extra[axis] * (each + 1);
    bool is_later = index >= in_larger;
    it.count = is_later ? each : each + 1;
    int rest = is_later ? index - in_larger : index;
    it.owner = (is_later ? bins->extra[axis] : 0) + rest / it.count;
    it.place = rest % it.count;
    return it;
}

SB_POINT int bin_of(const struct sb_bins *bins, int x, int y)
{
    struct owned plane = owned_along(bins, 0, x), row = owned_along(bins, 1, y);
    int64_t line = (int64_t)plane.place * row.count + row.place;
    return (plane.owner * bins->ranks[1] + row.owner) * bins->parts +
           (int)(line >> bins->line_bits);
}

/* Returns a particle's coordinate in fixed point. Its whole part is the first cell of the
 * particle's cloud. Every pass of a sort must get the same bits, so no product here is left for a
 * compiler to fuse with a sum. */
SB_POINT uint64_t coordinate_of(const struct sb_sort *a, int64_t particle, int axis)
{
    const struct sb_particle_batch *batch = &a->source.particles;
    int cells = a->bins.length[axis];
    int64_t one = INT64_C(1) << a->source.clouds.fraction_bits, period = cells * one;
    double place = sb_real_at(batch->positions, 3 * particle + axis) * batch->cells_per_length;
    if (axis == 2 && batch->velocities.data)
        place = fma(sb_real_at(batch->velocities, 3 * particle + 2), batch->cells_per_speed, place);
    if (fabs(place) > cells)
        place = fmod(place, (double)cells);
    int64_t fixed = llrint(place * (double)one) + (2 - a->source.clouds.order) * (one / 2);
    fixed += fixed < 0 ? period : 0;
    fixed += fixed < 0 ? period : 0;
    return (uint64_t)(fixed >= period ? fixed - period : fixed);
}

SB_POINT struct record record_of_particle(const struct sb_sort *a, int64_t i)
{
    const struct sb_clouds *clouds = &a->source.clouds;
    uint64_t x = coordinate_of(a, i, 0), y = coordinate_of(a, i, 1), z = coordinate_of(a, i, 2);
    struct record record = {
        {x | z << SB_COORDINATE_BITS, y | z >> (64 - SB_COORDINATE_BITS) << SB_COORDINATE_BITS, 0},
        bin_of(&a->bins, (int)(x >> clouds->fraction_bits), (int)(y >> clouds->fraction_bits))};
    if (clouds->words > SB_POSITION_WORDS)
        record.words[SB_POSITION_WORDS] =
            (uint64_t)llrint(sb_real_at(a->source.particles.weights, i) * clouds->unit_mass);
    return record;
}

/* Returns the record of one ghost cell. The ghost rows of the rank's own planes are numbered first,
 * and then the ghost planes. */
SB_POINT struct sb_cell_mass ghost_at(const struct sb_mass_sums *sums, int64_t ghost)
{
    int z = (int)(ghost % sums->length[2]), ghost_rows = sums->room[1] - sums->count[1];
    int64_t line = ghost / sums->length[2], beside_own = (int64_t)sums->count[0] * ghost_rows;
    if (line < beside_own)
        line += (line / ghost_rows + 1) * sums->count[1];
    else
        line += (int64_t)sums->count[0] * sums->count[1];
    int x = sums->first[0] + (int)(line / sums->room[1]);
    int y = sums->first[1] + (int)(line % sums->room[1]);
    return sb_cell_mass_of(sb_wrapped(x, sums->length[0]), sb_wrapped(y, sums->length[1]), z,
                           sums->masses[line * sums->length[2] + z]);
}

/* Callers pass the origin as a constant, so that each loop is compiled for only one origin. */
SB_POINT struct record record_at(const struct sb_sort *a, enum sb_record_origin origin, int64_t i)
{
    if (origin == SB_FROM_PARTICLES)
        return record_of_particle(a, i);
    struct sb_cell_mass it = origin == SB_FROM_LIST
                                 ? a->source.list[i]
                                 : ghost_at(&a->source.sums, a->source.first_ghost + i);
    struct record record = {
        {it.cell, (uint64_t)it.mass, 0},
        bin_of(&a->bins, sb_index_of_cell(it.cell, 0), sb_index_of_cell(it.cell, 1))};
    return record;
}

/* Aligned so that a GPU stores both words at once. */
struct two_words {
    alignas(16) uint64_t first;
    uint64_t second;
};

SB_POINT void put_record(const struct sb_sort *a, enum sb_record_origin origin, int64_t place,
                         const struct record *record)
{
    if (origin != SB_FROM_PARTICLES || a->source.clouds.words == SB_POSITION_WORDS) {
        struct two_words both = {record->words[0], record->words[1]};
        ((struct two_words *)a->records)[place] = both;
        return;
    }
    for (int word = 0; word <= SB_POSITION_WORDS; word++)
        a->records[place * (SB_POSITION_WORDS + 1) + word] = record->words[word];
}

SB_POINT int count_bins(const struct sb_bins *bins)
{
    return bins->ranks[0] * bins->ranks[1] * bins->parts;
}
