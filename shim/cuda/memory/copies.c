#include "cuda/memory/copies.h"

#include "core/hot.h"
#include "core/missed.h"
#include "cuda/driver/account.h"
#include "cuda/memory/arrays.h"
#include "cuda/memory/blocks.h"
#include "cuda/memory/memory.h"
#include "cuda/timing/transfers.h"
#include "cuda/timing/waits.h"
#include "regions/observe.h"

struct memory_facts {
    bool on_host;
    bool pageable;
    int ordinal; /* -1 if unknown; CU_DEVICE_INVALID for a GPU that the process cannot see */
};

static struct memory_facts ask_driver(uint64_t address)
{
    CUpointer_attribute attributes[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                        CU_POINTER_ATTRIBUTE_IS_MANAGED,
                                        CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
    unsigned type = 0;
    unsigned managed = 0;
    int ordinal = -1;
    void *values[] = {&type, &managed, &ordinal};
    if (DRIVER(pointer_attributes, 3, attributes, values, address) != CUDA_SUCCESS)
        missed_add(RECORD_MISSED_DETAIL,
                   "addresses that the driver could not place, taken as pageable memory", 1);
    /* Managed memory has no fixed place. It counts as the device's, as its allocation does. */
    bool on_host = !managed && (type == 0 || type == CU_MEMORYTYPE_HOST);
    return (struct memory_facts){on_host, on_host && type == 0, on_host || managed ? -1 : ordinal};
}

/* An array that no hook made, such as a level of a mipmap, is taken to be on the current device. */
static int ordinal_of_array(uint64_t handle)
{
    const struct device *device = blocks_find(block_key(BLOCK_ARRAY, handle)).device;
    CUdevice ordinal = -1;
    if (device)
        return device->record->ordinal;
    DRIVER(current_device, &ordinal);
    return ordinal;
}

ALWAYS_INLINE struct memory_facts examine(struct copy_end end)
{
    struct memory_facts facts = {end.place == END_HOST, end.place == END_HOST, -1};
    if (!end.address)
        return facts;
    if (end.place == END_ANY)
        return ask_driver(end.address);
    if (end.place == END_HOST && memory_may_be_pinned())
        facts.pageable = ask_driver(end.address).pageable;
    if (end.place == END_PEER || (end.place == END_DEVICE && memory_may_span_devices()))
        facts.ordinal = ask_driver(end.address).ordinal;
    if (end.place == END_ARRAY && memory_may_span_devices())
        facts.ordinal = ordinal_of_array(end.address);
    return facts;
}

ALWAYS_INLINE unsigned kind_of(struct copy_end to_end, struct copy_end from_end)
{
    struct memory_facts to = examine(to_end);
    struct memory_facts from = examine(from_end);
    enum copy_direction direction = COPY_D2D;
    if (from.on_host)
        direction = to.on_host ? COPY_H2H : COPY_H2D;
    else if (to.on_host)
        direction = COPY_D2H;
    else if (to.ordinal == -1 || from.ordinal == -1 ? to_end.place == END_PEER
                                                    : to.ordinal != from.ordinal)
        direction = COPY_PEER;
    return work_copy_kind(direction, to.pageable || from.pageable ? COPY_PAGEABLE : 0);
}

static inline void count_copy(struct call *call, unsigned kind, uint64_t bytes, uint64_t ns)
{
    call->bytes += bytes;
    account_work(call->thread, kind | (bytes <= CUDA_SMALL_COPY_BYTES ? COPY_SMALL : 0), 1, bytes,
                 ns);
    observe_copy(call->thread, 1, bytes, ns, kind & COPY_PAGEABLE, !call->stream);
}

void copy_blocking(struct call *call, uint64_t bytes)
{
    transfer_prepare(call, TALLY_COPY, bytes, true);
    call->launch.stamp = queues_stamp_wait(call->thread);
}

void copy_on(struct call *call, CUstream stream, uint64_t bytes)
{
    call_on(call, stream);
    transfer_prepare(call, TALLY_COPY, bytes, false);
}

void copy_back_on(struct call *call, CUstream stream, uint64_t bytes)
{
    call_on(call, stream);
    transfer_prepare(call, TALLY_COPY, bytes, true);
}

static unsigned staging_of(unsigned kind)
{
    return kind & COPY_PAGEABLE ? STEP_IS_STAGED : 0;
}

/* A blocking copy with a host side returns only when its stream's earlier work has finished. */
static void blocking_copy_done(struct call *call, unsigned kind)
{
    struct queue queue = queue_of(call->thread, stream_meant(NULL, call->per_thread));
    enum copy_direction direction = work_copy_direction(kind);
    bool has_waited = direction == COPY_H2D || direction == COPY_D2H;
    transfer_done(call, staging_of(kind) |
                            (has_waited ? STEP_CONFIRMS | STEP_IS_SYNC | STEP_IS_DRAWN : 0));
    if (has_waited)
        queue_confirm(queue.index, call->launch.stamp);
    wait_catch_up(call, queue.context);
}

void copy_done(struct call *call, struct copy_end to, struct copy_end from, uint64_t bytes)
{
    if (call->captured || (call->stream && !call->counts))
        return;
    unsigned kind = kind_of(to, from);
    if (call->stream)
        transfer_done(call, staging_of(kind));
    else
        blocking_copy_done(call, kind);
    if (call->counts)
        count_copy(call, kind, bytes, call->ns);
    if (!call->stream)
        call_count_as(call, WORK_IMPLICIT_SYNC);
}

static struct copy_end end_of(CUmemorytype type, const void *host, CUdeviceptr device,
                              CUarray array)
{
    if (type == CU_MEMORYTYPE_HOST)
        return at_host(host);
    if (type == CU_MEMORYTYPE_UNIFIED)
        return at_any(device);
    return type == CU_MEMORYTYPE_DEVICE ? at_some_device(device) : at_array(array);
}

#define TO(copy) end_of((copy)->dstMemoryType, (copy)->dstHost, (copy)->dstDevice, (copy)->dstArray)
#define FROM(copy)                                                                                 \
    end_of((copy)->srcMemoryType, (copy)->srcHost, (copy)->srcDevice, (copy)->srcArray)

unsigned copy_kind_3d(const CUDA_MEMCPY3D *copy)
{
    return kind_of(TO(copy), FROM(copy));
}

void copy_done_2d(struct call *call, const CUDA_MEMCPY2D *copy)
{
    copy_done(call, TO(copy), FROM(copy), copy->WidthInBytes * copy->Height);
}

void copy_done_3d(struct call *call, const CUDA_MEMCPY3D *copy)
{
    copy_done(call, TO(copy), FROM(copy), copy->WidthInBytes * copy->Height * copy->Depth);
}

static struct copy_end as_peer(struct copy_end end)
{
    return end.place == END_DEVICE ? at_peer(end.address) : end;
}

void copy_done_3d_peer(struct call *call, const CUDA_MEMCPY3D_PEER *copy)
{
    copy_done(call, as_peer(TO(copy)), as_peer(FROM(copy)),
              copy->WidthInBytes * copy->Height * copy->Depth);
}

void copy_done_batch(struct call *call, const CUdeviceptr *to, const CUdeviceptr *from,
                     const size_t *sizes, size_t count)
{
    transfer_done(call, 0);
    for (size_t i = 0; i < count && call->counts && !call->captured; i++)
        count_copy(call, kind_of(at_any(to[i]), at_any(from[i])), sizes[i], call->ns / count);
}

static struct copy_end end_of_operand(const CUmemcpy3DOperand *operand)
{
    return operand->type == CU_MEMCPY_OPERAND_TYPE_ARRAY ? at_array(operand->op.array.array)
                                                         : at_any(operand->op.ptr.ptr);
}

/* An extent is in elements if either operand is an array, and otherwise in bytes. */
static uint64_t bytes_of_batched(const CUDA_MEMCPY3D_BATCH_OP *copy)
{
    uint64_t elements = copy->extent.width * copy->extent.height * copy->extent.depth;
    const CUmemcpy3DOperand *operand =
        copy->src.type == CU_MEMCPY_OPERAND_TYPE_ARRAY ? &copy->src : &copy->dst;
    CUDA_ARRAY3D_DESCRIPTOR form;
    if (operand->type != CU_MEMCPY_OPERAND_TYPE_ARRAY ||
        DRIVER(array_form, &form, operand->op.array.array) != CUDA_SUCCESS)
        return elements;
    return elements * array_element_bits(form.Format, form.NumChannels) / 8;
}

void copy_done_3d_batch(struct call *call, const CUDA_MEMCPY3D_BATCH_OP *copies, size_t count)
{
    transfer_done(call, 0);
    for (size_t i = 0; i < count && call->counts && !call->captured; i++)
        count_copy(call, kind_of(end_of_operand(&copies[i].dst), end_of_operand(&copies[i].src)),
                   bytes_of_batched(&copies[i]), call->ns / count);
}

void copy_done_over_fabric(struct call *call, size_t count)
{
    transfer_done(call, 0);
    if (call->counts)
        missed_add(RECORD_MISSED_COUNTS, "copies over a fabric, which are not counted", count);
}

void memset_on(struct call *call, CUstream stream, uint64_t bytes)
{
    call->bytes = bytes;
    call_on(call, stream);
    transfer_prepare(call, TALLY_MEMSET, bytes, false);
}

void memset_done(struct call *call)
{
    transfer_done(call, 0);
    if (!call->captured)
        call_count_as(call, WORK_MEMSET);
}
