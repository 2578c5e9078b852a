#include "command/usage/sweep.h"

#include <math.h>
#include <stdlib.h>

#include "base/numbers.h"

/* A piece that held memory for less of its time may have had none beside another's. */
#define STEADY_SHARE 0.98

enum rate { RATE_HELD, RATE_BUSY, RATE_UNLOCKED, RATE_UNMEASURED, RATE_COUNT };
enum measure { MEASURE_BUSY = 1, MEASURE_UNLOCKED = 2, MEASURE_LAUNCHES = 4 };

struct edge {
    int64_t epoch_ns;
    uint32_t piece;
    bool is_end;
};

/* What a piece adds at each of its instants. */
struct flow {
    double rates[RATE_COUNT];
    int64_t level_bytes;
};

struct tally {
    struct usage_row row;
    double ns[RATE_COUNT];
    unsigned measured; /* enum measure: what some use of the GPU has, and what some lacks */
    unsigned unmeasured;
};

/* The sum of the flows that are open in a cell or group. */
struct stream {
    struct flow flow;
    int64_t since_epoch_ns;
    size_t open;
};

struct sweep {
    struct pool *pool;
    struct usage_grouping *grouping;
    struct stream *cells;
    struct stream *groups;
    struct tally **latest; /* by group */
    struct index tallies;
    size_t step; /* the one found last */
};

/* The step that has the instant, or else the nearest. */
static size_t step_at(struct sweep *sweep, int64_t epoch_ns)
{
    const int64_t *edges = sweep->grouping->edges_epoch_ns;
    if (edges[sweep->step] <= epoch_ns && epoch_ns < edges[sweep->step + 1])
        return sweep->step;
    size_t low = 0;
    for (size_t high = sweep->grouping->step_count - 1; low < high;) {
        size_t middle = high - (high - low) / 2;
        if (edges[middle] <= epoch_ns)
            low = middle;
        else
            high = middle - 1;
    }
    return sweep->step = low;
}

static struct tally *tally_of(struct sweep *sweep, uint32_t group, size_t step)
{
    struct tally *tally = sweep->latest[group];
    if (tally && tally->row.step == step)
        return tally;
    uint64_t key = (uint64_t)group << 32 | step;
    tally = tally ? index_find(&sweep->tallies, key, NULL, NULL) : NULL;
    if (!tally) {
        tally = pool_alloc(sweep->pool, sizeof *tally);
        tally->row = (struct usage_row){group,
                                        (uint32_t)step,
                                        {PROFILE_NULL, PROFILE_NULL, PROFILE_NULL, 0, PROFILE_NULL,
                                         PROFILE_NULL, NAN, NAN, PROFILE_NULL, PROFILE_NULL}};
        if (sweep->grouping->step_count > 1)
            index_add(sweep->pool, &sweep->tallies, key, tally);
        list_append(sweep->pool, &sweep->grouping->rows, tally);
    }
    return sweep->latest[group] = tally;
}

/* The next part of the time from `*from_ns` to `until_ns` that lies in one step, or NULL. */
static struct tally *next_part(struct sweep *sweep, uint32_t group, int64_t *from_ns,
                               int64_t until_ns, int64_t *part_ns)
{
    const int64_t *edges = sweep->grouping->edges_epoch_ns;
    int64_t start_ns = higher(*from_ns, edges[0]);
    if (start_ns >= lower(until_ns, edges[sweep->grouping->step_count]))
        return NULL;
    size_t step = step_at(sweep, start_ns);
    *from_ns = lower(until_ns, edges[step + 1]);
    *part_ns = *from_ns - start_ns;
    return tally_of(sweep, group, step);
}

static void add_real(double *sum, double part)
{
    if (!isnan(part))
        *sum = isnan(*sum) ? part : *sum + part;
}

static void add_share(int64_t *sum, const struct usage_piece *piece, int64_t amount,
                      int64_t from_ns, int64_t until_ns)
{
    if (amount > 0)
        *sum = profile_sum(*sum, usage_piece_share(piece, amount, from_ns, until_ns));
    else if (amount != PROFILE_NULL && *sum == PROFILE_NULL)
        *sum = 0;
}

static bool is_use(const struct usage_piece *piece)
{
    return piece->held_ns > 0 || piece->busy_ns > 0 || piece->outside_lock_ns > 0 ||
           piece->launches > 0;
}

/* The figures that simply add up, and which of the others are known. */
static void add_amounts(struct sweep *sweep, uint32_t group, const struct usage_piece *piece)
{
    int64_t ns = piece->start_epoch_ns, part_ns;
    unsigned lacking = (piece->busy_ns == PROFILE_NULL ? MEASURE_BUSY : 0) |
                       (piece->outside_lock_ns == PROFILE_NULL ? MEASURE_UNLOCKED : 0) |
                       (piece->launches == PROFILE_NULL ? MEASURE_LAUNCHES : 0);
    for (struct tally *tally;
         (tally = next_part(sweep, group, &ns, piece->end_epoch_ns, &part_ns));) {
        struct usage_sum *sum = &tally->row.sum;
        double share = (double)part_ns / (double)(piece->end_epoch_ns - piece->start_epoch_ns);
        add_share(&sum->launches, piece, piece->launches, ns - part_ns, ns);
        add_share(&sum->waited_ns, piece, piece->waited_ns, ns - part_ns, ns);
        add_share(&sum->blocked_others_ns, piece, piece->blocked_others_ns, ns - part_ns, ns);
        add_real(&sum->byte_seconds, piece->byte_seconds * share);
        add_real(&sum->idle_byte_seconds, piece->idle_byte_seconds * share);
        sum->peak_bytes = higher(sum->peak_bytes, piece->peak_bytes);
        sum->held_ns = higher(sum->held_ns, lower(piece->held_ns, 0));
        sum->busy_ns = higher(sum->busy_ns, lower(piece->busy_ns, 0));
        sum->unlocked_busy_ns = higher(sum->unlocked_busy_ns, lower(piece->outside_lock_ns, 0));
        tally->measured |= is_use(piece) ? ~lacking : 0;
        tally->unmeasured |= is_use(piece) ? lacking : 0;
    }
}

static struct flow flow_of(const struct usage_piece *piece)
{
    double length_ns = (double)(piece->end_epoch_ns - piece->start_epoch_ns);
    struct flow flow = {{
                            [RATE_HELD] = (double)higher(piece->held_ns, 0) / length_ns,
                            [RATE_BUSY] = (double)higher(piece->busy_ns, 0) / length_ns,
                            [RATE_UNLOCKED] = (double)higher(piece->outside_lock_ns, 0) / length_ns,
                        },
                        0};
    if (piece->busy_ns == PROFILE_NULL)
        flow.rates[RATE_UNMEASURED] = piece->launches > 0 ? 1 : flow.rates[RATE_HELD];
    if (flow.rates[RATE_HELD] >= STEADY_SHARE && piece->byte_seconds > 0 && piece->peak_bytes > 0) {
        double mean_bytes = piece->byte_seconds * 1e9 / (double)piece->held_ns;
        flow.level_bytes = lower((int64_t)lesser_of(mean_bytes + 0.5, 0x1p52), piece->peak_bytes);
    }
    return flow;
}

static void pass_edge(struct sweep *sweep, struct usage_place place, const struct flow *flow,
                      int64_t epoch_ns, bool is_end)
{
    struct stream *cell = &sweep->cells[place.cell], *group = &sweep->groups[place.group];
    struct tally *tally;
    int64_t part_ns;
    while (cell->open &&
           (tally = next_part(sweep, place.group, &cell->since_epoch_ns, epoch_ns, &part_ns)))
        for (unsigned i = 0; i < RATE_COUNT; i++)
            tally->ns[i] += lesser_of(cell->flow.rates[i], 1) * (double)part_ns;
    while (group->flow.level_bytes > 0 &&
           (tally = next_part(sweep, place.group, &group->since_epoch_ns, epoch_ns, &part_ns)))
        tally->row.sum.peak_bytes = higher(tally->row.sum.peak_bytes, group->flow.level_bytes);
    cell->since_epoch_ns = group->since_epoch_ns = epoch_ns;
    __builtin_add_overflow(group->flow.level_bytes, is_end ? -flow->level_bytes : flow->level_bytes,
                           &group->flow.level_bytes);
    cell->open = is_end ? cell->open - 1 : cell->open + 1;
    for (unsigned i = 0; i < RATE_COUNT; i++) {
        double *rate = &cell->flow.rates[i];
        *rate += is_end ? -flow->rates[i] : flow->rates[i];
        /* What rounding leaves of a rate must not run on for weeks. */
        if (is_end && (!cell->open || *rate < 1e-13))
            *rate = 0;
    }
}

static int by_time(const void *left, const void *right)
{
    const struct edge *a = left, *b = right;
    int order = compare_numbers(a->epoch_ns, b->epoch_ns);
    return order ? order : compare_numbers(a->piece, b->piece);
}

static void set_if_known(int64_t *figure, double ns)
{
    if (*figure != PROFILE_NULL)
        *figure = (int64_t)lesser_of(ns + 0.5, 0x1p62);
}

static void finish_rows(const struct list *rows)
{
    for (size_t i = 0; i < rows->count; i++) {
        struct tally *tally = rows->items[i];
        struct usage_sum *sum = &tally->row.sum;
        set_if_known(&sum->held_ns, tally->ns[RATE_HELD]);
        set_if_known(&sum->busy_ns, tally->ns[RATE_BUSY]);
        set_if_known(&sum->unlocked_busy_ns, tally->ns[RATE_UNLOCKED]);
        set_if_known(&sum->unmeasured_ns, tally->ns[RATE_UNMEASURED]);
        /* The zeroes of a mere wait say nothing of what was done on the GPU. */
        unsigned unknown = tally->unmeasured & ~tally->measured;
        sum->busy_ns = unknown & MEASURE_BUSY ? PROFILE_NULL : sum->busy_ns;
        sum->idle_byte_seconds = unknown & MEASURE_BUSY ? NAN : sum->idle_byte_seconds;
        sum->unlocked_busy_ns = unknown & MEASURE_UNLOCKED ? PROFILE_NULL : sum->unlocked_busy_ns;
        sum->launches = unknown & MEASURE_LAUNCHES ? PROFILE_NULL : sum->launches;
    }
}

void usage_sweep(struct pool *pool, const struct list *pieces, struct usage_grouping *groupings,
                 size_t count)
{
    struct sweep *sweeps = pool_array(pool, count, sizeof *sweeps);
    for (size_t i = 0; i < count; i++)
        sweeps[i] = (struct sweep){
            .pool = pool,
            .grouping = &groupings[i],
            .cells = pool_array(pool, groupings[i].cell_count, sizeof(struct stream)),
            .groups = pool_array(pool, groupings[i].group_count, sizeof(struct stream)),
            .latest = pool_array(pool, groupings[i].group_count, sizeof(struct tally *)),
        };
    struct edge *edges = pool_array(pool, pieces->count, 2 * sizeof *edges);
    size_t edge_count = 0;
    for (uint32_t at = 0; at < pieces->count; at++) {
        const struct usage_piece *piece = pieces->items[at];
        if (piece->start_epoch_ns < 0 || piece->end_epoch_ns <= piece->start_epoch_ns)
            continue;
        for (size_t i = 0; i < count; i++)
            add_amounts(&sweeps[i], groupings[i].places[at].group, piece);
        if (!is_use(piece))
            continue;
        edges[edge_count++] = (struct edge){piece->start_epoch_ns, at, false};
        edges[edge_count++] = (struct edge){piece->end_epoch_ns, at, true};
    }
    qsort(edges, edge_count, sizeof *edges, by_time);
    for (const struct edge *edge = edges; edge < edges + edge_count; edge++) {
        struct flow flow = flow_of(pieces->items[edge->piece]);
        for (size_t i = 0; i < count; i++)
            pass_edge(&sweeps[i], groupings[i].places[edge->piece], &flow, edge->epoch_ns,
                      edge->is_end);
    }
    for (size_t i = 0; i < count; i++)
        finish_rows(&groupings[i].rows);
}

struct usage_piece usage_merge(struct pool *scratch, const struct list *pieces)
{
    const struct usage_piece *first = pieces->items[0];
    if (pieces->count == 1)
        return *first;
    int64_t edges[] = {first->start_epoch_ns, first->end_epoch_ns};
    for (size_t i = 1; i < pieces->count; i++) {
        const struct usage_piece *piece = pieces->items[i];
        edges[0] = lower(edges[0], piece->start_epoch_ns);
        edges[1] = higher(edges[1], piece->end_epoch_ns);
    }
    struct usage_grouping all = {pool_array(scratch, pieces->count, sizeof *all.places), 1, 1,
                                 edges, .step_count = 1};
    usage_sweep(scratch, pieces, &all, 1);
    if (!all.rows.count)
        return *first;
    const struct usage_sum *sum = &((const struct usage_row *)all.rows.items[0])->sum;
    return (struct usage_piece){
        .account = first->account,
        .start_epoch_ns = edges[0],
        .end_epoch_ns = edges[1],
        .held_ns = sum->held_ns,
        .busy_ns = sum->busy_ns,
        .outside_lock_ns = sum->unlocked_busy_ns,
        .launches = sum->launches,
        .peak_bytes = sum->peak_bytes,
        .byte_seconds = sum->byte_seconds,
        .idle_byte_seconds = sum->idle_byte_seconds,
        .waited_ns = sum->waited_ns,
        .blocked_others_ns = sum->blocked_others_ns,
    };
}
