/* What the sampler saw in each region. */
#include "report/text/sections/regions.h"

static bool was_sampled(const struct profile_region *region)
{
    return region->sampled && region->sampled->thread_ns > 0;
}

static void add_sampled(struct table *table, const struct profile_sampled *sampled)
{
    static const char *const states[] = {"host", "launch", "copy", "sync", "lock wait"};
    const int64_t times[] = {sampled->host_ns, sampled->launch_ns, sampled->copy_ns,
                             sampled->sync_ns, sampled->lock_wait_ns};
    size_t most = 0;
    for (size_t i = 1; i < sizeof times / sizeof *times; i++)
        most = times[i] > times[most] ? i : most;
    struct pool *pool = table->pool;
    table_count(table, sampled->samples);
    table_ns(table, sampled->per_run_ns);
    table_percent(table, sampled->share);
    table_value(table, format_real(pool, sampled->active_threads, 1),
                1e3 * sampled->active_threads);
    double share = share_of(times[most], sampled->self_ns);
    table_text(table, share >= 0 ? format_strings(pool, "%s %s%%", states[most],
                                                  format_real(pool, 100 * share, 0))
                                 : "");
    for (size_t i = 0; i < sizeof times / sizeof *times; i++)
        table_ns(table, times[i]);
}

void describe_sampler(struct document *document, const struct list *shown)
{
    static const struct column columns[] = {
        {"region", .cut = CUT_MIDDLE, .least = 14},
        {.title = "samples"},
        {.title = "per run"},
        {.title = "share"},
        {"threads", .optional = 1},
        {"mostly", .left = true},
        {"host", .optional = 2, .if_used = true},
        {"launch", .optional = 2, .if_used = true},
        {"copy", .optional = 2, .if_used = true},
        {"sync", .optional = 2, .if_used = true},
        {"lock wait", .optional = 2, .if_used = true},
        {0},
    };
    const struct profile_sampler *sampler = document->profile->annotations.sampler;
    const char *subtitle = format_strings(document->pool, "estimates, at %s Hz",
                                          format_count(document->pool, sampler->hz));
    struct section *section = section_add(document, "sampler", "Sampler", subtitle, columns);
    section->keeps_order = true;
    section->weight = WEIGHT_KEY;
    for (size_t i = 0; i < shown->count; i++) {
        const struct profile_region *region = shown->items[i];
        if (!was_sampled(region))
            continue;
        add_region_name(document, section->table, region, false);
        add_sampled(section->table, region->sampled);
    }
    add_other_regions(document, section->table, was_sampled);
    if (sampler->outside_regions.samples > 0) {
        table_text(section->table, "outside regions")->tone = TONE_FAINT;
        add_sampled(section->table, &sampler->outside_regions);
    }
    section_note(section, "Per run and share are a region's own time, in its outermost region.");
}
