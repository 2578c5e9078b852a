/* Ordinary calls of the CUDA runtime, as nvcc compiles them. With an argument, calls that fail. */
#include <cstdio>
#include <cstdlib>
#include <cstring>

#define CHECK(call)                                                                                \
    if (cudaError_t error = (call)) {                                                              \
        printf("%s: %s\n", #call, cudaGetErrorName(error));                                        \
        exit(1);                                                                                   \
    }

enum { BYTES = 4096 };

extern "C" __global__ void chevrons(char *)
{
}

extern "C" __global__ void by_api()
{
}

/* Its destructor runs after the runtime has shut down. */
static struct Owner {
    char *block;
    ~Owner()
    {
        printf("at exit: %s\n", cudaGetErrorName(cudaFree(block)));
    }
} late;

static void copy_and_fill(cudaStream_t stream)
{
    char *a, *b, *pinned, pageable[BYTES];
    CHECK(cudaMalloc(&a, BYTES));
    CHECK(cudaMallocAsync(&b, BYTES, stream));
    CHECK(cudaMallocHost(&pinned, BYTES));
    memset(pageable, 1, BYTES);
    CHECK(cudaMemcpy(a, pageable, BYTES, cudaMemcpyHostToDevice));
    CHECK(cudaMemset(a + 1, 2, 1));
    CHECK(cudaMemsetAsync(a + 2, 3, 1, stream));
    CHECK(cudaMemcpyAsync(b, a, BYTES, cudaMemcpyDeviceToDevice, stream));
    CHECK(cudaMemcpyAsync(pinned, b, 4, cudaMemcpyDefault, stream));
    CHECK(cudaStreamSynchronize(stream));
    printf("bytes: %d %d %d %d\n", pinned[0], pinned[1], pinned[2], pinned[3]);

    cudaPointerAttributes of[3];
    CHECK(cudaPointerGetAttributes(&of[0], pageable));
    CHECK(cudaPointerGetAttributes(&of[1], pinned));
    CHECK(cudaPointerGetAttributes(&of[2], a));
    printf("kinds: %d %d %d\n", of[0].type, of[1].type, of[2].type);
    CHECK(cudaFreeAsync(b, stream));
    CHECK(cudaFree(a));
    CHECK(cudaFreeHost(pinned));
}

static void launch(cudaStream_t stream)
{
    cudaEvent_t start, end;
    float ms;
    CHECK(cudaEventCreate(&start));
    CHECK(cudaEventCreate(&end));
    CHECK(cudaEventRecord(start, stream));
    chevrons<<<dim3(100, 5), 32, 0, stream>>>(late.block);
    CHECK(cudaEventRecord(end, stream));
    CHECK(cudaEventSynchronize(end));
    CHECK(cudaEventElapsedTime(&ms, start, end));
    printf("500 blocks: %.3f ms\n", ms);
    CHECK(cudaEventDestroy(start));
    CHECK(cudaEventDestroy(end));

    cudaLaunchConfig_t config = {1, 32, 0, stream, nullptr, 0};
    CHECK(cudaLaunchKernelEx(&config, by_api));
    CHECK(cudaLaunchKernel(by_api, 1, 32, nullptr, 0, stream));
    CHECK(cudaLaunchCooperativeKernel(by_api, 1, 32, nullptr, 0, stream));
}

static void replay(cudaStream_t stream)
{
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    chevrons<<<1, 32, 0, stream>>>(late.block);
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&executable, graph, 0));
    for (int i = 0; i < 4; i++)
        CHECK(cudaGraphLaunch(executable, stream));
    CHECK(cudaGraphExecDestroy(executable));
    CHECK(cudaGraphDestroy(graph));
}

static void fail()
{
    void *block;
    puts(cudaGetErrorString(cudaMalloc(&block, 1ULL << 40)));
    puts(cudaGetErrorName(cudaGetLastError()));
    puts(cudaGetErrorName(cudaGetLastError()));
    puts(cudaGetErrorName(cudaLaunchKernel((void *)fail, 1, 1, nullptr, 0, 0)));
    puts(cudaGetErrorName(cudaLaunchHostFunc(0, free, nullptr)));
    puts(cudaGetErrorName(cudaGetLastError()));
}

int main(int argc, char **)
{
    CHECK(cudaMalloc(&late.block, BYTES));
    if (argc > 1) {
        fail();
        return 0;
    }
    cudaStream_t stream;
    CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    copy_and_fill(stream);
    launch(stream);
    replay(stream);
    CHECK(cudaStreamDestroy(stream));
    CHECK(cudaDeviceSynchronize());
    CHECK(cudaGetLastError());
}
