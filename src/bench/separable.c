#include "src/bench/separable.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/allocation.h"
#include "src/base/host.h"
#include "src/base/world.h"
#include "src/run/array/boxes.h"

enum { BATCH = SB_CHIRP_RUN, ITEM_STREAM = SB_MAX_DIMS, LONGEST_DRAWN_LINE = 1 << 16 };

static const struct sb_number WIDE = {SB_DOUBLE, true};

/* The SplitMix64 finaliser. */
double sb_random_at(int stream, int64_t index)
{
    uint64_t bits = ((uint64_t)index * 16 + (uint64_t)stream + 1) * UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return (double)((bits ^ bits >> 31) >> 11) * 0x1p-52 - 1;
}

double sb_separable_weight(int64_t item)
{
    return 2 + sb_random_at(ITEM_STREAM, item);
}

static void transform_vector(void *vector, int64_t length, enum sb_direction direction)
{
    struct sb_fft_spec spec = {.precision = SB_DOUBLE,
                               .direction = direction,
                               .dims = 1,
                               .length = {length},
                               .count = 1,
                               .stride = 1};
    sb_cpu_transform(&spec, vector);
}

void sb_separable_create(const struct sb_problem *problem, int draw, struct sb_separable *field,
                         struct sb_separable *spectrum)
{
    *field = (struct sb_separable){{problem->precision, !problem->real}};
    *spectrum = (struct sb_separable){{problem->precision, true}};
    for (int axis = 0; axis < SB_MAX_DIMS; axis++) {
        int own_axis = axis - (SB_MAX_DIMS - problem->dims);
        int64_t length = own_axis < 0 ? 1 : problem->length[own_axis];
        int64_t bytes = length * sb_number_bytes(WIDE);
        field->factors[axis] = sb_allocate(bytes);
        for (int64_t i = 0; i < length; i++) {
            int64_t index = 2 * (draw * length + i);
            field->factors[axis][i][0] = sb_random_at(axis, index);
            field->factors[axis][i][1] = problem->real ? 0 : sb_random_at(axis, index + 1);
        }
        spectrum->factors[axis] = memcpy(sb_allocate(bytes), field->factors[axis], bytes);
        transform_vector(spectrum->factors[axis], length, SB_FORWARD);

        field->length[axis] = length;
        spectrum->length[axis] = problem->real && axis == SB_MAX_DIMS - 1 ? length / 2 + 1 : length;
    }
}

void sb_separable_create_large(const struct sb_problem *problem, int draw,
                               struct sb_separable *field, struct sb_separable *spectrum)
{
    struct sb_fft_spec item = sb_describe_item(problem, 1, NULL);
    if (item.dims > 1 || item.length[0] <= LONGEST_DRAWN_LINE) {
        sb_separable_create(problem, draw, field, spectrum);
        return;
    }
    struct sb_problem point = sb_with_lengths(*problem, 1, 1, 1);
    sb_separable_create(&point, draw, field, spectrum);
    field->length[2] = item.length[0];
    spectrum->length[2] = sb_fft_row(&item);
    field->chirp = sb_chirp_create(item.length[0], draw, problem->real, false);
    spectrum->chirp = sb_chirp_create(item.length[0], draw, problem->real, true);
}

void sb_separable_destroy(struct sb_separable *array)
{
    for (int axis = 0; axis < SB_MAX_DIMS; axis++)
        free(array->factors[axis]);
    free(array->chirp);
}

/* Gives the reals of the elements: one each, or two if they are complex. */
static void evaluate(const struct sb_separable *array, struct sb_range elements, double *reals)
{
    const int64_t *length = array->length;
    for (int64_t at = elements.first, end = at + elements.count; at < end;) {
        int64_t row = at / length[2], plane = row / length[1], first = at % length[2];
        const double *a = array->factors[0][plane % length[0]],
                     *b = array->factors[1][row % length[1]];
        double weight = sb_separable_weight(plane / length[0]);
        double re = weight * (a[0] * b[0] - a[1] * b[1]), im = weight * (a[0] * b[1] + a[1] * b[0]);

        int64_t count = sb_min(end - at, length[2] - first);
        double chirp[BATCH][2];
        if (array->chirp)
            sb_chirp_values(array->chirp, (struct sb_range){first, count}, chirp);
        for (int64_t i = 0; i < count; i++) {
            const double *c = array->chirp ? chirp[i] : array->factors[2][first + i];
            *reals++ = re * c[0] - im * c[1];
            if (array->number.is_complex)
                *reals++ = re * c[1] + im * c[0];
        }
        at += count;
    }
}

static void fill(const struct sb_separable *array, struct sb_block block)
{
    struct sb_number wide = {SB_DOUBLE, array->number.is_complex};
#pragma omp parallel for
    for (int64_t done = 0; done < block.elements.count; done += BATCH) {
        double right[2 * BATCH];
        int64_t count = sb_min(BATCH, block.elements.count - done);
        evaluate(array, (struct sb_range){block.elements.first + done, count}, right);
        sb_convert(sb_element_of(wide), right, array->number,
                   (char *)block.data + done * sb_number_bytes(array->number), count);
    }
}

/* Adds the squares of the errors to sums[0], and those of the right values to sums[1]. */
static void compare(const struct sb_separable *array, struct sb_block block, double sums[2])
{
    struct sb_number wide = {SB_DOUBLE, array->number.is_complex};
    double error = 0, norm = 0;
#pragma omp parallel for reduction(+ : error, norm)
    for (int64_t done = 0; done < block.elements.count; done += BATCH) {
        double right[2 * BATCH] = {0}, found[2 * BATCH];
        int64_t count = sb_min(BATCH, block.elements.count - done);
        evaluate(array, (struct sb_range){block.elements.first + done, count}, right);
        sb_convert(sb_element_of(array->number),
                   (char *)block.data + done * sb_number_bytes(array->number), wide, found, count);
#pragma omp simd reduction(+ : error, norm)
        for (int64_t i = 0; i < (wide.is_complex ? 2 : 1) * count; i++) {
            error += (found[i] - right[i]) * (found[i] - right[i]);
            norm += right[i] * right[i];
        }
    }
    sums[0] += error;
    sums[1] += norm;
}

void sb_separable_load(const struct sb_separable *array, struct sb_box *box)
{
    struct sb_transfer load = sb_begin_box_load(box, array->number, array->length[SB_MAX_DIMS - 1]);
    for (struct sb_block block; sb_transfer_next(&load, &block);)
        fill(array, block);
}

void sb_load_first_draw(const struct sb_problem *problem, struct sb_box *box)
{
    struct sb_separable field, spectrum;
    sb_separable_create_large(problem, 0, &field, &spectrum);
    sb_separable_load(&field, box);
    sb_separable_destroy(&field);
    sb_separable_destroy(&spectrum);
}

double sb_separable_error(const struct sb_separable *array, struct sb_box *box)
{
    double sums[2] = {0, 0};
    struct sb_transfer store =
        sb_begin_box_store(box, array->number, array->length[SB_MAX_DIMS - 1]);
    for (struct sb_block block; sb_transfer_next(&store, &block);)
        compare(array, block, sums);
    sb_sum_reals_over_all(sums, 2);
    return sqrt(sums[0] / sums[1]);
}

void sb_separable_blur(struct sb_separable *field, struct sb_separable *spectrum, double sigma)
{
    for (int axis = 0; axis < SB_MAX_DIMS; axis++) {
        int64_t length = field->length[axis];
        for (int64_t i = 0; i < length; i++) {
            double *mode = spectrum->factors[axis][i];
            double turn = M_PI * sigma * (double)sb_min(i, length - i) / (double)length;
            double gain = exp(-2 * turn * turn);
            for (int part = 0; part < 2; part++) {
                mode[part] *= gain;
                field->factors[axis][i][part] = mode[part] / (double)length;
            }
        }
        transform_vector(field->factors[axis], length, SB_INVERSE);
    }
}
