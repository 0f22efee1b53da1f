#include "src/run/array/shortage.h"

#include "kernels/base/text.h"

int sb_ranks_that_would_do(struct sb_resources resources, int64_t most,
                           bool (*would_fit)(const void *context,
                                             const struct sb_resources *resources),
                           const void *context)
{
    int too_many = (int)sb_min(most, SB_MOST_RANKS) + 1;
    int too_few = resources.ranks, enough = too_many;
    resources.rank = 0;
    /* Double until it fits, then bisect. */
    while (too_few + 1 < enough) {
        resources.ranks = (int)sb_min(2 * (int64_t)too_few, (too_few + enough) / 2);
        if (would_fit(context, &resources))
            enough = resources.ranks;
        else
            too_few = resources.ranks;
    }
    return enough == too_many ? 0 : enough;
}

static struct sb_text cure_text(int ranks, const char *condition)
{
    struct sb_text cure = {""};
    if (ranks)
        sb_append(&cure, "%d ranks %swould do", ranks, condition);
    else
        sb_append(&cure, "more ranks would not help");
    return cure;
}

void sb_refuse_host_memory(const struct sb_resources *resources, int64_t bytes, bool is_least,
                           int ranks)
{
    sb_refuse(
        "--host-memory: on %s the job needs %s%s of host memory a rank, and a rank has %s; %s",
        sb_count_text(resources->ranks, "rank").text, is_least ? "at least " : "",
        sb_bytes_text(bytes).text, sb_bytes_text(resources->host_bytes).text,
        cure_text(ranks, is_least ? "with that much each " : "").text);
}

void sb_refuse_large_part(const char *limit, int ranks)
{
    sb_refuse("%s; %s", limit, cure_text(ranks, "").text);
}
