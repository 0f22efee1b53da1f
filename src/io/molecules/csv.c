#include <csv.h>
#include <string.h>

#include "kernels/base/error.h"
#include "src/io/molecules/fields.h"

static void take_field(void *text, size_t length, void *fields)
{
    sb_add_field(fields, text, (int64_t)length);
}

static enum sb_quoting parse(struct sb_fields *fields, const char *record, char separator,
                             unsigned char options)
{
    struct csv_parser parser;
    fields->length = fields->count = 0;
    csv_init(&parser, options);
    csv_set_delim(&parser, separator);
    enum sb_quoting quoting = SB_WELL_QUOTED;
    if (csv_parse(&parser, record, strlen(record), take_field, NULL, fields) != strlen(record))
        quoting = SB_STRAY_QUOTE;
    else if (csv_fini(&parser, take_field, NULL, fields) != 0)
        quoting = SB_QUOTE_IS_OPEN;
    if (csv_error(&parser) == CSV_ENOMEM)
        sb_fault("out of host memory");
    csv_free(&parser);
    return quoting;
}

enum sb_quoting sb_split_csv(struct sb_fields *fields, const char *record, char separator,
                             const char *path)
{
    (void)path;
    enum sb_quoting quoting = parse(fields, record, separator, CSV_STRICT | CSV_STRICT_FINI);
    if (quoting == SB_STRAY_QUOTE)
        parse(fields, record, separator, 0);
    return quoting;
}
