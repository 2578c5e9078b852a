#include "command/survey/plausible.h"

#include <limits.h>
#include <string.h>

#include "base/numbers.h"
#include "command/os/clock.h"
#include "record/levels.h"
#include "record/process.h"
#include "record/trace.h"

#define MAX_LIFE_NS (SECOND_NS * 86400 * 365 * 3)
/* Managed memory may be far larger than a GPU's own. */
#define MAX_BYTES (INT64_C(1) << 46)

enum {
    MAX_GPUS = 256,
    MAX_GPU_TEXT_BYTES = 256,
    MAX_THREADS = 1 << 16,
    /* One call may replay a large graph. */
    MAX_CALLS_PER_NS = 64,
};

static const char future[] = "has times in the future";
static const char absurd[] = "has figures that no process could reach";

const char *implausible_entries(const struct record *record)
{
    static const struct {
        unsigned type;
        size_t most;
    } limits[] = {
        {RECORD_CUDA_DEVICE, MAX_GPUS},          {RECORD_CUDA_DEVICE_NUMBER, MAX_GPUS},
        {RECORD_CUDA_ACTIVITY, MAX_GPUS},        {RECORD_MEMORY_HISTORY, MAX_GPUS},
        {RECORD_SHARING_LOG, SHARING_LOG_PAGES}, {RECORD_THREAD, MAX_THREADS},
    };
    for (size_t i = 0; i < sizeof limits / sizeof *limits; i++) {
        const struct list *entries = index_find(&record->by_type, limits[i].type, NULL, NULL);
        if (entries && entries->count > limits[i].most)
            return "has more GPUs, threads or logs than a process can";
    }
    const struct record_strings *command = record_first(record, RECORD_COMMAND, sizeof *command);
    return command && command->length > RECORD_COMMAND_MAX_BYTES + 1 ? "is corrupt" : NULL;
}

static const char *check_time(int64_t start_epoch_ns, int64_t duration_ns, int64_t now_epoch_ns)
{
    if (start_epoch_ns < 0 || duration_ns < 0 || duration_ns > MAX_LIFE_NS)
        return "lasts longer than the limit of 3 years";
    return profile_sum(start_epoch_ns, duration_ns) > now_epoch_ns + CLOCK_SLACK_NS ? future : NULL;
}

const char *implausible_spans(const struct profile *profile, size_t first, int64_t now_epoch_ns)
{
    const char *fault = NULL;
    for (size_t i = first; i < profile->sharing.timeline.count && !fault; i++) {
        const struct profile_lock_span *span = profile->sharing.timeline.items[i];
        fault = check_time(span->start_epoch_ns, span->duration_ns, now_epoch_ns);
    }
    return fault;
}

static bool is_longer(const char *text, size_t most_bytes)
{
    return text && strnlen(text, most_bytes + 1) > most_bytes;
}

static bool has_absurd_figures(const struct profile *profile, int64_t wall_ns)
{
    const struct profile_totals *totals = &profile->cuda.totals;
    bool is_absurd = totals->peak_bytes > MAX_BYTES || totals->live_bytes > MAX_BYTES;
    for (const struct field *field = totals_shape.fields; field->key; field++)
        is_absurd |= field->kind == FIELD_COUNT && *(const int64_t *)field_in(field, totals) >
                                                       (wall_ns + SECOND_NS) * MAX_CALLS_PER_NS;
    for (size_t i = 0; i < profile->cuda.devices.count; i++) {
        const struct profile_device *device = profile->cuda.devices.items[i];
        is_absurd |= device->peak_bytes > MAX_BYTES || device->live_bytes > MAX_BYTES ||
                     is_longer(device->uuid, MAX_GPU_TEXT_BYTES) ||
                     is_longer(device->name, MAX_GPU_TEXT_BYTES);
    }
    for (size_t i = 0; i < profile->sharing.locks.count; i++)
        is_absurd |= is_longer(((const struct profile_lock *)profile->sharing.locks.items[i])->path,
                               PATH_MAX);
    for (size_t i = 0; i < profile->sharing.waits.count; i++)
        is_absurd |=
            ((const struct profile_wait *)profile->sharing.waits.items[i])->total_ns / MAX_THREADS >
            wall_ns + CLOCK_SLACK_NS;
    return is_absurd;
}

const char *implausible_profile(const struct profile *profile, int64_t now_epoch_ns)
{
    const struct profile_process *process = profile_process(profile, 0);
    const char *fault = check_time(process->start_epoch_ns, process->wall_ns, now_epoch_ns);
    fault = fault ? fault : implausible_spans(profile, 0, now_epoch_ns);
    return fault ? fault : has_absurd_figures(profile, process->wall_ns) ? absurd : NULL;
}

static void clamp(int64_t *figure, int64_t most)
{
    if (*figure != PROFILE_NULL)
        *figure = higher(0, lower(*figure, most));
}

/* A step that is cut keeps its figures, as far as they fit. False if nothing of it is left. */
static bool clamp_step(struct profile_history_step *step, int64_t first_ns, int64_t last_ns)
{
    int64_t end_ns = lower(profile_sum(step->start_epoch_ns, step->duration_ns), last_ns);
    step->start_epoch_ns = higher(step->start_epoch_ns, first_ns);
    if (end_ns < step->start_epoch_ns)
        return false;
    int64_t ns = step->duration_ns = end_ns - step->start_epoch_ns;
    clamp(&step->launches, (ns + SECOND_NS) * MAX_CALLS_PER_NS);
    clamp(&step->syncs, ns + SECOND_NS);
    clamp(&step->busy_ns, ns);
    clamp(&step->locked_busy_ns, ns);
    clamp(&step->held_ns, ns);
    clamp(&step->mean_bytes, MAX_BYTES);
    clamp(&step->peak_bytes, MAX_BYTES);
    clamp(&step->waited_ns, ns > INT64_MAX / MAX_THREADS ? ns : ns * MAX_THREADS);
    return true;
}

/* A killed process's history may show that it lived for longer than its row says. */
void clamp_histories(const struct list *histories, const struct profile_process *process,
                     int64_t now_epoch_ns)
{
    int64_t start_ns = process->start_epoch_ns;
    int64_t life_ns = process_is_unfinished(process) ? MAX_LIFE_NS : process->wall_ns;
    int64_t last_ns = lower(start_ns + life_ns, now_epoch_ns) + CLOCK_SLACK_NS;
    for (size_t i = 0; i < histories->count; i++) {
        struct list *steps = &((struct profile_history *)histories->items[i])->steps;
        int64_t first_ns = higher(0, start_ns - CLOCK_SLACK_NS);
        size_t kept = 0;
        for (size_t at = 0; at < steps->count; at++) {
            struct profile_history_step *step = steps->items[at];
            if (!clamp_step(step, first_ns, last_ns))
                continue;
            steps->items[kept++] = step;
            first_ns = step->start_epoch_ns + step->duration_ns;
        }
        steps->count = kept;
    }
}
