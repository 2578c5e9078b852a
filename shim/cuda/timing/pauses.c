#include "cuda/timing/pauses.h"

#include "cuda/timing/budget.h"
#include "cuda/timing/marking.h"
#include "cuda/timing/plan.h"
#include "python/whereabouts.h"
#include "record/activity.h"
#include "stacks/stacks.h"

enum {
    /* Before any pause has been seen, a thread's first submissions all have their sites taken. */
    FIRST_SITES = 64,
    SITE_NS = 10 * 1000 * 1000,
    /*
     * A settled process looks at brief pauses only in spells: at random, and after one that may
     * hide work. A single look would nearly always fall on the same pause of a loop.
     */
    WATCHFUL_SUBMISSIONS = 64,
    SUBMISSIONS_TO_SPELL = 256,
    AUTOGRAD_THRIFT = 16,
};

void pause_learn(struct cuda_thread *own, uint64_t now_ticks, uint64_t ns)
{
    enum { MOST_WAIT_SITES = 64 };
    uint64_t work =
        own->log.head == own->marked_end ? own->marked_work : log_latest_work(&own->log);
    struct record_cuda_tally *tally = (void *)(uintptr_t)(work - work % CUDA_QUEUES);
    if (own->waited_ticks > own->log.submitted_ticks) {
        uint64_t sites = clock_elapsed_ns(own->waited_ticks, now_ticks) / GAP_LONG_NS;
        if (sites > own->wait_sites)
            own->wait_sites = sites < MOST_WAIT_SITES ? (uint32_t)sites : MOST_WAIT_SITES;
        return;
    }
    if (!tally || !plan_note_pause(tally, (double)ns))
        return;
    if (ns < BRIEF_PAUSE_NS)
        own->watchfulness = WATCHFUL_SUBMISSIONS;
    uint32_t index = tally->plan.slot;
    if (index && index <= own->slots.count && own->slots.all[index].tally == tally)
        own->slots.all[index].countdown = 0;
}

void pause_set_patience(struct shim_thread *thread)
{
    struct cuda_thread *own = &thread->cuda;
    bool is_settled = budget_is_settled();
    if (is_settled && draw(1.0 / SUBMISSIONS_TO_SPELL, marking_random(thread)))
        own->watchfulness = WATCHFUL_SUBMISSIONS;
    bool is_watchful = own->watchfulness || !is_settled;
    own->watchfulness -= own->watchfulness > 0;
    if (!is_watchful)
        __atomic_store_n(&own->log.is_patient, true, __ATOMIC_RELAXED);
    own->log.patience_ticks = clock_ticks_in(is_watchful ? GAP_LONG_NS : BRIEF_PAUSE_NS);
}

bool pause_wants_mark(struct call *call)
{
    enum { SURE_MARK_NS = 16 * 1000 * 1000 };
    const struct record_cuda_tally *tally = call->launch.tally;
    return !budget_is_settled() || call->thread->cuda.watchfulness ||
           draw(tally->plan.pause_ns / SURE_MARK_NS, marking_random(call->thread));
}

static bool ends_pause(const struct launching *launch)
{
    return launch->site_side > BEFORE_PAUSE + 1;
}

/* The end of a Python thread's latest submission, or of a later wait that held it up. */
static uint64_t pause_start_ticks(const struct shim_thread *thread)
{
    uint64_t submitted = thread->cuda.log.submitted_ticks, waited = thread->python.waited_ticks;
    return submitted > waited ? submitted : waited;
}

/* The stack at which the pause is said to start: the same as the timeline will find. */
static uint32_t end_part(struct shim_thread *thread, uint64_t away_ns)
{
    struct python_thread *python = &thread->python;
    if (python->parts_ticks != pause_start_ticks(thread))
        python->parts = (struct pause_parts){0};
    python->parts_ticks = pause_start_ticks(thread);
    bool has_site = python->site_ticks >= thread->cuda.log.submitted_ticks;
    return pause_part_ends(&python->parts, has_site ? python->site : 0, (double)away_ns);
}

void pause_note_wait(struct call *call, uint32_t site)
{
    struct shim_thread *thread = call->thread;
    uint64_t away_ns = clock_elapsed_ns(pause_start_ticks(thread), call->start_ticks);
    if (wait_is_in_pause((double)away_ns, (double)call->ns)) {
        end_part(thread, away_ns);
        if (call->kind == CALL_SYNC)
            whereabouts_outlast_call(thread);
    } else {
        thread->python.waited_ticks = call->end_ticks;
    }
    whereabouts_note_site(&thread->python, site, call->end_ticks);
}

/* `away_ns` counts from the thread's latest submission. */
static void note_pause(struct shim_thread *thread, uint64_t away_ns)
{
    uint64_t waited_ns =
        clock_elapsed_ns(thread->cuda.log.submitted_ticks, pause_start_ticks(thread));
    uint64_t ns = away_ns > waited_ns ? away_ns - waited_ns : 0;
    thread->python.pause =
        (struct python_pause){ns, thread->record->gpu_calls, end_part(thread, ns)};
}

/*
 * A backtrace takes microseconds, so one is taken for about each SITE_NS of pauses. In between, a
 * tally's pauses go to the site of its latest, which is a fair sample of them.
 */
void pause_plan_site(struct call *call, uint64_t away_ns)
{
    struct launching *launch = &call->launch;
    struct cuda_thread *own = &call->thread->cuda;
    const struct record_plan *plan = &launch->tally->plan;
    launch->site_side = away_ns >= BRIEF_PAUSE_NS ? AFTER_PAUSE + 1
                        : away_ns >= GAP_LONG_NS  ? AFTER_BRIEF_PAUSE + 1
                        : launch->pauses          ? BEFORE_PAUSE + 1
                                                  : 0;
    if (ends_pause(launch) && call->thread->python.record)
        note_pause(call->thread, away_ns);
    launch->takes_site = own->submissions < FIRST_SITES;
    own->submissions += launch->takes_site;
    if (launch->site_side && !launch->takes_site) {
        double pause_ns =
            launch->pauses ? later_of(plan->pause_ns, (double)away_ns) : (double)away_ns;
        /* Autograd's thread pauses between backward passes, while another keeps the GPU busy. */
        if (call->thread->python.role == ROLE_AUTOGRAD && budget_is_settled())
            pause_ns /= AUTOGRAD_THRIFT;
        launch->takes_site = !plan->sites[launch->site_side - 1] ||
                             draw(pause_ns / SITE_NS, marking_random(call->thread));
    }
}

static uint32_t find_site(struct call *call)
{
    struct launching *launch = &call->launch;
    uint16_t *latest =
        &launch->tally->plan.sites[launch->site_side ? launch->site_side - 1 : BEFORE_PAUSE];
    /* A copy that made the host wait may be the last call before a gap. */
    bool has_waited = launch->tally->kind == TALLY_COPY && call->ns >= DEAR_CALL_NS;
    if (has_waited && !launch->site_side)
        launch->takes_site |=
            !*latest || draw((double)call->ns / SITE_NS, marking_random(call->thread));
    /* One kernel is launched from many lines, and a line adds little to a long pause. */
    struct python_line *line = ends_pause(launch) ? python_line_if_cheap(call->thread) : NULL;
    if (!launch->takes_site && !line)
        return launch->site_side || has_waited ? *latest : 0;
    const struct record_stack *stack =
        line ? stack_at_line(call->thread, STACK_GAP, line) : stack_take(call->thread, STACK_GAP);
    if (stack && (launch->site_side || has_waited))
        __atomic_store_n(latest, (uint16_t)stack->id, __ATOMIC_RELAXED);
    return stack ? stack->id : 0;
}

uint32_t pause_site(struct call *call)
{
    uint32_t site = find_site(call);
    if (ends_pause(&call->launch) && call->thread->python.record)
        whereabouts_pause_ends(call->thread, site);
    whereabouts_note_site(&call->thread->python, site, call->end_ticks);
    return site;
}
