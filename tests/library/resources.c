#include "resources.h"

#include <errno.h>
#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>
#ifdef WITH_CUDA
#include <cuda_runtime_api.h>
#endif

#include "kernels/cpu/tile.h"

struct resources resources = {.until_failure = -1};

static bool must_fail(void)
{
    return resources.until_failure-- == 0;
}

static void count(bool was_taken)
{
    resources.live += was_taken;
    resources.taken += was_taken;
}

static void *counted_memory(void *memory)
{
    count(memory != NULL);
    return memory;
}

static int counted_call(int code)
{
    count(code == 0);
    return code;
}

/* The linker prescribes the names. */
/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
#define WRAP(type, name, ...)                                                                      \
    type __real_##name(__VA_ARGS__);                                                               \
    type __wrap_##name(__VA_ARGS__);                                                               \
    type __wrap_##name(__VA_ARGS__)

WRAP(void *, malloc, size_t bytes)
{
    return must_fail() ? NULL : counted_memory(__real_malloc(bytes));
}

WRAP(void *, calloc, size_t items, size_t bytes)
{
    return must_fail() ? NULL : counted_memory(__real_calloc(items, bytes));
}

WRAP(void *, realloc, void *old, size_t bytes)
{
    void *memory = must_fail() ? NULL : counted_memory(__real_realloc(old, bytes));
    resources.live -= old && memory;
    return memory;
}

WRAP(void *, aligned_alloc, size_t alignment, size_t bytes)
{
    return must_fail() ? NULL : counted_memory(__real_aligned_alloc(alignment, bytes));
}

WRAP(int, posix_memalign, void **memory, size_t alignment, size_t bytes)
{
    return must_fail() ? ENOMEM : counted_call(__real_posix_memalign(memory, alignment, bytes));
}

WRAP(void, free, void *memory)
{
    resources.live -= memory != NULL;
    __real_free(memory);
}

WRAP(int, MPI_Comm_dup, MPI_Comm comm, MPI_Comm *made)
{
    return counted_call(__real_MPI_Comm_dup(comm, made));
}

WRAP(int, MPI_Comm_split, MPI_Comm comm, int colour, int key, MPI_Comm *made)
{
    return counted_call(__real_MPI_Comm_split(comm, colour, key, made));
}

WRAP(int, MPI_Comm_split_type, MPI_Comm comm, int type, int key, MPI_Info info, MPI_Comm *made)
{
    return counted_call(__real_MPI_Comm_split_type(comm, type, key, info, made));
}

WRAP(int, MPI_Comm_free, MPI_Comm *comm)
{
    resources.live--;
    return __real_MPI_Comm_free(comm);
}

WRAP(int, MPI_Type_commit, MPI_Datatype *type)
{
    return counted_call(__real_MPI_Type_commit(type));
}

WRAP(int, MPI_Type_free, MPI_Datatype *type)
{
    resources.live--;
    return __real_MPI_Type_free(type);
}

WRAP(bool, sb_tile_plan, struct sb_tile *tile, bool measure, void *in, void *out)
{
    resources.taken++;
    return __real_sb_tile_plan(tile, measure, in, out);
}

#ifdef WITH_CUDA
WRAP(cudaError_t, cudaMalloc, void **memory, size_t bytes)
{
    /* No GPU has this much, so CUDA fails in its own way. */
    cudaError_t code = __real_cudaMalloc(memory, must_fail() ? (size_t)1 << 50 : bytes);
    count(code == cudaSuccess && *memory);
    return code;
}

WRAP(cudaError_t, cudaFree, void *memory)
{
    resources.live -= memory != NULL;
    return __real_cudaFree(memory);
}

WRAP(cudaError_t, cudaHostRegister, void *memory, size_t bytes, unsigned flags)
{
    return counted_call(__real_cudaHostRegister(memory, bytes, flags));
}

WRAP(cudaError_t, cudaHostUnregister, void *memory)
{
    resources.live--;
    return __real_cudaHostUnregister(memory);
}
#endif
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
