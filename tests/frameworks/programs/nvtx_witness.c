/* An NVTX tool that prints each string that is registered and each range that is pushed in a
 * domain: the truth about a program's annotations, with no gpuprof in the process. */
#include <nvtx3/nvToolsExt.h>
#include <stdio.h>
#include <string.h>

static const char *create_domain(const char *name)
{
    return strdup(name);
}

static const char *register_string(const char *domain, const char *text)
{
    (void)text;
    printf("witness: register %s\n", domain);
    return domain;
}

static int push(const char *domain, const nvtxEventAttributes_t *event)
{
    (void)event;
    printf("witness: push %s\n", domain);
    return 0;
}

int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_export_table)
{
    const NvtxExportTableCallbacks *callbacks = get_export_table(NVTX_ETID_CALLBACKS);
    NvtxFunctionTable slots;
    unsigned count;
    callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE2, &slots, &count);
    *slots[NVTX_CBID_CORE2_DomainCreateA] = (NvtxFunctionPointer)create_domain;
    *slots[NVTX_CBID_CORE2_DomainRegisterStringA] = (NvtxFunctionPointer)register_string;
    *slots[NVTX_CBID_CORE2_DomainRangePushEx] = (NvtxFunctionPointer)push;
    return 1;
}
