#include "tests/fuzz/store.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/allocation.h"

static char *folder;

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static void remove_store(void)
{
    nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

const char *store_path(void)
{
    if (!folder) {
        folder = sb_format("%s/splitbox-fuzz-XXXXXX", P_tmpdir);
        if (!mkdtemp(folder))
            abort();
        atexit(remove_store);
    }
    return folder;
}

void put_in_store(const char *name, const char *bytes, int64_t count)
{
    char *path = sb_format("%s/%s", store_path(), name), *slash = strrchr(path, '/');
    *slash = 0;
    mkdir(path, S_IRWXU);
    *slash = '/';
    remove(path);
    FILE *file = bytes ? fopen(path, "wb") : NULL;
    if (bytes && (!file || fwrite(bytes, 1, count, file) != (size_t)count || fclose(file) != 0))
        abort();
    free(path);
}
