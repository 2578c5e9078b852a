/* Sets the readings of a GPU's memory in use against what its known holders had. */
#include "base/numbers.h"
#include "report/merge/memory/scene.h"

/* What a context may take for itself and its code, unseen by any hook. The driver takes as much. */
#define CONTEXT_BYTES (INT64_C(512) << 20)

static int by_time(const void *left, const void *right)
{
    const struct gauge_sample *a = left, *b = right;
    return compare_numbers(a->first_ns, b->first_ns);
}

static int64_t known_bytes(struct scene *scene, struct gpu *gpu, int64_t ns)
{
    struct list spans = span_index_find(scene->pool, &gpu->held, ns, ns + 1, scene->scratch);
    int64_t bytes = 0;
    for (size_t i = 0; i < spans.count; i++)
        bytes = profile_sum(bytes, ((const struct profile_memory_span *)spans.items[i])->bytes);
    return bytes;
}

static int64_t overhead_bytes(struct scene *scene, struct gpu *gpu, int64_t ns)
{
    size_t count = span_index_find(scene->pool, &gpu->contexts, ns, ns + 1, scene->scratch).count;
    return ((int64_t)count + 1) * CONTEXT_BYTES;
}

int64_t gauge_rest_bytes(struct scene *scene, struct gpu *gpu, int64_t ns, int64_t used_bytes)
{
    int64_t known = known_bytes(scene, gpu, ns), rest = used_bytes - known;
    return rest <= 0 || (rest <= known / 4 && rest <= overhead_bytes(scene, gpu, ns)) ? 0 : rest;
}

static int64_t rest_at(struct scene *scene, struct gpu *gpu, size_t index, int64_t shift_ns)
{
    const struct gauge_sample *sample =
        index < gpu->samples.count ? gpu->samples.items[index] : NULL;
    return sample ? gauge_rest_bytes(scene, gpu, sample->first_ns + shift_ns, sample->used_bytes)
                  : 0;
}

/*
 * A change is logged a moment before or after the driver makes it. So a reading's rest counts only
 * if no change near it explains it, or the reading before or after it has one too.
 */
int64_t gauge_unexplained_bytes(struct scene *scene, struct gpu *gpu, size_t index)
{
    struct gauge_sample *sample = gpu->samples.items[index];
    if (sample->unexplained_bytes != PROFILE_NULL)
        return sample->unexplained_bytes;
    int64_t bytes = rest_at(scene, gpu, index, 0);
    if (bytes && !sample->is_unlisted) {
        int64_t near = lower(rest_at(scene, gpu, index, -HANDOVER_NS),
                             rest_at(scene, gpu, index, HANDOVER_NS));
        size_t before = gauge_first_after(gpu, sample->first_ns - HANDOVER_NS) - 1;
        size_t after = gauge_first_after(gpu, sample->first_ns + HANDOVER_NS);
        int64_t lasting = higher(rest_at(scene, gpu, before, 0), rest_at(scene, gpu, after, 0));
        bytes = lower(bytes, higher(near, lasting));
    }
    return sample->unexplained_bytes = bytes;
}

size_t gauge_first_after(const struct gpu *gpu, int64_t ns)
{
    size_t low = 0;
    for (size_t high = gpu->samples.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (((const struct gauge_sample *)gpu->samples.items[middle])->first_ns <= ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const struct profile_memory_span *gauge_census(struct scene *scene, int64_t process, int64_t ns)
{
    const struct list *censuses = &scene_facts(scene, process)->censuses;
    const struct profile_memory_span *found = NULL;
    for (size_t i = 0; i < censuses->count; i++) {
        const struct profile_memory_span *census = censuses->items[i];
        if (census->start_ns <= ns && ns <= memory_span_end_ns(census) && census->reason &&
            (!found || census->bytes > found->bytes))
            found = census;
    }
    return found;
}

/* That NVML showed nobody is a reason only if it was asked then, not just earlier and later. */
const char *gauge_reason(const struct profile_memory_span *census, const struct gpu *gpu,
                         int64_t start_ns, int64_t end_ns)
{
    if (!census || compare_texts(census->reason, REASON_NOT_LISTED) != 0)
        return census ? census->reason : REASON_NOT_ASKED;
    size_t after = gpu ? gauge_first_after(gpu, end_ns) : 0;
    const struct gauge_sample *last = after ? gpu->samples.items[after - 1] : NULL;
    return last && last->census_ns >= start_ns ? census->reason : REASON_NOT_ASKED;
}

/* As long as the readings show just its bytes unexplained. 0 if there is no reading. */
static int64_t end_by_readings(struct scene *scene, struct gpu *gpu,
                               const struct profile_memory_span *span)
{
    int64_t end_ns = memory_span_end_ns(span);
    size_t first = gauge_first_after(gpu, end_ns);
    for (size_t i = first; i < gpu->samples.count; i++) {
        const struct gauge_sample *sample = gpu->samples.items[i];
        int64_t rest = sample->used_bytes - known_bytes(scene, gpu, sample->first_ns);
        if (rest < span->bytes || rest - span->bytes > overhead_bytes(scene, gpu, sample->first_ns))
            return i == first ? end_ns
                              : higher(end_ns, lower(sample->first_ns, end_ns + HANDOVER_NS));
        end_ns = sample->last_ns + 1;
    }
    return first < gpu->samples.count ? end_ns : 0;
}

/* The end of the next wait, if that had begun already or has no other cause. */
static int64_t end_by_waits(struct scene *scene, struct gpu *gpu, int64_t last_ns)
{
    const struct profile_lock_span *next = NULL;
    for (size_t i = 0; i < gpu->waits.count; i++) {
        const struct profile_lock_span *wait = &((struct memory_wait *)gpu->waits.items[i])->span;
        int64_t end_ns = wait->start_ns + wait->duration_ns;
        if (end_ns > last_ns && (!next || end_ns < next->start_ns + next->duration_ns))
            next = wait;
    }
    bool is_cause =
        next && (next->start_ns < last_ns || known_bytes(scene, gpu, next->start_ns) == 0);
    return is_cause ? next->start_ns + next->duration_ns : last_ns;
}

/* Also settles the ends of those that died unseen, the last to be seen first. */
void gauge_prepare(struct scene *scene, struct gpu *gpu)
{
    list_sort(scene->pool, &gpu->samples, by_time);
    if (!gpu->is_wanted)
        return;
    int64_t census_ns = -1;
    for (size_t i = 0; i < gpu->samples.count; i++) {
        struct gauge_sample *sample = gpu->samples.items[i];
        sample->census_ns = census_ns = higher(sample->census_ns, census_ns);
        scene_tidy(scene);
        if (sample->is_unlisted)
            sample->used_bytes =
                profile_sum(sample->used_bytes, known_bytes(scene, gpu, sample->first_ns));
    }
    struct list spans = span_index_find(scene->pool, &gpu->held, 0, INT64_MAX, scene->pool);
    for (size_t i = spans.count; i-- > 0;) {
        struct profile_memory_span *span = spans.items[i];
        if (!span->has_no_end)
            continue;
        scene_tidy(scene);
        int64_t end_ns = end_by_readings(scene, gpu, span);
        end_ns = end_ns ? end_ns : end_by_waits(scene, gpu, memory_span_end_ns(span));
        if (end_ns <= memory_span_end_ns(span))
            continue;
        span->duration_ns = end_ns - span->start_ns;
        span->has_no_end = false;
        gpu->held.latest_end_ns = NULL;
        profile_miss(scene->profile, "memory whose end nobody saw, inferred from others' waits", 1,
                     false);
    }
}
