/* The sections on GPU sharing: the six phases, GPU locks and other locks. */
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
    size_t shown = rows_shown(document, locks->count, 8);
    int64_t wait_ns = 0;
    for (size_t i = 0; i < locks->count; i++) {
        const struct profile_lock *lock = locks->items[i];
        wait_ns = profile_sum(wait_ns, lock->wait_ns);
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
        int64_t ns = profile_sum(lock->total_ns, lock->polled_ns);
        all_ns = profile_sum(all_ns, ns);
        if (i >= shown) {
            rest.attempts = profile_sum(rest.attempts, lock->attempts);
            rest.total_ns = profile_sum(rest.total_ns, ns);
            continue;
        }
        table_text(section->table, lock->path ? lock->path : lock->lock);
        table_count(section->table, lock->attempts);
        table_ns(section->table, ns);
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
    describe_lock_faults(document, &names);
    describe_waits(document, &names);
    describe_locks(document, &names);
    describe_other_locks(document);
}
