#include "src/methods/cosmology/radial.h"

#include <math.h>
#include <stdlib.h>

#include "kernels/pointwise/floats.h"
#include "src/base/allocation.h"

static double smooth_part(const struct sb_radial_function *function, double k)
{
    double value = sb_window_at(function->window, k * function->radius);
    return function->spectrum ? value * sqrt(function->volume * sb_power_at(function->spectrum, k))
                              : value;
}

double sb_radial_value(const struct sb_radial_function *function, double k)
{
    return k * function->radius > sb_window_edge(function->window) ? 0 : smooth_part(function, k);
}

/* Nodes are numbered by the leading bits of their q. There is one to spare at each end. */
static struct sb_range nodes_for(const int64_t cells[3])
{
    float least = (float)cells[0] / (float)sb_max(cells[0], sb_max(cells[1], cells[2]));
    float most = fmaxf(1, 0.75F * (float)cells[0] * (float)cells[0]);
    int64_t first = (sb_float_bits(least * least) >> SB_RADIAL_SHIFT) - 1;
    return (struct sb_range){first, (sb_float_bits(most) >> SB_RADIAL_SHIFT) + 3 - first};
}

static float q_of(int64_t node)
{
    return sb_float_from_bits((int32_t)(node << SB_RADIAL_SHIFT));
}

int64_t sb_radial_bytes(const int64_t cells[3])
{
    return nodes_for(cells).count * (int64_t)sizeof(float);
}

struct sb_radial sb_tabulate_radial(struct sb_owner *owner, const struct sb_device *device,
                                    const struct sb_radial_function *function,
                                    const int64_t cells[3], double box_len)
{
    struct sb_range nodes = nodes_for(cells);
    double fundamental = 2 * M_PI / box_len;
    int64_t bytes = sb_radial_bytes(cells);
    float *values = sb_allocate(bytes), *on_device = sb_own_memory(owner, device, bytes);
    for (int64_t i = 0; i < nodes.count; i++)
        values[i] = (float)smooth_part(function, fundamental * sqrt((double)q_of(nodes.first + i)));
    sb_copy_now(device, on_device, values, bytes);
    free(values);

    /* Rounded down, so that no q beyond the edge passes. */
    double edge = pow(sb_window_edge(function->window) / (function->radius * fundamental), 2);
    float cutoff = (float)edge > edge ? nextafterf((float)edge, 0) : (float)edge;
    return (struct sb_radial){on_device, q_of(nodes.first), cutoff,
                              function->spectrum ? 0.0F : 1.0F};
}
