#include "command/live/memory_watch.h"

#include <stdlib.h>

#include "base/numbers.h"
#include "command/live/census_notes.h"
#include "command/machine/nvml.h"
#include "command/os/clock.h"
#include "command/os/errand.h"
#include "record/cuda.h"
#include "record/sharing.h"

/* NVML is asked less often while nothing changes, and for at most 1/COST_SHARE of a core. */
#define SHORTEST_PAUSE_NS MILLISECONDS(15)
#define LONGEST_PAUSE_NS MILLISECONDS(500)
enum { AGE_SHARE = 32, COST_SHARE = 50 };

#define BRIEF_WAIT_NS MILLISECONDS(3)
#define PATIENCE_NS MILLISECONDS(2000)
/* An open NVML keeps a GPU from being reset, so it is closed once nobody has waited for this long.
 */
#define IDLE_NS MILLISECONDS(2000)

/* Why a process needs a census. */
struct need {
    struct record_memory_sightings *entry; /* NULL if it needs none */
    uint64_t wait_ns;                      /* the start of its wait, or 0 */
    uint64_t error_ns;                     /* its first error since the last census, or 0 */
};

static uint64_t earlier(uint64_t a, uint64_t b)
{
    return a && (!b || a < b) ? a : b;
}

static void find_errors(const struct record *record, struct need *need)
{
    struct list devices =
        record_entries(record, RECORD_CUDA_DEVICE, sizeof(struct record_cuda_device));
    for (size_t i = 0; i < devices.count; i++) {
        const struct record_readings *failures =
            &((const struct record_cuda_device *)devices.items[i])->failures;
        for (size_t at = 0; at <= CUDA_READINGS; at++) {
            uint64_t ns = (at ? failures->latest[at - 1] : failures->notable).instant_ns;
            if (ns > need->entry->served_ns)
                need->error_ns = earlier(need->error_ns, ns);
        }
    }
}

/* Beside GPU work, a query is a check or a logger's, unless its thread has shown otherwise. */
static bool may_be_waiting(const struct live_record *live, const struct record_waiter *waiter,
                           uint64_t now_ns)
{
    return waiter_may_want_memory(waiter, now_ns) &&
           (waiter->gpu_calls == live->gpu_calls ||
            (waiter->flags & (WAITER_LOOKS_AGAIN | WAITER_WATCHES)) == WAITER_LOOKS_AGAIN);
}

static struct need need_of(const struct live_record *live, uint64_t now_ns)
{
    /* The const is cast away: the mapping is writable, and this entry is filled from outside. */
    struct need need = {.entry = (struct record_memory_sightings *)record_first(
                            &live->record, RECORD_MEMORY_SIGHTINGS, sizeof *need.entry)};
    if (!need.entry)
        return need;
    struct list waiters =
        record_entries(&live->record, RECORD_WAITER, sizeof(struct record_waiter));
    for (size_t i = 0; i < waiters.count && live->record.header->end == RECORD_END_NONE; i++) {
        const struct record_waiter *waiter = waiters.items[i];
        if (may_be_waiting(live, waiter, now_ns))
            need.wait_ns = earlier(need.wait_ns, waiter->op_start_ns);
    }
    find_errors(&live->record, &need);
    if (!need.wait_ns && !need.error_ns && !need.entry->was_waiting)
        need.entry = NULL;
    return need;
}

static void *take(void *census)
{
    census_take(census);
    return NULL;
}

static void *end(void *census)
{
    census_end(census);
    free(census);
    return NULL;
}

static void ask(struct memory_watch *watch, const struct list *running)
{
    watch->asked_ns = monotonic_ns();
    if (!watch->census && !nvml_is_stuck)
        watch->census = calloc(1, sizeof *watch->census);
    struct census *census = watch->census;
    if (!census)
        return;
    pool_free(&census->own_pool);
    census->own = (struct index){0};
    census->own_folder = pool_text(&census->own_pool, watch->own_folder);
    census->keeps_full_commands = true;
    for (size_t i = 0; i < running->count; i++) {
        const struct live_record *live = running->items[i];
        const struct record_header *header = live->record.header;
        if (live->pid && (header->end != RECORD_END_EXEC ||
                          ns_between(header->end_ns, watch->asked_ns) < CENSUS_EXEC_NS))
            index_add(&census->own_pool, &census->own, (uint64_t)live->pid, census);
        census->keeps_full_commands &= !!(live->identity->flags & RECORD_PROCESS_FULL_COMMANDS);
    }
    watch->is_out = errand_start(&watch->errand, take, census);
}

/* Whether the errand has just come back. */
static bool has_answered(struct memory_watch *watch, uint64_t wait_ns)
{
    if (!watch->is_out || !errand_is_back(watch->errand, wait_ns))
        return false;
    watch->is_out = false;
    watch->rest_ns =
        watch->census->failure ? LONGEST_PAUSE_NS : watch->census->cost_ns * COST_SHARE;
    return true;
}

static bool has_answered_in_time(struct memory_watch *watch)
{
    return has_answered(watch, ns_between(monotonic_ns(), watch->asked_ns + PATIENCE_NS));
}

static uint64_t pause_ns(const struct memory_watch *watch, const struct need *need, uint64_t now_ns)
{
    uint64_t since_ns = need->wait_ns > watch->changed_ns ? need->wait_ns : watch->changed_ns;
    uint64_t ns = need->error_ns || !need->wait_ns ? 0 : ns_between(since_ns, now_ns) / AGE_SHARE;
    ns = ns > watch->rest_ns ? ns : watch->rest_ns;
    return ns < SHORTEST_PAUSE_NS  ? SHORTEST_PAUSE_NS
           : ns < LONGEST_PAUSE_NS ? ns
                                   : LONGEST_PAUSE_NS;
}

static void deliver(struct memory_watch *watch, const struct live_record *live,
                    const struct need *need, bool has_answer)
{
    uint64_t now_ns = monotonic_ns(), since_ns = earlier(need->wait_ns, need->error_ns);
    bool is_over = !since_ns;
    since_ns = is_over ? need->entry->read_ns : since_ns;
    if (!has_answer) {
        census_note_verdict(need->entry, CENSUS_NO_ANSWER, since_ns);
        return;
    }
    /* An error that came after the question is left to the next. */
    if (need->error_ns > watch->asked_ns && !need->wait_ns)
        return;
    struct census_occasion occasion = {
        need->error_ns ? need->error_ns : since_ns,
        is_over ? now_ns : now_ns + 2 * pause_ns(watch, need, now_ns) + HANDOVER_NS,
        need->error_ns != 0};
    if (need->entry->read_ns < since_ns)
        occasion.since_ns = since_ns;
    if (census_note(need->entry, &live->record, watch->census, &occasion))
        watch->changed_ns = now_ns;
    need->entry->served_ns = watch->asked_ns;
    need->entry->was_waiting = need->wait_ns != 0;
}

static void deliver_to_all(struct memory_watch *watch, const struct list *running, bool has_answer)
{
    for (size_t i = 0; i < running->count; i++) {
        struct need need = need_of(running->items[i], monotonic_ns());
        if (need.entry)
            deliver(watch, running->items[i], &need, has_answer);
    }
}

static void close_nvml(struct memory_watch *watch, int64_t patience_ns)
{
    pthread_t errand;
    bool is_waited_for = patience_ns > 0;
    if (watch->census && errand_start(&errand, end, watch->census))
        nvml_is_stuck |= !errand_await(errand, &patience_ns) && is_waited_for;
    watch->census = NULL;
}

void memory_watch_step(struct memory_watch *watch, const struct list *running)
{
    if (has_answered(watch, 0))
        deliver_to_all(watch, running, true);
    uint64_t now_ns = monotonic_ns(), idle_ns = ns_between(watch->asked_ns, now_ns);
    if (watch->is_out || nvml_is_stuck) {
        if (idle_ns > PATIENCE_NS)
            deliver_to_all(watch, running, false);
        return;
    }
    bool is_due = false;
    for (size_t i = 0; i < running->count && !is_due; i++) {
        struct need need = need_of(running->items[i], now_ns);
        is_due = need.entry && idle_ns >= pause_ns(watch, &need, now_ns);
    }
    if (is_due) {
        ask(watch, running);
        if (has_answered(watch, BRIEF_WAIT_NS))
            deliver_to_all(watch, running, true);
    } else if (idle_ns > IDLE_NS) {
        close_nvml(watch, 0);
    }
}

void memory_watch_last_call(struct memory_watch *watch, struct live_record *live)
{
    struct need need = live->identity ? need_of(live, monotonic_ns()) : (struct need){0};
    if (!need.entry || !need.error_ns)
        return;
    bool has_answer = has_answered_in_time(watch) && watch->asked_ns >= need.error_ns;
    if (!has_answer && !watch->is_out) {
        ask(watch, &(struct list){.items = (void *[]){live}, .count = 1});
        has_answer = has_answered_in_time(watch);
    }
    deliver(watch, live, &need, has_answer);
}

void memory_watch_glance(struct memory_watch *watch, struct live_record *live)
{
    uint64_t now_ns = monotonic_ns();
    struct need need = need_of(live, now_ns);
    /* `gpuprof run` may be watching it. What NVML shows now says nothing of an old error. */
    if (!need.entry || ns_between(need.entry->looked_ns, now_ns) < PATIENCE_NS)
        return;
    need.error_ns = ns_between(need.error_ns, now_ns) < PATIENCE_NS ? need.error_ns : 0;
    if (!need.wait_ns && !need.error_ns)
        return;
    if (!watch->asked_ns) {
        ask(watch, &(struct list){.items = (void *[]){live}, .count = 1});
        has_answered_in_time(watch);
    }
    deliver(watch, live, &need, watch->census && !watch->is_out);
}

void memory_watch_end(struct memory_watch *watch)
{
    has_answered_in_time(watch);
    if (watch->is_out) {
        pthread_detach(watch->errand);
        nvml_is_stuck = true;
    } else {
        close_nvml(watch, (int64_t)PATIENCE_NS);
    }
    *watch = (struct memory_watch){.own_folder = watch->own_folder};
}
