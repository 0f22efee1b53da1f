#include "src/cli/nearest.h"

#include <ctype.h>
#include <string.h>

enum { LONGEST_NAME = 32 };

/* Levenshtein's distance, where case does not count. */
static int edit_distance(const char *a, const char *b)
{
    int length_a = (int)strnlen(a, LONGEST_NAME), length_b = (int)strnlen(b, LONGEST_NAME);
    int64_t row[LONGEST_NAME + 1] = {0};
    for (int j = 0; j <= length_b; j++)
        row[j] = j;
    for (int i = 1; i <= length_a; i++) {
        int64_t diagonal = row[0]++;
        for (int j = 1; j <= length_b; j++) {
            bool differ = tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]);
            int64_t best = sb_min(diagonal + differ, sb_min(row[j], row[j - 1]) + 1);
            diagonal = row[j];
            row[j] = best;
        }
    }
    return (int)row[length_b];
}

void sb_consider(struct sb_nearest *nearest, const char *name)
{
    bool abbreviates = strncmp(nearest->typed, name, strlen(nearest->typed)) == 0;
    int distance = abbreviates ? 0 : edit_distance(nearest->typed, name);
    if (!nearest->name || distance < nearest->distance) {
        nearest->name = name;
        nearest->distance = distance;
    }
}

void sb_consider_options(struct sb_nearest *nearest, const struct sb_settings *settings)
{
    for (int i = 0; i < settings->count; i++)
        sb_consider(nearest, settings->entries[i].option->name);
}

struct sb_text sb_suggestion(const struct sb_nearest *nearest, const char *before,
                             const char *after)
{
    struct sb_text text = {""};
    bool close = nearest->distance <= (int)sb_max(2, (int64_t)strlen(nearest->typed) / 3);
    sb_append(&text, close ? "; did you mean %s%s%s?" : "; the nearest is %s%s%s", before,
              nearest->name, after);
    return text;
}
