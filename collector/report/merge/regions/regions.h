/* Regions in a record, and the parts of reading them. */
#ifndef REPORT_MERGE_REGIONS_REGIONS_H
#define REPORT_MERGE_REGIONS_REGIONS_H

#include "record/regions.h"
#include "report/merge/record.h"
#include "report/profile/profile.h"

/* A region's path with a "/" between the parts, in the record's pool; NULL for no such region. */
const char *regions_name(const struct record *record, uint32_t id);

/* A record's regions. Every one has a name, and a parent with a lower id or none. */
struct region_tree {
    struct list in_order; /* of struct region_node, parents first */
    struct index by_id;
};

struct region_node {
    struct record_region entry; /* a copy: the process may be running */
    struct region_node *parent;
    struct profile_region region;
    bool has_shown_child;
};

struct region_tree region_tree_read(const struct record *record);
struct region_node *region_tree_find(const struct region_tree *tree, uint32_t id);

/* Backtraces, and the memory that hangs on them. */
void merge_call_sites(struct profile *profile, const struct record *record,
                      const struct region_tree *tree, int64_t process);
void finish_call_sites(struct profile *profile, bool may_allocate);

/*
 * Sets `function` in each of `frames` (struct profile_frame) that has a symbol in its object's
 * file. Returns how many files were gone, or had changed since the program ran.
 */
size_t name_frames(struct pool *pool, struct list *frames);

#endif
