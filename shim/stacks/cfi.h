/*
 * Reads a loaded object's DWARF call frame information (.eh_frame), as far as compilers use it for
 * ordinary functions. Signal frames and frames that need an expression have no rule here. Pure.
 */
#ifndef SHIM_STACKS_CFI_H
#define SHIM_STACKS_CFI_H

#include <stdbool.h>
#include <stdint.h>

/* How to unwind one frame. Its CFA is the stack pointer or frame pointer, plus frame_offset. */
struct cfi_rule {
    int32_t frame_offset;
    int32_t return_offset; /* of the return address from the CFA; 0 in the outermost frame */
    int32_t fp_offset;     /* of the caller's frame pointer; 0 if it is still in its register */
    bool from_fp;
};

/* `index` is the object's .eh_frame_hdr. */
bool cfi_find_rule(const uint8_t *index, uintptr_t address, struct cfi_rule *rule);

#endif
