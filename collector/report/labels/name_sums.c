#include "report/labels/name_sums.h"

#include <string.h>

#include "base/hash.h"
#include "report/profile/shape.h"

static uint64_t hash_of(const char *name)
{
    return hash_bytes(0, name, strlen(name));
}

static bool has_name(const void *entry, const void *name)
{
    return strcmp(((const struct tally_entry *)entry)->name, name) == 0;
}

struct tally_entry *tally_find(const struct tally *tally, const char *name)
{
    return index_find(&tally->by_name, hash_of(name), has_name, name);
}

struct tally_entry *tally_add(struct tally *tally, const char *name, int64_t amount)
{
    struct tally_entry *entry = tally_find(tally, name);
    if (!entry) {
        entry = pool_alloc(tally->pool, sizeof *entry);
        entry->name = name;
        list_append(tally->pool, &tally->entries, entry);
        index_add(tally->pool, &tally->by_name, hash_of(name), entry);
    }
    entry->sum = profile_sum(entry->sum, amount);
    return entry;
}

void tally_file(struct tally *tally, const char *name, int64_t amount, void *item)
{
    list_append(tally->pool, &tally_add(tally, name, amount)->items, item);
}

static int by_sum(const void *a, const void *b)
{
    return larger_first(((const struct tally_entry *)a)->sum, ((const struct tally_entry *)b)->sum);
}

void tally_sort(struct tally *tally)
{
    list_sort(tally->pool, &tally->entries, by_sum);
}
