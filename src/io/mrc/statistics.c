#include "src/io/mrc/statistics.h"

#include <math.h>
#include <stdlib.h>

#include "src/base/allocation.h"
#include "src/base/world.h"
#include "src/io/base/flat_output.h"
#include "src/io/base/shared_file.h"

/* A piece has this many elements, and each rank takes this many pieces in a round. */
enum { PIECE = 128 * 1024, PIECES = 256 };

static struct sb_statistics measure(const float *values, int64_t count)
{
    float least = values[0], most = values[0];
    double sum = 0, squares = 0;
#pragma omp simd reduction(min : least) reduction(max : most) reduction(+ : sum)
    for (int64_t i = 0; i < count; i++) {
        least = values[i] < least ? values[i] : least;
        most = values[i] > most ? values[i] : most;
        sum += values[i];
    }
    double mean = sum / (double)count;
#pragma omp simd reduction(+ : squares)
    for (int64_t i = 0; i < count; i++)
        squares += (values[i] - mean) * (values[i] - mean);
    return (struct sb_statistics){(double)count, least, most, mean, squares};
}

static struct sb_statistics join(struct sb_statistics a, struct sb_statistics b)
{
    double count = a.count + b.count, apart = b.mean - a.mean;
    return (struct sb_statistics){
        count, fmin(a.least, b.least), fmax(a.most, b.most), a.mean + apart * b.count / count,
        a.squares + b.squares + apart * apart * a.count * b.count / count};
}

struct sb_statistics sb_output_statistics(struct sb_output *output)
{
    const struct sb_world *world = sb_world();
    enum sb_element element = output->datasets->element;
    int64_t size = sb_shape_size(&output->datasets->shape), bytes = sb_elements[element].bytes;
    int64_t share = (int64_t)PIECES * PIECE;
    void *stored = sb_allocate(PIECE * bytes);
    float *values = sb_allocate(PIECE * sizeof *values);
    struct sb_statistics whole = {0, INFINITY, -INFINITY}, own[PIECES];
    sb_agree();
    for (int64_t done = 0; done < size; done += world->ranks * share) {
        int64_t first = done + world->rank * share, pieces = 0, total = 0;
        for (; pieces < PIECES && first < size; first += PIECE) {
            int64_t count = sb_min(PIECE, size - first);
            sb_flat_check(output, sb_read_at(output->destination->descriptor, stored, count * bytes,
                                             sb_flat_offset(output, 0) + first * bytes));
            sb_cast(element, stored, SB_FLOAT32, values, count);
            own[pieces++] = measure(values, count);
        }
        struct sb_statistics *all = sb_append_all(NULL, &total, own, pieces, sizeof *all);
        for (int64_t i = 0; i < total; i++)
            whole = join(whole, all[i]);
        free(all);
    }
    free(stored);
    free(values);
    return whole;
}
