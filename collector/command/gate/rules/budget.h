/* Judges runs by a budget, and writes a first budget from them. */
#ifndef COMMAND_GATE_RULES_BUDGET_H
#define COMMAND_GATE_RULES_BUDGET_H

#include "command/gate/rules/reading.h"
#include "command/gate/rules/rule.h"
#include "command/gate/rules/settling.h"
#include "command/gate/side.h"
#include "command/gate/verdict/verdict.h"

/* Adds a finding for each rule. */
void budget_judge(struct verdict *verdict, const struct budget *budget, const struct side *side);

/* A budget that the settled runs pass, with `headroom` (a share) on top of each count and size. */
void budget_write_starter(struct text *out, const struct settled_runs *settled, double headroom);

/* Every metric that a rule can name, one a line, with its unit and its meaning. */
void budget_list_metrics(struct text *out);

#endif
