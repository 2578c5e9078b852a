/* The clock that the instants in this host's records are on. */
#ifndef COMMAND_OS_CLOCK_H
#define COMMAND_OS_CLOCK_H

#include <stdint.h>

uint64_t monotonic_ns(void);

#endif
