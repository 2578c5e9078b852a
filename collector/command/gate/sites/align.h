/* Pairs two sequences of spots in order, and finds where another pairing would do as well. */
#ifndef COMMAND_GATE_SITES_ALIGN_H
#define COMMAND_GATE_SITES_ALIGN_H

#include "command/gate/sites/spots.h"

struct pairing_terms {
    bool allows_edits;   /* lines whose text differs may pair */
    bool needs_evidence; /* being in one sequence is not enough */
};

/* Sets the spots' `partner`, and the new ones' `doubt` and `has_rival_partner`. */
void spots_align(struct pool *pool, const struct list spots[SIDES], struct pairing_terms terms);

#endif
