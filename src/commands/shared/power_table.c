#include "src/commands/shared/power_table.h"

#include <math.h>
#include <string.h>

#include "src/base/error.h"
#include "src/io/input_table.h"
#include "src/io/tables/labels.h"
#include "src/run/finite.h"
#include "src/run/inputs.h"

enum { ROWS_PER_DECADE = 500, MOST_ROWS = 10000000 };

/* In h/Mpc. Outside lies less than 1e-3 of the variance that sigma8 measures. */
static const struct sb_k_range SIGMA8_RANGE = {0.01, 2};

/* Printed tables round their ends. */
static const double SLACK = 1e-5;

static bool covers(const struct sb_spectrum *spectrum, struct sb_k_range range)
{
    return spectrum->table[0][0] <= log(range.least) + SLACK &&
           spectrum->table[spectrum->rows - 1][0] >= log(range.most) - SLACK;
}

/* Turns the rows into logarithms, in 1/Mpc and Mpc^3. */
static void take_logarithms(const struct sb_input *input, double (*rows)[2], int64_t count,
                            double k_unit)
{
    for (int64_t i = 0; i < count; i++) {
        const char *fault = NULL;
        if (!(rows[i][0] > 0 && rows[i][1] > 0))
            fault = "k and P must be positive";
        rows[i][0] = log(rows[i][0] * k_unit);
        rows[i][1] = log(rows[i][1]) - 3 * log(k_unit);
        if (!fault && i > 0 && rows[i][0] <= rows[i - 1][0])
            fault = "k must be sorted, rising from row to row";
        if (fault)
            sb_refuse("%s, %s: %s", sb_input_name(input), sb_input_row_text(input, i).text, fault);
    }
}

static SB_NORETURN void refuse_range(const char *name, const struct sb_spectrum *spectrum,
                                     const struct sb_table_request *request, const char *who,
                                     struct sb_k_range needed)
{
    double unit = request->in_h_units ? request->hubble : 1;
    sb_refuse("%s: covers k from %.4g to %.4g %s, and %s needs %.4g to %.4g; make a longer table",
              name, exp(spectrum->table[0][0]) / unit,
              exp(spectrum->table[spectrum->rows - 1][0]) / unit,
              request->in_h_units ? "h/Mpc" : "/Mpc", who, needed.least / unit, needed.most / unit);
}

struct sb_input *sb_open_spectrum(struct sb_job *job, const char *location)
{
    static const struct sb_wanted_column columns[] = {
        {"k", "k kh wavenumber"},
        {"P", "p pk pofk plin pklin power spectrum"},
        {0},
    };
    return sb_open_columns(job, location, columns);
}

static void check_units(struct sb_job *job, const struct sb_table_request *request)
{
    const char *label = sb_input_column_label(request->input, 0);
    bool says_h = sb_label_has(label, "h kh");
    if ((says_h || sb_label_has(label, "mpc")) && says_h != request->in_h_units)
        sb_warn(&job->report, "%s: has the column '%s', but k is read in %s; see --power-units",
                sb_input_name(request->input), label, request->in_h_units ? "h/Mpc" : "1/Mpc");
    if (!request->are_units_given && strcmp(label, "k") == 0 &&
        strcmp(sb_input_column_label(request->input, 1), "power") == 0)
        sb_warn(
            &job->report,
            "%s: has the columns of 'splitbox power', whose k is in 1/Mpc for a box from ics, but "
            "k is read in h/Mpc; give --power-units mpc or h",
            sb_input_name(request->input));
}

struct sb_spectrum sb_read_spectrum(struct sb_job *job, const struct sb_table_request *request)
{
    struct sb_input *input = request->input;
    const struct sb_shape *shape = sb_input_shape(input);
    const char *name = sb_input_name(input);
    sb_require_real(job, input);
    if (shape->axes != 2 || shape->length[1] != 2 || shape->length[0] < 2 ||
        shape->length[0] > MOST_ROWS)
        sb_refuse("%s: is %s; a power spectrum has two columns, k and P, and 2 to %d rows", name,
                  sb_shape_text(shape).text, MOST_ROWS);
    check_units(job, request);

    void *rows =
        sb_read_whole(&job->owner, &job->report, input, (struct sb_number){SB_DOUBLE, false});
    struct sb_spectrum spectrum = {.amplitude = 1, .table = rows, .rows = shape->length[0]};
    take_logarithms(input, rows, spectrum.rows, request->in_h_units ? request->hubble : 1);
    if (!covers(&spectrum, request->needed))
        refuse_range(name, &spectrum, request, "the box", request->needed);

    struct sb_k_range for_sigma8 = {SIGMA8_RANGE.least * request->hubble,
                                    SIGMA8_RANGE.most * request->hubble};
    double sigma8 = sb_sigma8(&spectrum, request->hubble);
    bool complete = covers(&spectrum, for_sigma8);
    sb_append(&job->report.note, "the table's sigma8 is %.4f%s", sigma8,
              complete ? "" : ", over its short range of k");
    if (request->sigma8 > 0) {
        if (!complete)
            refuse_range(name, &spectrum, request, "--sigma8", for_sigma8);
        spectrum.amplitude = pow(request->sigma8 / sigma8, 2);
        sb_append(&job->report.note, ", rescaled to %g", request->sigma8);
    }
    return spectrum;
}

double sb_table_sigma8(const struct sb_spectrum *spectrum, double hubble)
{
    struct sb_k_range needed = {SIGMA8_RANGE.least * hubble, SIGMA8_RANGE.most * hubble};
    return covers(spectrum, needed) ? sb_sigma8(spectrum, hubble) : 0;
}

int64_t sb_spectrum_rows(struct sb_k_range range)
{
    return 2 + (int64_t)(ROWS_PER_DECADE * log10(range.most / range.least));
}

void sb_tabulate_spectrum(const struct sb_spectrum *spectrum, struct sb_k_range range,
                          double (*rows)[2])
{
    int64_t count = sb_spectrum_rows(range);
    double first = log(range.least) - 1e-9, last = log(range.most) + 1e-9;
    for (int64_t i = 0; i < count; i++) {
        rows[i][0] = exp(first + (last - first) * (double)i / (double)(count - 1));
        rows[i][1] = sb_power_at(spectrum, rows[i][0]);
    }
}
