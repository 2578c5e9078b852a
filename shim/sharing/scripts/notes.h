/*
 * A note is an event that a short-lived helper (nvidia-smi, sleep, flock) sends to the process that
 * runs it, which is the one that waits. A process also leaves itself notes across an exec. Each
 * addressee has a hidden file beside the record files, so notes need GPUPROF_DIR. A process removes
 * its file when it ends.
 */
#ifndef SHIM_SHARING_SCRIPTS_NOTES_H
#define SHIM_SHARING_SCRIPTS_NOTES_H

#include <sys/types.h>

#include "sharing/locks/actor.h"

enum { NOTE_PATH_BYTES = 432 };

struct child_note {
    uint32_t magic;
    uint32_t kind;          /* enum event_kind */
    uint64_t start_jiffies; /* the addressee's start time, since pids are reused */
    uint64_t start_ns;
    uint64_t end_ns;
    struct record_claim claim;
    int32_t fd;     /* for EVENT_ADOPT */
    uint32_t class; /* enum lock_class */
    char path[NOTE_PATH_BYTES];
};

bool notes_are_possible(void);

bool notes_exist(struct actor *actor, pid_t pid);

/* Appends a note to `pid`'s file; false on failure. With a NULL `note`, only creates the file. */
bool notes_post(struct actor *actor, pid_t pid, struct child_note *note);

struct note_reader {
    int fd;
    uint64_t start_jiffies;
    uint64_t offset;
};

/* Opens this process's own notes. False if it has none. The caller closes `fd`. */
bool notes_open(struct actor *actor, struct note_reader *reader, uint64_t offset);
bool notes_next(struct note_reader *reader, struct child_note *note);

void notes_remove(struct actor *actor);

#endif
