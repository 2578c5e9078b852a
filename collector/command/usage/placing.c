#include "command/usage/placing.h"

#include "base/hash.h"
#include "base/numbers.h"

#define LONGEST_WAIT_NS (INT64_C(1) << 60)

/* A waiter's older waiting, and its waits for memory, are looked at in about so many slices. */
enum { MOST_SLICES = 256 };

/* What the joint profile has of one process. */
struct entries {
    struct list rows;     /* of struct profile_wait */
    struct list spans;    /* its waits on the timeline, by their start */
    struct list levels;   /* of struct profile_memory_span: what it had or had reserved */
    struct list readings; /* likewise: what it found in use */
};

struct placing {
    struct pool *pool;
    const struct profile *joint;
    struct entries *by_process;
    struct index lock_spans; /* lists of those of a row, by its address */
};

static struct entries *entries_of(const struct placing *placing, int64_t id)
{
    return profile_process(placing->joint, id) ? &placing->by_process[id] : NULL;
}

static bool is_for_lock(const char *resource)
{
    return !resource || compare_texts(resource, RESOURCE_LOCK) == 0;
}

static uint64_t row_key(int64_t waiter, int64_t holder, const char *path, const char *reason)
{
    uint64_t hash = hash_number(hash_number(0, (uint64_t)waiter), (uint64_t)holder);
    return hash_text(hash_text(hash, path ? path : ""), reason ? reason : "");
}

static void add_span(struct placing *placing, struct profile_lock_span *span)
{
    struct entries *entries = entries_of(placing, span->process);
    if (!entries || lock_span_is_hold(span) || span->duration_ns <= 0)
        return;
    list_append(placing->pool, &entries->spans, span);
    if (!is_for_lock(span->resource))
        return;
    uint64_t key = row_key(span->process, span->holder, span->path, span->reason);
    struct list *spans = index_find(&placing->lock_spans, key, NULL, NULL);
    if (!spans) {
        spans = pool_alloc(placing->pool, sizeof *spans);
        index_add(placing->pool, &placing->lock_spans, key, spans);
    }
    list_append(placing->pool, spans, span);
}

static void add_level(struct placing *placing, const struct profile_memory_span *span)
{
    struct entries *entries = entries_of(placing, span->process);
    bool is_level = memory_span_is_own(span) || memory_span_is(span, MEMORY_LISTED);
    if (entries && (is_level || memory_span_is(span, MEMORY_IN_USE)))
        list_append(placing->pool, is_level ? &entries->levels : &entries->readings, (void *)span);
}

struct placing *placing_new(struct pool *pool, const struct profile *joint)
{
    const struct profile_sharing *sharing = &joint->sharing;
    struct placing *placing = pool_alloc(pool, sizeof *placing);
    *placing = (struct placing){
        pool, joint,
        .by_process = pool_array(pool, joint->job.processes.count, sizeof(struct entries))};
    for (size_t i = 0; i < sharing->waits.count; i++) {
        struct profile_wait *row = sharing->waits.items[i];
        if (entries_of(placing, row->waiter) && row->total_ns > 0)
            list_append(pool, &entries_of(placing, row->waiter)->rows, row);
    }
    for (size_t i = 0; i < sharing->timeline.count; i++)
        add_span(placing, sharing->timeline.items[i]);
    for (size_t i = 0; i < sharing->memory_spans.count; i++)
        add_level(placing, sharing->memory_spans.items[i]);
    return placing;
}

struct visit {
    const struct placing *placing;
    struct pool *scratch;
    const struct usage_party *waiter;
    const struct entries *entries;
    struct list
        older; /* of struct usage_stretch: its waiting before the timeline, by its history */
    const struct placing_visitor *visitor;
};

static double weight_of(const struct list *stretches)
{
    double weight = 0;
    for (size_t i = 0; i < stretches->count; i++)
        weight += ((const struct usage_stretch *)stretches->items[i])->weight;
    return weight;
}

/* Divides `total_ns` among the stretches by their weights, to the nanosecond. */
static void spread(const struct visit *visit, placing_step *take, const struct profile_wait *row,
                   int64_t total_ns, const struct list *stretches)
{
    double whole = weight_of(stretches), so_far = 0;
    int64_t given_ns = 0;
    total_ns = lower(total_ns, LONGEST_WAIT_NS);
    for (size_t i = 0; i < stretches->count && whole > 0; i++) {
        struct usage_stretch part = *(const struct usage_stretch *)stretches->items[i];
        so_far += part.weight;
        int64_t due_ns = (int64_t)((double)total_ns * (so_far / whole) + 0.5);
        part.weight = (double)(due_ns - given_ns);
        if (due_ns > given_ns)
            take(row, &part, visit->visitor->context);
        given_ns = due_ns;
    }
}

static struct list older_waiting(const struct visit *visit)
{
    const struct usage_record *record = &visit->waiter->record;
    const struct list *spans = &visit->entries->spans, *history = &visit->waiter->waiting;
    int64_t until_ns = spans->count
                           ? ((const struct profile_lock_span *)spans->items[0])->start_epoch_ns
                           : INT64_MAX;
    struct list older = stretches_within(visit->scratch, history, 0, until_ns);
    if (!older.count)
        stretches_add(
            visit->scratch, &older, record->start_epoch_ns,
            higher(lower(until_ns, record->last_epoch_ns), profile_sum(record->start_epoch_ns, 1)),
            1);
    return stretches_thinned(visit->scratch, &older, MOST_SLICES);
}

static void add_wait_span(struct pool *pool, struct list *stretches,
                          const struct profile_lock_span *span)
{
    stretches_add(pool, stretches, span->start_epoch_ns,
                  profile_sum(span->start_epoch_ns, span->duration_ns), (double)span->duration_ns);
}

/* The older waiting while the row's holder lived, in fewer stretches the more rows there are. */
static struct list older_blame(const struct visit *visit, const struct profile_wait *row)
{
    const struct profile_process *holder = profile_process(visit->placing->joint, row->holder);
    struct list older = {0};
    if (holder && holder->start_epoch_ns >= 0 && holder->wall_ns >= 0)
        older = stretches_within(visit->scratch, &visit->older, holder->start_epoch_ns,
                                 profile_sum(holder->start_epoch_ns, holder->wall_ns));
    return stretches_thinned(visit->scratch, older.count ? &older : &visit->older,
                             MOST_SLICES / visit->entries->rows.count + 1);
}

/* The rows are of one lock. */
static void place_lock_rows(const struct visit *visit, const struct list *rows)
{
    int64_t older_ns = 0;
    for (size_t i = 0; i < rows->count; i++) {
        const struct profile_wait *row = rows->items[i];
        const struct list *spans =
            index_find(&visit->placing->lock_spans,
                       row_key(row->waiter, row->holder, row->path, row->reason), NULL, NULL);
        struct list shown = {0};
        for (size_t at = 0; spans && at < spans->count; at++)
            add_wait_span(visit->scratch, &shown, spans->items[at]);
        int64_t shown_ns =
            (int64_t)lesser_of(weight_of(&shown), (double)lower(row->total_ns, LONGEST_WAIT_NS));
        spread(visit, visit->visitor->wait, row, shown_ns, &shown);
        spread(visit, visit->visitor->blame, row, shown_ns, &shown);
        if (shown_ns >= row->total_ns)
            continue;
        struct list older = older_blame(visit, row);
        spread(visit, visit->visitor->blame, row, row->total_ns - shown_ns, &older);
        older_ns = profile_sum(older_ns, row->total_ns - shown_ns);
    }
    spread(visit, visit->visitor->wait, rows->items[0], older_ns, &visit->older);
}

/* A part of the waiter's waits for memory, and the bytes that stood in its way then. */
struct slice {
    struct usage_stretch stretch;
    double all_bytes;
};

static int64_t monotonic_of(const struct usage_party *party, int64_t epoch_ns)
{
    return profile_sum(party->process.start_ns, epoch_ns - party->process.start_epoch_ns);
}

static double mean_bytes(const struct visit *visit, const struct profile_wait *row,
                         const struct usage_stretch *stretch)
{
    const struct entries *holder = entries_of(visit->placing, row->holder);
    int64_t from_ns = monotonic_of(visit->waiter, stretch->start_epoch_ns);
    int64_t until_ns = monotonic_of(visit->waiter, stretch->end_epoch_ns);
    double had = 0, reserved = 0;
    for (size_t i = 0; holder && i < holder->levels.count; i++) {
        const struct profile_memory_span *span = holder->levels.items[i];
        struct usage_stretch level = {span->start_ns,
                                      span->has_no_end ? INT64_MAX : memory_span_end_ns(span), 0};
        double area =
            (double)overlap_ns(&level, from_ns, until_ns) * (double)higher(span->bytes, 1);
        if (!span->device_uuid || !row->device_uuid ||
            !compare_texts(span->device_uuid, row->device_uuid))
            *(memory_span_is(span, MEMORY_RESERVED) ? &reserved : &had) += area;
    }
    if (compare_texts(row->resource, RESOURCE_ROOM) == 0)
        had = greater_of(had, reserved);
    return had / (double)overlap_ns(stretch, 0, INT64_MAX);
}

/* By the waiter's last query before the stretch's middle. */
static double bytes_in_use(const struct visit *visit, const struct usage_stretch *stretch)
{
    int64_t middle_ns =
        monotonic_of(visit->waiter, stretch->start_epoch_ns / 2 + stretch->end_epoch_ns / 2);
    const struct profile_memory_span *last = NULL;
    for (size_t i = 0; i < visit->entries->readings.count; i++) {
        const struct profile_memory_span *reading = visit->entries->readings.items[i];
        if (reading->start_ns <= middle_ns && (!last || reading->start_ns > last->start_ns))
            last = reading;
    }
    return last ? (double)last->bytes : 0;
}

/* Instants, each as a stretch that ends there: where the rows' holders' memory changed. */
static struct list changes_of(const struct visit *visit, const struct list *rows)
{
    const struct profile_process *waiter = &visit->waiter->process;
    struct list changes = {0};
    for (size_t i = 0; i < rows->count; i++) {
        const struct entries *holder =
            entries_of(visit->placing, ((const struct profile_wait *)rows->items[i])->holder);
        for (size_t at = 0; holder && at < 2 * holder->levels.count; at++) {
            const struct profile_memory_span *span = holder->levels.items[at / 2];
            int64_t ns = profile_sum(at % 2 ? memory_span_end_ns(span) : span->start_ns,
                                     waiter->start_epoch_ns - waiter->start_ns);
            stretches_add(visit->scratch, &changes, profile_sum(ns, -1), ns, 0);
        }
    }
    stretches_join(visit->scratch, &changes);
    size_t every = changes.count / MOST_SLICES + 1;
    changes.count /= every;
    for (size_t i = 0; i < changes.count; i++)
        changes.items[i] = changes.items[i * every];
    int64_t settled_ns = visit->waiter->record.settled_epoch_ns;
    stretches_add(visit->scratch, &changes, settled_ns - 1, settled_ns, 0);
    stretches_join(visit->scratch, &changes);
    return changes;
}

static void add_slices(const struct visit *visit, struct list *slices, const struct list *rows,
                       struct usage_stretch rest, const struct list *changes)
{
    double rate = rest.weight / (double)overlap_ns(&rest, 0, INT64_MAX);
    for (size_t i = stretches_first_after(changes, rest.start_epoch_ns);
         rest.start_epoch_ns < rest.end_epoch_ns; i++) {
        const struct usage_stretch *change = i < changes->count ? changes->items[i] : &rest;
        int64_t end_ns = lower(rest.end_epoch_ns, change->end_epoch_ns);
        struct slice *slice = pool_alloc(visit->scratch, sizeof *slice);
        slice->stretch = (struct usage_stretch){rest.start_epoch_ns, end_ns,
                                                rate * (double)(end_ns - rest.start_epoch_ns)};
        for (size_t at = 0; at < rows->count; at++)
            slice->all_bytes += mean_bytes(visit, rows->items[at], &slice->stretch);
        slice->all_bytes = greater_of(slice->all_bytes, bytes_in_use(visit, &slice->stretch));
        list_append(visit->scratch, slices, slice);
        rest.start_epoch_ns = end_ns;
    }
}

/* A wait for several GPUs may show under any of them. */
static struct list shown_waits(const struct visit *visit, const struct profile_wait *kind)
{
    struct list same = {0}, all = {0};
    for (size_t i = 0; i < visit->entries->spans.count; i++) {
        const struct profile_lock_span *span = visit->entries->spans.items[i];
        if (compare_texts(span->resource, kind->resource) == 0)
            add_wait_span(visit->scratch,
                          compare_texts(span->device_uuid, kind->device_uuid) ? &all : &same, span);
    }
    return same.count ? same : all;
}

/* Those on the timeline, and as much of the older waiting as they lack. */
static struct list memory_waits(const struct visit *visit, const struct profile_wait *kind)
{
    struct list shown = shown_waits(visit, kind), waits = {0};
    double lacking_ns = (double)kind->total_ns - weight_of(&shown);
    bool has_older = lacking_ns >= 1 && (!shown.count || visit->placing->joint->sharing.lost_spans);
    double scale = has_older ? lacking_ns / weight_of(&visit->older) : 0;
    for (size_t i = 0; has_older && i < visit->older.count; i++) {
        const struct usage_stretch *step = visit->older.items[i];
        stretches_add(visit->scratch, &waits, step->start_epoch_ns, step->end_epoch_ns,
                      step->weight * scale);
    }
    shown = stretches_thinned(visit->scratch, &shown, MOST_SLICES);
    for (size_t i = 0; i < shown.count; i++)
        list_append(visit->scratch, &waits, shown.items[i]);
    return waits;
}

/*
 * The rows are of one resource and GPU. The timeline names only the largest holder of memory, so
 * each holder's blame goes by its share of the bytes.
 */
static void place_memory_rows(const struct visit *visit, const struct list *rows)
{
    struct profile_wait all = *(const struct profile_wait *)rows->items[0];
    for (size_t i = 1; i < rows->count; i++)
        all.total_ns = profile_sum(all.total_ns, ((struct profile_wait *)rows->items[i])->total_ns);
    struct list waits = memory_waits(visit, &all), changes = changes_of(visit, rows), slices = {0};
    spread(visit, visit->visitor->wait, &all, all.total_ns, &waits);
    for (size_t i = 0; i < waits.count; i++)
        add_slices(visit, &slices, rows, *(const struct usage_stretch *)waits.items[i], &changes);
    for (size_t i = 0; i < rows->count; i++) {
        const struct profile_wait *row = rows->items[i];
        struct list shares = {0};
        for (size_t at = 0; at < slices.count; at++) {
            const struct slice *slice = slices.items[at];
            double bytes = mean_bytes(visit, row, &slice->stretch);
            if (bytes > 0)
                stretches_add(visit->scratch, &shares, slice->stretch.start_epoch_ns,
                              slice->stretch.end_epoch_ns,
                              slice->stretch.weight * bytes / slice->all_bytes);
        }
        spread(visit, visit->visitor->blame, row, row->total_ns, shares.count ? &shares : &waits);
    }
}

static int by_what_was_awaited(const void *left, const void *right)
{
    const struct profile_wait *a = left, *b = right;
    int order = compare_texts(a->resource, b->resource);
    if (!order && is_for_lock(a->resource))
        return compare_texts(a->path, b->path);
    return order ? order : compare_texts(a->device_uuid, b->device_uuid);
}

void placing_visit(const struct placing *placing, struct pool *scratch,
                   const struct usage_party *waiter, const struct placing_visitor *visitor)
{
    struct entries *entries = entries_of(placing, waiter->process.id);
    if (!entries || !entries->rows.count)
        return;
    struct visit visit = {placing, scratch, waiter, entries, .visitor = visitor};
    struct list *rows = &entries->rows;
    visit.older = older_waiting(&visit);
    list_sort(scratch, rows, by_what_was_awaited);
    for (size_t first = 0, end; first < rows->count; first = end) {
        const struct profile_wait *row = rows->items[first];
        end = first + 1;
        while (end < rows->count && by_what_was_awaited(row, rows->items[end]) == 0)
            end++;
        struct list alike = {.items = rows->items + first, .count = end - first};
        if (is_for_lock(row->resource))
            place_lock_rows(&visit, &alike);
        else
            place_memory_rows(&visit, &alike);
    }
}
