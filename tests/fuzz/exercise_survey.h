/* Takes any bytes for another user's record, as `gpuprof watch` would. */
#ifndef FUZZ_EXERCISE_SURVEY_H
#define FUZZ_EXERCISE_SURVEY_H

#include "base/text.h"

/* Surveys a folder that has the bytes, and a second process made of them. It changes `record`. */
void exercise_survey(struct pool *pool, struct text *record);

#endif
