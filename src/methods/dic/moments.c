#include "src/methods/dic/moments.h"

#include "kernels/dic/warp.h"

/* The monomials, and u and v of each custom field. */
enum { MOST_PARTS = SB_MOST_TERMS + 2 * SB_MOST_CUSTOM_FIELDS, RUN = 128 };

/* The part that is a field's u (axis 0) or v, or -1 if that is 0. */
static int part_of(const struct sb_level *level, int field, int axis)
{
    if (field < 2 * level->terms)
        return field % 2 == axis ? field / 2 : -1;
    return level->terms + 2 * (field - 2 * level->terms) + axis;
}

SB_WIDE_LOOP static void add_run(const struct sb_level *level, int x, int y, int count,
                                 double *sums)
{
    double parts[MOST_PARTS][RUN];
    int64_t pixel = (int64_t)y * level->columns + x;
    const float *weights = sb_plane(level, SB_WEIGHT_PLANE) + pixel;
    for (int i = 0; i < level->terms + 2 * level->customs; i++) {
        for (int k = 0; k < count && i < level->terms; k++)
            parts[i][k] = (double)weights[k] * sb_monomial(i, sb_scaled_place(level, x + k, y));
        for (int k = 0; k < count && i >= level->terms; k++)
            parts[i][k] = (double)weights[k] *
                          sb_plane(level, SB_CUSTOM_PLANES + i - level->terms)[pixel + k];
        for (int j = 0; j <= i; j++) {
            double sum = 0;
#pragma omp simd reduction(+ : sum)
            for (int k = 0; k < count; k++)
                sum += parts[i][k] * parts[j][k];
            sums[sb_gram_index(i, j)] += sum;
        }
    }
}

void sb_find_moments(const struct sb_level *level, struct sb_moments *moments)
{
    const struct sb_window window = level->window;
    double sums[MOST_PARTS * (MOST_PARTS + 1) / 2] = {0};
#pragma omp parallel for reduction(+ : sums) if (window.rows > RUN)
    for (int y = 0; y < window.rows; y++) {
        for (int x = 0; x < window.columns; x += RUN)
            add_run(level, window.left + x, window.top + y, (int)sb_min(RUN, window.columns - x),
                    sums);
    }

    *moments = (struct sb_moments){sb_field_count(level)};
    for (int i = 0; i < moments->fields; i++) {
        for (int j = 0; j < 2 * moments->fields; j++) {
            int one = part_of(level, i, j % 2), other = part_of(level, j / 2, j % 2);
            if (one >= 0 && other >= 0)
                moments->means[i][j / 2] += sums[sb_symmetric_index(one, other)] / sums[0];
        }
    }
}

double sb_mean_product(const struct sb_moments *moments, const double *one, const double *other)
{
    double sum = 0;
    for (int i = 0; i < moments->fields; i++) {
        for (int j = 0; j < moments->fields; j++)
            sum += one[i] * moments->means[i][j] * other[j];
    }
    return sum;
}
