/* Each tally's share of the timeline: its samples, its forecast, and what stretches add. Pure. */
#ifndef SHIM_CUDA_TIMELINE_SHARES_H
#define SHIM_CUDA_TIMELINE_SHARES_H

#include "cuda/timeline/step.h"
#include "record/activity.h"

enum { MAX_MEMBERS = 256 };

/* The tallies that have untimed launches in a stretch. */
struct members {
    uint32_t count; /* may pass MAX_MEMBERS; a run of launches of one tally counts once */
    uint32_t launches;
    bool has_blind;
    struct record_cuda_tally *latest;
    double forecast_ns;
    double variance; /* of that sum */
    struct record_cuda_tally *tallies[MAX_MEMBERS];
};

static inline void members_clear(struct members *members)
{
    members->count = members->launches = 0;
    members->has_blind = false;
    members->forecast_ns = members->variance = 0;
}

static inline bool members_are_only(const struct members *members,
                                    const struct record_cuda_tally *tally)
{
    return members->count == 0 || (members->count == 1 && members->tallies[0] == tally);
}

/* Whether all are launches of one tally, which had a forecast. */
static inline bool members_are_sole(const struct members *members)
{
    return members->count == 1 && !members->has_blind;
}

static inline struct record_cuda_tally *members_sole(const struct members *members)
{
    return members_are_sole(members) ? members->tallies[0] : NULL;
}

/* Adds a term to an estimate. */
static inline void estimate_add(struct record_estimate *estimate, double ns, double variance)
{
    estimate->ns += ns;
    estimate->variance += variance;
    estimate->squared_variances += variance * variance;
}

static inline bool forecast_is_known(const struct record_cuda_tally *tally)
{
    return tally->forecast.samples > 0;
}

/* The median of the latest few samples: it follows a phase or a trend, but no single outlier. */
static inline double forecast_ns(const struct record_cuda_tally *tally)
{
    const float *ns = tally->forecast.recent_ns;
    double low = later_of(earlier_of(ns[0], ns[1]), earlier_of(ns[2], ns[3]));
    double high = earlier_of(later_of(ns[0], ns[1]), later_of(ns[2], ns[3]));
    return (low + high) / 2;
}

/* Updates the forecast. */
void share_learn(struct record_cuda_tally *tally, double ns);

void share_sample(struct record_cuda_tally *tally, double ns, double weight);

/* An untimed launch, which is expected to take `ns`. */
static inline void share_place(struct record_cuda_stretches *stretches, struct members *members,
                               struct record_cuda_tally *tally, double ns)
{
    if (forecast_is_known(tally)) {
        tally->placed.forecast++;
        tally->placed.own.ns += ns;
    } else {
        tally->placed.blind += tally->placed.blind < UINT32_MAX;
        stretches->mixed.ns += ns;
        members->has_blind = true;
    }
    members->launches++;
    members->latest = tally;
    members->forecast_ns += ns;
    members->variance += tally->forecast.variance;
    if (members->count >= MAX_MEMBERS)
        members->count = MAX_MEMBERS + 1;
    else if (members->count == 0 || members->tallies[members->count - 1] != tally)
        members->tallies[members->count++] = tally;
}

/* Whether the members' own variation cannot explain that they took `ns` longer than forecast. */
bool members_are_surprised(const struct members *members, double ns);

/* Their stretch has ended. */
void share_close(struct members *members);

/* The members may have taken `ns` longer than forecast, or not. */
void share_doubt(struct record_cuda_stretches *stretches, const struct members *members, double ns,
                 uint32_t *surprises);

/* The members took `ns` longer than forecast. `surprises` numbers the surprises. */
void share_residual(struct record_cuda_stretches *stretches, const struct members *members,
                    double ns, double variance, uint32_t *surprises);

#endif
