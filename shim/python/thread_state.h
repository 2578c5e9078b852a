/* The Python part of a thread's buffer (core/thread.h). */
#ifndef SHIM_PYTHON_THREAD_STATE_H
#define SHIM_PYTHON_THREAD_STATE_H

#include "record/activity.h"
#include "record/python.h"

enum python_role { ROLE_UNKNOWN, ROLE_ORDINARY, ROLE_AUTOGRAD };

struct python_thread {
    struct record_python_thread *record; /* NULL unless the process has a known interpreter */
    struct python_line *sync_line;       /* of the sync that it is in; may be NULL */
    /* Its latest call that had a record_stack: that one's id, and when the call ended. */
    uint32_t site;
    uint64_t site_ticks;
    uint64_t waited_ticks; /* the end of its latest wait that was not part of a pause */
    struct pause_parts parts;
    uint64_t parts_ticks; /* the start of the pause that they are of */
    struct python_pause {
        uint64_t ns;
        uint64_t gpu_calls; /* the thread's count meanwhile */
        uint32_t from_stack;
    } pause;      /* the one that the current submission ends */
    uint8_t role; /* enum python_role */
};

#endif
