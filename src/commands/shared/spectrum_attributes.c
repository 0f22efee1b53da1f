#include "src/commands/shared/spectrum_attributes.h"

#include "src/io/input_attributes.h"
#include "src/run/attributes.h"

void sb_record_transform(struct sb_output *output, const char *dataset, int64_t dims, bool real,
                         int64_t length)
{
    sb_output_set_integer(output, dataset, "fft_dims", dims);
    sb_output_set_integer(output, dataset, "fft_real", real);
    sb_output_set_integer(output, dataset, "fft_length", length);
}

void sb_carry_transform(struct sb_job *job, const struct sb_input *input, const char *dataset)
{
    double dims = sb_input_positive(input, "fft_dims"),
           length = sb_input_positive(input, "fft_length");
    if (dims == 0 || dims > SB_MAX_DIMS || length == 0 || length > (double)SB_MAX_ELEMENTS)
        return;
    sb_copy_attribute(job, input, dataset, "fft_norm");
    sb_record_transform(job->output, dataset, (int64_t)dims,
                        sb_input_positive(input, "fft_real") > 0, (int64_t)length);
}
