/*
 * A context's streams share its connections: the hardware queues to the GPU. A timing event waits
 * for its stream's work, and until then holds back all that follows it on its connection. That
 * serialises streams, and hangs two kernels that wait for each other.
 *
 * No call tells which streams share a connection, and one that is created later may queue behind an
 * event that is already recorded. So where a process asks for fewer connections than the driver's
 * default, nothing is timed, however few streams it has.
 */
#ifndef SHIM_CUDA_DRIVER_CONNECTIONS_H
#define SHIM_CUDA_DRIVER_CONNECTIONS_H

#include <stdbool.h>

/*
 * Reads CUDA_DEVICE_MAX_CONNECTIONS. Programs change it around the driver's start, which no hook
 * sees, so this is called on both sides of that, and a low value holds for good.
 */
void connections_check(void);

unsigned connections_count(void);
bool connections_are_few(void);

/* Copies have connections of their own, which CUDA_DEVICE_MAX_COPY_CONNECTIONS may cut. */
bool copy_connections_are_few(void);

#endif
