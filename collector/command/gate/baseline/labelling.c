#include "command/gate/baseline/labelling.h"

#include <string.h>

#include "command/gate/baseline/changes.h"
#include "command/os/printf.h"
#include "report/labels/kernels/kernels.h"

void label_subjects(struct pool *pool, const struct list *subjects)
{
    struct list kernels = {0};
    for (size_t i = 0; i < subjects->count; i++) {
        const struct subject *subject = subjects->items[i];
        struct profile_kernel *kernel = pool_alloc(pool, sizeof *kernel);
        *kernel = (struct profile_kernel){.name = subject->key, .demangled = subject->demangled};
        list_append(pool, &kernels, kernel);
    }
    label_kernels(pool, &kernels);
    for (size_t i = 0; i < subjects->count; i++) {
        struct subject *subject = subjects->items[i];
        const char *label = ((struct profile_kernel *)kernels.items[i])->label;
        int length = (int)strlen(label), closed = label[length - 1] == ')';
        /* A family that is numbered at the end reads as a pattern: "add (triton*)". */
        if (strcmp(subject->kernel, pool_printf(pool, "%s*", subject->key)) == 0)
            label = pool_printf(pool, "%.*s*%s", length - closed, label, closed ? ")" : "");
        subject->label = subject->label ? pool_printf(pool, "%s%s", label, subject->label) : label;
    }
}
