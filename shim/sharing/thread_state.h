/* The part of a thread's buffer (struct shim_thread) that belongs to shim/sharing. */
#ifndef SHIM_SHARING_THREAD_STATE_H
#define SHIM_SHARING_THREAD_STATE_H

struct sharing_thread {
    struct actor *actor; /* to be retired with the thread; may be NULL */
};

#endif
