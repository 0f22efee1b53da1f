#include "src/bench/bench.h"

#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/allocation.h"
#include "src/base/error.h"
#include "src/base/world.h"
#include "src/bench/table.h"
#include "src/run/report.h"

#define FIELD(name) offsetof(struct sb_bench, name)

enum { DEFAULT_REPEAT = 10, JSON_DIGITS = 6 };

const struct sb_option sb_bench_options[] = {
    {"shape", SB_SHAPE, FIELD(shape), "N,N,...",
     .help = "The shape of the data. Default: the command's standard size, which is smaller on the "
             "CPU."},
    {"repeat", SB_INTEGER, FIELD(repeat), "N", .least = 1, .most = 1000000,
     .help = "The number of timed runs. The result of the last one is checked. Default: 10."},
    {"json", SB_FLAG, FIELD(json), .help = "Print one JSON object."},
    {"dry-run", SB_FLAG, FIELD(dry_run),
     .help = "Do not time the command, but estimate what it needs for an input of --shape."},
    {"ranks", SB_INTEGER, FIELD(ranks), "N", .least = 1, .most = 1 << 20,
     .help = "With --dry-run: estimate what the job needs on N ranks. Default: the number of ranks "
             "that are running."},
    {"io", SB_TEXT, FIELD(io), "DIR",
     .help = "Also time writing and reading the data, as a file in DIR that is then removed."},
    {"size", SB_SHAPE, FIELD(size), "K[,KX]",
     .help = "For blur and deblur: the size of a kernel. For volumes, give one length or three. "
             "Default: 31."},
    {"grid", SB_SHAPE, FIELD(grid), "GY,GX",
     .help = "For blur and deblur: the number of kernels along y and x. Default: 8,8."},
    {"cross", SB_FLAG, FIELD(cross),
     .help = "For power: make a second field for a cross spectrum."},
    {"molecules", SB_TEXT, FIELD(molecules), "FILE",
     .help =
         "For lingo: compare the molecules of this file with each other, instead of random ones."},
    {"save-molecules", SB_TEXT, FIELD(save_molecules), "FILE",
     .help = "For lingo: write the random references, and then the queries, to a new file."},
    {0},
};

struct spread {
    double median, least, most;
};

static int ascending(const void *a, const void *b)
{
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

/* Sorts its input. */
static struct spread in_milliseconds(double *seconds, int64_t count)
{
    qsort(seconds, count, sizeof *seconds, ascending);
    double median = (seconds[(count - 1) / 2] + seconds[count / 2]) / 2;
    return (struct spread){1e3 * median, 1e3 * seconds[0], 1e3 * seconds[count - 1]};
}

static int64_t peak_bytes(const struct sb_job *job)
{
    return job->resources.device->is_host ? job->report.host_bytes : job->report.device_bytes;
}

/* JSON has neither NaN nor infinity. */
static json_t *real_or_null(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

static void put(json_t *object, const char *key, json_t *value)
{
    if (json_object_set_new(object, key, value) != 0)
        sb_fault("bench: has no memory for its result");
}

static void print_json(const struct sb_job *job, const struct sb_bench *bench, struct spread time,
                       double exchange_ms)
{
    json_t *result = json_object(), *shape = json_array();
    for (int axis = 0; axis < bench->shape.axes; axis++)
        json_array_append_new(shape, json_integer(bench->shape.length[axis]));
    put(result, "command", json_string(job->step->command->name));
    put(result, "shape", shape);
    put(result, "nodes", json_integer(sb_world()->nodes));
    put(result, "ranks", json_integer(sb_world()->ranks));
    put(result, "device", json_string(sb_device_kind_name(job->resources.device)));
    put(result, "transport", json_string(job->report.transport.text));
    struct sb_process_grid grid = job->report.grid;
    if (grid.p * grid.q > 1)
        put(result, "process_grid", json_pack("[ii]", grid.p, grid.q));
    put(result, "median_ms", real_or_null(time.median));
    put(result, "min_ms", real_or_null(time.least));
    put(result, "max_ms", real_or_null(time.most));
    put(result, "exchange_ms", real_or_null(exchange_ms));
    put(result, "error", real_or_null(bench->error < 0 ? NAN : bench->error));
    if (bench->unchecked)
        put(result, "unchecked", json_string(bench->unchecked));
    put(result, "peak_bytes", json_integer(peak_bytes(job)));
    if (bench->rate.key)
        put(result, bench->rate.key, real_or_null(1e3 * bench->rate.work / time.median));
    if (bench->io) {
        put(result, "write_ms", real_or_null(1e3 * bench->write_seconds));
        put(result, "read_ms", real_or_null(1e3 * bench->read_seconds));
    }
    json_dumpf(result, stdout, JSON_REAL_PRECISION(JSON_DIGITS));
    putchar('\n');
    json_decref(result);
}

static void print_text(const struct sb_job *job, const struct sb_bench *bench, struct spread time,
                       double exchange_ms)
{
    printf("%s: %s on %s\n", job->step->command->name, sb_shape_text(&bench->shape).text,
           sb_machine_text(&job->resources, &job->report).text);
    printf("  layout   %s\n", job->report.arrangement.text);
    printf("  time     median %.3f ms, from %.3f to %.3f in %s; exchanging %.3f\n", time.median,
           time.least, time.most, sb_count_text(bench->repeat, "run").text, exchange_ms);
    if (bench->rate.key)
        printf("  speed    %.3g %s\n", 1e3 * bench->rate.work / time.median, bench->rate.unit);
    printf(bench->error < 0 ? "  error    not checked\n" : "  error    %.2g\n", bench->error);
    if (bench->unchecked)
        printf("           not checked: %s\n", bench->unchecked);
    printf("  memory   per rank %s\n", sb_bytes_text(peak_bytes(job)).text);
    if (bench->io)
        printf("  file     writing %.1f ms, reading %.1f ms\n", 1e3 * bench->write_seconds,
               1e3 * bench->read_seconds);
}

void sb_check_bench_options(const char *command, const struct sb_bench *bench)
{
    if (bench->ranks && !bench->dry_run)
        sb_refuse("--ranks: only sizes a --dry-run; to run on several ranks, use mpirun or srun");
    if ((bench->size.axes || bench->grid.axes) && !strstr(command, "blur"))
        sb_refuse("%s: is only for the benchmarks of blur and deblur",
                  bench->size.axes ? "--size" : "--grid");
    if (bench->cross && strcmp(command, "power") != 0)
        sb_refuse("--cross: is only for the benchmark of power");
    if ((bench->molecules || bench->save_molecules) && strcmp(command, "lingo") != 0)
        sb_refuse("%s: is only for the benchmark of lingo",
                  bench->molecules ? "--molecules" : "--save-molecules");
}

void sb_run_bench(struct sb_job *job, struct sb_bench *bench)
{
    const struct sb_benchmark *benchmark = sb_find_benchmark(job->step->command);
    if (!bench->repeat)
        bench->repeat = DEFAULT_REPEAT;
    bench->seconds = sb_allocate(2 * bench->repeat * (int64_t)sizeof(double));
    bench->exchange_seconds = bench->seconds + bench->repeat;
    sb_own(&job->owner, bench->seconds, free);

    bench->error = -1;
    benchmark->run(job, bench);

    struct spread time = in_milliseconds(bench->seconds, bench->repeat);
    double exchange_ms = in_milliseconds(bench->exchange_seconds, bench->repeat).median;
    if (sb_world()->rank == 0)
        (bench->json ? print_json : print_text)(job, bench, time, exchange_ms);
}
