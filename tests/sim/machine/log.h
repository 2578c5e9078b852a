/* The log of the truth: a text file for each process in SIMCUDA_LOG, one event a line.
 * It is a shared mapping, so it survives SIGKILL and holds no descriptor. Callers take turns. */
#ifndef SIM_LOG_H
#define SIM_LOG_H

#include <stdint.h>

__attribute__((format(printf, 1, 2))) void log_line(const char *format, ...);
void log_text(const char *what, uint32_t id, const char *text);

/* Takes the page fault of the next lines now, so that it does not fall behind a submission. */
void log_look_ahead(void);

void log_after_fork(void);

#endif
