#include "mpi/api/context.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/cpu/cpu.h"
#include "kernels/cuda/gpu.h"
#include "mpi/context/node.h"

_Static_assert((int)SB_MPI_FAILED == (int)SPLITBOX_MPI_FAILED, "the statuses must be the same");

const char *splitbox_version(void)
{
    return SB_VERSION;
}

const char *splitbox_status_text(splitbox_status status)
{
    static const char *const texts[] = {
        [SPLITBOX_OK] = "success",
        [SPLITBOX_BAD_ARGUMENT] = "an argument is wrong, the ranks disagree, or MPI is not running",
        [SPLITBOX_NO_MEMORY] = "a rank has too little memory",
        [SPLITBOX_UNAVAILABLE] = "a rank lacks the GPU or the transport that this needs",
        [SPLITBOX_DEVICE_FAILED] = "a device has failed",
        [SPLITBOX_MPI_FAILED] = "MPI has failed",
    };
    return (unsigned)status < SB_LENGTH(texts) ? texts[status] : "an unknown status";
}

const char *splitbox_device_problem(splitbox_device device)
{
    if (device != SPLITBOX_GPU)
        return device == SPLITBOX_CPU ? NULL : "there is no such device";
    struct sb_error error = {SB_OK};
    struct sb_gpu gpu = sb_gpu_open(SB_CURRENT_GPU, &error);
    if (gpu.device)
        sb_gpu_close(gpu.device);
    return gpu.problem;
}

/* Collective. */
static enum sb_status open_context(splitbox_context *context, MPI_Comm comm, splitbox_device device)
{
    context->cpu = (struct sb_device)SB_CPU_DEVICE(&context->error);
    context->users = 1;
    if (sb_context_open(&context->all, comm, &context->cpu, &context->cache) != SB_OK)
        return SB_MPI_FAILED;
    sb_context_of_node(&context->node, &context->all);
    context->threads = sb_fair_threads(&context->node);

    bool on_cpu = sb_context_true_on_all(&context->all, device == SPLITBOX_CPU);
    bool on_gpu = sb_context_true_on_all(&context->all, device == SPLITBOX_GPU);
    if (!on_cpu && !on_gpu)
        sb_set_error(
            &context->error, SB_BAD_ARGUMENT,
            "the ranks do not name one device; all must give SPLITBOX_CPU, or all SPLITBOX_GPU");
    if (on_gpu) {
        struct sb_gpu gpu = sb_gpu_open(SB_CURRENT_GPU, &context->error);
        memcpy(context->gpu_uuid, gpu.uuid, sizeof gpu.uuid);
        if (gpu.device)
            context->all.device = gpu.device;
        else
            sb_set_error(&context->error, SB_UNAVAILABLE, "%s", gpu.problem);
    }
    return sb_context_agree(&context->all);
}

static void close_context(splitbox_context *context)
{
    const struct sb_device *device = context->all.device;
    sb_context_close(&context->node);
    sb_context_close(&context->all);
    if (!device || device->kind != SB_GPU)
        return;
    int entered = sb_gpu_enter(device);
    sb_release_cache(&context->cache);
    sb_gpu_leave(entered);
    sb_gpu_close(device);
}

splitbox_status splitbox_context_create(MPI_Comm comm, splitbox_device device,
                                        splitbox_context **context)
{
    if (context)
        *context = NULL;
    int is_inter = 0;
    if (!sb_mpi_is_running() || comm == MPI_COMM_NULL ||
        MPI_Comm_test_inter(comm, &is_inter) != MPI_SUCCESS || is_inter)
        return SPLITBOX_BAD_ARGUMENT;

    /* A rank that cannot keep a context still goes through the collective calls, with a spare. */
    splitbox_context spare = {.error.status = context ? SB_NO_MEMORY : SB_BAD_ARGUMENT};
    splitbox_context *made = context ? calloc(1, sizeof *made) : NULL;
    enum sb_status status = open_context(made ? made : &spare, comm, device);
    if (status == SB_OK && made) {
        *context = made;
        return SPLITBOX_OK;
    }
    close_context(made ? made : &spare);
    free(made);
    return (splitbox_status)status;
}

splitbox_status splitbox_context_create_fortran(MPI_Fint comm, splitbox_device device,
                                                splitbox_context **context)
{
    MPI_Comm converted = sb_mpi_is_running() ? MPI_Comm_f2c(comm) : MPI_COMM_NULL;
    /* Open MPI converts a handle that it does not know to 0. */
    return splitbox_context_create(converted ? converted : MPI_COMM_NULL, device, context);
}

void sb_release_context(splitbox_context *context)
{
    if (--context->users > 0)
        return;
    close_context(context);
    free(context);
}

splitbox_status splitbox_context_destroy(splitbox_context *context)
{
    if (context)
        sb_release_context(context);
    return SPLITBOX_OK;
}

splitbox_status splitbox_context_move_buffers(splitbox_context *to, splitbox_context *from)
{
    if (!to || !from || memcmp(to->gpu_uuid, from->gpu_uuid, sizeof to->gpu_uuid) != 0)
        return SPLITBOX_BAD_ARGUMENT;
    sb_move_cached_buffers(&to->all, &from->all);
    return SPLITBOX_OK;
}

const char *splitbox_last_error(const splitbox_context *context)
{
    if (!context)
        return "there is no context; if creating it failed, splitbox_status_text() and "
               "splitbox_device_problem() say why";
    return context->last_error.text;
}

splitbox_status splitbox_context_refuse_next(splitbox_context *context, const char *reason)
{
    if (!context || !reason || !*reason)
        return SPLITBOX_BAD_ARGUMENT;
    if (!context->refusal.text[0])
        sb_append(&context->refusal, "%s", reason);
    return SPLITBOX_OK;
}

void sb_take_refusal(splitbox_context *context)
{
    if (context->refusal.text[0])
        sb_set_error(&context->error, SB_BAD_ARGUMENT, "%s", context->refusal.text);
    context->refusal.text[0] = '\0';
}

static splitbox_status keep_stream(splitbox_context *context, bool has_stream, void *stream)
{
    if (!context)
        return SPLITBOX_BAD_ARGUMENT;
    context->has_stream = has_stream;
    context->stream = stream;
    return SPLITBOX_OK;
}

splitbox_status splitbox_context_set_stream(splitbox_context *context, void *stream)
{
    return keep_stream(context, true, stream);
}

splitbox_status splitbox_context_unset_stream(splitbox_context *context)
{
    return keep_stream(context, false, NULL);
}

struct sb_call sb_begin_call(splitbox_context *context)
{
    context->error.status = SB_OK;
    context->error.rank = context->all.rank;
    struct sb_call call = {context, omp_get_max_threads()};
    omp_set_num_threads((int)sb_min(call.threads, context->threads));
    if (context->all.device->kind == SB_GPU)
        call.gpu = sb_gpu_enter(context->all.device);
    return call;
}

splitbox_status sb_end_call(struct sb_call call)
{
    splitbox_context *context = call.context;
    if (context->all.device->kind == SB_GPU)
        sb_gpu_leave(call.gpu);
    omp_set_num_threads(call.threads);
    if (context->error.status != SB_OK) {
        context->last_error.text[0] = '\0';
        if (context->all.ranks > 1)
            sb_append(&context->last_error, "rank %d: ", context->error.rank);
        sb_append(&context->last_error, "%s", context->error.message);
    }
    return (splitbox_status)context->error.status;
}

splitbox_status sb_end_collective_call(struct sb_call call)
{
    if (sb_mpi_is_running())
        sb_context_agree(&call.context->all);
    return sb_end_call(call);
}

bool sb_require_mpi(splitbox_context *context)
{
    if (sb_mpi_is_running())
        return true;
    sb_set_error(&context->error, SB_BAD_ARGUMENT, "MPI has been finalised");
    return false;
}
