/* Who waited for whom, the waits that never succeeded, and the head's sentences on them. */
#include <string.h>

#include "report/labels/shortage.h"
#include "report/text/sections/holders.h"
#include "report/text/sections/sections.h"

/* A sentence on the waits that did not succeed, with a space before it; or "". */
static const char *outcome(struct pool *pool, const struct shortage *shortage)
{
    const struct profile *profile = shortage->profile;
    int64_t running = 0, ended = 0, gave_up = 0;
    for (size_t i = 0; i < profile->sharing.unfinished.count; i++) {
        const struct profile_unfinished_op *op = profile->sharing.unfinished.items[i];
        const struct profile_process *process = profile_process(profile, op->process);
        if (!process || !resource_is_memory(op->waiting_for))
            continue;
        gave_up += !op->waiting;
        bool runs = process_ended_by(process, END_RUNNING) && !profile->job.stopped;
        running += op->waiting && runs;
        ended += op->waiting && !runs;
    }
    int64_t all = running + ended + gave_up;
    if (all == 0)
        return "";
    if (shortage->waiters == 1 && all == 1)
        return running   ? " It is still waiting."
               : gave_up ? " It gave up."
                         : " It waited to the end.";
    return format_strings(pool, " %s not succeeded.",
                          format_counted(pool, all, "wait has", "waits have"));
}

static const char *whole_percent(struct pool *pool, int64_t part, int64_t whole)
{
    double percent = 100 * share_of(part, whole);
    return percent < 0.5 ? "<1%" : format_strings(pool, "%s%%", format_real(pool, percent, 0));
}

static const char *who_had_it(const struct document *document, const struct shortage *shortage)
{
    enum { MOST_NAMED = 3 };
    struct pool *pool = document->pool;
    const struct list *holders = &shortage->holders.entries, *reasons = &shortage->reasons.entries;
    if (holders->count == 0)
        return format_strings(pool, "The holder is unknown: %s.",
                              ((const struct name_sum *)reasons->items[0])->name);
    if (holders->count == 1 && reasons->count == 0)
        return format_strings(pool, "%s had the memory.",
                              job_title(document->jobs, shortage_wait(holders->items[0])->holder));
    struct text text = {.pool = pool};
    int64_t others_ns = 0, unknown_ns = shortage->total_ns;
    for (size_t i = 0; i < holders->count; i++) {
        const struct name_sum *holder = holders->items[i];
        unknown_ns -= holder->sum < unknown_ns ? holder->sum : unknown_ns;
        if (i >= MOST_NAMED)
            others_ns = profile_sum(others_ns, holder->sum);
        else
            text_add(&text, format_strings(pool, "%s%s %s", i ? ", " : "",
                                           job_title(document->jobs, shortage_wait(holder)->holder),
                                           whole_percent(pool, holder->sum, shortage->total_ns)));
    }
    if (others_ns > 0)
        text_add(&text, format_strings(pool, ", others %s",
                                       whole_percent(pool, others_ns, shortage->total_ns)));
    if (reasons->count > 0)
        text_add(&text, format_strings(pool, ", unknown %s",
                                       whole_percent(pool, unknown_ns, shortage->total_ns)));
    return format_strings(pool, "Who had the memory, by share of the wait: %s.",
                          text_string(&text));
}

static const char *overslept_sentence(struct pool *pool, int64_t ns)
{
    return format_strings(pool, "For %s of the wait, the memory was free and the waiter slept on.",
                          format_ns(pool, ns));
}

static void sum_up(struct document *document, const struct shortage *shortage)
{
    struct pool *pool = document->pool;
    /* Threads that wait side by side can add up to more than their process's life. */
    const char *share =
        shortage->total_ns > shortage->waiters_wall_ns
            ? ""
            : format_strings(pool, ", %s of %s time",
                             whole_percent(pool, shortage->total_ns, shortage->waiters_wall_ns),
                             shortage->waiters == 1 ? "its" : "their");
    document->wait_headline = format_strings(
        pool, "%s%s.%s", shortage_clause(shortage, document->jobs), share, outcome(pool, shortage));
    document->wait_holders = who_had_it(document, shortage);
    if (shortage->overslept_ns >= shortage->total_ns / 4)
        document->wait_holders = format_strings(pool, "%s %s", document->wait_holders,
                                                overslept_sentence(pool, shortage->overslept_ns));
}

/* The waits for locks, or those for memory. */
struct kind {
    struct list waits;
    int64_t total_ns;
    enum weight weight;
};

/* What all of them waited for, or NULL if they differ. */
static const char *only_awaited(const struct document *document, const struct name_sums *locks,
                                const struct list *waits)
{
    const struct profile_wait *first = waits->items[0];
    for (size_t i = 1; i < waits->count; i++) {
        const struct profile_wait *wait = waits->items[i];
        if (compare_texts(wait->resource, first->resource) != 0 ||
            compare_texts(wait->path, first->path) != 0 ||
            compare_texts(wait->device_uuid, first->device_uuid) != 0)
            return NULL;
    }
    return awaited_label(locks, &document->gpus, AWAITED(first));
}

static void add_awaited(const struct document *document, struct table *table,
                        const struct name_sums *locks, struct awaited awaited)
{
    struct cell *cell = table_text(table, awaited_label(locks, &document->gpus, awaited));
    if (resource_is_memory(awaited.resource))
        cell->shorter =
            display_safe(table->pool, awaited_in_short(table->pool, &document->gpus, awaited));
}

static void note_unknown(struct section *section, const struct name_sums *reasons)
{
    struct pool *pool = reasons->pool;
    for (size_t i = 0; i < reasons->entries.count; i++) {
        const struct name_sum *reason = reasons->entries.items[i];
        section_note(section, format_strings(pool, "Unknown for %s: %s.",
                                             format_ns(pool, reason->sum), reason->name));
    }
}

static void describe_kind(struct document *document, const struct name_sums *locks,
                          const struct kind *kind)
{
    static const struct column columns[] = {
        {"waiter", .cut = CUT_MIDDLE},
        {.title = "waited"},
        {"on", .cut = CUT_START, .if_used = true},
        HOLDER_COLUMNS,
        {0},
    };
    if (kind->waits.count == 0)
        return;
    struct pool *pool = document->pool;
    const char *only = only_awaited(document, locks, &kind->waits);
    struct section *section = section_add(document, "waits", "Who waited for whom", only, columns);
    section->weight = kind->weight;
    struct table *table = section->table;
    struct name_sums reasons = {.pool = pool};
    size_t shown = rows_shown(document, kind->waits.count, kind->weight == WEIGHT_VITAL ? 6 : 10);
    int64_t rest_ns = 0, overslept_ns = 0;
    for (size_t i = 0; i < kind->waits.count; i++) {
        const struct profile_wait *wait = kind->waits.items[i];
        overslept_ns = profile_sum(overslept_ns, wait_overslept_ns(wait));
        if (wait->holder == PROFILE_NULL && wait->reason)
            name_sums_add(&reasons, wait->reason, wait->total_ns);
        if (i >= shown) {
            rest_ns = profile_sum(rest_ns, wait->total_ns);
            continue;
        }
        table_text(table, document_process(document, wait->waiter))->longer =
            display_safe(pool, job_title(document->jobs, wait->waiter));
        table_ns(table, wait->total_ns);
        if (only)
            table_skip(table, 1);
        else if (resource_is_memory(wait->resource))
            table_text(table, awaited_in_short(pool, &document->gpus, AWAITED(wait)))->longer =
                display_safe(pool, awaited_label(locks, &document->gpus, AWAITED(wait)));
        else
            add_awaited(document, table, locks, AWAITED(wait));
        table_holder(table, document->jobs, wait->holder);
    }
    if (shown < kind->waits.count) {
        table_start_rest(table, kind->waits.count - shown, "pairs");
        table_ns(table, rest_ns);
        table_end_row(table, TONE_FAINT);
    }
    note_unknown(section, &reasons);
    if (overslept_ns > kind->total_ns / 20)
        section_note(section, overslept_sentence(pool, overslept_ns));
}

static void describe_unfinished(struct document *document, const struct name_sums *locks)
{
    static const struct column columns[] = {
        {"waiter", .cut = CUT_MIDDLE, .least = 14},
        {"wants", .cut = CUT_MIDDLE},
        {.title = "for"},
        {"tries", .optional = 2},
        {"last holder", .cut = CUT_MIDDLE, .if_used = true},
        {"user", .cut = CUT_END, .optional = 1, .if_used = true},
        {"state", .left = true},
        {0},
    };
    const struct list *ops = &document->profile->sharing.unfinished;
    struct section *section =
        section_add(document, "unfinished-waits", "Unfinished waits", NULL, columns);
    section->weight = WEIGHT_VITAL;
    struct table *table = section->table;
    struct name_sums reasons = {.pool = document->pool};
    size_t shown = rows_shown(document, ops->count, 8);
    for (size_t i = 0; i < shown; i++) {
        const struct profile_unfinished_op *op = ops->items[i];
        const struct profile_process *holder = job_of(document->jobs, op->holder);
        struct op_wait wait = op_wait_of(document->profile, op);
        table_text(table, document_process(document, op->process));
        add_awaited(document, table, locks, wait.awaited);
        table_ns(table, op->total_ns);
        table_count(table, op->tries);
        table_text(table, holder || wait.reason ? document_process(document, op->holder) : "")
            ->tone = holder ? TONE_PLAIN : TONE_FAINT;
        table_text(table, holder ? process_user(document->pool, holder) : "");
        table_text(table, op->waiting ? "waiting" : "gave up")->tone =
            op->waiting ? TONE_BAD : TONE_WARNING;
        bool is_told_above = document->wait_headline && resource_is_memory(op->waiting_for);
        if (wait.reason && !is_told_above && name_sums_add(&reasons, wait.reason, 1)->sum == 1)
            section_note(section, format_strings(document->pool, "Unknown: %s.", wait.reason));
    }
    if (shown < ops->count) {
        table_start_rest(table, ops->count - shown, "");
        table_end_row(table, TONE_FAINT);
    }
}

void describe_waits(struct document *document, const struct name_sums *locks)
{
    const struct list *waits = &document->profile->sharing.waits;
    struct kind of_locks = {0}, of_memory = {.weight = WEIGHT_BACKGROUND};
    for (size_t i = 0; i < waits->count; i++) {
        struct profile_wait *wait = waits->items[i];
        struct kind *kind = resource_is_memory(wait->resource) ? &of_memory : &of_locks;
        list_append(document->pool, &kind->waits, wait);
        kind->total_ns = profile_sum(kind->total_ns, wait->total_ns);
    }
    of_locks.weight = weight_of_time(document, of_locks.total_ns, WEIGHT_KEY);
    struct shortage shortage = shortage_of(document->pool, document->profile);
    if (shortage_matters(&shortage, shortage.total_ns)) {
        sum_up(document, &shortage);
        of_memory.weight = WEIGHT_VITAL;
    }
    bool is_memory_first = of_memory.total_ns > of_locks.total_ns;
    describe_kind(document, locks, is_memory_first ? &of_memory : &of_locks);
    describe_kind(document, locks, is_memory_first ? &of_locks : &of_memory);
    describe_unfinished(document, locks);
}
