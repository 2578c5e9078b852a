/* Tells apart commands that are long and alike, as those of a sweep are. */
#ifndef REPORT_LABELS_COMMANDS_H
#define REPORT_LABELS_COMMANDS_H

#include "report/labels/name_sums.h"
#include "report/profile/processes.h"

/* Start one with command_set. */
struct command_set {
    struct name_sums commands;  /* each once, by its text */
    struct name_sums programs;  /* the commands of each program */
    struct name_sums arguments; /* the commands of a program that have an argument */
};

struct command_set command_set(struct pool *pool);
void command_set_add(struct command_set *set, const struct profile_process *process);

/* These two take a process that was added. This gives "--lr 3e-4", or "" if none is like it. */
const char *command_difference(const struct command_set *set,
                               const struct profile_process *process);

/* "train.py … --lr 3e-4 …". With none like it, the program and its first arguments. */
const char *command_in_short(const struct command_set *set, const struct profile_process *process);

#endif
