#include "command/load/renumber.h"

#include <string.h>

#include "base/numbers.h"

struct placed {
    int64_t process;
    void *item;
};

static bool has_keys(const struct shape *shape)
{
    const struct field *field = shape->fields;
    while (field->key && field->merge != MERGE_KEY)
        field++;
    return field->key != NULL;
}

static void index_members(const struct shape *shape, void *item, void *pool)
{
    for (const struct field *field = shape->fields; field->key; field++)
        if ((field->kind == FIELD_LIST || field->kind == FIELD_DICT) &&
            ((struct list *)field_in(field, item))->count > 0 && has_keys(field->shape))
            shape_index(pool, field_in(field, item), field->shape);
}

void index_lists(struct profile *profile)
{
    shape_walk(&profile_shape, profile, index_members, profile->pool);
}

static void replace_ids(const struct shape *shape, void *item, void *heirs)
{
    for (const struct field *field = shape->fields; field->key && shape != &process_shape;
         field++) {
        int64_t *id = field_in(field, item);
        if (field->kind == FIELD_PROCESS && *id != PROFILE_NULL)
            *id = ((struct profile_process *const *)heirs)[*id]->id;
    }
}

void renumber_processes(struct profile *profile, struct list rows, void *const *heirs)
{
    for (size_t i = 0; i < rows.count; i++)
        ((struct profile_process *)rows.items[i])->id = (int64_t)i;
    profile->job.processes = (struct list){0};
    shape_walk(&profile_shape, profile, replace_ids, (void *)heirs);
    /* Ids are among the keys of some lists. */
    index_lists(profile);
    profile->job.processes = rows;
}

static int by_rank_and_start(const void *left, const void *right)
{
    const struct profile_process *a = left, *b = right;
    int order = compare_numbers(a->rank, b->rank);
    order = order ? order : strverscmp(a->host, b->host);
    order = order ? order : compare_texts(a->boot_id, b->boot_id);
    return order ? order : compare_numbers(a->start_ns, b->start_ns);
}

static int by_process(const void *left, const void *right)
{
    const struct placed *a = left, *b = right;
    return compare_numbers(a->process, b->process);
}

static void sort_by_process(struct pool *pool, struct list *list, const struct shape *shape)
{
    const struct field *id = shape->fields;
    while (id->key && id->kind != FIELD_PROCESS)
        id++;
    if (!id->key)
        return;
    struct placed *places = pool_array(pool, list->count, sizeof *places);
    for (size_t i = 0; i < list->count; i++) {
        places[i] = (struct placed){*(int64_t *)field_in(id, list->items[i]), list->items[i]};
        list->items[i] = &places[i];
    }
    list_sort(pool, list, by_process);
    for (size_t i = 0; i < list->count; i++)
        list->items[i] = ((struct placed *)list->items[i])->item;
}

static void sort_members(const struct shape *shape, void *item, void *pool)
{
    for (const struct field *field = shape->fields; field->key; field++)
        if (field->kind == FIELD_LIST && ((struct list *)field_in(field, item))->count > 1)
            sort_by_process(pool, field_in(field, item), field->shape);
}

static const struct profile_device_user *first_user(const struct profile_device *device)
{
    return device->users.count ? device->users.items[0] : NULL;
}

static int by_first_user(const void *left, const void *right)
{
    const struct profile_device_user *a = first_user(left), *b = first_user(right);
    return compare_numbers(a ? a->process : INT64_MAX, b ? b->process : INT64_MAX);
}

void order_processes(struct profile *profile)
{
    struct pool *pool = profile->pool;
    struct list old = profile->job.processes, rows = {0};
    for (size_t i = 0; i < old.count; i++)
        list_append(pool, &rows, old.items[i]);
    list_sort(pool, &rows, by_rank_and_start);
    renumber_processes(profile, rows, old.items);
    shape_walk(&profile_shape, profile, sort_members, pool);

    struct list *devices = &profile->cuda.devices;
    list_sort(pool, devices, by_first_user);
    for (size_t i = 0; i < devices->count; i++) {
        struct profile_device *device = devices->items[i];
        if (first_user(device))
            device->ordinal = first_user(device)->ordinal;
    }
}

void join_waits(struct profile *profile)
{
    struct list waits = profile->sharing.waits;
    profile->sharing.waits = (struct list){0};
    for (size_t i = 0; i < waits.count; i++)
        if (((const struct profile_wait *)waits.items[i])->total_ns != 0)
            shape_add(profile->pool, &profile->sharing.waits, &wait_shape, waits.items[i]);
}
