#include "command/gate/quantity.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "command/load/text_file.h"
#include "command/os/printf.h"
#include "report/labels/units.h"

#define DIGITS "0123456789"

/* Within a kind, those that quantity_spell may use come first, from small to large. */
static const struct unit_word {
    const char *word;
    double factor;
    enum unit unit;
    bool preferred;
} unit_words[] = {
    {"", 1, UNIT_COUNT, true},
    {"B", 1, UNIT_BYTES, true},
    {"KiB", 0x1p10, UNIT_BYTES, true},
    {"MiB", 0x1p20, UNIT_BYTES, true},
    {"GiB", 0x1p30, UNIT_BYTES, true},
    {"TiB", 0x1p40, UNIT_BYTES, true},
    {"byte", 1, UNIT_BYTES, false},
    {"bytes", 1, UNIT_BYTES, false},
    {"kB", 1e3, UNIT_BYTES, false},
    {"MB", 1e6, UNIT_BYTES, false},
    {"GB", 1e9, UNIT_BYTES, false},
    {"TB", 1e12, UNIT_BYTES, false},
    {"ns", 1, UNIT_NS, true},
    {"us", 1e3, UNIT_NS, true},
    {"ms", 1e6, UNIT_NS, true},
    {"s", 1e9, UNIT_NS, true},
    {"\u00b5s", 1e3, UNIT_NS, false},
    {"\u03bcs", 1e3, UNIT_NS, false},
    {"\u039cs", 1e3, UNIT_NS, false},
    {"sec", 1e9, UNIT_NS, false},
    {"second", 1e9, UNIT_NS, false},
    {"seconds", 1e9, UNIT_NS, false},
    {"min", 60e9, UNIT_NS, false},
    {"h", 3600e9, UNIT_NS, false},
    {"m", 60e9, UNIT_NS, false},
    {"d", 86400e9, UNIT_NS, false},
    {"minute", 60e9, UNIT_NS, false},
    {"minutes", 60e9, UNIT_NS, false},
    {"hour", 3600e9, UNIT_NS, false},
    {"hours", 3600e9, UNIT_NS, false},
    {"day", 86400e9, UNIT_NS, false},
    {"days", 86400e9, UNIT_NS, false},
    {"w", 604800e9, UNIT_NS, false},
    {"week", 604800e9, UNIT_NS, false},
    {"weeks", 604800e9, UNIT_NS, false},
};

enum { UNIT_WORD_COUNT = sizeof unit_words / sizeof *unit_words, MAX_NUMBER_BYTES = 64 };

struct number {
    char plain[MAX_NUMBER_BYTES + 1]; /* as strtod wants it */
    size_t length;
    bool point_may_group; /* the point may be a thousands separator, as in 1.500 */
};

static const char *take(struct number *number, const char *at, size_t length)
{
    memcpy(number->plain + number->length, at, length);
    number->length += length;
    return at + length;
}

/* Takes the digits before the point. NULL if a comma among them may be a decimal mark. */
static const char *take_whole_part(struct number *number, const char *at)
{
    size_t lead = strspn(at, DIGITS);
    at = take(number, at, lead);
    char mark = *at;
    size_t groups = 0;
    if (lead >= 1 && lead <= 3 && mark && strchr(",_' ", mark))
        for (; *at == mark && strspn(at + 1, DIGITS) == 3; groups++)
            at = take(number, at + 1, 3);
    number->point_may_group = groups == 0 && lead >= 1 && lead <= 3 && number->plain[0] != '0';
    return *at == ',' || (mark == ',' && groups == 1 && *at != '.') ? NULL : at;
}

static const char *take_fraction_and_exponent(struct number *number, const char *at)
{
    size_t decimals = *at == '.' ? strspn(at + 1, DIGITS) : 0;
    number->point_may_group &= decimals == 3;
    if (*at == '.')
        at = take(number, at, decimals + 1);
    if (*at != 'e' && *at != 'E')
        return at;
    size_t sign = at[1] == '+' || at[1] == '-';
    size_t digits = strspn(at + 1 + sign, DIGITS);
    number->point_may_group &= digits == 0;
    return digits > 0 ? take(number, at, 1 + sign + digits) : at;
}

static const char *unknown_unit(struct pool *pool, const char *text, const char *word)
{
    if (strchr(DIGITS ".,_'", *word))
        return pool_printf(
            pool, "'%s' is ambiguous: write plain digits, with a point for a fraction", text);
    if (strlen(word) == 1 && strchr("kKmMgGtT", *word))
        return pool_printf(
            pool, "'%s' is ambiguous: write the unit in full, as in MiB, MB, ms or min", text);
    return pool_printf(
        pool,
        "'%s' has an unknown unit; sizes take B, KiB, MiB, GiB, TiB, kB, MB, GB or TB, "
        "and times ns, us, ms, s, min, h or d",
        text);
}

/* "m" and "d" are units only where a time is wanted: 5M as a count must not mean five minutes. */
static const struct unit_word *unit_called(const char *word, enum unit wanted)
{
    for (const struct unit_word *unit = unit_words; unit < unit_words + UNIT_WORD_COUNT; unit++)
        if (strcasecmp(unit->word, word) == 0)
            return wanted != UNIT_NS && strlen(word) == 1 && strchr("mMdD", *word) ? NULL : unit;
    return NULL;
}

/* A number that has no unit gets `implied`. */
static const char *parse(struct pool *pool, const char *text, enum unit wanted, const char *implied,
                         struct quantity *quantity)
{
    if (strlen(text) > MAX_NUMBER_BYTES)
        return pool_printf(pool, "the limit is longer than %d characters", MAX_NUMBER_BYTES);
    const char *at = text + (*text == '+');
    if (*at == '-')
        return pool_printf(pool, "'%s' is negative", text);
    if (strspn(at + (*at == '.'), DIGITS) == 0)
        return pool_printf(pool, "'%s' is not a number", text);

    struct number number = {0};
    at = take_whole_part(&number, at);
    if (!at)
        return pool_printf(
            pool,
            "'%s' is ambiguous, since a comma may mark thousands or a fraction: write "
            "1500 or 1.5",
            text);
    at = take_fraction_and_exponent(&number, at);
    at += strspn(at, " ");

    const struct unit_word *unit = unit_called(*at ? at : implied, wanted);
    if (!unit)
        return unknown_unit(pool, text, at);
    if (number.point_may_group && unit->factor == 1)
        return pool_printf(
            pool,
            "'%s' is ambiguous, since the point may mark thousands: leave it out, or "
            "write another number of decimals",
            text);

    /* In extended precision, so that 4.35 ms is 4,350,000 ns and not a hair less. */
    *quantity = (struct quantity){(double)(strtold(number.plain, NULL) * unit->factor), unit->unit};
    return NULL;
}

const char *quantity_parse(struct pool *pool, const char *text, enum unit wanted,
                           struct quantity *quantity)
{
    const char *error = parse(pool, text, wanted, "", quantity);
    if (error || quantity->value < 0x1p63)
        return error;
    return pool_printf(pool, "'%s' is too large", text);
}

bool duration_parse(struct pool *pool, const char *text, double *ns)
{
    struct quantity quantity = {0};
    bool is_read = !parse(pool, text_tidied(pool, text), UNIT_NS, "s", &quantity);
    *ns = quantity.value;
    return is_read && quantity.unit == UNIT_NS;
}

const char *quantity_format(struct pool *pool, double value, enum unit unit)
{
    if (isnan(value))
        return "-";
    if (unit == UNIT_COUNT && value != floor(value))
        return format_real(pool, value, 2);
    int64_t whole = fabs(value) < 0x1p63 ? llround(value) : INT64_MAX;
    if (unit == UNIT_COUNT)
        return format_count(pool, whole);
    return unit == UNIT_BYTES ? format_bytes(pool, whole) : format_ns(pool, whole);
}

const char *quantity_spell(struct pool *pool, double value, enum unit unit)
{
    if (unit == UNIT_COUNT)
        return value == floor(value) ? pool_printf(pool, "%.0f", value)
                                     : pool_printf(pool, "%.2f", ceil(value * 100) / 100);
    /* The largest unit that gives a whole number, or at least three digits. */
    const struct unit_word *best = NULL;
    for (const struct unit_word *word = unit_words; word < unit_words + UNIT_WORD_COUNT; word++) {
        double scaled = value / word->factor;
        bool fits = scaled >= 100 || (scaled >= 1 && scaled == floor(scaled));
        if (word->unit == unit && word->preferred && (!best || fits))
            best = word;
    }
    return pool_printf(pool, "%.0f %s", ceil(value / (best ? best->factor : 1)),
                       best ? best->word : "");
}

const char *unit_name(enum unit unit)
{
    static const char *const names[] = {"count", "bytes", "ns"};
    return names[unit];
}
