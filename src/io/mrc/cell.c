#include "src/io/mrc/cell.h"

#include <math.h>
#include <string.h>

#include "src/io/base/placement.h"

static const double DEGREE = M_PI / 180;

static bool is_right(float angle)
{
    return angle == 0 || fabsf(angle - 90) < 1e-3F;
}

bool sb_mrc_has_right_angles(const struct sb_mrc_header *header)
{
    return is_right(header->cellb[0]) && is_right(header->cellb[1]) && is_right(header->cellb[2]);
}

/* The origin is in angstroms. If it is 0, the numbers of the first voxels place the map. */
void sb_mrc_read_place(const struct sb_mrc_header *header, bool may_have_origin,
                       struct sb_geometry *geometry)
{
    double cosine[3];
    for (int i = 0; i < 3; i++)
        cosine[i] = is_right(header->cellb[i]) ? 0 : cos(header->cellb[i] * DEGREE);
    double sine = sqrt(1 - cosine[2] * cosine[2]),
           lean = (cosine[0] - cosine[1] * cosine[2]) / sine;
    const double sides[3][3] = {{1, 0, 0},
                                {cosine[2], sine, 0},
                                {cosine[1], lean, sqrt(1 - cosine[1] * cosine[1] - lean * lean)}};
    const float *origin = header->origin;
    bool has_origin = may_have_origin && (origin[0] != 0 || origin[1] != 0 || origin[2] != 0);
    geometry->has_affine = has_origin || header->nstart[0] || header->nstart[1] ||
                           header->nstart[2] || !sb_mrc_has_right_angles(header);
    int last = (int)strlen(geometry->axes) - 1;
    for (int i = 0; i < 3; i++) {
        double size = geometry->voxel_size[last - i];
        geometry->has_affine &= size > 0;
        for (int row = 0; row < 3; row++) {
            double *numbers = geometry->affine[row];
            numbers[2 - i] = size * sides[header->map[i] - 1][row];
            numbers[3] = has_origin ? origin[row] : numbers[3] + header->nstart[i] * numbers[2 - i];
        }
    }
    geometry->affine[3][3] = 1;
}

/* The step of one voxel along each of X, Y and Z. */
static void find_steps(const struct sb_geometry *geometry, double steps[3][3])
{
    const char *names = geometry->axes + strlen(geometry->axes) - 3;
    for (int i = 0; i < 3 * 3; i++)
        steps[sb_row_of(names[i / 3])][i % 3] = geometry->affine[i % 3][i / 3];
}

bool sb_mrc_can_place(const struct sb_geometry *geometry)
{
    double steps[3][3] = {0};
    find_steps(geometry, steps);
    bool can = geometry->has_affine;
    for (int side = 0; side < 3; side++) {
        can &= steps[side][side] > 0;
        for (int row = side + 1; row < 3; row++)
            can &= fabs(steps[side][row]) < 1e-6 * steps[side][side];
    }
    return can;
}

static double dot(const double *a, const double *b)
{
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

/* Oblique cells and other orders of the axes come from crystallography, whose programs know only
 * the numbers of the first voxels. So those place such a map, if they are whole. */
void sb_mrc_write_place(struct sb_mrc_header *header, const struct sb_geometry *geometry)
{
    double steps[3][3] = {0}, first[3] = {0};
    find_steps(geometry, steps);
    bool is_whole = true;
    for (int side = 2; side >= 0; side--) {
        const double *a = steps[(side + 1) % 3], *b = steps[(side + 2) % 3];
        header->cellb[side] = (float)(acos(dot(a, b) / sqrt(dot(a, a) * dot(b, b))) / DEGREE);
        double rest = geometry->affine[side][3];
        for (int later = side + 1; later < 3; later++)
            rest -= first[later] * steps[later][side];
        first[side] = rest / steps[side][side];
        is_whole &= fabs(first[side] - round(first[side])) < 1e-4 && fabs(first[side]) < INT32_MAX;
    }
    bool is_plain = header->map[0] == 1 && header->map[1] == 2 && sb_mrc_has_right_angles(header);
    for (int i = 0; i < 3; i++) {
        if (is_whole && !is_plain)
            header->nstart[i] = (int32_t)round(first[header->map[i] - 1]);
        else
            header->origin[i] = (float)geometry->affine[i][3];
    }
}
