/* Plays the driver and CUPTI to the witness, for a test. Its records and parameters have the
 * types that NVIDIA's newest headers give them, not those that the witness reads them with. */
#include <cupti.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <vector>

static CUpti_CallbackFunc on_call;
static CUpti_BuffersCallbackRequestFunc give_buffer;
static CUpti_BuffersCallbackCompleteFunc take_buffer;
static std::vector<CUpti_Activity *> records;
static bool enabled[CUPTI_ACTIVITY_KIND_COUNT], driver_calls_enabled;

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *, CUpti_CallbackFunc function, void *)
{
    on_call = function;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableDomain(uint32_t enable, CUpti_SubscriberHandle, CUpti_CallbackDomain domain)
{
    driver_calls_enabled = enable && domain == CUPTI_CB_DOMAIN_DRIVER_API;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc give,
                                           CUpti_BuffersCallbackCompleteFunc take)
{
    give_buffer = give;
    take_buffer = take;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind)
{
    enabled[kind] = true;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityFlushAll(uint32_t)
{
    uint8_t *buffer;
    size_t bytes, max_records;
    give_buffer(&buffer, &bytes, &max_records);
    take_buffer(nullptr, 0, buffer, bytes, bytes);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t *, size_t, CUpti_Activity **record)
{
    if (records.empty())
        return CUPTI_ERROR_MAX_LIMIT_REACHED;
    *record = records.back();
    records.pop_back();
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext, uint32_t, size_t *dropped)
{
    *dropped = getenv("DROP") != nullptr;
    return CUPTI_SUCCESS;
}

template <typename Record>
static Record *add(CUpti_ActivityKind kind, uint64_t start, uint64_t end, uint32_t graph_call)
{
    auto record = new Record();
    record->kind = kind;
    record->start = start;
    record->end = end;
    record->graphId = graph_call ? 3 : 0;
    record->correlationId = graph_call ? graph_call : 99;
    if (enabled[kind])
        records.push_back(reinterpret_cast<CUpti_Activity *>(record));
    return record;
}

template <typename Parameters>
static void call(const char *name, Parameters parameters, CUresult result = CUDA_SUCCESS)
{
    CUpti_CallbackData data = {};
    data.functionName = name;
    data.functionParams = &parameters;
    for (auto site : {CUPTI_API_ENTER, CUPTI_API_EXIT}) {
        data.callbackSite = site;
        data.functionReturnValue = site == CUPTI_API_EXIT ? &result : nullptr;
        if (driver_calls_enabled)
            on_call(nullptr, CUPTI_CB_DOMAIN_DRIVER_API, 0, &data);
    }
}

#define CALL(name, ...) call(#name, name##_params{__VA_ARGS__})

int main()
{
    void *witness = dlopen(getenv("CUDA_INJECTION64_PATH"), RTLD_NOW);
    reinterpret_cast<int (*)()>(dlsym(witness, "InitializeInjection"))();

    const auto kernel = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
    add<CUpti_ActivityKernel10>(kernel, 100, 350, 0)->name = "void gemm<float, 2>()";
    add<CUpti_ActivityKernel10>(kernel, 1000, 1100, 7)->name = "node";
    add<CUpti_ActivityKernel10>(kernel, 5000, 5100, 8)->name = "node";
    add<CUpti_ActivityMemset4>(CUPTI_ACTIVITY_KIND_MEMSET, 1150, 1200, 7)->bytes = 64;
    auto copy = add<CUpti_ActivityMemcpy6>(CUPTI_ACTIVITY_KIND_MEMCPY, 10, 20, 0);
    copy->copyKind = CUPTI_ACTIVITY_MEMCPY_KIND_DTOH;
    copy->bytes = 4096;
    copy->deviceId = 1;

    CUdeviceptr address = 0x7000, other = 0x9000;
    CUmemGenericAllocationHandle handle = 5;
    void *host = &host;
    CALL(cuMemAlloc_v2, &address, 1000);
    CALL(cuMemFree_v2, address);
    CALL(cuMemCreate, &handle, 2000);
    CALL(cuMemRelease, handle);
    CALL(cuMemAllocAsync_ptsz, &address, 3000);
    CALL(cuMemFreeAsync_ptsz, address);
    CALL(cuMemAllocManaged, &address, 3500);
    CALL(cuMemAllocFromPoolAsync, &other, 21);
    CALL(cuMemAllocHost_v2, &host, 1 << 20);
    call("cuMemAlloc_v2", cuMemAlloc_v2_params{&other, 1 << 30}, CUDA_ERROR_OUT_OF_MEMORY);
    CALL(cuStreamSynchronize_ptsz, nullptr);
    CALL(cuEventSynchronize, nullptr);
    CALL(cuCtxSynchronize_v2, nullptr);
    CALL(cuStreamQuery, nullptr);
    CALL(cuGraphLaunch, nullptr);
    CALL(cuGraphLaunch_ptsz, nullptr);
}
