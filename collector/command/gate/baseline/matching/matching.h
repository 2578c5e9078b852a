/*
 * Finds what is one thing under several names. Each function takes a list of struct subject, as
 * gathered by exact name, and leaves in it the subjects to compare. docs/ci-method.md has the
 * rules.
 */
#ifndef COMMAND_GATE_BASELINE_MATCHING_MATCHING_H
#define COMMAND_GATE_BASELINE_MATCHING_MATCHING_H

#include "base/list.h"

/* Names that differ in letter case are different subjects, but a baseline reads alike in any. */
void match_respelled(struct pool *pool, struct list *subjects);

void match_kernels(struct pool *pool, struct list *kernels);

/* `kernels` must not have been matched yet. */
void match_graphs(struct pool *pool, struct list *graphs, const struct list *kernels);

void match_regions(struct pool *pool, struct list *regions);

#endif
