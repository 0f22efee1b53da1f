/* A temporary folder, for the targets whose format has several files. It is removed at exit. */
#ifndef SB_FUZZ_STORE_H
#define SB_FUZZ_STORE_H

#include <stdint.h>

const char *store_path(void);

/* Writes a file of the store, or removes it if `bytes` is NULL. */
void put_in_store(const char *name, const char *bytes, int64_t count);

#endif
