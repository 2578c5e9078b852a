/* Measures what NVML's list of processes says of this one, as it takes memory and gives it back.
 * The figures are changes in the list's sum, since in a container the list has the host's pids. */
#include <stdbool.h>
#include <unistd.h>

#include "device.h"

enum { ALLOCATION_BYTES = 256 << 20, MOST_PROCESSES = 1024 };

/* NVML's header need not be installed. These are nvmlProcessInfo_t and nvmlMemory_t. */
struct process {
    unsigned pid;
    unsigned long long bytes;
    unsigned gpu_instance, compute_instance;
};

struct memory {
    unsigned long long total, free, used;
};

struct listing {
    long long bytes;
    bool has_us;
    int64_t took_ns;
};

#define NVML(name, parameters, ...)                                                                \
    nvml_must_succeed(((int(*) parameters)nvml_export(name))(__VA_ARGS__), name)

static void *nvml_export(const char *name)
{
    void *nvml = dlopen("libnvidia-ml.so.1", RTLD_NOW);
    void *function = nvml ? dlsym(nvml, name) : NULL;
    if (!function) {
        printf("says absent NVML has no %s here\n", name);
        exit(1);
    }
    return function;
}

static void nvml_must_succeed(int result, const char *name)
{
    if (result != 0) {
        fprintf(stderr, "%s failed with NVML error %d\n", name, result);
        exit(1);
    }
}

static struct listing list_processes(void *gpu)
{
    static struct process processes[MOST_PROCESSES];
    unsigned count = MOST_PROCESSES;
    int64_t start_ns = now_ns();
    NVML("nvmlDeviceGetComputeRunningProcesses_v3", (void *, unsigned *, struct process *), gpu,
         &count, processes);
    struct listing listing = {.took_ns = now_ns() - start_ns};
    for (unsigned i = 0; i < count; i++) {
        /* All ones stands for "not available". */
        listing.bytes += processes[i].bytes == ~0ULL ? 0 : (long long)processes[i].bytes;
        listing.has_us |= processes[i].pid == (unsigned)getpid();
    }
    return listing;
}

int main(void)
{
    int64_t start_ns = now_ns();
    char bus_id[32];
    void *gpu;
    CALL(cuInit, 0);
    CALL(cuDeviceGetPCIBusId, bus_id, sizeof bus_id, 0);
    NVML("nvmlInit_v2", (void), );
    NVML("nvmlDeviceGetHandleByPciBusId_v2", (const char *, void **), bus_id, &gpu);

    struct listing at_first = list_processes(gpu);
    open_device();
    struct listing with_context = list_processes(gpu);
    CUdeviceptr block;
    CALL(cuMemAlloc, &block, ALLOCATION_BYTES);
    struct listing with_block = list_processes(gpu);
    struct memory memory;
    NVML("nvmlDeviceGetMemoryInfo", (void *, struct memory *), gpu, &memory);
    CALL(cuMemFree, block);

    say("is_listed", with_block.has_us);
    say("context_bytes", with_context.bytes - at_first.bytes);
    say("allocated_bytes", with_block.bytes - with_context.bytes);
    say("freed_bytes", with_block.bytes - list_processes(gpu).bytes);
    say("unlisted_bytes", (long long)memory.used - with_block.bytes);
    say("list_host_ns", with_block.took_ns);
    say_loop_took(start_ns);
    return 0;
}
