#include "report/merge/memory/scene.h"

enum { MAX_SPANS_EACH = 256, MIN_SPANS_EACH = 8, MAX_SPANS = 10000 };

static void find_holders(struct profile *profile)
{
    struct scene scene = {profile, pool_child(profile->pool), .scratch = pool_child(profile->pool)};
    scene_build(&scene);
    scene_take_waits(&scene);
    scene_add_strangers(&scene);
    for (size_t i = 0; i < scene.hosts.count; i++) {
        const struct host *host = scene.hosts.items[i];
        for (size_t at = 0; at < host->gpus.count; at++)
            gauge_prepare(&scene, host->gpus.items[at]);
    }
    scene_divide_waits(&scene);
    scene_name_holders(&scene);
    pool_free(scene.scratch);
    pool_free(scene.pool);
}

void finish_memory(struct profile *profile)
{
    if (profile->sharing.waits.count || profile->cuda.vram_readings.count)
        find_holders(profile);
    profile->sharing.memory_sightings = (struct list){0};
    size_t most = MAX_SPANS / (profile->job.processes.count + 1);
    most = (size_t)higher(MIN_SPANS_EACH, lower((int64_t)most, MAX_SPANS_EACH));
    memory_thin(profile, most, MAX_SPANS_EACH);
}
