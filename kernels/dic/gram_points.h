/* Computes the columns of a whole image's Gram matrix (see correlation.h), on both devices. The
 * file that includes this one defines two constants. SB_RUN is the most pixels that one call takes,
 * and SB_PITCH is the number of floats from one column to the next.
 *
 * A window is cut into chunks of consecutive pixels. Each chunk is summed in floats. The chunks'
 * sums are then added in doubles, in a fixed order. */
#include "kernels/dic/warp.h"

#define SB_SUFFIX

enum { SB_CHUNK_PIXELS = 8192 };

struct sb_gram_task {
    struct sb_level level;
    const struct sb_warp *warps;
    int64_t count;
    int chunks;
    float *sums; /* [count][chunks][a matrix] */
};

/* Fills the columns for `count` pixels of row y, from x on. */
SB_POINT void fill_columns(const struct sb_level *level, const struct sb_warp *warp, int x, int y,
                           int count, float *columns)
{
    const float *image = sb_frame(level, warp->frame);
    int pixel = y * level->columns + x;
    float *dx = columns + SB_PITCH, *dy = dx + SB_PITCH;
    float *customs = dx + 2 * level->terms * SB_PITCH;
    float *reference = customs + level->customs * SB_PITCH, *frame = reference + SB_PITCH;

    float u[SB_RUN], v[SB_RUN];
    for (int i = 0; i < count; i++) {
        struct sb_vector moved = sb_polynomial_at(warp, sb_scaled_place(level, x + i, y));
        u[i] = moved.x;
        v[i] = moved.y;
    }
    for (int k = 0; k < level->customs; k++) {
        for (int i = 0; i < count; i++) {
            u[i] += warp->custom[k] * sb_custom_field_at(level, k, pixel + i).x;
            v[i] += warp->custom[k] * sb_custom_field_at(level, k, pixel + i).y;
        }
    }

    SB_INDEPENDENT
    for (int i = 0; i < count; i++) {
        struct sb_vector moved = {u[i], v[i]};
        struct sb_pixel_match match = sb_match_at(level, image, x + i, y, moved, warp->offset);
        columns[i] = match.weight;
        dx[i] = u[i] = warp->turn[0][0] * match.dx + warp->turn[0][1] * match.dy;
        dy[i] = v[i] = warp->turn[1][0] * match.dx + warp->turn[1][1] * match.dy;
        reference[i] = match.reference;
        frame[i] = match.frame;
    }

    SB_UNROLLED
    for (int term = 1; term < SB_MOST_TERMS; term++) {
        if (term == level->terms)
            break;
        SB_INDEPENDENT
        for (int i = 0; i < count; i++) {
            float monomial = sb_monomial(term, sb_scaled_place(level, x + i, y));
            dx[2 * term * SB_PITCH + i] = monomial * u[i];
            dy[2 * term * SB_PITCH + i] = monomial * v[i];
        }
    }
    for (int k = 0; k < level->customs; k++) {
        SB_INDEPENDENT
        for (int i = 0; i < count; i++) {
            struct sb_vector field = sb_custom_field_at(level, k, pixel + i);
            customs[k * SB_PITCH + i] = field.x * u[i] + field.y * v[i];
        }
    }
}

struct add_chunks {
    const float *sums;
    int chunks, size;
    double *grams;
};

SB_POINT void add_chunks_at(struct add_chunks a, int64_t i)
{
    const float *sums = a.sums + i / a.size * a.chunks * a.size + i % a.size;
    double sum = 0;
    for (int64_t chunk = 0; chunk < a.chunks; chunk++)
        sum += sums[chunk * a.size];
    a.grams[i] = sum;
}
SB_KERNEL(add_chunks)
