/* Notes a request to stop that comes between two runs, so that the runs so far are not lost. */
#ifndef COMMAND_SERIES_INTERRUPT_H
#define COMMAND_SERIES_INTERRUPT_H

void interrupt_watch(void);
void interrupt_unwatch(void);

/* For a signal that came during a run, which takes them itself. */
void interrupt_note(int signal);

/* The signal that came while watching, or 0. */
int interrupt_signal(void);

/*
 * A shell leaves its loop at Ctrl-C only if the command died of SIGINT, and shows that as 130 all
 * the same. So this dies of it where a shell is waiting, and returns for any other caller.
 */
void interrupt_tell_shell(int exit_code);

#endif
