/* What a profile tells of a figure that may be an estimate, or only a part. */
#ifndef COMMAND_GATE_RULES_BOUNDS_H
#define COMMAND_GATE_RULES_BOUNDS_H

#include <stdbool.h>

struct bounds {
    double value; /* the best guess; NAN if there is none */
    double low;
    double high;       /* INFINITY if something was left out */
    bool is_unproven;  /* its error is not known, so it cannot pass */
    const char *doubt; /* why it is not exact, and what would settle that; or NULL */
};

static inline struct bounds bounds_exact(double value)
{
    return (struct bounds){.value = value, .low = value, .high = value};
}

#endif
