/* A number with its unit, as people write one in a rule or a flag: "300", "1.5 GiB", "50ms". */
#ifndef COMMAND_GATE_QUANTITY_H
#define COMMAND_GATE_QUANTITY_H

#include <stdbool.h>

#include "base/text.h"

enum unit { UNIT_COUNT, UNIT_BYTES, UNIT_NS };

struct quantity {
    double value;   /* in bytes or nanoseconds, if it has a unit */
    enum unit unit; /* UNIT_COUNT if none was written */
};

/*
 * Returns NULL, or a sentence on what is wrong. It never guesses at an ambiguous number. The caller
 * checks that the unit is the `wanted` one.
 */
const char *quantity_parse(struct pool *pool, const char *text, enum unit wanted,
                           struct quantity *quantity);

/* Parses a flag's time, where a number with no unit is in seconds. False if it is not a time. */
bool duration_parse(struct pool *pool, const char *text, double *ns);

/* Rounded, for people. NAN gives "-". */
const char *quantity_format(struct pool *pool, double value, enum unit unit);

/* For a rule: text that quantity_parse reads as `value`, or as a little more. */
const char *quantity_spell(struct pool *pool, double value, enum unit unit);

/* "count", "bytes" or "ns". */
const char *unit_name(enum unit unit);

#endif
