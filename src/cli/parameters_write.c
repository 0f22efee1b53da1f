#include "src/cli/parameters.h"

#include <stdlib.h>
#include <yaml.h>

#include "src/base/error.h"
#include "src/cli/command.h"

/* Users' text is quoted, or a file called "1e3" or "no" would come back as something else. */
static int add_scalar(yaml_document_t *document, const char *text, bool quoted)
{
    int node = yaml_document_add_scalar(document, NULL, (const yaml_char_t *)text, -1,
                                        quoted ? YAML_DOUBLE_QUOTED_SCALAR_STYLE
                                               : YAML_PLAIN_SCALAR_STYLE);
    if (!node)
        sb_refuse("%s: the name is not UTF-8, so the output cannot record it; use another", text);
    return node;
}

static void add_pair(yaml_document_t *document, int mapping, const char *key, int value)
{
    yaml_document_append_mapping_pair(document, mapping, add_scalar(document, key, false), value);
}

static int add_inputs(yaml_document_t *document, const struct sb_step *step)
{
    if (step->input_count == 1)
        return add_scalar(document, step->inputs[0], true);
    int list = yaml_document_add_sequence(document, NULL, YAML_FLOW_SEQUENCE_STYLE);
    for (int i = 0; i < step->input_count; i++)
        yaml_document_append_sequence_item(document, list,
                                           add_scalar(document, step->inputs[i], true));
    return list;
}

static int add_step(yaml_document_t *document, const struct sb_step *step)
{
    int mapping = yaml_document_add_mapping(document, NULL, YAML_BLOCK_MAPPING_STYLE);
    add_pair(document, mapping, "command", add_scalar(document, step->command->name, false));
    if (step->input_count > 0)
        add_pair(document, mapping, "input", add_inputs(document, step));

    for (int i = 0; i < step->settings.count; i++) {
        const struct sb_option *option = step->settings.entries[i].option;
        char *value = option->unstored ? NULL : sb_setting_text(&step->settings.entries[i]);
        bool quoted = sb_takes_text(option);
        if (value)
            add_pair(document, mapping, option->name, add_scalar(document, value, quoted));
        free(value);
    }
    if (step->common.temporary)
        add_pair(document, mapping, "temporary", add_scalar(document, "true", false));
    return mapping;
}

static void build_document(yaml_document_t *document, const struct sb_step *const *steps, int count)
{
    yaml_document_initialize(document, NULL, NULL, NULL, 1, 1);
    if (count == 1) {
        add_step(document, steps[0]);
        return;
    }
    int list = yaml_document_add_sequence(document, NULL, YAML_BLOCK_SEQUENCE_STYLE);
    for (int i = 0; i < count; i++)
        yaml_document_append_sequence_item(document, list, add_step(document, steps[i]));
}

char *sb_write_parameters(const struct sb_step *const *steps, int count)
{
    yaml_document_t document;
    build_document(&document, steps, count);

    char *text = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&text, &length);
    yaml_emitter_t emitter;
    if (!stream || !yaml_emitter_initialize(&emitter))
        sb_fault("out of host memory");
    yaml_emitter_set_output_file(&emitter, stream);
    yaml_emitter_set_unicode(&emitter, 1);
    yaml_emitter_set_width(&emitter, -1);
    if (!yaml_emitter_dump(&emitter, &document) || !yaml_emitter_close(&emitter))
        sb_fault("the parameters cannot be recorded: %s", emitter.problem);
    yaml_emitter_delete(&emitter);
    fclose(stream);
    return text;
}
