/* Counts what the library's own code takes, through wrappers that the linker puts in its way. What
 * MPI, FFTW and CUDA allocate for themselves is not seen. */
#ifndef SB_TESTS_RESOURCES_H
#define SB_TESTS_RESOURCES_H

#include <stdatomic.h>

extern struct resources {
    atomic_long live;  /* Allocations, communicators and datatypes. */
    atomic_long taken; /* All that there have been, and FFTW's plans. */
    /* Each allocation counts this down, and the one that finds it at 0 fails. */
    atomic_long until_failure;
} resources;

#endif
