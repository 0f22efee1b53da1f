#include "src/commands/psf/output.h"

#include <inttypes.h>

#include "kernels/cpu/cpu.h"
#include "src/base/error.h"
#include "src/base/world.h"
#include "src/run/attributes.h"

/* Less than this is the rounding of a kernel's sum. */
static const double LEAST_LOSS = 1e-6;

struct sb_shape sb_basis_shape(const struct sb_shake *shake)
{
    const struct sb_blur_axis *axes = shake->axes;
    struct sb_shape shape = {
        5, {shake->poses.count, axes[0].nodes, axes[1].nodes, axes[0].taps, axes[1].taps}};
    if (sb_shape_size(&shape) > SB_MAX_ELEMENTS)
        sb_refuse("--basis: %s is beyond the limit of 2^48 elements", sb_shape_text(&shape).text);
    return shape;
}

void sb_write_poses(struct sb_job *job, int dataset, const struct sb_poses *poses)
{
    enum { RUN = 1024 };
    double rows[RUN][SB_POSE_COLUMNS];
    for (int64_t first = 0; first < poses->count && job->world->rank == 0; first += RUN) {
        int64_t count = sb_min(RUN, poses->count - first);
        sb_cpu_copy((struct sb_copy){(char *)rows, sizeof *rows, (char *)(poses->all + first),
                                     sizeof *poses->all, sizeof *rows, count});
        sb_output_write(job->output, dataset,
                        (struct sb_range){first * SB_POSE_COLUMNS, count * SB_POSE_COLUMNS}, rows);
    }
}

void sb_report_lost_light(struct sb_job *job, const struct sb_shake *shake, bool is_grid)
{
    double lost = sb_most_of_all(shake->most_lost);
    int64_t down = sb_max(shake->axes[0].taps, sb_needed_taps(shake, 0));
    int64_t across = sb_max(shake->axes[1].taps, sb_needed_taps(shake, 1));
    bool loses = lost > LEAST_LOSS && (down > shake->axes[0].taps || across > shake->axes[1].taps);
    sb_record_real(job, "light_lost", loses ? lost : 0);
    if (!loses) {
        sb_append(&job->report.result, "the kernels hold all the light");
        return;
    }
    if (is_grid) {
        sb_append(&job->report.result,
                  "up to %.3g%% of the light is lost, as the grid of poses reaches beyond any size",
                  100 * lost);
        return;
    }
    struct sb_text size = {""};
    if (shake->axes[0].taps == shake->axes[1].taps)
        sb_append(&size, "%" PRId64, sb_max(down, across));
    else
        sb_append(&size, "%" PRId64 ",%" PRId64, down, across);
    sb_append(&job->report.result,
              "up to %.3g%% of the light is lost beyond a kernel; --size %s holds it", 100 * lost,
              size.text);
    sb_warn(&job->report, "--size: %s", job->report.result.text);
}
