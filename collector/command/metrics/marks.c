#include "command/metrics/marks.h"

#include "base/numbers.h"
#include "report/profile/shape.h"

enum {
    /* A running process whose file was removed writes it again at its end. */
    GONE_OPEN_S = 90 * 24 * 3600,
    GONE_CLOSED_S = 24 * 3600,
    /* An estimate is rough if its error is more than this part of it. */
    ROUGH_PARTS = 20,
};

static bool has_uid(const void *marks, const void *uid)
{
    return ((const struct marks *)marks)->uid == *(const int64_t *)uid;
}

struct marks *marks_of(struct mark_book *book, int64_t uid, uint64_t key)
{
    struct marks *marks = index_find(&book->by_key, key, has_uid, &uid);
    if (marks)
        return marks;
    marks = pool_alloc(book->pool, sizeof *marks);
    *marks = (struct marks){book->pool, uid, .key = key};
    index_add(book->pool, &book->by_key, key, marks);
    list_append(book->pool, &book->records, marks);
    return marks;
}

static int latest_first(const void *left, const void *right)
{
    const struct marks *a = left, *b = right;
    return larger_first(a->seen_s, b->seen_s);
}

void mark_book_tidy(struct mark_book *book, size_t unread, int64_t now_s)
{
    struct list all = book->records;
    size_t open = 0, open_marks = 0, closed = 0;
    *book = (struct mark_book){.pool = book->pool};
    list_sort(book->pool, &all, latest_first);
    for (size_t i = 0; i < all.count; i++) {
        struct marks *marks = all.items[i];
        if (!marks->is_present && marks->has_ended) {
            if (++closed > MOST_GONE + unread ||
                (marks->seen_s < now_s - GONE_CLOSED_S && closed > unread))
                continue;
            marks->is_closed = true;
            marks->count = marks->capacity = 0;
        } else if (!marks->is_present && ++open > unread) {
            open_marks += marks->count;
            if (marks->seen_s < now_s - GONE_OPEN_S || open > MOST_GONE + unread ||
                open_marks > MOST_GONE_MARKS)
                continue;
        }
        index_add(book->pool, &book->by_key, marks->key, marks);
        list_append(book->pool, &book->records, marks);
    }
}

/* The figure's slot, or the free one that it would get. */
static struct metric_mark *slot_of(const struct marks *marks, uint64_t key)
{
    size_t at = (size_t)(key >> 1) & (marks->capacity - 1);
    while (marks->slots[at].key && marks->slots[at].key != (key | 1))
        at = (at + 1) & (marks->capacity - 1);
    return &marks->slots[at];
}

void marks_reserve(struct marks *marks, size_t count)
{
    struct marks old = *marks;
    if (count * 4 <= old.capacity * 3)
        return;
    for (marks->capacity = 16; count * 4 > marks->capacity * 3;)
        marks->capacity *= 2;
    marks->slots = pool_array(marks->pool, marks->capacity, sizeof *marks->slots);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].key)
            *slot_of(marks, old.slots[i].key) = old.slots[i];
}

bool marks_have_room(const struct marks *marks, uint64_t key)
{
    return !marks || marks->count < MARKS_FOR_SUBJECTS || slot_of(marks, key)->key;
}

int64_t marks_counted(const struct marks *marks, uint64_t key)
{
    return marks && marks->capacity ? slot_of(marks, key)->value : 0;
}

int64_t marks_follow(struct marks *marks, uint64_t key, int64_t value)
{
    int64_t counted = marks_counted(marks, key);
    if (!marks || value == PROFILE_NULL)
        return value;
    if (value == counted)
        return 0;
    marks_reserve(marks, marks->count + 1);
    struct metric_mark *slot = slot_of(marks, key);
    marks->count += !slot->key;
    *slot = (struct metric_mark){key | 1, value};
    return profile_sum(value, -counted);
}

int64_t marks_rise(struct marks *marks, uint64_t key, int64_t value)
{
    if (value < 0)
        return PROFILE_NULL;
    return value > marks_counted(marks, key) ? marks_follow(marks, key, value) : 0;
}

int64_t marks_rise_of_estimate(struct marks *marks, uint64_t key, int64_t value, int64_t error,
                               bool is_final)
{
    if (value < 0)
        return PROFILE_NULL;
    if (is_final)
        return marks_follow(marks, key, value);
    return marks_rise(marks, key, error > value / ROUGH_PARTS ? higher(value - error, 0) : value);
}

static int smallest_rise_first(const void *left, const void *right)
{
    const struct mark_share *a = left, *b = right;
    return compare_numbers(a->rise, b->rise);
}

void marks_share_out(struct pool *pool, struct marks *marks, uint64_t key, int64_t total,
                     struct list *shares)
{
    int64_t counted = marks_counted(marks, key), wanted = 0;
    int64_t room = total > counted ? total - counted : 0;
    for (size_t i = 0; i < shares->count; i++) {
        struct mark_share *share = shares->items[i];
        int64_t before = marks_counted(marks, share->key);
        share->rise = share->value > before ? share->value - before : 0;
        wanted = profile_sum(wanted, share->rise);
    }
    /* A part that was handed another's past wants far more than those that only grew. */
    if (wanted > room)
        list_sort(pool, shares, smallest_rise_first);
    for (size_t i = 0; i < shares->count; i++) {
        struct mark_share *share = shares->items[i];
        share->rise = lower(share->rise, room);
        room -= share->rise;
        counted += share->rise;
        marks_follow(marks, share->key, profile_sum(marks_counted(marks, share->key), share->rise));
    }
    marks_follow(marks, key, counted);
}
