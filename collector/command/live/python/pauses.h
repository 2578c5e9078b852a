/*
 * Samples the lines of Python threads that give their GPU nothing while they compute, for a gap's
 * `during`. The process itself sees only the interpreter's blocking calls.
 */
#ifndef COMMAND_LIVE_PYTHON_PAUSES_H
#define COMMAND_LIVE_PYTHON_PAUSES_H

#include "base/list.h"

/* All zeroes to begin with. */
struct pause_sampler {
    uint64_t rounds;
    uint64_t cost_ns; /* of a round, on a running average */
    uint64_t next_round_ns;
    bool is_wanted; /* by some process, in the latest round */
};

/* Call it right after each look, with the struct live_record of each process that runs. */
void sample_pauses(struct pause_sampler *sampler, const struct list *running);

#endif
