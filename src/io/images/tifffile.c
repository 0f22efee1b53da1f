/* tifffile describes an array in JSON: {"shape": [9, 2, 4, 5], "axes": "TCYX", "truncated": true}
 */
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/allocation.h"
#include "src/base/error.h"
#include "src/io/images/description.h"

struct array {
    struct sb_shape shape;
    char letters[SB_MAX_AXES + 1];
    bool is_truncated; /* All directories but the first are left out. */
    bool is_damaged;
};

/* Python writes these among the user's own metadata, although they are not JSON. */
static void blank_out(char *json, const char *word)
{
    for (char *at = json; (at = strstr(at, word));) {
        memset(at, ' ', strlen(word));
        *at = '0';
    }
}

static struct array read_array(const char *description)
{
    char *json = sb_format("%s", description);
    blank_out(json, "NaN");
    blank_out(json, "Infinity");
    json_t *root =
        json_loads(json, JSON_DECODE_INT_AS_REAL | JSON_DISABLE_EOF_CHECK | JSON_ALLOW_NUL, NULL);
    free(json);

    struct array array = {.is_truncated = json_is_true(json_object_get(root, "truncated")),
                          .is_damaged = !root && strstr(description, "\"shape\"")};
    const json_t *shape = json_object_get(root, "shape");
    array.shape.axes = (int)sb_min((int64_t)json_array_size(shape), SB_MAX_AXES - 1);
    for (int axis = 0; axis < array.shape.axes; axis++) {
        double length = json_number_value(json_array_get(shape, axis));
        array.shape.length[axis] = length > 0 && length <= SB_MAX_ELEMENTS ? (int64_t)length : 0;
    }
    const char *letters = json_string_value(json_object_get(root, "axes"));
    snprintf(array.letters, SB_MAX_AXES, "%s", letters ? letters : "");
    json_decref(root);
    return array;
}

/* Whether every `period` pages start an array of the same shape and axes as the first. */
static bool is_repeated(const struct sb_page_run *file, const struct array *first, int64_t period)
{
    bool is_alike = file->pages % period == 0;
    for (int64_t page = period; file->scan && is_alike && page < file->pages; page += period) {
        struct sb_tiff_texts texts = sb_read_tiff_texts(file->scan, file->list[page]);
        struct array later = read_array(texts.description);
        sb_free_tiff_texts(&texts);
        is_alike = strcmp(later.letters, first->letters) == 0 &&
                   memcmp(later.shape.length, first->shape.length, sizeof later.shape.length) == 0;
    }
    return is_alike;
}

/* Arrays that are appended one by one lie along a new first axis. */
static void repeat(struct array *array, int64_t times)
{
    memmove(array->shape.length + 1, array->shape.length, array->shape.axes++ * sizeof(int64_t));
    memmove(array->letters + 1, array->letters, SB_MAX_AXES);
    array->shape.length[0] = times;
    array->letters[0] = 'T';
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

/* Whether all the axes that count the frames are called T or Z. */
static bool names_frames(const struct array *array, const struct sb_hyperstack *stack)
{
    bool is_named = (int)strlen(array->letters) == array->shape.axes;
    for (const char *axis = "TZ"; is_named && *axis; axis++) {
        const char *letter = strchr(array->letters, *axis);
        is_named = sb_hyperstack_length(stack, *axis) ==
                   (letter ? array->shape.length[letter - array->letters] : 1);
    }
    return is_named;
}

struct sb_hyperstack sb_parse_tifffile(const struct sb_page_run *file)
{
    struct array array = read_array(file->description);
    int64_t size = sb_shape_size(&array.shape);
    int64_t in_page = file->page.height * file->page.width * file->page.samples;
    bool is_whole = size > 0 && size <= SB_MAX_ELEMENTS && size % in_page == 0;
    if (array.is_truncated && (file->pages > 1 || !is_whole))
        sb_refuse("%s: the shape in its description does not suit its pages", file->path);
    int64_t planes = array.is_truncated ? size / in_page : file->pages;
    bool has_channels = is_whole && strchr(array.letters, 'C') && size > in_page;
    int64_t described = is_whole ? size / in_page : 0;
    if (has_channels && planes > described && is_repeated(file, &array, described))
        repeat(&array, planes / described);
    if (is_whole && sb_shape_size(&array.shape) / in_page == planes) {
        struct sb_hyperstack stack = arrange(&array, planes);
        stack.names_frames = names_frames(&array, &stack);
        return stack;
    }

    struct sb_hyperstack stack = sb_plain_stack("TIFF", planes);
    stack.declared_planes = described > planes ? described : 0;
    if (has_channels || array.is_damaged)
        stack.warning =
            sb_format("has a description by tifffile that %s; each page is read as a frame",
                      has_channels ? "has channels but does not suit its pages" : "is damaged");
    else if (described > 1 && planes > described)
        stack.warning = sb_format("holds several arrays by tifffile, the first of %s; they are "
                                  "joined, and --select takes one",
                                  sb_count_text(described, "frame").text);
    return stack;
}
