#include "core/looks.h"

#include <stdatomic.h>
#include <time.h>

#include "core/record_file.h"
#include "core/recorder.h"
#include "core/settings.h"
#include "core/sys.h"

/* A look that outlasts these naps is blocked or was abandoned, and so writes nothing. */
enum { NAP_NS = 100000, MAX_NAPS = 2000 };

bool looks_over;
__thread unsigned look_depth __attribute__((tls_model("initial-exec")));

/* Sequentially consistent: of a thread that begins a look and a mover, one sees the other. */
static atomic_int looking; /* threads that are in a look */
static atomic_int mover;   /* the tid of the thread that gives or takes the file; or 0 */
static atomic_int waiters;
static atomic_bool wants_file;

bool looks_leave_no_file(void)
{
    return setting(OPTION_DIR)->text && !setting(OPTION_RUN_ID)->text;
}

bool looks_want_file(void)
{
    return wants_file || !looks_leave_no_file();
}

/* A hook may run before the settings can be read. Nothing is recorded then. */
static bool is_needless(void)
{
    if (!shim_enabled())
        return true;
    if (!looks_leave_no_file())
        __atomic_store_n(&looks_over, true, __ATOMIC_RELEASE);
    return looks_are_over();
}

static void nap(void)
{
    sys_call(SYS_nanosleep, (long)&(struct timespec){.tv_nsec = NAP_NS}, 0, 0, 0);
}

/* The mover has signals blocked and passes no cancellation point. A raw fork has lost it. */
static void step_in(void)
{
    for (looking++; mover && mover != sys_gettid() && recorder_is_ours(); looking++) {
        looking--;
        nap();
    }
}

void look_enter(void)
{
    if ((look_depth || !is_needless()) && look_depth++ == 0)
        step_in();
}

void look_leave(void)
{
    if (--look_depth == 0)
        looking--;
}

static void move(bool keeps)
{
    const struct record_header *header = recorder_header();
    bool wants =
        keeps || (waiters > 0 && header && !__atomic_load_n(&header->end, __ATOMIC_RELAXED));
    if (wants != wants_file) {
        for (int naps = 0; looking > 0 && naps < MAX_NAPS; naps++)
            nap();
        wants_file = wants;
        if (!wants) {
            record_file_take_away();
        } else if (recorder_open()) {
            size_t count;
            const struct record_segment *const *segments = recorder_segments(&count);
            record_file_give(segments, count);
        }
    }
    if (keeps)
        __atomic_store_n(&looks_over, true, __ATOMIC_RELEASE);
}

static void settle(bool keeps)
{
    if (is_needless() || mover == sys_gettid() || !recorder_is_ours())
        return;
    uint64_t mask = sys_block_signals(UINT64_MAX);
    looking -= look_depth > 0;
    for (int none = 0; !atomic_compare_exchange_strong(&mover, &none, sys_gettid()); none = 0)
        nap();
    if (!looks_are_over())
        move(keeps);
    looking += look_depth > 0;
    mover = 0;
    sys_restore_signals(mask);
}

void looks_end(void)
{
    settle(true);
}

void looks_count_waiters(int change)
{
    waiters += change;
    settle(false);
}

void looks_finish(bool has_failed)
{
    settle(has_failed && waiters > 0);
}

/* Nothing is written needlessly, so that the page stays shared with the parent. */
void looks_after_fork(void)
{
    if (looks_leave_no_file() && (wants_file || looking || mover || waiters)) {
        looks_over = false;
        wants_file = false;
        looking = 0;
        mover = 0;
        waiters = 0;
        look_depth = 0;
    }
}
