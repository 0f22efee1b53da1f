/* The heading is all the lines above the numbers. The header is the lowest of those lines that has
 * a label for each column, and enough known names among them. The header may be a comment, as
 * numpy.savetxt() writes it. */
#include "src/io/tables/header.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "src/base/allocation.h"
#include "src/base/error.h"
#include "src/io/tables/labels.h"
#include "src/io/tables/survey.h"
#include "src/io/text/fields.h"

enum { MOST_LABELS = 256 };

struct request {
    const char *name;
    const struct sb_table_index *index;
    const struct sb_wanted_column *wanted;
    int required, most;   /* Of the wanted columns. */
    int64_t first, width; /* The file's columns without the row names. */
    struct sb_text order; /* "dx dy" */
};

struct header {
    const char *line;
    int count;
    int64_t first; /* The column of the first label. */
    char labels[MOST_LABELS + 1][SB_LABEL_BYTES];
    int meanings[MOST_LABELS + 1];
};

static bool is_comment(const char *line)
{
    line += strspn(line, " \t");
    return *line && strchr("#%!/", *line);
}

/* Between blanks, a unit in brackets belongs to the label before it, and "columns:" is no label. */
static void split_labels(struct header *header, char separator, bool keeps_empty_labels)
{
    struct sb_fields fields = {0};
    sb_split_record(&fields, header->line + strspn(header->line, "#%!/ "), separator);
    header->count = 0;
    const char *field = fields.text;
    for (int i = 0; i < fields.count && header->count < MOST_LABELS;
         i++, field += strlen(field) + 1) {
        if (!*field && !keeps_empty_labels)
            continue;
        if (separator == ' ' && field[strlen(field) - 1] == ':') {
            header->count = 0;
        } else if (separator == ' ' && header->count > 0 && strchr("([", *field)) {
            char *label = header->labels[header->count - 1];
            snprintf(label + strlen(label), SB_LABEL_BYTES - strlen(label), " %s", field);
        } else {
            snprintf(header->labels[header->count++], SB_LABEL_BYTES, "%s", field);
        }
    }
    free(fields.text);
}

/* How many of the wanted columns a header names. An exact name counts twice. */
static int interpret(struct header *header, const struct request *request)
{
    int known = 0;
    unsigned seen = 0;
    for (int i = 0; i < header->count; i++) {
        int meaning = header->meanings[i] = sb_meaning_of_label(header->labels[i], request->wanted);
        /* An empty first label is that of the row names, if the others are enough. */
        if (i == 0 && !*header->labels[i] && header->count > request->required)
            header->meanings[i] = SB_COUNTER_LABEL;
        if (meaning < 0)
            continue;
        known += !(seen >> meaning & 1);
        known += strcasecmp(header->labels[i], request->wanted[meaning].name) == 0;
        seen |= 1U << meaning;
    }
    return known;
}

/* Whether the line has a label for each column, and at least `least` known names. */
static bool fits(struct header *header, const struct request *request, int least)
{
    const struct sb_table_index *index = request->index;
    for (const char *separator = "\t;, "; *separator; separator++) {
        if (*separator != ' ' && !strchr(header->line, *separator))
            continue;
        /* pandas leaves the label of its index empty, also if the index holds fractions. */
        if (*separator != ' ' && !is_comment(header->line) && !index->row_names &&
            !index->is_indented) {
            split_labels(header, *separator, true);
            header->first = 0;
            if (interpret(header, request) >= least && header->count == index->columns)
                return true;
        }
        split_labels(header, *separator, false);
        int known = interpret(header, request);
        header->first = index->columns - header->count;
        /* A header may have no label for the row numbers, which only its known names can show. */
        bool skips_numbers = header->first == 1 && !is_comment(header->line) &&
                             index->counts_rows && known >= 2 && header->count >= request->required;
        if (known >= least && (header->first == request->first || skips_numbers))
            return true;
    }
    return false;
}

/* Whether the line mentions just the columns that a table without a header has, in their order. */
static bool agrees_with_places(const char *line, const struct request *request)
{
    int mentioned = 0;
    for (struct sb_word word = {0}; *(word = sb_next_word(&line, word)).text;) {
        int meaning = sb_meaning_of_word(word.text, request->wanted);
        if (meaning > mentioned)
            return false;
        mentioned += meaning == mentioned;
    }
    return mentioned == request->width;
}

/* A line that does not fit the columns is refused if it is a list of their names, and no sentence.
 */
static void check_misfit(struct header *header, const struct request *request)
{
    for (const char *separator = "\t;, "; *separator; separator++) {
        if (*separator != ' ' && !strchr(header->line, *separator))
            continue;
        split_labels(header, *separator, false);
        int score = interpret(header, request), names = 0, counters = 0;
        unsigned seen = 0;
        /* R leaves its first column without a name, but it does not write comments. */
        bool omits_last = is_comment(header->line) && header->count >= request->required &&
                          header->count < request->width && request->width <= request->most;
        for (int i = 0; i < header->count; i++) {
            int meaning = header->meanings[i];
            omits_last &= meaning == i;
            counters += meaning == SB_COUNTER_LABEL;
            names += meaning >= 0 && !(seen >> meaning & 1);
            seen |= meaning >= 0 ? 1U << meaning : 0;
        }
        int known = names + counters, others = header->count - known;
        bool is_list = is_comment(header->line) ? others == 0 : others <= known;
        if (is_list && !omits_last && score >= 2 && names >= sb_min(2, header->count) &&
            !agrees_with_places(header->line, request))
            sb_refuse("%s: its header, '%.200s', has %s for %s of numbers; give each column one "
                      "name",
                      request->name, header->line, sb_count_text(header->count, "name").text,
                      sb_count_text(request->width, "column").text);
    }
}

/* The label of a wanted column, or -1. Its own name wins over another, as in "x,y,dx,dy". */
static int find_label(const struct header *header, const struct request *request, int meaning)
{
    const char *name = request->wanted[meaning].name;
    int best = -1, rival = -1, best_score = 0;
    for (int i = 0; i < header->count; i++) {
        int score = header->meanings[i] != meaning ? 0
                    : strcasecmp(header->labels[i], name) == 0
                        ? 3
                        : 1 + sb_label_has(header->labels[i], name);
        if (score > 0 && score >= best_score) {
            rival = score == best_score ? best : -1;
            best = i;
            best_score = score;
        }
    }
    if (rival >= 0)
        sb_refuse("%s: both '%s' and '%s' may be %s; name the columns '%s'", request->name,
                  header->labels[rival], header->labels[best], name, request->order.text);
    return best;
}

static void take_column(struct sb_column_choice *choice, const struct header *header,
                        const struct request *request, int label)
{
    const struct sb_wanted_column *wanted = &request->wanted[choice->count];
    if (wanted->wrong_units && sb_label_has(header->labels[label], wanted->wrong_units))
        sb_refuse("%s: has the column '%s', and %s must be in %s; convert it", request->name,
                  header->labels[label], wanted->name, wanted->unit);
    memcpy(choice->labels[choice->count], header->labels[label], SB_LABEL_BYTES);
    choice->columns[choice->count++] = header->first + label;
}

static void add_quoted(struct sb_text *list, const char *label)
{
    sb_append(list, "%s'%s'", *list->text ? ", " : "", label);
}

static struct sb_column_choice follow(struct header *header, const struct request *request)
{
    struct sb_column_choice choice = {0};
    struct sb_text guessed = {""}, unused = {""};
    for (int i = 0; i < request->most; i++) {
        int label = find_label(header, request, i);
        /* A column of unknown name is what its place says, unless the table has spare columns. */
        if (label < 0 && i < header->count && header->count <= request->most &&
            header->meanings[i] == SB_UNKNOWN_LABEL) {
            add_quoted(&guessed, header->labels[label = i]);
            sb_append(&guessed, " as %s", request->wanted[i].name);
        }
        if (label < 0 && i >= request->required)
            break;
        if (label < 0)
            sb_refuse("%s: its header, '%.200s', has no column for %s; name the columns '%s'",
                      request->name, header->line, request->wanted[i].name, request->order.text);
        take_column(&choice, header, request, label);
        header->meanings[label] = SB_COUNTER_LABEL;
    }
    for (int i = 0; i < header->count; i++) {
        if (header->meanings[i] != SB_COUNTER_LABEL)
            add_quoted(&unused, header->labels[i]);
    }
    if (*guessed.text)
        sb_append(&choice.warnings, "has names that splitbox does not know, and reads %.1000s\n",
                  guessed.text);
    if (*unused.text)
        sb_append(&choice.warnings, "these columns are not used: %.1000s\n", unused.text);
    return choice;
}

/* A sentence such as "shifts (dy, dx) in pixels" is no header, but must not be contradicted in
 * silence. Returns whether the line mentions all required columns. */
static bool check_sentence(const char *line, const struct request *request,
                           struct sb_text *warnings)
{
    int mentioned = 0, words = 0, first_word = 0;
    unsigned seen = 0;
    bool is_in_order = true, has_plain_words = false; /* Such as "row" or "down". */
    const char *rest = line;
    for (struct sb_word word = {0};
         mentioned < request->required && *(word = sb_next_word(&rest, word)).text; words++) {
        int meaning = sb_meaning_of_word(word.text, request->wanted);
        if (meaning < 0 || meaning >= request->required || seen >> meaning & 1)
            continue;
        first_word = mentioned == 0 ? words : first_word;
        is_in_order &= meaning == mentioned++;
        has_plain_words |=
            strlen(word.text) > 2 && strcmp(word.text, request->wanted[meaning].name) != 0;
        seen |= 1U << meaning;
    }
    if (mentioned == request->required && is_in_order && !agrees_with_places(line, request))
        sb_append(warnings, "is read as '%s', though '%.200s' mentions other columns\n",
                  request->order.text, line);
    if (mentioned < request->required || is_in_order)
        return mentioned == request->required;
    if (words - first_word == mentioned)
        sb_refuse("%s: '%.200s' suggests another order of columns than '%s'; put a line with only "
                  "the columns' names above the numbers",
                  request->name, line, request->order.text);
    if (has_plain_words)
        return false;
    sb_append(warnings, "is read as '%s', though '%.200s' mentions them in another order\n",
              request->order.text, line);
    return true;
}

static struct sb_column_choice by_place(const struct request *request, char *const *lines,
                                        int count)
{
    struct sb_column_choice choice = {0};
    if (request->width < request->required || request->width > request->most)
        return choice;
    for (; choice.count < request->width; choice.count++)
        choice.columns[choice.count] = request->first + choice.count;
    int sentence = count - 1, title = count - 1;
    while (request->wanted->unit && sentence >= 0 &&
           !check_sentence(lines[sentence], request, &choice.warnings))
        sentence--;
    while (title >= 0 && is_comment(lines[title]))
        title--;
    if (title >= 0 && !*choice.warnings.text && !agrees_with_places(lines[title], request))
        sb_append(&choice.warnings,
                  "is read as '%s', and '%.200s' as a title; if it is a header, give each column "
                  "one name\n",
                  request->order.text, lines[title]);
    if (request->width > request->required && request->first == 0 && request->index->counts_rows &&
        request->index->rows > 1)
        sb_append(&choice.warnings,
                  "its first column counts the rows, and is read as %s; if it is row numbers, "
                  "remove it, and if not, add the header '%s'\n",
                  request->wanted->name, request->order.text);
    return choice;
}

/* Tries the lines from the lowest up, and then takes a line of unknown names for a header too. */
static bool find_header(struct header *header, const struct request *request, char *const *lines,
                        int count)
{
    for (int i = count - 1; i >= 0; i--) {
        header->line = lines[i];
        if (fits(header, request, 2))
            return true;
        check_misfit(header, request);
    }
    while (count > 0 && is_comment(lines[count - 1]))
        count--;
    header->line = count > 0 ? lines[count - 1] : "";
    return request->width >= request->required && fits(header, request, 0);
}

static struct request make_request(const char *name, const struct sb_table_index *index,
                                   const struct sb_wanted_column *wanted)
{
    struct request request = {name, index, wanted, .first = index->row_names != SB_NO_ROW_NAMES};
    request.width = index->columns - request.first;
    for (; wanted[request.most].name; request.most++) {
        request.required += !wanted[request.most].is_optional;
        if (request.most < request.width || !wanted[request.most].is_optional)
            sb_append(&request.order, "%s%s", request.most ? " " : "", wanted[request.most].name);
    }
    return request;
}

/* No line of the heading is empty. */
static int split_heading(char *heading, char **lines)
{
    int count = 0;
    while (*heading)
        lines[count++] = strsep(&heading, "\n");
    return count;
}

struct sb_column_choice sb_read_header(const char *name, const struct sb_table_index *index,
                                       const struct sb_wanted_column *wanted)
{
    struct request request = make_request(name, index, wanted);
    char heading[sizeof index->heading], *lines[sizeof heading / 2];
    int count = split_heading(memcpy(heading, index->heading, sizeof heading), lines);
    struct header header = {0};
    return find_header(&header, &request, lines, count) ? follow(&header, &request)
                                                        : by_place(&request, lines, count);
}

/* Returns false, and leaves the choice alone, if the header names fewer than two wanted columns. */
static bool sort_by_names(struct sb_column_choice *choice, const struct header *header,
                          const struct request *request)
{
    unsigned in_header = 0, in_choice = 0;
    for (int label = 0; label < header->count; label++)
        in_header |= header->meanings[label] >= 0 ? 1U << header->meanings[label] : 0;
    if (__builtin_popcount(in_header) < 2)
        return false;
    struct sb_column_choice sorted = *choice;
    struct sb_text labels = {""};
    bool is_misplaced = false;
    for (int i = 0; i < choice->count; i++) {
        int64_t label = choice->columns[i] - header->first;
        int meaning = label >= 0 ? header->meanings[label] : SB_UNKNOWN_LABEL;
        add_quoted(&labels, label >= 0 ? header->labels[label] : "");
        if (meaning < 0)
            continue;
        sorted.columns[meaning] = choice->columns[i];
        in_choice |= 1U << meaning;
        is_misplaced |= meaning != i;
    }
    if (__builtin_popcount(in_choice) == choice->count)
        *choice = sorted;
    else if (is_misplaced)
        sb_append(&choice->warnings,
                  "its columns %s are read as '%s'; if that is wrong, rename them, or choose "
                  "others with --select\n",
                  labels.text, request->order.text);
    return true;
}

void sb_sort_by_header(const char *name, const struct sb_table_index *index,
                       const struct sb_wanted_column *wanted, struct sb_column_choice *choice)
{
    struct request request = make_request(name, index, wanted);
    char heading[sizeof index->heading], *lines[sizeof heading / 2];
    int count = split_heading(memcpy(heading, index->heading, sizeof heading), lines);
    struct header header = {0};
    for (int i = count - 1; i >= 0; i--) {
        header.line = lines[i];
        if (fits(&header, &request, 2) && sort_by_names(choice, &header, &request))
            return;
    }
    bool is_as_stored = request.width == choice->count && choice->columns[0] == request.first;
    while (is_as_stored && count > 0 &&
           !check_sentence(lines[count - 1], &request, &choice->warnings))
        count--;
}

struct sb_fields sb_header_names(const struct sb_table_index *index, int64_t count)
{
    int end = (int)sb_max(0, (int64_t)strlen(index->heading) - 1), start = end;
    while (start > 0 && index->heading[start - 1] != '\n')
        start--;
    start += (int)strspn(index->heading + start, "#% ");
    char *line = sb_format("%.*s", (int)sb_max(0, end - start), index->heading + start);
    struct sb_fields names = {0};
    for (const char *separator = "\t;, "; *line && *separator && !names.count; separator++) {
        if (*separator != ' ' && !strchr(line, *separator))
            continue;
        sb_split_record(&names, line, *separator);
        /* The row names have been left out, and their label goes too. */
        if (names.count == index->columns && count == index->columns - 1) {
            char *rest = names.text + strlen(names.text) + 1, *after = rest;
            for (names.count = 0; names.count < count; names.count++)
                after += strlen(after) + 1;
            memmove(names.text, rest, after - rest);
        }
        if (names.count != count) {
            free(names.text);
            names = (struct sb_fields){0};
        }
    }
    free(line);
    return names;
}
