/* NIfTI-1 and -2 in one file, perhaps inside gzip: a header, then the elements in Fortran order. */
#include "src/base/allocation.h"
#include "src/io/base/scaling.h"
#include "src/io/nifti/format.h"
#include "src/io/nifti/header.h"

/* "n+1" in a whole file, "ni1" in a header whose elements are elsewhere. */
static bool is_magic(const char *bytes, char version)
{
    return bytes[0] == 'n' && (bytes[1] == '+' || bytes[1] == 'i') && bytes[2] == version &&
           bytes[3] == '\0';
}

static bool recognises(const struct sb_file_start *start)
{
    char header[SB_NIFTI_1_BYTES] = "";
    sb_peek_first_bytes(start->path, header, sizeof header);
    return is_magic(header + SB_NIFTI_1_BYTES - 4, '1') || is_magic(header + 4, '2');
}

static struct sb_nifti_header read_header(const char *path)
{
    char bytes[SB_NIFTI_2_BYTES];
    int64_t count = sb_read_first_bytes(path, bytes, sizeof bytes);
    return sb_parse_nifti_header(path, bytes, count);
}

static struct sb_array_file *open_scaled(const char *path, const struct sb_nifti_header *header)
{
    struct sb_scaling scaling = {header->slope, header->intercept,
                                 sb_elements[header->layout.element].precision};
    return sb_scale_file(sb_open_flat_file(path, &header->layout), scaling);
}

static struct sb_array_file *open_file(struct sb_location location)
{
    struct sb_nifti_header header = read_header(location.path);
    return open_scaled(location.path, &header);
}

static void describe(struct sb_location location, FILE *out)
{
    struct sb_nifti_header header = read_header(location.path);
    struct sb_array_file *file = open_scaled(location.path, &header);
    if (file->check)
        file->check(file);
    fprintf(out, "%s: NIfTI-%d, %s %s\n", file->name, header.version,
            sb_shape_text(&file->shape).text, sb_elements[file->element].name);
    if (header.slope != 1 || header.intercept != 0)
        fprintf(out, "  stored as %s, with slope %g and intercept %g\n",
                sb_elements[header.layout.element].name, header.slope, header.intercept);
    sb_print_geometry(&file->geometry, out);
    file->close(file);
}

const struct sb_format sb_nifti_format = {recognises, open_file, describe};
