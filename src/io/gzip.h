/* Files that zlib reads, whether they are compressed or not. Both functions may refuse. */
#ifndef SB_GZIP_H
#define SB_GZIP_H

#include <zlib.h>

gzFile sb_gzip_open(const char *path);

/* Returns only if no read has failed. */
void sb_gzip_check(gzFile file);

#endif
