#include <inttypes.h>
#include <search.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "driver/memory.h"
#include "machine/vram.h"

enum { ALIGNMENT = 512, MAX_KEPT_BYTES = 16 << 20 };

static struct table blocks = {.object_bytes = sizeof(struct block), .capacity = 1 << 21};
static void *by_address;
/* The range that was freed last is given out again if the next request fits it. */
static struct block spare;

static const char *const kind_names[] = {
    [BLOCK_DEVICE] = "device", [BLOCK_POOL] = "pool",       [BLOCK_GRAPH] = "graph",
    [BLOCK_ARRAY] = "array",   [BLOCK_MANAGED] = "managed",
};

CUresult memory_charge(CUdevice device, size_t bytes, const char *kind)
{
    if (!vram_take(device_physical(device), bytes))
        return CUDA_ERROR_OUT_OF_MEMORY;
    log_line("alloc kind=%s bytes=%zu device=%d at=%" PRIu64, kind, bytes, device,
             machine_now_ns());
    return CUDA_SUCCESS;
}

void memory_refund(CUdevice device, size_t bytes, const char *by)
{
    vram_give_back(device_physical(device), bytes);
    log_line("free by=%s bytes=%zu device=%d at=%" PRIu64, by, bytes, device, machine_now_ns());
}

CUdeviceptr address_take(size_t bytes)
{
    /* Linux maps nothing here unless it is asked to. */
    static CUdeviceptr next = 0x300000000000;
    if (bytes <= spare.bytes) {
        spare.bytes = 0;
        return spare.start;
    }
    CUdeviceptr start = next;
    next += (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    return start;
}

/* Ranges that overlap are equal. */
static int compare_ranges(const void *left, const void *right)
{
    const struct block *a = left, *b = right;
    return a->start + a->bytes <= b->start ? -1 : b->start + b->bytes <= a->start;
}

/* NULL if the range overlaps another. */
struct block *block_add(enum block_kind kind, CUdevice device, CUdeviceptr start, size_t bytes)
{
    struct block *block = table_add(&blocks);
    block->kind = kind;
    block->device = device;
    block->start = start;
    block->bytes = bytes;
    if (kind != BLOCK_POOL && kind != BLOCK_GRAPH && kind != BLOCK_MAPPING)
        block->context = context_current();
    if (*(struct block **)tsearch(block, &by_address, compare_ranges) == block)
        return block;
    table_remove(&blocks, block);
    return NULL;
}

void block_remove(struct block *block)
{
    tdelete(block, &by_address, compare_ranges);
    if (block->kind == BLOCK_MANAGED || block->kind == BLOCK_PINNED) {
        munmap((void *)block->start, block->bytes);
    } else if (block->kind != BLOCK_MAPPING && block->kind != BLOCK_REGISTERED) {
        free(block->data);
        spare = *block;
    }
    table_remove(&blocks, block);
}

struct block *block_at(CUdeviceptr address)
{
    struct block key = {.start = address, .bytes = 1};
    struct block **found = tfind(&key, &by_address, compare_ranges);
    return found ? *found : NULL;
}

char *block_data(struct block *block, CUdeviceptr address)
{
    if (block->kind == BLOCK_MANAGED || block_is_on_host(block))
        return (char *)address;
    if (block->kind == BLOCK_MAPPING || block->bytes > MAX_KEPT_BYTES)
        return NULL;
    if (!block->data)
        block->data = zeroed(block->bytes, 1);
    return (char *)block->data + (address - block->start);
}

static CUdeviceptr map_host(size_t bytes)
{
    void *start = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED)
        machine_fail("out of room", "host memory");
    return (CUdeviceptr)start;
}

CUresult memory_allocate(CUdeviceptr *address, enum block_kind kind, CUdevice device, size_t bytes)
{
    if (!address || !bytes)
        return CUDA_ERROR_INVALID_VALUE;
    if (kind == BLOCK_PINNED)
        log_line("pin bytes=%zu", bytes);
    else
        TRY(memory_charge(device, bytes, kind_names[kind]));
    *address =
        kind == BLOCK_PINNED || kind == BLOCK_MANAGED ? map_host(bytes) : address_take(bytes);
    block_add(kind, device, *address, bytes)->charged = kind != BLOCK_PINNED;
    return CUDA_SUCCESS;
}

static void release(struct block *block, const char *by)
{
    if (block_is_on_host(block))
        log_line("unpin by=%s bytes=%zu", by, block->bytes);
    else if (block->kind != BLOCK_IMPORTED)
        memory_refund(block->device, block->bytes, by);
    block->charged = false;
    if (block->kind != BLOCK_GRAPH)
        block_remove(block);
}

CUresult memory_free(CUdeviceptr address)
{
    struct block *block = block_at(address);
    if (!block || block->start != address ||
        !(block->charged || block_is_on_host(block) || block->kind == BLOCK_IMPORTED))
        return CUDA_ERROR_INVALID_VALUE;
    release(block, "program");
    return CUDA_SUCCESS;
}

void memory_drop_context(CUcontext context)
{
    FOR_EACH(struct block *, block, &blocks)
        if (block->context == context)
            release(block, "context");
}
