/* tifffile describes an array in JSON: {"shape": [9, 2, 4, 5], "axes": "TCYX", "truncated": true}
 */
#include <stdlib.h>
#include <string.h>
#include <yaml.h>

#include "src/io/images/description.h"

struct array {
    struct sb_shape shape;
    char letters[SB_MAX_AXES + 1];
    bool is_truncated; /* All directories but the first are left out. */
};

static void take_value(struct array *array, const char *key, int depth, const char *value)
{
    if (depth == 2 && strcmp(key, "shape") == 0 && array->shape.axes < SB_MAX_AXES)
        array->shape.length[array->shape.axes++] = sb_max(0, strtoll(value, NULL, 10));
    if (depth == 1 && strcmp(key, "axes") == 0)
        snprintf(array->letters, sizeof array->letters, "%s", value);
    if (depth == 1 && strcmp(key, "truncated") == 0)
        array->is_truncated = strcmp(value, "true") == 0;
}

/* JSON is YAML. The user's own metadata is passed over, and so is all after a fault in it. */
static struct array read_array(const char *json)
{
    enum { DEEPEST = 64 };
    struct array array = {0};
    char key[16] = "";
    yaml_parser_t parser;
    yaml_parser_initialize(&parser);
    yaml_parser_set_input_string(&parser, (const unsigned char *)json, strlen(json));
    yaml_token_type_t last = YAML_NO_TOKEN;
    yaml_token_t token;
    for (int depth = 0;
         depth < DEEPEST && last != YAML_STREAM_END_TOKEN && yaml_parser_scan(&parser, &token);) {
        depth += token.type == YAML_FLOW_MAPPING_START_TOKEN ||
                 token.type == YAML_FLOW_SEQUENCE_START_TOKEN;
        depth -=
            token.type == YAML_FLOW_MAPPING_END_TOKEN || token.type == YAML_FLOW_SEQUENCE_END_TOKEN;
        if (token.type == YAML_SCALAR_TOKEN && last == YAML_KEY_TOKEN && depth == 1)
            snprintf(key, sizeof key, "%s", (const char *)token.data.scalar.value);
        else if (token.type == YAML_SCALAR_TOKEN)
            take_value(&array, key, depth, (const char *)token.data.scalar.value);
        last = token.type;
        yaml_token_delete(&token);
    }
    yaml_parser_delete(&parser);
    return array;
}

/* The leading axes that count the planes. Those after a channel's are one, as are those before. */
static struct sb_hyperstack arrange(const struct array *array, int64_t planes)
{
    int axes = 0;
    while (axes < array->shape.axes && sb_product(array->shape.length, axes) < planes)
        axes++;
    if (sb_product(array->shape.length, axes) != planes)
        return sb_plain_stack("TIFF", planes);

    const char *channel = memchr(array->letters, 'C', axes);
    const int64_t *lengths = array->shape.length;
    int c = channel ? (int)(channel - array->letters) : axes;
    int64_t layers = channel ? lengths[c] : 1;
    int first = 0;
    while (first < axes && (lengths[first] == 1 || first == c))
        first++;
    int64_t slow = first < axes ? lengths[first] : 1;
    char outer = array->letters[first] == 'Z' ? 'Z' : 'T', inner = outer == 'T' ? 'Z' : 'T';

    if (c < first)
        return (struct sb_hyperstack){
            "TIFF", {inner, outer, 'C'}, {planes / layers / slow, slow, layers}};
    int64_t before = sb_product(lengths, c), after = planes / layers / before;
    if (after == 1)
        return (struct sb_hyperstack){"TIFF", {'C', inner, outer}, {layers, before / slow, slow}};
    return (struct sb_hyperstack){"TIFF", {inner, 'C', outer}, {after, layers, before}};
}

struct sb_hyperstack sb_parse_tifffile(const struct sb_described *file)
{
    struct array array = read_array(file->description);
    int64_t size = sb_shape_size(&array.shape);
    int64_t in_page = file->page.height * file->page.width * file->page.samples;
    bool is_whole = size > 0 && size <= SB_MAX_ELEMENTS && size % in_page == 0;
    if (array.is_truncated && (file->pages > 1 || !is_whole))
        sb_refuse("%s: the shape in its description does not suit its pages", file->path);
    int64_t planes = array.is_truncated ? size / in_page : file->pages;
    /* Frames that are appended one by one keep the description of the first. */
    return is_whole && size / in_page == planes ? arrange(&array, planes)
                                                : sb_plain_stack("TIFF", planes);
}
