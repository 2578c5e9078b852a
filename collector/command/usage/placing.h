/* Says when the waiting happened that a joint profile has added up by waiter and holder. */
#ifndef COMMAND_USAGE_PLACING_H
#define COMMAND_USAGE_PLACING_H

#include "command/usage/party.h"

struct placing;

struct placing *placing_new(struct pool *pool, const struct profile *joint);

/* The stretch's weight is the whole nanoseconds of the row that fall in it. */
typedef void placing_step(const struct profile_wait *row, const struct usage_stretch *stretch,
                          void *context);

struct placing_visitor {
    placing_step *wait; /* its rows may be sums, whose holder means nothing */
    placing_step *blame;
    void *context;
};

/* Visits all of a waiter's rows. What is older than the timeline follows its history. */
void placing_visit(const struct placing *placing, struct pool *scratch,
                   const struct usage_party *waiter, const struct placing_visitor *visitor);

#endif
