/*
 * Runs one job under the profiler, and follows its whole process tree.
 *
 * The job gets this process's environment, so GPUPROF_ options are passed on by setenv.
 */
#ifndef COMMAND_JOB_JOB_H
#define COMMAND_JOB_JOB_H

#include <sys/resource.h>

#include "report/profile/profile.h"

enum {
    JOB_EXIT_STOPPED = 124, /* after a time-out or a stall */
    JOB_EXIT_CANNOT_RUN = 126,
    JOB_EXIT_NOT_FOUND = 127,
};

#define JOB_DEFAULT_LINGER_NS INT64_C(2000000000)
#define JOB_DEFAULT_GRACE_NS INT64_C(5000000000)

struct job_request {
    char *const *command; /* ends with NULL; its first word is looked up in PATH */
    const char *dir;      /* for record files, made if absent; NULL for a temporary folder */
    /* The machine's folder, used if there is no `dir`. It gets the records and nothing else. */
    const char *shared_dir;
    /* Files that take the place of this process's own streams, or NULL. */
    const char *stdin_path;
    const char *stdout_path;
    const char *stderr_path;
    int64_t timeout_ns; /* 0 for none */
    int64_t stall_ns;   /* 0 for none */
    int64_t linger_ns;  /* how long to wait for idle processes that outlive the program */
    int64_t grace_ns;   /* from SIGTERM to SIGKILL, for a job that is ended */
    bool quiet;         /* leaves out the hints, which need saying once in a series */
    /* Gets the profile after a time-out or a stall, before the job is ended. May be NULL. */
    void (*on_stuck)(const struct profile *profile, void *context);
    void *context;
};

struct job_result {
    int exit_code;       /* as a shell gives it: 128+N after signal N; or a JOB_EXIT_ code */
    int signal;          /* the one that killed the program, or 0 */
    int interrupted_by;  /* a signal that asked this process to stop (Ctrl-C), or 0 */
    int64_t wall_ns;     /* until the program, and what it left at work on the GPU, had ended */
    struct rusage usage; /* the program's, and that of the orphans that ended before the report */
    struct profile *profile; /* finished, and in the caller's pool */
};

/*
 * False, after a message, if the program did not start. Then `result` holds only an exit code.
 * While it runs it reaps every child of this process, and passes signals on to the program.
 */
bool job_run(struct pool *pool, const struct job_request *request, struct job_result *result);

#endif
