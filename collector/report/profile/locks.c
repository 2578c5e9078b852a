#include "report/profile/locks.h"

#define MEMBER(type, name) #name, offsetof(struct type, name)

#define HIDDEN(name, kind)                                                                         \
    {                                                                                              \
        MEMBER(profile_keeper, name), kind, .hidden = true                                         \
    }
#define NULLABLE(name)                                                                             \
    {                                                                                              \
        MEMBER(profile_keeper, name), FIELD_NUMBER, .nullable = true, .hidden = true               \
    }

static const struct field keeper_fields[] = {
    HIDDEN(process, FIELD_PROCESS),   HIDDEN(state, FIELD_NUMBER),
    HIDDEN(pid, FIELD_NUMBER),        NULLABLE(uid),
    HIDDEN(command, FIELD_TEXTS),     HIDDEN(locker, FIELD_NUMBER),
    HIDDEN(device, FIELD_NUMBER),     HIDDEN(inode, FIELD_NUMBER),
    HIDDEN(first_byte, FIELD_NUMBER), NULLABLE(last_byte),
    HIDDEN(first_ns, FIELD_NUMBER),   HIDDEN(first_epoch_ns, FIELD_NUMBER),
    HIDDEN(last_ns, FIELD_NUMBER),    HIDDEN(gone_ns, FIELD_NUMBER),
    HIDDEN(whole_file, FIELD_BOOL),   HIDDEN(shared, FIELD_BOOL),
    HIDDEN(has_no_end, FIELD_BOOL),   {0},
};

const struct shape keeper_shape = {"keeper", sizeof(struct profile_keeper), keeper_fields, NULL};

static const struct field lock_fields[] = {
    {MEMBER(profile_lock, lock), FIELD_TEXT, .doc = "The lock file's base name."},
    {MEMBER(profile_lock, path), FIELD_TEXT, .merge = MERGE_KEY, .doc = "Its path."},
    {MEMBER(profile_lock, known_by), FIELD_TEXT,
     .doc = "What makes it a GPU lock: variable, name or query."},
    {MEMBER(profile_lock, attempts), FIELD_COUNT, .doc = "Attempts to take it."},
    {MEMBER(profile_lock, waits), FIELD_COUNT, .doc = "Times that it had to be waited for."},
    {MEMBER(profile_lock, wait_ns), FIELD_NS, .doc = "Time spent blocked on it or polling it."},
    {MEMBER(profile_lock, overslept_ns), FIELD_NS,
     .doc = "The part of wait_ns in which a poller slept on after the holder had let go."},
    {MEMBER(profile_lock, holds), FIELD_OBJECT, .shape = &duration_shape,
     .doc = "How long profiled processes held it, with children that kept it after them."},
    {MEMBER(profile_lock, renamed_over), FIELD_COUNT,
     .doc = "Times that its holder renamed a file over it, which lets two processes hold it."},
    {MEMBER(profile_lock, replaced), FIELD_COUNT,
     .doc = "Holds of 5 ms or more by whose end the lock file had been replaced or removed."},
    {MEMBER(profile_lock, held_at_once), FIELD_COUNT,
     .doc =
         "Times that two held it at once, one exclusively, as its file was replaced or removed."},
    {MEMBER(profile_lock, held_at_once_ns), FIELD_NS, .doc = "How long they did."},
    {MEMBER(profile_lock, failed_writes), FIELD_COUNT,
     .doc = "Writings of the ledger under it that failed."},
    {MEMBER(profile_lock, ledger_holds), FIELD_COUNT, .doc = "Holds that used the ledger."},
    {MEMBER(profile_lock, gpu_work_holds), FIELD_COUNT,
     .doc = "Ledger holds during which the thread gave the GPU work."},
    {MEMBER(profile_lock, gpu_work_hold_ns), FIELD_NS, .doc = "The length of those holds."},
    {MEMBER(profile_lock, sleep_holds), FIELD_COUNT,
     .doc = "Ledger holds during which the thread slept."},
    {MEMBER(profile_lock, sleep_ns), FIELD_NS, .doc = "The length of those sleeps."},
    {MEMBER(profile_lock, keepers), FIELD_LIST, .shape = &keeper_shape, .hidden = true},
    {MEMBER(profile_lock, least_view), FIELD_NUMBER, .merge = MERGE_MIN, .nullable = true,
     .hidden = true},
    {MEMBER(profile_lock, greatest_view), FIELD_NUMBER, .merge = MERGE_MAX, .hidden = true},
    {MEMBER(profile_lock, shed_at_once), FIELD_COUNT, .hidden = true},
    {MEMBER(profile_lock, shed_at_once_ns), FIELD_NS, .hidden = true},
    {0},
};

const struct shape lock_shape = {"lock", sizeof(struct profile_lock), lock_fields, NULL};

static const struct field other_lock_fields[] = {
    {MEMBER(profile_other_lock, lock), FIELD_TEXT, .doc = "The lock file's base name."},
    {MEMBER(profile_other_lock, path), FIELD_TEXT, .merge = MERGE_KEY, .doc = "Its path."},
    {MEMBER(profile_other_lock, noise), FIELD_BOOL, .merge = MERGE_MAX,
     .doc = "Whether it is of a kind known to guard no GPU, such as SQLite's."},
    {MEMBER(profile_other_lock, attempts), FIELD_COUNT, .doc = "Attempts to take it."},
    {MEMBER(profile_other_lock, total_ns), FIELD_NS, .doc = "The time of those calls."},
    {MEMBER(profile_other_lock, polled_ns), FIELD_NS,
     .doc = "The time between its failed tries and the next ones."},
    {0},
};

const struct shape other_lock_shape = {"other_lock", sizeof(struct profile_other_lock),
                                       other_lock_fields, NULL};
