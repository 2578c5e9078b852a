/* The record's entries that identify its process, and what other processes saw of its end. */
#ifndef RECORD_PROCESS_H
#define RECORD_PROCESS_H

#include <signal.h>
#include <stdbool.h>
#include <string.h>

#include "record/format.h"

enum {
    RECORD_PROCESS = RECORD_PROCESS_BASE,
    RECORD_COMMAND,
    RECORD_OPTIONS,
    RECORD_STARTER, /* strings: the start of a masked command, as base/starter.h says */
};

enum {
    RECORD_HOST_BYTES = 72,
    RECORD_BOOT_ID_BYTES = 40,
    RECORD_LABEL_BYTES = 256,
    /* The RECORD_PROCESS entry normally lies this near to the start of a record. */
    RECORD_IDENTITY_WITHIN_BYTES = 4096,
    /* A longer command line is cut. */
    RECORD_COMMAND_MAX_BYTES = 16 * 1024,
};

enum record_process_flag {
    RECORD_PROCESS_GONE = 1 << 0,      /* it had ended by seen_ns */
    RECORD_PROCESS_DISMISSED = 1 << 1, /* it was killed or left behind by a job that succeeded */
    RECORD_PROCESS_FORKED = 1 << 2,    /* it runs the program that it was forked from */
    /* GPUPROF_COMMAND=full: its own command and lock holders' are not masked. */
    RECORD_PROCESS_FULL_COMMANDS = 1 << 3,
};

/* In a run id, what follows this separator tells apart the `gpuprof run` commands of one run. */
#define RECORD_RUN_PART "#"

/* Strings are inline, not name ids, so that a file's first page says which run it belongs to. */
struct record_process {
    struct record_entry entry;
    uint64_t start_ns;      /* CLOCK_MONOTONIC when the program was loaded, or forked */
    uint64_t start_jiffies; /* as in /proc/PID/stat: tells this process from a later one */
    uint64_t pid_namespace; /* its inode; 0 if unknown */
    int32_t parent_pid;
    uint32_t uid;
    int32_t rank;       /* -1 for none */
    int32_t world_size; /* -1 if unknown */

    /* `gpuprof run` and the process's parent write these, from outside. */
    uint64_t seen_ns; /* CLOCK_MONOTONIC when it was last looked at; 0 if never */
    int32_t signal;   /* the one that killed it; 0 if unknown */
    uint32_t flags;   /* enum record_process_flag */

    char host[RECORD_HOST_BYTES];
    char boot_id[RECORD_BOOT_ID_BYTES];
    char run_id[RECORD_LABEL_BYTES];
    char launcher_job[RECORD_LABEL_BYTES];
};

/*
 * Strings that each end with a NUL. RECORD_COMMAND has the arguments, masked as the process's flags
 * say. RECORD_OPTIONS has the name and the value of each option that shapes what is measured.
 */
struct record_strings {
    struct record_entry entry;
    uint32_t length;
    char text[];
};

/* The offset of the RECORD_PROCESS entry among a record's first `length` bytes; else 0. */
static inline size_t record_identity_offset(const void *start, size_t length)
{
    struct record_segment segment;
    struct record_entry entry;
    if (length < sizeof segment)
        return 0;
    memcpy(&segment, start, sizeof segment);
    if (memcmp(segment.magic, RECORD_MAGIC, RECORD_MAGIC_BYTES) != 0 ||
        segment.version != RECORD_VERSION)
        return 0;
    for (size_t at = RECORD_ENTRY_ALIGN; at + sizeof(struct record_process) <= length;
         at += entry.size_bytes) {
        memcpy(&entry, (const char *)start + at, sizeof entry);
        if (entry.size_bytes == 0 || entry.size_bytes % RECORD_ENTRY_ALIGN ||
            (at == RECORD_ENTRY_ALIGN && entry.type != RECORD_HEADER))
            return 0;
        if (entry.type == RECORD_PROCESS)
            return entry.size_bytes >= sizeof(struct record_process) ? at : 0;
    }
    return 0;
}

/* Whether a job might stop its own workers with this signal. 0 means an unknown signal. */
static inline bool signal_may_dismiss(int64_t signal)
{
    return signal == 0 || signal == SIGTERM || signal == SIGKILL || signal == SIGINT ||
           signal == SIGHUP || signal == SIGPIPE;
}

#endif
