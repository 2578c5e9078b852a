/* What is said of usage above its tables. */
#include <string.h>

#include "base/numbers.h"
#include "command/usage/calendar.h"
#include "command/usage/view.h"
#include "report/labels/units.h"

const char *usage_format_ns(struct pool *pool, int64_t ns)
{
    double hours = (double)ns / (double)HOUR_NS;
    if (hours < 1)
        return ns ? format_ns(pool, ns) : "0";
    return format_strings(pool, "%s h",
                          hours >= 99.95 ? format_count(pool, (int64_t)(hours + 0.5))
                                         : format_real(pool, hours, hours < 9.995 ? 2 : 1));
}

static const char *range_in_words(struct pool *pool, const struct usage_answer *answer)
{
    int64_t start_ns = answer->start_epoch_ns, end_ns = answer->end_epoch_ns;
    bool has_both = start_ns != PROFILE_NULL && end_ns != PROFILE_NULL;
    const char *format = has_both && end_ns - start_ns >= HOUR_NS ? "%F %H:%M" : "%F %T";
    if (start_ns == PROFILE_NULL && end_ns == PROFILE_NULL)
        return "";
    const char *last = calendar_format(pool, format, higher(start_ns, end_ns));
    const char *zone = calendar_format(pool, "%Z", higher(start_ns, end_ns));
    if (!has_both)
        return format_strings(pool, " %s %s %s", end_ns == PROFILE_NULL ? "since" : "before", last,
                              zone);
    if (!compare_texts(calendar_format(pool, "%F", start_ns), calendar_format(pool, "%F", end_ns)))
        last += sizeof "2026-03-01";
    return format_strings(pool, " from %s to %s %s", calendar_format(pool, format, start_ns), last,
                          zone);
}

const char *usage_summary(struct pool *pool, const struct usage_answer *answer)
{
    const struct usage_query *query = answer->query;
    if (!answer->lines.count)
        return format_strings(pool, "No use of a GPU was recorded%s.",
                              range_in_words(pool, answer));
    bool is_all = query->since_epoch_ns == PROFILE_NULL && query->until_epoch_ns == PROFILE_NULL;
    return format_strings(pool, "%s%s (%s)", is_all ? "All that was recorded," : "The time",
                          range_in_words(pool, answer),
                          format_ns(pool, answer->end_epoch_ns - answer->start_epoch_ns));
}

const char *usage_group_title(struct pool *pool, const struct usage_query *query,
                              const struct usage_group *group)
{
    const char *user = group->user ? group->user : "an unknown user";
    const char *title = usage_query_has(query, USAGE_USER) ? user : NULL;
    if (group->user && group->user[strspn(group->user, "0123456789")] == '\0')
        title = format_strings(pool, "uid %s", user);
    if (usage_query_has(query, USAGE_PROGRAM)) {
        const char *program = group->program ? group->program : "an unknown program";
        title = title ? format_strings(pool, "%s (%s)", program, title) : program;
    }
    if (!usage_query_has(query, USAGE_GPU))
        return title;
    const char *gpu =
        group->gpu ? format_strings(pool, "GPU %s", group->gpu->label) : "an unknown GPU";
    return title ? format_strings(pool, "%s on %s", title, gpu) : gpu;
}

/* What is known to have been idle. */
static int64_t idle_ns(const struct usage_sum *sum)
{
    return sum->busy_ns < 0 ? 0 : higher(sum->held_ns, 0) - sum->busy_ns - sum->unmeasured_ns;
}

static bool compares_jobs(const struct usage_answer *answer)
{
    const struct usage_query *query = answer->query;
    return answer->lines.count > 1 && !usage_query_has(query, USAGE_TIME) &&
           (usage_query_has(query, USAGE_USER) || usage_query_has(query, USAGE_PROGRAM));
}

static const char *idlest(struct pool *pool, const struct usage_answer *answer)
{
    const struct usage_query *query = answer->query;
    const struct usage_line *worst = NULL;
    if (!compares_jobs(answer))
        return NULL;
    for (size_t i = 0; i < answer->lines.count; i++) {
        const struct usage_line *line = answer->lines.items[i];
        if (usage_is_mostly_idle(&line->sum) &&
            (!worst || idle_ns(&line->sum) > idle_ns(&worst->sum)))
            worst = line;
    }
    if (!worst)
        return NULL;
    return format_strings(
        pool, "Idle longest: %s, for %s%s of its %s, with up to %s.",
        usage_group_title(pool, query, worst->group), worst->sum.unmeasured_ns ? "at least " : "",
        usage_format_ns(pool, idle_ns(&worst->sum)), usage_format_ns(pool, worst->sum.held_ns),
        format_bytes(pool, worst->sum.peak_bytes));
}

bool usage_is_mostly_idle(const struct usage_sum *sum)
{
    return sum->held_ns > 0 && idle_ns(sum) > sum->held_ns / 2;
}

static const char *how_busy(struct pool *pool, const struct usage_answer *answer)
{
    const struct usage_sum *total = &answer->total;
    if (total->held_ns <= 0)
        return NULL;
    const char *held = usage_format_ns(pool, total->held_ns);
    held = answer->gpus.count > 1
               ? format_strings(pool, "%s GPUs were held for %s in all",
                                format_count(pool, (int64_t)answer->gpus.count), held)
               : format_strings(pool, "The GPU was held for %s", held);
    if (total->busy_ns == PROFILE_NULL)
        return format_strings(pool, "%s; the busy time is not known.", held);
    const char *share = format_percent(pool, (double)total->busy_ns / (double)total->held_ns);
    return format_strings(
        pool, "%s, and busy for %s%s%s.", held, total->unmeasured_ns ? "at least " : "",
        usage_format_ns(pool, total->busy_ns),
        total->busy_ns <= total->held_ns ? format_strings(pool, " (%s)", share) : "");
}

static const char *who_blocked(struct pool *pool, const struct usage_answer *answer)
{
    const struct usage_line *worst = NULL;
    if (answer->total.waited_ns <= 0)
        return NULL;
    for (size_t i = 0; compares_jobs(answer) && i < answer->lines.count; i++) {
        const struct usage_line *line = answer->lines.items[i];
        if (line->sum.blocked_others_ns > (worst ? worst->sum.blocked_others_ns : 0))
            worst = line;
    }
    const char *waited = usage_format_ns(pool, answer->total.waited_ns);
    if (!worst)
        return format_strings(pool, "Jobs waited for %s.", waited);
    return format_strings(pool, "Jobs waited for %s; %s caused %s of that.", waited,
                          usage_group_title(pool, answer->query, worst->group),
                          usage_format_ns(pool, worst->sum.blocked_others_ns));
}

struct list usage_headlines(struct pool *pool, const struct usage_answer *answer)
{
    const char *sentences[] = {how_busy(pool, answer), idlest(pool, answer),
                               who_blocked(pool, answer)};
    struct list headlines = {0};
    for (size_t i = 0; i < sizeof sentences / sizeof *sentences; i++)
        if (sentences[i])
            list_append(pool, &headlines, (void *)sentences[i]);
    return headlines;
}
