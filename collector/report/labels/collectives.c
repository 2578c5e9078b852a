#include "report/labels/collectives.h"

#include <string.h>

#include "base/text.h"
#include "report/labels/units.h"

/* Whether `text` starts with `word`, which is in lower case. Underscores in `text` are skipped. */
static bool starts_with_word(const char *text, const char *word)
{
    for (; *word; text++) {
        if (*text == '_')
            continue;
        if ((*text | ' ') != *word++)
            return false;
    }
    return true;
}

bool kernel_is_collective(const char *name)
{
    /* The libraries, then the operations, for kernels such as vLLM's own all-reduce. */
    static const char words[][20] = {"nccl",          "nvshmem",  "allreduce",        "allgather",
                                     "reducescatter", "alltoall", "crossdevicereduce"};
    for (; name && *name; name++)
        for (size_t i = 0; *name != '_' && i < sizeof words / sizeof *words; i++)
            if (starts_with_word(name, words[i]))
                return true;
    return false;
}

static int by_name(const void *left, const void *right)
{
    const struct profile_queued *a = left, *b = right;
    return strcmp(a->name, b->name);
}

/* NCCL's kernels all take the same arguments, which would be most of each name. */
static void add_name(struct text *text, const struct profile_queued *kernel)
{
    const char *name = kernel->demangled ? kernel->demangled : kernel->name;
    const char *arguments = strrchr(name, '(');
    bool has_arguments = arguments && arguments > name && name[strlen(name) - 1] == ')';
    text_add_bytes(text, name, has_arguments ? (size_t)(arguments - name) : strlen(name));
}

const char *collectives_label(struct pool *pool, const struct list *queued, bool with_counts)
{
    struct list found = {0};
    for (size_t i = 0; i < queued->count; i++)
        if (kernel_is_collective(((const struct profile_queued *)queued->items[i])->name))
            list_append(pool, &found, queued->items[i]);
    list_sort(pool, &found, by_name);
    struct text text = {.pool = pool};
    for (size_t i = 0; i < found.count; i++) {
        const struct profile_queued *kernel = found.items[i];
        text_add(&text, i ? ", " : "");
        if (with_counts && kernel->launches > 1)
            text_add(&text, format_strings(pool, "%s × ", format_count(pool, kernel->launches)));
        add_name(&text, kernel);
    }
    return found.count ? text_string(&text) : NULL;
}
