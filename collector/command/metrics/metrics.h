/*
 * The metrics of record folders, one round at a time: open, visit each record, count, save, write,
 * close. Counting a record twice adds nothing, so a round may be cut short anywhere.
 */
#ifndef COMMAND_METRICS_METRICS_H
#define COMMAND_METRICS_METRICS_H

#include "base/text.h"
#include "command/survey/survey.h"

#define METRICS_SURVEY_PARTS (SURVEY_HISTORIES | SURVEY_KERNELS | SURVEY_REGIONS | SURVEY_JOINT)

/* All zeroes is for `gpuprof report`. */
struct metrics_reader {
    bool is_service;    /* the text is public, and says when it was made */
    bool will_repeat;   /* another round follows soon, so a new series can start at 0 */
    bool is_partial;    /* the survey is one of several, so a record that it lacks may be there */
    const char *run_id; /* the records are those of one run, which has a tally of its own */
};

struct metrics;

/*
 * Reads and locks each folder's tally; do so before the survey. A tally that cannot be kept is
 * named on stderr. NULL, after a message, if another reader does not let go of one.
 */
struct metrics *metrics_open(struct pool *pool, char *const *folders, size_t count,
                             struct metrics_reader reader);

/* A survey_visitor. */
void metrics_visit(const struct survey_member *member, void *metrics);

/* `held_ns` is since it was first seen. */
void metrics_add_outsider(struct metrics *metrics, const struct survey_outsider *outsider,
                          int64_t held_ns);

/* Adds the advice of a finished profile, and nothing else of it. */
void metrics_add_advice(struct metrics *metrics, const struct profile *profile);

/* Says that counts are too low, for a reason that no record shows. */
void metrics_add_loss(struct metrics *metrics);

/* Whether the service counts into the tally of that folder, among those that were opened. */
bool metrics_is_served(const struct metrics *metrics, const char *folder);

/* Whether any of the tallies was there before. */
bool metrics_have_past(const struct metrics *metrics);

/* Takes the survey's waits, and raises the counters. Call it once, after the others. */
void metrics_count(struct metrics *metrics, const struct survey *survey);

/* False, after a message, if a tally was not saved: a record that is removed now is lost to it. */
bool metrics_save(struct metrics *metrics);

void metrics_write(const struct metrics *metrics, struct text *out);

/* Replaces the file in one step, readable by all. False after a message. */
bool metrics_publish(const struct metrics *metrics, const char *path);

/* Unlocks the tallies. May be repeated. */
void metrics_close(struct metrics *metrics);

#endif
