/* Starts MPI, finds what was asked for, and runs it. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/error.h"
#include "src/base/node.h"
#include "src/base/stop.h"
#include "src/base/world.h"
#include "src/bench/bench.h"
#include "src/bench/sizing.h"
#include "src/cli/arguments.h"
#include "src/cli/command.h"
#include "src/cli/help.h"
#include "src/cli/parameters.h"
#include "src/cli/precheck.h"
#include "src/commands/table.h"
#include "src/io/array_file.h"
#include "src/run/chain.h"

static bool speaks(void)
{
    return sb_world()->rank == 0;
}

static void help(const char *topic)
{
    if (speaks())
        sb_print_help(topic, sb_subjects, sb_bench_options);
    sb_agree();
}

static bool asks_for_help(const char *word)
{
    return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

/* In this and the next three, argv[0] is the word that chose the function. */
static void run_command(int argc, char **argv)
{
    struct sb_step *step =
        sb_step_create(sb_find_command(sb_subjects, argv[0], NULL), argv[0], true);
    step->is_typed = true;
    struct sb_arguments arguments = sb_parse_arguments(argc, argv, &step->settings);
    if (arguments.help) {
        help(argv[0]);
    } else {
        sb_apply_arguments(&arguments, &step->settings);
        for (int i = 0; i < arguments.count; i++) {
            if (!arguments.list[i].option)
                sb_step_add_input(step, arguments.list[i].value);
        }
        sb_run_steps(step);
    }
    free(arguments.list);
    sb_steps_destroy(step);
}

static bool reaches(const char *name, struct sb_step *step)
{
    const struct sb_setting *setting = sb_settings_find(&step->settings, name);
    return setting && !setting->option->is_set_in_file;
}

static void apply_to_step(const struct sb_arguments *arguments, struct sb_step *first,
                          struct sb_step *step)
{
    for (int i = 0; i < arguments->count; i++) {
        const struct sb_option *option = arguments->list[i].option;
        if (option && reaches(option->name, step) &&
            !(option->describes_input && sb_follows_on(first, step)))
            sb_apply_arguments(&(struct sb_arguments){.list = &arguments->list[i], .count = 1},
                               &step->settings);
    }
}

static bool is_given_anywhere(struct sb_step *first, const char *name)
{
    for (struct sb_step *step = first; step; step = step->next) {
        const struct sb_setting *setting = sb_settings_find(&step->settings, name);
        if (setting && setting->given)
            return true;
    }
    return false;
}

static void apply_to_steps(const struct sb_arguments *arguments, struct sb_step *first)
{
    for (int i = 0; i < arguments->count; i++) {
        const struct sb_option *option = arguments->list[i].option;
        const char *name = option && option != sb_variable_options ? option->name : NULL;
        bool used = !name;
        const struct sb_step *passed_over = NULL;
        for (struct sb_step *step = first; step && !used; step = step->next) {
            used = reaches(name, step);
            passed_over = sb_settings_find(&step->settings, name) ? step : passed_over;
        }
        if (!used && passed_over)
            sb_refuse("--%s: does not reach %s from the command line of run; set it in the file, "
                      "in the step that needs it",
                      name, passed_over->command->name);
        if (!used)
            sb_refuse("--%s: no step of this file has that option", name);
        if (name && first->next && (strcmp(name, "output") == 0 || strcmp(name, "select") == 0))
            sb_refuse("--%s: cannot apply to several steps; set it in the file, for each", name);
    }
    for (struct sb_step *step = first; step; step = step->next)
        apply_to_step(arguments, first, step);
    for (int i = 0; i < arguments->count; i++) {
        const struct sb_option *option = arguments->list[i].option;
        if (option && option->describes_input && !is_given_anywhere(first, option->name))
            sb_refuse("--%s: is for an input that no earlier step makes; set it in the file, for "
                      "the step that needs it",
                      option->name);
    }
}

static void run_file(int argc, char **argv)
{
    struct sb_settings known = {0};
    sb_settings_add(&known, sb_variable_options, NULL);
    sb_settings_add(&known, sb_file_options, NULL);
    sb_settings_add(&known, sb_device_options, NULL);
    for (const struct sb_subject *subject = sb_subjects; subject->name; subject++) {
        for (const struct sb_command *const *command = subject->commands; *command; command++)
            sb_settings_add(&known, (*command)->options, NULL);
    }

    struct sb_arguments arguments = sb_parse_arguments(argc, argv, &known);
    if (arguments.help) {
        help("run");
    } else {
        const char *path = sb_only_operand(&arguments, "run", "parameter file");
        struct sb_variables variables = sb_read_variables(&arguments);
        struct sb_step *first = sb_read_parameters(path, sb_subjects, &arguments, &variables);
        apply_to_steps(&arguments, first);
        sb_protect_file(first, path);
        sb_end_variables(&variables, path);
        sb_run_steps(first);
        sb_steps_destroy(first);
    }
    free(arguments.list);
}

static void run_info(int argc, char **argv)
{
    struct sb_settings none = {0};
    struct sb_arguments arguments = sb_parse_arguments(argc, argv, &none);
    if (arguments.help)
        help("info");
    else if (speaks())
        sb_describe_array_file(sb_only_operand(&arguments, "info", "input"), stdout);
    sb_agree();
    free(arguments.list);
}

static void size_bench(const struct sb_command *command, const struct sb_arguments *arguments,
                       const struct sb_bench *bench)
{
    struct sb_step *step = sb_step_create(command, "bench", true);
    sb_apply_arguments(arguments, &step->settings);
    sb_size_bench(step, bench);
    sb_steps_destroy(step);
}

static void run_bench(int argc, char **argv)
{
    if (argc > 1 && asks_for_help(argv[1])) {
        help("bench");
        return;
    }
    if (argc < 2 || argv[1][0] == '-')
        sb_refuse("bench: needs a command first, as in 'splitbox bench fft'");

    sb_catch_stop_signals(false);
    struct sb_bench bench = {0};
    struct sb_step *step =
        sb_step_create(sb_find_command(sb_subjects, argv[1], "bench"), "bench", false);
    /* A benchmark makes the second field of power itself, so its --cross is a flag. */
    if (sb_settings_find(&step->settings, "cross"))
        sb_settings_remove(&step->settings, "cross");
    sb_settings_add(&step->settings, sb_bench_options, &bench);
    struct sb_arguments arguments = sb_parse_arguments(argc, argv, &step->settings);
    if (arguments.help) {
        help("bench");
    } else {
        sb_only_operand(&arguments, "bench", "command");
        sb_apply_arguments(&arguments, &step->settings);
        sb_check_bench(step);
        sb_check_bench_options(step->command->name, &bench);
        if (bench.dry_run) {
            size_bench(step->command, &arguments, &bench);
        } else {
            struct sb_job *job = sb_job_start(step);
            sb_run_bench(job, &bench);
            sb_job_finish(job);
        }
    }
    free(arguments.list);
    sb_steps_destroy(step);
}

static void dispatch(int argc, char **argv)
{
    if (argc == 0)
        sb_refuse("needs a command; 'splitbox help' lists them");
    const char *word = argv[0];
    if (strcmp(word, "help") == 0 || asks_for_help(word)) {
        help(argc > 1 && argv[1][0] != '-' ? argv[1] : NULL);
    } else if (strcmp(word, "--version") == 0) {
        if (speaks())
            sb_print_version();
    } else if (word[0] == '-') {
        sb_refuse("%s: the command comes first, then its options; see 'splitbox help'", word);
    } else if (strcmp(word, "run") == 0) {
        run_file(argc, argv);
    } else if (strcmp(word, "info") == 0) {
        run_info(argc, argv);
    } else if (strcmp(word, "bench") == 0) {
        run_bench(argc, argv);
    } else {
        run_command(argc, argv);
    }
}

int main(int argc, char **argv)
{
    sb_catch_stop_signals(true);
    sb_world_start(sb_abandon_steps);
    /* Again: MPI may have loaded a library that takes them over, as LLVM does behind OpenCL. */
    sb_catch_stop_signals(true);
    sb_share_cores();
    /* A limit on file sizes then shows as an error that can be explained. */
    signal(SIGXFSZ, SIG_IGN);
    dispatch(argc - 1, argv + 1);
    sb_world_stop();
    return 0;
}
