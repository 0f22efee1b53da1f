#include "src/run/report.h"

#include <omp.h>
#include <stdarg.h>
#include <string.h>

#include "src/base/world.h"
#include "src/cli/command.h"

struct sb_text sb_machine_text(const struct sb_job *job)
{
    const struct sb_device *device = job->resources.device;
    struct sb_text machine = {""};
    sb_append(&machine, "%s (%s), %s, transport %s", sb_device_kind_name(device),
              device->kind == SB_GPU ? device->name
                                     : sb_count_text(omp_get_max_threads(), "thread").text,
              sb_count_text(job->resources.ranks, "rank").text, job->transport);
    return machine;
}

void sb_list_array(struct sb_text *list, const char *name, const struct sb_shape *shape,
                   const char *type)
{
    sb_append(list, "%s%s, %s %s", *list->text ? "\n" : "", name, sb_shape_text(shape).text, type);
}

void sb_warn(struct sb_job *job, const char *format, ...)
{
    struct sb_text warning;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(warning.text, sizeof warning.text, format, arguments);
    va_end(arguments);
    if (!job->output)
        sb_append(&job->warnings, "splitbox: warning: %s\n", warning.text);
    else if (sb_world()->rank == 0)
        fprintf(stderr, "splitbox: warning: %s\n", warning.text);
}

static void print_lines(const char *label, const char *lines)
{
    for (; *lines; label = "") {
        int length = (int)strcspn(lines, "\n");
        printf("  %-8s %.*s\n", label, length, lines);
        lines += length + (lines[length] != '\0');
    }
}

static void print_job(const struct sb_job *job, const char *verb)
{
    printf("%s: %s %s\n", job->step->command->name, verb, sb_machine_text(job).text);
    print_lines("note", job->device_note.text);
    print_lines("note", job->resumed.text);
    print_lines("note", job->note.text);
    print_lines("input", job->inputs.text);
    struct sb_text outputs = job->outputs;
    sb_append(&outputs, strchr(outputs.text, '\n') ? "\n%s in all" : ", %s",
              sb_bytes_text(job->output_bytes).text);
    print_lines("output", outputs.text);
    print_lines("result", job->result.text);
    printf("  layout   %s\n", job->arrangement.text);
    printf("  memory   per rank ");
    if (!job->resources.device->is_host)
        printf("%s on the GPU%s, ", sb_bytes_text(job->device_bytes).text,
               job->resources.device->is_estimated ? " (work areas are estimates)" : "");
    printf("%s on the host\n", sb_bytes_text(job->host_bytes).text);
}

void sb_print_dry_run(const struct sb_job *job)
{
    print_job(job, "dry run for");
}

void sb_print_summary(const struct sb_job *job)
{
    double seconds[SB_ACTIVITIES];
    for (int activity = 0; activity < SB_ACTIVITIES; activity++)
        seconds[activity] = sb_most_of_all(job->seconds[activity]);
    if (sb_world()->rank != 0)
        return;
    print_job(job, "done on");
    printf("  seconds  reading %.3f, computing %.3f, exchanging %.3f, writing %.3f; %.3f in all\n",
           seconds[SB_READING], seconds[SB_COMPUTING], seconds[SB_EXCHANGING], seconds[SB_WRITING],
           sb_now() - job->started);
    fflush(stdout);
}
