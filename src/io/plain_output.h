/* An npy or TIFF file of one array, written by all ranks, that is either complete or absent. The
 * functions are those of output.h. */
#ifndef SB_PLAIN_OUTPUT_H
#define SB_PLAIN_OUTPUT_H

#include "src/io/output.h"

struct sb_plain_output;

struct sb_plain_output *sb_plain_output_new(void);

/* The format follows the name. A TIFF's array has passed sb_check_tiff_array(). */
void sb_plain_output_create(struct sb_plain_output *output, const char *path, bool overwrite,
                            const struct sb_dataset *array);

/* Not collective. */
void sb_plain_output_write(struct sb_plain_output *output, struct sb_range elements,
                           const void *data);

void sb_plain_output_commit(struct sb_plain_output *output);
void sb_plain_output_close(struct sb_plain_output *output);

#endif
