/* Reads one record of a survey, and shows it to the visitor. */
#ifndef COMMAND_SURVEY_MEMBER_H
#define COMMAND_SURVEY_MEMBER_H

#include "command/survey/state.h"

/* Takes the first copy that can be read. Whatever else becomes of it is noted in the survey. */
void visit_record(struct survey_state *state, struct survey_record *record);

/*
 * Reads the file into the survey's buffer, and adds to its owner's allowance. Returns NULL or the
 * fault, which is "" for a file that has gone.
 */
const char *member_load(struct survey_state *state, struct survey_file *file,
                        struct record_file *start, size_t *length);

/*
 * The record in the survey's buffer, without the entries that `parts` has no use for. It is to be
 * guarded. Returns NULL or the fault.
 */
const char *member_parse(struct survey_state *state, struct pool *pool, size_t length,
                         unsigned parts, enum record_liveness liveness, struct record *record);

#endif
