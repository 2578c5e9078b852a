#include "report/merge/history/canvas.h"

#include "base/numbers.h"
#include "report/merge/history/grid.h"

/* A step, before its amounts are rounded. */
struct cell {
    double length_ns;
    double amounts[CURVE_KINDS][CURVE_TOTALS];
    int64_t peak_bytes;
};

/* Rounds a series of amounts so that they add up to their rounded sum. */
struct rounding {
    double owed;
};

void canvas_add(struct canvas *canvas, struct stroke stroke)
{
    const double limit = (double)HISTORY_LIMIT;
    stroke.amounts[0] = bounded(stroke.amounts[0], limit);
    stroke.amounts[1] = bounded(stroke.amounts[1], limit * limit);
    if (stroke.amounts[0] == 0 && stroke.amounts[1] == 0)
        return;
    stroke.start_ns = higher(0, lower(stroke.start_ns, HISTORY_LIMIT - 2));
    stroke.end_ns = higher(stroke.start_ns + 1, lower(stroke.end_ns, HISTORY_LIMIT - 1));
    if (canvas->strokes.count == 0 || stroke.start_ns < canvas->start_ns)
        canvas->start_ns = stroke.start_ns;
    canvas->end_ns = higher(canvas->end_ns, stroke.end_ns);
    for (unsigned i = 0; i < CURVE_TOTALS; i++)
        canvas->totals[stroke.kind][i] += stroke.amounts[i];
    list_append(canvas->scratch, &canvas->strokes,
                memcpy(pool_alloc(canvas->scratch, sizeof stroke), &stroke, sizeof stroke));
}

static void paint(struct grid *grid, struct cell *cells, const struct stroke *stroke)
{
    const int64_t *edges_ns = grid->edges_ns;
    double length_ns = (double)(stroke->end_ns - stroke->start_ns);
    for (size_t at = grid_find(grid, stroke->start_ns); edges_ns[at] < stroke->end_ns; at++) {
        double ns = (double)(lower(stroke->end_ns, edges_ns[at + 1]) -
                             higher(stroke->start_ns, edges_ns[at]));
        for (unsigned i = 0; i < CURVE_TOTALS; i++)
            cells[at].amounts[stroke->kind][i] += stroke->amounts[i] * (ns / length_ns);
        cells[at].peak_bytes = higher(cells[at].peak_bytes, stroke->peak_bytes);
    }
}

/* The locked part keeps its share. */
static void set_busy(struct cell *cell, double ns)
{
    double *busy = cell->amounts[CURVE_BUSY];
    busy[1] = busy[0] > 0 ? busy[1] * (ns / busy[0]) : 0;
    busy[0] = ns;
}

/* Work that the timeline missed lay beside other work, or else behind launches, or anywhere. */
enum hiding_place { BESIDE_WORK, IN_BUSY_STEP, BEHIND_LAUNCHES, ANYWHERE, HIDING_PLACES };

static double room_in(const struct cell *cell, enum hiding_place place)
{
    double busy_ns = cell->amounts[CURVE_BUSY][0], room_ns = cell->length_ns - busy_ns;
    if (place == BESIDE_WORK)
        return lesser_of(room_ns, busy_ns);
    bool may_hide = place == IN_BUSY_STEP      ? busy_ns > 0
                    : place == BEHIND_LAUNCHES ? cell->amounts[CURVE_CALLS][0] > 0
                                               : true;
    return may_hide ? room_ns : 0;
}

/* Makes the busy time add up to `total_ns`, with no cell busy for longer than it lasts. */
static void fit_busy(struct cell *cells, size_t count, double total_ns)
{
    double sum_ns = 0;
    for (struct cell *cell = cells; cell < cells + count; cell++) {
        set_busy(cell, lesser_of(cell->amounts[CURVE_BUSY][0], cell->length_ns));
        sum_ns += cell->amounts[CURVE_BUSY][0];
    }
    for (struct cell *cell = cells; sum_ns > total_ns && cell < cells + count; cell++)
        set_busy(cell, cell->amounts[CURVE_BUSY][0] * (total_ns / sum_ns));
    for (enum hiding_place place = 0; place < HIDING_PLACES && total_ns - sum_ns > 0.25; place++) {
        double room_ns = 0;
        for (const struct cell *cell = cells; cell < cells + count; cell++)
            room_ns += room_in(cell, place);
        double added_ns = lesser_of(total_ns - sum_ns, room_ns);
        for (struct cell *cell = cells; room_ns > 0 && cell < cells + count; cell++)
            set_busy(cell,
                     cell->amounts[CURVE_BUSY][0] + room_in(cell, place) * (added_ns / room_ns));
        sum_ns += added_ns;
    }
}

static int64_t rounded(struct rounding *rounding, double amount, int64_t most)
{
    if (amount <= 0)
        return 0;
    rounding->owed += amount;
    int64_t whole = lower((int64_t)bounded(rounding->owed + 0.5, (double)HISTORY_LIMIT), most);
    rounding->owed -= (double)whole;
    return whole;
}

/* False if nothing happened in it. */
static bool fill_step(struct profile_history_step *step, const struct canvas *canvas,
                      const struct cell *cell, struct rounding roundings[][CURVE_TOTALS])
{
    const double *calls = cell->amounts[CURVE_CALLS], *busy = cell->amounts[CURVE_BUSY];
    const double *memory = cell->amounts[CURVE_MEMORY], *blind = cell->amounts[CURVE_BLIND];
    int64_t most_ns = canvas->is_one_process ? step->duration_ns : INT64_MAX;
    step->launches = rounded(&roundings[CURVE_CALLS][0], calls[0], INT64_MAX);
    step->syncs = rounded(&roundings[CURVE_CALLS][1], calls[1], INT64_MAX);
    step->busy_ns = rounded(&roundings[CURVE_BUSY][0], busy[0], most_ns);
    step->locked_busy_ns = busy[1] < busy[0] * (1 - 1e-12)
                               ? rounded(&roundings[CURVE_BUSY][1], busy[1], step->busy_ns)
                               : step->busy_ns;
    step->held_ns = rounded(&roundings[CURVE_MEMORY][0], memory[0], most_ns);
    step->waited_ns = rounded(&roundings[CURVE_WAITS][0], cell->amounts[CURVE_WAITS][0], INT64_MAX);
    step->peak_bytes = step->held_ns ? cell->peak_bytes : 0;
    if (step->held_ns)
        step->mean_bytes = lower(
            (int64_t)bounded(memory[1] / memory[0] + 0.5, (double)HISTORY_LIMIT), step->peak_bytes);
    bool has_any = step->launches || step->syncs || step->busy_ns || step->held_ns ||
                   step->waited_ns || blind[0] > 0;
    if (canvas->is_untimed || (blind[0] > 0 && step->busy_ns == 0))
        step->busy_ns = step->locked_busy_ns = PROFILE_NULL;
    else if ((canvas->is_lock_unknown || blind[1] > 0) && step->busy_ns > 0)
        step->locked_busy_ns = PROFILE_NULL;
    return has_any;
}

struct list canvas_steps(const struct canvas *canvas, struct pool *pool, size_t most,
                         bool by_the_second)
{
    struct list steps = {0};
    if (canvas->strokes.count == 0)
        return steps;
    struct grid grid = grid_of(canvas, most, by_the_second);
    size_t count = grid.count - 1;
    struct cell *cells = pool_array(canvas->scratch, count, sizeof *cells);
    for (size_t i = 0; i < count; i++)
        cells[i].length_ns = (double)(grid.edges_ns[i + 1] - grid.edges_ns[i]);
    for (size_t i = 0; i < canvas->strokes.count; i++)
        paint(&grid, cells, canvas->strokes.items[i]);
    if (canvas->is_one_process)
        fit_busy(cells, count,
                 greater_of(canvas->totals[CURVE_BUSY][0] + canvas->extra_busy_ns, 0));

    struct rounding roundings[CURVE_KINDS][CURVE_TOTALS] = {0};
    for (size_t i = 0; i < count; i++) {
        struct profile_history_step step = {.start_epoch_ns = grid.edges_ns[i],
                                            .duration_ns = grid.edges_ns[i + 1] - grid.edges_ns[i]};
        if (fill_step(&step, canvas, &cells[i], roundings))
            list_append(pool, &steps, memcpy(pool_alloc(pool, sizeof step), &step, sizeof step));
    }
    return steps;
}
