#include "mpi/array/paging.h"

#include "kernels/cpu/cpu.h"

static int64_t bytes_of(struct sb_copy copy)
{
    return copy.width * copy.height;
}

/* Gives the device a page's work, which leaves the result in the pinned buffer. */
static struct sb_mark send_page(const struct sb_paging *paging, int64_t index,
                                struct sb_page_copies page)
{
    const struct sb_device *device = paging->device;
    sb_cpu_copy(page.input);
    sb_device_transfer(
        device, SB_COMPUTE,
        (struct sb_copy){paging->input, 0, page.input.to, 0, bytes_of(page.input), 1});
    paging->work(paging->context, index);
    sb_device_transfer(
        device, SB_COMPUTE,
        (struct sb_copy){page.result.to, 0, paging->result, 0, bytes_of(page.result), 1});
    return sb_device_mark(device, SB_COMPUTE);
}

/* While the device has one page, the host puts back the one before and gathers the one after. */
void sb_run_pages(const struct sb_paging *paging)
{
    struct sb_page_copies in_flight[2];
    struct sb_mark returned[2];
    for (int64_t i = 0; i <= paging->pages; i++) {
        if (i < paging->pages) {
            struct sb_page_copies *page = &in_flight[i % 2];
            *page = paging->locate(paging->context, i);
            page->input.to = page->result.to = paging->pinned[i % 2];
            returned[i % 2] = send_page(paging, i, *page);
        }
        if (i > 0) {
            sb_device_host_wait(paging->device, returned[(i - 1) % 2]);
            sb_cpu_copy(sb_reversed(in_flight[(i - 1) % 2].result));
        }
    }
}
