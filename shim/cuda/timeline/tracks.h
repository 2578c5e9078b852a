/* What the files behind lanes.h share. A track is a lane, with its marks and its device. */
#ifndef SHIM_CUDA_TIMELINE_TRACKS_H
#define SHIM_CUDA_TIMELINE_TRACKS_H

#include "cuda/driver/queues.h"
#include "cuda/timeline/activity.h"
#include "cuda/timeline/lanes.h"
#include "record/trace.h"

struct kept {
    struct kept *next;
    struct step step;
};

struct lane_track {
    struct activity *activity;
    unsigned queue;
    struct mark *previous;
    struct kept *oldest; /* a mark that could not be read, and the steps behind it */
    struct kept *newest;
    double unready_ns;
    double busy_from_ns; /* 0, or when it was recorded if it may be waiting for nothing */
    bool is_pending;     /* that mark has not completed */
    bool has_dropped;    /* its latest step found no room to be kept */
    /* The device's idle time at the lane's latest work and mark. */
    double idle_at_work_ns;
    double idle_at_mark_ns;
    uint64_t order; /* when it last took a place among the streams that the legacy one orders */
    struct lane lane;
};

struct all_lanes {
    struct model model;
    struct lane_track *tracks[CUDA_QUEUES];
    /* A bit for each queue. */
    uint64_t used;
    uint64_t running; /* it may be busy beyond its device's reached_ns */
    uint64_t waiting;
    uint64_t unmarked;
    struct activity *activities;
    struct kept *spare;
    uint32_t kept_made;
    double since_ns;
    double crowded_until_ns;
    uint64_t order;
    const struct lane_track *last_ordered;
};

extern struct all_lanes lanes __attribute__((visibility("hidden")));

#define EACH_TRACK(track, queues)                                                                  \
    for (uint64_t rest_ = (queues); rest_ && ((track) = lanes.tracks[__builtin_ctzll(rest_)]);     \
         rest_ &= rest_ - 1)

static inline uint64_t bit_of(const struct lane_track *track)
{
    return UINT64_C(1) << track->queue;
}

static inline double finish_of(const struct round *round, const struct lane_track *track)
{
    return track->is_pending && track->activity->time.reached_ns >= track->busy_from_ns
               ? round->now_ns
               : track->lane.course.finish_ns;
}

static inline double net_idle_ns(const struct activity *activity)
{
    return activity->time.idle_ns - activity->time.refunded_ns;
}

static inline bool is_empty(const struct lane_track *track)
{
    return track->lane.is_empty && !track->oldest;
}

/* NULL if there is no room. */
struct lane_track *track_for(const struct step *step);

/* Gives the lane the step, now or when its earlier marks have been read. */
void track_hand(const struct round *round, struct lane_track *track, const struct step *step);

/* Goes on with the steps that were kept. */
void track_resume(const struct round *round, struct lane_track *track);

/* Adds an event to the trace, if there is one. */
void track_show(const struct round *round, const struct lane_track *track, enum trace_kind kind,
                uint32_t name, double start_ns, double end_ns, uint32_t submissions);

/* Until when the device is busy with its lanes other than `but`, which may be NULL. */
double busy_until(const struct round *round, const struct activity *activity,
                  const struct lane_track *but);

#endif
