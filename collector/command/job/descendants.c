#include "command/job/descendants.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>

#include "command/machine/procfs.h"
#include "command/os/clock.h"

void descendants_start(struct descendants *descendants, struct pool *pool)
{
    *descendants = (struct descendants){.is_alive = true, .bystanders = proc_children(pool)};
    descendants->had_bystanders = descendants->bystanders.count > 0;
    prctl(PR_SET_CHILD_SUBREAPER, 1);
}

static void add_usage(struct rusage *sum, const struct rusage *part)
{
    timeradd(&sum->ru_utime, &part->ru_utime, &sum->ru_utime);
    timeradd(&sum->ru_stime, &part->ru_stime, &sum->ru_stime);
    sum->ru_maxrss = part->ru_maxrss > sum->ru_maxrss ? part->ru_maxrss : sum->ru_maxrss;
    sum->ru_minflt += part->ru_minflt;
    sum->ru_majflt += part->ru_majflt;
    sum->ru_nvcsw += part->ru_nvcsw;
    sum->ru_nivcsw += part->ru_nivcsw;
}

void descendants_reap(struct descendants *descendants, struct watch *watch, pid_t *witness)
{
    int status;
    struct rusage usage;
    pid_t pid;
    while ((pid = wait4(-1, &status, WNOHANG, &usage)) > 0) {
        if (pid == *witness)
            *witness = 0;
        if (pid == descendants->program) {
            descendants->program = 0;
            descendants->program_status = status;
            descendants->program_end_ns = monotonic_ns();
        } else if (index_find(&descendants->bystanders, (uint64_t)pid, NULL, NULL)) {
            continue;
        }
        add_usage(&descendants->usage, &usage);
        watch_reaped(watch, pid, status);
    }
    descendants->is_alive = pid == 0;
    if (descendants->is_alive && descendants->had_bystanders && !descendants->program)
        descendants->is_alive = proc_signal_descendants(0, &descendants->bystanders) > 0;
}

void descendants_signal(const struct descendants *descendants, int number)
{
    /* Without /proc, the program is all that is known. */
    if (proc_signal_descendants(number, &descendants->bystanders) == 0 && descendants->program)
        kill(descendants->program, number);
}

void descendants_end(void)
{
    prctl(PR_SET_CHILD_SUBREAPER, 0);
}
