/* Launches in the shapes that real programs give them. Each function makes `count` steps. */
#pragma once

#include <stddef.h>

void prepare_shapes(size_t size);

/* A step is one launch, of the next of `kernel_count` kernels. Nothing ever waits. */
void launch_in_a_loop(size_t count, size_t kernel_count);

/* A step is `launches` of 8 kernels in turn, and then what the name says. */
void sync_every(size_t count, size_t launches);
void record_event_every(size_t count, size_t launches);
void range_around(size_t count, size_t launches);
/* Each kernel is launched on one stream and then the other. Both are waited for. */
void launch_on_two_streams(size_t count, size_t launches);

/* A step is a copy from pinned memory, `launches` launches and a sync: one request to a server. */
void serve_requests(size_t count, size_t launches);

/* A step runs through the kernels twice, and waits. */
void launch_twice_a_step(size_t count, size_t kernel_count);

/* The same, with about 0.3 us of arithmetic after each launch, so that every one is replayed. */
void launch_at_a_pace(size_t count, size_t kernel_count);

/*
 * A step is a numbered range with two pinned copies in it, three ranges that run through the
 * kernels twice and then through an eighth of them, an event and a sync.
 */
void train(size_t count, size_t kernel_count);
