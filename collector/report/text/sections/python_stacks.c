/* The Python stacks of a job that hung, once for each place. */
#include <string.h>

#include "base/hash.h"
#include "base/numbers.h"
#include "base/python/authors.h"
#include "report/labels/python.h"
#include "report/labels/ranks.h"
#include "report/text/sections/sections.h"

enum { BRIEF_PLACES = 3, BRIEF_OWN_FRAMES = 3 };

/* The threads that are at one place, or those whose place is unknown. */
struct gathered_stacks {
    const struct profile_python_stack *stack; /* the shortest; NULL if unknown */
    struct list processes;
    int64_t threads;
    int64_t main_threads;
    bool leads; /* it is the most telling stack of some process */
    bool is_odd;
    bool is_usual; /* the largest group of ranks is there */
};

struct stack_places {
    struct pool *pool;
    struct list all; /* of struct gathered_stacks, indexed by place */
};

static struct gathered_stacks *place_numbered(const struct stack_places *places, int64_t number)
{
    return index_find(&places->all.by_key, hash_number(0, (uint64_t)number), NULL, NULL);
}

/* `stack` may be NULL. */
static void gather_stack(struct stack_places *places, struct profile_process *process,
                         const struct profile_python_stack *stack, bool leads)
{
    int64_t number = stack && stack->frames.count > 0 ? stack->place : PROFILE_NULL;
    struct gathered_stacks *place = place_numbered(places, number);
    if (!place) {
        place = pool_alloc(places->pool, sizeof *place);
        index_add(places->pool, &places->all.by_key, hash_number(0, (uint64_t)number), place);
        list_append(places->pool, &places->all, place);
    }
    if (stack && number != PROFILE_NULL &&
        (!place->stack || stack->frames.count < place->stack->frames.count))
        place->stack = stack;
    struct list *processes = &place->processes;
    if (processes->count == 0 || processes->items[processes->count - 1] != process)
        list_append(places->pool, processes, process);
    place->threads++;
    place->main_threads += !stack || stack->tid == process->pid;
    place->leads |= leads;
}

/* An interpreter that is not understood leaves no other sign in a record. */
static bool is_named_python(const struct profile_process *process)
{
    const char *program = process_program(process);
    return program && strncmp(program, "python", strlen("python")) == 0;
}

static void mark_odd_places(const struct stack_places *places, const struct profile_world *world)
{
    for (size_t i = 0; i < world->groups.count; i++) {
        const struct profile_rank_group *group = world->groups.items[i];
        struct gathered_stacks *place = place_numbered(places, group->place);
        if (!place || !place->stack)
            continue;
        place->is_usual |= i == 0;
        place->is_odd |= group->odd && (int64_t)place->processes.count == group->count;
    }
}

static int most_telling_place_first(const void *left, const void *right)
{
    const struct gathered_stacks *a = left, *b = right;
    int order = b->leads - a->leads;
    order = order ? order : !a->stack - !b->stack;
    order = order ? order : b->is_usual - a->is_usual;
    order = order ? order : b->is_odd - a->is_odd;
    return order ? order : larger_first(a->threads, b->threads);
}

static struct list gather_stacks(const struct document *document)
{
    const struct profile_job *job = &document->profile->job;
    struct stack_places places = {document->pool, {0}};
    for (size_t p = 0; p < job->processes.count; p++) {
        struct profile_process *process = job->processes.items[p];
        for (size_t i = 0; i < process->python_stacks.count; i++)
            gather_stack(&places, process, process->python_stacks.items[i], i == 0);
    }
    bool has_hung = job->stopped || places.all.count > 0;
    for (size_t p = 0; has_hung && p < job->processes.count; p++) {
        struct profile_process *process = job->processes.items[p];
        if (process->python_stacks.count == 0 && process->summed <= 0 &&
            process_is_unfinished(process) && is_named_python(process))
            gather_stack(&places, process, NULL, true);
    }
    for (size_t i = 0; i < job->worlds.count; i++)
        mark_odd_places(&places, job->worlds.items[i]);
    return sorted_copy(document->pool, &places.all, most_telling_place_first);
}

static int by_rank_number(const void *left, const void *right)
{
    const struct profile_process *a = left, *b = right;
    return compare_numbers(a->rank, b->rank);
}

/* NULL unless each process is another rank. */
static const char *as_ranks(struct pool *pool, const struct list *processes)
{
    struct list sorted = sorted_copy(pool, processes, by_rank_number), ranges = {0};
    int64_t last = -1;
    for (size_t i = 0; i < sorted.count; i++) {
        const struct profile_process *process = sorted.items[i];
        if (process->rank <= last || process->rank > INT32_MAX)
            return NULL;
        last = process->rank;
        rank_ranges_add(pool, &ranges, last, last);
    }
    return rank_ranges_label(pool, &ranges);
}

static const char *who_is_there(const struct document *document,
                                const struct gathered_stacks *place)
{
    struct pool *pool = document->pool;
    const struct profile_process *first = place->processes.items[0];
    const char *who = as_ranks(pool, &place->processes);
    if (!who && place->processes.count > 1)
        who = format_strings(pool, "%s and %s alike", document_process(document, first->id),
                             format_count(pool, (int64_t)place->processes.count - 1));
    who = who ? who : document_process(document, first->id);
    return format_strings(pool, "%s%s", who, place->is_odd ? " (odd)" : "");
}

static const char *which_threads(struct pool *pool, const struct gathered_stacks *place)
{
    if (place->main_threads == place->threads)
        return "main";
    if (place->threads == 1 && place->stack)
        return format_number(pool, place->stack->tid);
    return format_counted(pool, place->threads, "thread", "threads");
}

/*
 * A brief report has the innermost frame, the innermost of a package, which mostly names what was
 * called, and the user's own.
 */
static bool *frames_shown(const struct document *document, const struct list *frames)
{
    bool *shown = pool_array(document->pool, frames->count, sizeof *shown);
    bool lacks_package = true;
    for (size_t i = 0, own = 0; i < frames->count; i++) {
        const struct profile_python_frame *frame = frames->items[i];
        bool is_package = frame->at.file && python_package_path(frame->at.file);
        shown[i] = document->detail == DETAIL_FULL || i == 0 ||
                   (frame->own ? own < BRIEF_OWN_FRAMES : is_package && lacks_package);
        lacks_package &= !is_package && !frame->own;
        own += frame->own;
    }
    return shown;
}

static void add_frame(struct table *table, const struct profile_python_stack *stack, size_t depth)
{
    struct pool *pool = table->pool;
    const struct profile_python_frame *frame = stack->frames.items[depth];
    struct profile_python_line at = frame->at;
    const char *package = at.file ? python_package_path(at.file) : NULL, *last = "";
    bool moves = depth == 0 && python_stack_moves(stack);
    if (moves && stack->last_line > stack->first_line) {
        at.line = stack->first_line;
        last = format_strings(pool, "-%s", format_number(pool, stack->last_line));
    }
    const char *label = format_strings(pool, "%s%s", python_line_label(pool, &at), last);
    table_number(table, (int64_t)depth);
    struct cell *cell =
        table_text(table, package ? format_strings(pool, "%s:%s%s", package,
                                                   format_number(pool, at.line), last)
                                  : label);
    cell->shorter = display_safe(pool, label);
    cell->longer = display_safe(pool, python_line_in_full(pool, &frame->at));
    table_text(table, format_strings(pool, "%s%s", at.function, moves ? " (running)" : ""));
    table_end_row(table, frame->own ? TONE_STRONG : TONE_FAINT);
}

static void add_remark(struct table *table, const char *text)
{
    table_skip(table, 1);
    table_text(table, text);
    table_end_row(table, TONE_FAINT);
}

static void add_stack(const struct document *document, struct table *table,
                      const struct gathered_stacks *place, bool names_threads)
{
    table_text(table, who_is_there(document, place))->tone = place->is_odd ? TONE_BAD : TONE_STRONG;
    table_text(table, names_threads ? which_threads(table->pool, place) : "");
    if (!place->stack) {
        add_remark(table, "unknown");
        return;
    }
    const bool *shown = frames_shown(document, &place->stack->frames);
    for (size_t i = 0; i < place->stack->frames.count; i++) {
        table->lacks_rows |= !shown[i];
        if (!shown[i])
            continue;
        table_skip(table, i ? 2 : 0);
        add_frame(table, place->stack, i);
    }
    if (place->stack->cut) {
        table_skip(table, 2);
        add_remark(table, "callers unknown");
    }
}

void describe_python_stacks(struct document *document)
{
    static const struct column columns[] = {
        {"process", .wraps = true},
        {"thread", .left = true, .optional = 1, .if_used = true},
        {.title = "frame"},
        {"line", .cut = CUT_START},
        {"function", .cut = CUT_MIDDLE},
        {0},
    };
    struct list places = gather_stacks(document);
    if (places.count == 0)
        return;
    const char *subtitle =
        document->detail == DETAIL_FULL ? "innermost first" : "chosen frames, innermost first";
    struct section *section =
        section_add(document, "python-stacks", "Python stacks", subtitle, columns);
    section->weight = WEIGHT_VITAL;
    section->keeps_order = true;
    size_t shown = rows_shown(document, places.count, BRIEF_PLACES);
    bool names_threads = false;
    for (size_t i = 0; i < shown; i++) {
        const struct gathered_stacks *place = places.items[i];
        names_threads |= place->main_threads < place->threads;
    }
    for (size_t i = 0; i < shown; i++)
        add_stack(document, section->table, places.items[i], names_threads);
    if (shown < places.count) {
        table_start_rest(section->table, places.count - shown, "stacks");
        table_end_row(section->table, TONE_FAINT);
    }
}
