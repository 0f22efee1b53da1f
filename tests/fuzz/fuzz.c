#include "tests/fuzz/fuzz.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "src/base/allocation.h"
#include "src/base/error.h"
#include "src/base/failure.h"

void fuzz_format(const struct sb_format *format, const struct fuzz_input *input, int channel)
{
    struct sb_index index = {0};
    struct sb_location location = {(char *)input->path, NULL, channel, input->bytes % 4 == 3,
                                   &index};
    if (format->index)
        format->index(location, &index);
    struct sb_array_file *file = format->open(location);
    if (file->check)
        file->check(file);
    struct sb_subarray corner = {.axes = file->shape.axes};
    for (int axis = 0; axis < corner.axes; axis++) {
        corner.count[axis] = sb_min(file->shape.length[axis], axis < 3 ? 5 : 1);
        corner.start[axis] = file->shape.length[axis] - corner.count[axis];
        corner.step[axis] = 1;
    }
    void *elements = sb_allocate(sb_subarray_size(&corner) * sb_elements[file->element].bytes);
    if (sb_subarray_size(&corner) > 0)
        file->read(file, &corner, elements);
    free(elements);
    file->close(file);
    sb_free_index(&index);
}

static void call_target(void *input)
{
    fuzz(input);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int descriptor = memfd_create("input", 0);
    if (write(descriptor, data, size) != (ssize_t)size)
        abort();
    char *path = sb_format("/proc/self/fd/%d", descriptor), *text = sb_allocate((int64_t)size + 1);
    memcpy(text, data, size);

    /* A refusal ends a real run, and so leaves its file open: under the lowest free number. */
    int next = dup(descriptor);
    close(next);
    struct sb_failure failure;
    if (!sb_try(call_target, &(struct fuzz_input){text, path, (int64_t)size}, &failure) &&
        failure.status != SB_EXIT_BAD_INPUT)
        sb_fail(&failure);
    close(next);
    close(descriptor);
    free(text);
    free(path);
    return 0;
}
