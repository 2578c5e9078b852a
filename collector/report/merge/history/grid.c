#include "report/merge/history/grid.h"

#include "base/numbers.h"

enum { FINE_SECONDS = 300, FEWEST_STEPS = 2 };

/* Each divides the next, and the steps of the record's tiers are among them. Then they double. */
static const int32_t grains_s[] = {1, 5, 15, 60, 300, 900, 3600, 3 * 3600, 6 * 3600, 12 * 3600};

struct attempt {
    const struct canvas *canvas;
    struct grid grid;
    int64_t *room;
    size_t most_edges;
    double coarseness; /* no grain is chosen that is longer than this part of its age */
    int64_t cell_start_ns, cell_end_ns; /* the latest that was added */
};

size_t grid_find(struct grid *grid, int64_t ns)
{
    size_t at = grid->found;
    while (grid->edges_ns[at] > ns)
        at--;
    while (grid->edges_ns[at + 1] <= ns)
        at++;
    return grid->found = at;
}

static int64_t grain_at(const struct attempt *attempt, int64_t ns)
{
    double age_ns = (double)(attempt->canvas->end_ns - ns) + CURVE_SECOND_NS;
    double most_ns = lesser_of(age_ns * attempt->coarseness, (double)HISTORY_LIMIT);
    int64_t grain_ns = CURVE_SECOND_NS;
    for (size_t i = 1; grain_ns < HISTORY_LIMIT / 2; i++) {
        int64_t next_ns =
            i < sizeof grains_s / sizeof *grains_s ? grains_s[i] * CURVE_SECOND_NS : 2 * grain_ns;
        if ((double)next_ns > most_ns)
            break;
        grain_ns = next_ns;
    }
    return grain_ns;
}

/* False if there is no room. */
static bool add_edge(struct attempt *attempt, int64_t ns)
{
    struct grid *grid = &attempt->grid;
    if (ns <= attempt->canvas->start_ns || ns >= attempt->canvas->end_ns)
        return true;
    size_t at = grid_find(grid, ns);
    if (grid->edges_ns[at] == ns)
        return true;
    if (grid->count == attempt->most_edges)
        return false;
    /* It grows downwards, since curves are read from their ends. */
    memmove(grid->edges_ns - 1, grid->edges_ns, (at + 1) * sizeof ns);
    grid->edges_ns[at] = ns;
    grid->edges_ns--;
    grid->count++;
    return true;
}

/* Makes the instant an edge if it is on a boundary, and else the two boundaries around it. */
static bool cut_at(struct attempt *attempt, int64_t ns, int64_t grain_ns)
{
    if (ns == attempt->cell_start_ns || ns == attempt->cell_end_ns)
        return true;
    if (attempt->coarseness > 0)
        grain_ns = higher(grain_ns, grain_at(attempt, ns));
    int64_t start_ns = attempt->cell_start_ns = ns - ns % grain_ns;
    int64_t end_ns = attempt->cell_end_ns = start_ns == ns ? ns : start_ns + grain_ns;
    return add_edge(attempt, start_ns) && (end_ns == start_ns || add_edge(attempt, end_ns));
}

static bool try_grid(struct attempt *attempt, bool by_the_second)
{
    const struct canvas *canvas = attempt->canvas;
    attempt->grid = (struct grid){attempt->room + attempt->most_edges - 2, .count = 2};
    attempt->grid.edges_ns[0] = attempt->cell_start_ns = canvas->start_ns;
    attempt->grid.edges_ns[1] = attempt->cell_end_ns = canvas->end_ns;
    int64_t ns = canvas->end_ns - canvas->end_ns % CURVE_SECOND_NS;
    for (int i = 0; by_the_second && i <= FINE_SECONDS && ns > canvas->start_ns; i++) {
        if (!cut_at(attempt, ns, CURVE_SECOND_NS))
            return false;
        ns -= CURVE_SECOND_NS;
    }
    for (size_t i = 0; i < canvas->strokes.count; i++) {
        const struct stroke *stroke = canvas->strokes.items[i];
        if (!cut_at(attempt, stroke->end_ns, stroke->grain_ns) ||
            !cut_at(attempt, stroke->start_ns, stroke->grain_ns))
            return false;
    }
    return true;
}

struct grid grid_of(const struct canvas *canvas, size_t most, bool by_the_second)
{
    struct attempt attempt = {.canvas = canvas,
                              .most_edges = (most < FEWEST_STEPS ? FEWEST_STEPS : most) + 1};
    attempt.room = pool_array(canvas->scratch, attempt.most_edges, sizeof(int64_t));
    /* Once one grain is longer than all of time, any grid fits. */
    while (!try_grid(&attempt, by_the_second) && attempt.coarseness < (double)HISTORY_LIMIT)
        attempt.coarseness = greater_of(attempt.coarseness * 1.5, 4 / (double)attempt.most_edges);
    return attempt.grid;
}
