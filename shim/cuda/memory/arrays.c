#include "cuda/memory/arrays.h"

#include "cuda/memory/memory.h"

/* By number, since early headers lack many of the names. */
static const struct {
    uint8_t first;
    uint8_t last;
    uint8_t bits;
    bool per_channel;
} formats[] = {
    {0x01, 0x01, 8, true},   {0x08, 0x08, 8, true},   /* 8-bit integers */
    {0x02, 0x02, 16, true},  {0x09, 0x09, 16, true},  /* 16-bit integers */
    {0x03, 0x03, 32, true},  {0x0a, 0x0a, 32, true},  /* 32-bit integers */
    {0x10, 0x10, 16, true},  {0x20, 0x20, 32, true},  /* half, float */
    {0xc0, 0xc2, 8, true},   {0xc3, 0xc5, 16, true},  /* UNORM */
    {0xc6, 0xc8, 8, true},   {0xc9, 0xcb, 16, true},  /* SNORM */
    {0x91, 0x92, 4, false},  {0x97, 0x98, 4, false},  /* BC1, BC4 */
    {0x93, 0x96, 8, false},  {0x99, 0x9e, 8, false},  /* BC2, BC3, BC5 to BC7 */
    {0xb0, 0xb0, 12, false}, {0x9f, 0xa1, 24, false}, /* NV12; P010, P016 */
    {0xa2, 0xa2, 16, false}, {0xa5, 0xa5, 16, false}, /* NV16, YUY2 */
    {0xa3, 0xa4, 32, false}, {0xa6, 0xa9, 32, false}, /* P210, P216; Y210 to Y410 */
    {0xb1, 0xb1, 64, false}, {0x50, 0x50, 32, false}, /* Y416, 101010_2 */
    {0xb2, 0xb2, 24, false}, {0xb4, 0xb4, 24, false}, /* 8-bit 4:4:4 */
    {0xb3, 0xb3, 48, false}, {0xb5, 0xb5, 48, false}, /* wider 4:4:4 */
};

unsigned array_element_bits(CUarray_format format, unsigned channels)
{
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++)
        if (format >= formats[i].first && format <= formats[i].last)
            return formats[i].bits * (formats[i].per_channel ? channels : 1);
    return 8 * channels;
}

static uint64_t extent_at(size_t extent, unsigned level)
{
    return extent >> level ? extent >> level : 1;
}

uint64_t array_bytes(const CUDA_ARRAY3D_DESCRIPTOR *form, unsigned levels)
{
    if (!form || form->Flags & (CUDA_ARRAY3D_SPARSE | CUDA_ARRAY3D_DEFERRED_MAPPING))
        return 0;
    bool has_layers = form->Flags & (CUDA_ARRAY3D_LAYERED | CUDA_ARRAY3D_CUBEMAP);
    size_t longest = form->Width | form->Height | (has_layers ? 0 : form->Depth);
    uint64_t elements = 0;
    unsigned level = 0;
    do {
        elements += extent_at(form->Width, level) * extent_at(form->Height, level) *
                    extent_at(form->Depth, has_layers ? 0 : level);
        level++;
    } while (level < levels && level < 64 && longest >> level);
    return (elements * array_element_bits(form->Format, form->NumChannels) + 7) / 8;
}

uint64_t array_2d_bytes(const CUDA_ARRAY_DESCRIPTOR *form)
{
    if (!form)
        return 0;
    return array_bytes(&(CUDA_ARRAY3D_DESCRIPTOR){.Width = form->Width,
                                                  .Height = form->Height,
                                                  .Format = form->Format,
                                                  .NumChannels = form->NumChannels},
                       1);
}

void array_created(struct call *call, const void *array)
{
    if (call->bytes)
        memory_allocated(call, BLOCK_ARRAY, (uintptr_t)array, call->bytes);
}
