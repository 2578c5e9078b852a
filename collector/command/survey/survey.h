/*
 * One look at every record in some folders, whatever its run, with each process kept apart. The
 * files may be other users', so each is hostile input: docs/shared-machine.md.
 */
#ifndef COMMAND_SURVEY_SURVEY_H
#define COMMAND_SURVEY_SURVEY_H

#include "command/records/record_file.h"
#include "report/profile/history.h"
#include "report/profile/profile.h"

/*
 * What is merged beyond a record's process, devices, memory, counts of calls, busy time, locks and
 * waits. Call sites, gaps and traces never are.
 */
enum survey_part {
    SURVEY_HISTORIES = 1 << 0,
    /* Kernels and graphs, unsorted and with no labels or host times; the totals of device time. */
    SURVEY_KERNELS = 1 << 1,
    SURVEY_REGIONS = 1 << 2, /* unsorted */
    SURVEY_JOINT = 1 << 3,
    SURVEY_OWN_NAMES = 1 << 4, /* the kernels of another user's record are all in one row */
};

/* How many levels of subfolders are taken in. */
enum { SURVEY_DEPTH = 3 };

/* A record with all its copies. It lasts until survey_end. */
struct survey_record;

/* A record. All of it but `record` lasts for the visit alone. */
struct survey_member {
    const struct record_file *file;
    const struct record *entries; /* without those of the parts that were not asked for */
    struct survey_record *record;
    /*
     * With `uid`, it tells the record from all others. It is the same in every look, for every copy
     * and in every release. Alone it will not do: a user can make a record with any key.
     */
    uint64_t key;
    uint64_t process_key; /* the `key` that its process would have as an outsider */
    int64_t uid;          /* the file's owner, whatever its contents say */
    const char *user;
    const char *program;
    /* Neither is true of a process on another host, or one that /proc hides. */
    bool is_running;
    bool has_ended;    /* the record will not change again */
    bool is_abandoned; /* it is neither, and has not changed for a week: it can be removed */
    /* Of this record alone, as process 0. Its GPUs are numbered, and `sharing` is finished. */
    struct profile *profile;
    struct list histories; /* of struct profile_history, with every step */
    int64_t queued_ns;     /* record_queued_most_ns; 0 without SURVEY_HISTORIES */
    int64_t joint_id;      /* its process in the survey's `joint` */
};

typedef void survey_visitor(const struct survey_member *member, void *context);

/* A file that is left out. */
struct survey_skip {
    const char *path;
    const char *fault; /* "is truncated" */
    int64_t uid;
    const char *user;
};

/* A program that could not be followed. */
struct survey_remark {
    uint64_t key;
    int64_t uid;
    const char *user;
    int64_t epoch_ns;
    bool may_hide_work;
};

/* A process that has memory on a GPU, as NVML shows it, and no record. */
struct survey_outsider {
    uint64_t key; /* with `uid`: the same on each GPU, and another for a pid that is used again */
    int64_t uid;  /* null if /proc hides it */
    const char *user;
    const char *program;
    const char *host;
    const char *gpu_uuid; /* a MIG slice's starts with "MIG-" */
    int64_t gpu_number;   /* for a slice, its GPU's */
    int64_t bytes;
};

/* Keeps NVML open from one survey to the next. All zeroes is a start. */
struct outsider_watch {
    struct outsider_errand *errand;
};

struct survey_request {
    char *const *folders; /* each with its subfolders */
    size_t folder_count;
    unsigned parts; /* enum survey_part */
    survey_visitor *visit;
    void *context;
    struct outsider_watch *outsiders; /* NULL asks for none */
    int64_t patience_ns;              /* with NVML */
    /* For a large folder, a part at a time. Either may be 0. */
    int64_t from_epoch_ns; /* records that were closed before this are left out */
    size_t most_records;   /* of those that start then or later */
};

struct survey {
    /*
     * Who waited for whom; empty without SURVEY_JOINT. It has a row for each member. For those that
     * lived while somebody waited, it has `sharing`'s waits, timeline, unfinished ops and memory
     * spans, and names their locks and devices. Its other figures are of no use.
     */
    struct profile *joint;
    bool joint_is_partial; /* some user's records were too costly to be matched with the others */

    int64_t left_out_epoch_ns; /* the start of the first record past `most_records`; or null */

    size_t skipped_count; /* files that are left out for a fault */
    struct list skipped;  /* the first of those, of struct survey_skip */
    size_t private_count; /* other users' files and subfolders, which this user may not read */
    struct list remarks;  /* of struct survey_remark */
    /* Of struct survey_record: remarks, and what dead processes left, which count for nothing. */
    struct list leftovers;

    struct list outsiders;       /* of struct survey_outsider; none if records are left out */
    const char *outsiders_fault; /* why some may be lacking, as a phrase; else NULL */

    struct survey_state *state;
};

/*
 * Visits each record once, by the time of its start. False, after a message, if one of the
 * folders cannot be read; else survey_end is due.
 */
bool survey_take(struct survey *survey, struct pool *pool, const struct survey_request *request);

/* Names the skipped files on stderr. */
void survey_tell_skipped(const struct survey *survey);

enum survey_removal {
    SURVEY_REMOVED,
    SURVEY_IN_USE,      /* it has not ended, has changed, or its `gpuprof run` has yet to report */
    SURVEY_NOT_REMOVED, /* sets errno */
};

/* Removes the record's files, if they are still those that were read. */
enum survey_removal survey_remove(struct survey *survey, struct survey_record *record);

/* The same, but one copy stays under a hidden name, for surveys alone. It may be repeated. */
enum survey_removal survey_hide(struct survey *survey, struct survey_record *record);

/* The `key` that a record would have if `uid` owned its file. */
uint64_t survey_key_of(const struct record_file *file, uid_t uid);

/* Closes the folders, and frees `joint` and the records. */
void survey_end(struct survey *survey);

void outsider_watch_end(struct outsider_watch *watch);

#endif
