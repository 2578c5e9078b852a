/* Usage: runtime work|graph
 *
 * Programs of the CUDA runtime. What they say of themselves follows from this source alone.
 */
#include <cstdlib>
#include <cstring>
#include <vector>

#include "says.h"

#define CHECK(call) check((call), #call)

static void check(cudaError_t result, const char *call)
{
    if (result != cudaSuccess) {
        fprintf(stderr, "%s failed: %s\n", call, cudaGetErrorString(result));
        exit(1);
    }
}

/* Runs for a set time, whatever the GPU and its clock rate. */
template <unsigned NS> __global__ void spin()
{
    unsigned long long start, now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
    do {
        asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    } while (now - start < NS);
}

__global__ void scale(float *data)
{
    data[threadIdx.x] *= 0.5f;
}

enum { STEPS = 200, BYTES = 64 << 20 };
static float *a, *b, *pinned;
static cudaStream_t stream;

static void work()
{
    std::vector<char> pageable(1 << 20);
    void *passing;
    CHECK(cudaMalloc(&passing, BYTES));
    CHECK(cudaFree(passing));
    for (int step = 0; step < STEPS; step++) {
        CHECK(cudaMemcpy(a, pageable.data(), pageable.size(), cudaMemcpyHostToDevice));
        spin<1000000><<<1, 1, 0, stream>>>();
        spin<300000><<<1, 1, 0, cudaStreamPerThread>>>();
        scale<<<1, 256, 0, stream>>>(a);
        CHECK(cudaMemsetAsync(b, 0, 1 << 20, stream));
        CHECK(cudaMemcpyAsync(b, a, 4096, cudaMemcpyDeviceToDevice, stream));
        CHECK(cudaMemcpyAsync(pinned, b, 4096, cudaMemcpyDefault, stream));
        CHECK(cudaStreamSynchronize(stream));
        CHECK(cudaDeviceSynchronize());
    }
    say("totals/launches", 3 * STEPS);
    say("totals/syncs", 2 * STEPS);
    say("totals/memsets", STEPS);
    say("totals/peak_bytes", 3 * BYTES);
}

static void graph()
{
    enum { NODES = 4 };
    cudaGraph_t captured;
    cudaGraphExec_t executable;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    for (int node = 0; node < NODES; node++)
        spin<500000><<<1, 1, 0, stream>>>();
    CHECK(cudaMemsetAsync(a, 0, 4096, stream));
    CHECK(cudaMemcpyAsync(pinned, a, 4096, cudaMemcpyDeviceToHost, stream));
    CHECK(cudaStreamEndCapture(stream, &captured));
    CHECK(cudaGraphInstantiateWithFlags(&executable, captured, 0));
    for (int step = 0; step < STEPS; step++)
        CHECK(cudaGraphLaunch(executable, stream));
    CHECK(cudaDeviceSynchronize());
    say("totals/replayed_launches", NODES * STEPS);
    say("totals/memsets", STEPS);
    say("copies/d2h/bytes", 4096 * STEPS);
}

int main(int argc, char **argv)
{
    const char *name = argc == 2 ? argv[1] : "";
    void (*run)() = !strcmp(name, "work") ? work : !strcmp(name, "graph") ? graph : nullptr;
    if (!run) {
        fprintf(stderr, "usage: runtime work|graph\n");
        return 2;
    }
    CHECK(cudaMalloc(&a, BYTES));
    CHECK(cudaMalloc(&b, BYTES));
    CHECK(cudaMallocHost(&pinned, 4096));
    CHECK(cudaStreamCreate(&stream));
    int64_t start_ns = now_ns();
    run();
    CHECK(cudaGetLastError());
    /* Never freed. The runtime's release of its context at exit must not hide them. */
    say("totals/live_bytes", 2 * BYTES);
    say_loop_took(start_ns);
}
