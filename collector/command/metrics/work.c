#include "command/metrics/work.h"

#include <string.h>

#include "base/numbers.h"
#include "command/metrics/lives.h"
#include "report/profile/history.h"

static const struct metric_gpu several_gpus = {.label = METRICS_SEVERAL};
static const struct metric_gpu unknown_gpu = {.label = METRICS_UNKNOWN};

/* One process on one GPU. */
struct use {
    struct metric_gpu *gpu;
    const struct profile_device *device;
    const struct profile_device_user *user;
    const struct profile_history *history; /* these two may be NULL */
    const struct profile_busy_time *time;
    struct profile_history_step sum; /* of the history's launches, syncs and held_ns */
    int64_t *values;
};

static uint64_t key_of(size_t value, const struct use *use)
{
    return figure_key(GROUP_DEVICE, value, use ? (uint64_t)use->user->ordinal + 1 : 0);
}

static struct use *use_of(const struct list *uses, int64_t ordinal)
{
    for (size_t i = 0; i < uses->count; i++)
        if (((struct use *)uses->items[i])->user->ordinal == ordinal)
            return uses->items[i];
    return NULL;
}

static void add_history(struct use *use, const struct profile_history *history)
{
    use->history = history;
    for (size_t i = 0; i < history->steps.count; i++) {
        const struct profile_history_step *step = history->steps.items[i];
        use->sum.launches = profile_sum(use->sum.launches, step->launches);
        use->sum.syncs = profile_sum(use->sum.syncs, step->syncs);
        use->sum.held_ns = profile_sum(use->sum.held_ns, step->held_ns);
    }
}

/* Lists of struct use, by process id. */
static struct list *find_uses(struct pool *scratch, const struct cast *cast,
                              const struct list *histories)
{
    const struct profile *profile = cast->profile;
    struct pool *pool = cast->counting->pool;
    struct list *uses = pool_array(scratch, profile->job.processes.count, sizeof *uses);
    struct gpu_names names = gpu_names(scratch, profile);
    for (size_t i = 0; i < profile->cuda.devices.count; i++) {
        const struct profile_device *device = profile->cuda.devices.items[i];
        const char *label = *names.labels[i] == '?' ? METRICS_UNKNOWN : names.labels[i];
        for (size_t j = 0; j < device->users.count; j++) {
            const struct profile_device_user *user = device->users.items[j];
            struct metric_party *party = party_of(cast, user->process);
            if (!party)
                continue;
            struct use *use = pool_alloc(scratch, sizeof *use);
            *use = (struct use){pool_alloc(pool, sizeof *use->gpu), device, .user = user};
            *use->gpu = (struct metric_gpu){pool_text(pool, device->uuid), pool_text(pool, label)};
            list_append(scratch, &uses[user->process], use);
            list_append(pool, &party->gpus, use->gpu);
        }
    }
    for (size_t i = 0; i < histories->count; i++) {
        const struct profile_history *history = histories->items[i];
        struct use *use = party_of(cast, history->process)
                              ? use_of(&uses[history->process], history->device)
                              : NULL;
        if (use)
            add_history(use, history);
    }
    return uses;
}

static const struct metric_gpu *joined_gpu(const struct metric_gpu *a, const struct metric_gpu *b)
{
    return !a || !b ? (a ? a : b) : strcmp(a->label, b->label) == 0 ? a : &several_gpus;
}

/* A GPU on which a process only made a context does not count, if it worked on another. */
static const struct metric_gpu *gpu_of_work(const struct list *uses)
{
    const struct metric_gpu *worked = NULL, *any = NULL;
    for (size_t i = 0; i < uses->count; i++) {
        const struct use *use = uses->items[i];
        any = joined_gpu(any, use->gpu);
        if (use->time || use->sum.launches > 0 || use->user->peak_bytes > 0)
            worked = joined_gpu(worked, use->gpu);
    }
    return worked ? worked : any;
}

static void count_use(const struct cast *cast, const struct profile_process *process,
                      struct use *use)
{
    struct metric_party *party = party_of(cast, process->id);
    int64_t *values = use->values = party_enter(party, GROUP_DEVICE, use->gpu, NULL);
    const struct profile_busy_time *time = use->time;
    if (time) {
        values[DEVICE_BUSY] = marks_rise_of_estimate(
            party->marks, key_of(DEVICE_BUSY, use), time->busy_ns, time->error_ns, party->is_final);
        values[DEVICE_IDLE] = marks_rise_of_estimate(
            party->marks, key_of(DEVICE_IDLE, use), time->idle_ns, time->error_ns, party->is_final);
    }
    if (use->history)
        values[DEVICE_HELD] = marks_rise(party->marks, key_of(DEVICE_HELD, use), use->sum.held_ns);
    values[DEVICE_LIVE_BYTES] = party->is_living ? higher(use->user->live_bytes, 0) : 0;
    values[DEVICE_PEAK_BYTES] = 0;
    lives_add_memory(cast, use->gpu, use->device, use->user, use->history);
}

/*
 * Shares a process's launches or syncs among its GPUs, by their histories. What those do not show
 * may yet come in a record; the rest goes to `elsewhere`.
 */
static void share_count(struct pool *scratch, struct metric_party *party, const struct list *uses,
                        size_t value, int64_t total, int64_t *elsewhere)
{
    struct mark_share *shares = pool_array(scratch, uses->count, sizeof *shares);
    struct list list = {0};
    bool has_histories = false;
    for (size_t i = 0; i < uses->count; i++) {
        const struct use *use = uses->items[i];
        int64_t own = value == DEVICE_SYNCS ? use->sum.syncs : use->sum.launches;
        shares[i] =
            (struct mark_share){key_of(value, use), .value = uses->count == 1 ? total : own};
        list_append(scratch, &list, &shares[i]);
        has_histories |= use->history != NULL;
    }
    marks_share_out(scratch, party->marks, key_of(value, NULL), total, &list);
    for (size_t i = 0; i < uses->count; i++) {
        ((struct use *)uses->items[i])->values[value] = shares[i].rise;
        total = party->marks ? total : profile_sum(total, -shares[i].rise);
    }
    if (!party->marks || party->is_final || !has_histories)
        elsewhere[value] = marks_rise(party->marks, key_of(value, NULL), total);
}

/* Returns the GPU of the work that cannot be told apart; NULL if it used none. */
static const struct metric_gpu *count_process(struct pool *scratch, const struct cast *cast,
                                              const struct profile_process *process,
                                              const struct list *uses)
{
    struct metric_party *party = party_of(cast, process->id);
    for (size_t i = 0; process->activity && i < process->activity->devices.count; i++) {
        const struct profile_device_activity *activity = process->activity->devices.items[i];
        struct use *use = use_of(uses, activity->device);
        if (use)
            use->time = &activity->time;
    }
    for (size_t i = 0; i < uses->count; i++)
        count_use(cast, process, uses->items[i]);
    const struct metric_gpu *gpu = gpu_of_work(uses);
    if (!gpu && process->launches <= 0 && process->syncs <= 0 && process->copies <= 0)
        return NULL;
    gpu = gpu ? gpu : &unknown_gpu;
    int64_t *values = party_enter(party, GROUP_DEVICE, gpu, NULL);
    share_count(scratch, party, uses, DEVICE_SYNCS, process->syncs, values);
    /* A process's own count, like its history's, has the kernels that graphs ran. */
    if (cast->profile->cuda.totals.replayed_launches <= 0)
        share_count(scratch, party, uses, DEVICE_LAUNCHES, process->launches, values);
    return gpu;
}

static void count_totals(struct metric_party *party, const struct metric_gpu *gpu,
                         const struct profile_cuda *cuda)
{
    const struct profile_totals *totals = &cuda->totals;
    int64_t *values = party_enter(party, GROUP_DEVICE, gpu, NULL);
    if (totals->replayed_launches > 0)
        values[DEVICE_LAUNCHES] = totals->launches;
    values[DEVICE_REPLAYED_LAUNCHES] = totals->replayed_launches;
    values[DEVICE_GRAPH_LAUNCHES] = totals->graph_launches;
    values[DEVICE_LAUNCH_TIME] = totals->launch_ns;
    values[DEVICE_IMPLICIT_SYNCS] = totals->implicit_syncs;
    values[DEVICE_PAGEABLE_COPIES] = totals->pageable_copies;
    values[DEVICE_ALLOCATIONS] = totals->allocs;
    values[DEVICE_ERRORS] = totals->errors;
    for (size_t i = 0; i < COPY_DIRECTIONS; i++) {
        values[DEVICE_COPIES + i] = cuda->copies[i].count;
        values[DEVICE_COPIED_BYTES + i] = cuda->copies[i].bytes;
    }
    for (size_t i = 0; i < DEVICE_VALUES; i++)
        values[i] = marks_rise(party->marks, key_of(i, NULL), values[i]);

    int64_t graph_error_ns = 0;
    for (size_t i = 0; i < cuda->graphs.count; i++) {
        const struct profile_graph *graph = cuda->graphs.items[i];
        graph_error_ns = profile_sum(graph_error_ns, graph->device ? graph->device->error_ns : 0);
    }
    values[DEVICE_TIME] =
        marks_rise_of_estimate(party->marks, key_of(DEVICE_TIME, NULL), totals->device_ns,
                               totals->device_error_ns, party->is_final);
    values[DEVICE_GRAPH_TIME] =
        marks_rise_of_estimate(party->marks, key_of(DEVICE_GRAPH_TIME, NULL),
                               totals->graph_device_ns, graph_error_ns, party->is_final);
}

struct metric_party *count_work(const struct cast *cast, const struct list *histories)
{
    const struct profile *profile = cast->profile;
    struct pool *scratch = profile->pool, *pool = cast->counting->pool;
    struct list *uses = find_uses(scratch, cast, histories);
    /* Beside a process that did work, one that only asked about memory is left out of the sum. */
    struct metric_party *users[2] = {NULL, NULL};
    const struct metric_gpu *gpus[2] = {NULL, NULL};
    for (size_t id = 0; id < profile->job.processes.count; id++) {
        const struct profile_process *process = profile->job.processes.items[id];
        const struct metric_gpu *gpu = cast->parties[id] && process->id == (int64_t)id
                                           ? count_process(scratch, cast, process, &uses[id])
                                           : NULL;
        bool has_worked = process->launches > 0 || process->copies > 0 || process->peak_bytes > 0;
        if (gpu) {
            party_join(pool, &users[has_worked], cast->parties[id]);
            gpus[has_worked] = joined_gpu(gpus[has_worked], gpu);
        }
    }
    bool has_any_worked = users[true] != NULL;
    if (users[has_any_worked])
        count_totals(users[has_any_worked], gpus[has_any_worked], &profile->cuda);
    return users[has_any_worked];
}
