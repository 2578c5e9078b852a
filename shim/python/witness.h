/* All that is asked of the interpreter through its own API. The caller holds its lock. */
#ifndef SHIM_PYTHON_WITNESS_H
#define SHIM_PYTHON_WITNESS_H

#include "python/interpreter.h"

enum testimony {
    TESTIMONY_NONE,      /* it is shutting down, or nothing could be read */
    TESTIMONY_TOO_EARLY, /* it is in an import, which importing atexit might upset */
    TESTIMONY_DENIES,
    TESTIMONY_CONFIRMS,
};

/* Compares a walk of the caller's frames with the interpreter's own. */
enum testimony python_witness(const struct python_interpreter *interpreter);

/*
 * Has `function` called before threads are freed; at once, if that cannot be arranged. False if it
 * has left a KeyboardInterrupt or a SystemExit for the program.
 */
bool python_call_at_exit(void (*function)(void));

#endif
