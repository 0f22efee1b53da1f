/* Tables of numbers in text files. */
#ifndef SB_TABLES_FORMAT_H
#define SB_TABLES_FORMAT_H

#include "src/io/base/reader.h"

extern const struct sb_format sb_table_format;

#endif
