/* The places that a verdict's findings name, each once, however many figures it raised. */
#ifndef COMMAND_GATE_VERDICT_CULPRITS_H
#define COMMAND_GATE_VERDICT_CULPRITS_H

#include "command/gate/sites/sites.h"
#include "command/gate/verdict/verdict.h"

struct culprit {
    const struct site_change *site; /* the first that names the place */
    enum status status;             /* the gravest of its findings */
    bool is_certain;                /* in any of them */
    struct list rises;              /* of struct site_change, one for each kind of call */
    struct list rules;              /* of struct culprit_rule */
    struct list findings;           /* of struct finding; those of rules last */
};

/* Of struct culprit: the certain ones first, and what rose before what only breaks a rule. */
struct list culprits_of(struct pool *pool, const struct verdict *verdict);

/* "train.py:32, in main" or "upload (libio.so)". */
const char *site_place(struct pool *pool, const struct site_change *site);

/* "20 more syncs (from 20 to 40)". */
const char *site_calls(struct pool *pool, const struct site_change *site);

/* "train.py:32, in main: 20 more syncs and 20 more pageable copies". */
const char *culprit_sentence(struct pool *pool, const struct culprit *culprit);

#endif
