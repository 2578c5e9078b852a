#include "api/nvtx.h"

#include "regions/ranges.h"
#include "regions/visits.h"

/*
 * Maps handles to labels. The shim's own handle is a label's address, so "step 1" and "step 2"
 * share one. Handles are looked up, never dereferenced: another tool's may be passed in too.
 */
static struct intern_table handles;

static const struct label *label_of_handle(const void *handle)
{
    return handle ? intern_find(&handles, &handle, sizeof handle) : NULL;
}

static const void *handle_of_label(const struct label *label, const void *foreign)
{
    const void *handle = foreign ? foreign : label;
    if (!label_of_handle(handle))
        intern_add(&handles, &handle, sizeof handle, (void *)label);
    return handle;
}

static __attribute__((noinline)) const struct label *label_of_wide(const wchar_t *text)
{
    char buffer[LABEL_MAX_BYTES + 8];
    return label_folded(label_narrow(text, buffer));
}

static const struct label *label_of(struct nvtx_message message)
{
    if (message.type == NVTX_TEXT_WIDE)
        return label_of_wide(message.text);
    const struct label *label =
        message.type == NVTX_TEXT_REGISTERED ? label_of_handle(message.text) : NULL;
    return label ? label : label_folded(message.type == NVTX_TEXT_NARROW ? message.text : NULL);
}

void nvtx_mark(const void *domain, struct nvtx_message message)
{
    visit_mark(label_of_handle(domain), label_of(message));
}

int nvtx_push(const void *domain, struct nvtx_message message)
{
    if (message.type == NVTX_TEXT_NARROW)
        return visit_push(label_of_handle(domain), message.text);
    return visit_push_label(label_of_handle(domain), label_of(message));
}

int nvtx_pop(const void *domain)
{
    return visit_pop(label_of_handle(domain));
}

uint64_t nvtx_start(const void *domain, struct nvtx_message message, uint64_t partner)
{
    return range_start(label_of_handle(domain), label_of(message), partner);
}

const void *nvtx_handle(struct nvtx_message text, const void *foreign)
{
    return text.text ? handle_of_label(label_of(text), foreign) : foreign;
}
