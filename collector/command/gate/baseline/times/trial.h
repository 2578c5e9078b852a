/* The test of one time, or of one count that varies. */
#ifndef COMMAND_GATE_BASELINE_TIMES_TRIAL_H
#define COMMAND_GATE_BASELINE_TIMES_TRIAL_H

#include "command/gate/baseline/times/coverage.h"
#include "command/gate/baseline/times/screening.h"

enum { MANY_RUNS = 8 };

/* One change, with the runs that it is judged by. */
struct time_trial {
    const struct change *change;
    struct sample kept[SIDES];
    struct coverage coverage[SIDES];
    struct estimate estimate;
    bool is_imprecise; /* the error of measuring is wider than the runs' spread */
    /* Rises, as log(new / old). */
    double matters;    /* the smallest that matters */
    double negligible; /* one that is small beside the whole job; >= matters */
    double harmless;   /* one that is small beside the GPU's idle time; >= negligible */
};

/* The trials of one verdict. They are corrected for multiple testing together. */
struct timing {
    struct verdict *verdict;
    struct pool *pool;
    const struct side *sides;
    const struct subject *job;
    const struct baseline_options *options;
    struct list trials;
    struct screening screening;
    bool has_window; /* on both sides: then its time stands for the job's */
    bool device_was_tried;
    double device_error; /* of the job's whole device time */
    double significant;  /* the largest p-value that is significant, by Holm's method */
};

/* The chance of any false alarm among all the tests of one verdict: the family-wise error rate. */
#define FALSE_ALARM_LEVEL 0.005

struct decision {
    enum status status;
    const char *why;    /* or NULL */
    const char *remedy; /* or NULL */
    int64_t more_runs;  /* or null */
};

struct decision trial_decide(const struct timing *timing, const struct time_trial *trial);

#endif
