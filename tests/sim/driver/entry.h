/* Defines the driver's entry points: each is an export, a row for the resolvers and a line in the
 * log. One lock is held from the start of a call to its end, except while it waits. */
#ifndef SIM_ENTRY_H
#define SIM_ENTRY_H

/* With this, cuda.h declares each ABI name as itself, so the compiler checks every signature. */
#define __CUDA_API_VERSION_INTERNAL
#define CUDA_ENABLE_DEPRECATED
#include <cuda.h>

#include "machine/log.h"
#include "machine/machine.h"

/* What a call needs before it may run. */
enum {
    NOTHING = 0,
    INITIALIZED = 1,
    CONTEXT = 2 | INITIALIZED,
    NO_CAPTURE = 4 | INITIALIZED, /* "potentially unsafe" in the capture modes' documentation */
    LAUNCH_TIME = 8,              /* the host time of a launch */
    RECORD_TIME = 16,             /* that of an event's record */
};

struct entry_point {
    const char *base;
    const char *name;
    int since;
    bool per_thread;
    int needs;
    void *function;
};

/* The call that this thread is in. */
extern _Thread_local const struct entry_point *current_call;

CUresult call_begin(const struct entry_point *entry);
CUresult call_end(CUresult result);
void call_wait_until(uint64_t ns);
/* When this call's work reaches the device. All the nodes of a graph arrive together. */
uint64_t call_arrival_ns(void);
/* Logs that a rule was broken, and gives `result` back. */
CUresult call_violates(const char *rule, CUresult result);
uint64_t call_thread_id(void);
int driver_version(void);
extern const int library_version;

#define DEFINE_ENTRY(base, name, since, per_thread, needs, parameters, body)                       \
    EXPORT CUresult name parameters;                                                               \
    static const struct entry_point entry_##name = {base, #name, since, per_thread, needs, name};  \
    __attribute__((used, section("sim_entries"))) static const struct entry_point *row_##name =    \
        &entry_##name;                                                                             \
    CUresult name parameters                                                                       \
    {                                                                                              \
        return call_end(call_begin(&entry_##name) ?: (body));                                      \
    }

/* The export is `base` and `suffix`; the resolvers give it for versions from `since` on. */
#define ENTRY(base, suffix, since, needs, parameters, body)                                        \
    DEFINE_ENTRY(#base, base##suffix, since, false, needs, parameters, body)

/* The same, and its twin, in which stream 0 is the calling thread's own stream. */
#define TWINS(base, suffix, twin, since, needs, parameters, body)                                  \
    DEFINE_ENTRY(#base, base##suffix, since, false, needs, parameters, body)                       \
    DEFINE_ENTRY(#base, base##suffix##twin, since > 7000 ? since : 7000, true, needs, parameters,  \
                 body)

/* Stores a result through the caller's pointer. */
#define GIVE(place, value) ((place) ? (*(place) = (value), CUDA_SUCCESS) : CUDA_ERROR_INVALID_VALUE)

#define TRY(call)                                                                                  \
    do {                                                                                           \
        CUresult tried = (call);                                                                   \
        if (tried)                                                                                 \
            return tried;                                                                          \
    } while (0)

#endif
