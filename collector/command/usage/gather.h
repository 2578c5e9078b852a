/*
 * Turns a survey into pieces, kept by record.
 *
 * The waiting that a holder caused is kept with the waiter's record, but rests on both. A holder's
 * record is removed soon after it ends, so the blame so far is then *settled*: handed out once, for
 * good, and left out of the waiter's pieces from then on.
 */
#ifndef COMMAND_USAGE_GATHER_H
#define COMMAND_USAGE_GATHER_H

#include "command/survey/survey.h"
#include "command/usage/piece.h"

struct usage_record {
    uint64_t key;
    int64_t uid;
    uint64_t process_key; /* as in its survey_member */
    const char *program;
    int64_t start_epoch_ns;
    int64_t last_epoch_ns; /* its end, or the last instant at which it is known to have lived */
    /* Its pieces are final. False for an ended process whose record a living relative needs. */
    bool has_ended;
    struct list pieces;       /* of struct usage_piece. They replace those of any earlier survey */
    struct list settled;      /* likewise, but they are final, and come in no later survey */
    int64_t settled_epoch_ns; /* how far it is settled; 0 for not at all */
    /* Whose it says it is, and its key as theirs. Root's copy of a record has another owner. */
    int64_t stated_uid;
    uint64_t stated_key;
    bool is_closed;    /* by an exit or exec, so its end is known */
    bool is_cut_short; /* it had memory when it died, at a time that nobody saw */
};

/* What a member's record is known by; it has no instants and no pieces yet. */
static inline struct usage_record usage_record_of(const struct survey_member *member)
{
    uint32_t stated_uid = member->file->identity.uid;
    return (struct usage_record){member->key,
                                 member->uid,
                                 member->process_key,
                                 member->program,
                                 .has_ended = member->has_ended,
                                 .is_closed = member->file->header.end != RECORD_END_NONE,
                                 .stated_uid = stated_uid,
                                 .stated_key = survey_key_of(member->file, stated_uid)};
}

/* What a folder's database has, as of one instant. */
struct usage_stored {
    /*
     * The pieces that overlap a range. Besides, for each account that has a lock, a piece of
     * zeroes from its first start to its last end, whatever the range.
     */
    struct list pieces;
    int64_t dropped_epoch_ns; /* up to when --keep has dropped pieces; 0 if it never has */
    int64_t round_epoch_ns;   /* of the service's last round; null if there was none */
    int64_t every_ns;         /* between its rounds; null after `watch --once` */
};

struct usage_gathering;

/* The records and their pieces live in `pool`. Equal accounts are one and the same. */
struct usage_gathering *usage_gathering_new(struct pool *pool);

/* A survey_visitor, whose context is the gathering. It needs the histories and the joint. */
void usage_gather(const struct survey_member *member, void *gathering);

/* Whether a database has all of the record. If it has a part, sets `settled_epoch_ns`. */
typedef bool usage_recall(struct usage_record *record, void *context);

/* Returns a struct usage_record for each member but those that `recall`, if any, has all of. */
struct list usage_gathering_finish(struct usage_gathering *gathering, const struct survey *survey,
                                   usage_recall *recall, void *context);

#endif
