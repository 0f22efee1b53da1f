/* The constants that decide how fast particles are deposited. None of them changes a result. */
#ifndef SB_DEPOSIT_TUNING_H
#define SB_DEPOSIT_TUNING_H

enum {
    /* The size of the sums of one bin. A cloud reaches into the next planes, so the cache must hold
     * a few bins. */
    SB_GPU_BIN_BYTES = 4 << 20,
    SB_CPU_BIN_BYTES = 256 << 10,
    /* With more bins than this, the runs that a sort writes become short. */
    SB_USUAL_BINS = 1024,
    /* The number of bins that a GPU block can count in its shared memory. More bins are needed only
     * if there are more ranks than this. */
    SB_SHARED_BINS = 4096,

    SB_SORT_THREADS = 512,
    SB_SORTED_BY_A_BLOCK = 16 * SB_SORT_THREADS,
    SB_SPREAD_THREADS = 256,
    SB_EXTENT_THREADS = 256,
    SB_EXTENT_BLOCKS = 512,
    /* A CPU thread prefetches the sums for the record that lies this far ahead. */
    SB_CPU_LOOKAHEAD = 16,

    /* Each batch of particles moves all of the sums through the cache once. So a batch has as many
     * particles as the rank has cells, within these bounds and as far as the memory allows. */
    SB_SMALLEST_BATCH = 1 << 12,
    SB_LARGEST_GPU_BATCH = 1 << 27,
    SB_LARGEST_CPU_BATCH = 1 << 22,

    /* A rank sends at most this many records in one round of an exchange, and receives at most as
     * many. */
    SB_GPU_ROUND = 1 << 21,
    SB_CPU_ROUND = 1 << 18,
};

#endif
