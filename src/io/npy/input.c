/* NumPy's .npy files, versions 1 to 3: a magic string, a Python dictionary, then the elements. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/base/text.h"
#include "src/base/allocation.h"
#include "src/base/error.h"
#include "src/io/base/raw.h"
#include "src/io/npy/format.h"

static const char MAGIC[] = "\x93NUMPY";
enum { MAGIC_BYTES = sizeof MAGIC - 1, LONGEST_HEADER = 64 * SB_KIB };

struct npy {
    struct sb_array_file file;
    struct sb_raw_array raw;
};

static bool recognises(const struct sb_file_start *start)
{
    return sb_starts_with(start, MAGIC, MAGIC_BYTES);
}

static SB_NORETURN void refuse_header(const struct npy *npy)
{
    sb_refuse("%s: the npy header is damaged or cut short", npy->file.name);
}

static void read_header_bytes(const struct npy *npy, struct sb_range bytes, void *to)
{
    if (!sb_raw_holds(&npy->raw.file, bytes.first, bytes.count))
        refuse_header(npy);
    sb_raw_read_bytes(&npy->raw.file, bytes, to);
}

/* The dictionary as a string to be freed. Sets the offset of the elements. */
static char *read_header(struct npy *npy)
{
    unsigned char start[MAGIC_BYTES + 6];
    read_header_bytes(npy, (struct sb_range){0, sizeof start}, start);
    int version = start[MAGIC_BYTES];
    if (version < 1 || version > 3)
        sb_refuse("%s: is npy version %d, and splitbox reads 1 to 3", npy->file.name, version);

    int length_bytes = version == 1 ? 2 : 4, prefix = MAGIC_BYTES + 2 + length_bytes;
    int64_t length = 0;
    for (int i = 1; i <= length_bytes; i++)
        length = length << 8 | start[prefix - i];
    if (length > LONGEST_HEADER)
        refuse_header(npy);

    char *header = sb_allocate(length + 1);
    read_header_bytes(npy, (struct sb_range){prefix, length}, header);
    npy->raw.offset = prefix + length;
    return header;
}

static const char *value_of(const struct npy *npy, const char *header, const char *key)
{
    const char *at = strstr(header, key);
    if (!at)
        refuse_header(npy);
    at += strlen(key);
    return at + strspn(at, "'\": ");
}

static void parse_type(struct npy *npy, const char *descr)
{
    npy->file.element = SB_ELEMENTS;
    if (descr[0] && strchr("<>|=", descr[0]) && descr[1]) {
        npy->file.element = sb_find_element(descr[1], strtol(descr + 2, NULL, 10));
        npy->raw.swapped = descr[0] == (SB_BIG_ENDIAN ? '<' : '>');
    }
    if (descr[0] == '[')
        sb_refuse("%s: holds records, and splitbox reads " SB_READABLE_ELEMENTS, npy->file.name);
    if (npy->file.element == SB_ELEMENTS)
        sb_refuse("%s: holds elements of type '%.*s', and splitbox reads " SB_READABLE_ELEMENTS,
                  npy->file.name, (int)sb_min(16, (int64_t)strcspn(descr, "'\"")), descr);
}

static void parse_shape(struct npy *npy, const char *at)
{
    struct sb_shape *shape = &npy->file.shape;
    if (*at++ != '(')
        refuse_header(npy);
    for (at += strspn(at, " "); *at != ')'; at += strspn(at, "L, ")) {
        if (!isdigit((unsigned char)*at))
            refuse_header(npy);
        if (shape->axes == SB_MAX_AXES)
            sb_refuse("%s: has more than %d axes", npy->file.name, SB_MAX_AXES);
        char *end = NULL;
        shape->length[shape->axes++] = strtoll(at, &end, 10);
        at = end;
    }
}

static void parse_header(struct npy *npy)
{
    char *header = read_header(npy);
    parse_type(npy, value_of(npy, header, "descr"));
    parse_shape(npy, value_of(npy, header, "shape"));
    const char *order = value_of(npy, header, "fortran_order");
    npy->file.fortran_order = strncmp(order, "True", strlen("True")) == 0;
    if (!npy->file.fortran_order && strncmp(order, "False", strlen("False")) != 0)
        refuse_header(npy);
    free(header);
}

static void read_region(struct sb_array_file *file, const struct sb_subarray *region,
                        void *elements)
{
    sb_raw_read(&((struct npy *)file)->raw, file, region, elements);
}

static void close_file(struct sb_array_file *file)
{
    sb_raw_close(&((struct npy *)file)->raw.file);
    free(file);
}

static struct sb_array_file *open_file(struct sb_location location)
{
    struct npy *npy = sb_allocate(sizeof *npy);
    npy->raw.file = sb_raw_open(location.path);
    npy->file.name = npy->raw.file.path;
    npy->file.read = read_region;
    npy->file.close = close_file;
    npy->file.any_thread = true;
    parse_header(npy);
    npy->raw.element = npy->file.element;
    sb_raw_check_length(&npy->raw, &npy->file.shape, npy->raw.file.size);
    return &npy->file;
}

static void describe(struct sb_location location, FILE *out)
{
    struct sb_array_file *file = open_file(location);
    fprintf(out, "%s: npy, %s %s%s\n", file->name, sb_shape_text(&file->shape).text,
            sb_elements[file->element].name, file->fortran_order ? ", Fortran order" : "");
    close_file(file);
}

const struct sb_format sb_npy_format = {recognises, open_file, describe};
