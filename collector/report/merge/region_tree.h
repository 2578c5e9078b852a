/* Reads and validates the structure of a record's region tree: names, parents and paths. */
#ifndef REPORT_MERGE_REGION_TREE_H
#define REPORT_MERGE_REGION_TREE_H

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
    uint32_t name;       /* the id of region.name */
    uint64_t most_calls; /* by one thread */
    bool has_shown_child;
};

struct region_tree region_tree_read(const struct record *record);
struct region_node *region_tree_find(const struct region_tree *tree, uint32_t id);

#endif
