/* The parts of the command `label` that its benchmark also uses. */
#ifndef SB_COMMANDS_LABEL_H
#define SB_COMMANDS_LABEL_H

#include "src/cli/step.h"
#include "src/methods/regions/objects.h"

enum sb_label_type { SB_LABELS_AS_NEEDED, SB_NARROW_LABELS, SB_WIDE_LABELS };

struct sb_label_options {
    int64_t dims, connectivity, min_size;
    struct sb_either min_value;
    const char *intensity;
    enum sb_label_type dtype;
};

/* Describes the labelling that the step asks for. The caller must still set the foreground. */
struct sb_objects sb_describe_objects(const struct sb_step *step, struct sb_stack stack);

#endif
