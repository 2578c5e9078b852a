#include "report/labels/ranks.h"

#include "base/text.h"
#include "report/labels/units.h"

enum { LABEL_MAX_RANGES = 12 };

void rank_ranges_add(struct pool *pool, struct list *ranges, int64_t first, int64_t last)
{
    struct profile_rank_range *range = ranges->count ? ranges->items[ranges->count - 1] : NULL;
    if (!range || range->last != first - 1) {
        range = shape_new(pool, &rank_range_shape);
        range->first = first;
        list_append(pool, ranges, range);
    }
    range->last = last;
}

const char *rank_ranges_label(struct pool *pool, const struct list *ranges)
{
    if (ranges->count == 0)
        return NULL;
    const struct profile_rank_range *range = ranges->items[0];
    struct text label = {.pool = pool};
    text_add(&label, ranges->count == 1 && range->first == range->last ? "rank " : "ranks ");
    int64_t unlisted = 0;
    for (size_t i = 0; i < ranges->count; i++) {
        range = ranges->items[i];
        if (i >= LABEL_MAX_RANGES) {
            unlisted += range->last - range->first + 1;
            continue;
        }
        text_add(&label, i ? ", " : "");
        text_add_int(&label, range->first);
        if (range->last > range->first) {
            text_add_char(&label, '-');
            text_add_int(&label, range->last);
        }
    }
    if (unlisted)
        text_add(&label, format_strings(pool, " and %s more", format_count(pool, unlisted)));
    return text_string(&label);
}
