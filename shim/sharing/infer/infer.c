#include "sharing/infer/infer.h"

#include <string.h>

static void count_phase(struct inference *state, enum sharing_phase phase,
                        const struct sharing_event *event)
{
    uint64_t ns = infer_take_ns(state, event->start_ns, event->end_ns) + event->folded_ns;
    if (!(event->flags & (EVENT_MUTED | EVENT_COUNTED)))
        state->sink->phase(state->context, phase, 1 + event->folded, ns,
                           event->flags & EVENT_INFERRED);
}

static uint64_t first_start_ns(const struct sharing_event *event)
{
    return event->folded ? event->first_ns : event->start_ns;
}

static void close_span(struct inference *state, uint64_t end_ns)
{
    struct record_span *span = &state->wait.span;
    if (span->kind == SPAN_NONE)
        return;
    span->end_ns = end_ns;
    state->sink->span(state->context, state->wait.lock, span);
    span->kind = SPAN_NONE;
}

static void abandon_op(struct inference *state, enum span_kind kind)
{
    const struct infer_wait *wait = &state->wait;
    struct record_span span = {.kind = kind,
                               .start_ns = wait->op.start_ns,
                               .end_ns = wait->last_try_ns,
                               .tries = wait->op.tries,
                               .claim = wait->span.claim};
    if (wait->op.counted)
        state->sink->span(state->context, wait->lock, &span);
}

static void end_wait(struct inference *state)
{
    close_span(state, state->wait.last_try_ns);
    if (state->wait.state == WAITER_BUSY)
        abandon_op(state, SPAN_ABANDONED_LOCK);
    state->wait = (struct infer_wait){0};
}

/*
 * Ends the wait if the thread has been silent for too long, or has used the GPU and so must have
 * found room. GPU work does not end a wait for a busy lock.
 */
static void expire_wait(struct inference *state, const struct sharing_event *event)
{
    const struct infer_wait *wait = &state->wait;
    if (wait->state == WAITER_IDLE)
        return;
    bool is_stale =
        ns_between(wait->last_event_ns, first_start_ns(event)) > waiter_patience_ns(wait->state);
    bool has_worked = wait->under_lock ? event->thread_gpu_calls != wait->thread_gpu_calls
                                       : event->process_gpu_calls != wait->process_gpu_calls;
    if (is_stale || (has_worked && wait->state != WAITER_BUSY))
        end_wait(state);
}

static void start_op(struct inference *state, const struct sharing_event *event, bool counts)
{
    end_wait(state);
    state->wait.op.start_ns = first_start_ns(event);
    state->wait.op.counted = counts && !(event->flags & EVENT_MUTED);
    if (state->wait.op.counted)
        state->sink->ops(state->context, 1);
}

static bool has_slept(const struct infer_wait *wait, const struct sharing_event *event)
{
    return wait->sleeps.count || (wait->doubtful.count && !(event->flags & EVENT_BY_CHILD));
}

/* Counts the sleeps before a new try as polls. Returns the time since the previous try. */
static uint64_t count_polls(struct inference *state, const struct sharing_event *event)
{
    struct infer_wait *wait = &state->wait;
    struct infer_sleeps polls = wait->sleeps;
    if (!(event->flags & EVENT_BY_CHILD)) {
        polls.count += wait->doubtful.count;
        polls.total_ns += wait->doubtful.total_ns;
    }
    wait->sleeps = wait->doubtful = (struct infer_sleeps){0};
    if (polls.count)
        state->sink->phase(state->context, PHASE_WAIT_POLL, polls.count, polls.total_ns, false);
    wait->op.polls += polls.count;
    if (wait->state == WAITER_REFUSED || wait->state == WAITER_QUERIED) {
        struct record_span span = {wait->state == WAITER_REFUSED ? SPAN_ROOM : SPAN_VRAM,
                                   .start_ns = wait->last_try_ns, .end_ns = first_start_ns(event),
                                   .tries = 1, .want = wait->op.want};
        state->sink->span(state->context, wait->lock, &span);
    }
    uint64_t gap_ns = ns_between(wait->last_try_ns, first_start_ns(event));
    if (gap_ns > wait->op.poll_ns)
        wait->op.poll_ns = gap_ns;
    return gap_ns;
}

static void await_retry(struct inference *state, enum waiter_state why,
                        const struct sharing_event *event)
{
    struct infer_wait *wait = &state->wait;
    wait->state = why;
    wait->under_lock = event->kind != EVENT_QUERY;
    wait->by_child = event->flags & EVENT_BY_CHILD;
    wait->last_try_ns = wait->last_event_ns = event->end_ns;
    wait->thread_gpu_calls = event->thread_gpu_calls;
    wait->process_gpu_calls = event->process_gpu_calls;
}

static bool is_retry(const struct infer_wait *wait, const struct sharing_event *event)
{
    return wait->state == WAITER_BUSY ||
           (wait->state != WAITER_IDLE && wait->under_lock && has_slept(wait, event));
}

static struct infer_section *find_section(struct inference *state, uint32_t hold)
{
    for (unsigned i = 0; i < state->depth; i++)
        if (state->sections[i].hold == hold)
            return &state->sections[i];
    return NULL;
}

static void remove_section(struct inference *state, struct infer_section *section)
{
    size_t after = (size_t)(&state->sections[--state->depth] - section);
    memmove(section, section + 1, after * sizeof *section);
}

static void open_section(struct inference *state, const struct sharing_event *event)
{
    if (!find_section(state, event->hold)) {
        if (state->depth == INFER_MAX_SECTIONS)
            remove_section(state, state->sections);
        state->sections[state->depth++] = (struct infer_section){
            .hold = event->hold,
            .stem = event->file.stem,
            .start_ns = event->end_ns,
            .gpu_calls = event->thread_gpu_calls,
            .op = state->wait.op,
        };
    }
    state->wait = (struct infer_wait){0};
}

/*
 * Adds an attempt to the wait. The time between two tries is charged to the lock of the first, even
 * if the second is on another lock.
 */
static void extend_span(struct inference *state, const struct sharing_event *event, uint64_t gap_ns)
{
    struct record_span *span = &state->wait.span;
    if (span->kind != SPAN_NONE) {
        span->kind = SPAN_POLLED;
        span->poll_ns = gap_ns > span->poll_ns ? gap_ns : span->poll_ns;
        if (!claims_overlap(&span->claim, &event->claim))
            close_span(state, first_start_ns(event));
    }
    if (span->kind == SPAN_NONE) {
        if (event->kind == EVENT_WON && !(event->flags & EVENT_CONTENDED))
            return;
        state->wait.lock = event->lock;
        *span = (struct record_span){
            .kind = SPAN_BLOCKED, .start_ns = first_start_ns(event), .claim = event->claim};
    }
    span->tries += 1 + event->folded;
}

static void on_attempt(struct inference *state, const struct sharing_event *event)
{
    uint64_t gap_ns = 0;
    bool converts_hold = event->kind == EVENT_WON && find_section(state, event->hold);
    if (is_retry(&state->wait, event))
        gap_ns = count_polls(state, event);
    else
        start_op(state, event, !converts_hold);
    state->wait.op.tries += 1 + event->folded;
    count_phase(state, PHASE_LOCK_ACQ, event);
    extend_span(state, event, gap_ns);
    if (event->kind == EVENT_LOST) {
        await_retry(state, WAITER_BUSY, event);
        return;
    }
    close_span(state, event->end_ns);
    open_section(state, event);
}

/*
 * A child flock(1) continues this script's op and counts it, so the script withdraws its own count.
 * The op is kept in `wait` for inherit_op, in case the script gets the lock or has to try again.
 */
static void on_taken_over(struct inference *state, const struct sharing_event *event)
{
    struct infer_wait *wait = &state->wait;
    if (!is_retry(wait, event)) {
        start_op(state, event, false);
    } else {
        uint64_t gap_ns = count_polls(state, event);
        wait->span.poll_ns = gap_ns > wait->span.poll_ns ? gap_ns : wait->span.poll_ns;
        close_span(state, event->start_ns);
        if (wait->op.counted)
            state->sink->ops(state->context, -1);
    }
    wait->state = WAITER_IDLE;
    wait->op.counted = true;
    wait->op.tries++;
}

/* Resumes the op that on_taken_over kept; failing that, starts one that a child has counted. */
static void inherit_op(struct inference *state, const struct sharing_event *event)
{
    if (state->wait.state != WAITER_IDLE || !state->wait.op.tries) {
        end_wait(state);
        state->wait.op = (struct infer_op){event->start_ns, .tries = 1, .counted = true};
    }
}

/*
 * `flock -w` has timed out, and both it and its script get this event. The child logs its wait and
 * drops the op; the script goes on with the op, as after a failed try of its own.
 */
static void on_timed_out(struct inference *state, const struct sharing_event *event)
{
    if (!(event->flags & EVENT_BY_CHILD)) {
        close_span(state, event->end_ns);
        state->wait = (struct infer_wait){0};
        return;
    }
    inherit_op(state, event);
    state->wait.lock = event->lock;
    state->wait.span =
        (struct record_span){.kind = SPAN_POLLED, .start_ns = event->end_ns, .claim = event->claim};
    await_retry(state, WAITER_BUSY, event);
}

/*
 * At a release: a brief hold that only read or queried VRAM is taken as a failed try. It joins the
 * next hold's op if a sleep and another attempt follow.
 */
static void judge_section(struct inference *state, const struct infer_section *section,
                          const struct sharing_event *event)
{
    struct ledger_hold hold = {
        .held_ns = ns_between(section->start_ns, event->start_ns),
        .slept_ns = section->slept_ns,
        .failed_writes = section->failed_writes,
        .had_gpu_work = event->thread_gpu_calls != section->gpu_calls,
    };
    if (section->read_ledger || section->wrote_ledger || section->failed_writes)
        state->sink->ledger_hold(state->context, event->lock, &hold);
    if (state->wait.state == WAITER_BUSY)
        return;
    end_wait(state);
    bool looked =
        section->read_ledger || section->queried || (section->read_other && !section->wrote_other);
    if (!looked || section->wrote_ledger || hold.failed_writes || hold.had_gpu_work ||
        hold.slept_ns || hold.held_ns > INFER_BRIEF_NS)
        return;
    await_retry(state, section->read_ledger ? WAITER_REFUSED : WAITER_QUERIED, event);
    state->wait.op = section->op;
    state->wait.lock = event->lock;
    state->wait.span.claim = event->claim;
}

static void on_release(struct inference *state, const struct sharing_event *event)
{
    count_phase(state, PHASE_LOCK_REL, event);
    struct infer_section *section = find_section(state, event->hold);
    if (!section)
        return;
    /* EVENT_COUNTED: another thread released the lock, so the hold's length is unknown here. */
    if (!(event->flags & EVENT_COUNTED))
        judge_section(state, section, event);
    remove_section(state, section);
}

static void want_gpu(struct record_want *want, uint32_t gpu)
{
    for (unsigned i = 0; gpu && i < WANT_MAX_GPUS; i++)
        if (!want->gpus[i] || want->gpus[i] == gpu) {
            want->gpus[i] = gpu;
            return;
        }
}

static void on_query(struct inference *state, const struct sharing_event *event)
{
    struct infer_wait *wait = &state->wait;
    count_phase(state, PHASE_VRAM_QRY, event);
    for (unsigned i = 0; i < state->depth; i++) {
        state->sections[i].queried = true;
        want_gpu(&state->sections[i].op.want, event->reading.gpu);
    }
    if (wait->under_lock && (is_retry(wait, event) || wait->op.polls)) {
        wait->last_event_ns = event->end_ns;
        return;
    }
    bool follows_query = wait->state == WAITER_QUERIED && !wait->under_lock;
    if (follows_query && (has_slept(wait, event) || wait->op.polls)) {
        /* The first round of polling, one query per device, was counted as several ops. */
        if (wait->burst_ops)
            state->sink->ops(state->context, -(int64_t)wait->burst_ops);
        wait->burst_ops = 0;
        count_polls(state, event);
    } else {
        bool is_burst =
            follows_query && ns_between(wait->last_try_ns, event->start_ns) < INFER_PARSE_NS;
        uint64_t burst_ops = is_burst ? wait->burst_ops + wait->op.counted : 0;
        start_op(state, event, state->depth == 0);
        wait->burst_ops = wait->op.counted ? burst_ops : 0;
        if (state->depth)
            wait->op.counted = state->sections[state->depth - 1].op.counted;
    }
    wait->op.tries++;
    want_gpu(&wait->op.want, event->reading.gpu);
    await_retry(state, WAITER_QUERIED, event);
}

static void on_sleep(struct inference *state, const struct sharing_event *event)
{
    struct infer_wait *wait = &state->wait;
    uint64_t ns = infer_take_ns(state, event->start_ns, event->end_ns) + event->folded_ns;
    bool is_doubtful = event->flags & EVENT_AWAITS_CHILD;
    for (unsigned i = 0; i < state->depth && !is_doubtful; i++)
        state->sections[i].slept_ns += ns;
    if (wait->state == WAITER_IDLE)
        return;
    wait->last_event_ns = event->end_ns;
    if (event->flags & EVENT_MUTED)
        return;
    struct infer_sleeps *sleeps = is_doubtful ? &wait->doubtful : &wait->sleeps;
    sleeps->count += 1 + event->folded;
    sleeps->total_ns += ns;
}

void infer(struct inference *state, const struct sharing_event *event)
{
    if (event_is_file_access(event)) {
        infer_file_access(state, event);
        return;
    }
    infer_finish_access(state, event);
    if (event->kind == EVENT_BREAK)
        return;
    if (event->kind == EVENT_END && state->wait.state == WAITER_REFUSED && state->wait.op.polls &&
        event->thread_gpu_calls == state->wait.thread_gpu_calls)
        abandon_op(state, SPAN_ABANDONED_ROOM);
    expire_wait(state, event);
    switch (event->kind) {
    case EVENT_WON:
    case EVENT_LOST:
        on_attempt(state, event);
        break;
    case EVENT_ADOPT:
        inherit_op(state, event);
        open_section(state, event);
        break;
    case EVENT_LOOKED:
        inherit_op(state, event);
        await_retry(state, WAITER_QUERIED, event);
        break;
    case EVENT_TIMED_OUT:
        on_timed_out(state, event);
        break;
    case EVENT_TAKEN_OVER:
        on_taken_over(state, event);
        break;
    case EVENT_RELEASE:
        on_release(state, event);
        break;
    case EVENT_QUERY:
        on_query(state, event);
        break;
    case EVENT_SLEEP:
        on_sleep(state, event);
        break;
    default:
        end_wait(state);
        state->depth = 0;
    }
}
