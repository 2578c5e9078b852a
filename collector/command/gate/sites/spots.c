#include "command/gate/sites/spots.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "base/numbers.h"
#include "report/labels/symbol.h"

/* The calls that one sampled backtrace stands for, and the kinds that a spot may have. */
enum { CALLS_A_SAMPLE = 32, MAX_KINDS = 8 };

enum { FIGURE_CALLS, FIGURE_BYTES, FIGURE_FREES, RUN_FIGURES };

struct run_calls {
    size_t run;
    int64_t figures[RUN_FIGURES];
};

struct spot_table {
    struct pool *pool;
    struct list spots;
    struct index by_place;
    size_t run; /* from 1 */
};

static const char *text_or_empty(const char *text)
{
    return text ? text : "";
}

static struct spot *spot_at(struct spot_table *table, struct spot place)
{
    uint64_t hash = hash_number(place.python != NULL, (uint64_t)place.position);
    hash = hash_text(hash_text(hash, place.file), place.function);
    struct spot *spot = index_find(&table->by_place, hash, NULL, NULL);
    if (!spot) {
        spot = memcpy(pool_alloc(table->pool, sizeof place), &place, sizeof place);
        index_add(table->pool, &table->by_place, hash, spot);
        list_append(table->pool, &table->spots, spot);
    }
    spot->runs += spot->latest_run != table->run;
    spot->latest_run = table->run;
    return spot;
}

static struct spot *spot_of_line(struct spot_table *table, const struct profile_python_line *line)
{
    return spot_at(table,
                   (struct spot){line, text_or_empty(line->file), text_or_empty(line->function),
                                 .position = line->line > 0 ? line->line : 0});
}

/* A compiler's copies of a function, such as step.constprop.0 and step.cold, are that function. */
static struct spot *spot_of_function(struct spot_table *table, const struct profile_call_site *site)
{
    const char *library = text_or_empty(site->library), *name = site->function;
    const char *offset = strstr(name, "+0x");
    if (offset)
        return spot_at(table, (struct spot){NULL, library, "",
                                            .position = llabs(strtoll(offset + 3, NULL, 16) %
                                                              (INT64_C(1) << 48))});
    const char *clone = strstr(name, " [clone ");
    size_t length = clone ? (size_t)(clone - name) : strcspn(name, strchr(name, '(') ? "" : ".");
    name = symbol_bare(table->pool, pool_text_bytes(table->pool, name, length));
    return spot_at(table, (struct spot){NULL, library, .function = name});
}

const struct spot_calls *spot_calls_of(const struct spot *spot, const char *kind)
{
    static const struct spot_calls none;
    for (size_t i = 0; spot && i < spot->calls.count; i++) {
        const struct spot_calls *calls = spot->calls.items[i];
        if (strcmp(calls->site->kind, kind) == 0)
            return calls;
    }
    return &none;
}

static void add_calls(struct spot_table *table, const struct profile_call_site *site)
{
    struct pool *pool = table->pool;
    if (!site->kind || site->count <= 0 || (!site->python && !site->function))
        return;
    struct spot *spot =
        site->python ? spot_of_line(table, site->python) : spot_of_function(table, site);
    if (!spot->print.text)
        spot->print = fingerprint_parse(site->fingerprint);
    struct spot_calls *calls = (struct spot_calls *)spot_calls_of(spot, site->kind);
    if (!calls->site && spot->calls.count == MAX_KINDS)
        return;
    if (!calls->site) {
        calls = pool_alloc(pool, sizeof *calls);
        calls->site = site;
        calls->tests.pool = pool;
        list_append(pool, &spot->calls, calls);
    }
    struct run_calls *run = calls->runs.count ? calls->runs.items[calls->runs.count - 1] : NULL;
    if (!run || run->run != table->run) {
        run = pool_alloc(pool, sizeof *run);
        run->run = table->run;
        list_append(pool, &calls->runs, run);
    }
    const int64_t figures[RUN_FIGURES] = {site->count, site->bytes, site->frees};
    for (size_t i = 0; i < RUN_FIGURES; i++)
        run->figures[i] = profile_sum(run->figures[i], figures[i] > 0 ? figures[i] : 0);
    for (size_t i = 0; i < site->tests.count; i++) {
        const struct profile_test_calls *by = site->tests.items[i];
        if (by->test && by->count > 0)
            name_sums_add(&calls->tests, by->test, by->count);
    }
    calls->is_estimate |= site->estimated;
    if (site->estimated)
        calls->variance +=
            CALLS_A_SAMPLE * fmax((double)site->count - profile_or_zero(site->samples), 1);
}

static void add_landmark(const struct shape *shape, void *item, void *table)
{
    if (shape == &python_line_shape)
        spot_of_line(table, item);
}

static int larger_figure_first(const void *a, const void *b)
{
    return larger_first(*(const int64_t *)a, *(const int64_t *)b);
}

static void sum_up(struct spot_calls *calls, size_t runs, int64_t *values)
{
    int64_t *medians[RUN_FIGURES] = {&calls->usual, &calls->bytes, &calls->frees};
    size_t count = calls->runs.count;
    for (size_t figure = 0; figure < RUN_FIGURES; figure++) {
        for (size_t i = 0; i < count; i++)
            values[i] = ((const struct run_calls *)calls->runs.items[i])->figures[figure];
        qsort(values, count, sizeof *values, larger_figure_first);
        /* The upper median, since a rise in half of the runs fails the gate. */
        *medians[figure] = (runs - 1) / 2 < count ? values[(runs - 1) / 2] : 0;
        if (figure == FIGURE_CALLS) {
            calls->most = values[0];
            calls->least = count == runs ? values[count - 1] : 0;
        }
    }
    /* A median varies by up to pi/2 times as much as a mean. */
    calls->variance *= (runs > 2 ? M_PI / 2 : 1) / (double)runs / (double)runs;
}

static int by_file_and_position(const void *a, const void *b)
{
    const struct spot *left = a, *right = b;
    int order = strcmp(left->file, right->file);
    order = order ? order : compare_numbers(left->position, right->position);
    return order ? order : strcmp(left->function, right->function);
}

struct list spots_of(struct pool *pool, const struct side *side)
{
    struct spot_table table = {.pool = pool};
    size_t runs = side->runs.count;
    for (table.run = 1; table.run <= runs; table.run++) {
        struct profile_run *run = side->runs.items[table.run - 1];
        for (size_t i = 0; i < run->annotations.call_sites.count; i++)
            add_calls(&table, run->annotations.call_sites.items[i]);
        shape_walk(&run_shape, run, add_landmark, &table);
    }
    struct list spots = {0};
    int64_t *values = pool_array(pool, runs, sizeof *values);
    for (size_t i = 0; i < table.spots.count; i++) {
        struct spot *spot = table.spots.items[i];
        for (size_t k = 0; k < spot->calls.count; k++)
            sum_up(spot->calls.items[k], runs, values);
        /* Which gaps a run has is partly chance. */
        if (spot->calls.count > 0 || 2 * spot->runs > runs)
            list_append(pool, &spots, spot);
    }
    list_sort(pool, &spots, by_file_and_position);
    for (size_t i = 1; i < spots.count; i++) {
        struct spot *spot = spots.items[i], *before = spots.items[i - 1];
        spot->above = strcmp(before->file, spot->file) == 0 ? before : NULL;
    }
    return spots;
}

static bool has_calls_of(const struct spot *spot, const struct spot *other)
{
    for (size_t i = 0; i < other->calls.count; i++) {
        const struct spot_calls *a = other->calls.items[i];
        const struct spot_calls *b = spot_calls_of(spot, a->site->kind);
        if ((a->least > b->most || b->least > a->most) &&
            fabs((double)a->usual - (double)b->usual) > 3 * sqrt(a->variance + b->variance))
            return false;
    }
    return true;
}

bool spots_call_alike(const struct spot *a, const struct spot *b)
{
    return has_calls_of(a, b) && has_calls_of(b, a);
}
