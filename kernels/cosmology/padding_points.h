/* The kernels of padding.h. */
#include "kernels/pointwise/complex.h"
#include "kernels/pointwise/floats.h"

struct padded_lines {
    struct sb_grid grid;
    struct sb_padding padding;
};

/* The values that are the same for all modes of one line. */
struct padded_line {
    struct sb_complex *modes;
    int power;
    float factor, across; /* `across` is the square of the wave vector's part across the line. */
};

SB_POINT float low_power(float base, int power)
{
    return (power > 0 ? base : 1) * (power > 1 ? base : 1);
}

SB_POINT struct padded_line line_at(const struct padded_lines *a, int item, int y, int z)
{
    const struct sb_padding *padding = &a->padding;
    const struct sb_unpadded_field *field = &padding->fields[item / padding->planes];
    float ky = (float)sb_grid_wave(&a->grid, 1, y), kz = (float)(a->grid.first[2] + z);
    struct padded_line line = {(struct sb_complex *)field->modes +
                                   item % padding->planes * padding->plane_step +
                                   y * a->grid.pitch + z,
                               field->line_power, low_power(kz, field->z_power), ky * ky + kz * kz};
    return line;
}

SB_POINT bool is_kept(const struct sb_padding *padding, int wave)
{
    return 2 * (wave < 0 ? -wave : wave) < padding->side;
}

/* Returns element x of a padded line. It loads a mode even where the result is 0, so that a GPU can
 * overlap the loads of several calls. */
SB_POINT struct sb_complex padded_mode(const struct padded_lines *a, struct padded_line line, int x)
{
    const struct sb_padding *padding = &a->padding;
    int wave = sb_wave_number(x, a->grid.length[0]), index = wave + (wave < 0 ? padding->side : 0);
    const struct sb_complex *mode =
        line.modes + (is_kept(padding, wave) ? index : 0) * padding->line_step;
    float k = (float)wave, q = padding->divides ? k * k + line.across : 1;
    float gain = sb_quotient(line.factor * low_power(k, line.power), q);
    gain = (is_kept(padding, wave) & (q > 0)) ? gain : 0;
    return sb_complex_of(gain * mode->re, gain * mode->im);
}

SB_POINT void pad_lines_at(const struct padded_lines *a, int64_t plane, int y, int z)
{
    int length = a->grid.length[0];
    sb_put((struct sb_complex *)a->grid.data + sb_grid_index(&a->grid, plane, y, z),
           padded_mode(a, line_at(a, (int)plane / length, y, z), (int)plane % length));
}
SB_GRID_KERNEL_OF(padded_lines, pad_lines)

/* Returns the index of a field's mode in its padded line. The Nyquist mode is moved too, but is
 * never used. */
SB_POINT int padded_index(const struct sb_padding *padding, int length, int index)
{
    return index + (2 * index < padding->side ? 0 : length - padding->side);
}

SB_POINT void keep_mode(const struct sb_padding *padding, struct padded_line line, int index,
                        float re, float im)
{
    sb_put(line.modes + index * padding->line_step,
           sb_complex_of(padding->scale * re, padding->scale * im));
}

/* For this kernel, the grid's `count` along the lines is the unpadded length of the fields. */
SB_POINT void trim_lines_at(const struct padded_lines *a, int64_t plane, int y, int z)
{
    int item = (int)plane / a->padding.side, index = (int)plane % a->padding.side;
    int length = a->grid.length[0];
    const struct sb_complex *mode =
        (const struct sb_complex *)a->grid.data +
        sb_grid_index(&a->grid, (int64_t)item * length + padded_index(&a->padding, length, index),
                      y, z);
    keep_mode(&a->padding, line_at(a, item, y, z), index, mode->re, mode->im);
}
SB_GRID_KERNEL_OF(padded_lines, trim_lines)
