/*
 * A lane is the model of one queue. It replays the queue's steps in order: work starts when it
 * arrives or when the work before it ends, and lasts as forecast. Each mark and wait then corrects
 * the model, and what they find is the stretch's residual. Pure.
 *
 * A launch that runs long while the queue has slack is seen by no mark. So after each sample a
 * trial runs the model a second time, as if that launch had not been timed. What the trial fails to
 * find, times the launches that the sample stands for, makes the total unbiased.
 */
#ifndef SHIM_CUDA_TIMELINE_LANE_H
#define SHIM_CUDA_TIMELINE_LANE_H

#include "cuda/timeline/alignment.h"
#include "cuda/timeline/shares.h"

/* What an event may change in the time of work that finds its queue empty. Assumed. */
enum { DISTURBANCE_NS = 2000 };

/* What all lanes share. */
struct model {
    struct record_cuda_stretches *stretches;
    uint32_t surprises;
    double first_ns; /* of the process's first step */
    /* Whether the time between events includes the queue's idle time, as it does on a GPU. */
    enum { IDLE_PRESUMED, IDLE_IS_LEFT_OUT, IDLE_IS_SEEN } idle;
    /* How long after the work's end a wait returns. */
    uint32_t other_checks; /* of the same wait: they are drawn together, and so err together */
    uint64_t wakes;
    double wake_ns;
    double longest_wake_ns;
    /* By how much marks have of late found work to differ from its forecast. */
    double usual_residual_ns;
    double longest_residual_ns;
};

/* One run of the model. */
struct course {
    double finish_ns; /* when the queue runs dry */
    double moved_ns;  /* by marks and waits, since the latest mark */
    double found_ns;  /* the part of that which went to the members */
    bool is_unsure;   /* finish_ns rests on forecasts */
};

struct lane {
    struct course course;
    struct alignment alignment;
    double arrival_ns; /* of the latest work or barrier */
    double guess_ns;   /* for work that has no forecast */
    bool is_empty;     /* for certain */

    struct stretch {
        bool began_empty;
        bool is_barred; /* it may hold time that is not the work's */
        bool is_opaque;
        bool may_be_free;     /* of barriers, after all */
        bool ends_in_barrier; /* so a late end says nothing of its work */
        bool has_loss;
        uint32_t submissions;
        double held_ns; /* a barrier held its first mark until then */
        double modelled_ns;
        double slack_ns;
        double unmeasured_ns; /* doubt that lasts until a mark ends it */
        double run_start_ns;  /* of the work since the queue last ran dry */
        uint32_t run_submissions;
    } stretch;

    struct step timed; /* its tally is NULL unless the stretch holds just this timed work */
    struct rerun {
        struct record_cuda_tally *tally; /* NULL while there is none */
        struct course course;
        double weight;
        double
            sample_ns;   /* learned only at the end: the untimed launch would have taught nothing */
        double error_ns; /* the sample less its forecast */
        double delay_ns; /* that its second mark caused the host, until more work comes */
        bool is_sole;    /* untimed, it would have been in a stretch of its own tally alone */
    } trial;
    struct members members;
    /* Of the stretch before: see trial.is_sole. */
    bool had_members;
    const struct record_cuda_tally *sole_before;

    /* A mark that stands before a wait, for `weight` waits that have none: see lane_waits.c. */
    struct check {
        double weight;
        double start_ns;    /* when the wait would have begun without it */
        double forecast_ns; /* the finish, as the model had it */
        struct record_cuda_tally *sole;
    } check;
};

/* What a step means for the device's busy time. */
struct findings {
    double hidden_ns; /* busy time within what the model took for idle */
    double variance;
    double doubt_ns;
    double slack_ns; /* of a stretch that has ended */
    double collective_ns;
    bool was_busy;        /* ever since its latest work arrived, whatever the model said */
    double maybe_busy_ns; /* the same, for so long, unless a barrier was the cause */
    struct measured {
        const struct record_cuda_tally *tally; /* NULL for several submissions */
        uint32_t submissions;                  /* 0 if nothing was measured */
        double start_ns;
        double end_ns;
    } measured;
};

/* These add to `findings`. */
void lane_work(struct model *model, struct lane *lane, const struct step *step,
               struct findings *findings);
void lane_mark(struct model *model, struct lane *lane, const struct step *step,
               const struct mark_reading *reading, struct findings *findings);
void lane_wait(struct model *model, struct lane *lane, const struct step *step,
               struct findings *findings);
void lane_barrier(struct model *model, struct lane *lane, const struct step *step,
                  struct findings *findings);
void lane_loss(struct model *model, struct lane *lane, const struct step *step,
               struct findings *findings);

/* Whether a mark that has waited until `until_ns` shows that its queue was busy before it. */
bool mark_shows_work(const struct lane *lane, const struct course *course, const struct step *mark,
                     double until_ns);

struct short_gaps {
    uint64_t count;
    double idle_ns;
    double longest_ns;
};

/*
 * lane_work for each of a run that follows other untimed work. Adds the gaps between them, on a
 * device whose other lanes are busy until `busy_ns`, to `gaps` by the kind of work that ends each.
 */
void lane_launches(struct model *model, struct lane *lane, const struct launch_run *run,
                   double busy_ns, struct short_gaps gaps[TALLY_KINDS], struct findings *findings);

/* After a reset: nothing that is under way may add to a tally. */
void lane_disown(struct lane *lane);

#endif
