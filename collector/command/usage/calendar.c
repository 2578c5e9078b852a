#include "command/usage/calendar.h"

#include <ctype.h>
#include <string.h>
#include <time.h>

#include "command/os/printf.h"

enum { DAY_S = 86400, FIRST_MONDAY_S = 4 * DAY_S, FIRST_YEAR = 1970, LAST_YEAR = 2200 };

static time_t offset_at(time_t seconds)
{
    return local_time(seconds).tm_gmtoff;
}

/* A time that the clocks skip is read by the offset before the change. */
static time_t from_wall_clock(time_t wall)
{
    time_t before = offset_at(wall - DAY_S), after = offset_at(wall + DAY_S);
    bool is_after = offset_at(wall - before) != before && offset_at(wall - after) == after;
    return wall - (is_after ? after : before);
}

static bool take_digits(const char **at, size_t least, size_t most, int *number)
{
    size_t count = 0;
    for (*number = 0; count < most && isdigit((unsigned char)(*at)[count]); count++)
        *number = *number * 10 + (*at)[count] - '0';
    *at += count;
    return count >= least;
}

static bool take(const char **at, const char *choices)
{
    bool is_there = **at && strchr(choices, **at);
    *at += is_there;
    return is_there;
}

static bool take_date(const char **at, struct tm *time)
{
    int year, month;
    if (!take_digits(at, 4, 4, &year) || !take(at, "-") || !take_digits(at, 1, 2, &month) ||
        !take(at, "-") || !take_digits(at, 1, 2, &time->tm_mday))
        return false;
    time->tm_year = year - 1900;
    time->tm_mon = month - 1;
    return true;
}

static bool take_time(const char **at, struct tm *time, int64_t *fraction_ns)
{
    if (!take_digits(at, 1, 2, &time->tm_hour) || !take(at, ":") ||
        !take_digits(at, 2, 2, &time->tm_min))
        return false;
    if (!take(at, ":"))
        return true;
    if (!take_digits(at, 2, 2, &time->tm_sec))
        return false;
    if (take(at, ".,"))
        for (int64_t unit_ns = SECOND_NS / 10; isdigit((unsigned char)**at); unit_ns /= 10)
            *fraction_ns += (*(*at)++ - '0') * unit_ns;
    return true;
}

static bool take_zone(const char **at, time_t *offset)
{
    int sign = **at == '-' ? -1 : 1, hours = 0, minutes = 0;
    if (take(at, "+-")) {
        if (!take_digits(at, 2, 2, &hours) ||
            ((take(at, ":") || **at) && !take_digits(at, 2, 2, &minutes)))
            return false;
    } else if (strcmp(*at, "UTC") == 0) {
        *at += strlen("UTC");
    } else if (!take(at, "Zz")) {
        return false;
    }
    *offset = (time_t)sign * (hours * 3600 + minutes * 60);
    return hours < 24 && minutes < 60;
}

const char *calendar_parse(const char *text, int64_t now_epoch_ns, int64_t *epoch_ns)
{
    static const char unreadable[] = "is neither";
    struct tm today = local_time(now_epoch_ns / SECOND_NS);
    struct tm time = {.tm_year = today.tm_year, .tm_mon = today.tm_mon, .tm_mday = today.tm_mday};
    int64_t fraction_ns = 0;
    time_t offset = 0;
    bool has_date = text[strspn(text, "0123456789")] != ':';
    if (has_date && !take_date(&text, &time))
        return unreadable;
    if ((!has_date || take(&text, "Tt ")) && !take_time(&text, &time, &fraction_ns))
        return unreadable;
    text += strspn(text, " ");
    bool has_zone = *text;
    if (has_zone && (!take_zone(&text, &offset) || *text))
        return unreadable;
    if (time.tm_year + 1900 < FIRST_YEAR || time.tm_year + 1900 > LAST_YEAR)
        return "is not between 1970 and 2200";
    struct tm day = {.tm_year = time.tm_year, .tm_mon = time.tm_mon, .tm_mday = time.tm_mday};
    time_t wall = timegm(&day);
    if (day.tm_mon != time.tm_mon || day.tm_mday != time.tm_mday)
        return "is no day of the calendar";
    int seconds = time.tm_hour * 3600 + time.tm_min * 60 + time.tm_sec;
    if (time.tm_min > 59 || time.tm_sec > 59 || seconds > DAY_S)
        return "is no time of the day";
    wall += seconds;
    wall = has_zone ? wall - offset : from_wall_clock(wall);
    *epoch_ns = wall < 0 ? 0 : wall * SECOND_NS + fraction_ns;
    return NULL;
}

int64_t calendar_step_for(int64_t length_ns)
{
    enum { MOST_STEPS = 32 };
    static const int64_t ladder_s[] = {1,   2,   5,    10,   15,   30,    60,    120,   300,
                                       600, 900, 1800, 3600, 7200, 10800, 21600, 43200, DAY_S};
    for (size_t i = 0; i < sizeof ladder_s / sizeof *ladder_s; i++)
        if (length_ns <= MOST_STEPS * ladder_s[i] * SECOND_NS)
            return ladder_s[i] * SECOND_NS;
    return length_ns <= DAY_NS * 2 * MOST_STEPS ? DAY_NS : 7 * DAY_NS;
}

/* How far the wall clock is past the start of its step. */
static time_t into_step(time_t wall, time_t step)
{
    time_t period = step < DAY_S ? DAY_S : step;
    return ((wall - FIRST_MONDAY_S) % period + period) % period % step;
}

int64_t calendar_next(int64_t epoch_ns, int64_t step_ns)
{
    time_t now = epoch_ns / SECOND_NS, step = step_ns / SECOND_NS, offset = offset_at(now);
    time_t wait = step - into_step(now + offset, step);
    time_t until_midnight = DAY_S - into_step(now + offset, DAY_S);
    time_t next = now + (step < DAY_S && until_midnight < wait ? until_midnight : wait);
    time_t new_offset = offset_at(next), moved = next + offset - new_offset;
    if (into_step(next + new_offset, step) && moved > now && offset_at(moved) == new_offset)
        next = moved;
    return next * SECOND_NS;
}

int64_t calendar_floor(int64_t epoch_ns, int64_t step_ns)
{
    /* A step may be longer by the hour or two that the clocks go back. */
    int64_t start_ns = epoch_ns - step_ns - (step_ns >= HOUR_NS / 6 ? 2 * HOUR_NS : 0);
    start_ns = start_ns > 0 ? start_ns : 0;
    for (int64_t next_ns; (next_ns = calendar_next(start_ns, step_ns)) <= epoch_ns;)
        start_ns = next_ns;
    return start_ns;
}

const char *calendar_format(struct pool *pool, const char *format, int64_t epoch_ns)
{
    char text[128];
    struct tm local = local_time(epoch_ns / SECOND_NS);
    return pool_text_bytes(pool, text, strftime(text, sizeof text, format, &local));
}

const char *calendar_iso(struct pool *pool, int64_t epoch_ns)
{
    const char *text = calendar_format(pool, "%Y-%m-%dT%H:%M:%S%z", epoch_ns);
    int hours_end = (int)strlen(text) - 2;
    return pool_printf(pool, "%.*s:%s", hours_end, text, text + hours_end);
}
