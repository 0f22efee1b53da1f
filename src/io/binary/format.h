/* Raw binary files, which hold nothing but elements in C order. The user says what they are. */
#ifndef SB_BINARY_FORMAT_H
#define SB_BINARY_FORMAT_H

#include "src/io/base/reader.h"

/* Reads NumPy's name or code of a type, such as uint16 or u2, which is little-endian unless it
 * starts with > or ends in be. Returns SB_ELEMENTS for any other text. */
enum sb_element sb_parse_raw_type(const char *text, bool *swapped);

/* Fills a zeroed index, whatever the file's first bytes are. `type` is sound. Refuses a file of
 * another size. */
void sb_index_raw_file(const char *path, const struct sb_shape *shape, const char *type,
                       struct sb_index *index);

/* For an index that has the part SB_RAW_LAYOUT. */
struct sb_array_file *sb_open_raw_file(const char *path, const struct sb_index *index);

#endif
