/* NVTX ranges around real work: nested, with a registered name in a domain, and start to end. */
#include <nvtx3/nvToolsExt.h>

#include "device.h"

enum { STEPS = 50 };

int main(void)
{
    open_device();
    CUstream stream = new_stream();
    CUfunction kernel = load_spin("ranged", 500);
    nvtxDomainHandle_t domain = nvtxDomainCreateA("library");
    nvtxEventAttributes_t inner = {
        .version = NVTX_VERSION,
        .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
        .messageType = NVTX_MESSAGE_TYPE_REGISTERED,
        .message.registered = nvtxDomainRegisterStringA(domain, "inner"),
    };
    int64_t start_ns = now_ns();
    nvtxRangeId_t epoch = nvtxRangeStartA("epoch");
    for (int step = 0; step < STEPS; step++) {
        nvtxRangePushA("step");
        launch(kernel, stream, NULL);
        nvtxDomainRangePushEx(domain, &inner);
        launch(kernel, stream, NULL);
        nvtxDomainRangePop(domain);
        CALL(cuStreamSynchronize, stream);
        nvtxRangePop();
    }
    nvtxRangeEnd(epoch);
    say("regions/epoch/launches", 2 * STEPS);
    say("regions/step/calls", STEPS);
    say("regions/step/launches", 2 * STEPS);
    say("regions/step/syncs", STEPS);
    say("regions/inner/launches", STEPS);
    say_loop_took(start_ns);
    return 0;
}
