/*
 * Screens the runs before a noisy figure is tested: drops those that lack it or that another tenant
 * disturbed, and reports the figures that were left with too few runs.
 */
#ifndef COMMAND_GATE_BASELINE_TIMES_SCREENING_H
#define COMMAND_GATE_BASELINE_TIMES_SCREENING_H

#include "command/gate/baseline/baseline.h"

/* Why a change could not be judged. */
enum obstacle { NO_OBSTACLE, TOO_FEW_RUNS, GPU_SHARED, LOCK_WAITS, OBSTACLE_COUNT };

/* The caller sets the first four, and the rest starts as zeroes. */
struct screening {
    struct verdict *verdict;
    const struct side *sides;
    const struct subject *job;
    const struct baseline_options *options;
    bool set_aside[OBSTACLE_COUNT]; /* a time went unjudged for that reason */
    const struct change
        *risen[OBSTACLE_COUNT];  /* the job's device, wall or window time, if it rose */
    bool blocks[OBSTACLE_COUNT]; /* that rise is not explained, so the verdict is no pass */
    bool lacks_device_time;      /* the job's, which is screened before its parts */
};

/* True if the change can be judged: then `kept` has two values or more on each side. */
bool screening_admit(struct screening *screening, const struct change *change,
                     struct sample kept[SIDES]);

/* Adds a finding for each reason for which times were set aside. */
void screening_report(const struct screening *screening);

#endif
