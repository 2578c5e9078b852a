/* Local time: reading a date, and cutting a range into steps that follow the clock on the wall. */
#ifndef COMMAND_USAGE_CALENDAR_H
#define COMMAND_USAGE_CALENDAR_H

#include <stdbool.h>
#include <stdint.h>

#include "base/pool.h"
#include "command/os/clock.h"

#define HOUR_NS (3600 * SECOND_NS)
#define DAY_NS (24 * HOUR_NS)

/* In 2202. Up to here, a step of 30 years can be added to any instant. */
#define LATEST_EPOCH_NS (85000 * DAY_NS)

/*
 * Reads "2026-03-01 02:00:05.5", a start of that, or a time of today; then perhaps "Z" or "+05:30".
 * A time that the clocks show twice is the first. Returns NULL, or what is wrong as a phrase.
 */
const char *calendar_parse(const char *text, int64_t now_epoch_ns, int64_t *epoch_ns);

/* A round step of which about 30 at most fill the length. */
int64_t calendar_step_for(int64_t length_ns);

/*
 * A step is whole seconds and counts from midnight, or else whole days. These give the start of the
 * step that has an instant, and of the next.
 */
int64_t calendar_floor(int64_t epoch_ns, int64_t step_ns);
int64_t calendar_next(int64_t epoch_ns, int64_t step_ns);

/* As strftime does, in local time. */
__attribute__((format(strftime, 2, 0))) const char *
calendar_format(struct pool *pool, const char *format, int64_t epoch_ns);

/* "2026-03-01T02:00:00+05:30". */
const char *calendar_iso(struct pool *pool, int64_t epoch_ns);

#endif
