#include "command/usage/gpus.h"

#include <string.h>

#include "base/hash.h"
#include "base/numbers.h"
#include "report/labels/name_sums.h"
#include "report/labels/units.h"
#include "report/profile/processes.h"

enum { UUID_PREFIX_BYTES = sizeof "GPU-" - 1, SHORT_UUID_BYTES = 8 };

/* The driver writes a MIG slice's UUID with "GPU-", and NVML with "MIG-". */
static const char *digits_of(const char *uuid)
{
    return uuid + strnlen(uuid, UUID_PREFIX_BYTES);
}

static bool is_slice(const char *uuid)
{
    return uuid && strncmp(uuid, "MIG-", UUID_PREFIX_BYTES) == 0;
}

static bool is_gpu_of(const void *item, const void *key)
{
    const struct usage_gpu *gpu = item;
    const struct usage_account *account = key;
    if (gpu->uuid && account->gpu_uuid)
        return strcmp(digits_of(gpu->uuid), digits_of(account->gpu_uuid)) == 0;
    return !gpu->uuid && !account->gpu_uuid && gpu->number == account->gpu_number &&
           compare_texts(gpu->host, account->host) == 0;
}

struct usage_gpu *usage_gpus_add(struct pool *pool, struct usage_gpus *gpus,
                                 const struct usage_account *account)
{
    if (!account->gpu_uuid && account->gpu_number < 0)
        return NULL;
    uint64_t hash = account->gpu_uuid ? hash_text(0, digits_of(account->gpu_uuid))
                                      : (uint64_t)account->gpu_number;
    struct usage_gpu *gpu = index_find(&gpus->by_name, hash, is_gpu_of, account);
    if (!gpu) {
        gpu = pool_alloc(pool, sizeof *gpu);
        *gpu = (struct usage_gpu){(uint32_t)gpus->all.count + 1, account->gpu_uuid, account->host,
                                  .number = PROFILE_NULL};
        index_add(pool, &gpus->by_name, hash, gpu);
        list_append(pool, &gpus->all, gpu);
    }
    /* A container counts only its own GPUs, so the highest number is the host's. NVML knows best.
     */
    int order = is_slice(account->gpu_uuid) - is_slice(gpu->uuid);
    if (order ? order > 0 : account->gpu_number >= 0 && account->gpu_number > gpu->number) {
        gpu->uuid = account->gpu_uuid;
        gpu->number = account->gpu_number;
        gpu->host = account->host;
    }
    return gpu;
}

static const char *short_uuid(struct pool *pool, const struct usage_gpu *gpu)
{
    const char *digits = gpu->uuid ? digits_of(gpu->uuid) : "?";
    return pool_text_bytes(pool, digits, strnlen(digits, SHORT_UUID_BYTES));
}

void usage_gpus_label(struct pool *pool, const struct usage_gpus *gpus)
{
    struct name_sums hosts = {.pool = pool}, numbers = hosts, renumbered = hosts, starts = hosts;
    size_t host_count = 0;
    for (size_t i = 0; i < gpus->all.count; i++) {
        const struct usage_gpu *gpu = gpus->all.items[i];
        const char *host = gpu->host ? gpu->host : "?";
        const char *place = format_strings(pool, "%s %s", host, format_number(pool, gpu->number));
        host_count += name_sums_add(&hosts, host, 1)->sum == 1;
        name_sums_add(&starts, short_uuid(pool, gpu), 1);
        if (gpu->uuid && !is_slice(gpu->uuid) && gpu->number >= 0 &&
            name_sums_add(&numbers, place, 1)->sum > 1)
            name_sums_add(&renumbered, host, 1);
    }
    for (size_t i = 0; i < gpus->all.count; i++) {
        struct usage_gpu *gpu = gpus->all.items[i];
        if (gpu->uuid && name_sums_find(&renumbered, gpu->host ? gpu->host : "?"))
            gpu->number = PROFILE_NULL;
        const char *name = short_uuid(pool, gpu);
        if (gpu->uuid && name_sums_find(&starts, name)->sum > 1)
            name = digits_of(gpu->uuid);
        gpu->label = gpu->number < 0 ? name : format_number(pool, gpu->number);
        if (gpu->number >= 0 && is_slice(gpu->uuid))
            gpu->label = format_strings(pool, "%s/%s", gpu->label, name);
        if (host_count > 1)
            gpu->label = format_strings(pool, "%s:%s", gpu->host, gpu->label);
    }
}

int usage_gpus_compare(const void *left, const void *right)
{
    const struct usage_gpu *a = left, *b = right;
    if (!a || !b)
        return !a - !b;
    int order = compare_texts(a->host, b->host);
    order = order ? order : compare_numbers(a->number, b->number);
    return order ? order : compare_texts(a->uuid, b->uuid);
}
