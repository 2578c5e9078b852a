/* Makes labels differ. */
#include <string.h>

#include "base/hash.h"
#include "report/labels/display.h"
#include "report/labels/kernels/kernels.h"
#include "report/labels/symbol.h"
#include "report/labels/units.h"

static const char *cut_to_bytes(struct pool *pool, const char *text, size_t bytes)
{
    const char *cut = symbol_cut(pool, text, bytes);
    for (size_t length = strlen(cut); length > bytes; length = strlen(cut)) {
        for (length = bytes; (cut[length] & 0xc0) == 0x80;)
            length--;
        cut = pool_text_bytes(pool, cut, length);
    }
    return cut;
}

void label_kernels(struct pool *pool, const struct list *kernels)
{
    struct index taken = {0};
    for (size_t i = 0; i < kernels->count; i++) {
        struct profile_kernel *kernel = kernels->items[i];
        const char *name = display_safe(pool, kernel->demangled);
        kernel->label = cut_to_bytes(pool, name, KERNEL_LABEL_BYTES);
        for (uint64_t salt = i; index_find(&taken, hash_text(0, kernel->label), NULL, NULL); salt++)
            kernel->label =
                format_strings(pool, "%s #%s", cut_to_bytes(pool, name, 40),
                               format_number(pool, hash_text(salt, kernel->name) % 999983));
        index_add(pool, &taken, hash_text(0, kernel->label), kernel);
    }
}
