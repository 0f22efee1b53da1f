/* In place of csv.c, in a build without libcsv. */
#include "kernels/base/error.h"
#include "src/io/molecules/fields.h"

enum sb_quoting sb_split_csv(struct sb_fields *fields, const char *record, char separator,
                             const char *path)
{
    (void)fields;
    (void)record;
    (void)separator;
    sb_refuse("%s: is a table, and this splitbox was built without libcsv; give a .smi file "
              "without a header",
              path);
}
