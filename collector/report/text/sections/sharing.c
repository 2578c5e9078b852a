/* The sections on GPU sharing: the six phases, GPU locks, who waited for whom, and other locks. */
#include <string.h>

#include "report/labels/waits.h"
#include "report/text/sections/sections.h"

static const char *why_no_ops(const struct profile_sharing *sharing)
{
    for (size_t i = 0; i < sharing->locks.count; i++) {
        const struct profile_lock *lock = sharing->locks.items[i];
        if (lock->holds.count > 0 && lock->attempts == 0)
            return "Another program took the lock; gpuprof run joins their reports.";
    }
    return "Phases were timed, but no op ended. Explicit phases need gpuprof_finish_op().";
}

static void note_phases(struct section *section, const struct profile_sharing *sharing)
{
    struct pool *pool = section->table->pool;
    for (size_t i = 0; i < PHASE_COUNT; i++)
        if (sharing->phases.of[i].inferred > 0)
            section_note(section, format_strings(
                                      pool, "%s: %s inferred, since the call itself was not seen.",
                                      sharing_phase_names[i],
                                      format_count(pool, sharing->phases.of[i].inferred)));
    if (sharing->unfinished_ops > 0)
        section_note(section, format_strings(pool, "%s unfinished: the wait never succeeded.",
                                             format_counted(pool, sharing->unfinished_ops, "op is",
                                                            "ops are")));
    if (sharing->ops <= 0 && !sharing_is_idle(sharing))
        section_note(section, why_no_ops(sharing));
    for (size_t i = 0; i < sharing->locks.count; i++) {
        const struct profile_lock *lock = sharing->locks.items[i];
        if (lock->renamed_over > 0)
            section_warn(section, format_strings(
                                      pool,
                                      "a file was renamed over %s while it was locked (%s), so two "
                                      "processes can hold the lock at once. Lock a separate file "
                                      "that is never replaced.",
                                      lock->lock,
                                      format_counted(pool, lock->renamed_over, "time", "times")));
    }
}

static void describe_phases(struct document *document)
{
    static const struct column columns[] = {
        {"phase", .left = true}, {.title = "count"}, {.title = "total"}, {.title = "p50"},
        {.title = "p99"},        {.title = "max"},   {.title = "share"}, {0}};
    const struct profile_sharing *sharing = &document->profile->sharing;
    struct section *section =
        section_add(document, "phases", "GPU sharing",
                    format_counted(document->pool, sharing->ops, "op", "ops"), columns);
    document->phases = section;
    section->keeps_order = true;
    int64_t total_ns = 0;
    for (size_t i = 0; i < PHASE_COUNT; i++)
        total_ns = profile_sum(total_ns, sharing->phases.of[i].duration.total_ns);
    for (size_t i = 0; i < PHASE_COUNT && !sharing_is_idle(sharing); i++) {
        const struct profile_duration *phase = &sharing->phases.of[i].duration;
        table_text(section->table, sharing_phase_names[i]);
        table_count(section->table, phase->count);
        table_ns(section->table, phase->total_ns);
        table_ns(section->table, phase->p50_ns);
        table_ns(section->table, phase->p99_ns);
        table_ns(section->table, phase->max_ns);
        table_percent(section->table, share_of(phase->total_ns, total_ns));
    }
    note_phases(section, sharing);
    int64_t waited_ns = profile_sum(sharing->phases.of[PHASE_LOCK_ACQ].duration.total_ns,
                                    sharing->phases.of[PHASE_WAIT_POLL].duration.total_ns);
    if (waited_ns > 0)
        document_figure(document, "Waited to share", format_ns(document->pool, waited_ns));
}

static void describe_locks(struct document *document, const struct name_sums *names)
{
    static const struct column columns[] = {
        {"lock", .cut = CUT_START, .least = 18},
        {"tries", .optional = 2},
        {.title = "waits"},
        {.title = "waited"},
        {.title = "holds"},
        {.title = "held"},
        {"p50", .optional = 3},
        {"longest", .optional = 1},
        {0},
    };
    const struct list *locks = &document->profile->sharing.locks;
    struct section *section = section_add(document, "locks", "GPU locks", NULL, columns);
    struct table *table = section->table;
    bool has_ledger = false;
    size_t shown = rows_shown(document, locks->count, 8);
    int64_t wait_ns = 0;
    for (size_t i = 0; i < locks->count; i++) {
        const struct profile_lock *lock = locks->items[i];
        wait_ns = profile_sum(wait_ns, lock->wait_ns);
        has_ledger |= lock->ledger_holds > 0;
        if (i >= shown)
            continue;
        table_text(table, document->detail == DETAIL_FULL && lock->path
                              ? lock->path
                              : lock_label(names, lock->lock, lock->path));
        table_count(table, lock->attempts);
        table_count(table, lock->waits);
        table_ns(table, lock->wait_ns);
        table_count(table, lock->holds.count);
        table_ns(table, lock->holds.total_ns);
        table_ns(table, lock->holds.p50_ns);
        table_ns(table, lock->holds.max_ns);
    }
    if (shown < locks->count) {
        table_start_rest(table, locks->count - shown, "locks");
        table_end_row(table, TONE_FAINT);
    }
    section->weight = weight_of_time(document, wait_ns, WEIGHT_USEFUL);
    int64_t poll_ns = document->profile->sharing.phases.of[PHASE_WAIT_POLL].duration.total_ns;
    if (has_ledger && wait_ns >= 0 && poll_ns > wait_ns)
        section_note(section,
                     format_strings(document->pool,
                                    "Polling for room, with the lock free, took at least %s.",
                                    format_ns(document->pool, poll_ns - wait_ns)));
}

/* Three cells: the holder's pid, user and command. */
static void add_holder(const struct document *document, struct table *table, int64_t id)
{
    struct pool *pool = document->pool;
    const struct profile_process *holder = profile_process(document->profile, id);
    if (!holder) {
        table_text(table, "unknown")->tone = TONE_FAINT;
        table_skip(table, 2);
        return;
    }
    const char *command = process_command(pool, holder);
    if (holder->rank != PROFILE_NULL)
        command = format_strings(pool, "%s: %s", process_label(pool, holder, false), command);
    table_text(table, command);
    table_number(table, holder->pid);
    table_text(table, process_user(pool, holder));
}

static void describe_waits(struct document *document, const struct name_sums *names)
{
    static const struct column columns[] = {
        {"waiter", .cut = CUT_MIDDLE},
        {.title = "waited"},
        {"on", .cut = CUT_START, .if_used = true},
        {"holder", .cut = CUT_END},
        {"pid", .if_used = true},
        {"user", .cut = CUT_END, .if_used = true},
        {0},
    };
    struct pool *pool = document->pool;
    const struct profile_sharing *sharing = &document->profile->sharing;
    const struct profile_lock *only =
        sharing->locks.count == 1 && !memory_wait_ns(sharing) ? sharing->locks.items[0] : NULL;
    struct section *section =
        section_add(document, "waits", "Who waited for whom", only ? only->lock : NULL, columns);
    struct table *table = section->table;
    struct name_sums reasons = {.pool = pool};
    size_t shown = rows_shown(document, sharing->waits.count, 10);
    int64_t all_ns = 0, rest_ns = 0;
    for (size_t i = 0; i < sharing->waits.count; i++) {
        const struct profile_wait *wait = sharing->waits.items[i];
        all_ns = profile_sum(all_ns, wait->total_ns);
        if (i >= shown) {
            rest_ns = profile_sum(rest_ns, wait->total_ns);
            continue;
        }
        table_text(table, document_process(document, wait->waiter));
        table_ns(table, wait->total_ns);
        table_text(table, only ? "" : awaited_label(names, &document->gpus, AWAITED(wait)));
        add_holder(document, table, wait->holder);
        if (wait->holder == PROFILE_NULL && wait->reason)
            name_sums_add(&reasons, wait->reason, wait->total_ns);
    }
    section->weight = weight_of_time(document, all_ns, WEIGHT_KEY);
    if (shown < sharing->waits.count) {
        table_start_rest(table, sharing->waits.count - shown, "pairs");
        table_ns(table, rest_ns);
        table_end_row(table, TONE_FAINT);
    }
    for (size_t i = 0; i < reasons.entries.count; i++) {
        const struct name_sum *reason = reasons.entries.items[i];
        section_note(section, format_strings(pool, "Unknown for %s: %s.",
                                             format_ns(pool, reason->sum), reason->name));
    }
}

static const char *awaited(struct pool *pool, const struct profile_unfinished_op *op)
{
    if (!op->lock)
        return "free VRAM";
    return strcmp(op->waiting_for, "room") == 0 ? format_strings(pool, "room in %s", op->lock)
                                                : op->lock;
}

static void describe_unfinished(struct document *document)
{
    static const struct column columns[] = {
        {"waiter", .cut = CUT_MIDDLE, .least = 16},
        {"wants", .cut = CUT_MIDDLE},
        {.title = "for"},
        {"tries", .optional = 1},
        {"last holder", .cut = CUT_MIDDLE, .if_used = true},
        {"state", .left = true},
        {0},
    };
    const struct list *ops = &document->profile->sharing.unfinished;
    struct section *section =
        section_add(document, "unfinished-waits", "Unfinished waits", NULL, columns);
    section->weight = WEIGHT_VITAL;
    struct table *table = section->table;
    size_t shown = rows_shown(document, ops->count, 8);
    for (size_t i = 0; i < shown; i++) {
        const struct profile_unfinished_op *op = ops->items[i];
        table_text(table, document_process(document, op->process));
        table_text(table, awaited(document->pool, op));
        table_ns(table, op->total_ns);
        table_count(table, op->tries);
        table_text(table, op->holder == PROFILE_NULL ? "" : document_process(document, op->holder));
        table_text(table, op->waiting ? "waiting" : "gave up")->tone =
            op->waiting ? TONE_BAD : TONE_WARNING;
    }
    if (shown < ops->count) {
        table_start_rest(table, ops->count - shown, "");
        table_end_row(table, TONE_FAINT);
    }
}

static void describe_other_locks(struct document *document)
{
    static const struct column columns[] = {
        {"lock", .cut = CUT_START}, {.title = "tries"}, {.title = "time"}, {0}};
    const struct list *locks = &document->profile->sharing.other_locks;
    struct section *section =
        section_add(document, "other-locks", "Other locks", "outside the phases", columns);
    size_t shown = rows_shown(document, locks->count, 4);
    struct profile_other_lock rest = {0};
    int64_t all_ns = 0;
    for (size_t i = 0; i < locks->count; i++) {
        const struct profile_other_lock *lock = locks->items[i];
        all_ns = profile_sum(all_ns, lock->total_ns);
        if (i >= shown) {
            rest.attempts = profile_sum(rest.attempts, lock->attempts);
            rest.total_ns = profile_sum(rest.total_ns, lock->total_ns);
            continue;
        }
        table_text(section->table, lock->path ? lock->path : lock->lock);
        table_count(section->table, lock->attempts);
        table_ns(section->table, lock->total_ns);
    }
    if (shown < locks->count) {
        table_start_rest(section->table, locks->count - shown, "locks");
        table_count(section->table, rest.attempts);
        table_ns(section->table, rest.total_ns);
    }
    section->weight = weight_of_time(document, all_ns, WEIGHT_USEFUL);
    section_note(section, "If one of these guards a GPU, name it: GPUPROF_LOCKS='*/NAME'");
}

void describe_sharing(struct document *document)
{
    struct name_sums names = lock_names(document->pool, document->profile);
    describe_phases(document);
    describe_locks(document, &names);
    describe_waits(document, &names);
    describe_unfinished(document);
    describe_other_locks(document);
}
