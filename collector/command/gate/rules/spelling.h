/* Tells a pattern that matches nothing because the program is clean from one that is misspelt. */
#ifndef COMMAND_GATE_RULES_SPELLING_H
#define COMMAND_GATE_RULES_SPELLING_H

#include "command/gate/rules/rule.h"
#include "command/gate/side.h"

/*
 * Returns NULL, or why the rule's clauses do not fit these runs. Adds a sentence to `unverified`
 * for each pattern that may be misspelt, and to `notes` for each that allows nothing.
 */
const char *clauses_check(struct pool *pool, const struct rule *rule, const struct side *side,
                          struct list *unverified, struct list *notes);

#endif
