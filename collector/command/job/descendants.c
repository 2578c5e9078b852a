#include "command/job/descendants.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>

#include "command/machine/procfs.h"

void family_start(struct family *family, struct pool *pool)
{
    *family = (struct family){.is_alive = true, .bystanders = proc_children(pool)};
    family->had_bystanders = family->bystanders.count > 0;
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

void family_reap(struct family *family, struct watch *watch, pid_t *witness)
{
    int status;
    struct rusage usage;
    pid_t pid;
    while ((pid = wait4(-1, &status, WNOHANG, &usage)) > 0) {
        if (pid == *witness)
            *witness = 0;
        if (pid == family->program) {
            family->program = 0;
            family->program_status = status;
            family->program_end_ns = monotonic_ns();
        } else if (index_find(&family->bystanders, (uint64_t)pid, NULL, NULL)) {
            continue;
        }
        add_usage(&family->usage, &usage);
        watch_reaped(watch, pid, status);
    }
    family->is_alive = pid == 0;
    if (family->is_alive && family->had_bystanders && !family->program)
        family->is_alive = proc_signal_descendants(0, &family->bystanders) > 0;
}

void family_signal(const struct family *family, int number)
{
    /* Without /proc, the program is all that is known. */
    if (proc_signal_descendants(number, &family->bystanders) == 0 && family->program)
        kill(family->program, number);
}

void family_end(void)
{
    prctl(PR_SET_CHILD_SUBREAPER, 0);
}
