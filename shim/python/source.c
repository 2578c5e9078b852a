/* Gives the record and each thread their Python entries, in a process that has an interpreter. */
#include "core/record_file.h"
#include "core/recorder.h"
#include "core/settings.h"
#include "core/sources.h"
#include "python/gate.h"
#include "python/lines.h"
#include "python/whereabouts.h"
#include "record/python_outside.h"

static void reserve_room_for_command(void)
{
    struct record_python_outside *outside = recorder_alloc(sizeof *outside);
    if (!outside)
        return;
    outside->mark =
        (struct record_outside_mark){(uintptr_t)&outside->mark, recorder_header()->clock.origin_ns};
    outside->wants_samples = setting(OPTION_DEVICE_TIME)->number != DEVICE_TIME_OFF;
    recorder_publish(outside, RECORD_PYTHON_OUTSIDE, 0);
}

static void record_opened(void)
{
    const struct python_interpreter *interpreter = python_interpreter();
    if (interpreter)
        python_gate_record(interpreter);
    if (interpreter && record_file_exists())
        reserve_room_for_command();
}

static void thread_begins(struct shim_thread *thread)
{
    struct record_python_thread *record = thread->python.record;
    if (!python_interpreter())
        return;
    if (!record) {
        if (!(record = recorder_alloc(sizeof *record)))
            return;
        record->thread = thread->record->index;
        recorder_publish(record, RECORD_PYTHON_THREAD, 0);
        thread->python.record = record;
    }
    thread->python.role = ROLE_UNKNOWN;
    python_show_state(thread);
}

static void thread_ends(struct shim_thread *thread)
{
    struct record_python_thread *record = thread->python.record;
    if (!record)
        return;
    __atomic_store_n(&record->state.address, 0, __ATOMIC_RELAXED);
    record->line = record->is_waiting = 0;
    record->waits.gpu_calls = 0;
}

static void after_fork(void)
{
    python_gate_after_fork();
    python_lines_after_fork();
    whereabouts_after_fork();
}

const struct source python_source = {.record_opened = record_opened,
                                     .thread_begins = thread_begins,
                                     .thread_ends = thread_ends,
                                     .after_fork = after_fork};
