/* NIfTI-1 and -2 in one file, perhaps inside gzip: a header, then the elements in Fortran order. */
#include "src/io/nifti.h"

#include <stdlib.h>

#include "src/io/gzip.h"
#include "src/io/raw.h"

enum { BATCH = 1024 };

struct nifti {
    struct sb_array_file file;
    struct sb_nifti_header header;
    struct sb_raw_array raw;
    gzFile gzip; /* Also reads a file that is not compressed. */
};

/* "n+1" in a whole file, "ni1" in a header whose elements are elsewhere. */
static bool is_magic(const char *bytes, char version)
{
    return bytes[0] == 'n' && (bytes[1] == '+' || bytes[1] == 'i') && bytes[2] == version &&
           bytes[3] == '\0';
}

static bool recognises(const struct sb_file_start *start)
{
    char header[SB_NIFTI_1_BYTES] = "";
    gzFile gzip = gzopen(start->path, "rbe");
    gzread(gzip, header, sizeof header);
    gzclose(gzip);
    return is_magic(header + SB_NIFTI_1_BYTES - 4, '1') || is_magic(header + 4, '2');
}

static void read_gzip(void *context, struct sb_range bytes, void *to)
{
    const struct nifti *nifti = context;
    if (gzseek(nifti->gzip, bytes.first, SEEK_SET) < 0 ||
        sb_gzip_read(nifti->gzip, to, bytes.count) != bytes.count)
        sb_refuse("%s: the file is cut short", nifti->file.name);
}

/* Only the end of the stream tells its length, and whether the rest was right. */
static void check_stream(struct sb_array_file *file)
{
    const struct nifti *nifti = (struct nifti *)file;
    char *scratch = sb_allocate(SB_MIB);
    while (sb_gzip_read(nifti->gzip, scratch, SB_MIB) > 0) {
    }
    free(scratch);
    sb_raw_check_length(&nifti->raw, &file->shape, gztell(nifti->gzip));
}

static bool is_scaled(const struct sb_nifti_header *header)
{
    return header->slope != 1 || header->intercept != 0;
}

/* In double precision, and with the intercept on the real part only, as in nibabel. */
static void scale(const struct sb_nifti_header *header, const char *from, char *to, int64_t count)
{
    struct sb_number number = sb_number_of(header->element), wide = {SB_DOUBLE, number.is_complex};
    int parts = number.is_complex ? 2 : 1;
    double values[2 * BATCH];
    sb_convert(header->element, from, wide, values, count);
    for (int64_t i = 0; i < count * parts; i++)
        values[i] *= header->slope;
    for (int64_t i = 0; i < count; i++)
        values[i * parts] += header->intercept;
    sb_convert(sb_element_of(wide), values, number, to, count);
}

static void read_region(struct sb_array_file *file, const struct sb_region *region, void *elements)
{
    struct nifti *nifti = (struct nifti *)file;
    int64_t count = sb_region_size(region), bytes = sb_elements[file->element].bytes;
    int64_t stored_bytes = sb_elements[nifti->header.element].bytes;
    /* Narrower elements wait at the end, where the scaled ones never overtake them. */
    char *stored = (char *)elements + count * (bytes - stored_bytes);
    sb_raw_read(&nifti->raw, file, region, stored);
    for (int64_t first = 0; is_scaled(&nifti->header) && first < count; first += BATCH)
        scale(&nifti->header, stored + first * stored_bytes, (char *)elements + first * bytes,
              sb_min(BATCH, count - first));
}

static void close_file(struct sb_array_file *file)
{
    struct nifti *nifti = (struct nifti *)file;
    gzclose(nifti->gzip);
    sb_raw_close(&nifti->raw.file);
    free(nifti);
}

static void read_header(struct nifti *nifti, const char *path)
{
    nifti->gzip = sb_gzip_open(path);
    char bytes[SB_NIFTI_2_BYTES];
    int64_t count = sb_gzip_read(nifti->gzip, bytes, sizeof bytes);
    nifti->header = sb_parse_nifti_header(path, bytes, count);
}

static struct sb_array_file *open_file(struct sb_location location)
{
    struct nifti *nifti = sb_allocate(sizeof *nifti);
    const struct sb_nifti_header *header = &nifti->header;
    read_header(nifti, location.path);
    bool is_packed = !gzdirect(nifti->gzip);
    nifti->raw = (struct sb_raw_array){
        .file = sb_raw_open(location.path),
        .offset = header->offset,
        .element = header->element,
        .swapped = header->swapped,
        .read_stream = read_gzip,
        .stream = is_packed ? nifti : NULL,
    };
    nifti->file = (struct sb_array_file){
        .name = nifti->raw.file.path,
        .shape = header->shape,
        .element =
            is_scaled(header) ? sb_element_of(sb_number_of(header->element)) : header->element,
        .fortran_order = true,
        .is_sequential = is_packed,
        .any_thread = true,
        .read = read_region,
        .check = is_packed ? check_stream : NULL,
        .close = close_file,
    };
    sb_raw_check_length(&nifti->raw, &header->shape,
                        nifti->raw.file.size * (is_packed ? SB_DEFLATE_RATIO : 1));
    return &nifti->file;
}

static void describe(struct sb_location location, FILE *out)
{
    struct sb_array_file *file = open_file(location);
    const struct sb_nifti_header *header = &((struct nifti *)file)->header;
    if (file->check)
        file->check(file);
    fprintf(out, "%s: NIfTI-%d, %s %s\n", file->name, header->version,
            sb_shape_text(&file->shape).text, sb_elements[file->element].name);
    if (is_scaled(header))
        fprintf(out, "  stored as %s, with slope %g and intercept %g\n",
                sb_elements[header->element].name, header->slope, header->intercept);
    close_file(file);
}

const struct sb_format sb_nifti_format = {recognises, open_file, describe};
