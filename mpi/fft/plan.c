/* Makes and destroys a plan. */
#include "kernels/base/arena.h"
#include "mpi/fft/plan_state.h"

#include <stdlib.h>

#include "mpi/context/cache.h"

/* CUDA IPC exports whole allocations, and a caller's memory may lie inside a pool. */
static bool is_mapped_by_peers(const struct sb_fft_layout *layout, enum sb_place place)
{
    bool is_alone = sb_group_ranks(layout->request.grid, SB_EVERYONE) == 1;
    for (int i = 0; i < layout->step_count && !is_alone; i++) {
        const struct sb_fft_step *step = &layout->steps[i];
        if (step->transport && step->transport->maps_fixed && step->fixed.place == place)
            return true;
    }
    return false;
}

/* The caller may use a work area between runs. */
static bool may_be_lent(const struct sb_fft_layout *layout, enum sb_place place)
{
    return place != SB_RESPONSE && place != SB_ZEROS && !is_mapped_by_peers(layout, place) &&
           !layout->is_withheld[place];
}

void sb_stage_instead(struct sb_fft_layout *layout)
{
    for (enum sb_place place = 0; place < SB_OWN_PLACES; place++)
        layout->is_withheld[place] = !may_be_lent(layout, place);
    for (int i = 0; i < layout->step_count; i++) {
        if (layout->steps[i].transport)
            layout->steps[i].transport = &sb_staged_transport;
    }
}

/* Deals out a caller's work area, or only measures it. Returns the scratch. */
static char *deal_out_work(const struct sb_fft_layout *layout, struct sb_arena *work, char **places)
{
    for (enum sb_place place = 0; place < SB_OWN_PLACES; place++) {
        if (may_be_lent(layout, place))
            places[place] = sb_take(work, layout->place_bytes[place], 1);
    }
    return sb_take(work, layout->scratch_bytes, 1);
}

int64_t sb_fft_work_bytes(const struct sb_fft_layout *layout)
{
    struct sb_arena work = {0};
    char *places[SB_OWN_PLACES];
    deal_out_work(layout, &work, places);
    return work.bytes ? work.bytes + sb_aligned(1) : 0;
}

static bool owns(const struct sb_fft *fft, enum sb_place place)
{
    return !fft->is_lent || !may_be_lent(&fft->layout, place);
}

/* MPI may then be given the place itself. */
static bool is_cached(const struct sb_fft *fft, enum sb_place place)
{
    const struct sb_fft_layout *layout = &fft->layout;
    bool is_wanted = false;
    for (const struct sb_fft_step *step = layout->steps; step < layout->steps + layout->step_count;
         step++)
        is_wanted |= step->transport && step->fixed.place == place &&
                     sb_group_ranks(layout->request.grid, step->group) > 1 &&
                     sb_should_cache_fixed(step->transport, &step->fixed.array);
    return is_wanted && owns(fft, place) && !is_mapped_by_peers(layout, place);
}

static void take_memory(struct sb_fft *fft, void *work)
{
    const struct sb_fft_layout *layout = &fft->layout;
    struct sb_arena lent = {work, (int64_t)(-(uintptr_t)work % sb_aligned(1))};
    fft->memory.scratch = fft->is_lent ? deal_out_work(layout, &lent, fft->places)
                                       : sb_device_allocate(fft->device, layout->scratch_bytes);
    for (enum sb_place place = 0; place < SB_OWN_PLACES; place++) {
        if (is_cached(fft, place))
            fft->places[place] =
                sb_take_cached_buffer(&fft->groups[SB_EVERYONE], layout->place_bytes[place]);
        else if (owns(fft, place))
            fft->places[place] = sb_device_allocate(sb_fft_home(fft), layout->place_bytes[place]);
    }
    if (fft->places[SB_ZEROS])
        sb_device_clear(sb_fft_home(fft), SB_COMPUTE, fft->places[SB_ZEROS],
                        layout->place_bytes[SB_ZEROS]);
    for (int i = 0; i < SB_LENGTH(fft->memory.pinned); i++)
        fft->memory.pinned[i] = sb_device_allocate_pinned(fft->device, layout->page_bytes);
}

static void plan_passes(struct sb_fft *fft, int index)
{
    const struct sb_fft_request *request = &fft->layout.request;
    const struct sb_fft_step *step = &fft->layout.steps[index];
    int64_t counts[2];
    sb_plane_counts(&fft->layout, step, counts);
    for (int i = 0; i < step->pass_count; i++) {
        struct sb_pass *pass = fft->steps[index].passes[i] =
            sb_pass_create(fft->device, &step->passes[i], &fft->memory);
        for (int j = 0; pass && j < SB_LENGTH(counts); j++) {
            if (request->forward)
                sb_pass_prepare(pass, SB_FORWARD, counts[j]);
            if (request->inverse)
                sb_pass_prepare(pass, SB_INVERSE, counts[j]);
        }
    }
}

static void plan_redistribution(struct sb_fft *fft, int index)
{
    const struct sb_fft_step *step = &fft->layout.steps[index];
    const struct sb_context *everyone = &fft->groups[SB_EVERYONE];
    if (step->group != SB_EVERYONE)
        sb_context_split(&fft->groups[step->group], everyone,
                         sb_group_colour(fft->layout.request.grid, everyone->rank, step->group));
    struct sb_redistribution_spec spec = {
        .chunked = step->after.array,
        .fixed = step->fixed.array,
        .axis = step->axis,
        .chunk = step->chunk,
        .first_chunk = step->first_chunk,
        .chunked_is_ring = step->after.place == SB_RING,
        .fixed_is_shareable = owns(fft, step->fixed.place),
        .fixed_is_cached = is_cached(fft, step->fixed.place),
        .transport = step->transport,
    };
    spec.fixed.data = fft->places[step->fixed.place];
    fft->steps[index].move = sb_redistribution_create(&fft->groups[step->group], &spec);
}

struct sb_fft *sb_fft_create(const struct sb_context *context, const struct sb_device *device,
                             const struct sb_fft_layout *layout, void *work)
{
    struct sb_fft *fft = sb_calloc(sb_error_of(context), 1, sizeof *fft);
    if (fft) {
        *fft = (struct sb_fft){*layout, .groups[SB_EVERYONE] = *context, .device = device,
                               .is_lent = work != NULL};
        take_memory(fft, work);
    }
    enum sb_status status = sb_context_agree(context);
    for (int i = 0; fft && status == SB_OK && i < layout->step_count; i++) {
        plan_passes(fft, i);
        if (layout->steps[i].transport)
            plan_redistribution(fft, i);
        status = sb_context_agree(context);
    }
    if (fft && status == SB_OK && sb_is_padded(layout->matrix)) {
        sb_fft_make_response(fft);
        status = sb_context_agree(context);
    }
    if (status == SB_OK)
        return fft;
    sb_fft_destroy(fft);
    return NULL;
}

void sb_fft_destroy(struct sb_fft *fft)
{
    if (!fft)
        return;
    sb_device_finish(fft->device);
    for (int i = 0; i < fft->layout.step_count; i++) {
        sb_redistribution_destroy(fft->steps[i].move);
        for (int j = 0; j < SB_LENGTH(fft->steps[i].passes); j++)
            sb_pass_destroy(fft->steps[i].passes[j]);
    }
    sb_context_close(&fft->groups[SB_ROW]);
    sb_context_close(&fft->groups[SB_COLUMN]);
    for (int i = 0; i < SB_LENGTH(fft->memory.pinned); i++)
        sb_device_release_pinned(fft->device, fft->memory.pinned[i]);
    for (enum sb_place place = 0; place < SB_OWN_PLACES; place++) {
        if (is_cached(fft, place))
            sb_return_cached_buffer(&fft->groups[SB_EVERYONE], fft->places[place]);
        else if (owns(fft, place))
            sb_device_release(sb_fft_home(fft), fft->places[place]);
    }
    if (!fft->is_lent)
        sb_device_release(fft->device, fft->memory.scratch);
    free(fft);
}

static struct sb_array in_memory(const struct sb_fft *fft, struct sb_placed placed)
{
    placed.array.data = fft->places[placed.place];
    return placed.array;
}

struct sb_array sb_fft_field(const struct sb_fft *fft)
{
    return in_memory(fft, fft->layout.field);
}

struct sb_array sb_fft_spectrum(const struct sb_fft *fft)
{
    return in_memory(fft, fft->layout.spectrum);
}

double sb_fft_exchange_seconds(const struct sb_fft *fft)
{
    double seconds = 0;
    for (int i = 0; i < fft->layout.step_count; i++)
        seconds += fft->steps[i].move ? sb_redistribution_seconds(fft->steps[i].move) : 0;
    return seconds;
}
