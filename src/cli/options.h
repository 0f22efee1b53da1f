/* Option tables. One table drives the command line, parameter files, help and stored parameters. */
#ifndef SB_OPTIONS_H
#define SB_OPTIONS_H

#include <stddef.h>

#include "kernels/base/text.h"

/* The types of option. Each comment gives the type of the field that the option sets. */
enum sb_option_type {
    SB_FLAG,     /* bool */
    SB_INTEGER,  /* int64_t, from `least` to `most` */
    SB_SIZE,     /* int64_t bytes; 0 for "auto" */
    SB_CHOICE,   /* int, or an enumeration: the index in `choices` */
    SB_TEXT,     /* const char *, owned by the settings */
    SB_SLICES,   /* const char *, as SB_TEXT, in NumPy's slice syntax */
    SB_ARRAY,    /* const char *, as SB_TEXT, naming an input or one of `choices` */
    SB_SHAPE,    /* struct sb_shape */
    SB_SEED,     /* uint64_t */
    SB_REAL,     /* double, from `low` to `high` */
    SB_REALS,    /* struct sb_reals, each from `low` to `high` */
    SB_SUBSET,   /* unsigned: bit i stands for `choices[i]` */
    SB_SEQUENCE, /* struct sb_sequence: some of `choices`, in the user's order */
    SB_EITHER,   /* struct sb_either: one of `choices`, or a number from `low` to `high` */
};

/* The suffixes of a size. Each stands for 1024 times the one before it. */
#define SB_SIZE_UNITS "KMGTP"

enum { SB_MOST_REALS = 1000 };

struct sb_reals {
    int count;
    /* If a word was given in place of numbers, 1 + its index in `choices`. Otherwise 0. */
    int word;
    double values[SB_MOST_REALS];
};

enum { SB_LONGEST_SEQUENCE = 32 };

struct sb_sequence {
    int count;
    int choices[SB_LONGEST_SEQUENCE];
};

/* A number, or one of a few words in its place. */
struct sb_either {
    int word; /* 1 + the index in `choices`, or 0 for a number. */
    double number;
};

/* A table ends with an entry that has no name. A field whose option is not given has its
 * `fallback`, or else is zero. */
struct sb_option {
    const char *name;
    enum sb_option_type type;
    size_t offset;
    /* What the help calls the value. An option with choices shows those instead. */
    const char *value_name;
    const char *help; /* It states the default, unless that is `fallback` or the first choice. */
    const char *const *choices; /* Ends with NULL. */
    int64_t least, most;
    double low, high;
    const char *fallback;
    /* A value that gave another result in an earlier release. That release's outputs with this
     * value do not count as up to date. */
    const char *redefined;
    /* An earlier release lacks this flag. That release's outputs count as up to date while the flag
     * is off. */
    bool is_later_flag;
    bool required;          /* The user must give the option, except to a benchmark. */
    bool whole;             /* The option's real numbers must be integers. */
    char letter;            /* Its short form, if any. */
    bool changes_no_result; /* It changes no result, and may differ when a run is resumed. */
    /* The option describes the first input. On the command line of `run`, it does not apply to a
     * step whose first input is made by an earlier step. */
    bool describes_input;
    /* Another command has a different option of this name. On the command line of `run`, the name
     * means that other option, so this one can be set only in the parameter file. */
    bool is_set_in_file;
    bool unstored;  /* The option is left out of the parameters that an output stores. */
    bool or_number; /* An SB_ARRAY that takes a number in place of an input. */
};

struct sb_setting {
    const struct sb_option *option;
    void *field;
    bool given;
};

enum { SB_MOST_OPTIONS = 256 };

/* Options bound to the fields that they set. */
struct sb_settings {
    int count;
    struct sb_setting entries[SB_MOST_OPTIONS];
};

/* Binds a table to the zeroed struct that its offsets describe. If `fields` is NULL, the options
 * can only be looked up. An option whose name is already in `settings` is skipped. */
void sb_settings_add(struct sb_settings *settings, const struct sb_option *table, void *fields);
void sb_settings_clear(struct sb_settings *settings);

/* Removes an option, which must be in `settings` and must not have been set. */
void sb_settings_remove(struct sb_settings *settings, const char *name);

/* Returns NULL if no option has this name. */
struct sb_setting *sb_settings_find(struct sb_settings *settings, const char *name);

/* Whether the user has set this field. */
bool sb_given(const struct sb_settings *settings, const void *field);

/* Sets a real field that the user left open, so that the output's parameters record the value. */
void sb_settle_real(struct sb_settings *settings, double *field, double value);

/* sb_takes_text() says whether the option's value is the user's own text. sb_takes_list() says
 * whether the value is a list with commas between its parts. */
bool sb_takes_text(const struct sb_option *option);
bool sb_takes_list(const struct sb_option *option);

/* 1 + the index of the choice that `text` names, or 0. */
int sb_find_word(const struct sb_option *option, const char *text);

/* Whether the value of a given SB_ARRAY option names no input. That is so if the value is one of
 * the option's choices, or is a number and the option has `or_number`. */
bool sb_is_word(const struct sb_setting *setting);

/* Whether all of `text` is a decimal number. */
bool sb_is_number(const char *text);

/* Sets the field from text, or refuses with a message that starts with `origin`. */
void sb_setting_parse(struct sb_setting *setting, const char *text, const char *origin);

/* The value as sb_setting_parse() reads it, to be freed; NULL if the field holds none. */
char *sb_setting_text(const struct sb_setting *setting);

/* "a|b|c" */
struct sb_text sb_choices_text(const struct sb_option *option);

#endif
