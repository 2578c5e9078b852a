/*
 * The processes above a record's parent. A shell between `flock` and its job has no record, so
 * these are what shows that the job ran under that hold.
 */
#ifndef RECORD_ANCESTORS_H
#define RECORD_ANCESTORS_H

#include "record/format.h"

enum { RECORD_ANCESTORS = RECORD_PROCESS_BASE + 0x20, RECORD_MOST_ANCESTORS = 8 };

struct record_ancestors {
    struct record_entry entry;
    int32_t pids[RECORD_MOST_ANCESTORS]; /* the grandparent first; 0 after the last */
};

#endif
