#include "sharing/locks/entries.h"

#include <stdatomic.h>

#include "core/peak.h"
#include "core/recorder.h"
#include "core/settings.h"
#include "core/window.h"
#include "sharing/locks/lock_files.h"

/* Counters are added to with relaxed order: each stands alone. */
#define ADD(counter, amount) __atomic_fetch_add(&(counter), amount, __ATOMIC_RELAXED)

static void *_Atomic totals_entry;
static void *_Atomic sightings_entry;
static void *_Atomic log_pages[SHARING_LOG_PAGES];

/* Creates the entry on first use. If two threads race, the loser's copy is never published. */
static void *entry_once(void *_Atomic *place, size_t bytes, unsigned type)
{
    void *entry = *place;
    if (entry)
        return entry;
    void *made = recorder_alloc(bytes);
    if (!made || !atomic_compare_exchange_strong(place, &entry, made))
        return entry;
    recorder_publish(made, type, sizeof(struct record_entry));
    return made;
}

/* NULL when nothing is to be counted. */
static struct record_sharing_totals *open_totals(void)
{
    struct record_sharing_totals *totals =
        entry_once(&totals_entry, sizeof *totals, RECORD_SHARING_TOTALS);
    return totals && window_is_open() ? totals : NULL;
}

static struct record_lock *open_lock(struct lock_file *lock)
{
    return lock && open_totals() ? lock_file_entry(lock) : NULL;
}

/* Several counts that come as one sum enter the histogram at their mean. */
static void add_durations(struct record_duration *duration, uint64_t count, uint64_t total_ns)
{
    uint64_t ns = total_ns / count;
    ADD(duration->count, count);
    ADD(duration->total_ns, total_ns);
    raise_to(&duration->inverted_min_ns, ~ns);
    raise_to(&duration->max_ns, ns + (total_ns % count != 0));
    if (ADD(duration->buckets[duration_bucket(ns)], (uint32_t)count) > UINT32_MAX / 2)
        record_duration_halve(duration);
}

void entries_add_phase(enum sharing_phase phase, uint64_t count, uint64_t total_ns, bool inferred)
{
    struct record_sharing_totals *totals = open_totals();
    if (!totals)
        return;
    add_durations(&totals->phases[phase], count, total_ns);
    if (inferred)
        ADD(totals->inferred[phase], count);
}

void entries_add_ops(int64_t change)
{
    struct record_sharing_totals *totals = open_totals();
    if (totals)
        ADD(totals->ops, change);
}

void entries_add_attempts(struct lock_file *lock, uint64_t count)
{
    struct record_lock *entry = open_lock(lock);
    if (entry)
        ADD(entry->attempts, count);
}

static void log_span(struct record_sharing_totals *totals, const struct record_span *span,
                     uint32_t path, int32_t tid)
{
    uint64_t number = ADD(totals->spans, 1);
    struct record_sharing_log *page =
        entry_once(&log_pages[number / SHARING_LOG_PAGE_SPANS % SHARING_LOG_PAGES], sizeof *page,
                   RECORD_SHARING_LOG);
    if (!page)
        return;
    struct record_span *slot = &page->spans[number % SHARING_LOG_PAGE_SPANS];
    /* Acquire and release: a process that is killed in between leaves an empty slot. */
    __atomic_exchange_n(&slot->kind, SPAN_NONE, __ATOMIC_ACQUIRE);
    slot->tid = tid;
    slot->start_ns = span->start_ns;
    slot->end_ns = span->end_ns;
    slot->tries = span->tries;
    slot->poll_ns = span->poll_ns;
    slot->claim = span->claim;
    slot->claim.path = path;
    __atomic_store_n(&slot->kind, span->kind, __ATOMIC_RELEASE);
}

void entries_add_span(struct lock_file *lock, const struct record_span *span, int32_t tid)
{
    struct record_sharing_totals *totals = open_totals();
    struct record_lock *entry = open_lock(lock);
    if (!totals || (lock && !entry))
        return;
    if (span->kind != SPAN_HOLD)
        ADD(totals->abandoned_ops, 1);
    else if (entry)
        add_durations(&entry->holds, 1, ns_between(span->start_ns, span->end_ns));
    log_span(totals, span, entry ? entry->path : 0, tid);
}

void entries_add_wait(struct lock_file *lock, const struct record_span *span, int32_t tid,
                      bool is_new)
{
    struct record_sharing_totals *totals = open_totals();
    struct record_lock *entry = open_lock(lock);
    if (!totals || (lock && !entry))
        return;
    uint64_t ns = ns_between(span->start_ns, span->end_ns);
    if (span->kind == SPAN_ROOM) {
        ADD(totals->room_wait_ns, ns);
    } else if (span->kind == SPAN_VRAM) {
        ADD(totals->vram_wait_ns, ns);
    } else if (entry) {
        ADD(entry->waits, is_new);
        ADD(entry->wait_ns, ns);
    }
    log_span(totals, span, entry ? entry->path : 0, tid);
}

void entries_add_ledger_hold(struct lock_file *lock, const struct ledger_hold *hold)
{
    struct record_lock *entry = open_lock(lock);
    if (!entry)
        return;
    ADD(entry->ledger_holds, 1);
    ADD(entry->failed_writes, hold->failed_writes);
    if (hold->had_gpu_work) {
        ADD(entry->gpu_work_holds, 1);
        ADD(entry->gpu_work_hold_ns, hold->held_ns);
    }
    if (hold->slept_ns) {
        ADD(entry->sleep_holds, 1);
        ADD(entry->sleep_ns, hold->slept_ns);
    }
}

void entries_add_renamed_over(struct lock_file *lock)
{
    struct record_lock *entry = open_lock(lock);
    if (entry)
        ADD(entry->renamed_over, 1);
}

void entries_expect_sightings(void)
{
    if (setting(OPTION_DIR)->text)
        entry_once(&sightings_entry, sizeof(struct record_sightings), RECORD_SIGHTINGS);
}

uint64_t entries_total_ns(void)
{
    const struct record_sharing_totals *totals = totals_entry;
    uint64_t total_ns = 0;
    for (unsigned phase = 0; totals && phase < PHASE_COUNT; phase++)
        total_ns += __atomic_load_n(&totals->phases[phase].total_ns, __ATOMIC_RELAXED);
    return total_ns;
}

void entries_after_fork(void)
{
    if (!totals_entry && !sightings_entry)
        return;
    totals_entry = NULL;
    sightings_entry = NULL;
    for (unsigned page = 0; page < SHARING_LOG_PAGES; page++)
        log_pages[page] = NULL;
}
