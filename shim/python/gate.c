#include "python/gate.h"

#include <stdatomic.h>

#include "core/clock.h"
#include "core/recorder.h"
#include "core/symbols.h"
#include "core/sys.h"
#include "python/witness.h"

/*
 * All sequentially consistent: a walker counts itself and then reads `is_open`, and the closer does
 * the reverse, so that one of them sees the other.
 */
static struct {
    atomic_uint walkers;
    atomic_bool is_open;
    atomic_bool is_armed; /* once for each process, or shutdown might reopen what it has closed */
    atomic_bool is_refuted;
    _Atomic uint64_t main_address, main_ident;
    struct record_python *_Atomic record;
} gate;

bool python_gate_enter(void)
{
    if (!atomic_load_explicit(&gate.is_open, memory_order_relaxed))
        return false;
    gate.walkers++;
    if (gate.is_open)
        return true;
    gate.walkers--;
    return false;
}

void python_gate_leave(void)
{
    gate.walkers--;
}

/* A walk takes a microsecond. One that lasts may be under a signal handler that never returns. */
static void close_gate(void)
{
    const uint64_t patience_ns = UINT64_C(5000000000);
    gate.is_open = false;
    for (uint64_t start_ns = clock_now_ns();
         gate.walkers && clock_now_ns() - start_ns < patience_ns;)
        sys_call(SYS_nanosleep, (long)&(struct timespec){.tv_nsec = 20000}, 0, 0, 0);
}

struct python_state python_main_state(void)
{
    return (struct python_state){gate.main_address, gate.main_ident};
}

static void tell_record(void)
{
    struct record_python *record = gate.record;
    if (!record)
        return;
    __atomic_store_n(&record->main.ident, gate.main_ident, __ATOMIC_RELAXED);
    __atomic_store_n(&record->main.address, gate.main_address, __ATOMIC_RELAXED);
    if (gate.is_refuted)
        __atomic_store_n(&record->is_refuted, 1, __ATOMIC_RELAXED);
}

static void note_main_thread(const struct python_interpreter *interpreter)
{
    struct python_state state = python_own_state(interpreter);
    gate.main_ident = state.ident;
    gate.main_address = state.address;
}

void python_gate_record(const struct python_interpreter *interpreter)
{
    struct record_python *record = recorder_alloc(sizeof *record);
    if (!record)
        return;
    if (sys_gettid() == sys_getpid())
        note_main_thread(interpreter);
    record->layout = interpreter->layout;
    recorder_publish(record, RECORD_PYTHON, 0);
    gate.record = record;
    tell_record();
}

/* The pending call: on the main thread, with the interpreter's lock. */
static int open_gate(void *unused)
{
    (void)unused;
    const struct python_interpreter *interpreter = python_interpreter();
    enum testimony testimony = python_witness(interpreter);
    note_main_thread(interpreter);
    gate.is_refuted = testimony == TESTIMONY_DENIES;
    tell_record();
    if (testimony == TESTIMONY_TOO_EARLY)
        gate.is_armed = false;
    if (testimony != TESTIMONY_CONFIRMS)
        return 0;
    gate.is_open = true;
    return python_call_at_exit(close_gate) ? 0 : -1;
}

void python_gate_arm(const struct python_interpreter *interpreter)
{
    if (atomic_load_explicit(&gate.is_armed, memory_order_relaxed) ||
        !python_own_state(interpreter).address)
        return;
    int (*holds_lock)(void) = symbols_first("PyGILState_Check");
    int (*add_call)(int (*)(void *), void *) = symbols_first("Py_AddPendingCall");
    if (!holds_lock || !add_call || (sys_gettid() != sys_getpid() && !holds_lock()))
        return;
    /* After shutdown, every thread is told that it holds the lock. So this must come second. */
    if (!interpreter->is_running())
        return;
    if (!atomic_exchange(&gate.is_armed, true) && add_call(open_gate, NULL) != 0)
        gate.is_armed = false;
}

/* multiprocessing clears a child's atexit callbacks, so a child may have to open the gate anew. */
void python_gate_after_fork(void)
{
    if (!gate.record && !gate.is_armed)
        return;
    gate.walkers = 0;
    gate.record = NULL;
    gate.is_armed = gate.is_refuted;
    note_main_thread(python_interpreter());
}
