/* The processes that NVML shows on a GPU, less those that a record explains. */
#ifndef COMMAND_SURVEY_OUTSIDERS_H
#define COMMAND_SURVEY_OUTSIDERS_H

#include "command/survey/state.h"

/* Lists all that NVML shows. Each has made its record by then, if it has used the GPU with one. */
void outsiders_ask(struct survey_state *state);

/* Takes the record's process off the list. `pid` is its number here, or 0 if it was not found. */
void outsiders_explain(struct survey_state *state, const struct record_file *file, uid_t owner,
                       pid_t pid);

#endif
