/* Two kernels on two streams, each of which waits for the other, as collectives do. Whatever a
 * profiler puts between them, be it an event or the loading of code, may keep the second from
 * starting. That would hang a real program; these kernels give up, and the meetings are counted. */
#include "device.h"

enum { ROUNDS = 40, SIDES = 2 };

/* Raises its own flag, and waits up to 100 ms for the other's. A flag holds the round's number. */
#define MEET(name)                                                                                 \
    ".visible .entry " name "(.param .u64 mine, .param .u64 other, .param .u64 meetings,\n"        \
    "                         .param .u32 round)\n"                                                \
    "{\n"                                                                                          \
    "    .reg .u64 place, end, now;\n"                                                             \
    "    .reg .u32 wanted, seen;\n"                                                                \
    "    .reg .pred yes;\n"                                                                        \
    "    ld.param.u32 wanted, [round];\n"                                                          \
    "    ld.param.u64 place, [mine];\n"                                                            \
    "    st.volatile.global.u32 [place], wanted;\n"                                                \
    "    ld.param.u64 place, [other];\n"                                                           \
    "    mov.u64 end, %globaltimer;\n"                                                             \
    "    add.u64 end, end, 100000000;\n"                                                           \
    "again:\n"                                                                                     \
    "    ld.volatile.global.u32 seen, [place];\n"                                                  \
    "    setp.eq.u32 yes, seen, wanted;\n"                                                         \
    "    @yes bra met;\n"                                                                          \
    "    mov.u64 now, %globaltimer;\n"                                                             \
    "    setp.lt.u64 yes, now, end;\n"                                                             \
    "    @yes bra again;\n"                                                                        \
    "    ret;\n"                                                                                   \
    "met:\n"                                                                                       \
    "    ld.param.u64 place, [meetings];\n"                                                        \
    "    red.global.add.u32 [place], 1;\n"                                                         \
    "    ret;\n"                                                                                   \
    "}\n"

int main(void)
{
    open_device();
    CUfunction kernels[SIDES] = {load_kernel(PTX_HEADER MEET("first"), "first"),
                                 load_kernel(PTX_HEADER MEET("second"), "second")};
    CUstream streams[SIDES] = {new_stream(), new_stream()};
    CUdeviceptr meetings;
    CALL(cuMemAlloc, &meetings, 3 * sizeof(unsigned));
    CALL(cuMemsetD32, meetings, 0, 3);
    CALL(cuCtxSynchronize);
    CUdeviceptr flags[SIDES] = {meetings + sizeof(unsigned), meetings + 2 * sizeof(unsigned)};

    int64_t start_ns = now_ns();
    for (unsigned round = 1; round <= ROUNDS; round++) {
        for (int side = 0; side < SIDES; side++)
            launch(kernels[side], streams[side],
                   (void *[]){&flags[side], &flags[!side], &meetings, &round});
        CALL(cuCtxSynchronize);
    }
    unsigned met;
    CALL(cuMemcpyDtoH, &met, meetings, sizeof met);
    if (met != SIDES * ROUNDS)
        printf("says unfit only %u of %d kernels met the other\n", met, SIDES * ROUNDS);
    say("result", met);
    say("totals/launches", SIDES * ROUNDS);
    say_loop_took(start_ns);
    return 0;
}
