/* A stratum: all threads' launches of one kernel, graph, copy or memset at one size class. */
#ifndef REPORT_MERGE_CUDA_STRATUM_H
#define REPORT_MERGE_CUDA_STRATUM_H

#include "record/cuda.h"
#include "report/merge/cuda/claims.h"
#include "report/profile/cuda.h"

struct stratum {
    enum tally_kind kind;
    unsigned size_class;
    int64_t launches;
    struct record_samples samples;
    struct record_placed placed;
    double forecast_variance;

    struct profile_device_time time; /* the result; `method` is left NULL */
};

void stratum_add(struct stratum *stratum, const struct record_cuda_tally *tally);

/* The launches that the timeline has not placed: they were still queued, or were lost. */
double stratum_rest(const struct stratum *stratum);

/* The time of one launch, by its samples; 0 if it has none. */
double stratum_mean_ns(const struct stratum *stratum);

/* Its claims on the time of that rest, and on that of the stretches which it shared. */
struct claim stratum_rest_claim(const struct stratum *stratum);
struct claim stratum_mixed_claim(const struct stratum *stratum);

/* Half of a 95% interval around the time that needs no claim. */
double stratum_own_spread(const struct stratum *stratum);

/* From its settled claims. `unseen_ns` is the process's: see record_unseen_ns. */
void stratum_set_time(struct stratum *stratum, const struct claim *mixed, const struct claim *rest,
                      double unseen_ns);

#endif
