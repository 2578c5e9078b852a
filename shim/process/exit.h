/* Hooks and handlers for each way to exit, so that the record is closed and reported. */
#ifndef SHIM_PROCESS_EXIT_H
#define SHIM_PROCESS_EXIT_H

/* Registers handlers for the exits that no hook sees, such as a return from main. */
void exit_start_up(void);

#endif
