/*
 * Judges runs against a baseline. A steady count, one that is the same in every baseline run, is
 * compared exactly. Times and all other counts are judged by a confidence interval.
 */
#ifndef COMMAND_GATE_BASELINE_BASELINE_H
#define COMMAND_GATE_BASELINE_BASELINE_H

#include "command/gate/baseline/changes.h"
#include "command/gate/verdict/verdict.h"

#define DEFAULT_THRESHOLD 0.05

struct baseline_options {
    double threshold;    /* the smallest change that matters, as a share */
    bool interleaved;    /* run i of one side was made right beside run i of the other */
    bool allow_mismatch; /* in GPU model, options or ranks */
    bool ignore_tenants;
};

/* Each side has at least one run. */
void baseline_judge(struct verdict *verdict, const struct side sides[SIDES],
                    const struct baseline_options *options);

/* The steps of baseline_judge that other files implement or share. */

/* Sentences on how the sides' GPU models, options or ranks differ; of const char *. */
struct list sides_mismatches(struct pool *pool, const struct side sides[SIDES]);

/* Judges `changes`, of struct change: times, and counts that are not steady. */
void timing_judge(struct verdict *verdict, const struct side sides[SIDES],
                  const struct subject *job, const struct list *changes,
                  const struct baseline_options *options);

/* A finding about the change, with its name, its subject and its medians filled in. */
struct finding *finding_for(struct verdict *verdict, const struct change *change,
                            enum status status, const char *method);

#endif
