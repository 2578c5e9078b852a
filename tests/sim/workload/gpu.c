/* The statements that call the driver. */
#include <pthread.h>
#include <search.h>

#include "ptx.h"
#include "workload.h"

enum { DEFAULT_KERNEL_NS = 1000 };

struct kernel {
    char *name;
    uint64_t block_ns;
    CUmodule module;
    CUfunction function;
};

struct buffer {
    CUdeviceptr address;
    size_t bytes;
};

struct block {
    CUdeviceptr address;
    struct block *older;
};

struct driver driver;

/* The durations that `kernel` statements gave, for the threads that load a kernel later. */
static pthread_mutex_t durations_lock = PTHREAD_MUTEX_INITIALIZER;
static void *durations;

/* What a thread has in its current context. */
static _Thread_local struct state {
    CUdevice device;
    CUcontext context;
    CUstream stream;
    CUevent event;
    CUgraphExec graph;
    void *kernels, *kernels_with_argument;
    struct block *blocks;
    struct buffer on_device, pinned, pageable;
} own;

static CUresult check(CUresult result, const char *call)
{
    if (result && !may_fail)
        script_fail("%s gave %d", call, result);
    return result;
}

static void enter(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (own.context)
        return;
    pthread_once(&once, driver_load);
    check(driver.cuInit(0), "cuInit");
    check(driver.cuDevicePrimaryCtxRetain(&own.context, own.device), "cuDevicePrimaryCtxRetain");
    check(driver.cuCtxSetCurrent(own.context), "cuCtxSetCurrent");
}

#define CALL(name, ...) (enter(), check(driver.name(__VA_ARGS__), #name))

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const struct kernel *)a)->name, ((const struct kernel *)b)->name);
}

static struct kernel *find_or_add(void **tree, char *name)
{
    struct kernel **found = tfind(&(struct kernel){.name = name}, tree, compare_names);
    if (found)
        return *found;
    struct kernel *kernel = malloc(sizeof *kernel);
    *kernel = (struct kernel){.name = strdup(name), .block_ns = DEFAULT_KERNEL_NS};
    tsearch(kernel, tree, compare_names);
    return kernel;
}

/* Takes `ptx` over. */
static CUfunction load_ptx(struct kernel *kernel, char *ptx)
{
    CALL(cuModuleLoadData, &kernel->module, ptx);
    CALL(cuModuleGetFunction, &kernel->function, kernel->module, kernel->name);
    free(ptx);
    return kernel->function;
}

static CUfunction load(char *name, const char *duration)
{
    struct kernel *kernel = find_or_add(&own.kernels, name);
    if (kernel->function && !duration)
        return kernel->function;
    pthread_mutex_lock(&durations_lock);
    struct kernel *stated = find_or_add(&durations, name);
    stated->block_ns = script_number(duration, stated->block_ns);
    char *ptx = ptx_with_kernel(name, stated->block_ns);
    pthread_mutex_unlock(&durations_lock);
    return load_ptx(kernel, ptx);
}

static void kernel(char **arguments, const struct statement *body)
{
    load(arguments[0], arguments[1]);
}

static void launch(char **arguments, const struct statement *body)
{
    CUfunction function = load(arguments[0], NULL);
    unsigned blocks = (unsigned)script_number(arguments[2], 1);
    for (uint64_t left = script_number(arguments[1], 1); left; left--)
        CALL(cuLaunchKernel, function, blocks, 1, 1, 32, 1, 1, 0, own.stream, NULL, NULL);
}

static void launch_for(char **arguments, const struct statement *body)
{
    struct kernel *kernel = find_or_add(&own.kernels_with_argument, arguments[0]);
    CUfunction function = kernel->function ?: load_ptx(kernel, ptx_with_argument(kernel->name));
    uint64_t ns = script_number(arguments[1], 0);
    for (uint64_t left = script_number(arguments[2], 1); left; left--)
        CALL(cuLaunchKernel, function, 1, 1, 1, 32, 1, 1, 0, own.stream, (void *[]){&ns}, NULL);
}

static void unload_one(void *loaded)
{
    struct kernel *kernel = loaded;
    CALL(cuModuleUnload, kernel->module);
    free(kernel->name);
    free(kernel);
}

static void unload(char **arguments, const struct statement *body)
{
    tdestroy(own.kernels, unload_one);
    tdestroy(own.kernels_with_argument, unload_one);
    own.kernels = own.kernels_with_argument = NULL;
}

static void context_sync(char **arguments, const struct statement *body)
{
    enter();
    check(driver.cuCtxSynchronize(), "cuCtxSynchronize");
}

static void stream_sync(char **arguments, const struct statement *body)
{
    CALL(cuStreamSynchronize, own.stream);
}

static void event_sync(char **arguments, const struct statement *body)
{
    if (!own.event)
        CALL(cuEventCreate, &own.event, CU_EVENT_DISABLE_TIMING);
    CALL(cuEventRecord, own.event, own.stream);
    CALL(cuEventSynchronize, own.event);
}

static void spin(char **arguments, const struct statement *body)
{
    CUresult result;
    enter();
    while ((result = driver.cuStreamQuery(own.stream)) == CUDA_ERROR_NOT_READY)
        continue;
    check(result, "cuStreamQuery");
}

static void new_stream(char **arguments, const struct statement *body)
{
    CALL(cuStreamCreate, &own.stream, CU_STREAM_NON_BLOCKING);
}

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

static void capture(char **arguments, const struct statement *body)
{
    CUgraph graph;
    if (!own.stream)
        new_stream(arguments, body);
    CALL(cuStreamBeginCapture, own.stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
    script_run(body);
    if (CALL(cuStreamEndCapture, own.stream, &graph))
        return;
    CALL(cuGraphInstantiateWithFlags, &own.graph, graph, 0);
    CALL(cuGraphDestroy, graph);
}

static void replay(char **arguments, const struct statement *body)
{
    for (uint64_t left = script_number(arguments[0], 1); left; left--)
        CALL(cuGraphLaunch, own.graph, own.stream);
}

static void choose_device(char **arguments, const struct statement *body)
{
    own = (struct state){.device = (CUdevice)script_number(arguments[0], 0)};
    enter();
}

static void reset(char **arguments, const struct statement *body)
{
    CALL(cuDevicePrimaryCtxReset, own.device);
    own = (struct state){.device = own.device};
}

static void profiler_start(char **arguments, const struct statement *body)
{
    enter();
    check(driver.cuProfilerStart(), "cuProfilerStart");
}

static void profiler_stop(char **arguments, const struct statement *body)
{
    enter();
    check(driver.cuProfilerStop(), "cuProfilerStop");
}

const struct verb gpu_verbs[] = {
    {"kernel", 2, kernel},
    {"launch", 1, launch},
    {"launch-for", 2, launch_for},
    {"unload", 0, unload},
    {"sync", 0, context_sync},
    {"stream-sync", 0, stream_sync},
    {"event-sync", 0, event_sync},
    {"spin", 0, spin},
    {"stream", 0, new_stream},
    {"h2d", 1, upload},
    {"d2h", 1, download},
    {"d2d", 1, copy_on_device},
    {"memset", 1, fill},
    {"alloc", 1, allocate},
    {"free", 0, free_latest},
    {"meminfo", 0, memory_info},
    {"capture", 0, capture},
    {"replay", 0, replay},
    {"device", 1, choose_device},
    {"reset", 0, reset},
    {"profiler-start", 0, profiler_start},
    {"profiler-stop", 0, profiler_stop},
    {0},
};
