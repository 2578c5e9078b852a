#include "python/autograd.h"

#include <sys/prctl.h>

#include "base/python/frames.h"
#include "core/sys.h"
#include "python/gate.h"

bool autograd_runs_on(struct shim_thread *thread)
{
    static const char prefix[] = "pt_autograd";
    if (thread->python.role == ROLE_UNKNOWN) {
        char name[16] = "";
        sys_call(SYS_prctl, PR_GET_NAME, (long)name, 0, 0);
        thread->python.role =
            strncmp(name, prefix, sizeof prefix - 1) == 0 ? ROLE_AUTOGRAD : ROLE_ORDINARY;
    }
    return thread->python.role == ROLE_AUTOGRAD;
}

bool autograd_is_called_by(const struct python_view *view, struct python_state state)
{
    struct python_walk walk = python_walk_start(view, state);
    struct python_frame frame;
    char name[32];
    return python_walk_next(&walk, &frame) &&
           python_text(view, python_word_at(view, frame.code + view->layout->code_name), name,
                       sizeof name) &&
           strcmp(name, "_engine_run_backward") == 0;
}

/* Relaxed: a walk rejects a torn pair. */
static struct python_state state_shown_by(const struct shim_thread *thread)
{
    const struct record_python_thread *record =
        __atomic_load_n(&thread->python.record, __ATOMIC_ACQUIRE);
    if (!record)
        return (struct python_state){0};
    return (struct python_state){__atomic_load_n(&record->state.address, __ATOMIC_RELAXED),
                                 __atomic_load_n(&record->state.ident, __ATOMIC_RELAXED)};
}

size_t autograd_callers(const struct python_view *view, const struct shim_thread *thread,
                        struct python_state *callers)
{
    struct python_state main_state = python_main_state();
    size_t count = 0;
    if (autograd_is_called_by(view, main_state))
        callers[count++] = main_state;
    for (const struct shim_thread *other = thread_list(); other; other = other->next) {
        struct python_state state = state_shown_by(other);
        if (other == thread || state.address == main_state.address ||
            !autograd_is_called_by(view, state))
            continue;
        if (count == AUTOGRAD_MOST_CALLERS)
            return 0;
        callers[count++] = state;
    }
    return count;
}
