/* The result of the CI gate (`check` and `compare`), from which every output format is written. */
#ifndef COMMAND_GATE_VERDICT_VERDICT_H
#define COMMAND_GATE_VERDICT_VERDICT_H

#include "command/gate/quantity.h"
#include "report/profile/shape.h"

/* In order of severity, by which findings are sorted. Only the first three affect the exit code. */
enum status {
    STATUS_ERROR,
    STATUS_REGRESSION,
    STATUS_INCONCLUSIVE,
    STATUS_NOT_JUDGED,
    STATUS_NEW,
    STATUS_GONE,
    STATUS_IMPROVED,
    STATUS_PASS,
    STATUS_COUNT,
};

/* The values of a finding's `method`. */
#define METHOD_INPUT "input"
#define METHOD_BUDGET "budget"
#define METHOD_EXACT "exact"
#define METHOD_INTERVAL "interval"

/* A number that does not apply is NAN, or null. Changes are shares: 0.1 is 10% more. */
struct finding {
    enum status status;
    const char *status_name;
    const char *method;
    const char *metric;
    const char *title; /* the metric for people, with a kernel's label */
    const char *kernel;
    const char *region;
    const char *origin;
    enum unit unit;
    const char *unit_name;
    double baseline;
    double limit;
    double value;
    double change;
    double change_low;
    double change_high;
    double p_value;
    int64_t more_runs;
    const char *text;
    struct list sites; /* of struct site_change: the calls behind it, the weightiest first */
    double weight;     /* orders the findings of one status, the heaviest first */
};

struct verdict {
    struct pool *pool;
    const char *format;
    int64_t version;
    enum status status;
    const char *status_name;
    int64_t exit_code;
    const char *summary;
    int64_t runs;
    int64_t baseline_runs;
    double threshold;
    int64_t checks;
    int64_t more_runs;
    struct list findings; /* of struct finding */
    struct list notes;    /* of const char * */
    int64_t unlisted;     /* checks that passed and have no finding */
};

extern const struct shape verdict_shape;

struct verdict *verdict_new(struct pool *pool);
struct finding *verdict_add(struct verdict *verdict, enum status status, const char *method,
                            const char *metric);
void verdict_add_error(struct verdict *verdict, const char *text);
void verdict_add_note(struct verdict *verdict, const char *text);

/* Sorts and sums up. With `strict`, what was not judged is inconclusive. */
void verdict_finish(struct verdict *verdict, bool strict);

/* As in JSON: "not_judged". */
const char *status_name(enum status status);

/* 0.1 gives "+10.0%". */
const char *format_change(struct pool *pool, double change);

#endif
