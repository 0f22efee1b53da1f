/* The input is the metadata of a store without chunks. If that is a group, it has an array "s0". */
#include <stdlib.h>

#include "src/io/zarr/format.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/store.h"

static const char LEVEL[] =
    "{\"zarr_format\": 2, \"shape\": [2, 3, 4, 5], \"chunks\": [2, 2, 2, 2],"
    "\"dtype\": \"<u2\", \"order\": \"F\", \"fill_value\": 7,"
    "\"compressor\": null}";

void fuzz(const struct fuzz_input *input)
{
    bool is_version_2 = strstr(input->text, "dtype");
    put_in_store("s0/.zarray", LEVEL, (int64_t)strlen(LEVEL));
    put_in_store("zarr.json", is_version_2 ? NULL : input->text, input->bytes);
    put_in_store(".zarray", is_version_2 ? input->text : NULL, input->bytes);

    struct fuzz_input store = {input->text, store_path(), input->bytes};
    fuzz_format(&sb_zarr_format, &store, input->bytes % 2 ? 0 : SB_MEAN_CHANNEL);
    static FILE *nowhere;
    nowhere = nowhere ? nowhere : fopen("/dev/null", "w");
    sb_zarr_format.describe((struct sb_location){(char *)store.path}, nowhere);
}
