/* How a Python line reads in every view. */
#ifndef REPORT_LABELS_PYTHON_H
#define REPORT_LABELS_PYTHON_H

#include "report/profile/profile.h"
#include "report/profile/python.h"

/* Gives each line as many of its file's folders as it takes to tell the profile's files apart. */
void python_files_tell_apart(struct profile *profile);

/* "train.py:32", "data/utils.py:7". */
const char *python_line_label(struct pool *pool, const struct profile_python_line *line);

/* "train.py:32, in main"; outside any function, as the label. */
const char *python_line_phrase(struct pool *pool, const struct profile_python_line *line);

/* "/home/ada/train.py:32, in main". */
const char *python_line_in_full(struct pool *pool, const struct profile_python_line *line);

#endif
