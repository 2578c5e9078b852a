#include "python/whereabouts.h"

#include "core/clock.h"
#include "core/recorder.h"
#include "core/window.h"
#include "python/lines.h"

enum {
    /* A walk adds under 2% to a wait of this length, in place or by peeking. */
    NOTED_NS = 100 * 1000,
    PEEKED_NS = 2 * 1000 * 1000,
    /* A shorter pause is left out unless it has notes. */
    COUNTED_PAUSE_NS = 1000 * 1000,
    MAX_ENTRIES = 2048,
};

static struct whereabouts {
    struct intern_table entries;
    uint32_t count;
} whereabouts;

uint64_t whereabouts_wait_begins(void)
{
    struct shim_thread *thread = thread_self;
    if (!thread || !thread->python.record || !thread->record->gpu_calls || !window_is_open())
        return 0;
    __atomic_store_n(&thread->python.record->is_waiting, 1, __ATOMIC_RELAXED);
    return clock_ticks();
}

void whereabouts_wait_ends(uint64_t start_ticks)
{
    struct shim_thread *thread = thread_self;
    if (!start_ticks || !thread || !thread->python.record)
        return;
    struct record_python_thread *record = thread->python.record;
    uint64_t ns = clock_elapsed_ns(start_ticks, clock_ticks());
    if (ns >= NOTED_NS) {
        uint32_t chain[PAUSE_CHAIN];
        size_t count = python_lines_here(thread, ns >= PEEKED_NS, chain);
        record_pause_note(&record->waits, thread->record->gpu_calls, chain, count, ns);
        /* Notes are collected only on the general path. */
        thread->cuda.log.patience_ticks = 0;
    }
    __atomic_store_n(&record->is_waiting, 0, __ATOMIC_RELAXED);
}

void whereabouts_outlast_call(struct shim_thread *thread)
{
    struct record_python_thread *record = thread->python.record;
    uint64_t gpu_calls = thread->record->gpu_calls;
    record->waits.gpu_calls += record->waits.gpu_calls == gpu_calls;
    record->samples.gpu_calls += record->samples.gpu_calls == gpu_calls;
}

static struct record_python_pauses *entry_for(uint32_t from_stack, uint32_t to_stack, uint32_t line,
                                              uint32_t level)
{
    uint32_t key[] = {from_stack, to_stack, line};
    struct record_python_pauses *entry = intern_find(&whereabouts.entries, key, sizeof key);
    if (entry || !id_take(&whereabouts.count, MAX_ENTRIES) ||
        !(entry = recorder_alloc(sizeof *entry)))
        return entry;
    entry->from_stack = from_stack;
    entry->to_stack = to_stack;
    entry->line = line;
    entry->level = level;
    recorder_publish(entry, RECORD_PYTHON_PAUSES, offsetof(struct record_python_pauses, wait_ns));
    return intern_add(&whereabouts.entries, key, sizeof key, entry);
}

static void add_weight(struct record_python_pauses *entry, bool is_wait, uint64_t weight)
{
    if (entry)
        __atomic_fetch_add(is_wait ? &entry->wait_ns : &entry->samples, weight, __ATOMIC_RELAXED);
}

/* A copy, since another process may be writing them. */
static void add_notes(struct record_python_pauses *totals, struct record_pause_notes notes,
                      bool is_wait)
{
    add_weight(totals, is_wait, notes.weight);
    for (size_t i = 0; i < PAUSE_NOTES && notes.lines[i].line; i++)
        add_weight(entry_for(totals->from_stack, totals->to_stack, notes.lines[i].line,
                             notes.lines[i].level),
                   is_wait, notes.lines[i].weight);
}

void whereabouts_pause_ends(struct shim_thread *thread, uint32_t stack)
{
    const struct python_pause *pause = &thread->python.pause;
    const struct record_python_thread *record = thread->python.record;
    bool has_waits = record->waits.weight && record->waits.gpu_calls == pause->gpu_calls;
    bool has_samples = record->samples.weight && record->samples.gpu_calls == pause->gpu_calls;
    if (!stack || !pause->gpu_calls || (pause->ns < COUNTED_PAUSE_NS && !has_waits && !has_samples))
        return;
    struct record_python_pauses *totals = entry_for(pause->from_stack, stack, 0, 0);
    if (!totals)
        return;
    __atomic_fetch_add(&totals->pause_ns, pause->ns, __ATOMIC_RELAXED);
    if (has_waits)
        add_notes(totals, record->waits, true);
    if (has_samples)
        add_notes(totals, record->samples, false);
}

void whereabouts_after_fork(void)
{
    if (whereabouts.count)
        whereabouts = (struct whereabouts){0};
}
