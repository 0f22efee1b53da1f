#include "src/io/base/flat_input.h"

#include <stdlib.h>

#include "src/base/allocation.h"
#include "src/io/base/gzip.h"
#include "src/io/base/raw.h"

struct flat {
    struct sb_array_file file;
    struct sb_raw_array raw;
    gzFile gzip; /* NULL unless the file is packed. */
};

int64_t sb_peek_first_bytes(const char *path, void *header, int bytes)
{
    gzFile gzip = gzopen(path, "rbe");
    int count = gzread(gzip, header, bytes);
    gzclose(gzip);
    return sb_max(count, 0);
}

int64_t sb_read_first_bytes(const char *path, void *header, int bytes)
{
    gzFile gzip = sb_gzip_open(path);
    int64_t count = sb_gzip_read(gzip, header, bytes);
    gzclose(gzip);
    return count;
}

static void read_gzip(void *context, struct sb_range bytes, void *to)
{
    const struct flat *flat = context;
    if (gzseek(flat->gzip, bytes.first, SEEK_SET) < 0 ||
        sb_gzip_read(flat->gzip, to, bytes.count) != bytes.count)
        sb_refuse("%s: the file is cut short", flat->file.name);
}

/* Only the end of the stream tells its length, and whether the rest was right. */
static void check_stream(struct sb_array_file *file)
{
    const struct flat *flat = (struct flat *)file;
    char *scratch = sb_allocate(SB_MIB);
    while (sb_gzip_read(flat->gzip, scratch, SB_MIB) > 0) {
    }
    free(scratch);
    sb_raw_check_length(&flat->raw, &file->shape, gztell(flat->gzip));
}

static void read_region(struct sb_array_file *file, const struct sb_subarray *region,
                        void *elements)
{
    sb_raw_read(&((struct flat *)file)->raw, file, region, elements);
}

static void close_file(struct sb_array_file *file)
{
    struct flat *flat = (struct flat *)file;
    if (flat->gzip)
        gzclose(flat->gzip);
    sb_raw_close(&flat->raw.file);
    free(flat);
}

struct sb_array_file *sb_open_flat_file(const char *path, const struct sb_flat_layout *layout)
{
    struct sb_raw_array raw = {sb_raw_open(path), layout->offset, layout->element, layout->swapped,
                               .read_stream = read_gzip};
    struct sb_file_start start = sb_raw_start(&raw.file);
    bool is_packed = !layout->is_never_packed && sb_starts_with(&start, "\x1f\x8b", 2);
    sb_raw_check_length(&raw, &layout->shape, raw.file.size * (is_packed ? SB_DEFLATE_RATIO : 1));

    struct flat *flat = sb_allocate(sizeof *flat);
    flat->raw = raw;
    flat->raw.stream = is_packed ? flat : NULL;
    flat->gzip = is_packed ? sb_gzip_open(path) : NULL;
    flat->file = (struct sb_array_file){
        .name = raw.file.path,
        .shape = layout->shape,
        .element = layout->element,
        .geometry = layout->geometry,
        .fortran_order = layout->fortran_order,
        .is_sequential = is_packed,
        .any_thread = true,
        .read = read_region,
        .check = is_packed ? check_stream : NULL,
        .close = close_file,
    };
    return &flat->file;
}
