#include "blas/gemm.h"

/* At the runtime's 20 ns a block, these come to 20 and 160 TFLOPS. */
enum { FLOAT_WORK_PER_BLOCK = 200000, HALF_WORK_PER_BLOCK = 1600000, BLOCK_THREADS = 128 };

/* The address of a name serves as the kernel's host function. */
static const char float_kernel[] = "stand_in_gemm_float", half_kernel[] = "stand_in_gemm_half";

void __cudaRegisterFunction(void **binary, const char *host_function, char *device_function,
                            const char *name, int thread_limit, uint3 *thread, uint3 *block,
                            dim3 *block_shape, dim3 *grid_shape, int *warp_size);

__attribute__((constructor)) static void register_kernels(void)
{
    __cudaRegisterFunction(NULL, float_kernel, NULL, float_kernel, -1, NULL, NULL, NULL, NULL,
                           NULL);
    __cudaRegisterFunction(NULL, half_kernel, NULL, half_kernel, -1, NULL, NULL, NULL, NULL, NULL);
}

enum status gemm_launch(cudaStream_t stream, cudaDataType input_type, double multiply_adds)
{
    bool is_half = input_type == CUDA_R_16F || input_type == CUDA_R_16BF;
    double blocks = 1 + multiply_adds / (is_half ? HALF_WORK_PER_BLOCK : FLOAT_WORK_PER_BLOCK);
    cudaError_t error =
        cudaLaunchKernel(is_half ? half_kernel : float_kernel, (dim3){(unsigned)blocks, 1, 1},
                         (dim3){BLOCK_THREADS, 1, 1}, NULL, 0, stream);
    return error ? EXECUTION_FAILED : SUCCESS;
}
