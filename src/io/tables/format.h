/* Reads tables of numbers from text files, such as CSV. */
#ifndef SB_TABLES_FORMAT_H
#define SB_TABLES_FORMAT_H

#include "src/base/allocation.h"
#include "src/io/base/reader.h"

extern const struct sb_format sb_table_format;

#endif
