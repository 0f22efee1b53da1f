/* The little of OME-XML that says which page is which plane: attributes of Pixels and TiffData. */
#include <stdlib.h>
#include <string.h>

#include "src/io/images/description.h"

static const char BLANKS[] = " \t\r\n";

/* The text after the name of the next start tag called `name`, in any namespace; or NULL. */
static const char *next_tag(const char *at, const char *name)
{
    while (at && (at = strchr(at, '<'))) {
        if (strncmp(++at, "!--", 3) == 0) {
            at = strstr(at, "-->");
            continue;
        }
        size_t prefix = strcspn(at, " \t\r\n/<>:");
        at += at[prefix] == ':' ? prefix + 1 : 0;
        size_t length = strcspn(at, " \t\r\n/<>");
        if (length == strlen(name) && strncmp(at, name, length) == 0)
            return at + length;
    }
    return NULL;
}

/* The text after the opening quote of an attribute's value, or NULL. */
static const char *attribute(const char *tag, const char *name)
{
    for (const char *at = tag;;) {
        const char *key = at + strspn(at, BLANKS);
        size_t length = strcspn(key, " \t\r\n=<>");
        const char *quote = key + length + strspn(key + length, " \t\r\n=");
        if (*quote != '"' && *quote != '\'')
            return NULL;
        if (length == strlen(name) && strncmp(key, name, length) == 0)
            return quote + 1;
        const char *end = strchr(quote + 1, *quote);
        if (!end)
            return NULL;
        at = end + 1;
    }
}

static SB_NORETURN void refuse_attribute(const struct sb_described *file, const char *name)
{
    sb_refuse("%s: its OME description is damaged at %s", file->path, name);
}

/* A negative `fallback` means that the attribute must be there. */
static int64_t number(const struct sb_described *file, const char *tag, const char *name,
                      int64_t fallback)
{
    const char *text = attribute(tag, name);
    int64_t value = text ? strtoll(text, NULL, 10) : fallback;
    if (value < 0 || value > INT32_MAX)
        refuse_attribute(file, name);
    return value;
}

static struct sb_hyperstack read_axes(const struct sb_described *file, const char *pixels)
{
    struct sb_hyperstack stack = {.format = "OME-TIFF"};
    const char *order = attribute(pixels, "DimensionOrder");
    if (order && strncmp(order, "XY", 2) == 0)
        memcpy(stack.order, order + 2, strnlen(order + 2, 3));
    if (!strchr(stack.order, 'C') || !strchr(stack.order, 'Z') || !strchr(stack.order, 'T'))
        refuse_attribute(file, "DimensionOrder");

    for (int i = 0; i < 3; i++) {
        const char name[] = {'S', 'i', 'z', 'e', stack.order[i], '\0'};
        stack.length[i] = number(file, pixels, name, -1);
        if (stack.length[i] == 0)
            refuse_attribute(file, name);
        /* SizeC counts the colours within a page too. */
        if (stack.order[i] == 'C')
            stack.length[i] = sb_ceil_div(stack.length[i], file->page.samples);
    }
    return stack;
}

static int64_t first_plane(const struct sb_described *file, const struct sb_hyperstack *stack,
                           const char *tag)
{
    int64_t plane = 0;
    for (int i = 2; i >= 0; i--) {
        const char name[] = {'F', 'i', 'r', 's', 't', stack->order[i], '\0'};
        int64_t index = number(file, tag, name, 0);
        if (index >= stack->length[i])
            refuse_attribute(file, name);
        plane = plane * stack->length[i] + index;
    }
    return plane;
}

/* Each TiffData puts a run of planes on a run of pages. Together they must pair them all off. */
static void map_planes(const struct sb_described *file, struct sb_hyperstack *stack,
                       const char *tag)
{
    int64_t *pages = stack->pages = sb_allocate(file->pages * (int64_t)sizeof *pages);
    struct {
        bool plane, page;
    } *taken = sb_allocate(file->pages * (int64_t)sizeof *taken);
    int64_t paired = 0;
    for (; tag; tag = next_tag(tag, "TiffData")) {
        int64_t plane = first_plane(file, stack, tag), page = number(file, tag, "IFD", 0);
        int64_t count = attribute(tag, "IFD") ? 1 : file->pages - plane;
        count = number(file, tag, "PlaneCount", number(file, tag, "NumPlanes", count));
        for (; count > 0; count--, plane++, page++, paired++) {
            if (sb_max(plane, page) >= file->pages || taken[plane].plane || taken[page].page)
                refuse_attribute(file, "TiffData");
            taken[plane].plane = taken[page].page = true;
            pages[plane] = page;
        }
    }
    free(taken);
    if (paired != file->pages)
        refuse_attribute(file, "TiffData");
}

bool sb_is_ome(const char *description)
{
    return next_tag(description, "OME") != NULL;
}

struct sb_hyperstack sb_parse_ome(const struct sb_described *file)
{
    static const char cure[] = "export one series to one file, or give a folder of single planes";
    const char *pixels = next_tag(file->description, "Pixels");
    if (!pixels)
        sb_refuse("%s: is one file of an OME set that is described elsewhere; %s", file->path,
                  cure);
    if (next_tag(pixels, "Pixels"))
        sb_refuse("%s: its OME description has several series; %s", file->path, cure);

    struct sb_hyperstack stack = read_axes(file, pixels);
    int64_t planes = sb_product(stack.length, 3);
    if (planes != file->pages)
        sb_refuse("%s: has %s, and its OME description has %s; if it is one file of a set, %s",
                  file->path, sb_count_text(file->pages, "page").text,
                  sb_count_text(planes, "plane").text, cure);
    const char *mapping = next_tag(pixels, "TiffData");
    if (mapping)
        map_planes(file, &stack, mapping);
    return stack;
}
