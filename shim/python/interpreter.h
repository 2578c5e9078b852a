/* The CPython interpreter that was loaded with the program, if there is one. */
#ifndef SHIM_PYTHON_INTERPRETER_H
#define SHIM_PYTHON_INTERPRETER_H

#include "record/python.h"

struct python_interpreter {
    struct python_layout layout;
    int (*is_running)(void);
    void *(*own_state)(void);
};

/*
 * NULL if there is none that is understood, or with GPUPROF_PYTHON=0. One that is opened later is
 * not used, since it may be closed again under a hook.
 */
const struct python_interpreter *python_interpreter(void);

/* The calling thread's. Its address is 0 if it has none, or the interpreter is not running. */
struct python_state python_own_state(const struct python_interpreter *interpreter);

#endif
