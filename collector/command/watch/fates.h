/*
 * What becomes of each record that a survey met. Most that have ended are removed. But a living
 * waiter may yet lay time on one: its sleep until the next try, or polling that proves to have been
 * a wait. A few such records stay, under hidden names.
 */
#ifndef COMMAND_WATCH_FATES_H
#define COMMAND_WATCH_FATES_H

#include "command/survey/survey.h"

enum fate_kind { FATE_STAYS, FATE_HIDDEN, FATE_REMOVED };

struct fate {
    struct survey_record *file;
    int64_t uid;
    uint64_t key;
    enum fate_kind kind;

    bool has_ended;
    int64_t last_epoch_ns;
    bool is_holder; /* it used the GPU, or tried a GPU lock */
    double byte_seconds;

    /* Of its waits that are going on, or may be; INT64_MAX without any. */
    int64_t waits_since_epoch_ns;
    int64_t last_try_epoch_ns;
    int64_t poll_ns;
    int64_t settled_epoch_ns;
};

/* All zeroes is empty. */
struct fates {
    struct list all;
    struct index by_key;
};

/* It stays, until the caller says otherwise. */
struct fate *fates_add(struct pool *pool, struct fates *fates, const struct survey_member *member);
struct fate *fates_find(const struct fates *fates, int64_t uid, uint64_t key);

/* Hides, and does not remove, the holders that the records which stay may need. */
void fates_spare_holders(struct pool *pool, const struct fates *fates);

#endif
