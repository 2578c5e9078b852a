#include "cuda/timeline/order.h"

#include "cuda/driver/connections.h"

void wait_for(const struct round *round, struct lane_track *track, uint64_t sources,
              bool is_for_all)
{
    struct step barrier = {.kind = STEP_BARRIER};
    bool is_needed = false;
    const struct lane_track *source;
    EACH_TRACK (source, sources & lanes.used & ~bit_of(track)) {
        is_needed |= !is_empty(source);
        if (!is_empty(source) && source->activity != track->activity)
            barrier.flags = STEP_IS_OPAQUE;
        if (is_for_all && !source->oldest && source->activity == track->activity)
            barrier.until_ns = later_of(barrier.until_ns, source->lane.course.finish_ns);
    }
    if (is_needed)
        track_hand(round, track, &barrier);
}

uint64_t ordered_before(const struct lane_track *track)
{
    uint64_t queues = 0;
    const struct lane_track *other;
    EACH_TRACK (other, queue_order(track->queue) == ORDER_NONE ? 0 : lanes.used) {
        if (other->order > track->order &&
            queue_context(other->queue) == queue_context(track->queue) &&
            (queue_order(track->queue) == ORDER_LEGACY ||
             queue_order(other->queue) == ORDER_LEGACY))
            queues |= bit_of(other);
    }
    return queues;
}

void take_place(const struct round *round, struct lane_track *track)
{
    if (lanes.last_ordered == track || queue_order(track->queue) == ORDER_NONE)
        return;
    wait_for(round, track, ordered_before(track), true);
    track->order = ++lanes.order;
    lanes.last_ordered = track;
}

bool is_alone(const struct lane_track *track)
{
    const struct lane_track *other;
    EACH_TRACK (other, lanes.used & ~bit_of(track)) {
        if (other->activity == track->activity && !is_empty(other))
            return false;
    }
    return true;
}

bool is_crowded(const struct round *round, const struct lane_track *track, double now_ns)
{
    enum { CROWDED_FOR_NS = 1000 * 1000 * 1000 };
    unsigned busy = 1, most = lanes.running == bit_of(track) ? CUDA_QUEUES : connections_count();
    const struct lane_track *other;
    if (most < CUDA_QUEUES && (unsigned)__builtin_popcountll(lanes.running) >= most) {
        EACH_TRACK (other, lanes.running & ~bit_of(track)) {
            busy += other->activity == track->activity && finish_of(round, other) > now_ns;
        }
    }
    if (busy > most)
        lanes.crowded_until_ns = now_ns + CROWDED_FOR_NS;
    return now_ns < lanes.crowded_until_ns;
}

bool has_mark_ahead(const struct lane_track *track, double now_ns)
{
    const struct lane_track *other;
    EACH_TRACK (other, lanes.used & ~bit_of(track)) {
        if (other->activity == track->activity &&
            (other->oldest || other->lane.alignment.mark_ns > now_ns))
            return true;
    }
    return false;
}
