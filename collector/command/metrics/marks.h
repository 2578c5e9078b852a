/*
 * How much of each record has been counted. A *mark* is the highest value that was counted of one
 * figure. Its key never rests on a label, so a figure that changes its labels counts once.
 */
#ifndef COMMAND_METRICS_MARKS_H
#define COMMAND_METRICS_MARKS_H

#include "base/list.h"

struct metric_mark {
    uint64_t key;
    int64_t value;
};

/* One record's. The functions take NULL for a profile, of which nothing was counted before. */
struct marks {
    struct pool *pool;
    int64_t uid; /* a user can forge any key, but not this */
    uint64_t key;
    int64_t seen_s; /* when it was last in the folder, in Unix time */
    bool has_ended;
    bool
        is_closed; /* it ended and went, and has no marks: should it come back, it is passed over */
    bool is_present;
    struct metric_mark *slots; /* a hash table, in which the key 0 is a free slot */
    size_t count;
    size_t capacity;
};

/* Start one as `struct mark_book book = {.pool = pool}`. */
struct mark_book {
    struct pool *pool;
    struct list records; /* of struct marks */
    struct index by_key;
};

enum {
    MARKS_FOR_SUBJECTS = 16384, /* a record with so many gets no more for kernels and regions */
    /* Of the records that are gone, the latest are remembered: so many that ended, as many that did
     * not, and so many marks of those. */
    MOST_GONE = 4096,
    MOST_GONE_MARKS = 65536,
};

struct marks *marks_of(struct mark_book *book, int64_t uid, uint64_t key);

/* Forgets what it can of the records that are not present. `unread` of them may yet be there. */
void mark_book_tidy(struct mark_book *book, size_t unread, int64_t now_s);

void marks_reserve(struct marks *marks, size_t count);
bool marks_have_room(const struct marks *marks, uint64_t key);

/* 0 for a figure with no mark. */
int64_t marks_counted(const struct marks *marks, uint64_t key);

/* Raises the mark to `value`, and returns by how much. A null value gives null. */
int64_t marks_rise(struct marks *marks, uint64_t key, int64_t value);

/* Moves the mark either way, and returns the change. */
int64_t marks_follow(struct marks *marks, uint64_t key, int64_t value);

/*
 * For an estimate. While it can still be revised, a rough one counts only as far as it is sure. The
 * final one may give less than 0, which later rises make up for.
 */
int64_t marks_rise_of_estimate(struct marks *marks, uint64_t key, int64_t value, int64_t error,
                               bool is_final);

struct mark_share {
    uint64_t key;
    int64_t value;
    int64_t rise; /* the result */
};

/*
 * For the parts of a total, between which amounts can move: together they rise by no more than the
 * total, whose mark rises with them. `shares` is of struct mark_share, and may be reordered.
 */
void marks_share_out(struct pool *pool, struct marks *marks, uint64_t key, int64_t total,
                     struct list *shares);

#endif
