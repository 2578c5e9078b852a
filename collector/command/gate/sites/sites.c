#include "command/gate/sites/sites.h"

#include <stdlib.h>

#include "base/numbers.h"
#include "base/path.h"
#include "command/os/printf.h"
#include "report/labels/name_sums.h"

#define AT(member) #member, offsetof(struct site_change, member)
static const struct field site_change_fields[] = {
    {AT(kind), FIELD_TEXT, .doc = "As in a profile's call_sites."},
    {AT(python), FIELD_OPTIONAL, .shape = &python_line_shape, .doc = "The new line, if any."},
    {AT(function), FIELD_TEXT, .nullable = true, .doc = "As in a profile's call_sites."},
    {AT(library), FIELD_TEXT, .nullable = true, .doc = "Likewise."},
    {AT(old), FIELD_COUNT, .nullable = true, .doc = "Calls; null for a rule."},
    {AT(new), FIELD_COUNT, .doc = "Calls."},
    {0},
};
#undef AT

const struct shape site_change_shape = {"site_change", sizeof(struct site_change),
                                        site_change_fields, NULL};

/* A profile with calls but no line at all is of an older release, or of GPUPROF_PYTHON=0. */
static bool lacks_lines(const struct list *sites)
{
    for (size_t i = 0; i < sites->count; i++)
        if (((const struct profile_call_site *)sites->items[i])->python)
            return false;
    return sites->count > 0;
}

/* Files go by their base name, since the two runs may come from different checkouts. */
static void file_by_function(struct name_sums *functions, const struct list *sites, bool is_new)
{
    struct pool *pool = functions->pool;
    for (size_t i = 0; i < sites->count; i++) {
        const struct profile_call_site *site = sites->items[i];
        const struct profile_python_line *line = site->python;
        if (!line || !line->file || site->count <= 0)
            continue;
        struct site_change *change = pool_alloc(pool, sizeof *change);
        *change = (struct site_change){
            site->kind,     line,         is_new ? 0 : site->count, is_new ? site->count : 0,
            site->function, site->library};
        const char *key = pool_printf(pool, "%s/%s/%s", site->kind, path_base_name(line->file),
                                      line->function ? line->function : "");
        name_sums_file(functions, key, 0, change);
    }
}

typedef bool site_test(const struct site_change *old, const struct site_change *new);

static bool has_same_count(const struct site_change *old, const struct site_change *new)
{
    return old->old == new->new;
}

static bool has_same_line(const struct site_change *old, const struct site_change *new)
{
    return old->python->line == new->python->line;
}

static bool is_unchanged(const struct site_change *old, const struct site_change *new)
{
    return has_same_count(old, new) && has_same_line(old, new);
}

/* Moves each old site's count to the first new one that it matches. */
static void pair_up(const struct list *changes, site_test *matches)
{
    for (size_t i = 0; i < changes->count; i++) {
        struct site_change *old = changes->items[i];
        for (size_t k = i + 1; k < changes->count && old->old > 0 && old->new == 0; k++) {
            struct site_change *new = changes->items[k];
            if (new->new > 0 && new->old == 0 && matches(old, new)) {
                new->old = old->old;
                old->old = 0;
            }
        }
    }
}

static int largest_change_first(const void *a, const void *b)
{
    const struct site_change *left = a, *right = b;
    return larger_first(llabs(left->new - left->old), llabs(right->new - right->old));
}

struct list sites_between(struct pool *pool, const struct profile *old, const struct profile *new)
{
    const struct list *before = &old->annotations.call_sites, *after = &new->annotations.call_sites;
    struct list changed = {0};
    if (lacks_lines(before) || lacks_lines(after))
        return changed;
    struct name_sums functions = {.pool = pool};
    file_by_function(&functions, before, false);
    file_by_function(&functions, after, true);
    for (size_t i = 0; i < functions.entries.count; i++) {
        const struct list *changes = &((const struct name_sum *)functions.entries.items[i])->items;
        pair_up(changes, is_unchanged);
        pair_up(changes, has_same_count);
        pair_up(changes, has_same_line);
        for (size_t k = 0; k < changes->count; k++) {
            struct site_change *change = changes->items[k];
            if (change->old != change->new)
                list_append(pool, &changed, change);
        }
    }
    list_sort(pool, &changed, largest_change_first);
    return changed;
}
