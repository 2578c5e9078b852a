/* Where a rank is in its Python program, as far as that is known. */
#ifndef REPORT_MERGE_PROCESSES_RANK_PLACES_H
#define REPORT_MERGE_PROCESSES_RANK_PLACES_H

#include "report/profile/processes.h"

struct rank_place {
    int64_t stack;                    /* the `place` of its most telling stack, or null */
    struct profile_python_line *line; /* or NULL */
};

struct rank_place rank_place_of(const struct profile_process *process);

/* What is true of both. */
struct rank_place rank_place_shared(struct rank_place a, struct rank_place b);

/* Equal for places that are alike, by their stacks or else by their lines. 0 if that is unknown. */
uint64_t rank_place_key(struct rank_place place, bool by_stack);

#endif
