/*
 * Who waited for whom. The waiters are taken a few hundred at a time, and read again together with
 * the records that lived meanwhile. So a folder with no waits costs nothing, and a large one no
 * more memory than a small one.
 */
#ifndef COMMAND_SURVEY_JOINT_H
#define COMMAND_SURVEY_JOINT_H

#include "command/survey/state.h"

/* Sets the record's `reach` and `waiting` from its own profile, before that is finished. */
void joint_note_times(struct survey_record *record, const struct profile *profile);

/* Returns the member's id in the joint profile. */
int64_t joint_add_row(struct survey_state *state, const struct survey_member *member);

/* Call it once every member has its row. */
void joint_match_waits(struct survey_state *state);

#endif
