/* Which of a job's Python stacks are at the same place. */
#ifndef REPORT_MERGE_PROCESSES_STACK_PLACES_H
#define REPORT_MERGE_PROCESSES_STACK_PLACES_H

#include "report/profile/profile.h"

/*
 * Sets each stack's `place`. Stacks that stand still share one if all their frames are alike. A
 * moving one joins the shortest other moving one whose range of lines it has been seen in.
 */
void number_stack_places(struct profile *profile);

/* Equal for one line of a program, in whichever folder each host or rank has that. */
uint64_t python_line_likeness(const struct profile_python_line *line);

#endif
