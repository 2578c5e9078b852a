#include "report/labels/units.h"

#include <math.h>
#include <stdarg.h>

#include "report/profile/shape.h"

static const char not_measured[] = "-";

static double magnitude(double number)
{
    return number < 0 ? -number : number;
}

/* Divides by `base` until three digits are enough. The first unit takes no decimals. */
static const char *scaled(struct pool *pool, double number, double base, const char *const *units)
{
    size_t unit = 0;
    for (; magnitude(number) >= 999.5 && units[unit + 1]; unit++)
        number /= base;
    unsigned decimals = magnitude(number) < 9.995 ? 2 : magnitude(number) < 99.95 ? 1 : 0;
    return format_strings(pool, "%s %s", format_real(pool, number, unit ? decimals : 0),
                          units[unit]);
}

/* "3h 05m", from a count of the smaller unit. */
static const char *two_units(struct pool *pool, int64_t count, int64_t base, const char *large,
                             const char *small)
{
    return format_strings(pool, "%s%s %s%s%s", format_count(pool, count / base), large,
                          count % base < 10 ? "0" : "", format_number(pool, count % base), small);
}

static const char *long_time(struct pool *pool, int64_t seconds)
{
    if (seconds < 3600)
        return two_units(pool, seconds, 60, "m", "s");
    if (seconds < 48 * 3600)
        return two_units(pool, seconds / 60, 60, "h", "m");
    return two_units(pool, seconds / 3600, 24, "d", "h");
}

const char *format_ns(struct pool *pool, int64_t ns)
{
    static const char *const units[] = {"ns", "µs", "ms", "s", NULL};
    if (ns == PROFILE_NULL)
        return not_measured;
    double seconds = magnitude((double)ns) / 1e9;
    if (seconds < 999.5)
        return scaled(pool, (double)ns, 1000, units);
    return format_strings(pool, "%s%s", ns < 0 ? "-" : "",
                          long_time(pool, (int64_t)(seconds + 0.5)));
}

const char *format_bytes(struct pool *pool, int64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB", NULL};
    return bytes == PROFILE_NULL ? not_measured : scaled(pool, (double)bytes, 1024, units);
}

const char *format_count(struct pool *pool, int64_t count)
{
    if (count == PROFILE_NULL)
        return not_measured;
    char digits[32];
    char *start = digits + sizeof digits;
    int64_t rest = count < 0 ? -count : count;
    for (unsigned place = 0; place == 0 || rest > 0; place++, rest /= 10) {
        if (place > 0 && place % 3 == 0)
            *--start = ',';
        *--start = (char)('0' + rest % 10);
    }
    if (count < 0)
        *--start = '-';
    return pool_text_bytes(pool, start, (size_t)(digits + sizeof digits - start));
}

const char *format_number(struct pool *pool, int64_t number)
{
    if (number == PROFILE_NULL)
        return not_measured;
    struct text text = {.pool = pool};
    text_add_int(&text, number);
    return text_string(&text);
}

const char *format_real(struct pool *pool, double number, unsigned decimals)
{
    if (isnan(number))
        return not_measured;
    if (isinf(number))
        return number < 0 ? "-inf" : "inf";
    int64_t exponent = 0;
    if (magnitude(number) >= 1e18)
        for (decimals = 2; magnitude(number) >= 10; exponent++)
            number /= 10;
    struct text text = {.pool = pool};
    text_add_fixed(&text, number, decimals);
    if (exponent) {
        text_add_char(&text, 'e');
        text_add_int(&text, exponent);
    }
    return text_string(&text);
}

const char *format_percent(struct pool *pool, double share)
{
    if (!isfinite(share))
        return not_measured;
    return format_strings(pool, "%s%%", format_real(pool, 100 * share, 1));
}

const char *format_counted(struct pool *pool, int64_t count, const char *one, const char *many)
{
    return format_strings(pool, "%s %s", format_count(pool, count), count == 1 ? one : many);
}

const char *(format_strings)(struct pool *pool, const char *pattern, ...)
{
    struct text text = {.pool = pool};
    va_list arguments;
    va_start(arguments, pattern);
    for (; *pattern; pattern++) {
        if (pattern[0] == '%' && pattern[1] == 's') {
            const char *string = va_arg(arguments, const char *);
            text_add(&text, string ? string : "?");
            pattern++;
        } else {
            text_add_char(&text, *pattern);
            pattern += pattern[0] == '%' && pattern[1] == '%';
        }
    }
    va_end(arguments);
    return text_string(&text);
}
