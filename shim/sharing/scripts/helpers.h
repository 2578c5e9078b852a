/* Knows the programs that scripts poll with, and those that only watch, by their command lines. */
#ifndef SHIM_SHARING_SCRIPTS_HELPERS_H
#define SHIM_SHARING_SCRIPTS_HELPERS_H

#include "sharing/locks/actor.h"

enum family_role { ROLE_PROGRAM, ROLE_QUERY_TOOL, ROLE_SLEEP, ROLE_FLOCK, ROLE_SHELL };

enum family_role helper_role(void);

/* This process's arguments, in the actor's scratch space. Each ends with a NUL, and so does all. */
const char *helper_arguments(struct actor *actor);

bool helper_is_monitor(const char *arguments);

/* Whether this run of nvidia-smi prints, once, how much memory is in use. */
bool helper_asks_for_memory(const char *arguments);

/* The gpu_key of each index or UUID that nvidia-smi was given with -i. */
void helper_chosen_gpus(const char *arguments, uint32_t gpus[WANT_MAX_GPUS]);

/* Stands for this process's standard output, for helper_output_is_unread. Never 0. */
uint64_t helper_output(void);

/* Whether a child's output went to a terminal, a log or this process's own. False for 0. */
bool helper_output_is_unread(uint64_t output);

#endif
