/* Files that zlib reads, whether they are compressed or not. Both functions may refuse. */
#ifndef SB_GZIP_H
#define SB_GZIP_H

#include <stdint.h>
#include <zlib.h>

gzFile sb_gzip_open(const char *path);

/* Returns the bytes read, which are fewer only at the end of a whole file. Read in no other way:
 * zlib 1.3.2 forgets at its next call that a file was cut short. */
int64_t sb_gzip_read(gzFile file, void *to, int64_t bytes);

#endif
