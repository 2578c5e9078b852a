/* The Python lines at which a thread waits for GPU locks, or for memory under one. */
#ifndef SHIM_SHARING_LOCKS_WAIT_LINES_H
#define SHIM_SHARING_LOCKS_WAIT_LINES_H

#include "sharing/infer/event.h"

struct shim_thread;

/*
 * The latest two attempts that were part of a wait, the newest first. Two, since a wait that was
 * given up is closed only by the thread's next attempt, which may come from another line.
 */
struct wait_lines {
    struct {
        struct python_line *line;
        uint64_t start_ns;
    } attempts[2];
    struct python_line *shown;
};

/*
 * For such an attempt, before inference sees it. `thread` is the caller's buffer, or NULL. If the
 * attempt `was_shown`, its line is known already.
 */
void wait_lines_note(struct wait_lines *lines, struct shim_thread *thread,
                     const struct sharing_event *event, bool was_shown);

/* Counts a wait at its call site. */
void wait_lines_count(const struct wait_lines *lines, const struct record_span *span);

/* Before a call that may block for good, so that the record shows where. */
void wait_lines_show(struct wait_lines *lines);

#endif
