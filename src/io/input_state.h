/* The fields of an input. Only the files that implement the input*.h headers include this. */
#ifndef SB_INPUT_STATE_H
#define SB_INPUT_STATE_H

#include "src/io/array_file.h"
#include "src/io/base/selection.h"
#include "src/io/base/slice.h"
#include "src/io/input.h"

/* Elements that have been read ahead, in C order but of the file's type. */
struct sb_read_ahead {
    char *elements, *unordered;
    int64_t room;
    struct sb_subarray region; /* Of the file. `cached` is counted through it. */
    struct sb_range cached;
};

struct sb_input {
    struct sb_array_file *file;
    struct sb_selection selection;
    struct sb_subarray uncropped;
    int order[SB_MAX_AXES]; /* The file's axes, dropped ones too, as the commands see them. */
    struct sb_shape shape;
    int64_t element_bytes, host_bytes, expected;
    struct sb_read_ahead *window;
    struct sb_slice frames; /* Those that were selected, once they have been regrouped. */
    const char *geometry_warning;
};

/* Gives the file as many decoders as there are threads, chunks and memory for. */
void sb_choose_decoders(struct sb_input *input);

#endif
