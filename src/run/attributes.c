#include "src/run/attributes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/world.h"
#include "src/cli/command.h"
#include "src/io/input_attributes.h"
#include "src/io/input_geometry.h"
#include "src/run/outputs.h"
#include "src/run/writing.h"

void sb_copy_attribute(struct sb_job *job, const struct sb_input *input, const char *dataset,
                       const char *name)
{
    char *value = sb_input_attribute(input, name);
    if (value)
        sb_output_set_text(job->output, dataset, name, value);
    free(value);
}

void sb_record_real(struct sb_job *job, const char *name, double value)
{
    sb_output_set_numbers(job->output, "/", name, SB_FLOAT64, &value, 1);
}

/* A list, as of several redshifts, stays behind unless the selection takes just one of them. */
static void carry_real(struct sb_job *job, const struct sb_input *input, const char *name)
{
    double value = sb_input_selected_real(input, name);
    if (isfinite(value))
        sb_record_real(job, name, value);
}

void sb_carry_seed(struct sb_job *job, const struct sb_input *input)
{
    char *text = sb_input_attribute(input, "seed");
    uint64_t seed = 0;
    if (text && sb_read_unsigned(text, &seed))
        sb_output_set_numbers(job->output, "/", "seed", SB_UINT64, &seed, 1);
    free(text);
}

void sb_carry_spectrum(struct sb_job *job, const struct sb_input *input)
{
    carry_real(job, input, "sigma8");
    carry_real(job, input, "n_s");
}

/* Not positive if it is unknown. A part of a complex array may be one of a spectrum, whose elements
 * are no cells. */
static double selected_length(const struct sb_input *input)
{
    const struct sb_shape *shape = sb_input_shape(input);
    if (sb_elements[sb_input_element(input)].kind == 'c' || shape->axes == 0)
        return 0;
    return sb_input_cell_size(input) * (double)shape->length[sb_max(0, shape->axes - SB_MAX_DIMS)];
}

static bool contradicts_voxel_size(const struct sb_job *job, double box_len)
{
    const struct sb_shape *shape = sb_input_shape(job->first_input);
    int axis = (int)sb_max(0, shape->axes - SB_MAX_DIMS);
    double size = sb_input_geometry(job->first_input).voxel_size[axis];
    return job->step->common.voxel_size.count > 0 && size > 0 &&
           fabs(size * (double)shape->length[axis] / box_len - 1) > 1e-4;
}

void sb_carry_grid(struct sb_job *job)
{
    const struct sb_input *input = job->first_input;
    bool is_whole = !job->step->common.select;
    double box_len = is_whole ? sb_input_positive(input, "box_len") : selected_length(input);
    if (box_len > 0 && contradicts_voxel_size(job, box_len)) {
        sb_warn(
            &job->report,
            "--voxel-size: does not agree with the box_len of %s, which is left out of the output",
            sb_input_name(input));
    } else if (box_len > 0) {
        sb_record_real(job, "box_len", box_len);
        sb_copy_attribute(job, input, "/", "length_unit");
    }
    if (is_whole)
        carry_real(job, input, "sample_rate");
}

static const char *frame_name(void *job, int64_t frame)
{
    return sb_input_frame_name(((struct sb_job *)job)->first_input, frame);
}

static void carry_frame_names(struct sb_job *job)
{
    int64_t count = sb_input_named_frames(job->first_input), longest = 0;
    for (int64_t frame = 0; frame < count; frame++)
        longest = sb_max(longest, (int64_t)strlen(frame_name(job, frame)));
    struct sb_dataset names = {
        "frame_names", {1, {count}}, .text_bytes = -sb_least_of_all(-longest) + 1};
    if (count > 0)
        sb_write_texts(job->output, sb_add_dataset(job, &names), frame_name, job);
}

static void record_provenance(const struct sb_job *job, const char *main_name,
                              const char *parameters)
{
    sb_output_set_integer(job->output, "/", "format_version", SB_FORMAT_VERSION);
    sb_output_set_text(job->output, "/", "splitbox_version", SB_VERSION);
    sb_output_set_text(job->output, "/", "command", job->step->command->name);
    sb_output_set_text(job->output, "/", "device", sb_device_kind_name(job->resources.device));
    sb_output_set_integer(job->output, "/", "ranks", job->resources.ranks);
    sb_output_set_text(job->output, "/", "main", main_name);
    sb_output_set_text(job->output, "/", "parameters", parameters);
    sb_output_set_text(job->output, "/", "fingerprint", sb_fingerprint_text(job->fingerprint).text);
}

void sb_label_output(struct sb_job *job, const char *main_name, const char *parameters)
{
    static const char *const universe[] = {"redshift", "hubble", "omega_m", "omega_b"};
    record_provenance(job, main_name, parameters);
    if (!job->first_input)
        return;
    carry_frame_names(job);
    sb_carry_seed(job, job->first_input);
    sb_carry_spectrum(job, job->first_input);
    for (int i = 0; i < SB_LENGTH(universe); i++)
        carry_real(job, job->first_input, universe[i]);
    if (job->step->command->keeps_grid)
        sb_carry_grid(job);
}
