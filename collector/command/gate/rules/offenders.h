/* The call sites behind a broken rule. */
#ifndef COMMAND_GATE_RULES_OFFENDERS_H
#define COMMAND_GATE_RULES_OFFENDERS_H

#include "command/gate/rules/measure.h"
#include "command/gate/verdict/verdict.h"

/* Fills the finding's `sites` from the worst run, if the rule is on calls that have sites. */
void name_offenders(struct verdict *verdict, struct finding *finding, struct pool *scratch,
                    const struct rule *rule, const struct measure *measure);

#endif
