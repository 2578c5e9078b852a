/* Matrix products. cuBLAS has a CUDA runtime of its own inside, and chooses its own kernels. */
#include <cstdlib>
#include <cublas_v2.h>

#include "says.h"

#define CHECK(call) check((call), #call)

static void check(int status, const char *call)
{
    if (status) {
        fprintf(stderr, "%s failed with status %d\n", call, status);
        exit(1);
    }
}

int main()
{
    enum { STEPS = 200, SIDE = 4096, BYTES = SIDE * SIDE * sizeof(float) };
    const float one = 1, zero = 0;
    float *a, *b;
    cublasHandle_t handle;
    CHECK(cudaMalloc(&a, BYTES));
    CHECK(cudaMalloc(&b, BYTES));
    CHECK(cudaMemset(a, 0, BYTES));
    CHECK(cublasCreate(&handle));
    int64_t start_ns = now_ns();
    for (int step = 0; step < STEPS; step++)
        CHECK(cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, SIDE, SIDE, SIDE, &one, a, SIDE, a,
                          SIDE, &zero, b, SIDE));
    CHECK(cudaDeviceSynchronize());
    say("least/totals/launches", STEPS);
    say_loop_took(start_ns);
}
