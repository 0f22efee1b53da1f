/* Stands in for nifti_header.c in a build without nifticlib. */
#include "src/base/error.h"
#include "src/io/nifti/header.h"

struct sb_nifti_header sb_parse_nifti_header(const char *path, const char *bytes, int64_t count)
{
    (void)bytes;
    (void)count;
    sb_refuse("%s: is NIfTI, and this splitbox was built without nifticlib; install it (on Debian "
              "and Ubuntu, libnifti2-dev) and build again",
              path);
}

struct sb_text sb_nifti_version(void)
{
    return (struct sb_text){"not built"};
}
