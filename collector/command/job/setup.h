/* What a job is given: the library, a run id, and folders for its record files. */
#ifndef COMMAND_JOB_SETUP_H
#define COMMAND_JOB_SETUP_H

#include "base/list.h"
#include "command/records/claim.h"

/* A folder with less room than this is as good as full. */
enum { SETUP_ROOM_BYTES = 16 << 20 };

struct setup {
    const char *library;
    const char *run_id;
    const char *dir; /* absolute; NULL if no folder at all could be made */
    /* A local folder for the records, if they cannot be mapped in `dir`; or NULL. */
    const char *spool;
    struct run_claim claim; /* on the records in a `dir` that is kept */
    bool dir_is_temporary;
    bool dir_is_shared;
    bool is_one_rank;        /* a launcher started this command for each rank */
    struct list temporaries; /* paths of the folders to remove, outer ones first */
};

/* libgpuprof.so, found from where this command is. NULL, with `looked_in` set, if it is absent. */
const char *library_find(struct pool *pool, const char **looked_in);

/* The same, but it says so if the library is absent. */
const char *library_require(struct pool *pool);

/* A new private folder on a local file system, or NULL. */
const char *temporary_folder(struct pool *pool, bool in_memory);

/* `dir` may be NULL. False, after a message, if there is no library. */
bool setup_make(struct pool *pool, const char *dir, struct setup *setup);

/* Sets LD_PRELOAD and the other variables. Call it in the child that becomes the program. */
void setup_export(struct pool *pool, const struct setup *setup);

void setup_remove(const struct setup *setup);

#endif
