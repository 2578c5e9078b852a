/* What the files of a survey share. */
#ifndef COMMAND_SURVEY_STATE_H
#define COMMAND_SURVEY_STATE_H

#include "command/machine/procfs.h"
#include "command/survey/places.h"
#include "command/survey/survey.h"

/* A record that survey_hide has kept has this in front of its name, and no suffix. */
#define KEPT_PREFIX ".kept-"

/* Each user has limits of their own, so that none can use up another's. */
struct survey_owner {
    uid_t uid;
    const char *user;
    size_t names;         /* of files and subfolders */
    size_t met_again;     /* records that an earlier part of the folder had too */
    int64_t allowance_ns; /* of CPU time for merging; each file adds to it */
};

struct survey_file {
    struct survey_place place;
    struct survey_owner *owner;
    /* What it says of itself. */
    uint64_t process_key; /* a member's key, without the owner */
    uint64_t origin_ns;
    uint64_t start_epoch_ns;
    uint64_t latest_ns;
    bool is_closed; /* `latest_ns` is its end */
    pid_t pid;
    uint32_t claimed_uid;
    uint32_t flags; /* enum record_flag */
};

struct survey_record {
    struct list files; /* of struct survey_file: its copies, the one that counts first */
    const char *run_id;
    bool can_go;
    pid_t pid; /* here, while it runs; else 0 */

    /* For the joint profile. Instants are on its own CLOCK_MONOTONIC. */
    struct profile_process *row;
    struct survey_period {
        int64_t first_ns;
        int64_t last_ns;
    } reach, waiting; /* in which it may have been in another's way; in which it waited */
    bool has_no_end;  /* it had a lock or memory when it died, at a time that nobody saw */
    bool has_waited;
    bool is_joined;
};

struct survey_state {
    struct pool pool;
    struct survey *survey;
    struct pool *callers_pool;
    const struct survey_request *request;
    struct places places;
    struct index owners;
    struct proc_scan scan;
    struct list members; /* of struct survey_record, by joint_id */
    struct record_buffer buffer;
    uint64_t read_ns; /* just before the buffer was filled: what is open in it lasted until then */
    struct pool scratch; /* for one record at a time */
};

struct survey_owner *survey_owner(struct survey_state *state, uid_t uid);

/* Counts a file that is left out. */
void survey_skip(struct survey_state *state, const struct survey_place *place, const char *fault);

/* The same for one that could not be opened, by errno. It may be private, or have gone. */
void survey_skip_unopened(struct survey_state *state, const struct survey_place *place);

/* The same for a process in every look. `pid` is that in its own pid namespace. */
uint64_t survey_process_key(pid_t pid, uint64_t start_jiffies, const char *boot_id);

bool is_kept_name(const char *name);

/* Since it was last written, or else changed in any way. */
int64_t place_age_ns(const struct survey_place *place);

/* A lasting key for the numbers. */
uint64_t survey_key(const uint64_t *numbers, size_t count, const char *text);

#endif
