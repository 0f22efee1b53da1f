#include "src/commands/dic/results.h"

#include <inttypes.h>

#include "src/base/host.h"
#include "src/commands/shared/stack.h"
#include "src/io/input_geometry.h"
#include "src/run/attributes.h"
#include "src/run/outputs.h"
#include "src/run/stream/operand_datasets.h"
#include "src/run/writing.h"

int sb_list_dic_datasets(const struct sb_dic *dic, struct sb_stream *stream,
                         struct sb_dataset *datasets)
{
    int64_t frames = dic->stack.frames;
    struct sb_shape column = {1, {frames}};
    struct sb_shape map = {3, {frames, dic->lattice.rows, dic->lattice.columns}};
    const struct sb_dataset all[SB_MOST_OPERANDS] = {
        [SB_COEFFICIENTS_OPERAND] = {"coefficients", {2, {frames, dic->reference.motions.count}}},
        [SB_ROTATION_OPERAND] = {"rotation", column, .units = "degrees"},
        [SB_STRAIN_OPERAND] = {"strain", {2, {frames, 3}}},
        [SB_ZNCC_OPERAND] = {"zncc", column},
        [SB_CONVERGED_OPERAND] = {"converged", column},
        [SB_RESIDUAL_OPERAND] = {"residual", dic->stack.shape,
                                 .geometry = sb_input_geometry(dic->stack.input)},
        [SB_FIRST_MAP_OPERAND + SB_U_MAP] = {"subsets/u", map, .units = "px"},
        [SB_FIRST_MAP_OPERAND + SB_V_MAP] = {"subsets/v", map, .units = "px"},
        [SB_FIRST_MAP_OPERAND + SB_EXX_MAP] = {"subsets/exx", map},
        [SB_FIRST_MAP_OPERAND + SB_EYY_MAP] = {"subsets/eyy", map},
        [SB_FIRST_MAP_OPERAND + SB_EXY_MAP] = {"subsets/exy", map},
        [SB_FIRST_MAP_OPERAND + SB_ZNCC_MAP] = {"subsets/zncc", map},
    };
    for (int i = SB_COEFFICIENTS_OPERAND; i < SB_DIC_OPERANDS; i++)
        stream->operands[i].is_written = stream->operands[i].per_frame > 0;
    return sb_list_operand_datasets(stream, all, datasets);
}

static void write_centres(struct sb_job *job, const char *name, const struct sb_lattice *lattice,
                          int count)
{
    int32_t *centres = sb_own_memory(&job->owner, &sb_cpu, count * (int64_t)sizeof *centres);
    for (int i = 0; i < count; i++)
        centres[i] = lattice->first + i * lattice->step;
    struct sb_dataset dataset = {name, {1, {count}}, SB_INT32, "px"};
    sb_write_whole(job->output, sb_add_dataset(job, &dataset), centres);
}

/* The names of the strains start with e, but for z. */
static const char *unit_of(const char *motion)
{
    if (motion[0] == 'r')
        return "degrees";
    return motion[0] == 'e' || motion[0] == 'z' ? "%" : "px";
}

/* One for each column. A custom motion's coefficient is a plain factor. */
static struct sb_text units_of(const struct sb_motions *motions)
{
    struct sb_text units = {""};
    for (int i = 0; i < motions->count; i++)
        sb_append(&units, "%s%s", i ? ", " : "",
                  i < motions->named ? unit_of(sb_motion_names[motions->kinds[i]]) : "1");
    return units;
}

void sb_record_dic_attributes(struct sb_job *job, const struct sb_dic *dic)
{
    sb_output_set_text(job->output, "coefficients", "motions",
                       sb_motions_text(&dic->reference.motions).text);
    sb_output_set_text(job->output, "coefficients", "units",
                       units_of(&dic->reference.motions).text);
    sb_record_image_shape(job, dic->stack.rows, dic->stack.columns);
    if (dic->has_residual)
        sb_copy_attribute(job, dic->stack.input, "residual", "units");
    if (dic->lattice.rows > 0) {
        write_centres(job, "subsets/y", &dic->lattice, dic->lattice.rows);
        write_centres(job, "subsets/x", &dic->lattice, dic->lattice.columns);
    }
}

void sb_summarise_dic(struct sb_job *job, const struct sb_dic *dic)
{
    int64_t subsets = dic->stack.frames * dic->lattice.rows * dic->lattice.columns;
    sb_append(&job->report.result, "%" PRId64 " of %s flagged", dic->all.frames,
              sb_count_text(dic->stack.frames, "frame").text);
    if (dic->all.frames > 0)
        sb_append(&job->report.result,
                  " (the first is frame %" PRId64 "; see /converged and /zncc)",
                  dic->all.first_frame);
    if (subsets > 0)
        sb_append(&job->report.result, "; %" PRId64 " of %s failed or masked", dic->all.subsets,
                  sb_count_text(subsets, "subset").text);
    if (dic->all.cleaned_frames > 0)
        sb_warn(&job->report,
                "a pattern that stays put, such as uneven light, hot pixels, dust or stripes, "
                "misleads the fit of %s; dic has filtered the images there, but dividing them by a "
                "flat field or giving a --mask is more precise",
                sb_count_text(dic->all.cleaned_frames, "frame").text);
    if (dic->all.pulled_frames > 0)
        sb_warn(&job->report,
                "a pattern that stays put, or a change of light, has biased the fit of %s, in "
                "which dic sees a second motion; the first is frame %" PRId64
                "; the true motion may be far larger, in subsets too, so divide the frames by a "
                "flat field",
                sb_count_text(dic->all.pulled_frames, "frame").text, dic->all.first_pulled_frame);
    if (dic->all.frames > 0)
        sb_warn(&job->report,
                "dic has flagged %s, whose motion is unknown and whose coefficients are NaN; the "
                "first is frame %" PRId64,
                sb_count_text(dic->all.frames, "frame").text, dic->all.first_frame);
}
