/* Stands in for header.c in a build without nifticlib. */
#include "src/base/error.h"
#include "src/io/nifti/header.h"

struct sb_nifti_header sb_parse_nifti_header(const char *path, const char *bytes, int64_t count)
{
    (void)bytes;
    (void)count;
    sb_refuse("%s: is NIfTI, " SB_WITHOUT_NIFTI, path);
}

int64_t sb_make_nifti_header(const struct sb_flat_layout *layout, char bytes[SB_NIFTI_ROOM])
{
    (void)layout;
    memset(bytes, 0, SB_NIFTI_ROOM);
    return 0;
}

struct sb_text sb_nifti_version(void)
{
    return (struct sb_text){"not built"};
}
