/*
 * The state machine of docs/waits.md, which turns one thread's tries and sleeps into ops, polls and
 * waits. The shim runs it as things happen. The collector runs it on from the state in a record,
 * for what was going on when that was read. Pure: it reads no clock, and calls only its sink.
 */
#ifndef BASE_WAITS_WAITER_H
#define BASE_WAITS_WAITER_H

#include "base/waits/evidence.h"

struct waiter_sink {
    /* `change` is negative when ops that were counted apart turn out to be one. */
    void (*ops)(void *context, int64_t change);
    void (*polls)(void *context, struct record_sleeps polls);
    /* A wait that has ended. It is not `is_new` if it continues one that a script has counted. */
    void (*wait)(void *context, void *lock, const struct record_span *span, bool is_new);
    /* An op that has not succeeded, as a SPAN_ABANDONED kind. */
    void (*unfinished)(void *context, const struct record_span *op);
    /* For polling that may have been a wait: whether to report it as one. */
    bool (*believes)(void *context, enum poll_verdict verdict);
};

/* Set `sink` and `context`; all else starts as zeroes. */
struct waiter {
    const struct waiter_sink *sink;
    void *context;
    void *lock; /* that of `now.claim` */
    struct record_waiter now;
};

void waiter_step(struct waiter *waiter, const struct wait_event *event);

/* Drops the op in progress, which another process carries on. */
void waiter_forget(struct waiter *waiter);

#endif
