#include "operations.h"
#include "graphs.h"
#include "null_files.h"
#include "shapes.h"

#include <cuda.h>
#include <err.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

enum { BLOCK_BYTES = 512 };

struct call_counts calls_made;

static CUdeviceptr blocks[MAX_BLOCKS];
static char host_buffer[BLOCK_BYTES];
static int lock_file;

static void copy(size_t count, size_t size)
{
    for (size_t i = 0; i < count; i++)
        cuMemcpyHtoDAsync(blocks[0], host_buffer, sizeof host_buffer, NULL);
    calls_made.copies += count;
}

static void allocate_blocks(size_t wanted)
{
    static size_t live;

    for (; live < wanted; live++, calls_made.allocations++)
        cuMemAlloc(&blocks[live], BLOCK_BYTES);
}

/* One step frees the block `stride` places after the last one, and allocates another. */
static void replace_blocks(size_t count, size_t live, size_t stride)
{
    static size_t next;

    for (size_t i = 0; i < count; i++) {
        next = (next + stride) % live;
        cuMemFree(blocks[next]);
        cuMemAlloc(&blocks[next], BLOCK_BYTES);
    }
    calls_made.frees += count;
    calls_made.allocations += count;
}

static void replace_one_block(size_t count, size_t live)
{
    replace_blocks(count, live, 0);
}

static void replace_every_block(size_t count, size_t live)
{
    replace_blocks(count, live, 1);
}

static void open_files(size_t size)
{
    if (lock_file)
        return;
    lock_file = open("gpu.lock", O_RDWR | O_CREAT, 0600);
    int zero_file = open("/dev/zero", O_RDWR);
    if (lock_file < 0 || zero_file < 0 || dup2(zero_file, NULL_DESCRIPTOR) < 0)
        err(1, "cannot open the files");
}

static void lock_and_unlock(size_t count, size_t size)
{
    for (size_t i = 0; i < count; i++)
        if (flock(lock_file, LOCK_EX) != 0 || flock(lock_file, LOCK_UN) != 0)
            err(1, "flock");
    calls_made.flocks += 2 * count;
}

static void read_nothing(size_t count, size_t size)
{
    for (size_t i = 0; i < count; i++)
        if (read(NULL_DESCRIPTOR, host_buffer, 1) < 0)
            err(1, "read");
}

static void write_nothing(size_t count, size_t size)
{
    for (size_t i = 0; i < count; i++)
        if (write(NULL_DESCRIPTOR, host_buffer, 1) < 0)
            err(1, "write");
}

static void close_nothing(size_t count, size_t size)
{
    for (size_t i = 0; i < count; i++)
        close(NULL_DESCRIPTOR);
}

const struct operation *find_operation(const char *name)
{
    static const struct operation operations[] = {
        {"launch", prepare_shapes, launch_in_a_loop},
        {"sync-every", prepare_shapes, sync_every},
        {"twice-a-step", prepare_shapes, launch_twice_a_step},
        {"paced", prepare_shapes, launch_at_a_pace},
        {"two-streams", prepare_shapes, launch_on_two_streams},
        {"event-every", prepare_shapes, record_event_every},
        {"range-around", prepare_shapes, range_around},
        {"serve", prepare_shapes, serve_requests},
        {"train", prepare_shapes, train},
        {"update-kernels", prepare_graph, update_kernels},
        {"update-children", prepare_graph, update_children},
        {"copy", allocate_blocks, copy},
        {"replace-one", allocate_blocks, replace_one_block},
        {"replace-every", allocate_blocks, replace_every_block},
        {"lock", open_files, lock_and_unlock},
        {"read", open_files, read_nothing},
        {"write", open_files, write_nothing},
        {"close", open_files, close_nothing},
    };

    for (size_t i = 0; i < sizeof operations / sizeof *operations; i++)
        if (strcmp(operations[i].name, name) == 0)
            return &operations[i];
    errx(2, "no operation '%s'", name);
}
