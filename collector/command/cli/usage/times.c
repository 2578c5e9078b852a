/* Reads the times that `gpuprof usage` is given. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/numbers.h"
#include "command/cli/usage/usage.h"
#include "command/gate/quantity.h"
#include "command/usage/calendar.h"

#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyz"

/*
 * "90s", "1h30m" or "2 days". A bare number could be a year, and "1M" a month, so each part needs a
 * unit in small letters.
 */
static bool parse_length(struct pool *pool, const char *text, double *ns)
{
    *ns = 0;
    if (strcmp(text, "0") == 0)
        return true;
    do {
        size_t number = strspn(text, DIGITS "."), space = strspn(text + number, " ");
        size_t unit = strspn(text + number + space, LETTERS), length = number + space + unit;
        double part_ns;
        if (!number || !unit ||
            !duration_parse(pool, pool_text_bytes(pool, text, length), &part_ns))
            return false;
        *ns += part_ns;
        text += length + strspn(text + length, " ");
    } while (*text);
    return true;
}

static bool parse_epoch(const char *text, int64_t *epoch_ns)
{
    char *end;
    long double ns = strtold(text, &end) * SECOND_NS;
    if (end == text || text[strspn(text, DIGITS ".")] || *end || ns > LATEST_EPOCH_NS)
        return false;
    *epoch_ns = (int64_t)(ns + 0.5L);
    return true;
}

static bool parse_word(const char *text, int64_t now_epoch_ns, int64_t *epoch_ns)
{
    int64_t midnight_ns = calendar_floor(now_epoch_ns, DAY_NS);
    *epoch_ns = strcasecmp(text, "now") == 0         ? now_epoch_ns
                : strcasecmp(text, "today") == 0     ? midnight_ns
                : strcasecmp(text, "yesterday") == 0 ? calendar_floor(midnight_ns - 1, DAY_NS)
                                                     : PROFILE_NULL;
    return *epoch_ns != PROFILE_NULL;
}

static char *trimmed(struct pool *pool, const char *text)
{
    char *copy = pool_text(pool, text + strspn(text, " "));
    for (size_t length = strlen(copy); length && isspace((unsigned char)copy[length - 1]);)
        copy[--length] = '\0';
    return copy;
}

int64_t instant_of_flag(struct pool *pool, const struct usage *usage, const char *flag,
                        const char *given, int64_t now_epoch_ns)
{
    if (!given)
        return PROFILE_NULL;
    const char *text = trimmed(pool, given), *ago = strstr(text, " ago");
    int64_t epoch_ns;
    double ns;
    if (parse_length(pool,
                     ago && !strcmp(ago, " ago") ? pool_text_bytes(pool, text, (size_t)(ago - text))
                                                 : text,
                     &ns))
        return ns < (double)now_epoch_ns ? higher(0, now_epoch_ns - (int64_t)(ns + 0.5)) : 0;
    if (parse_word(text, now_epoch_ns, &epoch_ns) ||
        (*text == '@' && parse_epoch(text + 1, &epoch_ns)))
        return epoch_ns;
    const char *fault = calendar_parse(text, now_epoch_ns, &epoch_ns);
    if (fault)
        cli_bad_usage(usage,
                      "--%s takes a time ago, such as 90s, 1h or 7d, or a date and time, such as "
                      "'2026-03-01 02:00'; '%s' %s",
                      flag, given, fault);
    return epoch_ns;
}

int64_t step_of_flag(struct pool *pool, const struct usage *usage, const char *text)
{
    double ns;
    if (!text)
        return 0;
    bool is_read = parse_length(pool, trimmed(pool, text), &ns) && ns >= 1 && ns < 1e18;
    int64_t step_ns = is_read ? (int64_t)(ns + 0.5) : 0;
    if (!is_read || step_ns % (step_ns > DAY_NS ? DAY_NS : SECOND_NS))
        cli_bad_usage(usage,
                      "--step takes whole seconds up to a day, or else whole days, such as 10s, "
                      "15m, 1h or 7d; not '%s'",
                      text);
    return step_ns;
}
