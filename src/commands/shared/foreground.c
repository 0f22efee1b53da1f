#include "src/commands/shared/foreground.h"

#include <math.h>
#include <stdlib.h>

#include "src/base/allocation.h"
#include "src/base/world.h"
#include "src/cli/step.h"
#include "src/methods/stacks/otsu.h"
#include "src/methods/stacks/phase.h"
#include "src/run/attributes.h"
#include "src/run/stream/driver.h"

const char *const sb_min_value_words[] = {"otsu", NULL};

/* A histogram of wide integers has at most so many bins, and takes at most this part of a rank's
 * host memory. */
enum { MOST_BINS = 1 << 24, HISTOGRAMS_IN_MEMORY = 4 };

/* Up to here, a double holds every integer. */
static const double LARGEST_EXACT = 0x1p53;

struct sb_foreground sb_foreground_of(const struct sb_step *step, enum sb_element element,
                                      const struct sb_either *min_value)
{
    if (!sb_given(&step->settings, min_value))
        return (struct sb_foreground){0};
    if (min_value->word)
        sb_refuse("--min-value otsu: a benchmark takes only a number");
    if (sb_elements[element].kind == 'f')
        return (struct sb_foreground){true, sb_nearest_value(element, min_value->number)};
    enum sb_element read_as = sb_element_of(sb_number_of(element));
    return (struct sb_foreground){true, sb_nearest_value(read_as, ceil(min_value->number))};
}

/* Such a type has so few values that each can have a bin, so its span need not be surveyed. */
static bool is_short_integer(enum sb_element element)
{
    return sb_elements[element].kind != 'f' && sb_elements[element].bytes <= 2;
}

static struct sb_span span_of_type(enum sb_element element)
{
    double values = ldexp(1, 8 * sb_elements[element].bytes);
    double least = sb_elements[element].kind == 'i' ? -values / 2 : 0;
    return (struct sb_span){least, least + values - 1};
}

static int64_t most_bins(const struct sb_resources *resources, enum sb_element element)
{
    if (sb_elements[element].kind == 'f')
        return SB_FLOAT_BINS;
    if (is_short_integer(element))
        return INT64_C(1) << 8 * sb_elements[element].bytes;
    return sb_min(MOST_BINS,
                  resources->host_bytes / HISTOGRAMS_IN_MEMORY / (int64_t)sizeof(int64_t));
}

static void survey(struct sb_job *job, struct sb_stream *stream)
{
    (sb_is_dry_run(job) ? sb_size_survey : sb_run_survey)(job, stream);
}

static struct sb_span find_span(struct sb_job *job, const struct sb_stack *stack)
{
    if (is_short_integer(stack->element))
        return span_of_type(stack->element);
    struct sb_span span;
    struct sb_stream stream = sb_span_survey(stack->input, &span);
    stream.operands[0].must_be_finite = true;
    survey(job, &stream);
    return (struct sb_span){-sb_most_of_all(-span.least), sb_most_of_all(span.most)};
}

static void require_enough_bins(const struct sb_stack *stack, struct sb_span span, int64_t bins)
{
    bool is_exact = fmax(-span.least, span.most) < LARGEST_EXACT;
    if (sb_elements[stack->element].kind != 'f' &&
        (!is_exact || span.most - span.least >= (double)bins))
        sb_refuse("--min-value otsu: %s has integers from %.0f to %.0f, which is too wide a range "
                  "to give each a bin; %sconvert it to floats, or give a number",
                  sb_input_name(stack->input), span.least, span.most,
                  is_exact && span.most - span.least < MOST_BINS ? "raise --host-memory, " : "");
}

static void destroy_owner(void *owner)
{
    sb_release_owned(owner);
    free(owner);
}

/* For memory that is released before the step ends. */
static struct sb_owner *own_another_owner(struct sb_owner *owner)
{
    struct sb_owner *another = sb_allocate(sizeof *another);
    sb_own(owner, another, destroy_owner);
    return another;
}

/* A dry run gives 0. */
static double find_otsu_threshold(struct sb_job *job, const struct sb_stack *stack)
{
    struct sb_span span = find_span(job, stack);
    int64_t bins = most_bins(&job->resources, stack->element);
    struct sb_histogram histogram;
    struct sb_stream stream = sb_histogram_survey(stack, &histogram);
    stream.host_bytes = bins * (int64_t)sizeof *histogram.counts;
    if (sb_is_dry_run(job) || span.least == span.most) {
        sb_size_survey(job, &stream);
        return sb_is_dry_run(job) ? 0 : span.most;
    }
    require_enough_bins(stack, span, bins);

    histogram = sb_histogram_between(stack->element, span.least, span.most);
    struct sb_owner *owner = own_another_owner(&job->owner);
    histogram.counts = sb_allocate(histogram.bins * (int64_t)sizeof *histogram.counts);
    sb_own(owner, histogram.counts, free);
    sb_run_survey(job, &stream);
    sb_sum_over_all(histogram.counts, histogram.bins);
    double threshold = sb_otsu_threshold(&histogram, SB_FLOAT32);
    sb_release_owned(owner);
    return threshold;
}

struct sb_foreground sb_choose_foreground(struct sb_job *job, const struct sb_stack *stack,
                                          const struct sb_either *min_value)
{
    if (!min_value->word)
        return sb_foreground_of(job->step, stack->element, min_value);
    double threshold = find_otsu_threshold(job, stack);
    double least = sb_value_above(stack->element, threshold);
    enum sb_precision precision = sb_number_of(stack->element).precision;
    if (!sb_is_dry_run(job))
        sb_append(&job->report.note,
                  "Otsu's threshold is %s, so the foreground is that of --min-value %s",
                  sb_real_text(threshold, precision).text, sb_real_text(least, precision).text);
    return (struct sb_foreground){true, least};
}

void sb_record_foreground(struct sb_job *job, struct sb_foreground foreground)
{
    if (foreground.has_least)
        sb_record_real(job, "min_value", foreground.least);
}
