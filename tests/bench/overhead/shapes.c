#include "shapes.h"
#include "operations.h"

#include <cuda.h>
#include <nvtx3/nvToolsExt.h>
#include <stdio.h>
#include <string.h>

enum { FEW_KERNELS = 8, BATCH_BYTES = 512, PACE_TURNS = 300 };

static CUfunction kernels[MAX_KERNELS];
static CUstream streams[2];
static CUevent event;
static void *batch;

void prepare_shapes(size_t size)
{
    static char names[MAX_KERNELS][32];

    for (size_t i = 0; i < size || i < FEW_KERNELS; i++) {
        if (kernels[i])
            continue;
        snprintf(names[i], sizeof names[i], "kernel_%zu", i);
        cuModuleGetFunction(&kernels[i], NULL, names[i]);
    }
    if (batch)
        return;
    cuMemHostAlloc(&batch, BATCH_BYTES, 0);
    cuStreamCreate(&streams[0], 0);
    cuStreamCreate(&streams[1], 0);
    cuEventCreate(&event, 0);
}

static inline void launch(size_t kernel, CUstream stream)
{
    cuLaunchKernel(kernels[kernel], 64, 1, 1, 256, 1, 1, 0, stream, NULL, NULL);
}

static void launch_in_turn(size_t launches, size_t kernel_count)
{
    for (size_t i = 0, next = 0; i < launches; i++) {
        launch(next, NULL);
        next = next + 1 < kernel_count ? next + 1 : 0;
    }
}

void launch_in_a_loop(size_t count, size_t kernel_count)
{
    launch_in_turn(count, kernel_count);
    calls_made.launches += count;
}

void sync_every(size_t count, size_t launches)
{
    for (size_t step = 0; step < count; step++) {
        for (size_t i = 0; i < launches; i++)
            launch((step * launches + i) % FEW_KERNELS, NULL);
        cuStreamSynchronize(NULL);
    }
    calls_made.launches += count * launches;
    calls_made.syncs += count;
}

void record_event_every(size_t count, size_t launches)
{
    for (size_t step = 0; step < count; step++) {
        for (size_t i = 0; i < launches; i++)
            launch((step * launches + i) % FEW_KERNELS, streams[0]);
        cuEventRecord(event, streams[0]);
    }
    calls_made.launches += count * launches;
    calls_made.events += count;
}

/* As from Python, whose bindings copy every name to the same place. */
#define PUSH(buffer, name) nvtxRangePushA(memcpy(buffer, name, sizeof name))

void range_around(size_t count, size_t launches)
{
    static const char names[][16] = {"embed", "attention", "feed forward", "norm"};
    char buffer[sizeof *names];

    for (size_t step = 0; step < count; step++) {
        PUSH(buffer, names[step % 4]);
        launch_in_turn(launches, FEW_KERNELS);
        nvtxRangePop();
    }
    calls_made.launches += count * launches;
    calls_made.ranges += count;
}

void launch_on_two_streams(size_t count, size_t launches)
{
    for (size_t step = 0; step < count; step++) {
        for (size_t i = 0; i < launches; i++)
            launch(i / 2 % FEW_KERNELS, streams[i % 2]);
        cuStreamSynchronize(streams[0]);
        cuStreamSynchronize(streams[1]);
    }
    calls_made.launches += count * launches;
    calls_made.syncs += 2 * count;
}

void serve_requests(size_t count, size_t launches)
{
    for (size_t step = 0; step < count; step++) {
        cuMemcpyHtoDAsync(1, batch, BATCH_BYTES, streams[0]);
        for (size_t i = 0; i < launches; i++)
            launch(i % FEW_KERNELS, streams[0]);
        cuStreamSynchronize(streams[0]);
    }
    calls_made.copies += count;
    calls_made.launches += count * launches;
    calls_made.syncs += count;
}

void launch_twice_a_step(size_t count, size_t kernel_count)
{
    for (size_t step = 0; step < count; step++) {
        launch_in_turn(2 * kernel_count, kernel_count);
        cuStreamSynchronize(NULL);
    }
    calls_made.launches += count * 2 * kernel_count;
    calls_made.syncs += count;
}

void launch_at_a_pace(size_t count, size_t kernel_count)
{
    for (size_t step = 0; step < count; step++) {
        for (size_t i = 0; i < 2 * kernel_count; i++) {
            launch(i % kernel_count, NULL);
            for (size_t turn = 0, number = i; turn < PACE_TURNS; turn++, number *= number)
                __asm__ volatile("" : "+r"(number));
        }
        cuStreamSynchronize(NULL);
    }
    calls_made.launches += count * 2 * kernel_count;
    calls_made.syncs += count;
}

void train(size_t count, size_t kernel_count)
{
    char buffer[32];

    for (size_t step = 0; step < count; step++) {
        snprintf(buffer, sizeof buffer, "step %zu", step);
        nvtxRangePushA(buffer);
        cuMemcpyHtoDAsync(1, batch, BATCH_BYTES, NULL);
        cuMemcpyHtoDAsync(1, batch, BATCH_BYTES, NULL);
        PUSH(buffer, "forward");
        launch_in_turn(kernel_count, kernel_count);
        nvtxRangePop();
        PUSH(buffer, "backward");
        launch_in_turn(kernel_count, kernel_count);
        nvtxRangePop();
        PUSH(buffer, "optimizer");
        launch_in_turn(kernel_count / 8, kernel_count);
        nvtxRangePop();
        cuEventRecord(event, NULL);
        cuStreamSynchronize(NULL);
        nvtxRangePop();
    }
    calls_made.launches += count * (2 * kernel_count + kernel_count / 8);
    calls_made.copies += 2 * count;
    calls_made.ranges += 4 * count;
    calls_made.events += count;
    calls_made.syncs += count;
}
