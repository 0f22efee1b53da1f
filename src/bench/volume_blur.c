/* The volume and the kernel are products of one random line for each axis, which the timed code
 * does not know. The result is then the product of the lines' own results, through any number of
 * iterations. Those are summed directly in double precision, and every voxel is checked. */
#include "src/bench/volume_blur.h"

#include <math.h>
#include <stdlib.h>

#include "src/base/host.h"
#include "src/base/world.h"
#include "src/bench/separable.h"
#include "src/bench/stream.h"
#include "src/cli/command.h"
#include "src/commands/blur/blur.h"
#include "src/methods/blur/volumes.h"
#include "src/run/array/arrays.h"
#include "src/run/inputs.h"

enum { STANDARD_TAPS = 31, KERNEL_STREAMS = 0, FIRST_STREAMS = 3, LAST_STREAMS = 6 };

struct sb_shape sb_bench_volume_kernel(const struct sb_bench *bench)
{
    const struct sb_shape *size = &bench->size;
    sb_stack_in(3, &bench->shape, SB_FLOAT32, "--shape");
    if (bench->grid.axes)
        sb_refuse("--grid: volumes have one kernel; leave it out");
    if (size->axes == 2 || size->axes > 3)
        sb_refuse("--size: %s is not one or three lengths", sb_shape_text(size).text);
    const int64_t *sides = bench->shape.length + bench->shape.axes - 3;
    struct sb_shape taps = {.axes = 3};
    for (int axis = 0; axis < 3; axis++) {
        taps.length[axis] =
            size->axes ? size->length[axis % size->axes] : sb_min(STANDARD_TAPS, sides[axis]);
        if (taps.length[axis] > sides[axis])
            sb_refuse("--size: %s is larger than the volumes of --shape", sb_shape_text(size).text);
    }
    return taps;
}

/* One line for each axis. */
struct lines {
    double *along[3];
};

static double *new_line(struct sb_job *job, int64_t length)
{
    return sb_own_memory(&job->owner, &sb_cpu, length * (int64_t)sizeof(double));
}

static struct lines random_volume(struct sb_job *job, const struct sb_volume_blur *blur,
                                  int streams)
{
    struct lines lines;
    for (int axis = 0; axis < 3; axis++) {
        lines.along[axis] = new_line(job, blur->axes[axis].voxels);
        for (int i = 0; i < blur->axes[axis].voxels; i++)
            lines.along[axis][i] = 1.5 + sb_random_at(streams + axis, i);
    }
    return lines;
}

/* Gives the blur the product of the lines. */
static struct lines random_kernel(struct sb_job *job, struct sb_volume_blur *blur,
                                  const struct sb_shape *taps)
{
    struct lines lines;
    for (int axis = 0; axis < 3; axis++) {
        double *line = lines.along[axis] = new_line(job, taps->length[axis]), sum = 0;
        for (int64_t i = 0; i < taps->length[axis]; i++)
            sum += line[i] = 1.5 + sb_random_at(KERNEL_STREAMS + axis, i);
        for (int64_t i = 0; i < taps->length[axis]; i++)
            line[i] /= sum;
    }
    int64_t bytes = sb_shape_size(taps) * (int64_t)sizeof(float), at[3] = {0};
    sb_claim_host_memory(&job->resources, bytes, "the kernel");
    float *weight = sb_own_memory(&job->owner, &sb_cpu, bytes);
    blur->kernel = weight;
    do
        *weight++ = (float)(lines.along[0][at[0]] * lines.along[1][at[1]] * lines.along[2][at[2]]);
    while (sb_next_index(at, taps->length, 3));
    return lines;
}

static double blurred_at(struct sb_volume_axis axis, const double *taps, const double *extended,
                         int voxel)
{
    double sum = 0;
    for (int tap = 0; tap < axis.taps; tap++)
        sum += taps[tap] * extended[voxel + axis.taps - 1 - tap];
    return sum;
}

/* One iteration on a line. `ratios` is scratch. */
static void iterate(struct sb_volume_axis axis, const double *taps, const double *observed,
                    double *estimate, double *ratios)
{
    for (int voxel = 0; voxel < axis.voxels; voxel++)
        ratios[voxel] = observed[voxel] / blurred_at(axis, taps, estimate, voxel);
    for (int cell = 0; cell < sb_extended_length(axis); cell++) {
        double sum = 0, coverage = 0;
        for (int tap = 0, voxel = cell - (axis.taps - 1); tap < axis.taps; tap++, voxel++) {
            if (voxel < 0 || voxel >= axis.voxels)
                continue;
            sum += taps[tap] * ratios[voxel];
            coverage += taps[tap];
        }
        estimate[cell] *= sum / coverage;
    }
}

/* The first iteration cancels the level of a flat start. */
static struct lines right_result(struct sb_job *job, const struct sb_volume_blur *blur,
                                 struct lines kernel, struct lines volume)
{
    struct lines result;
    bool is_flat = blur->iterations > 0 && blur->start == SB_FLAT_START;
    for (int i = 0; i < 3; i++) {
        struct sb_volume_axis axis = blur->axes[i];
        double *extended = new_line(job, sb_extended_length(axis));
        double *line = result.along[i] = new_line(job, axis.voxels);
        for (int cell = 0; cell < sb_extended_length(axis); cell++)
            extended[cell] = is_flat ? 1 : volume.along[i][sb_voxel_nearest(axis, cell)];
        for (int64_t done = 0; done < blur->iterations; done++)
            iterate(axis, kernel.along[i], volume.along[i], extended, line);
        for (int voxel = 0; voxel < axis.voxels; voxel++)
            line[voxel] = blur->iterations > 0 ? extended[sb_margin(axis) + voxel]
                                               : blurred_at(axis, kernel.along[i], extended, voxel);
    }
    return result;
}

/* The factor that a row of the whole batch has, beside the last line. */
static double row_factor(const struct sb_volume_blur *blur, const struct lines *lines, int64_t row)
{
    int64_t plane = row / blur->axes[1].voxels, item = plane / blur->axes[0].voxels;
    return (double)(1 + item % 3) * lines->along[0][plane % blur->axes[0].voxels] *
           lines->along[1][row % blur->axes[1].voxels];
}

/* Of the squares of the errors, and of the right values. */
struct squares {
    double wrong, right;
};

/* Fills a load with the product of the lines, or compares a store with it. */
static struct squares run_transfer(struct sb_transfer transfer, const struct sb_volume_blur *blur,
                                   struct lines lines)
{
    int64_t columns = blur->axes[2].voxels;
    double wrong = 0, right = 0;
    for (struct sb_block block; sb_transfer_next(&transfer, &block);) {
        int64_t first = block.elements.first, end = first + block.elements.count;
        float *voxels = block.data;
#pragma omp parallel for reduction(+ : wrong, right)
        for (int64_t row = first / columns; row < sb_ceil_div(end, columns); row++) {
            double factor = row_factor(blur, &lines, row);
            for (int64_t i = sb_max(first, row * columns); i < sb_min(end, (row + 1) * columns);
                 i++) {
                double value = factor * lines.along[2][i - row * columns];
                if (transfer.loading)
                    voxels[i - first] = (float)value;
                wrong += (voxels[i - first] - value) * (voxels[i - first] - value);
                right += value * value;
            }
        }
    }
    return (struct squares){wrong, right};
}

/* Writes the result to a file, and reads it as the input. */
static void time_file(struct sb_job *job, struct sb_bench *bench, struct sb_volume_work *work)
{
    double start = sb_now();
    struct sb_scratch_file file = sb_bench_create_file(job, bench, &bench->shape, SB_FLOAT32);
    struct sb_transfer transfer = sb_begin_volume_store(work);
    sb_write_array(&job->report, &transfer, file.output, 0, 1, SB_FINITE_VALUES);
    sb_output_commit(file.output);
    bench->write_seconds = sb_most_of_all(sb_now() - start);

    start = sb_now();
    transfer = sb_begin_volume_load(work);
    sb_read_array(&job->report, &transfer, sb_open_array(job, file.path, NULL),
                  (struct sb_number){SB_SINGLE, false}, 1);
    bench->read_seconds = sb_most_of_all(sb_now() - start);
}

void sb_time_volume_blur(struct sb_job *job, struct sb_bench *bench)
{
    const struct sb_blur_options *opt = job->step->options;
    if (bench->shape.axes == 0)
        bench->shape = job->resources.device->kind == SB_GPU
                           ? (struct sb_shape){3, {256, 1024, 1024}}
                           : (struct sb_shape){3, {64, 256, 256}};
    struct sb_shape taps = sb_bench_volume_kernel(bench);
    struct sb_stack stack = sb_stack_in(3, &bench->shape, SB_FLOAT32, "--shape");
    struct sb_volume_blur blur = sb_describe_volume_blur(&stack, taps.length, "--shape");
    blur.iterations = opt->iterations;
    blur.start = opt->start;
    struct lines kernel = random_kernel(job, &blur, &taps);
    struct lines last = random_volume(job, &blur, LAST_STREAMS);

    struct sb_plan plan = sb_plan_volume_blur(job->boxes, &blur, bench->repeat, &opt->distribution);
    struct sb_volume_work *work = sb_prepare_volume_blur(
        &job->owner, &blur, sb_bench_open_box(job, &plan), &plan.layouts[0], job->resources.ranks);
    run_transfer(sb_begin_volume_load(work), &blur, random_volume(job, &blur, FIRST_STREAMS));
    while (sb_bench_next(bench)) {
        if (bench->is_last)
            run_transfer(sb_begin_volume_load(work), &blur, last);
        sb_bench_start(job, bench);
        sb_blur_volumes(work, &job->report.progress);
        sb_bench_stop(job, bench);
    }
    struct squares squares =
        run_transfer(sb_begin_volume_store(work), &blur, right_result(job, &blur, kernel, last));
    sb_accept_worst(bench, squares.right > 0 ? sqrt(squares.wrong / squares.right) : 0);
    if (bench->io)
        time_file(job, bench, work);
}
