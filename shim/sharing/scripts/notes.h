/*
 * A note is an event that a short-lived helper (nvidia-smi, sleep, flock) sends to the process that
 * runs it, which is the one that waits. A process also leaves itself notes across an exec. Each
 * addressee has a hidden file beside the record files, so notes need GPUPROF_DIR.
 */
#ifndef SHIM_SHARING_SCRIPTS_NOTES_H
#define SHIM_SHARING_SCRIPTS_NOTES_H

#include "sharing/scripts/hidden_files.h"

enum { NOTE_PATH_BYTES = 432 };

/* The kind of note that stands in for signs_work's sign, to a script that has no record yet. */
enum { NOTE_TOOK_GPU = EVENT_END };

struct child_note {
    struct file_owner addressee;
    uint32_t kind; /* enum event_kind */
    uint64_t start_ns;
    uint64_t end_ns;
    struct record_claim claim;
    struct record_answer answer;
    uint64_t output;    /* for a query, the file that has the answer (see helper_output); or 0 */
    uint64_t unkept_ns; /* for queries that were counted in a record with no file: their time */
    uint32_t flags;     /* enum event_flag */
    uint32_t count;     /* for a query, of the calls that it stands for */
    uint32_t hold_use;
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
    uint64_t file_ns; /* when the file was made, of which `offset` has been read */
    uint64_t offset;
};

/* Opens this process's own notes, to go on where `reader` was. The caller closes `fd`. */
bool notes_open(struct actor *actor, struct note_reader *reader);
bool notes_next(struct note_reader *reader, struct child_note *note);

/* Whether so much has been read that the file should make way for a new one. */
bool notes_are_spent(const struct note_reader *reader);

void notes_remove(struct actor *actor);

#endif
