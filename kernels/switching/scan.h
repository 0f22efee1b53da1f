/* Searches a few pixels for their steps (see steps.h). points.h includes this file once for each
 * type `sb_pixel`, and gives the type of its sums as `sb_sum`. */

/* Finds the change at frame t by summing both windows. Each window is added up from its first frame
 * to its last. */
SB_POINT void SB_NAME(sum_windows)(const struct sb_step_search *search, const sb_pixel *source,
                                   int count, int64_t t, sb_sum *changes)
{
    int h = search->rule.half_width;
    sb_sum earlier[SB_LANES];
    for (int p = 0; p < count; p++)
        changes[p] = earlier[p] = 0;
    for (int k = 1; k <= h; k++) {
        const sb_pixel *after = source + frame_start(search, t + k);
        const sb_pixel *before = source + frame_start(search, t - search->rule.gap - h + k);
        for (int p = 0; p < count; p++) {
            changes[p] += after[p];
            earlier[p] += before[p];
        }
    }
    for (int p = 0; p < count; p++)
        changes[p] -= earlier[p];
}

/* Updates the changes from frame t - 1 to frame t. Only integers may use it, because floats would
 * accumulate rounding errors. */
SB_POINT void SB_NAME(slide_windows)(const struct sb_step_search *search, const sb_pixel *source,
                                     int count, int64_t t, sb_sum *changes)
{
    int h = search->rule.half_width, gap = search->rule.gap;
    const sb_pixel *enters_after = source + frame_start(search, t + h);
    const sb_pixel *leaves_after = source + frame_start(search, t);
    const sb_pixel *enters_before = source + frame_start(search, t - gap);
    const sb_pixel *leaves_before = source + frame_start(search, t - gap - h);
    for (int p = 0; p < count; p++)
        changes[p] +=
            (sb_sum)enters_after[p] - leaves_after[p] - enters_before[p] + leaves_before[p];
}

SB_POINT void SB_NAME(scan)(const struct sb_step_search *search, int64_t first, int count)
{
    const sb_pixel *source = (const sb_pixel *)search->source + first;
    const enum sb_polarity polarity = search->rule.polarity;
    const struct sb_range frames = search->frames;
    sb_sum changes[SB_LANES], least[SB_LANES], spoilt[SB_LANES];
    uint32_t when[SB_LANES];
    for (int p = 0; p < count; p++) {
        least[p] = spoilt[p] = 0;
        when[p] = 0;
    }

    for (int64_t t = frames.first; t < frames.first + frames.count; t++) {
        if (SB_IS_EXACT && t > frames.first)
            SB_NAME(slide_windows)(search, source, count, t, changes);
        else
            SB_NAME(sum_windows)(search, source, count, t, changes);
        for (int p = 0; p < count; p++) {
            int negates =
                (polarity == SB_RISING) | ((polarity == SB_EITHER_WAY) & (changes[p] > 0));
            sb_sum score = negates ? -changes[p] : changes[p];
            int improves = (score < least[p]) | (t == frames.first);
            least[p] = improves ? score : least[p];
            when[p] = improves ? 2 * (uint32_t)t + negates : when[p];
            spoilt[p] += 0 * score;
        }
    }

    for (int p = 0; p < count; p++) {
        double rounded = (double)least[p];
        struct sb_best_step step = {-INFINITY, 0, 0};
        if (spoilt[p] == 0) {
            step.score = rounded;
            step.rest = (int32_t)(least[p] - (sb_sum)rounded);
            step.when = when[p];
        }
        offer_step(&search->best[first + p], step);
    }
}

#undef sb_pixel
#undef SB_SUFFIX
