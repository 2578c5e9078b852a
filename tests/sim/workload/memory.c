/* The statements that allocate, copy and fill memory. */
#include <stdlib.h>
#include <string.h>

#include "gpu.h"

struct block {
    CUdeviceptr address;
    struct block *older;
};

static bool has(char **arguments, const char *word)
{
    while (*arguments && strcmp(*arguments, word) != 0)
        arguments++;
    return *arguments;
}

static CUdeviceptr device_buffer(size_t bytes)
{
    if (own.on_device.bytes < bytes && !CALL(cuMemAlloc, &own.on_device.address, bytes))
        own.on_device.bytes = bytes;
    return own.on_device.address;
}

static void *host_buffer(size_t bytes, bool pinned)
{
    struct buffer *buffer = pinned ? &own.pinned : &own.pageable;
    if (buffer->bytes < bytes) {
        void *start = NULL;
        if (pinned)
            CALL(cuMemAllocHost, &start, bytes);
        else
            start = calloc(bytes, 1);
        *buffer = (struct buffer){(CUdeviceptr)start, bytes};
    }
    return (void *)buffer->address;
}

static void upload(char **arguments, const struct statement *body)
{
    size_t bytes = script_number(arguments[0], 0);
    CUdeviceptr to = device_buffer(bytes);
    void *from = host_buffer(bytes, has(arguments, "pinned"));
    if (has(arguments, "async"))
        CALL(cuMemcpyHtoDAsync, to, from, bytes, own.stream);
    else
        CALL(cuMemcpyHtoD, to, from, bytes);
}

static void download(char **arguments, const struct statement *body)
{
    size_t bytes = script_number(arguments[0], 0);
    CUdeviceptr from = device_buffer(bytes);
    void *to = host_buffer(bytes, has(arguments, "pinned"));
    if (has(arguments, "async"))
        CALL(cuMemcpyDtoHAsync, to, from, bytes, own.stream);
    else
        CALL(cuMemcpyDtoH, to, from, bytes);
}

static void copy_on_device(char **arguments, const struct statement *body)
{
    size_t bytes = script_number(arguments[0], 0);
    CUdeviceptr buffer = device_buffer(bytes);
    if (has(arguments, "async"))
        CALL(cuMemcpyDtoDAsync, buffer, buffer, bytes, own.stream);
    else
        CALL(cuMemcpyDtoD, buffer, buffer, bytes);
}

static void fill(char **arguments, const struct statement *body)
{
    size_t bytes = script_number(arguments[0], 0);
    CUdeviceptr buffer = device_buffer(bytes);
    CALL(cuMemsetD8Async, buffer, 0, bytes, own.stream);
}

static void allocate(char **arguments, const struct statement *body)
{
    struct block block = {.older = own.blocks};
    if (!CALL(cuMemAlloc, &block.address, script_number(arguments[0], 0)))
        own.blocks = memcpy(malloc(sizeof block), &block, sizeof block);
}

static void free_latest(char **arguments, const struct statement *body)
{
    struct block *block = own.blocks;
    if (!block)
        script_fail("there is nothing to free");
    CALL(cuMemFree, block->address);
    own.blocks = block->older;
    free(block);
}

static void memory_info(char **arguments, const struct statement *body)
{
    size_t free_bytes, total_bytes;
    CALL(cuMemGetInfo, &free_bytes, &total_bytes);
}

const struct verb memory_verbs[] = {
    {"h2d", 1, upload},          {"d2h", 1, download},
    {"d2d", 1, copy_on_device},  {"memset", 1, fill},
    {"alloc", 1, allocate},      {"free", 0, free_latest},
    {"meminfo", 0, memory_info}, {0},
};
