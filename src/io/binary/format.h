/* Reads raw binary files, which hold nothing but elements in C order. The user must give their
 * shape and type. */
#ifndef SB_BINARY_FORMAT_H
#define SB_BINARY_FORMAT_H

#include "src/io/base/reader.h"

/* Parses NumPy's name or code of a type, such as uint16 or u2. The type is little-endian unless the
 * text starts with ">" or ends in "be". `*swapped` says whether its byte order differs from this
 * machine's. Returns SB_ELEMENTS for any other text. */
enum sb_element sb_parse_raw_type(const char *text, bool *swapped);

/* Fills a zeroed index, without looking at the file's contents. `type` must be a text that
 * sb_parse_raw_type() accepts. Refuses a file whose size does not match the shape and the type. */
void sb_index_raw_file(const char *path, const struct sb_shape *shape, const char *type,
                       struct sb_index *index);

/* Opens a file that sb_index_raw_file() has indexed. Such an index has the part SB_RAW_LAYOUT. */
struct sb_array_file *sb_open_raw_file(const char *path, const struct sb_index *index);

#endif
