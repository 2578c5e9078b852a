#include "base/waits/waiter.h"

/* A last sleep that is more than so many times any earlier pause is no part of the wait. */
enum { MAX_BACK_OFF = 4 };

static uint64_t larger(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static void add_sleeps(struct record_sleeps *sum, struct record_sleeps more)
{
    sum->count += more.count;
    sum->total_ns += more.total_ns;
}

static bool waits_for_lock(const struct record_waiter *now)
{
    return now->span_kind == SPAN_BLOCKED || now->span_kind == SPAN_POLLED;
}

static void open_span(struct record_waiter *now, enum span_kind kind, uint64_t start_ns)
{
    now->span_kind = kind;
    now->span_start_ns = start_ns;
    now->span_tries = 0;
}

/* A look for memory that was never repeated is no wait. */
static void close_span(struct waiter *waiter, uint64_t end_ns)
{
    struct record_waiter *now = &waiter->now;
    struct record_span span = {now->span_kind,  now->tid,     now->span_start_ns, end_ns,
                               now->span_tries, now->poll_ns, .claim = now->claim};
    if (waits_for_lock(now)) {
        bool is_new = now->claim.inode != now->script_inode;
        span.kind = is_new ? span.kind : SPAN_POLLED;
        waiter->sink->wait(waiter->context, waiter->lock, &span, is_new);
    } else if (now->span_kind && (now->flags & WAITER_LOOKS_AGAIN) && end_ns > span.start_ns) {
        span.want = (struct record_want){.path = now->claim.path};
        for (unsigned i = 0; i < WANT_MAX_GPUS; i++)
            span.want.gpus[i] = now->answer.gpus[i];
        waiter->sink->wait(waiter->context, waiter->lock, &span, true);
    }
    open_span(now, SPAN_NONE, 0);
}

static void join_spare_ops(struct waiter *waiter)
{
    if (waiter->now.spare_ops)
        waiter->sink->ops(waiter->context, (int64_t)-waiter->now.spare_ops);
    waiter->now.spare_ops = 0;
}

/* Sleeps between VRAM queries are set aside until the evidence is in. Like lengths share a sum. */
static void count_polls(struct waiter *waiter, struct record_sleeps polls)
{
    struct record_waiter *now = &waiter->now;
    now->polls += polls.count;
    if (now->state == WAITER_QUERIED || now->state == WAITER_REFUSED)
        now->flags |= WAITER_LOOKS_AGAIN;
    if (now->state != WAITER_QUERIED) {
        join_spare_ops(waiter);
        if (polls.total_ns)
            waiter->sink->polls(waiter->context, polls);
    } else if (polls.total_ns) {
        struct record_sleeps *sum = now->unproven;
        while (sum < &now->unproven[WAITER_SLEEP_LENGTHS - 1] && sum->count &&
               duration_bucket(sum->total_ns / sum->count) !=
                   duration_bucket(polls.total_ns / polls.count))
            sum++;
        add_sleeps(sum, polls);
    }
}

void waiter_forget(struct waiter *waiter)
{
    const struct record_waiter *now = &waiter->now;
    waiter->now = (struct record_waiter){
        .tid = now->tid, .flags = now->flags & WAITER_WATCHES, .script_inode = now->script_inode};
    waiter->lock = NULL;
}

static bool is_silent(const struct record_waiter *now, uint64_t now_ns)
{
    return ns_between(now->last_event_ns, now_ns) >
           waiter_patience_ns(now->sleeps.count ? WAITER_BUSY : now->state);
}

/* Whether an op on locks, which `next` ends, has not succeeded. */
static bool has_failed(const struct record_waiter *now, const struct wait_event *next)
{
    if (now->state == WAITER_BUSY)
        return true;
    if (now->state == WAITER_HOLDING || evidence_of_own_work(now, &next->use))
        return false;
    enum wait_ending ending = next->kind == WAIT_END ? next->ending : ENDING_QUIET;
    if (ending == ENDING_EXEC)
        return false;
    if (ending != ENDING_QUIET && !is_silent(now, next->start_ns) &&
        (now->tail.count || (now->flags & WAITER_LOOKS_AGAIN)))
        return now->state == WAITER_REFUSED || ending == ENDING_FAILED;
    return now->span_kind == SPAN_ROOM && (now->flags & WAITER_LOOKS_AGAIN) &&
           (next->kind == WAIT_END || now->tail.count);
}

/* Ends the op as a wait that succeeded at its last try, or as one that has not. */
static void settle(struct waiter *waiter, const struct wait_event *next, bool is_unfinished)
{
    struct record_waiter *now = &waiter->now;
    uint64_t end_ns = now->last_try_ns;
    if (is_unfinished) {
        bool goes_on =
            next->kind == WAIT_END && next->ending == ENDING_CUT && !is_silent(now, next->start_ns);
        struct record_sleeps last = goes_on ? now->sleeps : now->tail;
        end_ns = goes_on ? larger(next->start_ns, end_ns) : larger(now->tail_end_ns, end_ns);
        if (last.count)
            count_polls(waiter, last);
    }
    if (now->state == WAITER_QUERIED)
        join_spare_ops(waiter);
    for (unsigned i = 0; i < WAITER_SLEEP_LENGTHS && now->unproven[i].count; i++)
        waiter->sink->polls(waiter->context, now->unproven[i]);
    struct record_span op = {now->span_kind == SPAN_ROOM   ? SPAN_ABANDONED_ROOM
                             : now->span_kind == SPAN_VRAM ? SPAN_ABANDONED_VRAM
                                                           : SPAN_ABANDONED_LOCK,
                             now->tid,
                             now->op_start_ns,
                             end_ns,
                             now->tries,
                             .claim = now->claim};
    close_span(waiter, end_ns);
    if (is_unfinished && now->op_counted)
        waiter->sink->unfinished(waiter->context, &op);
}

static void end_polling(struct waiter *waiter, const struct wait_event *next)
{
    struct record_waiter *now = &waiter->now;
    struct poll_finding found = evidence_judge(now, next, !is_silent(now, next->start_ns));
    if (found.verdict == POLL_WATCHED) {
        if (now->polls || (now->sleeps.count && !evidence_of_own_work(now, &next->use)))
            now->flags |= WAITER_WATCHES;
    } else if (now->polls && (found.has_failed || !(now->flags & WAITER_OUTSIDE)) &&
               waiter->sink->believes(waiter->context, found.verdict)) {
        now->flags &= (uint16_t)~WAITER_WATCHES;
        settle(waiter, next, found.has_failed);
    }
}

static void end_op(struct waiter *waiter, const struct wait_event *next)
{
    if (waiter->now.state == WAITER_IDLE)
        return;
    if (waiter->now.state == WAITER_QUERIED)
        end_polling(waiter, next);
    else
        settle(waiter, next, has_failed(&waiter->now, next));
    waiter_forget(waiter);
}

static void note_try(struct record_waiter *now, enum waiter_state state,
                     const struct wait_event *event)
{
    now->state = state;
    now->by_children = (event->flags & WAIT_BY_CHILD) != 0;
    now->flags &= (uint16_t) ~(WAITER_ASKED | WAITER_ASKED_AND_SLEPT | WAITER_OUTSIDE);
    now->flags |= event->flags & WAIT_OUTSIDE ? WAITER_OUTSIDE : 0;
    now->last_try_ns = now->last_event_ns = event->end_ns;
    now->sleeps = now->tail = (struct record_sleeps){0};
    now->tail_end_ns = 0;
    now->thread_work = event->use.thread_work;
    now->gpu_calls = event->use.process_calls;
    now->live_bytes = event->use.live_bytes;
    now->child_works_ns = event->use.children.works_ns;
}

enum part { NEW_OP, SPARE_OP, SAME_OP };

/* Counts a try, and the sleeps before it. */
static void count_try(struct waiter *waiter, const struct wait_event *event, enum part part)
{
    struct record_waiter *now = &waiter->now;
    bool counts = !(event->flags & WAIT_MUTED);
    if (part == NEW_OP) {
        end_op(waiter, event);
        now->op_start_ns = event->start_ns;
        now->op_counted = counts;
    } else if (now->sleeps.count) {
        now->flags |= WAITER_NEW_ROUND;
        now->poll_ns = larger(now->poll_ns, ns_between(now->last_try_ns, event->start_ns));
        now->round_sleeps = larger(now->round_sleeps, now->sleeps.count);
        count_polls(waiter, now->sleeps);
    }
    now->tries += event->count;
    if (!counts)
        return;
    uint64_t ops = event->kind == WAIT_QUERY ? event->count : 1;
    uint64_t own = part == SAME_OP || (event->flags & WAIT_IN_HOLD) ? 0 : ops;
    bool is_counted = (event->flags & (WAIT_COUNTED | WAIT_RESUMES)) == WAIT_COUNTED;
    int64_t change = (int64_t)(own - (is_counted ? ops : 0));
    if (own && !(event->flags & WAIT_OUTSIDE))
        now->spare_ops += own - (part == NEW_OP);
    if (change)
        waiter->sink->ops(waiter->context, change);
}

static enum part part_of_attempt(const struct record_waiter *now, const struct wait_event *event)
{
    bool has_slept = now->sleeps.count;
    bool is_won = event->kind == WAIT_WON;
    bool is_prompt = !has_slept && event->start_ns < now->last_event_ns + WAIT_ROUND_NS;
    enum part retry = is_won && now->wins ? SPARE_OP : SAME_OP;
    switch (now->state) {
    case WAITER_BUSY:
        return retry;
    case WAITER_REFUSED:
        if (has_slept || (now->flags & WAITER_LOOKS_AGAIN))
            return retry;
        return is_won && is_prompt ? SPARE_OP : NEW_OP;
    case WAITER_RETURNED:
        return has_slept ? retry : NEW_OP;
    case WAITER_HOLDING:
        return now->wins && is_prompt ? retry : NEW_OP;
    default:
        return NEW_OP;
    }
}

/* A wait is on the first lock that was busy in its latest round. */
static void follow_lock(struct waiter *waiter, const struct wait_event *event)
{
    struct record_waiter *now = &waiter->now;
    bool is_blocked = event->flags & WAIT_BLOCKED;
    bool is_same = waits_for_lock(now) && claims_overlap(&now->claim, &event->claim);
    if (is_same) {
        now->span_kind = SPAN_POLLED;
        now->poll_ns = larger(now->poll_ns, ns_between(now->last_try_ns, event->start_ns));
    } else if (is_blocked || (event->kind == WAIT_LOST &&
                              (!waits_for_lock(now) || (now->flags & WAITER_NEW_ROUND)))) {
        close_span(waiter, event->start_ns);
        open_span(now, SPAN_BLOCKED, event->start_ns);
        now->claim = event->claim;
        waiter->lock = event->lock;
        is_same = true;
    }
    now->span_tries += event->count;
    if (event->kind == WAIT_LOST)
        now->flags &= (uint16_t)~WAITER_NEW_ROUND;
    else if (is_same)
        close_span(waiter, event->end_ns);
}

static void on_attempt(struct waiter *waiter, const struct wait_event *event)
{
    struct record_waiter *now = &waiter->now;
    bool is_won = event->kind == WAIT_WON;
    count_try(waiter, event, part_of_attempt(now, event));
    if (now->state == WAITER_RETURNED || (now->state == WAITER_HOLDING && !is_won))
        now->flags |= WAITER_NEEDS_MANY;
    follow_lock(waiter, event);
    now->wins += is_won && !(event->flags & WAIT_IN_HOLD);
    note_try(now, is_won ? WAITER_HOLDING : WAITER_BUSY, event);
}

static void on_refusal(struct waiter *waiter, const struct wait_event *event)
{
    struct record_waiter *now = &waiter->now;
    enum span_kind kind = event->hold_use == USE_READ_LEDGER ? SPAN_ROOM : SPAN_VRAM;
    if (now->span_kind != kind && now->span_kind != SPAN_ROOM) {
        close_span(waiter, now->last_try_ns);
        open_span(now, kind, event->end_ns);
        now->claim = event->claim;
        waiter->lock = event->lock;
    }
    evidence_add(now, &event->answer, false);
    note_try(now, WAITER_REFUSED, event);
}

static void on_release(struct waiter *waiter, const struct wait_event *event)
{
    struct record_waiter *now = &waiter->now;
    bool is_holding = now->state == WAITER_HOLDING;
    now->wins -= now->wins > 0;
    if (now->state == WAITER_BUSY) {
        join_spare_ops(waiter);
    } else if (event->hold_use == USE_READ_LEDGER || event->hold_use == USE_QUERIED) {
        if (now->state != WAITER_IDLE && now->state != WAITER_QUERIED)
            on_refusal(waiter, event);
    } else if (event->hold_use == USE_RESERVED || (is_holding && event->hold_use == USE_WORK)) {
        end_op(waiter, event);
    } else if (is_holding && !now->wins) {
        if (waits_for_lock(now) && (now->flags & WAITER_NEEDS_MANY))
            now->state = WAITER_BUSY;
        else if (waits_for_lock(now) && event->start_ns < now->last_event_ns + WAIT_ROUND_NS)
            now->state = WAITER_RETURNED;
        else
            end_op(waiter, event);
    }
}

/* After a try on a lock, only the query that follows a query and a sleep is a try of its own. */
static void start_polling(struct waiter *waiter, const struct wait_event *event)
{
    struct record_waiter *now = &waiter->now;
    struct record_sleeps sleeps = now->sleeps;
    struct record_answer answer = now->answer;
    struct wait_event first = *event;
    first.flags = (event->flags | WAIT_IN_HOLD) & ~(unsigned)WAIT_COUNTED;
    first.start_ns = first.end_ns = now->last_try_ns;
    now->tail = (struct record_sleeps){0};
    now->tail_end_ns = 0;
    count_try(waiter, &first, NEW_OP);
    open_span(now, SPAN_VRAM, first.start_ns);
    note_try(now, WAITER_QUERIED, &first);
    now->sleeps = sleeps;
    now->answer = answer;
}

static void on_query(struct waiter *waiter, const struct wait_event *event)
{
    struct record_waiter *now = &waiter->now;
    if (now->flags & WAITER_ASKED_AND_SLEPT)
        start_polling(waiter, event);
    else if (now->state == WAITER_HOLDING && (!event->holds || now->sleeps.count))
        end_op(waiter, event);
    if (now->state != WAITER_IDLE && now->state != WAITER_QUERIED) {
        if ((event->flags & (WAIT_COUNTED | WAIT_MUTED)) == WAIT_COUNTED)
            waiter->sink->ops(waiter->context, -(int64_t)event->count);
        evidence_add(now, &event->answer, false);
        now->flags |= WAITER_ASKED;
        now->last_event_ns = event->end_ns;
        return;
    }
    bool has_slept = now->sleeps.count;
    bool goes_on = now->state == WAITER_QUERIED &&
                   (has_slept || now->polls || event->start_ns < now->last_try_ns + WAIT_ROUND_NS);
    count_try(waiter, event, goes_on ? SPARE_OP : NEW_OP);
    if (!goes_on)
        open_span(now, SPAN_VRAM, event->start_ns);
    now->span_tries += event->count;
    evidence_add(now, &event->answer, goes_on && has_slept);
    note_try(now, WAITER_QUERIED, event);
    now->flags &= (uint16_t) ~(WAITER_UNREAD | WAITER_ASIDE);
    bool is_aside =
        (event->flags & WAIT_ASIDE) || ((now->flags & WAITER_WATCHES) && !now->by_children);
    now->flags |= (event->flags & WAIT_UNREAD ? WAITER_UNREAD : 0) | (is_aside ? WAITER_ASIDE : 0) |
                  (event->flags & WAIT_MONITOR ? WAITER_WATCHES : 0);
}

static void on_sleep(struct record_waiter *now, const struct wait_event *event)
{
    if (now->state == WAITER_IDLE)
        return;
    struct record_sleeps sleeps = {event->count, event->flags & WAIT_OUTSIDE ? 0 : event->slept_ns};
    now->last_event_ns = event->end_ns;
    if (event->flags & WAIT_MUTED)
        return;
    if (now->tail.count == now->sleeps.count && now->tail.count < larger(now->round_sleeps, 1) &&
        (!now->poll_ns ||
         ns_between(now->last_try_ns, event->end_ns) / MAX_BACK_OFF <= now->poll_ns) &&
        !evidence_of_own_work(now, &event->use)) {
        add_sleeps(&now->tail, sleeps);
        now->tail_end_ns = event->end_ns;
    }
    add_sleeps(&now->sleeps, sleeps);
    if (now->state == WAITER_QUERIED && now->polls && (event->flags & WAIT_MONITOR))
        now->flags |= WAITER_WATCHES;
    now->flags |= now->flags & WAITER_ASKED ? WAITER_ASKED_AND_SLEPT : 0;
}

/* GPU work shows that there was memory. It says nothing of a lock that is busy. */
static bool is_over(const struct record_waiter *now, const struct wait_event *event)
{
    if (event->kind == WAIT_END || is_silent(now, event->start_ns))
        return true;
    return now->state == WAITER_QUERIED
               ? evidence_of_any_work(now, &event->use)
               : now->state != WAITER_BUSY && evidence_of_own_work(now, &event->use);
}

/* A child's attempt continues the script's op. The child counts an op, and any wait in its call. */
static void follow_child(struct waiter *waiter, const struct wait_event *next, uint64_t at_ns)
{
    struct wait_event won = {
        WAIT_WON, WAIT_BY_CHILD | WAIT_COUNTED, at_ns, at_ns, .count = 1, .use = next->use};
    if (is_over(&waiter->now, &won))
        end_op(waiter, &won);
    on_attempt(waiter, &won);
    if (!waits_for_lock(&waiter->now))
        close_span(waiter, at_ns);
}

/* A lock that a child won is gone with that child, unless the thread has adopted it. */
static void limit_wins(struct record_waiter *now, const struct wait_event *event)
{
    now->wins = now->wins < event->holds ? now->wins : event->holds;
}

void waiter_step(struct waiter *waiter, const struct wait_event *event)
{
    struct record_waiter *now = &waiter->now;
    bool resumes = event->flags & WAIT_RESUMES;
    uint64_t child_ns = event->use.children.tries_ns;
    limit_wins(now, event);
    if (now->state != WAITER_IDLE && child_ns > now->last_event_ns && child_ns <= event->end_ns)
        follow_child(waiter, event, child_ns);
    else if (resumes)
        follow_child(waiter, event, event->start_ns);
    if (resumes)
        now->last_event_ns = event->start_ns;
    else
        limit_wins(now, event);

    /* A sleep during which another thread worked still shows that this one polls on. */
    if (event->kind == WAIT_SLEEP && !is_silent(now, event->start_ns))
        on_sleep(now, event);
    if (is_over(now, event))
        end_op(waiter, event);
    if (event->kind == WAIT_WON && resumes) {
        if (waits_for_lock(now) && claims_overlap(&now->claim, &event->claim))
            close_span(waiter, now->last_try_ns);
    } else if (event->kind == WAIT_WON || event->kind == WAIT_LOST) {
        on_attempt(waiter, event);
    } else if (event->kind == WAIT_RELEASE) {
        on_release(waiter, event);
    } else if (event->kind == WAIT_QUERY) {
        on_query(waiter, event);
    }
}
