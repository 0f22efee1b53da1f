/* The variance is flat near its peak, so rounding often decides which cut wins. Every operation is
 * therefore rounded to the type that NumPy gives it in scikit-image's threshold_otsu. */
#include "src/methods/stacks/otsu.h"

#include <math.h>
#include <stdlib.h>

#include "src/base/allocation.h"

/* Each thread counts the first bins by itself, and all threads share any further ones. */
enum { PRIVATE_BINS = 1 << 16 };

/* The sums over the upper side are kept for so many cuts at a time. */
enum { CUTS_AT_ONCE = 1024 };

static const double LARGEST_HALF = 65504;

static bool is_float(enum sb_element element)
{
    return sb_elements[element].kind == 'f';
}

/* The distance between the float16 numbers around a value. */
static double half_spacing(double value)
{
    return fabs(value) < 0x1p-14 ? 0x1p-24 : ldexp(1, ilogb(value) - 10);
}

double sb_nearest_value(enum sb_element element, double value)
{
    if (element == SB_FLOAT32)
        return (float)value;
    if (element != SB_FLOAT16 || !isfinite(value))
        return value;
    double nearest = rint(value / half_spacing(value)) * half_spacing(value);
    return fabs(nearest) > LARGEST_HALF ? copysign(INFINITY, value) : nearest;
}

double sb_value_above(enum sb_element element, double value)
{
    if (!is_float(element))
        return floor(value) + 1;
    double next = nextafter(value, INFINITY);
    if (element == SB_FLOAT16)
        return ceil(next / half_spacing(next)) * half_spacing(next);
    if (element == SB_FLOAT32)
        return (float)value > value ? (float)value : nextafterf((float)value, INFINITY);
    return next;
}

struct sb_histogram sb_histogram_between(enum sb_element element, double least, double most)
{
    if (!is_float(element))
        return (struct sb_histogram){element, (int64_t)(most - least) + 1, .edges = {least}};
    struct sb_histogram histogram = {element, SB_FLOAT_BINS};
    double span = sb_nearest_value(element, most - least);
    double width = sb_nearest_value(element, span / SB_FLOAT_BINS);
    for (int i = 0; i < SB_FLOAT_BINS; i++) {
        /* The second form is for a span that the type cannot hold. */
        double edge = isfinite(span)
                          ? sb_nearest_value(element, i * width) + least
                          : least / SB_FLOAT_BINS * (SB_FLOAT_BINS - i) + most / SB_FLOAT_BINS * i;
        histogram.edges[i] = fmin(sb_nearest_value(element, edge), most);
    }
    histogram.edges[SB_FLOAT_BINS] = most;
    return histogram;
}

static inline int float_bin(const double *edges, double bins_per_unit, double value)
{
    double guess = (value - edges[0]) * bins_per_unit;
    int bin = guess < SB_FLOAT_BINS ? (int)guess : SB_FLOAT_BINS - 1;
    while (bin > 0 && value < edges[bin])
        bin--;
    while (bin < SB_FLOAT_BINS - 1 && value >= edges[bin + 1])
        bin++;
    return bin;
}

static double bins_per_unit(const struct sb_histogram *histogram)
{
    return SB_FLOAT_BINS / (histogram->edges[SB_FLOAT_BINS] - histogram->edges[0]);
}

int64_t sb_bin_of(const struct sb_histogram *histogram, double value)
{
    return is_float(histogram->element)
               ? float_bin(histogram->edges, bins_per_unit(histogram), value)
               : (int64_t)(value - histogram->edges[0]);
}

/* A value outside the histogram can only come from a file that has changed, which is refused at the
 * end of the step. */
static void count_block(void *context, const struct sb_block_buffers *buffers)
{
    const struct sb_histogram *histogram = context;
    const float *singles = buffers->data[0];
    const double *doubles = buffers->data[0];
    bool is_single = sb_elements[histogram->element].precision == SB_SINGLE;
    bool has_edges = is_float(histogram->element);
    double least = histogram->edges[0], scale = has_edges ? bins_per_unit(histogram) : 1;
    int64_t private_bins = sb_min(histogram->bins, PRIVATE_BINS);
#pragma omp parallel
    {
        int32_t *own = sb_allocate(private_bins * (int64_t)sizeof *own);
#pragma omp for nowait
        for (int64_t i = 0; i < buffers->elements[0].count; i++) {
            double value = is_single ? singles[i] : doubles[i];
            if (!(value >= least))
                continue;
            int64_t bin =
                has_edges ? float_bin(histogram->edges, scale, value) : (int64_t)(value - least);
            if (bin < private_bins)
                own[bin]++;
            else if (bin < histogram->bins)
                __atomic_fetch_add(&histogram->counts[bin], 1, __ATOMIC_RELAXED);
        }
        for (int64_t bin = 0; bin < private_bins; bin++) {
            if (own[bin])
                __atomic_fetch_add(&histogram->counts[bin], own[bin], __ATOMIC_RELAXED);
        }
        free(own);
    }
}

struct sb_stream sb_histogram_survey(const struct sb_stack *stack, struct sb_histogram *histogram)
{
    return (struct sb_stream){
        .item = "element",
        .frames = sb_shape_size(&stack->shape),
        .rows = 1,
        .operands = {{sb_element_of(sb_number_of(stack->element)), .per_row = 1,
                      .input = stack->input}},
        .block = count_block,
        .context = histogram,
    };
}

static double centre_of(const struct sb_histogram *histogram, int64_t bin)
{
    const double *edges = histogram->edges;
    if (!is_float(histogram->element))
        return edges[0] + (double)bin;
    return sb_nearest_value(histogram->element, edges[bin] / 2 + edges[bin + 1] / 2);
}

/* The float types of the counts, and of everything that is made from the values. */
struct arithmetic {
    enum sb_element counts, values;
};

/* One side of a cut. */
struct side {
    double count, sum;
};

static struct side with_bin(struct side side, const struct sb_histogram *histogram, int64_t bin,
                            struct arithmetic in)
{
    double count = sb_nearest_value(in.counts, (double)histogram->counts[bin]);
    double sum = sb_nearest_value(in.values, count * centre_of(histogram, bin));
    return (struct side){sb_nearest_value(in.counts, side.count + count),
                         sb_nearest_value(in.values, side.sum + sum)};
}

/* It is NaN if a side is empty. */
static double variance_between(struct side lower, struct side upper, struct arithmetic in)
{
    double apart =
        sb_nearest_value(in.values, sb_nearest_value(in.values, lower.sum / lower.count) -
                                        sb_nearest_value(in.values, upper.sum / upper.count));
    return sb_nearest_value(in.values, sb_nearest_value(in.counts, lower.count * upper.count) *
                                           sb_nearest_value(in.values, apart * apart));
}

/* Returns the side that lies above each group of cuts, in a list to be freed. */
static struct side *sides_above_groups(const struct sb_histogram *histogram, struct arithmetic in)
{
    int64_t groups = sb_ceil_div(histogram->bins, CUTS_AT_ONCE);
    struct side *sides = sb_allocate(groups * (int64_t)sizeof *sides), upper = {0};
    for (int64_t bin = histogram->bins - 1; bin >= CUTS_AT_ONCE; bin--) {
        upper = with_bin(upper, histogram, bin, in);
        if (bin % CUTS_AT_ONCE == 0)
            sides[bin / CUTS_AT_ONCE - 1] = upper;
    }
    return sides;
}

double sb_otsu_threshold(const struct sb_histogram *histogram, enum sb_element counting)
{
    bool has_short_centres = histogram->element == SB_FLOAT16 || histogram->element == SB_FLOAT32;
    struct arithmetic in = {counting, has_short_centres ? counting : SB_FLOAT64};
    int64_t best = 0;
    while (best < histogram->bins - 1 && histogram->counts[best] == 0)
        best++;

    struct side *above_groups = sides_above_groups(histogram, in), lower = {0};
    double most = -1;
    for (int64_t first = 0; first < histogram->bins; first += CUTS_AT_ONCE) {
        int64_t cuts = sb_min(CUTS_AT_ONCE, histogram->bins - first);
        struct side upper[CUTS_AT_ONCE];
        upper[cuts - 1] = above_groups[first / CUTS_AT_ONCE];
        for (int64_t i = cuts - 1; i > 0; i--)
            upper[i - 1] = with_bin(upper[i], histogram, first + i, in);
        for (int64_t i = 0; i < cuts; i++) {
            lower = with_bin(lower, histogram, first + i, in);
            double variance = variance_between(lower, upper[i], in);
            if (variance > most) {
                most = variance;
                best = first + i;
            }
        }
    }
    free(above_groups);
    return centre_of(histogram, best);
}
