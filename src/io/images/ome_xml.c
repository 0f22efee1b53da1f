#include "src/io/images/ome_xml.h"

#include <ctype.h>
#include <expat.h>
#include <stdlib.h>

#include "src/base/allocation.h"
#include "src/io/base/units.h"

struct parsing {
    XML_Parser parser;
    struct sb_ome ome;
    char *name;              /* Of the last Image. */
    struct sb_ome_run *open; /* The run whose UUID is being read. */
    const char *damaged;     /* The name of a bad attribute. */
    bool is_done;
};

static const char BLANKS[] = " \t\r\n";

/* What follows the name of the OME element, or NULL. */
static const char *find_root(const char *text)
{
    for (const char *at = text; (at = strchr(at, '<'));) {
        size_t prefix = strcspn(++at, " \t\r\n<>:");
        at += at[prefix] == ':' ? prefix + 1 : 0;
        if (strncmp(at, "OME", 3) == 0 && at[3] && strchr(" \t\r\n>", at[3]))
            return at + 3;
    }
    return NULL;
}

/* The descriptions of tifffile and ImageJ may quote the OME-XML of the file that they came from. */
bool sb_is_ome(const char *description)
{
    return description[0] != '{' && strncmp(description, "ImageJ=", strlen("ImageJ=")) != 0 &&
           find_root(description);
}

char *sb_ome_uuid(const char *xml)
{
    const char *root = find_root(xml);
    const char *at = root ? memmem(root, strcspn(root, ">"), "UUID=", strlen("UUID=")) : NULL;
    if (!at)
        return NULL;
    at += strlen("UUID=");
    int length = *at ? (int)strcspn(++at, "\"'") : 0;
    return length > 0 ? sb_format("%.*s", length, at) : NULL;
}

static const char *attribute(const char **attributes, const char *name)
{
    while (*attributes && strcmp(*attributes, name) != 0)
        attributes += 2;
    return *attributes ? attributes[1] : NULL;
}

static void keep(char **place, const char *text)
{
    free(*place);
    *place = text ? sb_format("%s", text) : NULL;
}

static int64_t number(struct parsing *parsing, const char **attributes, const char *name,
                      int64_t fallback)
{
    const char *text = attribute(attributes, name);
    int64_t value = text ? strtoll(text, NULL, 10) : fallback;
    if (text && (value < 0 || value > INT32_MAX))
        parsing->damaged = name;
    return value;
}

static int axis_number(char letter)
{
    return letter == 'C' ? 0 : letter == 'Z' ? 1 : 2;
}

static struct sb_voxel find_voxel(const char **attributes)
{
    static const char *const sizes[] = {"PhysicalSizeZ", "PhysicalSizeY", "PhysicalSizeX"};
    static const char *const units[] = {"PhysicalSizeZUnit", "PhysicalSizeYUnit",
                                        "PhysicalSizeXUnit"};
    struct sb_voxel voxel = {0};
    for (int side = SB_ALONG_X; side >= SB_ALONG_Z; side--) {
        const char *size = attribute(attributes, sizes[side]);
        const char *unit = attribute(attributes, units[side]);
        char *end = NULL;
        double length = size ? strtod(size, &end) : 0;
        if (size && !end[strspn(end, BLANKS)])
            sb_set_side(&voxel, side, length, unit ? unit : "micrometer");
    }
    const char *step = attribute(attributes, "TimeIncrement");
    const char *unit = attribute(attributes, "TimeIncrementUnit");
    char *end = NULL;
    double interval = step ? strtod(step, &end) : 0;
    if (step && !end[strspn(end, BLANKS)])
        voxel.seconds = interval * sb_seconds_in(unit ? unit : "s");
    return voxel;
}

static void add_image(struct parsing *parsing, const char **attributes)
{
    static const char *const sizes[] = {"SizeC", "SizeZ", "SizeT"};
    struct sb_ome_image image = {
        sb_format("%s", parsing->name ? parsing->name : ""),
        number(parsing, attributes, "SizeY", 0),
        number(parsing, attributes, "SizeX", 0),
        {"OME-TIFF", .names_frames = true, .voxel = find_voxel(attributes)}};
    const char *order = attribute(attributes, "DimensionOrder");
    char *letters = image.stack.order;
    if (order && strncmp(order, "XY", 2) == 0)
        memcpy(letters, order + 2, strnlen(order + 2, 3));
    for (int i = 0; i < 3; i++) {
        const char *size = sizes[axis_number(letters[i])];
        image.stack.length[i] = number(parsing, attributes, size, 0);
        if (image.stack.length[i] == 0)
            parsing->damaged = size;
    }
    if (!strchr(letters, 'C') || !strchr(letters, 'Z') || !strchr(letters, 'T'))
        parsing->damaged = "DimensionOrder";
    if (!parsing->damaged && sb_product(image.stack.length, 3) > SB_MAX_ELEMENTS)
        parsing->damaged = "SizeT";

    struct sb_ome *ome = &parsing->ome;
    ome->images = sb_grow(ome->images, ome->image_count, sizeof image);
    ome->images[ome->image_count++] = image;
}

static void append_run(struct sb_ome_image *image, struct sb_ome_run run)
{
    image->runs = sb_grow(image->runs, image->run_count, sizeof run);
    image->runs[image->run_count++] = run;
}

static void add_run(struct parsing *parsing, struct sb_ome_image *image, const char **attributes)
{
    static const char *const firsts[] = {"FirstC", "FirstZ", "FirstT"};
    struct sb_ome_run run = {.page = number(parsing, attributes, "IFD", 0)};
    run.count = number(parsing, attributes, "NumPlanes", attribute(attributes, "IFD") ? 1 : -1);
    run.count = number(parsing, attributes, "PlaneCount", run.count);
    for (int i = 0; i < 3; i++) {
        const char *first = firsts[axis_number(image->stack.order[i])];
        run.first[i] = number(parsing, attributes, first, 0);
        if (run.first[i] >= image->stack.length[i])
            parsing->damaged = first;
    }
    append_run(image, run);
}

static void start_element(void *context, const char *name, const char **attributes)
{
    struct parsing *parsing = context;
    struct sb_ome *ome = &parsing->ome;
    struct sb_ome_image *image = ome->image_count ? &ome->images[ome->image_count - 1] : NULL;
    name = strchr(name, ':') ? strchr(name, ':') + 1 : name;
    parsing->open = NULL;
    if (strcmp(name, "BinaryOnly") == 0) {
        keep(&ome->companion, attribute(attributes, "MetadataFile"));
    } else if (strcmp(name, "Image") == 0) {
        keep(&parsing->name, attribute(attributes, "Name"));
    } else if (strcmp(name, "Pixels") == 0) {
        add_image(parsing, attributes);
    } else if (image && strcmp(name, "TiffData") == 0) {
        add_run(parsing, image, attributes);
    } else if (image && image->run_count > 0 && strcmp(name, "UUID") == 0) {
        parsing->open = &image->runs[image->run_count - 1];
        keep(&parsing->open->file, attribute(attributes, "FileName"));
    }
    /* The annotations follow the images. They are long, and often not well formed. */
    parsing->is_done = image && strcmp(name, "StructuredAnnotations") == 0;
    if (parsing->is_done || parsing->damaged)
        XML_StopParser(parsing->parser, false);
}

static void end_element(void *context, const char *name)
{
    struct parsing *parsing = context;
    name = strchr(name, ':') ? strchr(name, ':') + 1 : name;
    parsing->open = NULL;
    if (strcmp(name, "OME") == 0) {
        parsing->is_done = true;
        XML_StopParser(parsing->parser, false);
    }
}

static void take_text(void *context, const char *text, int length)
{
    struct sb_ome_run *run = ((struct parsing *)context)->open;
    while (length > 0 && strchr(BLANKS, text[length - 1]))
        length--;
    if (!run || length == 0)
        return;
    for (; strchr(BLANKS, *text); length--)
        text++;
    char *uuid = sb_format("%.256s%.*s", run->uuid ? run->uuid : "", length, text);
    free(run->uuid);
    run->uuid = uuid;
}

static enum XML_Error parse(struct parsing *parsing, const char *xml, const char *encoding)
{
    sb_free_ome(&parsing->ome);
    *parsing = (struct parsing){XML_ParserCreate(encoding)};
    XML_SetUserData(parsing->parser, parsing);
    XML_SetElementHandler(parsing->parser, start_element, end_element);
    XML_SetCharacterDataHandler(parsing->parser, take_text);
    XML_Parse(parsing->parser, xml, (int)strnlen(xml, INT32_MAX), true);
    enum XML_Error error = parsing->is_done ? XML_ERROR_NONE : XML_GetErrorCode(parsing->parser);
    XML_ParserFree(parsing->parser);
    free(parsing->name);
    return error;
}

static bool starts_a_reference(const char *text)
{
    static const char *const references[] = {"&amp;", "&lt;", "&gt;", "&quot;", "&apos;", "&#"};
    for (int i = 0; i < SB_LENGTH(references); i++) {
        if (strncmp(text, references[i], strlen(references[i])) == 0)
            return true;
    }
    return false;
}

/* Programs paste names into the XML as they are, with ampersands and control characters. The
 * result is to be freed. */
static char *escape_strays(const char *xml)
{
    int64_t bytes = 1;
    for (const char *at = xml; *at; at++)
        bytes += *at == '&' ? (int64_t)strlen("&amp;") : 1;
    char *escaped = sb_allocate(bytes), *to = escaped;
    for (const char *at = xml; *at; at++) {
        if (*at == '&' && !starts_a_reference(at))
            to = stpcpy(to, "&amp;");
        else
            *to++ = (char)(iscntrl((unsigned char)*at) ? ' ' : *at);
    }
    return escaped;
}

struct sb_ome sb_parse_ome(const char *xml)
{
    struct parsing parsing = {0};
    char *escaped = escape_strays(xml + strcspn(xml, "<"));
    enum XML_Error error = parse(&parsing, escaped, "UTF-8");
    /* Microscopes on Windows write the micro sign as one byte, whatever they declare. */
    if (error == XML_ERROR_INVALID_TOKEN)
        error = parse(&parsing, escaped, "ISO-8859-1");
    free(escaped);
    if (parsing.damaged || error != XML_ERROR_NONE) {
        sb_free_ome(&parsing.ome);
        return (struct sb_ome){parsing.damaged ? sb_format("at %s", parsing.damaged)
                                               : sb_format("(%s)", XML_ErrorString(error))};
    }

    /* Without TiffData, the planes of one image after another are on the pages in order. */
    struct sb_ome *ome = &parsing.ome;
    for (int64_t i = 0, page = 0; i < ome->image_count; i++) {
        if (ome->images[i].run_count == 0)
            append_run(&ome->images[i], (struct sb_ome_run){.page = page, .count = -1});
        page = sb_min(INT32_MAX, page + sb_product(ome->images[i].stack.length, 3));
    }
    return *ome;
}

void sb_free_ome(struct sb_ome *ome)
{
    for (int64_t i = 0; i < ome->image_count; i++) {
        struct sb_ome_image *image = &ome->images[i];
        for (int64_t j = 0; j < image->run_count; j++) {
            free(image->runs[j].file);
            free(image->runs[j].uuid);
        }
        free(image->runs);
        free(image->name);
    }
    free(ome->images);
    free(ome->companion);
    free(ome->damage);
}
