/* The numbers in a name that a compiler or a scheduler hands out. */
#ifndef COMMAND_GATE_IDENTITY_COUNTERS_H
#define COMMAND_GATE_IDENTITY_COUNTERS_H

#include <stdbool.h>

#include "base/pool.h"

/* Stands for a counter in a template: unlike '*', no real name has it. */
#define COUNTER_SIGN '\x01'

/*
 * A kernel's name with COUNTER_SIGN for each counter and the punctuation before it, since the first
 * of a family often has neither. Types, tiles, sizes and template arguments are no counters.
 */
const char *kernel_template(struct pool *pool, const char *name);

/* The template with `filling` for each counter. */
const char *template_filled(struct pool *pool, const char *template, const char *filling);

/* A template that has the counters of both. The two must be the same when filled with "". */
const char *templates_united(struct pool *pool, const char *one, const char *other);

/* A region's name with '#' for each number. A test's name stays, since its numbers make it one. */
const char *region_template(struct pool *pool, const char *name);

/* Whether the name says that one of its numbers is a batch's size, as "decode_bs7" does. */
bool region_names_its_batch(const char *name);

#endif
