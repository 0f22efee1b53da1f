#include "src/io/tables/labels.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

static const char COUNTERS[] =
    "frame frames slice image index idx id i n no nr number step pose t time unnamed";

/* The words that may stand beside a name in a label with blanks. */
static const char QUALIFIERS[] =
    "shift offset drift delta translation displacement position motion mean total linear matter in "
    "along px pixel pixels h mpc 3 " SB_LENGTH_UNITS;

/* These may be joined to a name, as in "xshift". */
static const char *const FILLERS[] = {"shift", "offset", "drift", "delta",
                                      "trans", "disp",   "Δ",     "δ"};

static bool is_in_a_word(char character)
{
    return isalnum((unsigned char)character) || (unsigned char)character >= 0x80;
}

struct sb_word sb_next_word(const char **text, struct sb_word before)
{
    struct sb_word word = {.is_in_brackets = before.is_in_brackets};
    const char *at = *text;
    for (; *at && !is_in_a_word(*at); at++) {
        if (strchr("()[]", *at))
            word.is_in_brackets = *at == '(' || *at == '[';
    }
    for (size_t length = 0; is_in_a_word(*at);) {
        if (length + 1 < sizeof word.text)
            word.text[length++] = (char)tolower((unsigned char)*at);
        at++;
        if (islower((unsigned char)at[-1]) && isupper((unsigned char)*at))
            break;
    }
    *text = at;
    return word;
}

static bool is_listed(const char *word, size_t length, const char *list)
{
    for (size_t each; *list; list += each + (list[each] == ' ')) {
        each = strcspn(list, " ");
        if (each == length && strncmp(list, word, length) == 0)
            return true;
    }
    return false;
}

int sb_meaning_of_word(const char *word, const struct sb_wanted_column *wanted)
{
    size_t length = strlen(word);
    for (int i = 0; i < SB_LENGTH(FILLERS); i++) {
        size_t filler = strlen(FILLERS[i]);
        if (length <= filler)
            continue;
        bool is_before = strncmp(word, FILLERS[i], filler) == 0;
        if (is_before || strncmp(word + length - filler, FILLERS[i], filler) == 0) {
            word += is_before ? filler : 0;
            length -= filler;
        }
    }
    for (int i = 0; wanted[i].name; i++) {
        if (is_listed(word, length, wanted[i].aliases))
            return i;
    }
    return is_listed(word, length, COUNTERS) ? SB_COUNTER_LABEL : SB_UNKNOWN_LABEL;
}

/* "one row for each frame" is prose, and names no column. "stage_y" and "shift in y" do. */
int sb_meaning_of_label(const char *label, const struct sb_wanted_column *wanted)
{
    int meaning = SB_UNKNOWN_LABEL;
    size_t first_word = strcspn(label, " ");
    bool is_phrase = label[first_word] && !strchr("([", label[first_word + 1]), is_prose = false;
    for (struct sb_word word = {0}; *(word = sb_next_word(&label, word)).text;) {
        if (word.is_in_brackets)
            continue;
        int own = sb_meaning_of_word(word.text, wanted);
        if (meaning < 0 && own != SB_UNKNOWN_LABEL)
            meaning = own;
        is_prose |= is_phrase && own < 0 && !is_listed(word.text, strlen(word.text), QUALIFIERS);
    }
    return is_prose && meaning >= 0 ? SB_UNKNOWN_LABEL : meaning;
}

bool sb_label_has(const char *label, const char *list)
{
    for (struct sb_word word = {0}; *(word = sb_next_word(&label, word)).text;) {
        if (is_listed(word.text, strlen(word.text), list))
            return true;
    }
    return false;
}
