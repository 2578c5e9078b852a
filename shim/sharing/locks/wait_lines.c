#include "sharing/locks/wait_lines.h"

#include "core/window.h"
#include "stacks/stacks.h"

static bool runs_python(const struct shim_thread *thread)
{
    return thread && thread->python.record;
}

void wait_lines_note(struct wait_lines *lines, struct shim_thread *thread,
                     const struct sharing_event *event, bool was_shown)
{
    if (!runs_python(thread))
        return;
    lines->attempts[1] = lines->attempts[0];
    /* An attempt that is inferred, or that a child reports, was made at some earlier line. */
    bool is_now = !(event->flags & (EVENT_INFERRED | EVENT_BY_CHILD));
    lines->attempts[0].line = !is_now     ? NULL
                              : was_shown ? lines->shown
                                          : python_line_here_warily(thread);
    lines->attempts[0].start_ns = event->start_ns;
}

void wait_lines_count(const struct wait_lines *lines, const struct record_span *span)
{
    if (!runs_python(thread_self) || !window_is_open() ||
        (span->kind == SPAN_VRAM && !span->want.path))
        return;
    struct python_line *line = NULL;
    for (size_t i = 2; i-- > 0;)
        if (lines->attempts[i].start_ns >= span->start_ns &&
            lines->attempts[i].start_ns < span->end_ns)
            line = lines->attempts[i].line;
    stack_count(stack_at_line(thread_self, STACK_LOCK_WAIT, line), 1, 1, 0,
                ns_between(span->start_ns, span->end_ns));
}

void wait_lines_show(struct wait_lines *lines)
{
    lines->shown = runs_python(thread_self) ? python_line_here_warily(thread_self) : NULL;
}
