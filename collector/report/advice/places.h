/* Where in the program a finding lies: its Python lines if they are known, else its functions. */
#ifndef REPORT_ADVICE_PLACES_H
#define REPORT_ADVICE_PLACES_H

#include "report/advice/rules.h"

bool is_same_line(const struct profile_python_line *a, const struct profile_python_line *b);

/*
 * Whether the line copies into memory that it reserves for good, as model.cuda() does. A line that
 * uploads a batch in every step uses the same memory again.
 */
bool line_loads_weights(const struct review *review, const struct profile_python_line *line);

/* The sum of the call sites of `kind` at such lines. */
struct profile_call_site sites_that_load(const struct review *review, const char *kind);

/* The time in syncs at the other lines that copy pageable memory: x.cuda() is a copy and a sync. */
int64_t syncs_after_copies_ns(const struct review *review);

/*
 * These give a sentence with a space before it, or "". The first names the call sites of `kind`
 * that matter most, apart from those that load weights.
 */
const char *callers_sentence(const struct review *review, const char *kind);
const char *gap_ends_sentence(struct pool *pool, const struct profile_gap *gap);

#endif
