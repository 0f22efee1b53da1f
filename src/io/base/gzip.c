#include "src/io/base/gzip.h"

#include <errno.h>
#include <string.h>

#include "src/base/error.h"

enum { BUFFER_BYTES = 128 * 1024 };

gzFile sb_gzip_open(const char *path)
{
    gzFile file = gzopen(path, "rbe");
    if (!file)
        sb_refuse("%s: %s", path, strerror(errno));
    gzbuffer(file, BUFFER_BYTES);
    return file;
}

int64_t sb_gzip_read(gzFile file, void *to, int64_t bytes)
{
    int64_t count = (int64_t)gzfread(to, 1, bytes, file);
    int error = Z_OK;
    /* zlib's message starts with the path. */
    const char *message = gzerror(file, &error);
    if (error == Z_ERRNO || error == Z_MEM_ERROR)
        sb_give_up("%s", message);
    if (error != Z_OK)
        sb_refuse("%s; the file is %s", message, error == Z_BUF_ERROR ? "cut short" : "damaged");
    return count;
}
