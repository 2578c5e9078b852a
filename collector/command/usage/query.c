#include "command/usage/query.h"

#include "base/hash.h"
#include "base/numbers.h"
#include "command/usage/calendar.h"
#include "command/usage/locks.h"
#include "report/profile/processes.h"

const char *const usage_key_names[USAGE_KEY_COUNT] = {"user", "program", "gpu", "time"};

/* All that follows from an account, worked out once for its many pieces. */
struct standing {
    const struct usage_account *account;
    struct usage_gpu *gpu;
    int64_t first_epoch_ns;
    int64_t last_epoch_ns;
    struct list lacking; /* the stretches in which it lacked the GPU's lock */
    struct usage_place place;
    bool is_in_range;
    bool has_unlocked;
};

struct asking {
    struct pool *pool;
    const struct usage_query *query;
    struct usage_gpus gpus;
    struct list standings;
    struct list groups;
    struct index cells;
    struct list pieces; /* those in the range, and where each counts */
    struct usage_place *places;
    struct usage_place *total_places;
    int64_t first_epoch_ns;
    int64_t last_epoch_ns;
};

bool usage_query_has(const struct usage_query *query, enum usage_key key)
{
    for (size_t i = 0; i < query->key_count; i++)
        if (query->keys[i] == key)
            return true;
    return false;
}

/* One for each piece. */
static struct standing **find_standings(struct asking *asking, const struct list *pieces)
{
    struct standing **found = pool_array(asking->pool, pieces->count, sizeof *found);
    struct standing *standing = NULL;
    struct index by_account = {0};
    for (size_t i = 0; i < pieces->count; i++) {
        const struct usage_piece *piece = pieces->items[i];
        if (!standing || standing->account != piece->account)
            standing = index_find(&by_account, (uintptr_t)piece->account, NULL, NULL);
        if (!standing) {
            standing = pool_alloc(asking->pool, sizeof *standing);
            *standing = (struct standing){
                piece->account, usage_gpus_add(asking->pool, &asking->gpus, piece->account),
                .first_epoch_ns = INT64_MAX};
            index_add(asking->pool, &by_account, (uintptr_t)piece->account, standing);
            list_append(asking->pool, &asking->standings, standing);
        }
        standing->first_epoch_ns = lower(standing->first_epoch_ns, piece->start_epoch_ns);
        standing->last_epoch_ns = higher(standing->last_epoch_ns, piece->end_epoch_ns);
        found[i] = standing;
    }
    return found;
}

static bool is_same_group(const void *item, const void *key)
{
    const struct usage_group *a = item, *b = key;
    return a->gpu == b->gpu && !compare_texts(a->user, b->user) &&
           !compare_texts(a->program, b->program);
}

static uint32_t gpu_id(const struct usage_gpu *gpu)
{
    return gpu ? gpu->id : 0;
}

static uint32_t group_of(struct asking *asking, const struct standing *standing)
{
    struct usage_group key = {
        .user = usage_query_has(asking->query, USAGE_USER) ? standing->account->user : NULL,
        .program =
            usage_query_has(asking->query, USAGE_PROGRAM) ? standing->account->program : NULL,
        .gpu = usage_query_has(asking->query, USAGE_GPU) ? standing->gpu : NULL,
        .id = (uint32_t)asking->groups.count,
    };
    uint64_t hash = hash_text(hash_text(gpu_id(key.gpu), key.user ? key.user : ""),
                              key.program ? key.program : "");
    struct usage_group *group = index_find(&asking->groups.by_key, hash, is_same_group, &key);
    if (!group) {
        group = pool_alloc(asking->pool, sizeof *group);
        *group = key;
        list_append(asking->pool, &asking->groups, group);
        index_add(asking->pool, &asking->groups.by_key, hash, group);
    }
    return group->id;
}

static void place(struct asking *asking, struct standing *standing)
{
    uint32_t group = group_of(asking, standing);
    uint64_t key = (uint64_t)group << 32 | gpu_id(standing->gpu);
    const struct standing *first = index_find(&asking->cells, key, NULL, NULL);
    standing->place =
        first ? first->place : (struct usage_place){group, (uint32_t)asking->cells.count};
    if (!first)
        index_add(asking->pool, &asking->cells, key, standing);
}

static void settle_standings(struct asking *asking)
{
    struct pool *pool = asking->pool;
    for (size_t i = 0; i < asking->standings.count; i++) {
        const struct standing *standing = asking->standings.items[i];
        if (standing->gpu)
            usage_locks_note(pool, standing->gpu, standing->account, standing->first_epoch_ns,
                             standing->last_epoch_ns);
    }
    for (size_t i = 0; i < asking->standings.count; i++) {
        struct standing *standing = asking->standings.items[i];
        standing->lacking = usage_locks_lacking(pool, standing->gpu, standing->account);
        if (!standing->gpu)
            standing->gpu = usage_locks_gpu(pool, &asking->gpus, standing->account);
        place(asking, standing);
    }
    usage_gpus_label(pool, &asking->gpus);
}

static bool counts_in(const struct usage_piece *piece, const struct usage_query *query)
{
    bool has_figures = piece->held_ns > 0 || piece->busy_ns > 0 || piece->launches > 0 ||
                       piece->waited_ns > 0 || piece->blocked_others_ns > 0;
    int64_t end_ns = query->until_epoch_ns == PROFILE_NULL
                         ? piece->end_epoch_ns
                         : lower(piece->end_epoch_ns, query->until_epoch_ns);
    return has_figures && piece->start_epoch_ns >= 0 && piece->end_epoch_ns < LATEST_EPOCH_NS &&
           higher(piece->start_epoch_ns, query->since_epoch_ns) < end_ns;
}

static void choose_pieces(struct asking *asking, const struct list *pieces)
{
    struct pool *pool = asking->pool;
    struct standing **standings = find_standings(asking, pieces);
    settle_standings(asking);
    asking->pieces.items = pool_array(pool, pieces->count, sizeof(void *));
    asking->places = pool_array(pool, pieces->count, sizeof *asking->places);
    asking->total_places = pool_array(pool, pieces->count, sizeof *asking->total_places);
    for (size_t i = 0; i < pieces->count; i++) {
        struct usage_piece *piece = pieces->items[i];
        struct standing *standing = standings[i];
        if (!counts_in(piece, asking->query))
            continue;
        piece->outside_lock_ns = usage_locks_unlocked_ns(piece, &standing->lacking);
        standing->is_in_range = true;
        standing->has_unlocked |= piece->outside_lock_ns > 0;
        asking->first_epoch_ns = lower(asking->first_epoch_ns, piece->start_epoch_ns);
        asking->last_epoch_ns = higher(asking->last_epoch_ns, piece->end_epoch_ns);
        asking->places[asking->pieces.count] = standing->place;
        asking->total_places[asking->pieces.count].cell = gpu_id(standing->gpu);
        asking->pieces.items[asking->pieces.count++] = piece;
    }
}

static void list_gpus(struct asking *asking, struct usage_answer *answer)
{
    struct {
        bool is_used, has_unlocked;
    } *marks = pool_array(asking->pool, asking->gpus.all.count + 1, sizeof *marks);
    for (size_t i = 0; i < asking->standings.count; i++) {
        const struct standing *standing = asking->standings.items[i];
        marks[gpu_id(standing->gpu)].is_used |= standing->is_in_range;
        marks[gpu_id(standing->gpu)].has_unlocked |= standing->has_unlocked;
    }
    for (size_t i = 0; i < asking->gpus.all.count; i++) {
        struct usage_gpu *gpu = asking->gpus.all.items[i];
        if (marks[gpu->id].is_used)
            list_append(asking->pool, &answer->gpus, gpu);
        if (marks[gpu->id].has_unlocked)
            list_append(asking->pool, &answer->unlocked, gpu);
    }
    list_sort(asking->pool, &answer->unlocked, usage_gpus_compare);
}

/* A range is shown up to now, or further if some host's clock is ahead. */
static void set_range(const struct asking *asking, struct usage_answer *answer)
{
    const struct usage_query *query = asking->query;
    bool has_since = query->since_epoch_ns != PROFILE_NULL;
    answer->start_epoch_ns =
        has_since
            ? higher(query->since_epoch_ns, lower(query->dropped_epoch_ns, asking->first_epoch_ns))
            : asking->first_epoch_ns;
    answer->end_epoch_ns = asking->last_epoch_ns;
    if (has_since || query->until_epoch_ns != PROFILE_NULL)
        answer->end_epoch_ns = higher(answer->end_epoch_ns, query->now_epoch_ns);
    if (query->until_epoch_ns != PROFILE_NULL)
        answer->end_epoch_ns = lower(answer->end_epoch_ns, query->until_epoch_ns);
}

static bool cut_steps(struct pool *pool, struct usage_answer *answer, struct usage_grouping *rows)
{
    int64_t length_ns = answer->end_epoch_ns - answer->start_epoch_ns;
    answer->step_ns =
        answer->query->step_ns ? answer->query->step_ns : calendar_step_for(length_ns);
    if (length_ns / answer->step_ns > USAGE_MOST_STEPS)
        return false;
    /* A step that does not divide the day is cut at midnight, as any may be by the clocks. */
    size_t room = 2 * (size_t)(length_ns / answer->step_ns + length_ns / DAY_NS) + 8;
    int64_t *edges = pool_array(pool, room + 1, sizeof *edges);
    edges[0] = answer->start_epoch_ns;
    for (rows->step_count = 0;
         edges[rows->step_count] < answer->end_epoch_ns && rows->step_count < room;
         rows->step_count++)
        edges[rows->step_count + 1] = calendar_next(edges[rows->step_count], answer->step_ns);
    edges[rows->step_count] = answer->end_epoch_ns;
    rows->edges_epoch_ns = edges;
    return true;
}

static int compare_keys(const struct usage_group *a, const struct usage_group *b)
{
    int order = compare_texts(a->user, b->user);
    order = order ? order : compare_texts(a->program, b->program);
    return order ? order : usage_gpus_compare(a->gpu, b->gpu);
}

static int by_time_then_held(const void *left, const void *right)
{
    const struct usage_line *a = left, *b = right;
    int order = compare_numbers(a->start_epoch_ns, b->start_epoch_ns);
    order = order ? order : larger_first(a->sum.held_ns, b->sum.held_ns);
    order = order ? order : larger_first(a->sum.busy_ns, b->sum.busy_ns);
    return order ? order : compare_keys(a->group, b->group);
}

static int by_time_then_gpu(const void *left, const void *right)
{
    const struct usage_line *a = left, *b = right;
    int order = compare_numbers(a->start_epoch_ns, b->start_epoch_ns);
    order = order ? order : usage_gpus_compare(a->group->gpu, b->group->gpu);
    return order ? order : by_time_then_held(a, b);
}

static void add_lines(struct asking *asking, struct usage_answer *answer,
                      const struct usage_grouping *rows)
{
    const struct usage_query *query = asking->query;
    static const struct usage_group everybody;
    const int64_t *edges = rows->edges_epoch_ns;
    bool is_by_time = usage_query_has(query, USAGE_TIME);
    size_t count = is_by_time && query->key_count == 1 ? rows->step_count : rows->rows.count;
    int64_t first_step_ns = is_by_time ? calendar_floor(edges[0], answer->step_ns) : edges[0];
    struct usage_line *lines = pool_array(asking->pool, count, sizeof *lines);
    bool has_all_steps = is_by_time && query->key_count == 1;
    for (size_t i = 0; has_all_steps && i < count; i++)
        lines[i] = (struct usage_line){&everybody, i ? edges[i] : first_step_ns, edges[i],
                                       .end_epoch_ns = edges[i + 1]};
    for (size_t i = 0; i < rows->rows.count; i++) {
        const struct usage_row *row = rows->rows.items[i];
        lines[has_all_steps ? row->step : i] = (struct usage_line){
            asking->groups.items[row->group], row->step ? edges[row->step] : first_step_ns,
            edges[row->step], edges[row->step + 1], .sum = row->sum};
    }
    for (size_t i = 0; i < count; i++)
        list_append(asking->pool, &answer->lines, &lines[i]);
    bool gpu_leads = query->keys[query->keys[0] == USAGE_TIME && query->key_count > 1] == USAGE_GPU;
    list_sort(asking->pool, &answer->lines, gpu_leads ? by_time_then_gpu : by_time_then_held);
}

struct usage_answer *usage_ask(struct pool *pool, const struct usage_query *query,
                               const struct list *pieces)
{
    struct asking asking = {pool, query, .first_epoch_ns = INT64_MAX};
    struct usage_answer *answer = pool_alloc(pool, sizeof *answer);
    *answer = (struct usage_answer){query, query->since_epoch_ns, query->until_epoch_ns,
                                    .step_ns = PROFILE_NULL};
    choose_pieces(&asking, pieces);
    if (!asking.pieces.count || !asking.groups.count)
        return answer;
    set_range(&asking, answer);
    list_gpus(&asking, answer);
    const int64_t range[] = {answer->start_epoch_ns, answer->end_epoch_ns};
    struct usage_grouping groupings[] = {
        {asking.places, asking.groups.count, asking.cells.count, range, .step_count = 1},
        {asking.total_places, 1, asking.gpus.all.count + 1, range, .step_count = 1},
    };
    if (usage_query_has(query, USAGE_TIME) && !cut_steps(pool, answer, &groupings[0]))
        return NULL;
    usage_sweep(pool, &asking.pieces, groupings, 2);
    add_lines(&asking, answer, &groupings[0]);
    answer->total = ((const struct usage_row *)groupings[1].rows.items[0])->sum;
    return answer;
}
