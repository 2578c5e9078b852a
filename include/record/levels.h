/* The record's logs of device memory, from which waits for it are put on its holders. */
#ifndef RECORD_LEVELS_H
#define RECORD_LEVELS_H

#include <stdbool.h>

#include "record/format.h"

enum { LEVEL_PAGE_LEVELS = 63, LEVEL_PAGES = 128 };

/* Changes of a process's own memory that follow one another this closely are logged as one. */
#define LEVEL_GRAIN_NS UINT64_C(1000000)

struct record_level_entry {
    uint64_t first_ns; /* CLOCK_MONOTONIC; cleared first and stored last, with release order */
    uint64_t last_ns;  /* of readings: the last that gave these bytes */
    uint64_t bytes;
    uint32_t uuid;   /* name id */
    uint32_t number; /* among this device's entries, from 1 */
};

/*
 * A page of a ring. RECORD_OWN_LEVELS has what the process holds on a device from an instant on,
 * and RECORD_USED_LEVELS what its queries found in use by everybody.
 */
struct record_levels {
    struct record_entry entry;
    struct record_level_entry levels[LEVEL_PAGE_LEVELS];
};

/*
 * Whether a reading that has not changed since `steady_ns` gets a new entry all the same. The same
 * bytes may have passed to other holders, which grows less likely the longer they stay.
 */
static inline bool level_is_stale(uint64_t first_ns, uint64_t steady_ns, uint64_t now_ns)
{
    return now_ns - first_ns > UINT64_C(20000000) && now_ns - first_ns > (now_ns - steady_ns) / 16;
}

#endif
