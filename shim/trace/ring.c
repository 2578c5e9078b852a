/* Each thread's ring of its latest events. */
#include "core/recorder.h"
#include "trace/trace.h"

__attribute__((cold, noinline)) static struct record_trace_ring *
ring_make(struct shim_thread *thread)
{
    if (thread->trace.no_room)
        return NULL;
    struct record_trace_ring *ring = recorder_alloc(sizeof *ring);
    thread->trace.no_room = !ring;
    if (!ring)
        return NULL;
    ring->thread = thread->record->index;
    recorder_publish(ring, RECORD_TRACE_RING, offsetof(struct record_trace_ring, written));
    thread->trace.ring = ring;
    return ring;
}

static struct record_trace_ring *ring_of(struct shim_thread *thread)
{
    return thread->trace.ring ? thread->trace.ring : ring_make(thread);
}

/* Relaxed, like every store to a ring but those that publish: another thread may be reporting. */
#define STORE(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELAXED)

void ring_add(struct shim_thread *thread, enum trace_kind kind, uint32_t name, uint64_t start_ticks,
              uint64_t end_ticks, uint64_t value)
{
    struct record_trace_ring *ring = ring_of(thread);
    if (!ring)
        return;
    uint64_t number = __atomic_load_n(&ring->written, __ATOMIC_RELAXED);
    struct record_trace_event *event = &ring->events[number % TRACE_RING_EVENTS];
    STORE(event->sequence, (uint32_t)number);
    /* Release: a reader sees the new `sequence` before it sees any other field change. */
    __atomic_store_n(&event->start_ticks, start_ticks, __ATOMIC_RELEASE);
    __atomic_store_n(&event->end_ticks, end_ticks, __ATOMIC_RELEASE);
    __atomic_store_n(&event->value, value, __ATOMIC_RELEASE);
    __atomic_store_n(&event->name, name, __ATOMIC_RELEASE);
    __atomic_store_n(&event->tid, thread->record->tid, __ATOMIC_RELEASE);
    __atomic_store_n(&event->kind, kind, __ATOMIC_RELEASE);
    /* Release: the event is whole before it is counted. */
    __atomic_store_n(&ring->written, number + 1, __ATOMIC_RELEASE);
}

void ring_open_region(struct shim_thread *thread, uint32_t name, uint64_t ticks)
{
    struct record_trace_ring *ring = ring_of(thread);
    if (!ring)
        return;
    if (ring->depth < TRACE_OPEN_REGIONS) {
        STORE(ring->open[ring->depth].start_ticks, ticks);
        STORE(ring->open[ring->depth].name, name);
    }
    /* Release: the region is described before it is counted. */
    __atomic_store_n(&ring->depth, ring->depth + 1, __ATOMIC_RELEASE);
}

void ring_close_region(struct shim_thread *thread, uint32_t name, uint64_t start_ticks,
                       uint64_t end_ticks)
{
    struct record_trace_ring *ring = thread->trace.ring;
    if (ring && ring->depth > 0)
        STORE(ring->depth, ring->depth - 1);
    ring_add(thread, TRACE_REGION, name, start_ticks, end_ticks, 0);
}
