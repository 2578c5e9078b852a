/* Finds the record files of a survey, and which of them are copies of one another. */
#ifndef COMMAND_SURVEY_LISTING_H
#define COMMAND_SURVEY_LISTING_H

#include "command/survey/state.h"

/* Appends struct survey_record, by start. False, after a message, if a folder cannot be read. */
bool list_records(struct survey_state *state, struct list *records);

/* The same for every copy of a record, whoever owns it. */
uint64_t process_key(const struct record_file *file);

#endif
