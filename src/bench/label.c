/* The objects of smoothed noise. The check finds them again on the host, in a plain way: it lists
 * the runs of each row, and compares them with those of the rows before. */
#include <stdlib.h>

#include "src/base/allocation.h"
#include "src/base/error.h"
#include "src/bench/regions.h"
#include "src/bench/table.h"
#include "src/commands/label.h"
#include "src/commands/shared/foreground.h"

static const double STANDARD_CUT = 0.01;

struct run {
    int first, end;
    int32_t label;
    bool is_open; /* Of a root: its object reaches a halo. */
    int64_t parent;
    int64_t area; /* Of a root: that of its object. */
};

struct runs {
    struct run *list;
    int64_t *before; /* For each row, and for the end. */
    int64_t rows;
};

/* Counts the runs of a row, and lists them if there is a place. Returns -1 if a voxel of the
 * background has a label, or a run has two. */
static int64_t scan_row(const struct sb_objects *objects, const struct sb_labelled *labelled,
                        int64_t row, struct run *to)
{
    const struct sb_voxels *voxels = &labelled->voxels;
    const float *image = labelled->image + row * voxels->columns;
    const int32_t *labels = labelled->labels + row * voxels->columns;
    int64_t count = 0;
    bool was_set = false;
    for (int x = 0; x < voxels->columns; x++) {
        bool is_set = sb_is_foreground_single(objects->foreground, image[x]);
        if (is_set ? was_set && labels[x] != labels[x - 1] : labels[x] != 0)
            return -1;
        if (to && is_set && !was_set)
            to[count] =
                (struct run){x, x, labels[x], !sb_is_own_layer(voxels, (int)(row / voxels->rows))};
        count += is_set && !was_set;
        if (to && is_set)
            to[count - 1].end++;
        was_set = is_set;
    }
    return count;
}

static bool list_runs(const struct sb_objects *objects, const struct sb_labelled *labelled,
                      struct runs *runs)
{
#pragma omp parallel for
    for (int64_t row = 0; row < runs->rows; row++)
        runs->before[row + 1] = scan_row(objects, labelled, row, NULL);
    for (int64_t row = 0; row < runs->rows; row++) {
        if (runs->before[row + 1] < 0)
            return false;
        runs->before[row + 1] += runs->before[row];
    }
    runs->list = sb_allocate(runs->before[runs->rows] * (int64_t)sizeof *runs->list);
#pragma omp parallel for
    for (int64_t row = 0; row < runs->rows; row++) {
        scan_row(objects, labelled, row, runs->list + runs->before[row]);
        for (int64_t i = runs->before[row]; i < runs->before[row + 1]; i++) {
            runs->list[i].parent = i;
            runs->list[i].area = runs->list[i].end - runs->list[i].first;
        }
    }
    return true;
}

static int64_t root_of(struct run *list, int64_t run)
{
    while (list[run].parent != run)
        run = list[run].parent = list[list[run].parent].parent;
    return run;
}

/* Runs touch if they overlap, or with a `slack` of 1 if they meet at a corner. */
static void join_rows(const struct runs *runs, int64_t row, int64_t earlier, int slack)
{
    struct run *list = runs->list;
    int64_t i = runs->before[row], j = runs->before[earlier];
    while (i < runs->before[row + 1] && j < runs->before[earlier + 1]) {
        if (list[i].first < list[j].end + slack && list[j].first < list[i].end + slack) {
            int64_t a = root_of(list, i), b = root_of(list, j);
            struct run *root = &list[sb_min(a, b)], *other = &list[sb_max(a, b)];
            root->area += a == b ? 0 : other->area;
            root->is_open |= other->is_open;
            other->parent = root->parent;
        }
        *(list[i].end < list[j].end ? &i : &j) += 1;
    }
}

static void join_runs(const struct runs *runs, int64_t height, int connectivity)
{
    for (int64_t row = 0; row < runs->rows; row++) {
        int64_t y = row % height;
        if (y > 0)
            join_rows(runs, row, row - 1, connectivity > 1);
        for (int down = -1; down <= 1 && row >= height; down++) {
            int axes = 1 + abs(down);
            if (y + down >= 0 && y + down < height && axes <= connectivity)
                join_rows(runs, row, row - height + down, axes < connectivity);
        }
    }
}

/* In a slab, other slabs' objects may take the labels between two of its own. */
static bool has_right_labels(const struct runs *runs, const struct sb_labelled *labelled,
                             int64_t min_size)
{
    bool is_whole = labelled->voxels.own.count == labelled->voxels.layers;
    int32_t last = 0;
    for (int64_t i = 0; i < runs->before[runs->rows]; i++) {
        const struct run *run = &runs->list[i], *root = &runs->list[root_of(runs->list, i)];
        bool is_large = root->area >= min_size;
        if (run->label != root->label || run->label < is_large || run->label > labelled->count)
            return false;
        if (run != root || root->is_open)
            continue;
        if (is_large ? run->label <= last || (is_whole && run->label > last + 1) : run->label != 0)
            return false;
        last = is_large ? run->label : last;
    }
    return !is_whole || last == labelled->count;
}

static bool has_right_objects(const struct sb_segmentation *segmentation,
                              const struct sb_labelled *labelled)
{
    const struct sb_objects *objects = (const struct sb_objects *)segmentation;
    struct runs runs = {.rows = (int64_t)labelled->voxels.layers * labelled->voxels.rows};
    runs.before = sb_allocate((runs.rows + 1) * (int64_t)sizeof *runs.before);
    bool is_right = list_runs(objects, labelled, &runs);
    if (is_right) {
        join_runs(&runs, labelled->voxels.rows, objects->connectivity);
        is_right = has_right_labels(&runs, labelled, segmentation->min_size);
    }
    free(runs.list);
    free(runs.before);
    return is_right;
}

void sb_time_label(struct sb_job *job, struct sb_bench *bench)
{
    const struct sb_label_options *opt = job->step->options;
    if (opt->dtype == SB_WIDE_LABELS)
        sb_refuse("--dtype: a benchmark makes int32 labels; leave it out");
    struct sb_objects objects =
        sb_describe_objects(job->step, sb_bench_regions_stack(job, bench, opt->dims));
    objects.segmentation.label_element = SB_INT32;
    objects.foreground = sb_given(&job->step->settings, &opt->min_value)
                             ? sb_foreground_of(job->step, SB_FLOAT32, &opt->min_value)
                             : (struct sb_foreground){true, (float)STANDARD_CUT};
    sb_bench_regions(job, bench, &objects.segmentation, has_right_objects);
}
