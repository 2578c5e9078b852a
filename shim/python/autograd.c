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

/*
 * The interpreter's list has every thread, even one that has made no driver call. It is read both
 * ways from a known member. A thread that ends meanwhile breaks it, which the link back shows.
 */
size_t autograd_callers(const struct python_view *view, struct python_state own,
                        struct python_state *callers)
{
    enum { MOST_THREADS = 1024 };
    struct python_state known = own.address ? own : python_main_state();
    size_t count = 0, threads = 0;
    if (!own.address && autograd_is_called_by(view, known))
        callers[count++] = known;
    for (size_t way = 0; way < 2; way++) {
        uint64_t links[2]; /* with which every version's PyThreadState begins */
        if (!peek_read(view->peek, known.address, links, sizeof links))
            return 0;
        for (uint64_t last = known.address, next; (next = links[way]); last = next) {
            if (++threads > MOST_THREADS || count == AUTOGRAD_MOST_CALLERS ||
                !peek_read(view->peek, next, links, sizeof links) || links[!way] != last)
                return 0;
            callers[count] = (struct python_state){
                next, python_word_at(view, next + view->layout->thread_ident)};
            count += autograd_is_called_by(view, callers[count]);
        }
    }
    return count;
}
