/* Writes lines and stacks into a record's room for them. The process may have damaged that. */
#ifndef COMMAND_LIVE_PYTHON_OUTSIDE_H
#define COMMAND_LIVE_PYTHON_OUTSIDE_H

#include "base/python/frames.h"
#include "record/python_outside.h"

/* The other functions need the lock. False if another command has it. */
bool outside_lock(struct record_python_outside *outside);
void outside_unlock(struct record_python_outside *outside);

/* The id of a line that a sample found; 0 once half of the room is used. The rest is for stacks. */
uint32_t outside_sampled_line(struct record_python_outside *outside,
                              const struct python_place *place);

/* Its frames are `places`, innermost first. The outer ones are cut if there is no room for them. */
void outside_add_stack(struct record_python_outside *outside, struct record_python_stack stack,
                       const struct python_place *places, size_t count);

#endif
