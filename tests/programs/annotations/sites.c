/* Syncs, copies and allocations from functions with known names. */
#include <alloca.h>
#include <gpuprof/gpuprof.h>
#include <ucontext.h>

#include "scenarios.h"

/* The empty statement keeps a last call from becoming a jump, which leaves no frame. */
#define CALLER __attribute__((noinline)) void
#define STAY() __asm__ volatile("" ::: "memory")

static char host[4096];

CALLER wait_often(void)
{
    CHECK(cuCtxSynchronize());
}

CALLER wait_seldom(void)
{
    CHECK(cuStreamSynchronize(NULL));
}

CALLER upload_batch(CUdeviceptr block)
{
    CHECK(cuMemcpyHtoD(block, host, sizeof host));
}

/* As the runtime's is, where nvcc has linked it into the program. */
CALLER cudaDeviceSynchronize(void)
{
    wait_seldom();
    STAY();
}

CALLER through_runtime(void)
{
    cudaDeviceSynchronize();
    STAY();
}

CALLER with_frame_pointer(size_t bytes)
{
    void *room = alloca(bytes);
    wait_often();
    __asm__ volatile("" : : "r"(room) : "memory");
}

CALLER make_weights(void)
{
    CUdeviceptr block;
    CHECK(cuMemAlloc(&block, 3 << 20));
}

CALLER make_cache(CUdeviceptr *block)
{
    CHECK(cuMemAlloc(block, 1 << 20));
}

CALLER ask_too_much(void)
{
    CUdeviceptr block;
    EXPECT(cuMemAlloc(&block, (size_t)1 << 45), CUDA_ERROR_OUT_OF_MEMORY);
}

static void few(void)
{
    use_gpu();
    CUdeviceptr block = allocate(sizeof host);
    for (size_t i = 1; i <= 6; i++) {
        with_frame_pointer(i * 5000 + (size_t)host[0]);
        upload_batch(block);
    }
    wait_seldom();
    through_runtime();
    through_runtime();
    STAY();
}

static void many(void)
{
    use_gpu();
    for (int i = 0; i < 64000; i++)
        (i % 4 ? wait_often : wait_seldom)();
}

static void memory(void)
{
    CUdeviceptr cache[2];
    use_gpu();
    gpuprof_region_push("load");
    make_weights();
    gpuprof_region_pop();
    GPUPROF_SCOPED_REGION("train");
    GPUPROF_SCOPED_REGION("step");
    make_cache(&cache[0]);
    make_cache(&cache[1]);
    ask_too_much();
    CHECK(cuMemFree(cache[0]));
}

static void on_own_stack(void)
{
    static char stack[256 * 1024];
    static ucontext_t outer, inner;
    use_gpu();
    wait_often();
    getcontext(&inner);
    inner.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    inner.uc_link = &outer;
    makecontext(&inner, wait_seldom, 0);
    swapcontext(&outer, &inner);
    on_another_thread(wait_often);
}

/* Its unwind table puts the frame a megabyte above where it is, past the end of the stack. */
void with_wrong_table(void (*function)(void));
__asm__(".pushsection .text\n"
        ".balign 4\n"
        ".type with_wrong_table, %function\n"
        "with_wrong_table: .cfi_startproc\n"
#ifdef __x86_64__
        "push %rax\n .cfi_def_cfa_offset 1048576\n call *%rdi\n pop %rax\n"
#else
        "stp x29, x30, [sp, -16]!\n .cfi_def_cfa_offset 1048576\n .cfi_offset 30, -8\n"
        "blr x0\n ldp x29, x30, [sp], 16\n"
#endif
        "ret\n .cfi_endproc\n"
        ".size with_wrong_table, . - with_wrong_table\n"
        ".popsection");

/* By the later copies, the thread's backtraces are only sampled. */
static void early_and_late(void)
{
    use_gpu();
    CUdeviceptr block = allocate(sizeof host);
    for (int round = 0; round < 3; round++) {
        upload_batch(block);
        for (int i = 0; i < 2000; i++)
            wait_often();
    }
}

static void after_reset(void)
{
    early_and_late();
    gpuprof_reset();
    for (int i = 0; i < 500; i++)
        wait_often();
}

static void few_after_reset(void)
{
    early_and_late();
    gpuprof_reset();
    wait_often();
    wait_seldom();
}

static void wrong_table(void)
{
    use_gpu();
    with_wrong_table(wait_often);
}

int main(int argc, char **argv)
{
    static const struct scene scenes[] = {
        {"few", few},
        {"many", many},
        {"early-and-late", early_and_late},
        {"after-reset", after_reset},
        {"few-after-reset", few_after_reset},
        {"memory", memory},
        {"coroutine", on_own_stack},
        {"wrong-table", wrong_table},
    };
    return PLAY_COLD(scenes, argv[argc > 0]);
}
