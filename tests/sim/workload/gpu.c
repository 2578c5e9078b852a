/* The statements for kernels, graphs, streams and contexts. */
#include <pthread.h>
#include <search.h>

#include "gpu.h"
#include "ptx.h"

enum { DEFAULT_KERNEL_NS = 1000, DEVICES = 8, NUMBERED_STREAMS = 256 };

struct kernel {
    char *name;
    uint64_t block_ns;
    CUmodule module;
    CUfunction function;
};

struct driver driver;
_Thread_local struct state own;

/* The durations that `kernel` statements gave, for the threads that load a kernel later. */
static pthread_mutex_t durations_lock = PTHREAD_MUTEX_INITIALIZER;
static void *durations;

static pthread_mutex_t streams_lock = PTHREAD_MUTEX_INITIALIZER;
static CUstream numbered_streams[DEVICES][NUMBERED_STREAMS];

CUresult check(CUresult result, const char *call)
{
    if (result && !may_fail)
        script_fail("%s gave %d", call, result);
    return result;
}

void enter(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (own.context)
        return;
    pthread_once(&once, driver_load);
    check(driver.cuInit(0), "cuInit");
    check(driver.cuDevicePrimaryCtxRetain(&own.context, own.device), "cuDevicePrimaryCtxRetain");
    check(driver.cuCtxSetCurrent(own.context), "cuCtxSetCurrent");
}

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
    for (uint64_t left = script_number(arguments[2], 1); left; left--) {
        uint64_t ns = script_number(arguments[1], 0);
        CALL(cuLaunchKernel, function, 1, 1, 1, 32, 1, 1, 0, own.stream, (void *[]){&ns}, NULL);
    }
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

static void record_on(CUstream stream)
{
    if (!own.event)
        CALL(cuEventCreate, &own.event, CU_EVENT_DISABLE_TIMING);
    CALL(cuEventRecord, own.event, stream);
}

static void event_sync(char **arguments, const struct statement *body)
{
    record_on(own.stream);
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

static void new_stream(CUstream *stream)
{
    CALL(cuStreamCreate, stream, CU_STREAM_NON_BLOCKING);
}

static CUstream numbered_stream(const char *word)
{
    uint64_t number = script_number(word, 0);
    if (number >= NUMBERED_STREAMS)
        script_fail("there is no stream %s", word);
    enter();
    pthread_mutex_lock(&streams_lock);
    CUstream *place = &numbered_streams[own.device][number];
    if (!*place)
        new_stream(place);
    CUstream stream = *place;
    pthread_mutex_unlock(&streams_lock);
    return stream;
}

static void choose_stream(char **arguments, const struct statement *body)
{
    if (arguments[0])
        own.stream = numbered_stream(arguments[0]);
    else
        new_stream(&own.stream);
}

static void after(char **arguments, const struct statement *body)
{
    record_on(numbered_stream(arguments[0]));
    CALL(cuStreamWaitEvent, own.stream, own.event, 0);
}

static void capture(char **arguments, const struct statement *body)
{
    CUgraph graph;
    if (!own.stream)
        new_stream(&own.stream);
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
    pthread_mutex_lock(&streams_lock);
    memset(numbered_streams[own.device], 0, sizeof *numbered_streams);
    pthread_mutex_unlock(&streams_lock);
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
    {"stream", 0, choose_stream},
    {"after", 1, after},
    {"capture", 0, capture},
    {"replay", 0, replay},
    {"device", 1, choose_device},
    {"reset", 0, reset},
    {"profiler-start", 0, profiler_start},
    {"profiler-stop", 0, profiler_stop},
    {0},
};
