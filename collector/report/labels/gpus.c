#include "report/labels/gpus.h"

#include <string.h>

#include "base/numbers.h"
#include "base/text.h"
#include "report/labels/name_sums.h"
#include "report/labels/units.h"

enum { UUID_PREFIX_BYTES = sizeof "GPU-" - 1, SHORT_UUID_BYTES = 8, SHORTEST_SPAN = 3 };

struct gpu_use {
    int64_t ordinal;
    const char *label;
    int64_t number; /* null where the label is no number */
};

const struct profile_process *gpu_first_user(const struct profile *profile,
                                             const struct profile_device *device)
{
    const struct profile_device_user *user = device->users.count ? device->users.items[0] : NULL;
    return user ? profile_process(profile, user->process) : NULL;
}

/* Containers have host names of their own, but share their host's boot id. */
static const char *machine_of(const struct profile *profile, const struct profile_device *device)
{
    const struct profile_process *user = gpu_first_user(profile, device);
    return !user ? "" : user->boot_id ? user->boot_id : user->host ? user->host : "";
}

static const char *uuid_digits(struct pool *pool, const char *uuid, size_t most)
{
    const char *digits = uuid + strnlen(uuid, UUID_PREFIX_BYTES);
    return pool_text_bytes(pool, digits, strnlen(digits, most));
}

/*
 * The machines on which two GPUs have one number. Containers and Slurm's cgroups each count their
 * GPUs from 0, so none of that machine's numbers can be trusted.
 */
static struct name_sums renumbered_machines(struct pool *pool, const struct profile *profile)
{
    struct name_sums numbers = {.pool = pool}, machines = {.pool = pool};
    for (size_t i = 0; i < profile->cuda.devices.count; i++) {
        const struct profile_device *device = profile->cuda.devices.items[i];
        const char *machine = machine_of(profile, device);
        const char *key =
            format_strings(pool, "%s %s", machine, format_number(pool, device->number));
        if (device->number != PROFILE_NULL && name_sums_add(&numbers, key, 1)->sum > 1)
            name_sums_add(&machines, machine, 1);
    }
    return machines;
}

static struct gpu_use *use_of(struct pool *pool, const struct gpu_names *names, size_t index,
                              int64_t ordinal)
{
    const struct profile_device *device = names->profile->cuda.devices.items[index];
    struct gpu_use *use = pool_alloc(pool, sizeof *use);
    *use = (struct gpu_use){ordinal, names->labels[index], device->number};
    if (strcmp(use->label, format_number(pool, device->number)) != 0)
        use->number = PROFILE_NULL;
    return use;
}

static void label_devices(struct pool *pool, struct gpu_names *names)
{
    const struct list *devices = &names->profile->cuda.devices;
    struct name_sums renumbered = renumbered_machines(pool, names->profile);
    struct name_sums starts = {.pool = pool};
    for (size_t i = 0; i < devices->count; i++) {
        const struct profile_device *device = devices->items[i];
        names->labels[i] = device->uuid ? uuid_digits(pool, device->uuid, SHORT_UUID_BYTES) : "?";
        name_sums_add(&starts, names->labels[i], 1);
    }
    for (size_t i = 0; i < devices->count; i++) {
        const struct profile_device *device = devices->items[i];
        if (device->number != PROFILE_NULL &&
            !name_sums_find(&renumbered, machine_of(names->profile, device)))
            names->labels[i] = format_number(pool, device->number);
        else if (device->uuid && name_sums_find(&starts, names->labels[i])->sum > 1)
            names->labels[i] = uuid_digits(pool, device->uuid, strlen(device->uuid));
    }
}

struct gpu_names gpu_names(struct pool *pool, const struct profile *profile)
{
    const struct list *devices = &profile->cuda.devices;
    struct gpu_names names = {
        .profile = profile,
        .labels = pool_alloc(pool, devices->count * sizeof *names.labels),
        .uses = pool_alloc(pool, profile->job.processes.count * sizeof *names.uses),
    };
    label_devices(pool, &names);
    for (size_t i = 0; i < devices->count; i++) {
        const struct profile_device *device = devices->items[i];
        for (size_t j = 0; j < device->users.count; j++) {
            const struct profile_device_user *user = device->users.items[j];
            if (profile_process(profile, user->process))
                list_append(pool, &names.uses[user->process],
                            use_of(pool, &names, i, user->ordinal));
        }
    }
    return names;
}

static struct list uses_of(const struct gpu_names *names, int64_t process)
{
    return profile_process(names->profile, process) ? names->uses[process] : (struct list){0};
}

const char *gpu_of_ordinal(const struct gpu_names *names, int64_t process, int64_t ordinal)
{
    struct list uses = uses_of(names, process);
    for (size_t i = 0; i < uses.count; i++) {
        const struct gpu_use *use = uses.items[i];
        if (use->ordinal == ordinal)
            return use->label;
    }
    return "?";
}

const char *gpu_of_uuid(const struct gpu_names *names, const char *uuid)
{
    const struct list *devices = &names->profile->cuda.devices;
    for (size_t i = 0; uuid && i < devices->count; i++) {
        const struct profile_device *device = devices->items[i];
        if (device->uuid && strcmp(device->uuid, uuid) == 0)
            return names->labels[i];
    }
    return "?";
}

const char *gpu_of_reading(const struct gpu_names *names,
                           const struct profile_vram_reading *reading)
{
    return reading->device == PROFILE_NULL
               ? gpu_of_uuid(names, reading->device_uuid)
               : gpu_of_ordinal(names, reading->process, reading->device);
}

static int by_number(const void *left, const void *right)
{
    const struct gpu_use *a = left, *b = right;
    return compare_numbers(a->number, b->number);
}

static bool follows(const struct gpu_use *before, const struct gpu_use *after)
{
    return before->number != PROFILE_NULL && before->number < after->number &&
           before->number + 1 == after->number;
}

static const char *joined(struct pool *pool, struct list uses)
{
    struct text text = {.pool = pool};
    list_sort(pool, &uses, by_number);
    for (size_t i = 0; i < uses.count; i++) {
        size_t last = i;
        while (last + 1 < uses.count && follows(uses.items[last], uses.items[last + 1]))
            last++;
        text_add(&text, i ? "," : "");
        text_add(&text, ((const struct gpu_use *)uses.items[i])->label);
        if (last - i + 1 >= SHORTEST_SPAN) {
            text_add(&text, "-");
            text_add(&text, ((const struct gpu_use *)uses.items[last])->label);
            i = last;
        }
    }
    return text_string(&text);
}

const char *gpus_of_process(struct pool *pool, const struct gpu_names *names, int64_t process)
{
    return joined(pool, uses_of(names, process));
}

const char *gpus_of_job(struct pool *pool, const struct gpu_names *names)
{
    struct list uses = {0};
    for (size_t i = 0; i < names->profile->cuda.devices.count; i++)
        list_append(pool, &uses, use_of(pool, names, i, PROFILE_NULL));
    return joined(pool, uses);
}
