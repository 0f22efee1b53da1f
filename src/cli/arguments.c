#include "src/cli/arguments.h"

#include <getopt.h>
#include <string.h>

#include "src/base/allocation.h"
#include "src/base/error.h"
#include "src/cli/nearest.h"
#include "src/cli/step.h"

/* What getopt_long() returns, besides letters. */
enum { OPERAND = 1, LONG_OPTION = 256 };

struct grammar {
    struct option names[SB_MOST_OPTIONS + 2];
    struct sb_text letters;
};

static void build_grammar(struct grammar *grammar, const struct sb_settings *known)
{
    /* Operands come in their place, and a missing value is told from an unknown option. */
    *grammar = (struct grammar){.letters = {"-:h"}};
    for (int i = 0; i < known->count; i++) {
        const struct sb_option *option = known->entries[i].option;
        int takes = option->type == SB_FLAG ? optional_argument : required_argument;
        grammar->names[i] = (struct option){option->name, takes, NULL, LONG_OPTION};
        if (option->letter)
            sb_append(&grammar->letters, "%c:", option->letter);
    }
    grammar->names[known->count] = (struct option){"help", no_argument, NULL, 'h'};
}

/* The option that a word names. getopt_long() alone would take an abbreviation, which a later
 * release might make ambiguous. */
static const struct sb_option *option_in(const char *word, int letter, struct sb_settings *known)
{
    bool is_long = strncmp(word, "--", 2) == 0;
    const char *start = word + strspn(word, "-");
    struct sb_text name = {""};
    sb_append(&name, "%.*s", (int)strcspn(start, "="), start);

    const struct sb_setting *setting = sb_settings_find(known, name.text);
    if (setting && is_long && start == word + 2)
        return setting->option;
    /* "-overwrite" is a slip, not an output called "verwrite". */
    for (int i = 0; !is_long && !setting && i < known->count; i++) {
        if (known->entries[i].option->letter == letter)
            return known->entries[i].option;
    }
    if (!setting && sb_is_file_option(name.text))
        sb_refuse("--%s: does not apply to this command; leave it out", name.text);
    struct sb_nearest nearest = {.typed = name.text};
    sb_consider_options(&nearest, known);
    sb_consider(&nearest, "help");
    sb_refuse("%.*s: unknown option%s", (int)strcspn(word, "="), word,
              sb_suggestion(&nearest, "--", "").text);
}

struct sb_arguments sb_parse_arguments(int argc, char **argv, struct sb_settings *known)
{
    struct grammar grammar;
    build_grammar(&grammar, known);
    struct sb_arguments arguments = {.list = sb_allocate(argc * (int64_t)sizeof *arguments.list)};

    optind = 0;
    for (int word = 1, found;
         (found = getopt_long(argc, argv, grammar.letters.text, grammar.names, NULL)) != -1;
         word = optind) {
        if (strcmp(argv[word], "-h") == 0 || strcmp(argv[word], "--help") == 0) {
            arguments.help = true;
            continue;
        }
        struct sb_argument argument = {.value = optarg};
        if (found != OPERAND) {
            argument.option = option_in(argv[word], found == ':' ? optopt : found, known);
            bool swallowed_an_option = optarg && optind > word + 1 && strncmp(optarg, "--", 2) == 0;
            if (found == ':' || swallowed_an_option)
                sb_refuse("%s: needs a value", argv[word]);
            argument.value = optarg ? optarg : "true";
        }
        arguments.list[arguments.count++] = argument;
    }
    for (int word = optind; word < argc; word++)
        arguments.list[arguments.count++] = (struct sb_argument){.value = argv[word]};
    return arguments;
}

void sb_apply_arguments(const struct sb_arguments *arguments, struct sb_settings *settings)
{
    for (int i = 0; i < arguments->count; i++) {
        const struct sb_argument *argument = &arguments->list[i];
        struct sb_setting *setting =
            argument->option ? sb_settings_find(settings, argument->option->name) : NULL;
        if (setting) {
            struct sb_text origin = {"--"};
            sb_append(&origin, "%s", argument->option->name);
            sb_setting_parse(setting, argument->value, origin.text);
        }
    }
}

const char *sb_only_operand(const struct sb_arguments *arguments, const char *command,
                            const char *what)
{
    const char *operand = NULL;
    for (int i = 0; i < arguments->count; i++) {
        if (arguments->list[i].option)
            continue;
        if (operand)
            sb_refuse("%s: takes one %s, and was given both '%s' and '%s'", command, what, operand,
                      arguments->list[i].value);
        operand = arguments->list[i].value;
    }
    if (!operand)
        sb_refuse("%s: needs one %s; see 'splitbox help %s'", command, what, command);
    return operand;
}
