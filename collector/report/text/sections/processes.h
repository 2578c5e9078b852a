/* What the tables of processes share. */
#ifndef REPORT_TEXT_SECTIONS_PROCESSES_H
#define REPORT_TEXT_SECTIONS_PROCESSES_H

#include "report/text/document.h"

enum { BRIEF_PROCESSES = 8 };

/* The profiled processes. If more than `when_brief` would be cut, the most urgent come first. */
struct list telling_processes(const struct document *document, size_t when_brief);

/* How many processes the rows from that index on stand for. */
size_t processes_from(const struct list *rows, size_t from);

/* `name`, and after it "(flock)" if the process is a helper that is named for its job. */
const char *with_helper(const struct document *document, const struct profile_process *process,
                        const char *name);

#endif
