/* A device's busy and idle time: the union of its lanes, and the gaps in it by their call sites. */
#ifndef SHIM_CUDA_TIMELINE_ACTIVITY_H
#define SHIM_CUDA_TIMELINE_ACTIVITY_H

#include "core/hash_table.h"
#include "cuda/timeline/lane.h"

struct activity {
    struct activity *next;
    struct record_cuda_activity *record;
    struct curve *curve; /* NULL if there was no room */
    struct hash_table gaps;
    struct record_cuda_gap *nameless_gaps[GAP_CAUSES][TALLY_KINDS];

    struct activity_time {
        bool has_begun;
        double first_ns;
        double reached_ns;  /* all before it is accounted for */
        double excluded_ns; /* gaps while the window was closed */
        double idle_ns;
        double refunded_ns; /* idle time that a later mark disproved */
        struct record_estimate hidden;
        double disturbed_ns;
        double collective_ns;
        struct record_slack slack;

        /* The host's latest submission or wait. */
        double called_ns;
        uint32_t stack;
        struct pause_parts parts;
        bool has_synced;

        double closed_ns;  /* how long the window has been closed since then */
        double own_end_ns; /* the end of the work from before it closed */

        double drawn_until_ns; /* the curve has all work before it, */
        double drawn_ns;       /* which is so much */
    } time;
};

/* Before a replay: `now_ns` on the timeline is `now_ticks`. */
void activities_align(uint64_t now_ticks, double now_ns);
void activities_after_fork(void);

/* NULL if there is no room. */
struct activity *activity_new(int32_t ordinal);

/* The host has waited for the device. */
void activity_sync(struct activity *activity, const struct step *step);

/* Work arrives at a device that is busy until `busy_ns`. Returns the gap that it ends, or 0. */
double activity_submit(struct activity *activity, const struct step *step, double busy_ns,
                       enum gap_cause *cause);

/* The same for the rest of a run of quick launches, whose last call ended at `end_ns`. */
void activity_launches(struct activity *activity, const struct short_gaps gaps[TALLY_KINDS],
                       double end_ns);

/* `share` is the part of the lane's idle time in which the other lanes were idle too. */
void activity_learn(struct activity *activity, const struct findings *findings, double share);

/* Idle time since `since_ns` has proved to be busy. */
void activity_refund(struct activity *activity, double since_ns, double ns);

/* Updates the record, for work that lasts until `end_ns`. */
void activity_store(struct activity *activity, double end_ns);

#endif
