/* Carries out copies and fills: checks their bounds, finds their direction and moves the bytes. */
#include <string.h>

#include "driver/memory.h"

enum { LATENCY_NS = 1000, PAGEABLE_BYTES_PER_NS = 8, PINNED_BYTES_PER_NS = 24 };
enum { DEVICE_BYTES_PER_NS = 500 };

/* One side of a copy, as pitched memory. */
struct side {
    CUdeviceptr start;
    size_t pitch;
    size_t rows;
    struct block *block; /* NULL for pageable memory */
    bool on_host;
};

/* Neighbouring mappings make one range. */
static bool is_allocated(CUdeviceptr address, size_t bytes)
{
    const struct block *block = block_at(address);
    if (!block)
        return false;
    size_t room = block->start + block->bytes - address;
    return bytes <= room ||
           (block->kind == BLOCK_MAPPING && is_allocated(address + room, bytes - room));
}

static CUresult locate(struct side *side, CUmemorytype type, CUarray array, const size_t offset[3],
                       const CUDA_MEMCPY3D *copy)
{
    if (type < CU_MEMORYTYPE_HOST || type > CU_MEMORYTYPE_UNIFIED)
        return CUDA_ERROR_INVALID_VALUE;
    if (type == CU_MEMORYTYPE_ARRAY)
        TRY(array_layout(array, &side->start, &side->pitch, &side->rows));
    if (!side->start || (copy->Height > 1 && side->pitch < copy->WidthInBytes))
        return CUDA_ERROR_INVALID_VALUE;
    side->start += offset[0] + (offset[1] + offset[2] * side->rows) * side->pitch;
    side->block = block_at(side->start);
    side->on_host = !side->block || block_is_on_host(side->block) ||
                    (type == CU_MEMORYTYPE_HOST && side->block->kind == BLOCK_MANAGED);
    if (type == CU_MEMORYTYPE_HOST && !side->on_host)
        return CUDA_ERROR_INVALID_VALUE;
    if (type == CU_MEMORYTYPE_HOST || (type == CU_MEMORYTYPE_UNIFIED && side->on_host))
        return CUDA_SUCCESS;
    size_t rows_before_last = (copy->Depth - 1) * side->rows + copy->Height - 1;
    return is_allocated(side->start, rows_before_last * side->pitch + copy->WidthInBytes)
               ? CUDA_SUCCESS
               : CUDA_ERROR_INVALID_VALUE;
}

static CUresult locate_both(const CUDA_MEMCPY3D *copy, struct side *from, struct side *to)
{
    if (!copy || !copy->Height || !copy->Depth)
        return CUDA_ERROR_INVALID_VALUE;
    *from = (struct side){.pitch = copy->srcPitch, .rows = copy->srcHeight};
    *to = (struct side){.pitch = copy->dstPitch, .rows = copy->dstHeight};
    from->start =
        copy->srcMemoryType == CU_MEMORYTYPE_HOST ? (CUdeviceptr)copy->srcHost : copy->srcDevice;
    to->start =
        copy->dstMemoryType == CU_MEMORYTYPE_HOST ? (CUdeviceptr)copy->dstHost : copy->dstDevice;
    size_t from_offset[] = {copy->srcXInBytes, copy->srcY, copy->srcZ};
    size_t to_offset[] = {copy->dstXInBytes, copy->dstY, copy->dstZ};
    return locate(from, copy->srcMemoryType, copy->srcArray, from_offset, copy)
               ?: locate(to, copy->dstMemoryType, copy->dstArray, to_offset, copy);
}

CUresult copy_check(const CUDA_MEMCPY3D *copy)
{
    struct side from, to;
    return locate_both(copy, &from, &to);
}

static const char *direction(const struct side *from, const struct side *to)
{
    if (from->on_host)
        return to->on_host ? "h2h" : "h2d";
    if (to->on_host)
        return "d2h";
    return from->block->device == to->block->device ? "d2d" : "peer";
}

static char *data_of(const struct side *side)
{
    return side->block ? block_data(side->block, side->start) : (char *)side->start;
}

CUresult copy_run(CUstream stream, const CUDA_MEMCPY3D *copy)
{
    struct side from, to;
    TRY(locate_both(copy, &from, &to));
    bool pageable = !from.block || !to.block;
    /* Pageable memory is staged piece by piece, so the device is at work while the host is. */
    if (pageable)
        call_arrival_ns();
    const char *source = data_of(&from);
    char *target = data_of(&to);
    for (size_t z = 0; source && target && z < copy->Depth; z++)
        for (size_t y = 0; y < copy->Height; y++)
            memmove(target + (z * to.rows + y) * to.pitch,
                    source + (z * from.rows + y) * from.pitch, copy->WidthInBytes);

    size_t bytes = copy->WidthInBytes * copy->Height * copy->Depth;
    log_line("copy direction=%s bytes=%zu pageable=%d", direction(&from, &to), bytes, pageable);
    size_t speed = pageable                     ? PAGEABLE_BYTES_PER_NS
                   : from.on_host || to.on_host ? PINNED_BYTES_PER_NS
                                                : DEVICE_BYTES_PER_NS;
    stream_advance(stream, LATENCY_NS + bytes / speed);
    return CUDA_SUCCESS;
}

CUresult fill_run(CUstream stream, const CUDA_MEMSET_NODE_PARAMS *fill)
{
    size_t row_bytes = fill->width * fill->elementSize;
    if (!fill->height || !is_allocated(fill->dst, (fill->height - 1) * fill->pitch + row_bytes))
        return CUDA_ERROR_INVALID_VALUE;
    char *target = block_data(block_at(fill->dst), fill->dst);
    for (size_t y = 0; target && y < fill->height; y++)
        for (size_t x = 0; x < row_bytes; x++)
            target[y * fill->pitch + x] = (char)(fill->value >> 8 * (x & (fill->elementSize - 1)));
    log_line("memset bytes=%zu", row_bytes * fill->height);
    stream_advance(stream, LATENCY_NS + row_bytes * fill->height / DEVICE_BYTES_PER_NS);
    return CUDA_SUCCESS;
}
