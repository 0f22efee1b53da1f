/* Relaxed atomic operations on both devices, for memory that several threads share. None of them
 * orders any other access. */
#ifndef SB_ATOMICS_H
#define SB_ATOMICS_H

#include "kernels/pointwise/launch.h"

#ifdef __CUDACC__

SB_DEVICE_POINT int32_t sb_relaxed_load(const int32_t *place)
{
    return *place;
}

SB_DEVICE_POINT void sb_relaxed_store(int32_t *place, int32_t value)
{
    *place = value;
}

/* Stores `value` if the place holds `expected`. Returns what the place held before. */
SB_DEVICE_POINT int32_t sb_compare_and_swap(int32_t *place, int32_t expected, int32_t value)
{
    return atomicCAS(place, expected, value);
}

SB_DEVICE_POINT void sb_set_bits(uint32_t *place, uint32_t bits)
{
    atomicOr(place, bits);
}

SB_DEVICE_POINT void sb_atomic_max(int32_t *place, int32_t value)
{
    atomicMax(place, value);
}

#else

SB_DEVICE_POINT int32_t sb_relaxed_load(const int32_t *place)
{
    return __atomic_load_n(place, __ATOMIC_RELAXED);
}

SB_DEVICE_POINT void sb_relaxed_store(int32_t *place, int32_t value)
{
    __atomic_store_n(place, value, __ATOMIC_RELAXED);
}

SB_DEVICE_POINT int32_t sb_compare_and_swap(int32_t *place, int32_t expected, int32_t value)
{
    return __sync_val_compare_and_swap(place, expected, value);
}

SB_DEVICE_POINT void sb_set_bits(uint32_t *place, uint32_t bits)
{
    __atomic_fetch_or(place, bits, __ATOMIC_RELAXED);
}

SB_DEVICE_POINT void sb_atomic_max(int32_t *place, int32_t value)
{
    for (int32_t seen = sb_relaxed_load(place); seen < value;)
        seen = sb_compare_and_swap(place, seen, value);
}

#endif

#endif
