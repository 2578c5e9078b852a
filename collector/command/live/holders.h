/* Finds who holds the GPU locks that profiled processes wait for, by asking /proc. */
#ifndef COMMAND_LIVE_HOLDERS_H
#define COMMAND_LIVE_HOLDERS_H

#include "command/live/live_record.h"

/*
 * Checks once, and stores what it finds as sightings in the waiters' records (struct live_record,
 * of processes that still run). `gpuprof run` calls it every few hundredths of a second on shared
 * mappings, so that every later report has them. It reads /proc/locks only while a thread waits for
 * a holder that is not profiled, or may be blocked in a raw lock call.
 */
void holders_watch(const struct list *live_records);

#endif
