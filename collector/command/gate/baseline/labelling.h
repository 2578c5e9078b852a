/* Each side's kernel labels are unique only on that side, so they are made anew for both together.
 */
#ifndef COMMAND_GATE_BASELINE_LABELLING_H
#define COMMAND_GATE_BASELINE_LABELLING_H

#include "base/list.h"

/* Sets `label` in each struct subject, all of which are kernels. What it held comes after. */
void label_subjects(struct pool *pool, const struct list *subjects);

#endif
