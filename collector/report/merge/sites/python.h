/* A record's Python lines, and which of them its stacks have. */
#ifndef REPORT_MERGE_SITES_PYTHON_H
#define REPORT_MERGE_SITES_PYTHON_H

#include "report/merge/record.h"
#include "report/profile/python.h"

/* All in the record's pool. It is empty if the interpreter has refuted the lines. */
struct python_reader {
    struct index lines;    /* by id */
    struct index by_place; /* by python_line_hash */
    struct index of_stack; /* by a stack's id */
};

struct python_reader python_reader_of(const struct record *record);

/* These return NULL if it is not known. */
struct profile_python_line *python_line_by_id(const struct python_reader *reader, uint32_t id);
struct profile_python_line *python_line_of_stack(const struct python_reader *reader,
                                                 uint32_t stack);

#endif
