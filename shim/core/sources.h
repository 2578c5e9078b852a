/*
 * A source of events is a part of the shim that writes to the record: CUDA, sharing, regions and so
 * on. Each fills in a struct source to be called at start, fork, thread exit, exec and exit.
 *
 * All these callbacks may run in a signal handler. None may call the driver.
 */
#ifndef SHIM_CORE_SOURCES_H
#define SHIM_CORE_SOURCES_H

#include "record/format.h"

struct shim_thread;

/* Any member may be NULL. */
struct source {
    /* From the library's constructor, if enabled. Keep it cheap: every process runs it. */
    void (*start)(void);
    /* The record has just been made, on the calling thread. */
    void (*record_opened)(void);
    /* The calling thread has taken the buffer, which may be new. Signals are blocked. */
    void (*thread_begins)(struct shim_thread *thread);
    /* The buffer's thread has ended; usually it is the caller. A later thread reuses the buffer. */
    void (*thread_ends)(struct shim_thread *thread);
    /* A child is about to start. The caller may be that child, between vfork and exec. */
    void (*child_begins)(void);
    /*
     * In a forked child: forget every entry, name id and thread buffer. They are the parent's, and
     * may be read here for the last time.
     */
    void (*after_fork)(void);
    /* The process exits or is about to exec, whether or not it has a record. An exec may fail. */
    void (*process_ends)(enum record_end how);
    void (*exec_failed)(void);
};

/* Defined in shim/sources.c. It ends with NULL. */
extern const struct source *const shim_sources[] __attribute__((visibility("hidden")));

void sources_start(void);
void sources_record_opened(void);
void sources_thread_begins(struct shim_thread *thread);
void sources_thread_ends(struct shim_thread *thread);
void sources_child_begins(void);
void sources_after_fork(void);
void sources_process_ends(enum record_end how);
void sources_exec_failed(void);

#endif
