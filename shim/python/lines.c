#include "python/lines.h"

#include "base/hash.h"
#include "base/python/authors.h"
#include "core/missed.h"
#include "core/names.h"
#include "core/private.h"
#include "core/recorder.h"
#include "python/autograd.h"
#include "python/gate.h"

enum { MAX_LINES = 4096, MAX_POSITIONS = 32768 };

static struct python_lines {
    struct intern_table by_place;
    struct intern_table by_position;
    uint32_t last_id;
    uint32_t positions;
} lines;

static __attribute__((noinline)) struct python_line *read_line(const struct python_view *view,
                                                               const struct python_frame *frame)
{
    struct python_place place;
    if (!python_place_of(view, frame, &place))
        return NULL;
    uint64_t key[] = {hash_text(0, place.file), hash_text(0, place.function), place.line};
    struct python_line *line = intern_find(&lines.by_place, key, sizeof key);
    if (line)
        return line;
    uint32_t id = id_take(&lines.last_id, MAX_LINES);
    if (!id)
        missed_add(RECORD_MISSED_DETAIL, "calls from Python lines beyond the limit of 4,096", 1);
    struct record_python_line *entry = id ? recorder_alloc(sizeof *entry) : NULL;
    if (!entry || !(line = private_alloc(sizeof *line)))
        return NULL;
    entry->id = line->id = id;
    entry->file = name_id(place.file);
    entry->function = name_id(place.function);
    entry->line = place.line;
    recorder_publish(entry, RECORD_PYTHON_LINE, 0);
    return intern_add(&lines.by_place, key, sizeof key, line);
}

/* The key is made of contents: generated code soon takes the address of code that is gone. */
static struct python_line *line_of(const struct python_view *view, const struct python_frame *frame)
{
    struct python_position position;
    if (view->peek || !python_position_of(view, frame, &position))
        return read_line(view, frame);
    uint64_t key[] = {
        python_data_hash(python_text_data(view, frame->file)),
        python_data_hash(python_text_data(view, position.name)),
        python_data_hash(position.table),
        (uint64_t)(uint32_t)position.first_line << 32 | (uint32_t)position.offset,
    };
    struct python_line *line = intern_find(&lines.by_position, key, sizeof key);
    if (!line && (line = read_line(view, frame)) && id_take(&lines.positions, MAX_POSITIONS))
        intern_add(&lines.by_position, key, sizeof key, line);
    return line;
}

struct found_lines {
    enum python_author author;
    size_t count;
    struct python_line *lines[PAUSE_CHAIN]; /* any may be NULL */
};

static void find_lines(const struct python_view *view, struct python_state state, size_t most,
                       struct found_lines *found)
{
    struct python_own own;
    python_own_frames(view, state, most, &own);
    found->author = own.author;
    for (found->count = 0; found->count < own.count; found->count++)
        found->lines[found->count] = line_of(view, &own.frames[found->count]);
}

struct python_state python_show_state(struct shim_thread *thread)
{
    struct python_state state = python_own_state(python_interpreter());
    struct python_state *shown = &thread->python.record->state;
    __atomic_store_n(&shown->ident, state.ident, __ATOMIC_RELAXED);
    __atomic_store_n(&shown->address, state.address, __ATOMIC_RELAXED);
    return state;
}

static bool find_in_place(struct shim_thread *thread, size_t most, struct found_lines *found)
{
    if (!python_gate_enter())
        return false;
    find_lines(&(struct python_view){&python_interpreter()->layout, NULL},
               python_show_state(thread), most, found);
    python_gate_leave();
    return true;
}

static void find_by_peeking(struct shim_thread *thread, size_t most, struct found_lines *found)
{
    const struct python_interpreter *interpreter = python_interpreter();
    struct python_state state = python_show_state(thread);
    if (!state.address)
        return;
    struct peek peek = peek_open(0);
    find_lines(&(struct python_view){&interpreter->layout, &peek}, state, most, found);
    peek_close(&peek);
    /* The frames may have been freed meanwhile. */
    if (!interpreter->is_running())
        found->count = 0;
}

/* If several threads are in a backward pass, they must be at the same line. */
static __attribute__((noinline)) void borrow(struct found_lines *found)
{
    struct peek peek = peek_open(0);
    struct python_view view = {&python_interpreter()->layout, &peek};
    struct python_state callers[AUTOGRAD_MOST_CALLERS];
    size_t count = autograd_callers(&view, python_own_state(python_interpreter()), callers);
    struct found_lines first = {0};
    for (size_t i = 0; i < count; i++) {
        struct found_lines theirs = {0};
        find_lines(&view, callers[i], 1, &theirs);
        if (i == 0)
            first = theirs;
        if (theirs.lines[0] != first.lines[0] || !autograd_is_called_by(&view, callers[i]))
            first.count = 0;
    }
    peek_close(&peek);
    if (first.count && (first.author > found->author || found->author == AUTHOR_GENERATED))
        *found = first;
}

static struct python_line *show_line(struct shim_thread *thread, const struct found_lines *found)
{
    struct record_python_thread *record = thread->python.record;
    struct python_line *line = found->count ? found->lines[0] : NULL;
    __atomic_store_n(&record->line, line ? line->id : 0, __ATOMIC_RELAXED);
    __atomic_store_n(&record->line_gpu_calls, thread->record->gpu_calls, __ATOMIC_RELAXED);
    return line;
}

struct python_line *python_line_here(struct shim_thread *thread)
{
    struct found_lines found = {0};
    if (!find_in_place(thread, 1, &found)) {
        python_gate_arm(python_interpreter());
        find_by_peeking(thread, 1, &found);
    }
    if (found.author != AUTHOR_USER && autograd_runs_on(thread))
        borrow(&found);
    return show_line(thread, &found);
}

struct python_line *python_line_if_cheap(struct shim_thread *thread)
{
    struct found_lines found = {0};
    if (!thread->python.record || autograd_runs_on(thread) || !find_in_place(thread, 1, &found))
        return NULL;
    return show_line(thread, &found);
}

struct python_line *python_line_here_warily(struct shim_thread *thread)
{
    struct found_lines found = {0};
    find_by_peeking(thread, 1, &found);
    return show_line(thread, &found);
}

size_t python_lines_here(struct shim_thread *thread, bool is_worth_peeking, uint32_t *ids)
{
    struct found_lines found = {0};
    if (!find_in_place(thread, PAUSE_CHAIN, &found) && is_worth_peeking)
        find_by_peeking(thread, PAUSE_CHAIN, &found);
    for (size_t i = 0; i < found.count; i++)
        ids[i] = found.lines[i] ? found.lines[i]->id : 0;
    return found.count;
}

void python_lines_after_fork(void)
{
    if (lines.last_id)
        lines = (struct python_lines){0};
}
