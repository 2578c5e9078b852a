/* A thread that uploads ahead of the steps is anywhere in its queue when the window opens or shuts.
 */
#ifndef COMMAND_GATE_BASELINE_COUNTS_EDGES_H
#define COMMAND_GATE_BASELINE_COUNTS_EDGES_H

#include "command/gate/baseline/counts/aside.h"

/* Sets aside a few more uploads by such a thread, and its waits for them. The job comes first. */
void edges_align(struct aside *aside, const struct list *subjects);

#endif
