#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>

#include "driver/module.h"
#include "driver/work.h"

enum { UNSTATED_DURATION_NS = 2000, MAX_BLOCK_THREADS = 1024 };

static bool matches(const char *glob, const char *name)
{
    return glob && fnmatch(glob, name, 0) == 0;
}

/* `extra` is a list of keys and values, which name one buffer that holds all the arguments. */
static const void *packed_arguments(void **extra, size_t least_bytes)
{
    const void *buffer = NULL;
    const size_t *bytes = NULL;
    for (; *extra != CU_LAUNCH_PARAM_END; extra += 2) {
        if (*extra == CU_LAUNCH_PARAM_BUFFER_POINTER)
            buffer = extra[1];
        else if (*extra == CU_LAUNCH_PARAM_BUFFER_SIZE)
            bytes = extra[1];
        else
            return NULL;
    }
    return bytes && *bytes >= least_bytes ? buffer : NULL;
}

static CUresult read_argument(const CUDA_KERNEL_NODE_PARAMS *parameters, uint64_t *argument)
{
    /* The arguments come in one of two ways, and never in both. */
    if (!parameters->kernelParams == !parameters->extra)
        return CUDA_ERROR_INVALID_VALUE;
    const void *first = parameters->extra ? packed_arguments(parameters->extra, sizeof *argument)
                                          : parameters->kernelParams[0];
    if (!first)
        return CUDA_ERROR_INVALID_VALUE;
    memcpy(argument, first, sizeof *argument);
    return CUDA_SUCCESS;
}

static bool is_slowed(const char *name)
{
    static uint64_t seen;
    return matches(machine()->slow_glob, name) &&
           (machine()->slow_one_in <= 1 || ++seen % machine()->slow_one_in == 0);
}

static uint64_t duration_ns(CUfunction function, uint64_t blocks, uint64_t argument)
{
    if (matches(machine()->hang_glob, function->name))
        return FOREVER_NS;
    uint64_t ns = function->block_ns == NS_IN_ARGUMENT ? argument
                  : function->block_ns                 ? function->block_ns * blocks
                                                       : UNSTATED_DURATION_NS;
    if (is_slowed(function->name))
        ns = (uint64_t)((double)ns * machine()->slow_factor + 0.001);
    return ns < FOREVER_NS ? ns : FOREVER_NS;
}

CUresult kernel_prepare(const CUDA_KERNEL_NODE_PARAMS *parameters, struct work *work)
{
    static uint32_t name_ids;
    if (!parameters)
        return CUDA_ERROR_INVALID_VALUE;
    CUfunction function = parameters->func ?: (CUfunction)parameters->kern;
    if (!function_exists(function))
        return CUDA_ERROR_INVALID_HANDLE;
    uint64_t blocks = (uint64_t)parameters->gridDimX * parameters->gridDimY * parameters->gridDimZ;
    uint64_t threads =
        (uint64_t)parameters->blockDimX * parameters->blockDimY * parameters->blockDimZ;
    if (!blocks || !threads || threads > MAX_BLOCK_THREADS)
        return CUDA_ERROR_INVALID_VALUE;
    struct kernel_work kernel = {*parameters, .has_argument = function->block_ns == NS_IN_ARGUMENT};
    if (kernel.has_argument)
        TRY(read_argument(parameters, &kernel.argument));
    if (!function->name_id) {
        function->name_id = ++name_ids;
        log_text("name", function->name_id, function->name);
    }
    function_load(function);
    kernel.name_id = function->name_id;
    kernel.ns = duration_ns(function, blocks, kernel.argument);
    *work = (struct work){CU_GRAPH_NODE_TYPE_KERNEL, .kernel = kernel};
    return CUDA_SUCCESS;
}

const CUDA_KERNEL_NODE_PARAMS *kernel_parameters(struct kernel_work *kernel)
{
    if (kernel->has_argument) {
        kernel->arguments[0] = &kernel->argument;
        kernel->parameters.kernelParams = kernel->arguments;
        kernel->parameters.extra = NULL;
    }
    return &kernel->parameters;
}

void kernel_log(CUstream stream, const struct kernel_work *kernel, const char *how)
{
    log_line("launch how=%s kernel=%u ns=%" PRIu64 " device=%d stream=%" PRIu64, how,
             kernel->name_id, kernel->ns, stream->context->device, stream->id);
}

static CUresult launch(CUfunction function, const CUlaunchConfig *config, void **arguments,
                       void **extra)
{
    CUstream stream;
    if (!config)
        return CUDA_ERROR_INVALID_VALUE;
    TRY(stream_open(config->hStream, &stream));
    if (!function_exists(function))
        return CUDA_ERROR_INVALID_HANDLE;
    if (!function->module->context)
        TRY(kernel_function(&function, function, stream->context));
    if (context_base(function->module->context) != context_base(stream->context))
        return CUDA_ERROR_INVALID_HANDLE;
    CUDA_KERNEL_NODE_PARAMS parameters = {
        .func = function,
        .gridDimX = config->gridDimX,
        .gridDimY = config->gridDimY,
        .gridDimZ = config->gridDimZ,
        .blockDimX = config->blockDimX,
        .blockDimY = config->blockDimY,
        .blockDimZ = config->blockDimZ,
        .sharedMemBytes = config->sharedMemBytes,
        .kernelParams = arguments,
        .extra = extra,
    };
    struct work work;
    TRY(kernel_prepare(&parameters, &work));
    return work_submit(stream, &work);
}

#define SHAPE_PARAMETERS                                                                           \
    unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x, unsigned block_y,         \
        unsigned block_z, unsigned shared_bytes, CUstream stream
#define SHAPE                                                                                      \
    (&(CUlaunchConfig){grid_x, grid_y, grid_z, block_x, block_y, block_z, shared_bytes, stream,    \
                       NULL, 0})

TWINS(cuLaunchKernel, , _ptsz, 4000, INITIALIZED | LAUNCH_TIME,
      (CUfunction function, SHAPE_PARAMETERS, void **arguments, void **extra),
      launch(function, SHAPE, arguments, extra))
TWINS(cuLaunchCooperativeKernel, , _ptsz, 9000, INITIALIZED | LAUNCH_TIME,
      (CUfunction function, SHAPE_PARAMETERS, void **arguments),
      launch(function, SHAPE, arguments, NULL))
TWINS(cuLaunchKernelEx, , _ptsz, 11060, INITIALIZED | LAUNCH_TIME,
      (const CUlaunchConfig *config, CUfunction function, void **arguments, void **extra),
      launch(function, config, arguments, extra))

/* The deprecated forms. */

static CUresult launch_grid(CUfunction function, int width, int height, CUstream stream)
{
    CUlaunchConfig config = {(unsigned)width, (unsigned)height, 1, 1, 1, 1, 0, stream, NULL, 0};
    return launch(function, &config, NULL, NULL);
}

static CUresult launch_on_devices(const CUDA_LAUNCH_PARAMS *list, unsigned count)
{
    for (const CUDA_LAUNCH_PARAMS *each = list; each < list + count; each++) {
        CUlaunchConfig config = {each->gridDimX,
                                 each->gridDimY,
                                 each->gridDimZ,
                                 each->blockDimX,
                                 each->blockDimY,
                                 each->blockDimZ,
                                 each->sharedMemBytes,
                                 each->hStream,
                                 NULL,
                                 0};
        TRY(launch(each->function, &config, each->kernelParams, NULL));
    }
    return CUDA_SUCCESS;
}

ENTRY(cuLaunch, , 2000, CONTEXT | LAUNCH_TIME, (CUfunction function),
      launch_grid(function, 1, 1, NULL))
ENTRY(cuLaunchGrid, , 2000, CONTEXT | LAUNCH_TIME, (CUfunction function, int width, int height),
      launch_grid(function, width, height, NULL))
ENTRY(cuLaunchGridAsync, , 2000, CONTEXT | LAUNCH_TIME,
      (CUfunction function, int width, int height, CUstream stream),
      launch_grid(function, width, height, stream))
ENTRY(cuLaunchCooperativeKernelMultiDevice, , 9000, INITIALIZED | LAUNCH_TIME,
      (CUDA_LAUNCH_PARAMS * list, unsigned count, unsigned flags),
      list ? launch_on_devices(list, count) : CUDA_ERROR_INVALID_VALUE)
