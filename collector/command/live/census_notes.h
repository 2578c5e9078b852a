/* Writes what NVML showed into the record of a process that is short of memory. */
#ifndef COMMAND_LIVE_CENSUS_NOTES_H
#define COMMAND_LIVE_CENSUS_NOTES_H

#include "command/machine/census.h"
#include "report/merge/record.h"

struct census_occasion {
    uint64_t since_ns; /* the start of the wait, or the error, for which NVML was asked */
    uint64_t until_ns; /* what it showed is taken to last until then, unless it is asked again */
    bool is_error;
};

/* Returns whether the strangers or their bytes have changed. */
bool census_note(struct record_memory_sightings *entry, const struct record *record,
                 const struct census *census, const struct census_occasion *occasion);

/* For when there is nothing to note but why. */
void census_note_verdict(struct record_memory_sightings *entry, enum census_verdict verdict,
                         uint64_t since_ns);

#endif
