#include "sharing/locks/actor.h"

#include <errno.h>
#include <string.h>

#include "core/clock.h"
#include "core/looks.h"
#include "core/peak.h"
#include "core/private.h"
#include "core/recorder.h"
#include "core/settings.h"
#include "core/sys.h"
#include "core/thread.h"
#include "sharing/locks/feed.h"

/*
 * actor_retire runs only for threads that have recorded, so others can leak their actors. Once
 * there are this many and none is free, tgkill is used to find those whose thread has gone.
 */
enum { ACTORS_BEFORE_RECLAIMING = 16 };
/* So many threads can end with VRAM polling that only their process's later course can judge. */
enum { MAX_LEFT_OPEN = 64 };

__thread struct actor *actor_self __attribute__((tls_model("initial-exec")));

static struct actor *_Atomic actors;
static atomic_uint left_open;
static uint64_t device_bytes;

static struct actor *take_free_actor(int tid)
{
    unsigned count = 0;
    for (struct actor *actor = actors; actor; actor = actor->next, count++) {
        int owner = 0;
        if (actor->tid == 0 && atomic_compare_exchange_strong(&actor->tid, &owner, tid))
            return actor;
    }
    if (count < ACTORS_BEFORE_RECLAIMING)
        return NULL;
    pid_t pid = sys_getpid();
    for (struct actor *actor = actors; actor; actor = actor->next) {
        int owner = actor->tid;
        /* Acquire: pairs with actor_leave, the ended thread's last write to the actor. */
        if (sys_call(SYS_tgkill, pid, owner, 0, 0) == -ESRCH &&
            !__atomic_load_n(&actor->is_busy, __ATOMIC_ACQUIRE) && !actor->has_recorded &&
            atomic_compare_exchange_strong(&actor->tid, &owner, tid))
            return actor;
    }
    return NULL;
}

static struct actor *take_actor(void)
{
    int tid = sys_gettid();
    struct actor *actor = take_free_actor(tid);
    if (!actor) {
        actor = private_alloc(sizeof *actor);
        if (!actor)
            return NULL;
        actor->tid = tid;
        actor->next = actors;
        while (!atomic_compare_exchange_weak(&actors, &actor->next, actor))
            continue;
    }
    memset(&actor->has_recorded, 0,
           offsetof(struct actor, trial.events) - offsetof(struct actor, has_recorded));
    feed_connect(actor);
    return actor;
}

struct actor *actor_enter(void)
{
    if ((actor_self && actor_self->is_busy) || !shim_enabled() || !recorder_is_ours())
        return NULL;
    uint64_t mask = sys_block_signals(UINT64_MAX);
    struct actor *actor = actor_self ? actor_self : (actor_self = take_actor());
    if (!actor) {
        sys_restore_signals(mask);
        return NULL;
    }
    __atomic_store_n(&actor->is_busy, true, __ATOMIC_RELAXED);
    actor->signal_mask = mask;
    look_begin();
    return actor;
}

static bool has_something_going_on(struct actor *actor)
{
    for (unsigned i = 0; i < ACTOR_MAX_WATCHED; i++)
        if (actor->watched[i] && actor->watched[i]->watcher != actor)
            actor->watched[i] = NULL;
    return actor->has_recorded || actor->open_phases || actor_is_attentive(actor);
}

static void give_back(struct actor *actor)
{
    if (actor_self == actor)
        actor_self = NULL;
    actor->tid = 0;
}

void actor_leave(struct actor *actor)
{
    uint64_t mask = actor->signal_mask;
    bool is_needed = has_something_going_on(actor);
    look_end();
    __atomic_store_n(&actor->is_busy, false, __ATOMIC_RELEASE);
    if (!is_needed)
        give_back(actor);
    sys_restore_signals(mask);
}

/* Relaxed: each figure stands alone. */
void actors_note_memory(uint64_t live_bytes, bool has_grown)
{
    __atomic_store_n(&device_bytes, live_bytes, __ATOMIC_RELAXED);
    for (struct actor *actor = has_grown ? actors : NULL; actor; actor = actor->next) {
        /* Acquire: pairs with feed_start_recording. */
        struct record_waiter *waiter = __atomic_load_n(&actor->waiter, __ATOMIC_ACQUIRE);
        if (!waiter)
            continue;
        raise_to(&waiter->peak_bytes, live_bytes);
        if (actor == actor_self)
            waiter->allocations++;
    }
}

uint64_t actors_live_bytes(void)
{
    return __atomic_load_n(&device_bytes, __ATOMIC_RELAXED);
}

void actor_retire(struct actor *actor)
{
    uint64_t mask = sys_block_signals(UINT64_MAX);
    look_begin();
    struct sharing_event end = {.kind = EVENT_END, .start_ns = clock_now_ns()};
    /* A thread that is cancelled in a lock call has made an attempt, and lost. */
    feed_interrupted_call(actor, end.start_ns);
    bool stays = feed_is_undecided(actor) && left_open++ < MAX_LEFT_OPEN;
    if (stays)
        feed_announce(actor, CALL_GONE, NULL, NULL);
    else
        feed_event(actor, &end);
    for (unsigned i = 0; i < ACTOR_MAX_WATCHED; i++) {
        struct actor *watcher = actor;
        if (actor->watched[i])
            atomic_compare_exchange_strong(&actor->watched[i]->watcher, &watcher, NULL);
    }
    if (!stays)
        give_back(actor);
    else if (actor_self == actor)
        actor_self = NULL;
    look_end();
    sys_restore_signals(mask);
}

void actors_after_fork(void)
{
    actor_self = NULL;
    if (actors || device_bytes) {
        actors = NULL;
        left_open = 0;
        device_bytes = 0;
    }
}
