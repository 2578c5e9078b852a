#include "command/store/refine.h"

#include <math.h>
#include <stddef.h>
#include <string.h>

#include "base/numbers.h"
#include "record/history.h"

static const size_t offsets[AMOUNT_COUNT] = {
    offsetof(struct usage_piece, held_ns),         offsetof(struct usage_piece, busy_ns),
    offsetof(struct usage_piece, outside_lock_ns), offsetof(struct usage_piece, launches),
    offsetof(struct usage_piece, byte_seconds),    offsetof(struct usage_piece, idle_byte_seconds),
    offsetof(struct usage_piece, waited_ns),       offsetof(struct usage_piece, blocked_others_ns),
};

static bool is_real(enum amount figure)
{
    return figure == AMOUNT_BYTE_SECONDS || figure == AMOUNT_IDLE_BYTE_SECONDS;
}

/* 0 for null. */
static double get(const struct usage_piece *piece, enum amount figure)
{
    const void *member = (const char *)piece + offsets[figure];
    return greater_of(is_real(figure) ? *(const double *)member : (double)*(const int64_t *)member,
                      0);
}

/* Null stays null. */
static void set(struct usage_piece *piece, enum amount figure, double value)
{
    void *member = (char *)piece + offsets[figure];
    if (is_real(figure) && !isnan(*(double *)member))
        *(double *)member = value;
    else if (!is_real(figure) && *(int64_t *)member != PROFILE_NULL)
        *(int64_t *)member = (int64_t)lesser_of(greater_of(value, 0), 0x1p62);
}

static double length_of(const struct usage_piece *piece)
{
    return (double)(piece->end_epoch_ns - piece->start_epoch_ns);
}

struct usage_piece piece_part(const struct usage_piece *piece, int64_t from_epoch_ns,
                              int64_t until_epoch_ns)
{
    struct usage_piece part = *piece;
    if (from_epoch_ns <= piece->start_epoch_ns && until_epoch_ns >= piece->end_epoch_ns)
        return part;
    part.start_epoch_ns = higher(from_epoch_ns, piece->start_epoch_ns);
    part.end_epoch_ns = lower(until_epoch_ns, piece->end_epoch_ns);
    for (enum amount figure = 0; figure < AMOUNT_COUNT; figure++) {
        void *member = (char *)&part + offsets[figure];
        if (is_real(figure))
            *(double *)member *= length_of(&part) / length_of(piece);
        else
            *(int64_t *)member =
                usage_piece_share(piece, *(int64_t *)member, from_epoch_ns, until_epoch_ns);
    }
    return part;
}

void sums_add(struct sums *sums, double sign, const struct list *pieces, int64_t from_epoch_ns,
              int64_t until_epoch_ns)
{
    for (size_t i = 0; i < pieces->count; i++) {
        const struct usage_piece *piece = pieces->items[i];
        if (piece->end_epoch_ns <= from_epoch_ns || piece->start_epoch_ns >= until_epoch_ns)
            continue;
        struct usage_piece part = piece_part(piece, from_epoch_ns, until_epoch_ns);
        for (enum amount figure = 0; figure < AMOUNT_COUNT; figure++)
            sums->of[figure] += sign * get(&part, figure);
    }
}

int pieces_by_start(const void *left, const void *right)
{
    const struct usage_piece *a = left, *b = right;
    return compare_numbers(a->start_epoch_ns, b->start_epoch_ns);
}

/* The stretches into which one recorded piece is divided: stored ones, and the gaps between. */
struct division {
    struct usage_piece *parts;
    const struct usage_piece **origins; /* NULL for a gap */
    size_t count;
    bool has_tail; /* the last is a gap: time that no round had seen */
};

/* The most of a figure that a part can have, given the figures before it. */
static double capacity(const struct usage_piece *part, enum amount figure)
{
    switch (figure) {
    case AMOUNT_OUTSIDE_LOCK:
        return get(part, AMOUNT_BUSY);
    case AMOUNT_LAUNCHES:
        return length_of(part);
    case AMOUNT_BYTE_SECONDS:
        return get(part, AMOUNT_HELD) / 1e9 * (double)higher(part->peak_bytes, 0);
    case AMOUNT_IDLE_BYTE_SECONDS:
        return get(part, AMOUNT_BYTE_SECONDS);
    default:
        return length_of(part);
    }
}

static double room(const struct usage_piece *part, enum amount figure)
{
    return greater_of(capacity(part, figure) - get(part, figure), 0);
}

/* A revised estimate scales what there was. */
static double room_to_double(const struct usage_piece *part, enum amount figure)
{
    return lesser_of(room(part, figure), get(part, figure));
}

static double time_in(const struct usage_piece *part, enum amount figure)
{
    (void)figure;
    return length_of(part);
}

typedef double weigher(const struct usage_piece *part, enum amount figure);

/* Adds `amount` by weight, up to the sum of the weights if it `is_capped`. Returns the rest. */
static double spread(struct usage_piece *parts, size_t count, enum amount figure, double amount,
                     weigher *weigh, bool is_capped)
{
    double whole = 0, so_far = 0, given = 0;
    for (size_t i = 0; i < count; i++)
        whole += weigh(&parts[i], figure);
    double share = is_capped ? lesser_of(amount, whole) : amount;
    for (size_t i = 0; i < count && whole > 0 && share != 0; i++) {
        so_far += weigh(&parts[i], figure);
        double due = share * (so_far / whole);
        due = is_real(figure) ? due : round(due);
        set(&parts[i], figure, get(&parts[i], figure) + due - given);
        given = due;
    }
    return amount - given;
}

static void fit_figure(struct division *division, enum amount figure, double wanted)
{
    struct usage_piece *parts = division->parts;
    size_t count = division->count;
    double lack = wanted;
    for (size_t i = 0; i < count; i++) {
        if (figure == AMOUNT_OUTSIDE_LOCK)
            set(&parts[i], figure, lesser_of(get(&parts[i], figure), capacity(&parts[i], figure)));
        lack -= get(&parts[i], figure);
    }
    if (fabs(lack) <= (is_real(figure) ? wanted * 1e-12 : 0))
        return;
    if (lack < 0) {
        spread(parts, count, figure, lack, get, false);
        return;
    }
    if (division->has_tail)
        lack = spread(parts + count - 1, 1, figure, lack, room, true);
    lack = spread(parts, count, figure, lack, room_to_double, true);
    lack = spread(parts, count, figure, lack, room, true);
    if (lack > (is_real(figure) ? wanted * 1e-12 : 0))
        spread(parts, count, figure, lack, time_in, false);
}

static void fit(struct division *division, const struct usage_piece *whole)
{
    struct usage_piece *highest = NULL;
    fit_figure(division, AMOUNT_HELD, get(whole, AMOUNT_HELD));
    for (size_t i = 0; i < division->count; i++) {
        struct usage_piece *part = &division->parts[i];
        bool is_known = part->peak_bytes > 0 || part->held_ns <= 0;
        part->peak_bytes =
            is_known ? lower(part->peak_bytes, whole->peak_bytes) : whole->peak_bytes;
        if (!highest || part->peak_bytes >= highest->peak_bytes)
            highest = part;
    }
    if (highest)
        highest->peak_bytes = whole->peak_bytes;
    for (enum amount figure = AMOUNT_BUSY; figure < AMOUNT_COUNT; figure++)
        fit_figure(division, figure, get(whole, figure));
}

static void add_gap(struct division *division, const struct usage_piece *whole, int64_t from_ns,
                    int64_t until_ns)
{
    division->has_tail = until_ns > from_ns;
    if (!division->has_tail)
        return;
    struct usage_piece *gap = &division->parts[division->count++];
    *gap = piece_part(whole, from_ns, until_ns);
    gap->peak_bytes = lower(gap->peak_bytes, 0);
    for (enum amount figure = 0; figure < AMOUNT_COUNT; figure++)
        set(gap, figure, 0);
}

static bool is_empty(const struct usage_piece *piece)
{
    for (enum amount figure = 0; figure < AMOUNT_COUNT; figure++)
        if (get(piece, figure) > 0)
            return false;
    return piece->peak_bytes <= 0;
}

static bool are_equal(const struct usage_piece *a, const struct usage_piece *b)
{
    for (enum amount figure = 0; figure < AMOUNT_COUNT; figure++)
        if (get(a, figure) != get(b, figure))
            return false;
    return a->start_epoch_ns == b->start_epoch_ns && a->end_epoch_ns == b->end_epoch_ns &&
           a->peak_bytes == b->peak_bytes;
}

static void keep(struct pool *pool, struct list *out, const struct usage_piece *piece,
                 const struct usage_piece *origin)
{
    if (origin && are_equal(piece, origin))
        list_append(pool, out, (void *)origin);
    else if (!is_empty(piece))
        list_append(pool, out, memcpy(pool_alloc(pool, sizeof *piece), piece, sizeof *piece));
}

/* `stored` are those that overlap `whole`. False if they also overlap each other. */
static bool divide(struct pool *pool, struct list *out, const struct usage_piece *whole,
                   void *const *stored, size_t count, int64_t seen_epoch_ns)
{
    struct division division = {
        .parts = pool_array(pool, 2 * count + 1, sizeof *division.parts),
        .origins = pool_array(pool, 2 * count + 1, sizeof(void *)),
    };
    int64_t at_ns = whole->start_epoch_ns;
    for (size_t i = 0; i < count; i++) {
        const struct usage_piece *piece = stored[i];
        if (i && piece->start_epoch_ns < at_ns)
            return false;
        add_gap(&division, whole, at_ns, piece->start_epoch_ns);
        division.origins[division.count] = piece;
        division.parts[division.count++] =
            piece_part(piece, whole->start_epoch_ns, whole->end_epoch_ns);
        at_ns = piece->end_epoch_ns;
    }
    add_gap(&division, whole, at_ns, whole->end_epoch_ns);
    division.has_tail &= whole->end_epoch_ns > seen_epoch_ns;
    fit(&division, whole);
    for (size_t i = 0; i < division.count; i++)
        keep(pool, out, &division.parts[i], division.origins[i]);
    return true;
}

static const struct usage_piece *piece_at(const struct list *pieces, size_t at)
{
    return at < pieces->count ? pieces->items[at] : NULL;
}

int64_t window_width_ns(const struct list *recorded, int64_t epoch_ns)
{
    const struct usage_piece *last = piece_at(recorded, recorded->count - 1);
    const struct curve_tier *tier = curve_tiers;
    while (last && tier < curve_tiers + CURVE_TIERS - 1 &&
           last->end_epoch_ns - epoch_ns > tier->step_ns * (tier->knots - 2))
        tier++;
    return tier->step_ns;
}

/* Takes the recorded pieces from `first` on that start in its window or overlap, as one. */
static size_t join_window(const struct list *recorded, size_t first, int64_t cut_ns,
                          struct usage_piece *whole)
{
    *whole = piece_part(piece_at(recorded, first), cut_ns, INT64_MAX);
    int64_t width_ns = window_width_ns(recorded, whole->start_epoch_ns);
    int64_t until_ns = profile_sum(whole->start_epoch_ns / width_ns * width_ns, width_ns);
    size_t end = first + 1;
    for (const struct usage_piece *next;
         (next = piece_at(recorded, end)) &&
         next->start_epoch_ns < higher(until_ns, whole->end_epoch_ns);
         end++) {
        if (next->end_epoch_ns <= cut_ns)
            continue;
        struct usage_piece part = piece_part(next, cut_ns, INT64_MAX);
        for (enum amount figure = 0; figure < AMOUNT_COUNT; figure++)
            set(whole, figure, get(whole, figure) + get(&part, figure));
        whole->end_epoch_ns = higher(whole->end_epoch_ns, part.end_epoch_ns);
        whole->peak_bytes = higher(whole->peak_bytes, part.peak_bytes);
    }
    return end;
}

struct list refine(struct pool *pool, const struct list *stored, const struct list *recorded,
                   int64_t cut_epoch_ns, int64_t seen_epoch_ns)
{
    struct list out = {0};
    const struct usage_piece *piece;
    for (size_t i = 0; (piece = piece_at(stored, i)) && piece->start_epoch_ns < cut_epoch_ns; i++) {
        struct usage_piece part = piece_part(piece, INT64_MIN, cut_epoch_ns);
        keep(pool, &out, &part, piece);
    }
    for (size_t i = 0, first = 0; i < recorded->count;) {
        if (piece_at(recorded, i)->end_epoch_ns <= cut_epoch_ns) {
            i++;
            continue;
        }
        struct usage_piece whole;
        size_t next = join_window(recorded, i, cut_epoch_ns, &whole);
        while ((piece = piece_at(stored, first)) && piece->end_epoch_ns <= whole.start_epoch_ns)
            first++;
        size_t end = first;
        while ((piece = piece_at(stored, end)) && piece->start_epoch_ns < whole.end_epoch_ns)
            end++;
        /* The latest second is no finer for having been seen in two rounds. */
        bool is_divided =
            length_of(&whole) > 1e9 && end > first &&
            divide(pool, &out, &whole, stored->items + first, end - first, seen_epoch_ns);
        for (; !is_divided && i < next; i++) {
            if (piece_at(recorded, i)->end_epoch_ns <= cut_epoch_ns)
                continue;
            struct usage_piece part = piece_part(piece_at(recorded, i), cut_epoch_ns, INT64_MAX);
            keep(pool, &out, &part, piece_at(stored, first));
        }
        i = next;
    }
    return out;
}
