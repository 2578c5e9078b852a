/* Folding replaces numbers in names by '#': "step 1" and "step 2" both become "step #". Pure. */
#ifndef SHIM_REGIONS_FOLD_H
#define SHIM_REGIONS_FOLD_H

#include <stdbool.h>
#include <stddef.h>

enum fold_reach {
    FOLD_WORDS,      /* numbers, addresses and UUIDs that stand alone: not "conv2d" or "layer.3" */
    FOLD_ALL_DIGITS, /* every run of digits */
};

/* Folds `text` in place, ends it with a NUL, and returns its new length. */
size_t fold_counters(char *text, enum fold_reach reach);

bool fold_would_change(const char *text);

/*
 * A quick test that FOLD_WORDS turns `name` into `folded`, which must be fully folded itself. It
 * handles only short whole numbers, so false proves nothing.
 */
bool fold_gives(const char *name, const char *folded);

#endif
