/* Who this process is: its command, host, user and rank. */
#ifndef SHIM_PROCESS_IDENTITY_H
#define SHIM_PROCESS_IDENTITY_H

#include <stdint.h>

/* The rank that a launcher gave this process, or -1. */
long identity_rank(void);

/* When this program was loaded, or forked. */
uint64_t identity_start_ns(void);

#endif
