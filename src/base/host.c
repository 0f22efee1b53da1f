#include "src/base/host.h"

#include "kernels/base/local_fft.h"
#include "src/base/error.h"

const struct sb_device sb_cpu = SB_CPU_DEVICE(&sb_library_error);

void sb_cpu_transform(const struct sb_fft_spec *spec, void *data)
{
    void *work = sb_device_allocate(&sb_cpu, sb_local_fft_work_bytes(&sb_cpu, spec));
    struct sb_local_fft *fft = sb_local_fft_create(&sb_cpu, spec, work);
    sb_local_fft_run(&sb_cpu, fft, sb_plain_call(data, data));
    sb_local_fft_destroy(&sb_cpu, fft);
    sb_device_release(&sb_cpu, work);
}
