/*
 * The exported series, in groups, and who gets a place among them. A round brings *entries*: rises
 * of counters and readings of gauges. Each goes to the group with the most of its name.
 */
#ifndef COMMAND_METRICS_GROUPS_H
#define COMMAND_METRICS_GROUPS_H

#include "command/metrics/families.h"

#define METRICS_OTHER "(other)"
#define METRICS_SEVERAL "(several)"
#define METRICS_UNKNOWN "unknown"

enum {
    NAMED_SUBJECTS = 20,             /* of one kind and program */
    NAMED_HOT_SUBJECTS = 32,         /* with those that came late, and matter */
    GROUP_IDLE_S = 3600,             /* after which it gives up its place to one that asks */
    GROUP_MEMORY_S = 30 * 24 * 3600, /* for which a retired group's counters are then kept */
    MOST_RETIRED_GROUPS = 16384,
};

/* The texts of these two may be put right until the entries are settled. */
struct metric_owner {
    const char *program;
    const char *user;
    int64_t uid;
    uint64_t hash; /* 0 until then */
};

struct metric_gpu {
    const char *uuid;
    const char *label;
};

/* A kernel, region, lock or holder. */
struct metric_subject {
    uint64_t hash;
    const char *texts[SUBJECT_LABELS]; /* by the kind's keys; NULL leaves the label out */
    bool is_symbol;                    /* the first is a kernel's name, which may be mangled */
};

struct metric_name {
    enum group_kind kind;
    struct metric_owner *owner;
    const struct metric_gpu *gpu;
    const struct metric_subject *subject; /* NULL goes to "(other)" */
};

struct group {
    uint64_t key;
    uint64_t program_key; /* of the group that has its program's other subjects */
    enum group_kind kind;
    enum group_level level;
    int64_t uid;
    const char *labels; /* NULL once it has retired */
    uint64_t labels_hash;
    int64_t used_s; /* when it last rose or had a living process; or when it retired */
    int64_t *values;
    int64_t *owed; /* what was counted too much, and is taken from the next rises */
    bool is_new;   /* in this round */
};

/* Start one as `struct metric_groups groups = {.pool = pool}`. */
struct metric_groups {
    struct pool *pool;
    struct list all; /* of struct group */
    struct index by_key;
    struct list entries;
};

/* A subject with copies of the texts. */
struct metric_subject *metric_subject(struct pool *pool, const char *const texts[SUBJECT_LABELS]);

/* With null values and no labels. */
struct group *metric_groups_add(struct metric_groups *groups, enum group_kind kind, uint64_t key);

/* Returns the entry's values, all null, to be filled in. All that `name` points to must last. */
int64_t *metric_groups_enter(struct metric_groups *groups, struct metric_name name, bool is_living);

/* Gives each entry to a group. Gauges forget the round before. */
void metric_groups_settle(struct metric_groups *groups, int64_t now_s);

/* Joins two readings of a value by its rule. Either may be null. */
int64_t value_joined(enum value_rule rule, int64_t a, int64_t b);

#endif
