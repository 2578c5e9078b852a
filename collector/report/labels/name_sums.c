#include "report/labels/name_sums.h"

#include <string.h>

#include "base/hash.h"
#include "base/numbers.h"
#include "report/profile/shape.h"

static bool has_name(const void *entry, const void *name)
{
    return strcmp(((const struct name_sum *)entry)->name, name) == 0;
}

struct name_sum *name_sums_find(const struct name_sums *sums, const char *name)
{
    return index_find(&sums->by_name, hash_text(0, name), has_name, name);
}

struct name_sum *name_sums_add(struct name_sums *sums, const char *name, int64_t amount)
{
    struct name_sum *entry = name_sums_find(sums, name);
    if (!entry) {
        entry = pool_alloc(sums->pool, sizeof *entry);
        entry->name = name;
        list_append(sums->pool, &sums->entries, entry);
        index_add(sums->pool, &sums->by_name, hash_text(0, name), entry);
    }
    entry->sum = profile_sum(entry->sum, amount);
    return entry;
}

void name_sums_file(struct name_sums *sums, const char *name, int64_t amount, void *item)
{
    list_append(sums->pool, &name_sums_add(sums, name, amount)->items, item);
}

static int by_sum(const void *a, const void *b)
{
    return larger_first(((const struct name_sum *)a)->sum, ((const struct name_sum *)b)->sum);
}

void name_sums_sort(struct name_sums *sums)
{
    list_sort(sums->pool, &sums->entries, by_sum);
}
