#include "kernels/cuda/fft/schedule.h"

#include <math.h>
#include <stddef.h>

#include "kernels/base/arena.h"

/* Shared memory serves so many neighbouring complex numbers at once, in single precision. */
enum { BANKS = 16 };

/* The axes of one block's part of a line. */
struct axes {
    int count, size;
    int extent[SB_MOST_STAGES], step[SB_MOST_STAGES];
};

/* The place of a number whose digits are the axes from `first` up to `end`, or down to it. The
 * least significant digit comes first. */
static int place_of(const struct axes *axes, int number, int first, int end)
{
    int place = 0;
    for (int i = first; i != end; i += first < end ? 1 : -1) {
        place += number % axes->extent[i] * axes->step[i];
        number /= axes->extent[i];
    }
    return place;
}

/* How often neighbouring threads meet in a bank when they read neighbouring modes. */
static int count_conflicts(const struct axes *axes)
{
    int conflicts = 0;
    for (int first = 0; first < axes->size && first < BANKS * BANKS; first += BANKS) {
        int readers[BANKS] = {0}, most = 0;
        for (int mode = first; mode < first + BANKS && mode < axes->size; mode++)
            most = (int)sb_max(most, ++readers[place_of(axes, mode, 0, axes->count) % BANKS]);
        conflicts += most;
    }
    return conflicts;
}

/* The step along the first axis is padded by less than this, or else by 1. */
static int64_t widest_gap(int64_t span)
{
    return sb_clamp(span / 32, 1, BANKS);
}

int64_t sb_most_places(const struct sb_radices *radices, int64_t length)
{
    int64_t span = length / radices->radix[0];
    return radices->radix[0] / radices->shares * (span + widest_gap(span));
}

/* The gaps lie between the indices of the first axis, whose step they make odd. */
static struct axes lay_out(const struct sb_radices *radices)
{
    struct axes axes = {radices->count, 1};
    for (int i = 0; i < SB_MOST_STAGES; i++)
        axes.extent[i] = radices->radix[i];
    axes.extent[0] /= radices->shares;
    for (int i = radices->count - 1; i >= 0; i--) {
        axes.step[i] = axes.size;
        axes.size *= axes.extent[i];
    }
    int64_t widest = axes.step[0] + widest_gap(axes.step[0]);
    axes.step[0] |= 1;
    for (struct axes wider = axes; (wider.step[0] += 2) < widest;) {
        if (count_conflicts(&wider) < count_conflicts(&axes))
            axes = wider;
    }
    return axes;
}

struct sb_factor sb_root(int64_t k, int64_t length)
{
    int64_t quarters = (8 * k + length) / (2 * length);
    double angle = -M_PI_2 * (double)(4 * k - quarters * length) / (double)length;
    struct sb_factor root = {cos(angle), sin(angle)};
    for (int turn = 0; turn < quarters % 4; turn++)
        root = (struct sb_factor){root.im, -root.re};
    return root;
}

static void put(char *table, enum sb_precision precision, int64_t index, struct sb_factor factor)
{
    if (precision == SB_SINGLE) {
        ((float *)table)[2 * index] = (float)factor.re;
        ((float *)table)[2 * index + 1] = (float)factor.im;
    } else {
        ((struct sb_factor *)table)[index] = factor;
    }
}

/* The index of entry n in a row of a table whose rows have `each` entries. */
static int64_t entry(int row, int64_t n, int64_t each)
{
    int lane = row % SB_TWIDDLE_RUN;
    return (row - lane) * each + n * SB_TWIDDLE_RUN + lane;
}

/* The tables of one block, while they are written. */
struct share {
    enum sb_precision precision;
    const struct sb_radices *radices;
    bool is_backwards;
    struct axes axes;
    int index;
    char *host; /* NULL if they are only measured. */
    uint32_t bytes;
    const struct sb_convolution *convolution; /* Or NULL. */
};

/* Returns where to write the table, if anywhere, and sets its offset. */
static void *add_table(struct share *share, int64_t bytes, uint32_t *offset)
{
    *offset = share->bytes;
    share->bytes += (uint32_t)sb_round_up(bytes, 128);
    return share->host ? share->host + *offset : NULL;
}

/* A block numbers the modes that it holds from 0. This is the number in the whole line. */
static int mode_in_line(const struct share *share, int held)
{
    int extent = share->axes.extent[0];
    return held / extent * share->radices->radix[0] + share->index * extent + held % extent;
}

/* One stage, as one block sees it. */
struct turn {
    struct sb_stage *stage;
    int axis;
    int modes; /* That the earlier stages have made, and that the block works on. */
    int done;  /* The length that is transformed once this stage is. */
};

/* The mode in the line that a row of twiddles is for. */
static int mode_of_row(const struct share *share, const struct turn *turn, int row)
{
    if (!share->is_backwards)
        return mode_in_line(share, row);
    return turn->axis == 0 ? share->index * turn->modes + row : row;
}

static void tabulate_twiddles(struct share *share, const struct turn *turn)
{
    enum sb_precision precision = share->precision;
    int64_t each = turn->stage->radix - 1;
    char *table = add_table(
        share, sb_round_up(turn->modes, SB_TWIDDLE_RUN) * each * sb_complex_bytes(precision),
        &turn->stage->twiddles);
    for (int row = 0; table && row < turn->modes; row++) {
        for (int64_t n = 1; n <= each; n++)
            put(table, precision, entry(row, n - 1, each),
                sb_root(n * mode_of_row(share, turn, row), turn->done));
    }
}

/* The first stage has factors for the first half of each butterfly, and the last for all of it. */
static void tabulate_factors(struct share *share, const struct sb_stage *stage, bool is_first,
                             uint32_t *offset)
{
    const struct sb_factor *factors =
        is_first ? share->convolution->chirp : share->convolution->spectrum;
    int rows = (int)stage->butterflies.count, each = is_first ? stage->radix / 2 : stage->radix;
    char *table = add_table(
        share, sb_round_up(rows, SB_TWIDDLE_RUN) * each * sb_complex_bytes(share->precision),
        offset);
    for (int row = 0; table && factors && row < rows; row++) {
        int first = is_first ? share->index * rows + row : mode_in_line(share, row);
        for (int n = 0; n < each; n++)
            put(table, share->precision, entry(row, n, each), factors[first + n * stage->span]);
    }
}

static struct sb_site butterfly_at(const struct share *share, const struct turn *turn, int number)
{
    const struct axes *axes = &share->axes;
    int first = share->is_backwards ? axes->count - 1 : 0, mode = number % turn->modes;
    int place = place_of(axes, mode, first, turn->axis) +
                place_of(axes, number / turn->modes, axes->count - 1 - first, turn->axis);
    return (struct sb_site){(uint16_t)place, (uint16_t)mode};
}

/* The last stage keeps the order of the modes, in which it stores them. Any other deals its
 * butterflies out one bank after another, so that neighbouring threads rarely meet. */
static void tabulate_sites(struct share *share, const struct turn *turn, bool is_last)
{
    int count = (int)turn->stage->butterflies.count, next[BANKS] = {0};
    struct sb_site *table = add_table(share, count * (int64_t)sizeof *table, &turn->stage->sites);
    for (int i = 0; table && is_last && i < count; i++) {
        uint16_t mode = (uint16_t)mode_of_row(share, turn, i);
        table[i] = (struct sb_site){turn->axis ? butterfly_at(share, turn, i).place : mode, mode};
    }
    for (int dealt = 0, bank = 0; table && !is_last && dealt < count; bank = (bank + 1) % BANKS) {
        while (next[bank] < count) {
            struct sb_site site = butterfly_at(share, turn, next[bank]++);
            if (site.place % BANKS == bank) {
                table[dealt++] = site;
                break;
            }
        }
    }
}

/* A stage that loads needs no sites: its butterflies start at the places 0, 1, 2 and so on. */
static void schedule_share(struct sb_schedule *schedule, struct share *share)
{
    const struct axes *axes = &share->axes;
    for (int i = 0, held = 1, done = 1; i < axes->count; i++) {
        int axis = share->is_backwards ? axes->count - 1 - i : i;
        int radix = share->radices->radix[axis], span = axes->size * schedule->shares / radix;
        int count = (int)sb_ceil_div(span, schedule->shares);
        schedule->stages[i] = (struct sb_stage){radix, axes->step[axis], span, sb_count_of(count)};
        struct turn turn = {&schedule->stages[i], axis, axis == 0 ? count : held, done *= radix};
        if (axis > 0 || i > 0)
            tabulate_sites(share, &turn, i == axes->count - 1);
        if (i > 0)
            tabulate_twiddles(share, &turn);
        held *= axes->extent[axis];
    }
    if (share->convolution) {
        tabulate_factors(share, schedule->stages, true, &schedule->chirp);
        tabulate_factors(share, schedule->stages + axes->count - 1, false, &schedule->spectrum);
    }
    int count = (int)sb_min(axes->size, schedule->length);
    struct sb_site *modes = add_table(share, count * (int64_t)sizeof *modes, &schedule->modes);
    for (int i = 0; modes && i < count; i++) {
        int place = share->convolution ? place_of(axes, i, axes->count - 1, -1)
                                       : place_of(axes, i, 0, axes->count);
        modes[i] = (struct sb_site){(uint16_t)place, (uint16_t)mode_in_line(share, i)};
    }
}

static char *next_on_host(const struct sb_tables *tables)
{
    return tables->host ? tables->host + tables->device.bytes : NULL;
}

struct sb_schedule sb_schedule_stages(enum sb_precision precision, const struct sb_radices *radices,
                                      bool is_backwards, const struct sb_convolution *convolution,
                                      struct sb_tables *tables)
{
    struct axes axes = lay_out(radices);
    int shares = radices->shares;
    struct sb_schedule schedule = {convolution ? convolution->length : axes.size * shares,
                                   shares,
                                   axes.extent[0] * axes.step[0],
                                   axes.count,
                                   .first_axis = sb_count_of(radices->radix[0]),
                                   .held_digits = axes.extent[0]};
    for (int i = 0; i < radices->radix[0]; i++) {
        schedule.holder[i] = i / axes.extent[0];
        schedule.start[i] = i % axes.extent[0] * axes.step[0];
    }
    char *host = next_on_host(tables);
    for (int i = 0; i < (host ? shares : 1); i++) {
        struct share share = {precision,
                              radices,
                              is_backwards,
                              axes,
                              i,
                              host ? host + i * (int64_t)schedule.table_bytes : NULL,
                              .convolution = convolution};
        schedule_share(&schedule, &share);
        schedule.table_bytes = share.bytes;
    }
    schedule.tables = sb_take(&tables->device, shares, schedule.table_bytes);
    return schedule;
}

const void *sb_tabulate_roots(struct sb_tables *tables, enum sb_precision precision, int64_t length,
                              int64_t count)
{
    char *host = next_on_host(tables);
    for (int64_t k = 0; host && k < count; k++)
        put(host, precision, k, sb_root(k, length));
    return sb_take(&tables->device, count, sb_complex_bytes(precision));
}
