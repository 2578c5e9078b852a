/* The words of a rule that choose among the calls: "at", "except at", "in" and "outside". */
#ifndef COMMAND_GATE_RULES_CLAUSES_H
#define COMMAND_GATE_RULES_CLAUSES_H

#include "command/gate/rules/metric.h"

enum clause { CLAUSE_AT, CLAUSE_EXCEPT_AT, CLAUSE_IN, CLAUSE_OUTSIDE, CLAUSES };

/* All zeroes chooses nothing, and leaves the metric as it is. */
struct clauses {
    struct list patterns[CLAUSES]; /* of const char * */
    /* If call sites are counted: which of their figures, and of which kind, or NULL for any. */
    const struct field *site_figure;
    const char *site_kind;
    bool is_path; /* it was written as call_sites[PATTERN] */
};

static inline bool clauses_choose_regions(const struct clauses *clauses)
{
    return clauses->patterns[CLAUSE_IN].count + clauses->patterns[CLAUSE_OUTSIDE].count > 0;
}

/*
 * Parses what stands before a rule's "per" or its sign, and may change `text`. Returns NULL, or
 * what is wrong. With no clause in it, the metric is looked up in `scope`.
 */
const char *clauses_parse(struct pool *pool, char *text, enum metric_scope scope,
                          struct metric *metric, struct clauses *clauses);

/* Whether `text` has one of the words. */
bool has_clause(const char *text);

/* The kind of call site whose calls the metric counts, or NULL. */
const char *metric_site_kind(const struct metric *metric);

/* The job's own field for a metric of regions' work, or NULL. */
const struct field *total_of_work(const struct metric *metric);

#endif
