#include "command/metrics/gpus.h"

#include <string.h>

#include "base/hash.h"

void metric_gpus_add(struct profile *all, const struct profile_device *device, const char *machine)
{
    struct profile_device facts;
    shape_init(&device_shape, &facts);
    facts.uuid = device->uuid;
    facts.number = device->number;
    if (!device->uuid)
        return;
    struct profile_device *known = shape_add(all->pool, &all->cuda.devices, &device_shape, &facts);
    if (known->users.count > 0)
        return;
    struct profile_process *process = profile_new_process(all);
    process->boot_id = pool_text(all->pool, machine);
    shape_add(all->pool, &known->users, &device_user_shape,
              &(struct profile_device_user){.process = process->id});
}

void metric_gpus_label(const struct gpu_names *names, struct metric_party *party)
{
    for (size_t i = 0; i < party->gpus.count; i++) {
        struct metric_gpu *gpu = party->gpus.items[i];
        const char *label = gpu_of_uuid(names, gpu->uuid);
        if (*label == '?')
            continue;
        /* A mark holds a number, or the usual start of a UUID, as its eight bytes. */
        uint64_t key = figure_key(GROUP_DEVICE, DEVICE_VALUES, hash_text(0, gpu->uuid));
        int64_t kept = marks_counted(party->marks, key);
        if (kept) {
            label = pool_text_bytes(party->groups->pool, (const char *)&kept, sizeof kept);
        } else if (strlen(label) <= sizeof kept) {
            memcpy(&kept, label, strlen(label));
            marks_follow(party->marks, key, kept);
        }
        gpu->label = label;
    }
}
