/* Reads one record for `top`. */
#ifndef COMMAND_CLI_TOP_MEMBER_H
#define COMMAND_CLI_TOP_MEMBER_H

#include "command/cli/top/folder.h"
#include "command/cli/top/scene.h"
#include "command/live/memory_watch.h"

struct member_reader {
    struct record_buffer buffer;
    struct memory_watch memory; /* with NVML's latest answer, so that it never asks by itself */
};

/*
 * The process, in `pool`; NULL if the record cannot be read, which sets `fault`. Its row is added
 * to `joint`, with its devices, locks and waits, unless that is NULL.
 */
struct top_process *member_read(struct member_reader *reader, const struct top_file *entry,
                                struct pool *pool, struct profile *joint, const char **fault);

/* Takes the histories of process `id`. `shift_s` moves them to the clock as it is set now. */
void member_add_uses(struct top_process *process, struct pool *pool, const struct profile *own,
                     int64_t id, double shift_s);

#endif
