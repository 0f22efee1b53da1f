/* Sends an array that waits in host memory through a device, a page at a time. It suits work in
 * which no page depends on another, such as a pass along whole lines. Nothing here is
 * collective. */
#ifndef SB_PAGING_H
#define SB_PAGING_H

#include "kernels/base/device.h"

/* Where a page's input and its result lie on the host. Each is described as a copy from there into
 * a buffer without gaps, whose address `to` is left unset. */
struct sb_page_copies {
    struct sb_copy input, result;
};

struct sb_paging {
    const struct sb_device *device;
    char *input, *result; /* Room for one page on the device. They may be the same. */
    char *pinned[2];      /* Each has room for a page's input, and for its result. */
    int64_t pages;

    struct sb_page_copies (*locate)(void *context, int64_t index);
    /* Queues the work from `input` to `result` in SB_COMPUTE. */
    void (*work)(void *context, int64_t index);
    void *context;
};

/* All results are in host memory when this returns. A page's result may replace its input. */
void sb_run_pages(const struct sb_paging *paging);

#endif
