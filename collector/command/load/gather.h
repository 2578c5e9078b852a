/* Merges record files into a profile, one at a time. */
#ifndef COMMAND_LOAD_GATHER_H
#define COMMAND_LOAD_GATHER_H

#include "command/live/memory_watch.h"
#include "command/records/record_file.h"
#include "report/profile/profile.h"

struct gathering {
    struct profile *profile;
    bool quiet;      /* faults go under `missed` alone, not to stderr too */
    bool is_watched; /* `gpuprof run` has noted the locks' holders in the records already */
    bool has_folded; /* the profile has processes that were merged as they ended */
};

/* Adds `files`, of struct record_file, by rank and start. Returns how many could be read. */
size_t gather_records(struct gathering *gathering, struct list *files);

/* Notes in the copy of a running process's record who is in its way now. Set `record` and `pid`. */
void glance_at_holders(struct live_record *live, struct memory_watch *memory);

/* As proc_is_local, for a row of a profile. */
bool process_is_local(const struct profile_process *process);

/* NVML also knows the GPUs that a process was given by UUID, by a container or by MPS. */
void number_gpus(struct profile *profile);

/* Gives a `user` to each process of this host that has only a uid. */
void name_users(struct profile *profile);

/* Names the users and finishes the profile. */
void gather_finish(struct gathering *gathering);

/* This host's name for a uid, or NULL. `known` remembers the answers, in `pool`. */
const char *account_name(struct pool *pool, struct index *known, int64_t uid);

#endif
