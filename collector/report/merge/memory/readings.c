/* Names the other processes that had memory at each VRAM query and out-of-memory error. */
#include "base/numbers.h"
#include "report/merge/memory/scene.h"

/* The queries share so many holders, and so do the errors. */
enum { MAX_HOLDERS = 64, MIN_HOLDERS = 4, HOLDERS_IN_ALL = 8192 };

static int by_process(const void *left, const void *right)
{
    const struct profile_memory_span *a = left, *b = right;
    return compare_numbers(a->process, b->process);
}

static int largest_first(const void *left, const void *right)
{
    const struct profile_memory_holder *a = left, *b = right;
    return larger_first(a->bytes, b->bytes);
}

static void name_holders(struct scene *scene, struct profile_vram_reading *reading, struct gpu *gpu,
                         int64_t ns, size_t most)
{
    struct list spans = span_index_find(scene->pool, &gpu->held, ns, ns + 1, scene->scratch);
    list_sort(scene->scratch, &spans, by_process);
    struct list holders = {0};
    struct profile_memory_holder *holder = NULL;
    int64_t own_bytes = 0;
    reading->reason = NULL;
    for (size_t i = 0; i < spans.count; i++) {
        const struct profile_memory_span *span = spans.items[i];
        if (scene_is_self(scene, span->process, reading->process)) {
            own_bytes = profile_sum(own_bytes, span->bytes);
        } else if (memory_span_is(span, MEMORY_BLURRED)) {
            reading->reason = REASON_MEMORY_BLURRED;
        } else if (holder && holder->process == span->process) {
            holder->bytes = profile_sum(holder->bytes, span->bytes);
        } else {
            holder = pool_alloc(scene->scratch, sizeof *holder);
            *holder = (struct profile_memory_holder){span->process, span->bytes};
            list_append(scene->scratch, &holders, holder);
        }
    }
    list_sort(scene->scratch, &holders, largest_first);
    reading->holders = (struct list){0};
    for (size_t i = 0; i < holders.count && i < most; i++)
        shape_add(scene->profile->pool, &reading->holders, &memory_holder_shape, holders.items[i]);
    /* The reading has its own bytes to the instant, which the spans may not. */
    if (holders.count > most)
        reading->reason = REASON_MANY_HOLDERS;
    else if (!reading->reason &&
             (reading->other_bytes < 0 ||
              gauge_rest_bytes(scene, gpu, ns, profile_sum(reading->other_bytes, own_bytes))))
        reading->reason = gauge_reason(gauge_census(scene, reading->process, ns), gpu, ns,
                                       reading->out_of_memory ? ns + CENSUS_REACH_NS : ns);
}

void scene_name_holders(struct scene *scene)
{
    const struct list *readings = &scene->profile->cuda.vram_readings;
    int64_t errors = 0;
    for (size_t i = 0; i < readings->count; i++)
        errors += ((const struct profile_vram_reading *)readings->items[i])->out_of_memory;
    for (size_t i = 0; i < readings->count; i++) {
        struct profile_vram_reading *reading = readings->items[i];
        struct gpu *gpu = scene_gpu(scene, reading->process, reading->device_uuid);
        int64_t ns = reading_instant_ns(scene->profile, reading);
        bool was_explained = reading->holders.count && !reading->reason;
        int64_t alike = reading->out_of_memory ? errors : (int64_t)readings->count - errors;
        int64_t most = higher(MIN_HOLDERS, lower(MAX_HOLDERS, HOLDERS_IN_ALL / alike));
        scene_tidy(scene);
        if (gpu && ns >= 0 && !was_explained)
            name_holders(scene, reading, gpu, ns, (size_t)most);
    }
}
