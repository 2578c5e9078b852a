#include "trace/memory.h"

#include <string.h>

#include "core/missed.h"
#include "core/recorder.h"
#include "trace/levels.h"
#include "trace/trace.h"

struct device_history {
    struct record_memory_history *record;
    bool busy; /* a thread is writing the steps */
};

static struct device_history histories[MAX_DEVICES];

/* Relaxed: `busy` orders the writers, and a reader is content with either value. */
static void step_set(struct record_memory_step *step, uint64_t peak, uint64_t last)
{
    __atomic_store_n(&step->peak, peak, __ATOMIC_RELAXED);
    __atomic_store_n(&step->last, last, __ATOMIC_RELAXED);
}

static void double_the_steps(struct record_memory_history *history)
{
    for (size_t i = 0; i < MEMORY_HISTORY_STEPS / 2; i++) {
        struct record_memory_step early = history->steps[2 * i], late = history->steps[2 * i + 1];
        step_set(&history->steps[i], early.peak > late.peak ? early.peak : late.peak,
                 late.last ? late.last : early.last);
    }
    for (size_t i = MEMORY_HISTORY_STEPS / 2; i < MEMORY_HISTORY_STEPS; i++)
        step_set(&history->steps[i], 0, 0);
    __atomic_store_n(&history->shift, history->shift + 1, __ATOMIC_RELAXED);
}

static void history_add(struct record_memory_history *history, uint64_t live_bytes, uint64_t ticks)
{
    uint64_t age_ticks = ticks > history->origin_ticks ? ticks - history->origin_ticks : 0;
    while (age_ticks >> history->shift >= MEMORY_HISTORY_STEPS)
        double_the_steps(history);
    struct record_memory_step *step = &history->steps[age_ticks >> history->shift];
    uint64_t level = live_bytes + 1;
    step_set(step, level > step->peak ? level : step->peak, level);
}

__attribute__((cold)) static struct record_memory_history *history_make(uint32_t device,
                                                                        uint64_t ticks)
{
    struct record_memory_history *history = recorder_alloc(sizeof *history);
    if (!history)
        return NULL;
    history->device = device;
    history->shift = MEMORY_HISTORY_FIRST_SHIFT;
    history->origin_ticks = ticks;
    recorder_publish(history, RECORD_MEMORY_HISTORY, 0);
    return history;
}

void trace_memory(struct shim_thread *thread, uint32_t device, uint64_t live_bytes, uint64_t ticks)
{
    trace_span(thread, TRACE_MEMORY, device, ticks, ticks, live_bytes);
    if (device >= MAX_DEVICES) {
        missed_add(RECORD_MISSED_DETAIL, "changes of memory left out of its history", 1);
        return;
    }
    struct device_history *slot = &histories[device];
    /*
     * Acquire and release: each writer sees the steps as the last one left them. A thread that
     * finds them busy does not wait, and updates only `latest_bytes`.
     */
    bool is_writer = !__atomic_test_and_set(&slot->busy, __ATOMIC_ACQUIRE);
    if (is_writer && !slot->record)
        __atomic_store_n(&slot->record, history_make(device, ticks), __ATOMIC_RELEASE);
    struct record_memory_history *history = __atomic_load_n(&slot->record, __ATOMIC_ACQUIRE);
    if (history)
        __atomic_store_n(&history->latest_bytes, live_bytes, __ATOMIC_RELAXED);
    if (!is_writer)
        return;
    if (history)
        history_add(history, live_bytes, ticks);
    __atomic_clear(&slot->busy, __ATOMIC_RELEASE);
}

void memory_history_after_fork(void)
{
    memset(histories, 0, sizeof histories);
    levels_after_fork();
}
