/* Finds who holds the GPU locks that profiled processes wait for, by asking /proc. */
#ifndef COMMAND_LIVE_HOLDERS_H
#define COMMAND_LIVE_HOLDERS_H

#include "command/live/live_record.h"

/*
 * Looks once, and stores what it sees into the waiters' records (struct live_record, of processes
 * that still run). `gpuprof run` calls it every few hundredths of a second on shared mappings, so
 * that every later report has it. It makes no system call while nobody waits for a stranger.
 */
void holders_watch(const struct list *live_records);

#endif
