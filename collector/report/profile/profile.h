/*
 * The profile: the one value that records are merged into, and that every view and check reads.
 * Each part below is inlined in JSON, so its fields are top-level keys there.
 */
#ifndef REPORT_PROFILE_PROFILE_H
#define REPORT_PROFILE_PROFILE_H

#include "report/profile/advice.h"
#include "report/profile/cuda.h"
#include "report/profile/duration.h"
#include "report/profile/processes.h"
#include "report/profile/regions.h"
#include "report/profile/runs.h"
#include "report/profile/sharing.h"
#include "report/profile/trace.h"

#define PROFILE_FORMAT "gpuprof-profile"
enum { PROFILE_VERSION = 1 };

struct profile_missed {
    const char *what;
    int64_t count;
    bool incomplete; /* counts may be too low because of it */
};

struct profile {
    struct pool *pool; /* holds all that the profile points to */
    const char *format;
    int64_t version;
    int64_t wall_ns;
    struct profile_cuda cuda;
    struct profile_sharing sharing; /* not inlined: the key "sharing" */
    struct profile_annotations annotations;
    struct profile_job job;
    struct profile_series series;
    struct profile_timeline timeline;
    struct list advice; /* of struct profile_advice */
    struct list missed; /* of struct profile_missed */
};

extern const struct shape profile_shape;

struct profile *profile_new(struct pool *pool);

/* Merges `from` into `into`, renumbering the process ids in `from`. Call finish_profile next. */
void profile_merge(struct profile *into, struct profile *from);

/* Works out the fields that shapes derive, such as percentiles. */
void profile_derive(struct profile *profile);

/* Counts something that was dropped or could not be seen, under `missed`. */
void profile_miss(struct profile *profile, const char *what, int64_t count, bool incomplete);
bool profile_is_incomplete(const struct profile *profile);

#endif
