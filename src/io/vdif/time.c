/* A time is counted from the start of its own half year. A leap second is always the last second of
 * a half year, so none ever lies between that start and the time. */
#include "src/io/vdif/time.h"

#include <ctype.h>
#include <string.h>

enum { FIRST_YEAR = 2000, LAST_YEAR = 2031, DAY = 86400 };
enum part { YEAR, MONTH, DATE, HOUR, MINUTE, SECOND, PARTS };

/* The epochs that have ended with a leap second: from late 2005 to late 2016. */
static const uint64_t LEAPS = 1ULL << 11 | 1ULL << 17 | 1ULL << 24 | 1ULL << 30 | 1ULL << 33;

/* Reads as many parts as there are, and returns their number. */
static int read_parts(const char **text, int *parts)
{
    static const char *const separators[PARTS] = {"", "-", "-", "Tt ", ":", ":"};
    for (int part = YEAR; part < PARTS; part++) {
        const char *at = *text;
        if (part > YEAR && (!*at || !strchr(separators[part], *at++)))
            return part;
        int value = 0;
        for (int digits = part == YEAR ? 4 : 2; digits > 0; digits--, at++) {
            if (!isdigit((unsigned char)*at))
                return part;
            value = 10 * value + (*at - '0');
        }
        parts[part] = value;
        *text = at;
    }
    return PARTS;
}

static int64_t read_fraction(const char **text)
{
    int64_t attoseconds = 0, unit = SB_ATTOSECONDS;
    if ((**text == '.' || **text == ',') && isdigit((unsigned char)(*text)[1])) {
        for (++*text; unit > 1 && isdigit((unsigned char)**text); ++*text) {
            unit /= 10;
            attoseconds += unit * (**text - '0');
        }
    }
    return attoseconds;
}

static bool means_utc(const char *zone)
{
    static const char *const names[] = {"", "Z", "z", "+00:00", "+0000", "+00"};
    for (int i = 0; i < SB_LENGTH(names); i++) {
        if (strcmp(zone, names[i]) == 0)
            return true;
    }
    return false;
}

static int days_in(int year, int month)
{
    static const int days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    return days[month - 1] + (month == 2 && year % 4 == 0);
}

const char *sb_vdif_parse_time(const char *text, struct sb_vdif_time *time)
{
    int parts[PARTS] = {0}, count = read_parts(&text, parts);
    time->attoseconds = count == PARTS ? read_fraction(&text) : 0;
    if (count <= DATE || !means_utc(text))
        return "is not a UTC time in the form 2017-04-11T02:30:00 or 2017-04-11T02:30:00.25";
    int year = parts[YEAR], month = parts[MONTH];
    if (year < FIRST_YEAR || year > LAST_YEAR)
        return "lies outside the years 2000 to 2031, which VDIF's epochs cover";
    if (month < 1 || month > 12 || parts[DATE] < 1 || parts[DATE] > days_in(year, month) ||
        parts[HOUR] > 23 || parts[MINUTE] > 59 || parts[SECOND] > 60)
        return "is a date or a time that does not exist";

    time->epoch = 2 * (year - FIRST_YEAR) + (month > 6);
    bool ends_epoch = month % 6 == 0 && parts[DATE] == days_in(year, month) && parts[HOUR] == 23 &&
                      parts[MINUTE] == 59;
    if (parts[SECOND] == 60 && !(ends_epoch && LEAPS >> time->epoch & 1))
        return "is not a leap second";
    int64_t days = parts[DATE] - 1;
    for (int earlier = month > 6 ? 7 : 1; earlier < month; earlier++)
        days += days_in(year, earlier);
    time->seconds = days * DAY + (parts[HOUR] * 60 + parts[MINUTE]) * 60 + parts[SECOND];
    return NULL;
}
