/*
 * The signals that reach `gpuprof run` while its job runs.
 *
 * The program stays in our process group, so it keeps the terminal, and whatever is sent to the
 * group reaches it already. Passing that on would deliver it twice, and a second Ctrl-C cuts short
 * many a checkpoint. An idle child, the witness, tells the two cases apart: it gets what the group
 * gets, and not what is sent to us alone.
 */
#ifndef COMMAND_JOB_SIGNALS_H
#define COMMAND_JOB_SIGNALS_H

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

struct signals {
    sigset_t caught;
    sigset_t mask_before;
    struct sigaction child_action_before;
    pid_t witness; /* 0 if there is none */
    int witness_fd;
};

struct signal_event {
    int number; /* 0 if none came */
    bool reached_group;
    bool asks_to_stop;
};

void signals_start(struct signals *signals);

/* Restores the signal mask and the SIGCHLD action, as the program should inherit them. */
void signals_restore(const struct signals *signals);

/* Call it after the program has started, so that the witness gets no signal the program missed. */
void signals_start_witness(struct signals *signals);
void signals_stop_witness(struct signals *signals);

struct signal_event signals_wait(struct signals *signals, uint64_t timeout_ns);

/* Whether we have been stopped and continued, and signals_wait has yet to say so. */
bool signals_were_suspended(void);

/* Returns a signal that asked us to stop meanwhile, or 0. */
int signals_end(struct signals *signals);

#endif
