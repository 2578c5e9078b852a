/* What is kept of a survey's member until all are known. Internal to the making of pieces. */
#ifndef COMMAND_USAGE_PARTY_H
#define COMMAND_USAGE_PARTY_H

#include "command/usage/gather.h"
#include "command/usage/stretches.h"
#include "record/ancestors.h"

struct party_gpu {
    const char *uuid;
    int64_t number;     /* of a MIG slice, its GPU's */
    const char *slice;  /* its UUID with "MIG-", if it is known to be one */
    struct list pieces; /* in order, with no account yet. Only its own holds count as the lock */
};

struct party_lock {
    const char *path;
    bool guards_ledger; /* it is held to ask for room, and the work comes after */
    struct list holds;  /* of struct usage_stretch, in order and apart */
};

struct usage_party {
    struct usage_record record;
    struct profile_process process; /* its identity and times; no lists */
    const char *user;
    bool is_helper;
    bool is_worker; /* forked, or with a command that leaves its name to whoever started it */
    bool end_is_unseen;
    bool is_folded; /* the database has all of it */
    struct record_ancestors ancestors;
    struct list gpus;    /* of struct party_gpu: those that it had memory or work on */
    struct list locks;   /* of struct party_lock */
    struct list waiting; /* of struct usage_stretch, in order: its history's, weighed by the wait */

    struct usage_party
        *parent; /* the nearest ancestor that has a record, or the image before an exec */
    struct list
        workers; /* of struct usage_party: the descendants that used a GPU, by their start */
};

struct usage_gathering {
    struct pool *pool;
    struct index accounts;
    struct list parties;
    struct index by_joint_id;
};

struct usage_party *party_new(struct pool *pool, const struct survey_member *member);

#endif
