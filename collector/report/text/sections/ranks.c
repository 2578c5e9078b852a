/* The ranks of each launched job, grouped by their state. */
#include <string.h>

#include "report/labels/python.h"
#include "report/text/sections/sections.h"

static const char *launch_range(struct pool *pool, const struct profile_rank_group *group)
{
    const char *least = format_count(pool, group->min_launches);
    if (group->min_launches == group->max_launches)
        return least;
    return format_strings(pool, "%s to %s", least, format_count(pool, group->max_launches));
}

static const char *group_doing(struct pool *pool, const struct profile_rank_group *group)
{
    if (!group->python)
        return group->doing;
    return format_strings(pool, "%s at %s", group->doing, python_line_label(pool, group->python));
}

static const char *group_state(struct pool *pool, const struct profile_rank_group *group)
{
    const char *queued =
        group->collectives ? format_strings(pool, ", with %s queued", group->collectives) : "";
    return format_strings(pool, "%s%s%s%s, after %s launches", group_doing(pool, group),
                          group->region ? " in region " : "", group->region ? group->region : "",
                          queued, launch_range(pool, group));
}

static void alert_odd_rank(struct document *document, const struct profile_world *world)
{
    struct pool *pool = document->pool;
    const struct profile_rank_group *odd = NULL, *most = world->groups.items[0];
    size_t odd_groups = 0;
    for (size_t i = 0; i < world->groups.count; i++)
        if (((const struct profile_rank_group *)world->groups.items[i])->odd && ++odd_groups)
            odd = world->groups.items[i];
    const char *state =
        odd_groups == 1 ? format_strings(pool, " (%s)", group_state(pool, odd)) : "";
    document_alert(document, TONE_BAD, "Odd one out",
                   format_strings(pool, "%s%s, against %s (%s).", world->odd_label, state,
                                  most->label, group_state(pool, most)));
}

static int odd_first(const void *left, const void *right)
{
    const struct profile_rank_group *a = left, *b = right;
    return b->odd - a->odd;
}

/* The largest group, the odd ones, then the rest. */
static struct list telling_groups(struct pool *pool, const struct profile_world *world)
{
    struct list groups = sorted_copy(pool, &world->groups, odd_first);
    size_t usual = 0;
    while (groups.items[usual] != world->groups.items[0])
        usual++;
    memmove(groups.items + 1, groups.items, usual * sizeof *groups.items);
    groups.items[0] = world->groups.items[0];
    return groups;
}

static void add_other_groups(struct table *table, const struct list *groups, size_t from)
{
    int64_t ranks = 0, odd = 0;
    for (size_t i = from; i < groups->count; i++) {
        const struct profile_rank_group *group = groups->items[i];
        ranks = profile_sum(ranks, group->count);
        odd = profile_sum(odd, group->odd ? group->count : 0);
    }
    struct pool *pool = table->pool;
    table_start_rest(table, groups->count - from, "groups");
    table_text(table, format_strings(pool, "%s ranks, %s odd", format_count(pool, ranks),
                                     odd ? format_count(pool, odd) : "none"));
    table_end_row(table, TONE_FAINT);
}

static void describe_world(struct document *document, const struct profile_world *world)
{
    static const struct column columns[] = {
        {"ranks", .cut = CUT_END},
        {"state", .wraps = true},
        {"region", .cut = CUT_START, .if_used = true},
        {"queued", .cut = CUT_START, .if_used = true},
        {.title = "launches"},
        {0},
    };
    struct pool *pool = document->pool;
    if (world->missing_label)
        document_alert(document, TONE_WARNING, "Missing",
                       format_strings(pool, "no record of %s, out of %s.", world->missing_label,
                                      format_count(pool, world->size)));
    if (world->groups.count < 2)
        return;
    if (world->odd_label)
        alert_odd_rank(document, world);
    struct section *section = section_add(document, "ranks", "Ranks", world->launcher_job, columns);
    if (world->odd_label || job_has_failed(document->profile))
        section->weight = WEIGHT_VITAL;
    struct table *table = section->table;
    struct list groups = telling_groups(pool, world);
    size_t shown = rows_shown(document, groups.count, 12);
    for (size_t i = 0; i < shown; i++) {
        const struct profile_rank_group *group = groups.items[i];
        table_text(table, format_strings(pool, "%s%s", group->label, group->odd ? " (odd)" : ""));
        table_text(table, group_doing(pool, group));
        table_text(table, group->region ? group->region : "");
        table_text(table, group->collectives ? group->collectives : "");
        table_value(table, launch_range(pool, group), (double)group->max_launches);
        table_end_row(table, group->odd ? TONE_BAD : TONE_PLAIN);
    }
    if (shown < groups.count)
        add_other_groups(table, &groups, shown);
}

void describe_ranks(struct document *document)
{
    const struct list *worlds = &document->profile->job.worlds;
    for (size_t i = 0; i < worlds->count; i++)
        describe_world(document, worlds->items[i]);
}
