/* Writes CUPTI's account of a process to WITNESS_FOLDER/witness.PID.txt, in the lines that
 * check/account.py describes. The driver loads it when CUDA_INJECTION64_PATH names it. */
#include <cupti_activity.h>
#include <cupti_callbacks.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BUFFER_BYTES = 8 << 20 };
typedef unsigned long long number;

static FILE *output;
static pid_t owner;

static bool succeeded(CUptiResult result)
{
    if (result != CUPTI_SUCCESS) {
        const char *text = "an unknown error";
        cuptiGetResultString(result, &text);
        fprintf(output, "error %s\n", text);
    }
    return result == CUPTI_SUCCESS;
}

static const char *direction(unsigned kind)
{
    switch (kind) {
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOD:
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOA:
        return "h2d";
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOH:
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOH:
        return "d2h";
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOH:
        return "h2h";
    case CUPTI_ACTIVITY_MEMCPY_KIND_PTOP:
        return "peer";
    default:
        return "d2d";
    }
}

/* All the work of one launch of a graph has that call's correlation id. */
template <typename Record>
static void write_work(const char *what, const Record *work, number bytes, const char *name)
{
    number start = work->start, end = work->end;
    unsigned replay = work->graphId ? work->correlationId : 0;
    fprintf(output, "%s %llu %llu %u %llu %s\nbusy %llu %llu %u %u\n", what, start, end, replay,
            bytes, name, start, end, replay, work->deviceId);
}

/* These are the records of CUDA 12.0. Later versions only add fields at the end. */
static void write_record(const CUpti_Activity *record)
{
    if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
        auto kernel = reinterpret_cast<const CUpti_ActivityKernel9 *>(record);
        write_work("kernel", kernel, 0, kernel->name ? kernel->name : "?");
    } else if (record->kind == CUPTI_ACTIVITY_KIND_MEMCPY) {
        auto copy = reinterpret_cast<const CUpti_ActivityMemcpy5 *>(record);
        write_work("copy", copy, copy->bytes, direction(copy->copyKind));
    } else if (record->kind == CUPTI_ACTIVITY_KIND_MEMSET) {
        auto fill = reinterpret_cast<const CUpti_ActivityMemset4 *>(record);
        write_work("memset", fill, fill->bytes, "-");
    }
}

static void CUPTIAPI give_buffer(uint8_t **buffer, size_t *bytes, size_t *max_records)
{
    *buffer = static_cast<uint8_t *>(malloc(BUFFER_BYTES));
    *bytes = *buffer ? BUFFER_BYTES : 0;
    *max_records = 0;
}

static void CUPTIAPI take_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t,
                                 size_t used_bytes)
{
    CUpti_Activity *record = nullptr;
    while (cuptiActivityGetNextRecord(buffer, used_bytes, &record) == CUPTI_SUCCESS)
        write_record(record);
    size_t dropped = 0;
    if (succeeded(cuptiActivityGetNumDroppedRecords(context, stream, &dropped)) && dropped)
        fprintf(output, "error %zu records were dropped\n", dropped);
    free(buffer);
}

/* Whether a function is one of these, whatever its suffix: cuMemAlloc_v2 is cuMemAlloc. */
template <typename... Names> static bool is_one_of(const char *function, Names... names)
{
    size_t length = strcspn(function, "_");
    const char *list[] = {names...};
    for (const char *name : list)
        if (strlen(name) == length && !strncmp(function, name, length))
            return true;
    return false;
}

/* The first parameters of each function that reserves memory. One that frees starts with the id. */
struct reservation {
    const number *id;
    size_t bytes;
};

/* Unlike its activity records, CUPTI's callbacks also show the calls that the runtime makes. */
static void CUPTIAPI after_call(void *, CUpti_CallbackDomain domain, CUpti_CallbackId,
                                const void *data)
{
    auto call = static_cast<const CUpti_CallbackData *>(data);
    if (domain != CUPTI_CB_DOMAIN_DRIVER_API || call->callbackSite != CUPTI_API_EXIT ||
        *static_cast<const CUresult *>(call->functionReturnValue) != CUDA_SUCCESS)
        return;
    const char *name = call->functionName;
    if (is_one_of(name, "cuCtxSynchronize", "cuStreamSynchronize", "cuEventSynchronize")) {
        fprintf(output, "sync\n");
    } else if (is_one_of(name, "cuGraphLaunch")) {
        fprintf(output, "graph\n");
    } else if (is_one_of(name, "cuMemAlloc", "cuMemAllocManaged", "cuMemAllocAsync",
                         "cuMemAllocFromPoolAsync", "cuMemCreate")) {
        auto block = static_cast<const reservation *>(call->functionParams);
        fprintf(output, "alloc %llu %zu\n", *block->id, block->bytes);
    } else if (is_one_of(name, "cuMemFree", "cuMemFreeAsync", "cuMemRelease")) {
        fprintf(output, "free %llu\n", *static_cast<const number *>(call->functionParams));
    }
}

static void finish()
{
    if (getpid() == owner && succeeded(cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED)))
        fprintf(output, "end\n");
}

/* A failure of CUPTI's goes into the account, and the program runs on. */
extern "C" int InitializeInjection()
{
    const char *folder = getenv("WITNESS_FOLDER");
    if (output || !folder)
        return 1;
    char path[PATH_MAX];
    owner = getpid();
    snprintf(path, sizeof path, "%s/witness.%d.txt", folder, owner);
    if (!(output = fopen(path, "we"))) {
        perror(path);
        return 1;
    }
    /* So a crash leaves the lines before it, and a forked child has none to write again. */
    setlinebuf(output);
    CUpti_SubscriberHandle subscriber;
    if (succeeded(cuptiSubscribe(&subscriber, after_call, nullptr)) &&
        succeeded(cuptiEnableDomain(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API)) &&
        succeeded(cuptiActivityRegisterCallbacks(give_buffer, take_buffer)) &&
        succeeded(cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)) &&
        succeeded(cuptiActivityEnable(CUPTI_ACTIVITY_KIND_MEMCPY)) &&
        succeeded(cuptiActivityEnable(CUPTI_ACTIVITY_KIND_MEMSET)))
        atexit(finish);
    return 1;
}
