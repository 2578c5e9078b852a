#include "report/profile/ops.h"

#define MEMBER(type, name) #name, offsetof(struct type, name)

static const struct field doubt_fields[] = {
    {MEMBER(profile_doubt, ops), FIELD_NUMBER, .hidden = true},
    {MEMBER(profile_doubt, polls), FIELD_OBJECT, .shape = &duration_shape, .hidden = true},
    {MEMBER(profile_doubt, start_ns), FIELD_NUMBER, .hidden = true},
    {MEMBER(profile_doubt, poll_ns), FIELD_NUMBER, .hidden = true},
    {MEMBER(profile_doubt, has_failed), FIELD_BOOL, .hidden = true},
    {MEMBER(profile_doubt, is_likely), FIELD_BOOL, .hidden = true},
    {MEMBER(profile_doubt, by_children), FIELD_BOOL, .hidden = true},
    {MEMBER(profile_doubt, is_unread), FIELD_BOOL, .hidden = true},
    {0},
};

const struct shape doubt_shape = {"doubt", sizeof(struct profile_doubt), doubt_fields, NULL};

static const struct field unfinished_op_fields[] = {
    {MEMBER(profile_unfinished_op, process), FIELD_PROCESS, .doc = "An id in processes."},
    {MEMBER(profile_unfinished_op, tid), FIELD_NUMBER, .doc = "The thread."},
    {MEMBER(profile_unfinished_op, waiting_for), FIELD_TEXT,
     .doc = "lock, room (in the ledger) or vram."},
    {MEMBER(profile_unfinished_op, lock), FIELD_TEXT, .nullable = true,
     .doc = "The base name of the lock that it tried last."},
    {MEMBER(profile_unfinished_op, path), FIELD_TEXT, .nullable = true, .doc = "That lock's path."},
    {MEMBER(profile_unfinished_op, holder), FIELD_PROCESS, .nullable = true,
     .doc = "The last process that it waited for."},
    {MEMBER(profile_unfinished_op, tries), FIELD_COUNT, .doc = "Its tries so far."},
    {MEMBER(profile_unfinished_op, start_epoch_ns), FIELD_NUMBER,
     .doc = "Its start, by its host's clock."},
    {MEMBER(profile_unfinished_op, total_ns), FIELD_NS, .doc = "How long it has lasted."},
    {MEMBER(profile_unfinished_op, waiting), FIELD_BOOL,
     .doc = "Whether it still waited when its process was last seen; else it gave up."},
    {MEMBER(profile_unfinished_op, last_try_ns), FIELD_NUMBER, .hidden = true},
    {MEMBER(profile_unfinished_op, doubt), FIELD_OPTIONAL, .shape = &doubt_shape, .nullable = true,
     .hidden = true},
    {0},
};

const struct shape unfinished_op_shape = {"unfinished_op", sizeof(struct profile_unfinished_op),
                                          unfinished_op_fields, NULL};
