/* What the files behind lane.h share: a course's corrections, and the end of a trial. */
#ifndef SHIM_CUDA_TIMELINE_COURSE_H
#define SHIM_CUDA_TIMELINE_COURSE_H

#include "cuda/timeline/lane.h"

enum {
    RESOLUTION_NS = 500, /* of cuEventElapsedTime, by NVIDIA's manual */
    /* A mark that completes later than this after it was recorded has waited for something. */
    LAG_NS = 2000,
    /* More than a call or a wake-up varies by, unless the thread is preempted. */
    LATE_NS = 20000,
    /* A thread that slept is often this late, even on a quiet host. */
    SLOW_WAKE_NS = 100000,
};

static inline bool sees_idle(const struct model *model)
{
    return model->idle != IDLE_IS_LEFT_OUT;
}

/* Whether the stretch's residual is the time of its members. */
static inline bool is_measurable(const struct lane *lane)
{
    return !lane->stretch.is_barred && !lane->stretch.has_loss;
}

/* The variance of a term that is met by a chance of 1 / (weight + 1), and counts `weight` times. */
static inline double term_variance(double weight, double ns)
{
    return weight * (weight + 1) * ns * ns;
}

/* A mark has found work `ns` later than forecast. */
static inline void note_residual(struct model *model, double ns)
{
    model->longest_residual_ns = later_of(ns, model->longest_residual_ns * (1023.0 / 1024));
    model->usual_residual_ns +=
        (earlier_of(later_of(ns, -ns), SLOW_WAKE_NS) - model->usual_residual_ns) / 32;
}

/* What may be wrong with the time of work that found its queue empty. */
double allowance_ns(const struct step *step, double ns);

/* Moves the course's finish, and returns by how much. */
double course_correct(const struct lane *lane, struct course *course, double finish_ns);

/* The model has the queue idle for `ns`. Untimed work before that may have filled it. */
static inline void slack_add(const struct model *model, struct lane *lane, double ns)
{
    if (ns <= 0 || !lane->course.is_unsure || !sees_idle(model))
        return;
    lane->stretch.slack_ns += ns;
    if (lane->members.count)
        lane->members.latest->placed.loose++;
}

/* The members may have run for `ns` more than was measured. Only a forecast could say otherwise. */
static inline void doubt_blind(struct model *model, const struct lane *lane, double ns)
{
    if (lane->members.has_blind)
        model->stretches->mixed.doubt_ns += later_of(ns, 0);
}

/* The queue was found busy, `ns` later than forecast. */
static inline void note_busy(const struct lane *lane, double ns, struct findings *findings)
{
    if (lane->stretch.ends_in_barrier)
        findings->maybe_busy_ns = later_of(ns, 0);
    else
        findings->was_busy = true;
}

/* Something has come between timed work and its second mark, so it counts as untimed. */
void timed_give_up(struct model *model, struct lane *lane, struct findings *findings);

/* Nothing more will be learned of the members, or of the trial. */
void members_end(struct model *model, struct lane *lane, struct findings *findings);

/* The work of a blocking copy, which needs no event: the call returns when the copy ends. */
void lane_copy(struct model *model, struct lane *lane, const struct step *step,
               struct findings *findings);

#endif
