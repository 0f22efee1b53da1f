/* What the test programs share: the job, memory on its device, and a check of a plan's values. */
#ifndef SB_TESTS_CALLER_H
#define SB_TESTS_CALLER_H

#include <splitbox.h>

#define REQUIRE(condition) ((condition) ? (void)0 : fail(__FILE__, __LINE__, #condition))
#define LENGTH(array) ((int)(sizeof(array) / sizeof *(array)))

extern struct job {
    int rank, ranks;
    bool is_last; /* The last rank is the one that makes mistakes. */
    splitbox_device device;
    void *stream; /* On a GPU, all copies are queued here, and it waits for no other stream. */
} job;

_Noreturn void fail(const char *file, int line, const char *condition);

/* Starts MPI, for the device "cpu" or "gpu". */
void start_job(const char *device);

void *allocate_on_device(int64_t bytes);
void free_on_device(void *memory);

/* Collective. Makes a plan that must not fail. */
splitbox_fft *plan(splitbox_context *context, const splitbox_fft_options *options);

/* This rank's share of the last of three axes, without strides. */
splitbox_region last_axis_share(const int64_t *shape);

/* Collective. Compares both directions of an unscaled plan with direct sums, in these buffers. Out
 * of place, the input and all gaps must stay as they were. */
void verify_in(splitbox_fft *fft, const splitbox_fft_options *options, void *field, void *spectrum);

/* The same, in buffers of its own. */
void verify(splitbox_fft *fft, const splitbox_fft_options *options);

#endif
