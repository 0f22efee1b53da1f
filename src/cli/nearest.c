#include "src/cli/nearest.h"

#include <ctype.h>
#include <string.h>

enum { LONGEST_NAME = 32, SHORTEST_PART = 4 };

/* How many letters must be added, dropped, changed or swapped with their neighbour. Case does not
 * count. */
static int edit_distance(const char *a, const char *b)
{
    int length_a = (int)strnlen(a, LONGEST_NAME), length_b = (int)strnlen(b, LONGEST_NAME);
    int64_t table[LONGEST_NAME + 1][LONGEST_NAME + 1] = {0};
    for (int j = 0; j <= length_b; j++)
        table[0][j] = j;
    for (int i = 1; i <= length_a; i++) {
        table[i][0] = i;
        for (int j = 1; j <= length_b; j++) {
            bool differ = tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]);
            table[i][j] =
                sb_min(table[i - 1][j - 1] + differ, sb_min(table[i - 1][j], table[i][j - 1]) + 1);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                table[i][j] = sb_min(table[i][j], table[i - 2][j - 2] + 1);
        }
    }
    return (int)table[length_a][length_b];
}

/* The greatest distance at which a name is near: a third of the letters. */
static int tolerance(const char *typed)
{
    int length = (int)strnlen(typed, LONGEST_NAME);
    return length == 2 ? 1 : length / 3;
}

/* "similarity" is a part of "min-similarity", and "memory" of "memory-limit". */
static bool is_part_of(const char *part, const char *whole)
{
    return strlen(part) >= SHORTEST_PART && strstr(whole, part);
}

void sb_consider(struct sb_nearest *nearest, const char *name)
{
    const char *typed = nearest->typed;
    bool abbreviates = strlen(typed) > 1 && strncmp(typed, name, strlen(typed)) == 0;
    int distance = abbreviates ? 0 : edit_distance(typed, name);
    if (is_part_of(typed, name) || is_part_of(name, typed))
        distance = (int)sb_min(distance, tolerance(typed));
    if (!nearest->name || distance < nearest->distance) {
        nearest->name = name;
        nearest->distance = distance;
    }
}

bool sb_is_near(const struct sb_nearest *nearest)
{
    return nearest->name && nearest->distance <= tolerance(nearest->typed);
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
    if (sb_is_near(nearest))
        sb_append(&text, "; did you mean %s%s%s?", before, nearest->name, after);
    return text;
}
