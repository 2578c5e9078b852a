/* Numbers and sentences for people. A number that was not measured comes out as "-". */
#ifndef REPORT_LABELS_UNITS_H
#define REPORT_LABELS_UNITS_H

#include "base/text.h"

/* Three significant digits: "850 ns", "12.3 µs", "1.25 s"; from 1,000 s on, "16m 40s", "3h 05m". */
const char *format_ns(struct pool *pool, int64_t ns);

/* "512 B", "1.50 MiB". */
const char *format_bytes(struct pool *pool, int64_t bytes);

/* "1,234,567". */
const char *format_count(struct pool *pool, int64_t count);

/* As "%.*f" does, for any double; NAN gives "-". */
const char *format_real(struct pool *pool, double number, unsigned decimals);

/* 0.125 gives "12.5%". */
const char *format_percent(struct pool *pool, double share);

/* "1 launch", "2,000 launches". */
const char *format_counted(struct pool *pool, int64_t count, const char *one, const char *many);

/*
 * Puts strings in place of "%s", and gives "%" for "%%"; a NULL string gives "?". It knows no other
 * conversion, so the macro refuses an argument that is no string, and the attribute a pattern that
 * does not fit the arguments.
 */
__attribute__((format(printf, 2, 3))) const char *format_strings(struct pool *pool,
                                                                 const char *pattern, ...);
#define format_strings(pool, pattern, ...)                                                         \
    ((void)sizeof((const char *[]){__VA_ARGS__}), format_strings(pool, pattern, __VA_ARGS__))

/* Plain digits, for a pid or an id. */
const char *format_number(struct pool *pool, int64_t number);

#endif
