#include <criterion/criterion.h>
#include <stdlib.h>
#include <time.h>

#include "../core/random.h"
#include "command/usage/calendar.h"

/* As rules, so that no zone files are needed. */
#define NEW_YORK "EST5EDT,M3.2.0,M11.1.0"
#define KATHMANDU "<+0545>-5:45"
#define LORD_HOWE "<+1030>-10:30<+11>-11,M10.1.0,M4.1.0"
#define SANTIAGO "<-04>4<-03>,M9.1.6/24,M4.1.6/24"

#define NOW_NS (1772366400 * SECOND_NS) /* 2026-03-01 12:00 UTC */

static struct pool pool;

static void enter(const char *zone)
{
    setenv("TZ", zone, 1);
    tzset();
}

static int64_t parsed(const char *text)
{
    int64_t epoch_ns = 0;
    cr_assert_null(calendar_parse(text, NOW_NS, &epoch_ns), "%s", text);
    return epoch_ns;
}

Test(calendar, dates_as_people_write_them)
{
    static const char *const cases[][3] = {
        {"UTC0", "2026-03-01 02:00", "2026-03-01T02:00:00+00:00"},
        {"UTC0", "2026-3-1T2:00:05", "2026-03-01T02:00:05+00:00"},
        {"UTC0", "2026-03-01 24:00", "2026-03-02T00:00:00+00:00"},
        {"UTC0", "2026-03-01 02:00 +0530", "2026-02-28T20:30:00+00:00"},
        {KATHMANDU, "2026-03-01", "2026-03-01T00:00:00+05:45"},
        {KATHMANDU, "9:30", "2026-03-01T09:30:00+05:45"},
        {KATHMANDU, "2026-03-01T00:00:00.250Z", "2026-03-01T05:45:00+05:45"},
        {NEW_YORK, "2026-07-01 12:00", "2026-07-01T12:00:00-04:00"},
        {NEW_YORK, "2026-03-08 02:30", "2026-03-08T03:30:00-04:00"},
        {NEW_YORK, "2026-03-08 12:00", "2026-03-08T12:00:00-04:00"},
        {NEW_YORK, "2026-11-01 01:30", "2026-11-01T01:30:00-04:00"},
        {NEW_YORK, "2026-11-01T01:30-05:00", "2026-11-01T01:30:00-05:00"},
        {SANTIAGO, "2026-09-06", "2026-09-06T01:00:00-03:00"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        enter(cases[i][0]);
        cr_expect_str_eq(calendar_iso(&pool, parsed(cases[i][1])), cases[i][2]);
    }
    cr_expect_eq(parsed("2026-03-01T12:00:00.25Z"), NOW_NS + SECOND_NS / 4);
}

Test(calendar, nonsense_is_refused)
{
    static const char *const cases[] = {
        "",
        "2026",
        "20260301",
        "2026-02-30",
        "2026-13-01",
        "2026-00-01",
        "2026-03-01 25:00",
        "2026-03-01 02:60",
        "2026-03-01 02",
        "2026-03-01 02:00 pm",
        "01/03/2026",
        "1969-12-31",
        "9999-01-01",
        "2026-03-01T02:00+99",
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        cr_expect_not_null(calendar_parse(cases[i], NOW_NS, &(int64_t){0}), "%s", cases[i]);
}

Test(calendar, steps_follow_the_clock_on_the_wall)
{
    static const struct {
        const char *zone, *from;
        int64_t step_ns;
        const char *next;
    } cases[] = {
        {KATHMANDU, "2026-03-01 02:10", HOUR_NS, "2026-03-01T03:00:00+05:45"},
        {KATHMANDU, "2026-03-04 02:10", 7 * DAY_NS, "2026-03-09T00:00:00+05:45"},
        {KATHMANDU, "2026-03-01 22:00", 7 * HOUR_NS, "2026-03-02T00:00:00+05:45"},
        {NEW_YORK, "2026-03-08", DAY_NS, "2026-03-09T00:00:00-04:00"},
        {NEW_YORK, "2026-11-01", DAY_NS, "2026-11-02T00:00:00-05:00"},
        {NEW_YORK, "2026-11-01", 6 * HOUR_NS, "2026-11-01T06:00:00-05:00"},
        {NEW_YORK, "2026-11-01 01:00", HOUR_NS, "2026-11-01T01:00:00-05:00"},
        {LORD_HOWE, "2026-04-05 01:00", HOUR_NS, "2026-04-05T02:00:00+10:30"},
        {SANTIAGO, "2026-09-05", DAY_NS, "2026-09-06T01:00:00-03:00"},
        {SANTIAGO, "2026-04-04", DAY_NS, "2026-04-05T00:00:00-04:00"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        enter(cases[i].zone);
        cr_expect_str_eq(
            calendar_iso(&pool, calendar_next(parsed(cases[i].from), cases[i].step_ns)),
            cases[i].next);
    }
}

Test(calendar, every_instant_lies_in_its_step)
{
    static const char *const changes[][2] = {{NEW_YORK, "2026-03-08"},  {NEW_YORK, "2026-11-01"},
                                             {LORD_HOWE, "2026-04-05"}, {LORD_HOWE, "2026-10-04"},
                                             {SANTIAGO, "2026-04-05"},  {SANTIAGO, "2026-09-06"}};
    uint64_t seed = 0;
    for (size_t i = 0; i < 1200; i++) {
        enter(changes[i / 200][0]);
        int64_t step_ns = calendar_step_for((int64_t)random_magnitude(&seed, 26) * SECOND_NS);
        int64_t ns = parsed(changes[i / 200][1]) - 2 * HOUR_NS +
                     (int64_t)(random_next(&seed) % (8 * HOUR_NS));
        int64_t start_ns = calendar_floor(ns, step_ns), end_ns = calendar_next(ns, step_ns);
        cr_assert(start_ns <= ns && ns < end_ns && calendar_next(start_ns, step_ns) == end_ns,
                  "%s in steps of %ld s", calendar_iso(&pool, ns), (long)(step_ns / SECOND_NS));
    }
}
