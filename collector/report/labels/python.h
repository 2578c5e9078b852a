/* How a Python line reads in every view. */
#ifndef REPORT_LABELS_PYTHON_H
#define REPORT_LABELS_PYTHON_H

#include "report/profile/python.h"

/* "train.py:32". */
const char *python_line_label(struct pool *pool, const struct profile_python_line *line);

/* "train.py:32, in main"; outside any function, as the label. */
const char *python_line_phrase(struct pool *pool, const struct profile_python_line *line);

#endif
