#include "report/merge/sites/during.h"

#include "base/hash.h"
#include "base/numbers.h"
#include "record/activity.h"
#include "record/python.h"
#include "report/profile/processes.h"

/* Gaps, and the pauses that they lay in. */
struct absence {
    double idle_ns;
    struct record_python_pauses all;
    struct list lines; /* of struct record_python_pauses */
    bool has_gaps;
    bool has_pauses;
};

struct absences {
    struct pool *pool;
    struct index by_ends;
    struct index lines;
};

static struct absence *between(struct absences *absences, uint64_t from_stack, uint32_t to_stack)
{
    uint64_t hash = hash_number(hash_number(0, from_stack), to_stack);
    struct absence *absence = index_find(&absences->by_ends, hash, NULL, NULL);
    if (!absence) {
        absence = pool_alloc(absences->pool, sizeof *absence);
        index_add(absences->pool, &absences->by_ends, hash, absence);
    }
    return absence;
}

/*
 * A gap starts at any thread's last call, and a pause at its own thread's. Those with one end that
 * have no match for their start are taken together.
 */
static struct absence *absence_for(struct absences *absences, uint32_t from_stack,
                                   uint32_t to_stack)
{
    struct absence *exact = between(absences, from_stack, to_stack);
    return exact->has_gaps && exact->has_pauses ? exact : between(absences, UINT64_MAX, to_stack);
}

static void add_pauses(struct absences *absences, const struct python_reader *python,
                       const struct record_python_pauses *part)
{
    /* Two ids may stand for one line. */
    const struct profile_python_line *line = python_line_by_id(python, part->line);
    if (part->line && !line)
        return;
    struct absence *absence = absence_for(absences, part->from_stack, part->to_stack);
    uint64_t hash = hash_number(hash_number(0, (uintptr_t)absence), (uintptr_t)line);
    struct record_python_pauses *sum =
        part->line ? index_find(&absences->lines, hash, NULL, NULL) : &absence->all;
    if (!sum) {
        sum = pool_alloc(absences->pool, sizeof *sum);
        *sum = (struct record_python_pauses){.line = part->line, .level = part->level};
        index_add(absences->pool, &absences->lines, hash, sum);
        list_append(absences->pool, &absence->lines, sum);
    }
    sum->level = part->level < sum->level ? part->level : sum->level;
    sum->wait_ns += part->wait_ns;
    sum->samples += part->samples;
    sum->pause_ns += part->pause_ns;
}

/* Waits were measured. The rest of the pauses is shared out as the samples fell, if enough did. */
static double time_at(const struct record_python_pauses *line,
                      const struct record_python_pauses *all)
{
    enum { FEWEST_SAMPLES = 3 };
    double rest_ns = greater_of((double)all->pause_ns - (double)all->wait_ns, 0);
    double share =
        all->samples >= FEWEST_SAMPLES ? (double)line->samples / (double)all->samples : 0;
    return (double)line->wait_ns + rest_ns * share;
}

/* The device was busy for the rest of the pauses, and all of that may have been at one line. */
static double ns_for_most(const struct absence *absence)
{
    return absence->idle_ns / 2 + greater_of((double)absence->all.pause_ns - absence->idle_ns, 0);
}

/*
 * Whether the host was in the function of `end`, but at no one line of it. All that is then certain
 * is a line that called the function, which says less than the gap's ends do.
 */
static bool is_all_over(const struct absence *absence, const struct python_reader *python,
                        const struct profile_python_line *end)
{
    double needed_ns = ns_for_most(absence), sum_ns = 0;
    for (size_t i = 0; end && i < absence->lines.count; i++) {
        const struct record_python_pauses *part = absence->lines.items[i];
        const struct profile_python_line *line = python_line_by_id(python, part->line);
        if (compare_texts(line->function, end->function) || compare_texts(line->file, end->file))
            continue;
        if (time_at(part, &absence->all) >= needed_ns)
            return false;
        sum_ns += time_at(part, &absence->all);
    }
    return end && sum_ns >= needed_ns;
}

static const struct record_python_pauses *main_line(const struct absence *absence)
{
    const struct record_python_pauses *all = &absence->all, *best = NULL;
    double needed_ns = ns_for_most(absence);
    for (size_t i = 0; i < absence->lines.count; i++) {
        const struct record_python_pauses *line = absence->lines.items[i];
        if (time_at(line, all) >= needed_ns &&
            (!best || line->level < best->level ||
             (line->level == best->level && time_at(line, all) < time_at(best, all))))
            best = line;
    }
    return best;
}

static struct profile_python_line *line_during(const struct absence *absence,
                                               const struct python_reader *python,
                                               const struct record_cuda_gap *gap)
{
    const struct record_python_pauses *best = main_line(absence);
    if (!best)
        return NULL;
    bool is_a_caller = best->level > 0;
    if (is_a_caller &&
        (is_all_over(absence, python, python_line_of_stack(python, gap->to_stack)) ||
         is_all_over(absence, python, python_line_of_stack(python, gap->from_stack))))
        return NULL;
    return python_line_by_id(python, best->line);
}

struct profile_python_line **lines_during(const struct record *record,
                                          const struct python_reader *python,
                                          const struct list *gaps)
{
    struct absences absences = {.pool = record->pool};
    struct list pauses =
        record_entries(record, RECORD_PYTHON_PAUSES, sizeof(struct record_python_pauses));
    struct absence **of_gap = pool_array(record->pool, gaps->count, sizeof(void *));
    struct profile_python_line **lines = pool_array(record->pool, gaps->count, sizeof(void *));
    for (size_t i = 0; i < pauses.count; i++) {
        const struct record_python_pauses *part = pauses.items[i];
        between(&absences, part->from_stack, part->to_stack)->has_pauses = true;
    }
    for (size_t i = 0; i < gaps->count && pauses.count; i++) {
        const struct record_cuda_gap *gap = gaps->items[i];
        if (gap->cause != GAP_HOST)
            continue;
        between(&absences, gap->from_stack, gap->to_stack)->has_gaps = true;
        of_gap[i] = absence_for(&absences, gap->from_stack, gap->to_stack);
        of_gap[i]->idle_ns += (double)gap->idle_ns;
    }
    for (size_t i = 0; i < pauses.count; i++)
        add_pauses(&absences, python, pauses.items[i]);
    for (size_t i = 0; i < gaps->count; i++)
        lines[i] = of_gap[i] ? line_during(of_gap[i], python, gaps->items[i]) : NULL;
    return lines;
}
