/* Whether two sides were measured alike. */
#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "base/path.h"
#include "command/gate/baseline/baseline.h"
#include "command/load/text_file.h"
#include "command/os/printf.h"

static int by_text(const void *a, const void *b)
{
    return strcasecmp(a, b);
}

/* The texts sorted, without duplicates, and joined. */
static const char *joined(struct pool *pool, struct list *texts, const char *between)
{
    list_sort(pool, texts, by_text);
    struct text all = {.pool = pool};
    for (size_t i = 0; i < texts->count; i++) {
        if (i > 0 && by_text(texts->items[i - 1], texts->items[i]) == 0)
            continue;
        text_add(&all, i > 0 ? between : "");
        text_add(&all, texts->items[i]);
    }
    return text_string(&all);
}

static void add_models(struct pool *pool, const struct profile *profile, struct list *texts)
{
    for (size_t i = 0; i < profile->cuda.devices.count; i++) {
        const struct profile_device *device = profile->cuda.devices.items[i];
        if (device->name && *device->name)
            list_append(pool, texts, text_tidied(pool, device->name));
    }
}

static void add_ranks(struct pool *pool, const struct profile *profile, struct list *texts)
{
    int64_t ranks = 0;
    for (size_t i = 0; i < profile->job.worlds.count; i++)
        ranks = profile_sum(ranks, ((struct profile_world *)profile->job.worlds.items[i])->size);
    for (size_t i = 0; i < profile->job.processes.count; i++) {
        const struct profile_process *process = profile->job.processes.items[i];
        ranks = process->world_size > ranks ? process->world_size : ranks;
    }
    list_append(pool, texts, pool_printf(pool, "%" PRId64, ranks > 1 ? ranks : 1));
}

/* Folders differ from one CI job to the next, and the order of the globs means nothing. */
static const char *base_names(struct pool *pool, const char *globs)
{
    struct list names = {0};
    char *rest = pool_text(pool, globs);
    for (const char *glob; (glob = strsep(&rest, ":"));)
        if (*glob)
            list_append(pool, &names, (void *)path_base_name(glob));
    return joined(pool, &names, ":");
}

static void add_options(struct pool *pool, const struct profile *profile, struct list *texts)
{
    for (size_t i = 0; i < profile->job.options.count; i++) {
        const struct profile_option *option = profile->job.options.items[i];
        bool is_paths = strcasestr(option->name, "LOCKS") || strcasestr(option->name, "LEDGER");
        const char *value = option->value ? option->value : "";
        if (is_paths)
            value = base_names(pool, value);
        list_append(pool, texts, pool_printf(pool, "%s=%s", option->name, value));
    }
}

static bool holds(const struct list *texts, const char *text)
{
    for (size_t i = 0; i < texts->count; i++)
        if (by_text(texts->items[i], text) == 0)
            return true;
    return false;
}

static const char *only_in(struct pool *pool, const struct list *texts, const struct list *others)
{
    enum { MOST = 64 };
    struct list own = {0};
    for (size_t i = 0; i < texts->count && i < MOST; i++)
        if (!holds(others, texts->items[i]))
            list_append(pool, &own, texts->items[i]);
    return own.count > 0 ? joined(pool, &own, ", ") : "none such";
}

struct list sides_mismatches(struct pool *pool, const struct side sides[SIDES])
{
    static const struct {
        const char *what;
        void (*add)(struct pool *pool, const struct profile *profile, struct list *texts);
    } aspects[] = {
        {"GPU model", add_models}, {"option set", add_options}, {"number of ranks", add_ranks}};

    struct list mismatches = {0};
    for (size_t i = 0; i < sizeof aspects / sizeof *aspects; i++) {
        struct list texts[SIDES] = {{0}, {0}};
        for (int side = OLD; side < SIDES; side++)
            for (size_t p = 0; p < sides[side].profiles.count; p++)
                aspects[i].add(pool, sides[side].profiles.items[p], &texts[side]);
        if (texts[OLD].count > 0 && texts[NEW].count > 0 &&
            by_text(joined(pool, &texts[OLD], ", "), joined(pool, &texts[NEW], ", ")) != 0)
            list_append(pool, &mismatches,
                        pool_printf(pool,
                                    "the baseline is from another %s: it has %s, against %s now",
                                    aspects[i].what, only_in(pool, &texts[OLD], &texts[NEW]),
                                    only_in(pool, &texts[NEW], &texts[OLD])));
    }
    return mismatches;
}
