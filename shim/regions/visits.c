#include "regions/visits.h"

#include <string.h>

#include "core/clock.h"
#include "core/hot.h"
#include "core/missed.h"
#include "core/recorder.h"
#include "core/settings.h"
#include "core/window.h"
#include "regions/fold.h"
#include "regions/growth.h"
#include "regions/lending.h"
#include "regions/memory.h"
#include "trace/trace.h"

#define SLOW_PATH static __attribute__((noinline))

/* A forked child pops regions that its parent pushed; those pops are not counted as unmatched. */
static bool is_forked;

ALWAYS_INLINE void set_current(struct shim_thread *thread, struct place *place)
{
    __atomic_store_n(&thread->regions.current, place, __ATOMIC_RELEASE);
    __atomic_store_n(&thread->record->region, place ? place->id : 0, __ATOMIC_RELAXED);
}

ALWAYS_INLINE void enter(struct shim_thread *thread, struct place *place, uint64_t flags,
                         uint64_t ticks)
{
    __atomic_store_n(&place->visit.first_serial, memory_next_serial(), __ATOMIC_RELAXED);
    place->visit.copy_ns = thread->regions.copy_ns;
    place->visit.launched = false;
    __atomic_store_n(&place->visit.start_ticks, ticks, __ATOMIC_RELAXED);
    set_current(thread, place);
    thread->regions.guess = &place->first_inside;
    __atomic_store_n(&place->tally->visit, flags | window_reading(window_load(), ticks),
                     __ATOMIC_RELAXED);
    if (trace_is_on())
        ring_open_region(thread, place->entry->name, ticks);
}

ALWAYS_INLINE void count(struct place *place, uint64_t ns)
{
    struct record_region *entry = place->entry;
    struct record_region_tally *tally = place->tally;
    uint64_t previous_ns = tally->latest_ns;
    tally->latest_ns = ns + 1;
    if (__builtin_expect(previous_ns != 0, 1))
        record_duration_add(&tally->visits, previous_ns - 1);
    if (__builtin_expect(__atomic_load_n(&entry->first_ns, __ATOMIC_RELAXED) == 0 ||
                             __atomic_load_n(&entry->live_bytes, __ATOMIC_RELAXED) >
                                 __atomic_load_n(&entry->highest_end_bytes, __ATOMIC_RELAXED),
                         0))
        growth_note_visit(place, ns);
}

ALWAYS_INLINE void count_ended(struct shim_thread *thread, struct place *place, uint64_t reading,
                               uint64_t inside_ticks)
{
    struct record_region_tally *tally = place->tally;
    struct record_visit_end end = {REGION_VISIT_OPEN | reading, thread->regions.wait_ns};
    if (__builtin_expect(!tally->latest_end.reading, 0))
        tally->first_end = end;
    tally->latest_end = end;
    count(place, clock_elapsed_ns(0, inside_ticks));
}

void visit_count(struct place *place, uint64_t ns)
{
    count(place, ns);
}

void visit_count_ended(struct shim_thread *thread, struct place *place, uint64_t reading,
                       uint64_t inside_ticks)
{
    count_ended(thread, place, reading, inside_ticks);
}

ALWAYS_INLINE void leave(struct shim_thread *thread, struct place *place)
{
    uint64_t ticks = clock_ticks();
    uint64_t window = window_load();
    uint64_t visit = __atomic_load_n(&place->tally->visit, __ATOMIC_RELAXED);
    uint64_t reading = window_reading(window, ticks);
    uint64_t inside_ticks = window_ticks_between(visit, reading);
    __atomic_store_n(&place->tally->visit, 0, __ATOMIC_RELAXED);
    set_current(thread, place->parent);
    thread->regions.guess = &place->next_beside;

    if (__builtin_expect(visit & REGION_VISIT_RESUMED, 0))
        place->tally->resumed_ns += clock_elapsed_ns(0, inside_ticks);
    else if (__builtin_expect(inside_ticks > 0 || window_word_is_open(window), 1))
        count_ended(thread, place, reading, inside_ticks);
    if (trace_is_on())
        ring_close_region(thread, place->entry->name, place->visit.start_ticks, ticks);
}

/* NULL if a limit makes it skip the push. All pushes nested in a skipped one are skipped too. */
static struct place *place_for_push(struct shim_thread *thread, const struct label *domain,
                                    const struct label *label)
{
    struct regions_thread *own = &thread->regions;
    bool is_full = own->current && own->current->region->depth == REGION_MAX_DEPTH;
    struct place *place = NULL;
    if (!own->skipped || is_full)
        place = place_below(thread, label, domain, REGION_PUSHED);
    else
        region_miss_beyond_limit();
    if (place) {
        pushing_threads_add(thread);
        lending_prepare(thread, place);
    }
    own->skipped += !place;
    if (!place && label->opens_window && !own->skipped_holder) {
        own->skipped_holder = own->skipped;
        window_hold();
    }
    return place;
}

static void keep_skipped(struct regions_thread *own, uint32_t count)
{
    own->skipped = count;
    if (own->skipped_holder > count) {
        own->skipped_holder = 0;
        window_release();
    }
}

static int depth_in(const struct regions_thread *own, const struct label *domain)
{
    const struct place *place = own->current;
    while (place && place->domain != domain)
        place = place->parent;
    return (place ? place->level + 1 : 0) + (int)(own->skipped & (INT32_MAX / 2));
}

SLOW_PATH int push_unfamiliar(const struct label *domain, const struct label *label)
{
    struct shim_thread *thread = thread_current();
    if (!thread)
        return -1;
    struct regions_thread *own = &thread->regions;
    struct place *place = place_for_push(thread, domain, label);
    if (!place)
        return depth_in(own, domain) - 1;
    if (place->opens_window)
        window_hold();
    else if (own->guess)
        *own->guess = place;
    enter(thread, place, REGION_VISIT_OPEN, clock_ticks());
    return place->level;
}

ALWAYS_INLINE bool may_be_next(const struct regions_thread *own, const struct place *place,
                               const struct label *domain)
{
    return place && place->parent == own->current && place->domain == domain;
}

/*
 * The place that was pushed at this point last time, or NULL; the caller checks the name. A place
 * that opens the window is never predicted, since only the slow path calls window_hold.
 */
ALWAYS_INLINE struct place *guess_of(const struct shim_thread *thread, const struct label *domain)
{
    if (!thread || !thread->regions.guess || thread->regions.skipped)
        return NULL;
    struct place *place = *thread->regions.guess;
    return may_be_next(&thread->regions, place, domain) ? place : NULL;
}

int visit_push_label(const struct label *domain, const struct label *label)
{
    struct shim_thread *thread = thread_self;
    struct place *place = guess_of(thread, domain);
    if (!place || place->text != label->text)
        return push_unfamiliar(domain, label);
    enter(thread, place, REGION_VISIT_OPEN, clock_ticks());
    return place->level;
}

ALWAYS_INLINE bool is_named(const struct place *place, const char *name)
{
    if (place->match == LABEL_MATCH_SAME_TEXT)
        return strcmp(place->text, name) == 0;
    return place->match == LABEL_MATCH_FOLDED && fold_gives(name, place->text);
}

/* The first of a name's two cache slots. The address is only a hint: programs reuse buffers. */
static struct place **recent_slot(struct regions_thread *own, const char *name)
{
    uint64_t key = (uintptr_t)name + (uintptr_t)own->current;
    return &own->recent[key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - RECENT_PLACE_BITS)];
}

SLOW_PATH int push_unguessed(const struct label *domain, const char *name)
{
    struct shim_thread *thread = thread_current();
    if (!thread)
        return -1;
    struct regions_thread *own = &thread->regions;
    struct place **slot = recent_slot(own, name);
    for (int way = 0; way < 2 && name && !own->skipped; way++) {
        struct place *place = slot[way];
        if (may_be_next(own, place, domain) && is_named(place, name)) {
            *own->guess = place;
            enter(thread, place, REGION_VISIT_OPEN, clock_ticks());
            return place->level;
        }
    }
    int level = push_unfamiliar(domain, label_folded(name, REGION_PUSHED));
    if (!own->skipped && !own->current->opens_window && slot[0] != own->current) {
        slot[1] = slot[0];
        slot[0] = own->current;
    }
    return level;
}

int visit_push(const struct label *domain, const char *name)
{
    struct shim_thread *thread = thread_self;
    struct place *place = guess_of(thread, domain);
    if (__builtin_expect(!place || !name || !is_named(place, name), 0))
        return push_unguessed(domain, name);
    enter(thread, place, REGION_VISIT_OPEN, clock_ticks());
    return place->level;
}

static const struct place *ancestor_at(const struct place *place, uint32_t depth)
{
    while (place->region->depth > depth)
        place = place->parent;
    return place;
}

/* Regions of other domains that were pushed inside `ended` go on, under its parent. */
static void resume_inner(struct shim_thread *thread, const struct place *ended,
                         const struct place *innermost)
{
    for (uint32_t depth = ended->region->depth + 1; depth <= innermost->region->depth; depth++) {
        const struct place *old = ancestor_at(innermost, depth);
        struct place *place = place_for_push(thread, old->domain, old->region->label);
        if (place)
            enter(thread, place, REGION_VISIT_OPEN | REGION_VISIT_RESUMED, clock_ticks());
        else if (old->opens_window)
            window_release();
    }
}

SLOW_PATH int pop_unusual(const struct label *domain)
{
    struct shim_thread *thread = is_forked ? thread_self : thread_current();
    if (!thread)
        return -1;
    struct regions_thread *own = &thread->regions;
    if (own->skipped) {
        keep_skipped(own, own->skipped - 1);
        return depth_in(own, domain);
    }
    struct place *innermost = own->current;
    struct place *ended = innermost;
    while (ended && ended->domain != domain)
        ended = ended->parent;
    if (!ended) {
        if (!is_forked || thread->record->tid != recorder_header()->pid)
            missed_add(RECORD_MISSED_DETAIL, "region pops with no push", 1);
        return -1;
    }
    while (own->current != ended->parent)
        leave(thread, own->current);
    resume_inner(thread, ended, innermost);
    if (ended->opens_window)
        window_release();
    return ended->level;
}

int visit_pop(const struct label *domain)
{
    struct shim_thread *thread = thread_self;
    struct place *place = thread ? thread->regions.current : NULL;
    if (__builtin_expect(
            !place || place->domain != domain || place->opens_window || thread->regions.skipped, 0))
        return pop_unusual(domain);
    leave(thread, place);
    return place->level;
}

int visit_depth(void)
{
    return thread_self ? depth_in(&thread_self->regions, NULL) : 0;
}

void visit_mark(const struct label *domain, const struct label *label)
{
    struct shim_thread *thread = thread_current();
    if (!thread || !window_is_open())
        return;
    struct place *place = place_below(thread, label, domain, REGION_MARK);
    if (!place)
        return;
    record_duration_add(&place->tally->visits, 0);
    if (trace_is_on())
        trace_mark(thread, place->entry->name, clock_ticks());
}

static void restart_visit(void *entry, void *reading)
{
    struct record_region_tally *tally = entry;
    uint64_t visit = __atomic_load_n(&tally->visit, __ATOMIC_RELAXED);
    if (visit)
        __atomic_compare_exchange_n(&tally->visit, &visit, REGION_VISIT_OPEN | *(uint64_t *)reading,
                                    false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
}

void visits_restart(void)
{
    uint64_t ticks = clock_ticks();
    uint64_t reading = window_reading(window_load(), ticks);
    recorder_visit(RECORD_REGION_TALLY, restart_visit, &reading);
}

void visits_thread_ends(struct shim_thread *thread)
{
    struct regions_thread *own = &thread->regions;
    keep_skipped(own, 0);
    for (struct place *place = own->current; place; place = place->parent) {
        missed_add(RECORD_MISSED_DETAIL, RECORD_UNPOPPED_REGIONS, 1);
        leave(thread, place);
        if (place->opens_window)
            window_release();
    }
}

void visits_after_fork(void)
{
    is_forked = true;
}
