#include "sharing/infer/trial.h"

#include <stddef.h>

static void fold(struct sharing_event *earlier, const struct sharing_event *later)
{
    struct sharing_event sum = *later;
    sum.first_ns = earlier->folded ? earlier->first_ns : earlier->start_ns;
    sum.folded += earlier->folded + 1;
    sum.folded_ns += earlier->folded_ns + ns_between(earlier->start_ns, earlier->end_ns);
    *earlier = sum;
}

/*
 * Merges later tries and sleeps into earlier ones, so that polling of any length fits the buffer.
 * True if `event` itself was merged.
 */
static bool fold_polling(struct trial *trial, const struct sharing_event *event)
{
    if (trial->hold || trial->count < TRIAL_MAX_EVENTS / 4)
        return false;
    struct sharing_event *last = &trial->events[trial->count - 1];
    if (last->kind == event->kind) {
        fold(last, event);
        return true;
    }
    if (event->kind == EVENT_LOST && trial->count >= TRIAL_MAX_EVENTS / 4 + 4 &&
        last[-1].kind == EVENT_LOST && last[-2].kind == EVENT_SLEEP &&
        last[-3].kind == EVENT_LOST) {
        fold(&last[-3], &last[-1]);
        fold(&last[-2], last);
        trial->count -= 2;
    }
    return false;
}

static bool join_access(struct trial *trial, const struct sharing_event *event)
{
    struct sharing_event *last = &trial->events[trial->count - 1];
    if ((event->kind != EVENT_READ && event->kind != EVENT_WRITE) || last->kind != event->kind ||
        last->file.name != event->file.name)
        return false;
    last->end_ns = event->end_ns;
    return true;
}

/*
 * Whether a file access can be dropped. The CUDA driver opens many files as it starts, and those
 * must not fill the buffer before the query and the ledger's accesses come.
 */
static bool is_dispensable(const struct trial *trial, const struct sharing_event *event)
{
    return !trial->hold ||
           (trial->count >= TRIAL_MAX_EVENTS * 2 / 3 && !(event->flags & EVENT_NAMED_LEDGER) &&
            event->file.stem != trial->events[0].file.stem);
}

static bool is_brief(const struct trial *trial, const struct sharing_event *event)
{
    return ns_between(trial->held_since_ns, event->start_ns) <= INFER_BRIEF_NS &&
           event->thread_gpu_calls == trial->gpu_calls;
}

static bool can_go_on(const struct trial *trial, const struct sharing_event *event)
{
    if (trial->hold)
        return is_brief(trial, event);
    return event->kind != EVENT_QUERY &&
           ns_between(trial->events[trial->count - 1].end_ns, event->start_ns) <=
               waiter_patience_ns(WAITER_BUSY);
}

bool trial_keep(struct trial *trial, const struct sharing_event *event)
{
    if (trial->count && !can_go_on(trial, event))
        return false;
    if (trial->count && event_is_file_access(event) &&
        (is_dispensable(trial, event) || join_access(trial, event)))
        return true;
    if (fold_polling(trial, event))
        return true;
    if (trial->count == TRIAL_MAX_EVENTS)
        return false;
    if (trial->count == 0)
        trial->lock = event->lock;
    if (event->kind == EVENT_WON && !trial->hold) {
        trial->hold = event->hold;
        trial->held_since_ns = event->end_ns;
        trial->gpu_calls = event->thread_gpu_calls;
    }
    trial->events[trial->count++] = *event;
    if (event->kind == EVENT_QUERY) {
        trial->queried = true;
        trial->events[trial->count - 1].flags |= EVENT_COUNTED;
    }
    return true;
}

bool trial_succeeds(const struct trial *trial, const struct sharing_event *release)
{
    return trial->queried && trial->hold == release->hold && is_brief(trial, release);
}

void trial_replay(struct trial *trial, struct inference *inference, bool is_gpu_lock)
{
    for (unsigned i = 0; i < trial->count; i++) {
        const struct sharing_event *event = &trial->events[i];
        if (is_gpu_lock || event->kind == EVENT_QUERY || event->kind == EVENT_SLEEP)
            infer(inference, event);
    }
    trial->lock = NULL;
    trial->hold = 0;
    trial->queried = false;
    trial->count = 0;
}
