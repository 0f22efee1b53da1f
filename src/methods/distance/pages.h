/* Cuts a pass over arrays that wait in host memory into pages of whole lines, which
 * mpi/array/paging.h sends through the GPU. Nothing here is collective. */
#ifndef SB_DISTANCE_PAGES_H
#define SB_DISTANCE_PAGES_H

#include "kernels/distance/distance.h"
#include "src/run/owner.h"

struct sb_pages {
    const struct sb_device *device;
    int64_t bytes; /* Of one page. */
    char *from, *to, *scratch;
    char *pinned[2];
};

/* The size of the pages for lines of up to `line_bytes`, in arrays of up to `array_bytes`. It is 0
 * if not even one line fits in `device_bytes`. */
int64_t sb_choose_page_bytes(int64_t line_bytes, int64_t array_bytes, int64_t device_bytes);

/* The memory that pages of this size take. */
int64_t sb_paging_device_bytes(int64_t page_bytes);
int64_t sb_paging_host_bytes(int64_t page_bytes);

struct sb_pages sb_allocate_pages(struct sb_owner *owner, const struct sb_device *device,
                                  int64_t page_bytes);

/* The pass may be in place if its two arrays have elements of one size. It is done on return. */
void sb_run_paged_pass(const struct sb_pages *pages, const struct sb_distance_pass *pass);

#endif
