#include "command/live/python/hung.h"

#include "base/python/line_table.h"
#include "command/live/python/agreement.h"
#include "command/live/python/outside.h"
#include "command/live/python/target.h"
#include "command/os/clock.h"
#include "command/os/errand.h"

/* After the first, no further reading is begun. After the second, a process is given up on. */
#define READING_NS UINT64_C(2000000000)
#define PATIENCE_NS INT64_C(5000000000)

enum { READING_REST_NS = 5000000, FEWEST_READINGS = 4, WALK_TRIES = 32, LOCK_TRIES = 20 };

struct hung_thread {
    int32_t tid;
    bool is_main;
    bool is_in_call;
    uint64_t gpu_calls;
    struct python_state state;
    struct stack_reading readings[STACK_READINGS];
    size_t reading_count;
};

/* All of it is its errand's. */
struct hung_process {
    struct pool pool;
    struct python_target target;
    struct list threads; /* of struct hung_thread */
    struct python_frame *walked;
    uint64_t deadline_ns;
};

static struct stack_spot spot_of(const struct python_view *view, const struct python_frame *frame)
{
    struct stack_spot spot = {.code = frame->code, .file = frame->file};
    struct python_position position;
    if (python_position_of(view, frame, &position)) {
        spot.name = position.name;
        spot.line = python_line_at(view, position.table, position.first_line, position.offset);
    }
    return spot;
}

/* False if the thread has moved from under the walk. Lines come later, to make that less likely. */
static bool walk_once(struct hung_process *process, const struct python_view *view,
                      struct python_state state, struct stack_reading *reading)
{
    struct python_walk walk = python_walk_start(view, state);
    size_t count = 0;
    for (struct python_frame frame; python_walk_next(&walk, &frame);)
        process->walked[count++] = frame;
    if (walk.is_broken && walk.depth <= PYTHON_MOST_DEPTH)
        return false;
    struct stack_spot *spots = pool_array(&process->pool, count, sizeof *spots);
    for (size_t i = 0; i < count; i++)
        spots[count - 1 - i] = spot_of(view, &process->walked[i]);
    *reading = (struct stack_reading){spots, count, .is_cut = walk.is_broken};
    return true;
}

static void add_reading(struct hung_process *process, const struct python_view *view,
                        struct hung_thread *thread)
{
    struct stack_reading *reading = &thread->readings[thread->reading_count];
    bool has_one = false;
    for (int tries = 0; tries < WALK_TRIES; tries++) {
        if (!walk_once(process, view, thread->state, reading))
            continue;
        has_one = true;
        uint64_t root = reading->count ? reading->spots[0].code : 0;
        if (root == stack_root(thread->readings, thread->reading_count + 1))
            break;
    }
    thread->reading_count += has_one;
}

static void rest(void)
{
    nanosleep(&(struct timespec){.tv_nsec = READING_REST_NS}, NULL);
}

static void read_threads(struct hung_process *process, const struct python_view *view)
{
    process->walked = pool_array(&process->pool, PYTHON_MOST_DEPTH, sizeof *process->walked);
    for (int round = 0; round < STACK_READINGS; round++) {
        if (round >= FEWEST_READINGS && monotonic_ns() > process->deadline_ns)
            return;
        for (size_t i = 0; i < process->threads.count; i++)
            add_reading(process, view, process->threads.items[i]);
        rest();
    }
}

static bool lock_patiently(struct record_python_outside *outside)
{
    for (int tries = 0; tries < LOCK_TRIES; tries++, rest())
        if (outside_lock(outside))
            return true;
    return false;
}

/* The main thread is listed even with no frames. Another may never have run Python. */
static void store_stack(struct hung_process *process, const struct python_view *view,
                        const struct hung_thread *thread)
{
    struct stack_reading stack = stack_agreed_on(thread->readings, thread->reading_count);
    struct python_place *places = pool_array(&process->pool, stack.count, sizeof *places);
    size_t count = 0;
    for (; count < stack.count; count++) {
        const struct stack_spot *spot = &stack.spots[stack.count - 1 - count];
        struct python_place *place = &places[count];
        place->line = spot->line;
        if (!python_text(view, spot->file, place->file, sizeof place->file) ||
            !python_text(view, spot->name, place->function, sizeof place->function))
            break;
    }
    struct record_python_stack entry = {thread->tid, stack.first_line, stack.last_line,
                                        .is_cut = stack.is_cut || count < stack.count};
    if ((count == 0 && !thread->is_main) || !lock_patiently(process->target.outside))
        return;
    outside_add_stack(process->target.outside, entry, places, count);
    outside_unlock(process->target.outside);
}

static void *take_stacks(void *context)
{
    struct hung_process *process = context;
    struct peek peek;
    if (!python_target_open(&process->target, &peek))
        return NULL;
    struct python_view view = {&process->target.layout, &peek};
    read_threads(process, &view);
    for (size_t i = 0; i < process->threads.count; i++)
        store_stack(process, &view, process->threads.items[i]);
    peek_close(&peek);
    return NULL;
}

/* Which thread left CUDA last is chance, so it would set ranks apart that are alike. */
static int telling_thread_first(const void *left, const void *right)
{
    const struct hung_thread *a = left, *b = right;
    int order = b->is_in_call - a->is_in_call;
    return order ? order : (b->gpu_calls > a->gpu_calls) - (b->gpu_calls < a->gpu_calls);
}

static void list_threads(struct hung_process *process, const struct live_record *live)
{
    struct pool *pool = &process->pool;
    struct hung_thread *main_thread = pool_alloc(pool, sizeof *main_thread);
    *main_thread = (struct hung_thread){process->target.header->pid, .is_main = true,
                                        .state = python_state_in(&process->target.python->main)};
    list_append(pool, &process->threads, main_thread);
    struct list threads = python_target_threads(live);
    for (size_t i = 0; i < threads.count; i++) {
        const struct target_thread *shown = threads.items[i];
        struct python_state state = python_state_in(&shown->python->state);
        struct hung_thread *thread = main_thread;
        if (shown->record->tid != main_thread->tid) {
            if (!state.address)
                continue;
            thread = pool_alloc(pool, sizeof *thread);
            list_append(pool, &process->threads, thread);
        }
        thread->tid = shown->record->tid;
        thread->is_in_call = record_doing_activity(shown->record->doing) != ACTIVITY_HOST;
        thread->gpu_calls = shown->record->gpu_calls;
        thread->state = state.address ? state : thread->state;
    }
    list_sort(pool, &process->threads, telling_thread_first);
}

static struct hung_process *prepare(const struct live_record *live, uint64_t deadline_ns)
{
    struct python_target target;
    if (!python_target_of(live, &target) ||
        __atomic_exchange_n(&target.outside->was_hung, 1, __ATOMIC_RELAXED))
        return NULL;
    struct pool pool = {0};
    struct hung_process *process = pool_alloc(&pool, sizeof *process);
    *process = (struct hung_process){pool, target, .deadline_ns = deadline_ns};
    list_threads(process, live);
    return process;
}

static void free_process(struct hung_process *process)
{
    struct pool pool = process->pool;
    pool_free(&pool);
}

void take_python_stacks(const struct list *running)
{
    struct pool pool = {0};
    struct hung_process **processes = pool_array(&pool, running->count, sizeof(void *));
    pthread_t *errands = pool_array(&pool, running->count, sizeof *errands);
    uint64_t deadline_ns = monotonic_ns() + READING_NS;
    int64_t patience_ns = PATIENCE_NS;
    for (size_t i = 0; i < running->count; i++) {
        struct hung_process *process = prepare(running->items[i], deadline_ns);
        if (process && errand_start(&errands[i], take_stacks, process))
            processes[i] = process;
        else if (process)
            free_process(process);
    }
    for (size_t i = 0; i < running->count; i++)
        if (processes[i] && errand_await(errands[i], &patience_ns))
            free_process(processes[i]);
        else if (processes[i])
            python_target_abandon(running->items[i]);
    pool_free(&pool);
}
