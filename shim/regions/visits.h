/* Entering and leaving regions: push and pop on one thread, and marks. */
#ifndef SHIM_REGIONS_VISITS_H
#define SHIM_REGIONS_VISITS_H

#include "regions/tree.h"

/*
 * Each domain has a stack of its own, as in NVTX, and all of them share one tree. These return the
 * level in the domain, from 0, or -1 where there is none.
 */
int visit_push(const struct label *domain, const char *name);
int visit_push_label(const struct label *domain, const struct label *label);
int visit_pop(const struct label *domain);

/* How many pushes in the default domain the calling thread has open. */
int visit_depth(void);

void visit_mark(const struct label *domain, const struct label *label);

/* Counts a visit that the program timed itself. */
void visit_count(struct place *place, uint64_t ns);

/* Counts one that this thread ends now, at `reading` on the window's clock. */
void visit_count_ended(struct shim_thread *thread, struct place *place, uint64_t reading,
                       uint64_t inside_ticks);

/* After a reset, open visits count from now. */
void visits_restart(void);

void visits_thread_ends(struct shim_thread *thread);
void visits_after_fork(void);

#endif
