/* Held outputs behind the interfaces of readers and writers. */
#ifndef SB_HELD_FORMAT_H
#define SB_HELD_FORMAT_H

#include "src/base/allocation.h"
#include "src/io/base/reader.h"
#include "src/io/held/held.h"

/* It serves the names that sb_find_held() knows. */
extern const struct sb_format sb_held_format;

/* An output that fills `held`, and has no destination. sb_output_close() releases it. */
struct sb_output *sb_held_output(struct sb_held *held);

#endif
