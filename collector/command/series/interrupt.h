/* Notes a request to stop that comes between two runs, so that the runs so far are not lost. */
#ifndef COMMAND_SERIES_INTERRUPT_H
#define COMMAND_SERIES_INTERRUPT_H

void interrupt_watch(void);
void interrupt_unwatch(void);

/* Notes a signal that came during a run, when job_run receives signals in place of our handler. */
void interrupt_note(int signal);

/* The signal that came while watching, or 0. */
int interrupt_signal(void);

/*
 * After Ctrl-C, a shell breaks out of a loop only if the command died of SIGINT; $? is 130 either
 * way. So this raises SIGINT if we were interrupted and the parent is a shell. Else it returns.
 */
void interrupt_tell_shell(int exit_code);

#endif
