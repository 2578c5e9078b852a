#include "history/locked.h"

#include "base/numbers.h"
#include "history/anchor.h"

enum { KEPT_CHANGES = 128 };

#define ONE_CHANGE (UINT64_C(1) << 32)

/* Relaxed, all: a change that is read too soon is missing from one share, at its very end. */
uint64_t locked_state;
static bool has_inherited;

/* Twice the instant, plus 1 if the process had a lock from then on. */
static uint64_t changes[KEPT_CHANGES];

static void change(int by, uint64_t ns)
{
    uint64_t state = __atomic_add_fetch(&locked_state, ONE_CHANGE + (uint64_t)by, __ATOMIC_RELAXED);
    __atomic_store_n(&changes[state / ONE_CHANGE % KEPT_CHANGES], 2 * ns + ((uint32_t)state != 0),
                     __ATOMIC_RELAXED);
}

void locked_take(uint64_t ns)
{
    change(1, ns);
}

void locked_release(void)
{
    change(-1, clock_now_ns());
}

void locked_inherit(bool has_any)
{
    if (__atomic_exchange_n(&has_inherited, has_any, __ATOMIC_RELAXED) != has_any)
        change(has_any ? 1 : -1, clock_now_ns());
}

double locked_share(int64_t start_ns, int64_t end_ns)
{
    if (!locked_ever())
        return 0;
    uint32_t latest = (uint32_t)(__atomic_load_n(&locked_state, __ATOMIC_RELAXED) / ONE_CHANGE);
    end_ns = higher(end_ns, start_ns + 1);
    int64_t shift_ns = history_instant_ns(0), until_ns = end_ns, locked_ns = 0;
    for (uint32_t back = 0; back < KEPT_CHANGES && until_ns > start_ns; back++) {
        uint64_t word = __atomic_load_n(&changes[(latest - back) % KEPT_CHANGES], __ATOMIC_RELAXED);
        if (!word && back > 0)
            return (double)locked_ns / (double)(end_ns - start_ns);
        int64_t from_ns = higher(start_ns, lower((int64_t)(word / 2) + shift_ns, until_ns));
        locked_ns += word % 2 ? until_ns - from_ns : 0;
        until_ns = word ? from_ns : until_ns;
    }
    /* Before the oldest change that is kept, nothing shows that it worked without a lock. */
    return (double)(locked_ns + (until_ns - start_ns)) / (double)(end_ns - start_ns);
}

void locked_after_fork(void)
{
    if (!locked_ever())
        return;
    bool had_lock = locked_now();
    locked_state = 0;
    has_inherited = false;
    memset(changes, 0, sizeof changes);
    locked_inherit(had_lock);
}
