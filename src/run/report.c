#include "src/run/report.h"

#include <omp.h>
#include <stdarg.h>
#include <string.h>

#include "src/base/world.h"

struct sb_text sb_machine_text(const struct sb_resources *resources, const struct sb_report *report)
{
    const struct sb_device *device = resources->device;
    struct sb_text machine = {""};
    sb_append(&machine, "%s (%s), %s, transport %s", sb_device_kind_name(device),
              device->kind == SB_GPU ? device->name
                                     : sb_count_text(omp_get_max_threads(), "thread").text,
              sb_count_text(resources->ranks, "rank").text, report->transport.text);
    return machine;
}

void sb_list_array(struct sb_text *list, const char *name, const struct sb_shape *shape,
                   const char *type)
{
    sb_append(list, "%s%s, %s %s", *list->text ? "\n" : "", name, sb_shape_text(shape).text, type);
}

void sb_warn(struct sb_report *report, const char *format, ...)
{
    struct sb_text warning;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(warning.text, sizeof warning.text, format, arguments);
    va_end(arguments);
    if (!report->warns_at_once)
        sb_append(&report->warnings, "splitbox: warning: %s\n", warning.text);
    else if (sb_world()->rank == 0)
        fprintf(stderr, "splitbox: warning: %s\n", warning.text);
}

void sb_count_early_reading(struct sb_report *report, double started)
{
    if (report->working_since == 0)
        report->working_since = started;
    report->seconds[SB_READING] += sb_now() - started;
}

static void print_lines(const char *label, const char *lines)
{
    for (; *lines; label = "") {
        int length = (int)strcspn(lines, "\n");
        printf("  %-8s %.*s\n", label, length, lines);
        lines += length + (lines[length] != '\0');
    }
}

static void print_report(const struct sb_resources *resources, const struct sb_report *report,
                         const char *verb)
{
    printf("%s: %s %s\n", report->command, verb, sb_machine_text(resources, report).text);
    print_lines("note", report->device_note.text);
    print_lines("note", report->resumed.text);
    print_lines("note", report->note.text);
    print_lines("note", report->measured.text);
    print_lines("input", report->inputs.text);
    struct sb_text outputs = report->outputs;
    sb_append(&outputs, strchr(outputs.text, '\n') ? "\n%s in all" : ", %s",
              sb_bytes_text(report->output_bytes).text);
    print_lines("output", outputs.text);
    print_lines("held", report->holding.text);
    print_lines("result", report->result.text);
    printf("  layout   %s\n", report->arrangement.text);
    printf("  memory   per rank ");
    if (!resources->device->is_host)
        printf("%s on the GPU%s, ", sb_bytes_text(report->device_bytes).text,
               resources->device->is_estimated ? " (work areas are estimates)" : "");
    printf("%s on the host\n", sb_bytes_text(report->host_bytes).text);
}

void sb_print_dry_run(const struct sb_resources *resources, const struct sb_report *report)
{
    print_report(resources, report, "dry run for");
}

void sb_print_summary(const struct sb_resources *resources, const struct sb_report *report)
{
    double seconds[SB_ACTIVITIES];
    for (int activity = 0; activity < SB_ACTIVITIES; activity++)
        seconds[activity] = sb_most_of_all(report->seconds[activity]);
    if (sb_world()->rank != 0)
        return;
    print_report(resources, report, "done on");
    printf("  seconds  reading %.3f, computing %.3f, exchanging %.3f, writing %.3f; %.3f in all\n",
           seconds[SB_READING], seconds[SB_COMPUTING], seconds[SB_EXCHANGING], seconds[SB_WRITING],
           sb_now() - report->started);
    fflush(stdout);
}
