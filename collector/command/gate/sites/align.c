/*
 * An alignment scores for what each of its pairs has in common, and for each distance between two
 * pairs that is as it was. Dynamic programming gives the best one. Run from both ends, it also
 * gives the best that has any one pair, or that leaves any one spot out.
 */
#include "command/gate/sites/align.h"

#include <stdlib.h>
#include <string.h>

enum {
    FOR_THE_PLACE = 4, /* for being in one function, or for having one text */
    FOR_THE_CALLS = 4,
    FOR_THE_SIZE = 2,
    FOR_A_NEIGHBOUR = 3,
    FOR_A_DISTANCE = 2,
    /* An alignment that is behind the best by no more than this may be the true one. */
    TOO_CLOSE_TO_CALL = 1,
    NEVER = -(1 << 24),

    REACH = 4, /* distances count between pairs that are up to so many spots apart */
    MAX_CELLS = 128 * 128,
};

/* Rows are old spots and columns new ones, from 1. Row and column 0 are the origins. */
struct align_cell {
    int score;     /* of this pair alone */
    int ending;    /* the best alignment that ends with this pair */
    int starting;  /* the best that starts with it */
    int up_to;     /* the best of `ending` in this and earlier rows and columns */
    int from_here; /* likewise of `starting`, in this and later ones */
};

struct alignment_grid {
    struct spot **spots[SIDES];
    const struct spot *origins[SIDES]; /* a pair above them; NULL for the top of the file */
    size_t rows;
    size_t columns;
    struct align_cell *cells;
    int *without; /* for each column, the best alignment that leaves it out */
};

static int higher(int a, int b)
{
    return a > b ? a : b;
}

static struct align_cell *cell_at(const struct alignment_grid *grid, size_t row, size_t column)
{
    return &grid->cells[row * (grid->columns + 2) + column];
}

static int pair_score(const struct spot *old, const struct spot *new, struct pairing_terms terms)
{
    if (old->calls.count == 0 || new->calls.count == 0)
        return old->calls.count == new->calls.count ? 0 : NEVER;
    bool has_texts = old->print.text && new->print.text;
    bool is_same_text = has_texts && old->print.text == new->print.text;
    if (has_texts && !is_same_text && !terms.allows_edits)
        return NEVER;
    bool shares_a_kind = false, has_same_sizes = true;
    for (size_t i = 0; i < old->calls.count; i++) {
        const struct spot_calls *before = old->calls.items[i];
        const struct spot_calls *after = spot_calls_of(new, before->site->kind);
        shares_a_kind |= after->site != NULL;
        if (before->usual > 0 && after->usual > 0)
            has_same_sizes &= before->bytes / before->usual == after->bytes / after->usual;
    }
    if (!shares_a_kind && !is_same_text)
        return NEVER;
    int neighbours = !has_texts ? 0
                                : (old->print.above == new->print.above) +
                                      (old->print.below == new->print.below);
    bool is_alike = spots_call_alike(old, new);
    if (terms.needs_evidence && !is_same_text && !(has_texts ? neighbours > 0 : is_alike))
        return NEVER;
    return FOR_THE_PLACE + is_alike * FOR_THE_CALLS + has_same_sizes * FOR_THE_SIZE +
           neighbours * FOR_A_NEIGHBOUR;
}

static const struct spot *spot_in(const struct alignment_grid *grid, int side, size_t index)
{
    return index > 0 ? grid->spots[side][index - 1] : grid->origins[side];
}

/* Negative if it says nothing. */
static int64_t distance_between(const struct spot *first, const struct spot *last)
{
    if (last->position == 0 || (first && (first->position == 0 || first->file_id != last->file_id)))
        return -1;
    return last->position - (first ? first->position : 0);
}

/* Each spot that came or went between two pairs may have taken its line with it. */
static int distance_score(const struct alignment_grid *grid, size_t from_row, size_t from_column,
                          size_t row, size_t column)
{
    int64_t old = distance_between(spot_in(grid, OLD, from_row), spot_in(grid, OLD, row));
    int64_t new = distance_between(spot_in(grid, NEW, from_column), spot_in(grid, NEW, column));
    bool is_kept = old >= 0 && new >= 0 && new - old < (int64_t)(column - from_column) &&
                   old - new < (int64_t)(row - from_row);
    return is_kept ? FOR_A_DISTANCE : 0;
}

static size_t within_reach(size_t index)
{
    return index > REACH ? index - REACH : 0;
}

static int best_before(const struct alignment_grid *grid, size_t row, size_t column)
{
    int best = cell_at(grid, row - 1, column - 1)->up_to;
    for (size_t r = within_reach(row); r < row; r++)
        for (size_t c = within_reach(column); c < column; c++)
            if (cell_at(grid, r, c)->ending + FOR_A_DISTANCE > best)
                best = higher(best, cell_at(grid, r, c)->ending +
                                        distance_score(grid, r, c, row, column));
    return best;
}

static void fill_forwards(const struct alignment_grid *grid, struct pairing_terms terms)
{
    for (size_t row = 0; row <= grid->rows; row++)
        for (size_t column = 0; column <= grid->columns; column++) {
            struct align_cell *cell = cell_at(grid, row, column);
            if (row == 0 || column == 0) {
                cell->score = cell->ending = row == column ? 0 : NEVER;
                continue;
            }
            cell->score =
                pair_score(grid->spots[OLD][row - 1], grid->spots[NEW][column - 1], terms);
            cell->ending =
                cell->score == NEVER ? NEVER : best_before(grid, row, column) + cell->score;
            cell->up_to = higher(cell->ending, higher(cell_at(grid, row - 1, column)->up_to,
                                                      cell_at(grid, row, column - 1)->up_to));
        }
}

/* The best that can follow a pair. The columns that a step passes over are noted in `without`. */
static int best_after(const struct alignment_grid *grid, size_t row, size_t column)
{
    int best = cell_at(grid, row + 1, column + 1)->from_here;
    for (size_t r = row + 1; r <= row + REACH && r <= grid->rows; r++)
        for (size_t c = column + 1; c <= column + REACH && c <= grid->columns; c++) {
            if (cell_at(grid, r, c)->score == NEVER || !distance_score(grid, row, column, r, c))
                continue;
            int rest = FOR_A_DISTANCE + cell_at(grid, r, c)->starting;
            best = higher(best, rest);
            for (size_t passed = column + 1; passed < c; passed++)
                grid->without[passed] =
                    higher(grid->without[passed], cell_at(grid, row, column)->ending + rest);
        }
    return best;
}

static void fill_backwards(const struct alignment_grid *grid)
{
    for (size_t row = grid->rows + 1; row-- > 0;)
        for (size_t column = grid->columns + 1; column-- > 0;) {
            struct align_cell *cell = cell_at(grid, row, column);
            cell->starting =
                cell->score == NEVER ? NEVER : cell->score + best_after(grid, row, column);
            cell->from_here =
                higher(cell->starting, higher(cell_at(grid, row + 1, column)->from_here,
                                              cell_at(grid, row, column + 1)->from_here));
            if (column > 0)
                grid->without[column] = higher(grid->without[column],
                                               cell_at(grid, row, column - 1)->up_to +
                                                   cell_at(grid, row + 1, column + 1)->from_here);
        }
}

static void make_partners(struct spot *old, struct spot *new)
{
    old->partner = new;
    new->partner = old;
    if (new->doubt)
        new->doubt->unpaired--;
    new->doubt = NULL;
}

/* Moves on to the next pair of a best alignment. False at its end. */
static bool next_pair(const struct alignment_grid *grid, size_t *row, size_t *column)
{
    const struct align_cell *cell = cell_at(grid, *row, *column);
    int rest = cell->starting - cell->score;
    for (size_t r = *row + 1; r <= grid->rows && rest > 0; r++)
        for (size_t c = *column + 1; c <= grid->columns; c++) {
            bool is_near = r - *row <= REACH && c - *column <= REACH;
            int distance = is_near ? distance_score(grid, *row, *column, r, c) : 0;
            if (cell_at(grid, r, c)->starting + distance == rest) {
                *row = r;
                *column = c;
                return true;
            }
            if (cell_at(grid, r, c)->from_here + FOR_A_DISTANCE < rest)
                break;
        }
    return false;
}

static void cast_doubt(struct spot *new, struct spot_doubt *doubt)
{
    if (new->doubt || new->calls.count == 0)
        return;
    new->doubt = doubt;
    doubt->unpaired += !new->partner;
}

/* Of equal lines in a row, any may be the new one, whatever the spacing. */
static void doubt_twin(struct spot *upper, struct spot *lower, struct spot_doubt *doubt)
{
    uint16_t text = upper->print.text;
    if (!text || upper->print.below != text || lower->print.text != text ||
        lower->print.above != text || !spots_call_alike(upper, lower))
        return;
    if (!upper->partner != !lower->partner || upper->doubt == doubt || lower->doubt == doubt) {
        cast_doubt(upper, doubt);
        cast_doubt(lower, doubt);
    }
}

static void note_doubts(struct pool *pool, const struct alignment_grid *grid)
{
    int enough = cell_at(grid, 0, 0)->starting - TOO_CLOSE_TO_CALL;
    struct spot_doubt *doubt = pool_alloc(pool, sizeof *doubt);
    for (size_t column = 1; column <= grid->columns; column++) {
        struct spot *new = grid->spots[NEW][column - 1];
        bool may_be_old = false;
        for (size_t row = 1; row <= grid->rows; row++) {
            const struct align_cell *cell = cell_at(grid, row, column);
            if (cell->score == NEVER || cell->ending + cell->starting - cell->score < enough)
                continue;
            may_be_old = true;
            new->has_rival_partner |=
                new->partner && !spots_call_alike(new->partner, grid->spots[OLD][row - 1]);
        }
        if (may_be_old && grid->without[column] >= enough)
            cast_doubt(new, doubt);
    }
    for (size_t i = 1; i < grid->columns; i++)
        doubt_twin(grid->spots[NEW][i - 1], grid->spots[NEW][i], doubt);
    for (size_t i = grid->columns - 1; i > 0; i--)
        doubt_twin(grid->spots[NEW][i - 1], grid->spots[NEW][i], doubt);
}

static bool is_same_spot(const struct spot *old, const struct spot *new)
{
    return old->print.text == new->print.text &&spots_call_alike(old, new);
}

static bool fits(const struct alignment_grid *grid)
{
    return grid->rows * grid->columns <= MAX_CELLS;
}

/* Pairs off the ends of long sequences, for as long as they agree in calls and in spacing. */
static void shorten(struct alignment_grid *grid)
{
    for (int from_the_end = 0; from_the_end < 2; from_the_end++)
        while (!fits(grid) && grid->rows > 1 && grid->columns > 1) {
            struct spot **old = grid->spots[OLD] + (from_the_end ? grid->rows - 2 : 0);
            struct spot **new = grid->spots[NEW] + (from_the_end ? grid->columns - 2 : 0);
            if (!is_same_spot(old[0], new[0]) || !is_same_spot(old[1], new[1]) ||
                distance_between(old[0], old[1]) != distance_between(new[0], new[1]))
                break;
            make_partners(old[from_the_end], new[from_the_end]);
            grid->spots[OLD] += !from_the_end;
            grid->spots[NEW] += !from_the_end;
            grid->rows--;
            grid->columns--;
        }
}

static void doubt_all(struct pool *pool, const struct alignment_grid *grid)
{
    struct spot_doubt *doubt = pool_alloc(pool, sizeof *doubt);
    for (size_t i = 0; i < grid->columns; i++)
        cast_doubt(grid->spots[NEW][i], doubt);
}

void spots_align(struct pool *pool, const struct list spots[SIDES], struct pairing_terms terms)
{
    struct alignment_grid grid = {
        .spots = {(struct spot **)spots[OLD].items, (struct spot **)spots[NEW].items},
        .rows = spots[OLD].count,
        .columns = spots[NEW].count,
    };
    shorten(&grid);
    if (grid.rows == 0 || grid.columns == 0)
        return;
    const struct spot *above = grid.spots[OLD][0]->above;
    if (above && above->partner) {
        grid.origins[OLD] = above;
        grid.origins[NEW] = above->partner;
    }
    grid.cells =
        fits(&grid) ? calloc((grid.rows + 2) * (grid.columns + 2), sizeof *grid.cells) : NULL;
    if (!grid.cells) {
        doubt_all(pool, &grid);
        return;
    }
    grid.without = pool_array(pool, grid.columns + 1, sizeof *grid.without);
    fill_forwards(&grid, terms);
    fill_backwards(&grid);
    for (size_t row = 0, column = 0; next_pair(&grid, &row, &column);)
        make_partners(grid.spots[OLD][row - 1], grid.spots[NEW][column - 1]);
    note_doubts(pool, &grid);
    free(grid.cells);
}
