/*
 * Call sites and live memory. Each record adds raw backtraces to the profile. They are symbolised
 * together at the end, so a library's symbols are read once, however many ranks loaded it.
 */
#ifndef REPORT_MERGE_SITES_SITES_H
#define REPORT_MERGE_SITES_SITES_H

#include "report/merge/region_tree.h"
#include "report/merge/sites/python.h"
#include "report/profile/activity.h"

/* Adds the record's backtraces, and the device memory that each of them allocated. */
void merge_call_sites(struct profile *profile, const struct record *record,
                      const struct region_tree *tree, int64_t process);

/* Finds the stacks of a record that other entries refer to. */
struct site_reader {
    struct profile *profile;
    const struct record *record;
    struct index stacks; /* by id */
    struct python_reader python;
};

struct site_reader site_reader_of(struct profile *profile, const struct record *record);

/* A site that finish_call_sites will name, or one that is not known if no stack has that id. */
struct profile_site site_of_stack(struct site_reader *reader, uint32_t id);

void finish_call_sites(struct profile *profile, bool may_allocate);

#endif
