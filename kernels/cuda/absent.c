/* Takes the place of the CUDA back end in a build without it. */
#include <stddef.h>

#include "kernels/gpu.h"

struct sb_gpu sb_gpu_open(int index)
{
    (void)index;
    return (struct sb_gpu){.device = NULL, .problem = "this splitbox was built without CUDA"};
}

int64_t sb_gpu_free_bytes(void)
{
    return 0;
}

struct sb_text sb_gpu_version(void)
{
    return (struct sb_text){""};
}
