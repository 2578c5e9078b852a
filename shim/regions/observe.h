/*
 * What the CUDA hooks tell the regions. `thread` is the caller's own buffer, and `ns` the call's
 * time on the host. Call these after a call that succeeded, and only while the window is open,
 * except where it says otherwise. They keep errno.
 */
#ifndef SHIM_REGIONS_OBSERVE_H
#define SHIM_REGIONS_OBSERVE_H

#include <stdbool.h>
#include <stdint.h>

struct shim_thread;

/* Set for good by the first region. Relaxed: it guards no data. */
extern bool regions_in_use __attribute__((visibility("hidden")));

static inline bool observing(void)
{
    return __builtin_expect(__atomic_load_n(&regions_in_use, __ATOMIC_RELAXED), 0);
}

void observe_graph_launch(struct shim_thread *thread, uint64_t start_ticks, uint64_t ns,
                          uint64_t kernel_nodes);

/* `count` is above 1 only for a graph's copies. A `blocking` copy is an implicit sync. */
void observe_copy(struct shim_thread *thread, uint64_t count, uint64_t bytes, uint64_t ns,
                  bool pageable, bool blocking);

/* One of the program's synchronize calls. */
void observe_sync(struct shim_thread *thread, uint64_t ns);

/*
 * Device memory was reserved. Call it outside the window too. Keep the tag with the block, and
 * hand it to observe_release when the block goes, however that happens.
 */
uint64_t observe_alloc(struct shim_thread *thread, uint64_t bytes, uint64_t ns);

/* The block's memory is gone. Outside the window too; `thread` may be NULL, and the tag 0. */
void observe_release(struct shim_thread *thread, uint64_t tag, uint64_t bytes);

/* One of the program's calls that free device memory. `tag` is its block's, or 0. */
void observe_free(struct shim_thread *thread, uint64_t tag, uint64_t ns, bool blocking);

/* An allocation of `bytes` failed for lack of device memory. Outside the window too. */
void observe_out_of_memory(struct shim_thread *thread, uint64_t bytes);

#endif
