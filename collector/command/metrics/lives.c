#include "command/metrics/lives.h"

#include <string.h>

#include "base/numbers.h"
#include "command/metrics/exposition.h"

struct life {
    struct metric_party *party;
    int64_t start_epoch_ns;
    int64_t end_epoch_ns;
    bool was_killed;
};

/* A process's memory on a GPU. */
struct stay {
    struct metric_party *party;
    const struct metric_gpu *gpu;
    int64_t peak_bytes;
    int64_t capacity_bytes;
    struct list turns;
};

struct turn {
    int64_t epoch_ns;
    int64_t change_bytes;
};

void lives_add(const struct cast *cast, const struct profile_process *process, int64_t wall_ns,
               bool is_simulated)
{
    struct metric_party *party = party_of(cast, process->id);
    int64_t *values = party_enter(party, GROUP_PROGRAM, NULL, NULL);
    int64_t count = processes_in_row(process);
    for (size_t i = 0; i < PROCESS_ENDS; i++) {
        bool is_so = process_ended_by(process, process_end_names[i]);
        values[PROGRAM_PROCESSES + i] = is_so ? count : 0;
        if (i < FINAL_ENDS)
            values[PROGRAM_ENDED + i] =
                is_so ? marks_rise(party->marks, figure_key(GROUP_PROGRAM, PROGRAM_ENDED, 0), count)
                      : 0;
    }
    values[PROGRAM_WAITERS] = values[PROGRAM_LONGEST_WAIT] = values[PROGRAM_OPS] = 0;
    values[PROGRAM_LOSS] = values[PROGRAM_INCOMPLETE_PROCESSES] = 0;
    values[PROGRAM_SIMULATED] = is_simulated;
    if (process->start_epoch_ns <= 0)
        return;
    struct life *life = pool_alloc(cast->counting->pool, sizeof *life);
    *life = (struct life){party, process->start_epoch_ns,
                          profile_sum(process->start_epoch_ns, higher(wall_ns, 0)),
                          process_ended_by(process, END_SIGNAL) && !process->dismissed};
    list_append(cast->counting->pool, &cast->counting->lives, life);
}

void count_losses(struct metric_party *party, int64_t losses, int64_t epoch_ns)
{
    uint64_t key = figure_key(GROUP_PROGRAM, PROGRAM_LOSS, 0);
    bool is_first = marks_counted(party->marks, key) == 0;
    if (marks_rise(party->marks, key, losses) <= 0)
        return;
    int64_t *values = party_enter(party, GROUP_PROGRAM, NULL, NULL);
    values[PROGRAM_LOSS] = epoch_ns / SECOND_NS;
    values[PROGRAM_INCOMPLETE_PROCESSES] = is_first;
}

void count_lack(struct metric_party *party)
{
    int64_t *values = party_enter(party, GROUP_PROGRAM, NULL, NULL);
    values[PROGRAM_LOSS] = 0;
    values[PROGRAM_IS_LACKING] = 1;
}

static void add_turn(struct pool *pool, struct stay *stay, int64_t epoch_ns, int64_t change_bytes)
{
    struct turn *turn = pool_alloc(pool, sizeof *turn);
    *turn = (struct turn){epoch_ns, change_bytes};
    list_append(pool, &stay->turns, turn);
}

static void add_level(struct pool *pool, struct stay *stay, int64_t start_epoch_ns,
                      int64_t duration_ns, int64_t bytes)
{
    if (start_epoch_ns <= 0 || duration_ns <= 0 || bytes <= 0)
        return;
    int64_t end_epoch_ns = profile_sum(start_epoch_ns, duration_ns);
    struct turn *last = stay->turns.count ? stay->turns.items[stay->turns.count - 1] : NULL;
    if (last && last->epoch_ns == start_epoch_ns && last->change_bytes == -bytes) {
        last->epoch_ns = end_epoch_ns;
        return;
    }
    add_turn(pool, stay, start_epoch_ns, bytes);
    add_turn(pool, stay, end_epoch_ns, -bytes);
}

static bool has_one_owner(const struct cast *cast, const struct profile_device *device,
                          const struct metric_owner *owner)
{
    for (size_t i = 0; i < device->users.count; i++) {
        const struct profile_device_user *user = device->users.items[i];
        const struct metric_party *party = party_of(cast, user->process);
        if (user->peak_bytes > 0 && (!party || strcmp(party->owner.user, owner->user) != 0 ||
                                     strcmp(party->owner.program, owner->program) != 0))
            return false;
    }
    return true;
}

void lives_add_memory(const struct cast *cast, const struct metric_gpu *gpu,
                      const struct profile_device *device, const struct profile_device_user *user,
                      const struct profile_history *history)
{
    struct pool *pool = cast->counting->pool;
    const struct profile_process *process = profile_process(cast->profile, user->process);
    struct stay *stay = pool_alloc(pool, sizeof *stay);
    *stay = (struct stay){party_of(cast, user->process), gpu, user->peak_bytes,
                          .capacity_bytes = device->total_bytes};
    list_append(pool, &cast->counting->stays, stay);
    if (process->summed > 0) {
        /* Only the profile as a whole knows which of these workers ran side by side. */
        if (has_one_owner(cast, device, &stay->party->owner))
            stay->peak_bytes = device->peak_bytes;
    } else if (history) {
        for (size_t i = 0; i < history->steps.count; i++) {
            const struct profile_history_step *step = history->steps.items[i];
            add_level(pool, stay, step->start_epoch_ns, step->duration_ns, step->peak_bytes);
        }
    } else {
        add_level(pool, stay, process->start_epoch_ns, process->wall_ns, user->peak_bytes);
    }
}

static int compare_owners(const struct metric_party *a, const struct metric_party *b)
{
    int order = strcmp(a->owner.user, b->owner.user);
    return order ? order : strcmp(a->owner.program, b->owner.program);
}

static int by_owner(const void *left, const void *right)
{
    return compare_owners(((const struct life *)left)->party, ((const struct life *)right)->party);
}

static int by_owner_and_gpu(const void *left, const void *right)
{
    const struct stay *a = left, *b = right;
    int order = compare_owners(a->party, b->party);
    return order ? order : compare_texts(a->gpu->uuid, b->gpu->uuid);
}

static int in_order_of_time(const void *left, const void *right)
{
    const struct turn *a = left, *b = right;
    int order = compare_numbers(a->epoch_ns, b->epoch_ns);
    return order ? order : compare_numbers(a->change_bytes, b->change_bytes);
}

static void count_span(struct counting *counting, const struct list *lives)
{
    const struct life *last = lives->items[0];
    int64_t start_ns = INT64_MAX;
    bool is_any_living = false;
    for (size_t i = 0; i < lives->count; i++) {
        const struct life *life = lives->items[i];
        start_ns = lower(start_ns, life->start_epoch_ns);
        last = life->end_epoch_ns > last->end_epoch_ns ? life : last;
        is_any_living |= life->party->is_living;
    }
    int64_t *values = party_enter(last->party, GROUP_PROGRAM, NULL, NULL);
    values[PROGRAM_START] = start_ns;
    values[PROGRAM_WALL] = last->end_epoch_ns - start_ns;
    values[PROGRAM_IS_LACKING] =
        last->was_killed && !is_any_living &&
        last->end_epoch_ns > counting->now_epoch_ns - INCOMPLETE_S * SECOND_NS;
}

static void count_peak(struct counting *counting, const struct list *stays)
{
    const struct stay *first = stays->items[0];
    struct list turns = {0};
    int64_t largest = 0, held = 0, most = 0;
    for (size_t i = 0; i < stays->count; i++) {
        const struct stay *stay = stays->items[i];
        largest = higher(largest, stay->peak_bytes);
        for (size_t at = 0; stays->count > 1 && at < stay->turns.count; at++)
            list_append(counting->pool, &turns, stay->turns.items[at]);
    }
    list_sort(counting->pool, &turns, in_order_of_time);
    for (size_t i = 0; i < turns.count; i++) {
        held = profile_sum(held, ((const struct turn *)turns.items[i])->change_bytes);
        most = higher(most, held);
    }
    /* Processes may have taken turns within one step. */
    if (first->capacity_bytes > 0)
        most = lower(most, first->capacity_bytes);
    party_enter(first->party, GROUP_DEVICE, first->gpu, NULL)[DEVICE_PEAK_BYTES] =
        higher(most, largest);
}

static void for_each_alike(struct counting *counting, struct list *items,
                           int (*compare)(const void *, const void *),
                           void (*count)(struct counting *, const struct list *))
{
    list_sort(counting->pool, items, compare);
    for (size_t first = 0, end = 0; first < items->count; first = end) {
        while (end < items->count && compare(items->items[first], items->items[end]) == 0)
            end++;
        count(counting, &(struct list){.items = items->items + first, .count = end - first});
    }
}

void lives_count(struct counting *counting)
{
    for_each_alike(counting, &counting->lives, by_owner, count_span);
    for_each_alike(counting, &counting->stays, by_owner_and_gpu, count_peak);
}
