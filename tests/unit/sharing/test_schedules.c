/*
 * Seeded schedules of lockers, pollers and monitors. Each actor here knows what it is doing, and
 * why, and keeps its own books. Inference sees only the events, and must come to the same totals.
 */
#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

#include "script.h"

enum { SEEDS = 1000, THREADS = 4, JOBS = 8 };
enum resource { NOTHING, LOCK, ROOM, VRAM, RESOURCES };

struct books {
    uint64_t counts[PHASE_COUNT];
    uint64_t total_ns[PHASE_COUNT];
    int64_t ops;
    int64_t childrens_ops; /* those that a script's children count in their own records */
    uint64_t given_up;
    uint64_t lock_waits;
    uint64_t waited_ns[RESOURCES];
};

struct thread {
    struct player player;
    struct books books;
    unsigned seed;
    enum resource awaits;
    uint64_t pause_ns;
    char history[8192];
};

static unsigned pick(struct thread *thread, unsigned choices)
{
    return (unsigned)rand_r(&thread->seed) % choices;
}

/* Plays `script`. Its time is waiting if the thread awaits something. */
static uint64_t act(struct thread *thread, const char *script)
{
    uint64_t start_ns = thread->player.now_ns;
    strncat(thread->history, script, sizeof thread->history - strlen(thread->history) - 1);
    play(&thread->player, script);
    thread->books.waited_ns[thread->awaits] += thread->player.now_ns - start_ns;
    return thread->player.now_ns - start_ns;
}

static void phase(struct thread *thread, enum sharing_phase which, const char *script)
{
    thread->books.counts[which]++;
    thread->books.total_ns[which] += act(thread, script);
}

static void await(struct thread *thread, enum resource resource)
{
    thread->books.lock_waits += resource == LOCK && thread->awaits != LOCK;
    thread->awaits = resource;
}

/* Sleeps of 10 ms to a minute, steady or backing off. */
static void pause_between_tries(struct thread *thread)
{
    thread->player.long_sleep_ns = thread->pause_ns;
    phase(thread, PHASE_WAIT_POLL, "S");
    thread->pause_ns *= thread->pause_ns < 30000 * MS ? 1 + pick(thread, 2) : 1;
}

static void start_op(struct thread *thread)
{
    static const uint64_t pauses_ms[] = {10, 100, 1000, 30000};
    thread->books.ops++;
    thread->pause_ns = pauses_ms[pick(thread, 4)] * MS;
}

static void win(struct thread *thread, const char *how)
{
    phase(thread, PHASE_LOCK_ACQ, how);
    await(thread, NOTHING);
}

static void work_and_release(struct thread *thread, unsigned locks)
{
    act(thread, pick(thread, 2) ? "g" : "g____________gs");
    while (locks--)
        phase(thread, PHASE_LOCK_REL, "U");
}

/* Each of these is one request for the GPU. Unless it `succeeds`, it ends after a failed try. */
static void poll_for_lock(struct thread *thread, unsigned failures, bool succeeds)
{
    bool is_timed = pick(thread, 2), has_two_slots = !is_timed && pick(thread, 2);
    bool pauses = !is_timed || pick(thread, 2);
    for (unsigned i = 0; i < failures; i++) {
        await(thread, LOCK);
        phase(thread, PHASE_LOCK_ACQ, is_timed ? "X" : "x");
        if (has_two_slots)
            phase(thread, PHASE_LOCK_ACQ, "y");
        if (pauses && (succeeds || i + 1 < failures || pick(thread, 2)))
            pause_between_tries(thread);
    }
    if (!succeeds)
        return;
    if (is_timed)
        await(thread, LOCK);
    win(thread, is_timed ? "B" : has_two_slots && pick(thread, 2) ? "l" : "L");
    work_and_release(thread, 1);
}

static void take_two_locks(struct thread *thread, unsigned failures, bool succeeds)
{
    bool is_first_busy = pick(thread, 2);
    for (unsigned i = 0; i < failures; i++) {
        if (!is_first_busy)
            phase(thread, PHASE_LOCK_ACQ, "l");
        await(thread, LOCK);
        phase(thread, PHASE_LOCK_ACQ, "x");
        if (is_first_busy)
            phase(thread, PHASE_LOCK_ACQ, "l");
        phase(thread, PHASE_LOCK_REL, "U");
        pause_between_tries(thread);
    }
    if (!succeeds)
        return;
    if (!is_first_busy)
        phase(thread, PHASE_LOCK_ACQ, "l");
    win(thread, "L");
    if (is_first_busy)
        phase(thread, PHASE_LOCK_ACQ, "l");
    thread->books.ops++; /* each hold that is kept is an op */
    work_and_release(thread, 2);
}

static void reserve_room(struct thread *thread, unsigned failures, bool succeeds)
{
    static const char *const writings[] = {"wc", "wwfc", "tm", "ttm", "wowf"};
    for (unsigned i = 0; i < failures + succeeds; i++) {
        bool is_contended = pick(thread, 3) == 0;
        if (is_contended)
            await(thread, LOCK);
        if (is_contended && pick(thread, 2)) {
            phase(thread, PHASE_LOCK_ACQ, "x");
            pause_between_tries(thread);
        }
        phase(thread, PHASE_LOCK_ACQ, is_contended ? "B" : "L");
        if (is_contended || i == failures)
            await(thread, NOTHING);
        phase(thread, PHASE_LEDGER_RD, pick(thread, 2) ? "r" : "rrrc.");
        if (pick(thread, 2))
            phase(thread, PHASE_VRAM_QRY, "q");
        if (i == failures)
            phase(thread, PHASE_LEDGER_WR, writings[pick(thread, 5)]);
        phase(thread, PHASE_LOCK_REL, "U");
        if (i < failures) {
            await(thread, ROOM);
            pause_between_tries(thread);
        }
    }
}

static void query(struct thread *thread, unsigned gpus, const char *how)
{
    for (unsigned gpu = 0; gpu < gpus; gpu++) {
        if (*how == 'P') {
            act(thread, how);
            thread->books.childrens_ops++;
        } else {
            phase(thread, PHASE_VRAM_QRY, how);
        }
    }
}

static void poll_for_vram(struct thread *thread, unsigned failures, bool succeeds)
{
    const char *how = (const char *[]){"q", "Q", "P"}[pick(thread, 3)];
    unsigned gpus = failures ? 1 + pick(thread, 3) : 1;
    await(thread, failures ? VRAM : NOTHING);
    for (unsigned i = 0; i < failures; i++) {
        query(thread, gpus, how);
        pause_between_tries(thread);
    }
    if (!succeeds)
        return;
    act(thread, "+");
    query(thread, gpus, how);
    await(thread, NOTHING);
    act(thread, pick(thread, 2) ? "s" : "");
    act(thread, *how == 'q' || pick(thread, 2) ? "agd-" : "J-");
}

/* `until flock -n` or `flock -w`. The child that wins counts its own attempt and hold. */
static void run_flock(struct thread *thread, unsigned failures, bool succeeds)
{
    bool is_timed = pick(thread, 2);
    for (unsigned i = 0; i < failures; i++) {
        await(thread, LOCK);
        if (is_timed)
            act(thread, "T");
        else
            phase(thread, PHASE_LOCK_ACQ, "x");
        thread->books.childrens_ops += is_timed;
        if (!is_timed || pick(thread, 2))
            pause_between_tries(thread);
    }
    if (!succeeds)
        return;
    act(thread, "F");
    thread->books.childrens_ops++;
    await(thread, NOTHING);
    act(thread, ".");
    if (pick(thread, 2)) {
        act(thread, "A");
        work_and_release(thread, 1);
    }
}

static void run_jobs(struct thread *thread)
{
    static void (*const requests[])(struct thread *, unsigned, bool) = {
        poll_for_lock, take_two_locks, reserve_room, poll_for_vram, run_flock};
    for (unsigned job = 1; job <= JOBS; job++) {
        bool succeeds = job < JOBS || pick(thread, 3) == 0;
        start_op(thread);
        requests[pick(thread, 5)](thread, pick(thread, 5) + 2 * !succeeds, succeeds);
        thread->books.given_up += !succeeds;
        if (succeeds)
            act(thread,
                (const char *[]){"", ".", "s", "gsgs", "___________", "oRC"}[pick(thread, 6)]);
    }
    act(thread, !thread->books.given_up ? "$" : pick(thread, 2) ? "!" : "/");
}

/* A logger beside the thread that works, or a server that reads a gauge between its requests. */
static void watch(struct thread *thread)
{
    bool is_server = pick(thread, 2);
    unsigned gpus = 1 + pick(thread, 3);
    act(thread, is_server ? "aag" : "");
    for (unsigned round = 0; round < 30; round++) {
        query(thread, gpus, "q");
        thread->books.ops += gpus;
        act(thread, (const char *[]){"", "", "+", "-"}[pick(thread, 4)]);
        if (!is_server && (round == 10 || pick(thread, 4) == 0))
            act(thread, "G");
        act(thread, "s");
        if (is_server && (round == 10 || round == 12 || pick(thread, 4) == 0))
            act(thread, "g");
        act(thread, round % 8 ? "" : "-");
    }
    act(thread, (const char *[]){"$", "!", "/"}[pick(thread, 3)]);
}

static void compare(const struct thread *thread, unsigned seed)
{
    const struct player *found = &thread->player;
    const struct books *truth = &thread->books;
#define SAME(found, truth)                                                                         \
    cr_assert_eq(found, truth, #found " is %lld, not %lld, with seed %u: %s", (long long)(found),  \
                 (long long)(truth), seed, thread->history)
    for (unsigned i = 0; i < PHASE_COUNT; i++) {
        SAME(found->counts[i], truth->counts[i]);
        SAME(found->total_ns[i], truth->total_ns[i]);
    }
    SAME(found->ops + truth->childrens_ops, truth->ops);
    SAME(found->abandoned, truth->given_up);
    SAME(found->unknown, 0);
    SAME(found->waits, truth->lock_waits);
    SAME(found->wait_ns, truth->waited_ns[LOCK]);
    SAME(found->room_ns, truth->waited_ns[ROOM]);
    SAME(found->vram_ns, truth->waited_ns[VRAM]);
}

Test(schedules, the_totals_are_those_of_the_schedule)
{
    static struct thread thread;
    for (unsigned seed = 1; seed <= SEEDS * THREADS; seed++) {
        thread = (struct thread){.seed = seed};
        player_start(&thread.player);
        if (seed % THREADS)
            run_jobs(&thread);
        else
            watch(&thread);
        compare(&thread, seed);
    }
}
