/* The Python stacks of a job that is about to be ended. */
#ifndef COMMAND_LIVE_PYTHON_HUNG_H
#define COMMAND_LIVE_PYTHON_HUNG_H

#include "base/list.h"

/*
 * Reads those of each struct live_record's process, and writes them into its record. It takes a
 * tenth of a second if there is any, and some seconds at worst. Call it right after a look.
 */
void take_python_stacks(const struct list *running);

#endif
