#include "src/bench/bench.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "mpi/world.h"
#include "src/commands/command.h"
#include "src/job/report.h"

#define FIELD(name) offsetof(struct sb_bench, name)

enum { DEFAULT_REPEAT = 10 };

const struct sb_option sb_bench_options[] = {
    {"shape", SB_SHAPE, FIELD(shape), "N,N,...",
     .help = "The shape of the data. Default: the command's standard size, which is smaller on the "
             "CPU."},
    {"repeat", SB_INTEGER, FIELD(repeat), "N", .least = 1, .most = 1000000,
     .help = "Timed runs, after one that is checked. Default: 10."},
    {"json", SB_FLAG, FIELD(json), .help = "Print one JSON object."},
    {"io", SB_TEXT, FIELD(io), "DIR",
     .help = "Also time writing and reading the data, as a file in DIR that is then removed."},
    {"size", SB_SHAPE, FIELD(size), "K[,KX]",
     .help = "For blur and deblur: a kernel. Default: 31."},
    {"grid", SB_SHAPE, FIELD(grid), "GY,GX", .help = "For them too: the nodes. Default: 8,8."},
    {"molecules", SB_TEXT, FIELD(molecules), "FILE",
     .help = "For lingo: compare these with themselves, in place of random ones."},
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
    return job->resources.device->is_host ? job->host_bytes : job->device_bytes;
}

static void print_json(const struct sb_job *job, const struct sb_bench *bench, struct spread time,
                       double exchange_ms)
{
    printf("{\"command\": \"%s\", \"shape\": [", job->step->command->name);
    for (int axis = 0; axis < bench->shape.axes; axis++)
        printf("%s%" PRId64, axis ? ", " : "", bench->shape.length[axis]);
    printf("], \"nodes\": %d, \"ranks\": %d, \"device\": \"%s\", \"transport\": \"%s\", ",
           sb_world()->nodes, sb_world()->ranks, sb_device_kind_name(job->resources.device),
           job->transport);
    printf("\"median_ms\": %.6g, \"min_ms\": %.6g, \"max_ms\": %.6g, \"exchange_ms\": %.6g, ",
           time.median, time.least, time.most, exchange_ms);
    printf(bench->error < 0 ? "\"error\": null" : "\"error\": %.3g", bench->error);
    printf(", \"peak_bytes\": %" PRId64, peak_bytes(job));
    if (bench->rate.key)
        printf(", \"%s\": %.6g", bench->rate.key, 1e3 * bench->rate.work / time.median);
    if (bench->io)
        printf(", \"write_ms\": %.6g, \"read_ms\": %.6g", 1e3 * bench->write_seconds,
               1e3 * bench->read_seconds);
    printf("}\n");
}

static void print_text(const struct sb_job *job, const struct sb_bench *bench, struct spread time,
                       double exchange_ms)
{
    printf("%s: %s on %s\n", job->step->command->name, sb_shape_text(&bench->shape).text,
           sb_machine_text(job).text);
    printf("  layout   %s\n", job->arrangement.text);
    printf("  time     median %.3f ms, from %.3f to %.3f in %s; exchanging %.3f\n", time.median,
           time.least, time.most, sb_count_text(bench->repeat, "run").text, exchange_ms);
    if (bench->rate.key)
        printf("  speed    %.3g %s\n", 1e3 * bench->rate.work / time.median, bench->rate.unit);
    printf(bench->error < 0 ? "  error    not checked\n" : "  error    %.2g\n", bench->error);
    printf("  memory   per rank %s\n", sb_bytes_text(peak_bytes(job)).text);
    if (bench->io)
        printf("  file     writing %.1f ms, reading %.1f ms\n", 1e3 * bench->write_seconds,
               1e3 * bench->read_seconds);
}

static void refuse_idle_options(const char *command, const struct sb_bench *bench)
{
    if ((bench->size.axes || bench->grid.axes) && !strstr(command, "blur"))
        sb_refuse("%s: is only for the benchmarks of blur and deblur",
                  bench->size.axes ? "--size" : "--grid");
    if ((bench->molecules || bench->save_molecules) && strcmp(command, "lingo") != 0)
        sb_refuse("%s: is only for the benchmark of lingo",
                  bench->molecules ? "--molecules" : "--save-molecules");
}

void sb_run_bench(struct sb_job *job, struct sb_bench *bench)
{
    if (!job->step->command->bench)
        sb_refuse("bench: %s computes nothing that could be timed", job->step->command->name);
    refuse_idle_options(job->step->command->name, bench);
    if (!bench->repeat)
        bench->repeat = DEFAULT_REPEAT;
    bench->seconds = sb_allocate(2 * bench->repeat * (int64_t)sizeof(double));
    bench->exchange_seconds = bench->seconds + bench->repeat;
    sb_job_own(job, bench->seconds, free);

    bench->error = -1;
    job->step->command->bench(job, bench);

    struct spread time = in_milliseconds(bench->seconds, bench->repeat);
    double exchange_ms = in_milliseconds(bench->exchange_seconds, bench->repeat).median;
    if (sb_world()->rank == 0)
        (bench->json ? print_json : print_text)(job, bench, time, exchange_ms);
}
