/* NIfTI-1 and -2 in one file, perhaps inside gzip: a header, then the elements in Fortran order. */
#include "src/io/nifti/header.h"

#include <stdlib.h>

#include "src/base/error.h"
#include "src/io/base/gzip.h"
#include "src/io/base/raw.h"
#include "src/io/base/scaling.h"
#include "src/io/nifti/format.h"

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

static void read_region(struct sb_array_file *file, const struct sb_subarray *region,
                        void *elements)
{
    sb_raw_read(&((struct nifti *)file)->raw, file, region, elements);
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

static struct nifti *open_stored(struct sb_location location)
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
        .element = header->element,
        .geometry = header->geometry,
        .fortran_order = true,
        .is_sequential = is_packed,
        .any_thread = true,
        .read = read_region,
        .check = is_packed ? check_stream : NULL,
        .close = close_file,
    };
    sb_raw_check_length(&nifti->raw, &header->shape,
                        nifti->raw.file.size * (is_packed ? SB_DEFLATE_RATIO : 1));
    return nifti;
}

static struct sb_array_file *scale(struct nifti *nifti)
{
    const struct sb_nifti_header *header = &nifti->header;
    return sb_scale_file(&nifti->file, (struct sb_scaling){header->slope, header->intercept,
                                                           sb_elements[header->element].precision});
}

static struct sb_array_file *open_file(struct sb_location location)
{
    return scale(open_stored(location));
}

static void describe(struct sb_location location, FILE *out)
{
    struct nifti *nifti = open_stored(location);
    const struct sb_nifti_header *header = &nifti->header;
    struct sb_array_file *file = scale(nifti);
    if (file->check)
        file->check(file);
    fprintf(out, "%s: NIfTI-%d, %s %s\n", file->name, header->version,
            sb_shape_text(&file->shape).text, sb_elements[file->element].name);
    if (file != &nifti->file)
        fprintf(out, "  stored as %s, with slope %g and intercept %g\n",
                sb_elements[header->element].name, header->slope, header->intercept);
    sb_print_geometry(&file->geometry, out);
    file->close(file);
}

const struct sb_format sb_nifti_format = {recognises, open_file, describe};
