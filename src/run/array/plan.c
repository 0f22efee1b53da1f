#include "src/run/array/plan.h"

#include "kernels/base/local_fft.h"
#include "kernels/base/text.h"
#include "src/base/error.h"
#include "src/base/world.h"
#include "src/run/array/shortage.h"

/* Fastest first. */
static const struct sb_strategy strategies[] = {
    {.split = false},
    {.split = true},
    {.split = true, .by_axis = true},
    {.split = true, .paged = true},
    {.split = true, .paged = true, .by_axis = true},
};

static void add_up(struct sb_plan *plan, const struct sb_demand *demand,
                   const struct sb_resources *resources)
{
    struct sb_extra sum = {0};
    if (demand->extra)
        sum = demand->extra(demand->context, plan->layouts);
    plan->scratch_bytes = 0;
    for (int i = 0; i < demand->count; i++) {
        sum.home_bytes += plan->layouts[i].home_bytes;
        sum.host_bytes += plan->layouts[i].host_bytes;
        plan->scratch_bytes += plan->layouts[i].fft.scratch_bytes;
    }
    bool is_host = resources->device->is_host,
         at_host = is_host || plan->layouts[0].fft.request.paged;
    plan->device_bytes = plan->scratch_bytes + (at_host ? 0 : sum.home_bytes);
    plan->host_bytes = resources->host_bytes_taken + sum.host_bytes +
                       (at_host ? sum.home_bytes : 0) + (is_host ? plan->scratch_bytes : 0);
}

static bool fits(const struct sb_plan *plan, const struct sb_resources *resources)
{
    return plan->device_bytes <= resources->device_bytes &&
           plan->host_bytes <= resources->host_bytes;
}

/* Whether the plan is acceptable; it is filled in either way. */
static bool try_strategy(struct sb_plan *plan, struct sb_strategy strategy,
                         const struct sb_demand *demand, const struct sb_resources *resources)
{
    /* Buffers that adapt to the limits see an equal share of them. */
    struct sb_resources share = *resources;
    share.device_bytes /= demand->count;
    share.host_bytes /= demand->count;
    for (int i = 0; i < demand->count; i++)
        plan->layouts[i] = sb_lay_out(&demand->problems[i], strategy, &share);
    add_up(plan, demand, resources);
    /* Asking about work areas takes time, and for absurd sizes, memory. */
    if (!fits(plan, resources))
        return false;

    int64_t left = resources->device_bytes - plan->device_bytes;
    bool wasteful = false;
    for (int i = 0; i < demand->count; i++) {
        sb_fit_passes(&plan->layouts[i], resources->device, left / (demand->count - i));
        left = sb_max(0, left - plan->layouts[i].fft.scratch_bytes);
        wasteful |= demand->problems[i].items == 1 && sb_should_split(&plan->layouts[i].fft);
    }
    add_up(plan, demand, resources);
    return fits(plan, resources) && !wasteful;
}

/* With `together`, all ranks must accept. On failure `plan` is the most frugal one. */
static bool find_plan(struct sb_plan *plan, const struct sb_demand *demand,
                      const struct sb_resources *resources, bool together)
{
    /* On one rank, a band takes an array of its own, so each strategy is also tried without it. */
    int turns = demand->problems[0].may_keep_all && resources->ranks == 1 ? 2 : 1;
    for (int i = 0; i < SB_LENGTH(strategies); i++) {
        if (!sb_strategy_applies(strategies[i], &demand->problems[0], resources))
            continue;
        struct sb_strategy strategy = strategies[i];
        for (int turn = 0; turn < turns; turn++) {
            strategy.keeps_all = turn > 0;
            bool accepted = try_strategy(plan, strategy, demand, resources);
            if (together ? sb_true_on_all(accepted) : accepted)
                return true;
        }
    }
    return false;
}

static bool would_fit(const void *context, const struct sb_resources *resources)
{
    const struct sb_demand *demand = context;
    struct sb_fft_spec item = sb_describe_item(&demand->problems[0], resources->ranks, NULL);
    struct sb_resources others = *resources;
    others.grid = sb_choose_process_grid(&item, resources->ranks);
    struct sb_plan plan;
    return find_plan(&plan, demand, &others, false);
}

static void explain_refusal(const struct sb_plan *plan, const struct sb_demand *demand,
                            const struct sb_resources *resources)
{
    if (plan->scratch_bytes >= SB_CANNOT_PLAN)
        sb_refuse("--device: cuFFT cannot plan a transform this long; give --device cpu");
    if (plan->device_bytes > resources->device_bytes)
        sb_refuse("--memory: a single 1-D transform needs %s%s on the device, and a rank has %s",
                  plan->scratch_bytes ? "" : "at least ", sb_bytes_text(plan->device_bytes).text,
                  sb_bytes_text(resources->device_bytes).text);
    if (plan->host_bytes > resources->host_bytes)
        sb_refuse_host_memory(resources, plan->host_bytes, true,
                              sb_ranks_that_would_do(*resources, SB_MOST_RANKS, would_fit, demand));
}

bool sb_try_plan(struct sb_plan *plan, const struct sb_demand *demand,
                 const struct sb_resources *resources)
{
    return find_plan(plan, demand, resources, true);
}

struct sb_plan sb_make_plan(const struct sb_demand *demand, const struct sb_resources *resources)
{
    struct sb_plan plan = {0};
    if (!find_plan(&plan, demand, resources, true))
        explain_refusal(&plan, demand, resources);
    sb_agree();
    return plan;
}

bool sb_exchanges_with_everyone(const struct sb_demand *demand)
{
    bool does = false;
    for (int i = 0; i < demand->count; i++)
        does |= demand->problems[i].is_along_x;
    return does;
}
