/*
 * Says when a thread may read its frames in place, which is a hundred times quicker than by peek.
 *
 * That needs a layout which the interpreter has confirmed, and frames that stay: at shutdown the
 * interpreter frees those of daemon threads, wherever they are. So the gate is opened by a pending
 * call, which compares a walk with the interpreter's own and registers with atexit. When atexit
 * runs or drops that callback, the gate closes, and waits for the walks in progress.
 */
#ifndef SHIM_PYTHON_GATE_H
#define SHIM_PYTHON_GATE_H

#include "python/interpreter.h"

/*
 * Asks for the pending call, if that has not been done and the interpreter cannot be shutting down
 * under the caller. Not for a signal handler, or for a call that the interpreter itself makes.
 */
void python_gate_arm(const struct python_interpreter *interpreter);

/* If this returns true, python_gate_leave must follow. */
bool python_gate_enter(void);
void python_gate_leave(void);

/* Tells the record of the interpreter, and of what the pending call finds, now or later. */
void python_gate_record(const struct python_interpreter *interpreter);

/* The interpreter's main thread, or zeroes. */
struct python_state python_main_state(void);

void python_gate_after_fork(void);

#endif
