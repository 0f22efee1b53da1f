#include "src/base/allocation.h"
#include "src/cli/parameters.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <yaml.h>

#include "src/base/error.h"
#include "src/base/world.h"
#include "src/cli/command.h"
#include "src/cli/nearest.h"

enum {
    LARGEST_FILE = SB_MIB,
    DEEPEST_NESTING = 3, /* Steps, a step, a list. */
    MOST_STEPS = 1000,
    LONGEST_VALUE = 32 * SB_KIB,
};

struct source {
    const struct sb_subject *subjects;
    const struct sb_arguments *arguments; /* Those of the command line. */
    bool is_first_step;
    struct sb_variables *variables;
    char *value;          /* The latest, with its variables replaced. */
    struct sb_text unset; /* A variable that is not set, if the present key's value has one. */
    const char *path;
    unsigned char *bytes;
    int length;
    yaml_document_t document;
};

/* Rank 0 alone reads, so that all ranks see the same text, and a pipe works. */
static void read_bytes(struct source *source)
{
    source->bytes = sb_allocate(LARGEST_FILE + 1);
    if (sb_world()->rank == 0) {
        FILE *file = fopen(source->path, "rb");
        if (file)
            source->length = (int)fread(source->bytes, 1, LARGEST_FILE + 1, file);
        if (!file || ferror(file))
            sb_refuse("%s: %s", source->path, strerror(errno));
        fclose(file);
        if (source->length > LARGEST_FILE)
            sb_refuse("%s: is larger than 1 MiB, the limit for a parameter file", source->path);
    }
    sb_agree();
    sb_broadcast(&source->length, sizeof source->length);
    sb_broadcast(source->bytes, source->length);
}

static struct sb_text place(const struct source *source, yaml_mark_t mark)
{
    struct sb_text text = {""};
    sb_append(&text, "%s, line %zu", source->path, mark.line + 1);
    return text;
}

static void start_parser(yaml_parser_t *parser, const struct source *source)
{
    if (!yaml_parser_initialize(parser))
        sb_fault("out of host memory");
    yaml_parser_set_input_string(parser, source->bytes, source->length);
}

static SB_NORETURN void refuse_syntax(const struct source *source, const yaml_parser_t *parser)
{
    if (parser->error == YAML_READER_ERROR)
        sb_refuse("%s: is not UTF-8 text: %s at byte %zu", source->path, parser->problem,
                  parser->problem_offset);
    bool has_variables = memmem(source->bytes, source->length, "${", 2) != NULL;
    sb_refuse("%s: is not valid YAML: %s%s", place(source, parser->problem_mark).text,
              parser->problem,
              has_variables ? "; between { } or [ ], a value with ${NAME} needs quotes" : "");
}

/* Done before loading, which takes quadratic time over deep nesting and sees one document only. */
static void check_outline(const struct source *source)
{
    yaml_parser_t parser;
    start_parser(&parser, source);
    int depth = 0, documents = 0;
    for (yaml_event_type_t type = YAML_NO_EVENT; type != YAML_STREAM_END_EVENT;) {
        yaml_event_t event;
        if (!yaml_parser_parse(&parser, &event))
            refuse_syntax(source, &parser);
        type = event.type;
        bool opens = type == YAML_SEQUENCE_START_EVENT || type == YAML_MAPPING_START_EVENT;
        bool has_text = type == YAML_SCALAR_EVENT && event.data.scalar.length > 0;
        depth += opens - (type == YAML_SEQUENCE_END_EVENT || type == YAML_MAPPING_END_EVENT);
        documents += type == YAML_DOCUMENT_START_EVENT;
        if (depth > DEEPEST_NESTING)
            sb_refuse("%s: is nested too deeply", place(source, event.start_mark).text);
        if (documents > 1 && (opens || has_text))
            sb_refuse("%s: a second YAML document; write several steps as one list",
                      place(source, event.start_mark).text);
        yaml_event_delete(&event);
    }
    yaml_parser_delete(&parser);
}

static yaml_node_t *node_at(struct source *source, int index)
{
    return yaml_document_get_node(&source->document, index);
}

static const char *scalar(const yaml_node_t *node, const char *origin)
{
    if (node->type != YAML_SCALAR_NODE)
        sb_refuse("%s: must be a single value", origin);
    const char *text = (const char *)node->data.scalar.value;
    if (node->data.scalar.length > LONGEST_VALUE || strlen(text) != node->data.scalar.length)
        sb_refuse("%s: is longer than 32 KiB or has a NUL character", origin);
    bool is_null = !*text || strcmp(text, "~") == 0 || strcasecmp(text, "null") == 0;
    if (is_null && node->data.scalar.style == YAML_PLAIN_SCALAR_STYLE)
        sb_refuse("%s: needs a value", origin);
    return text;
}

/* A scalar with its variables replaced. It is valid until the next call. */
static const char *value_text(struct source *source, const yaml_node_t *node, const char *origin)
{
    free(source->value);
    source->value = sb_replace_variables(source->variables, scalar(node, origin), LONGEST_VALUE,
                                         &source->unset);
    if (strlen(source->value) > LONGEST_VALUE)
        sb_refuse("%s: is longer than 32 KiB with the values of --set", origin);
    return source->value;
}

/* A key with "-" for "_". */
static struct sb_text key_name(struct source *source, const yaml_node_pair_t *pair)
{
    const yaml_node_t *key = node_at(source, pair->key);
    struct sb_text name = {""};
    sb_append(&name, "%s", scalar(key, place(source, key->start_mark).text));
    for (char *at = strchr(name.text, '_'); at; at = strchr(at, '_'))
        *at = '-';
    return name;
}

static struct sb_text key_origin(struct source *source, const yaml_node_pair_t *pair)
{
    const yaml_node_t *key = node_at(source, pair->key);
    struct sb_text origin = place(source, key->start_mark);
    sb_append(&origin, ": %s", (const char *)key->data.scalar.value);
    return origin;
}

/* A value is a scalar or a list of them. */
static int value_count(const yaml_node_t *value)
{
    if (value->type != YAML_SEQUENCE_NODE)
        return 1;
    return (int)(value->data.sequence.items.top - value->data.sequence.items.start);
}

static yaml_node_t *value_at(struct source *source, yaml_node_t *value, int index)
{
    bool is_list = value->type == YAML_SEQUENCE_NODE;
    return is_list ? node_at(source, value->data.sequence.items.start[index]) : value;
}

static void parse_value(const struct source *source, struct sb_setting *setting, const char *text,
                        const char *origin)
{
    struct sb_text place = {""};
    sb_append(&place, "%s", origin);
    if (*source->unset.text)
        sb_append(&place, ", where no --set gives ${%s}", source->unset.text);
    sb_setting_parse(setting, text, place.text);
}

static void set_option(struct source *source, struct sb_setting *setting, yaml_node_t *value,
                       const char *origin)
{
    if (value->type != YAML_SEQUENCE_NODE || !sb_takes_list(setting->option)) {
        parse_value(source, setting, value_text(source, value, origin), origin);
        return;
    }
    if (value_count(value) > SB_MOST_REALS)
        sb_refuse("%s: has more than %d values", origin, SB_MOST_REALS);
    char *list = NULL;
    for (int i = 0; i < value_count(value); i++)
        sb_extend_list(&list, value_text(source, value_at(source, value, i), origin));
    parse_value(source, setting, list ? list : "", origin);
    free(list);
}

/* Whether the command line is sure to replace this option's value in the present step. */
static bool is_overridden(const struct source *source, const struct sb_option *option)
{
    if (option->is_set_in_file || (option->describes_input && !source->is_first_step))
        return false;
    for (int i = 0; i < source->arguments->count; i++) {
        const struct sb_option *given = source->arguments->list[i].option;
        if (given && strcmp(given->name, option->name) == 0)
            return true;
    }
    return false;
}

static bool has_unset_variable(struct source *source, yaml_node_t *value, const char *origin)
{
    for (int i = 0; i < value_count(value); i++) {
        if (sb_has_unset_variable(source->variables, scalar(value_at(source, value, i), origin)))
            return true;
    }
    return false;
}

static void set_key(struct source *source, struct sb_step *step, const yaml_node_pair_t *pair)
{
    struct sb_text name = key_name(source, pair), origin = key_origin(source, pair);
    yaml_node_t *value = node_at(source, pair->value);
    struct sb_setting *setting = sb_settings_find(&step->settings, name.text);
    *source->unset.text = '\0';
    if (setting) {
        if (!is_overridden(source, setting->option) ||
            !has_unset_variable(source, value, origin.text))
            set_option(source, setting, value, origin.text);
    } else if (strcmp(name.text, "input") == 0) {
        for (int i = 0; i < value_count(value); i++)
            sb_step_add_input(step, value_text(source, value_at(source, value, i), origin.text));
    } else if (sb_is_file_option(name.text)) {
        sb_refuse("%s: does not apply to %s; leave it out", origin.text, step->command->name);
    } else if (strcmp(name.text, "command") != 0) {
        struct sb_nearest nearest = {.typed = name.text};
        sb_consider(&nearest, "input");
        sb_consider(&nearest, "command");
        sb_consider_options(&nearest, &step->settings);
        sb_refuse("%s: unknown key for %s%s", origin.text, step->command->name,
                  sb_suggestion(&nearest, "'", "'").text);
    }
}

static const struct sb_command *command_of(struct source *source, const yaml_node_t *mapping)
{
    const yaml_node_pair_t *pair = mapping->data.mapping.pairs.start;
    for (; pair < mapping->data.mapping.pairs.top; pair++) {
        struct sb_text name = key_name(source, pair), origin = key_origin(source, pair);
        if (strcmp(name.text, "command") == 0)
            return sb_find_command(source->subjects,
                                   value_text(source, node_at(source, pair->value), origin.text),
                                   origin.text);

        struct sb_nearest nearest = {.typed = name.text};
        sb_consider(&nearest, "command");
        if (sb_is_near(&nearest))
            sb_refuse("%s: unknown key; did you mean 'command'?", origin.text);
    }
    sb_refuse("%s: this step has no 'command', such as 'command: fft'",
              place(source, mapping->start_mark).text);
}

static struct sb_step *read_step(struct source *source, const yaml_node_t *mapping)
{
    struct sb_text origin = place(source, mapping->start_mark);
    if (mapping->type != YAML_MAPPING_NODE)
        sb_refuse("%s: a step is a mapping, with lines such as 'command: fft'", origin.text);
    struct sb_step *step = sb_step_create(command_of(source, mapping), origin.text, true);

    const yaml_node_pair_t *first = mapping->data.mapping.pairs.start;
    for (const yaml_node_pair_t *pair = first; pair < mapping->data.mapping.pairs.top; pair++) {
        for (const yaml_node_pair_t *earlier = first; earlier < pair; earlier++) {
            if (strcmp(key_name(source, earlier).text, key_name(source, pair).text) == 0)
                sb_refuse("%s: is given twice; a new step starts with '- '",
                          key_origin(source, pair).text);
        }
        set_key(source, step, pair);
    }
    return step;
}

struct sb_step *sb_read_parameters(const char *path, const struct sb_subject *subjects,
                                   const struct sb_arguments *arguments,
                                   struct sb_variables *variables)
{
    struct source source = {
        .path = path, .subjects = subjects, .arguments = arguments, .variables = variables};
    read_bytes(&source);
    check_outline(&source);
    yaml_parser_t parser;
    start_parser(&parser, &source);
    if (!yaml_parser_load(&parser, &source.document))
        refuse_syntax(&source, &parser);

    yaml_node_t *root = yaml_document_get_root_node(&source.document);
    int count = root ? value_count(root) : 0;
    if (count == 0)
        sb_refuse("%s: has no steps", path);
    if (count > MOST_STEPS)
        sb_refuse("%s: has %d steps, and the limit is %d", path, count, MOST_STEPS);
    struct sb_step *first = NULL, **link = &first;
    for (int i = 0; i < count; i++, link = &(*link)->next) {
        source.is_first_step = i == 0;
        *link = read_step(&source, value_at(&source, root, i));
    }

    yaml_document_delete(&source.document);
    yaml_parser_delete(&parser);
    free(source.bytes);
    free(source.value);
    return first;
}
