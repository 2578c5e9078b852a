#include "cuda/memory/memory.h"

#include "core/clock.h"
#include "cuda/driver/account.h"
#include "cuda/memory/blocks.h"
#include "cuda/memory/vram.h"
#include "cuda/timing/waits.h"
#include "regions/observe.h"

/* Both are set for good. Relaxed: the program orders an allocation and its use. */
static bool has_pinned_or_managed;
static bool has_imported;

void memory_imported(void)
{
    __atomic_store_n(&has_imported, true, __ATOMIC_RELAXED);
}

bool memory_may_span_devices(void)
{
    return devices_are_several() || __atomic_load_n(&has_imported, __ATOMIC_RELAXED);
}

bool memory_may_be_pinned(void)
{
    return __atomic_load_n(&has_pinned_or_managed, __ATOMIC_RELAXED);
}

static void note_pinned_or_managed(void)
{
    __atomic_store_n(&has_pinned_or_managed, true, __ATOMIC_RELAXED);
}

static struct context *context_of(struct call *call)
{
    return call->stream ? queue_of(call->thread, call->stream).context
                        : context_current(call->thread);
}

static void allocation_failed(struct call *call)
{
    if (call->result == CUDA_ERROR_OUT_OF_MEMORY)
        vram_exhausted(call, context_device(context_of(call)));
}

void memory_wanted(struct call *call, uint64_t bytes)
{
    call->bytes = bytes;
    call->failed = allocation_failed;
}

void memory_wanted_on(struct call *call, uint64_t bytes, CUstream stream)
{
    call_on(call, stream);
    memory_wanted(call, bytes);
}

static uint64_t ticks_of(const struct call *call)
{
    return call->end_ticks ? call->end_ticks : clock_ticks();
}

void memory_count_in(struct call *call, struct block *block, uint64_t ns)
{
    if (call->counts)
        account_work(call->thread, block->device ? WORK_ALLOC : WORK_PIN, 1, block->bytes, ns);
    if (block->device)
        block->tag = observe_alloc(call->thread, block->bytes, ns == ACCOUNT_NO_TIME ? 0 : ns);
    else
        note_pinned_or_managed();
    device_change(call->thread, block->device, (int64_t)block->bytes, call->end_ticks);
}

void memory_count_out(struct call *call, const struct block *block)
{
    device_change(call->thread, block->device, -(int64_t)block->bytes, ticks_of(call));
    device_note_freed(block->device);
    if (block->device)
        observe_release(call->thread, block->tag, block->bytes);
}

/*
 * Counts and stores a new block. An older one at the same address must have been freed with no hook
 * seeing it, as when a graph frees its own allocations at a launch.
 */
static void keep(struct call *call, struct block block, uint64_t ns)
{
    if (!block.key)
        return;
    struct block replaced;
    memory_count_in(call, &block, ns);
    if (!blocks_add(&block, &replaced))
        account_no_memory();
    else if (replaced.key)
        memory_count_out(call, &replaced);
}

void memory_allocated(struct call *call, enum block_space space, uint64_t address, uint64_t bytes)
{
    struct context *context = context_current(call->thread);
    struct device *device = space == BLOCK_PINNED ? NULL : context_device(context);
    call->bytes = bytes;
    if (device || space == BLOCK_PINNED)
        keep(call, (struct block){block_key(space, address), bytes, 0, device, context}, call->ns);
}

void memory_managed(struct call *call, CUdeviceptr address, uint64_t bytes)
{
    note_pinned_or_managed();
    memory_allocated(call, BLOCK_DEVICE, address, bytes);
}

/* A pool belongs to a device, or to the host, and outlives any context. */
void memory_allocated_in_order(struct call *call, CUdeviceptr address, uint64_t bytes)
{
    if (call->captured || !address)
        return;
    CUpointer_attribute attributes[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                        CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
    unsigned type = 0;
    int ordinal = -1;
    void *values[] = {&type, &ordinal};
    DRIVER(pointer_attributes, 2, attributes, values, address);
    struct block block = {.key = block_key(BLOCK_DEVICE, address), .bytes = bytes};
    if (type != CU_MEMORYTYPE_HOST)
        block.device =
            type && ordinal >= 0 ? device_get(ordinal) : context_device(context_of(call));
    keep(call, block, call->ns);
}

static void free_failed(struct call *call)
{
    struct block replaced;
    if (blocks_add(&call->block, &replaced))
        device_change(call->thread, call->block.device, (int64_t)call->bytes, call->end_ticks);
}

void memory_freeing(struct call *call, enum block_space space, uint64_t address)
{
    call->block = blocks_take(block_key(space, address));
    if (!call->block.key)
        return;
    call->bytes = call->block.bytes;
    call->failed = free_failed;
    device_change(call->thread, call->block.device, -(int64_t)call->bytes, clock_ticks());
}

void memory_freeing_on(struct call *call, CUdeviceptr address, CUstream stream)
{
    call_on(call, stream);
    if (!call->captured)
        memory_freeing(call, BLOCK_DEVICE, address);
}

void memory_freed(struct call *call, bool blocking)
{
    const struct block *block = &call->block;
    if (!block->key)
        return;
    device_note_freed(block->device);
    call_count_as(call, block->device ? WORK_FREE : WORK_UNPIN);
    if (blocking) {
        call_count_as(call, WORK_IMPLICIT_SYNC);
        wait_implied(call, block->context);
    }
    if (!block->device)
        return;
    if (call->counts)
        observe_free(call->thread, block->tag, call->ns, blocking);
    observe_release(call->thread, block->tag, block->bytes);
}

void memory_replay_alloc(struct call *call, CUdeviceptr address, uint64_t bytes, CUdevice ordinal)
{
    struct block earlier = blocks_take(block_key(BLOCK_DEVICE, address));
    if (earlier.key)
        memory_count_out(call, &earlier);
    struct device *device = device_get(ordinal);
    if (device)
        keep(call, (struct block){block_key(BLOCK_DEVICE, address), bytes, 0, device, NULL},
             ACCOUNT_NO_TIME);
}

void memory_replay_free(struct call *call, CUdeviceptr address)
{
    struct block block = blocks_take(block_key(BLOCK_DEVICE, address));
    if (!block.key)
        return;
    if (call->counts) {
        account_work(call->thread, WORK_FREE, 1, block.bytes, ACCOUNT_NO_TIME);
        observe_free(call->thread, block.tag, 0, false);
    }
    memory_count_out(call, &block);
}

struct loss {
    struct call *call; /* NULL to keep the blocks */
    const struct context *context;
};

static bool is_lost(void *row, void *context)
{
    struct block *block = row;
    const struct loss *loss = context;
    if (block->context != loss->context)
        return false;
    block->context = NULL;
    if (loss->call)
        memory_count_out(loss->call, block);
    return loss->call != NULL;
}

void memory_lost_with(struct call *call, const struct context *context)
{
    blocks_sweep(is_lost, &(struct loss){call, context});
}

void memory_disown(const struct context *context)
{
    blocks_sweep(is_lost, &(struct loss){NULL, context});
}
