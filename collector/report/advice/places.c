#include "report/advice/places.h"

#include <string.h>

#include "report/labels/python.h"

bool is_same_line(const struct profile_python_line *a, const struct profile_python_line *b)
{
    return a && b && a->line == b->line && compare_texts(a->file, b->file) == 0;
}

bool line_loads_weights(const struct review *review, const struct profile_python_line *line)
{
    const struct list *sites = &review->profile->annotations.call_sites;
    int64_t copied_bytes = 0, reserved_bytes = 0, blocks = 0;
    for (size_t i = 0; line && i < sites->count; i++) {
        const struct profile_call_site *site = sites->items[i];
        if (!is_same_line(site->python, line))
            continue;
        if (strcmp(site->kind, "pageable_copy") == 0)
            copied_bytes = profile_sum(copied_bytes, site->bytes);
        if (strcmp(site->kind, "alloc") != 0 || site->frees > site->count / 2)
            continue;
        reserved_bytes = profile_sum(reserved_bytes, site->bytes);
        blocks = profile_sum(blocks, site->count);
    }
    /* A cache's first block for a line may hold all the batches of a short run. */
    return blocks > 2 && reserved_bytes > copied_bytes / 2 && copied_bytes > reserved_bytes / 2;
}

struct profile_call_site sites_that_load(const struct review *review, const char *kind)
{
    const struct list *sites = &review->profile->annotations.call_sites;
    struct profile_call_site sum = {0};
    for (size_t i = 0; i < sites->count; i++) {
        const struct profile_call_site *site = sites->items[i];
        if (strcmp(site->kind, kind) != 0 || !line_loads_weights(review, site->python))
            continue;
        sum.count = profile_sum(sum.count, site->count);
        sum.bytes = profile_sum(sum.bytes, site->bytes);
        sum.total_ns = profile_sum(sum.total_ns, site->total_ns);
    }
    return sum;
}

static bool line_copies(const struct list *sites, const struct profile_python_line *line)
{
    for (size_t i = 0; line && i < sites->count; i++) {
        const struct profile_call_site *site = sites->items[i];
        if (is_same_line(site->python, line) && strcmp(site->kind, "pageable_copy") == 0)
            return true;
    }
    return false;
}

int64_t syncs_after_copies_ns(const struct review *review)
{
    const struct list *sites = &review->profile->annotations.call_sites;
    int64_t ns = 0;
    for (size_t i = 0; i < sites->count; i++) {
        const struct profile_call_site *site = sites->items[i];
        if (strcmp(site->kind, "sync") == 0 && line_copies(sites, site->python) &&
            !line_loads_weights(review, site->python))
            ns = profile_sum(ns, site->total_ns);
    }
    return ns;
}

static const char *native_caller(struct pool *pool, const struct profile_call_site *site)
{
    if (!site->function)
        return "";
    bool names_library = site->library && !strstr(site->function, site->library);
    return format_strings(pool, " The costliest caller is %s%s%s.",
                          function_label(pool, site->function), names_library ? " in " : "",
                          names_library ? site->library : "");
}

/* The time of a sync or a copy may be that of the kernels before it, and says little of its harm.
 */
static int64_t weight_of(const struct profile_call_site *site)
{
    if (strcmp(site->kind, "pageable_copy") == 0)
        return site->bytes;
    return strcmp(site->kind, "sync") == 0 ? site->count : site->total_ns;
}

static const char *line_and_share(struct pool *pool, const struct profile_call_site *site)
{
    const char *share = format_ns(pool, site->total_ns);
    if (strcmp(site->kind, "sync") == 0)
        share = format_counted(pool, site->count, "time", "times");
    else if (strcmp(site->kind, "pageable_copy") == 0)
        share = format_bytes(pool, site->bytes);
    return format_strings(pool, "%s (%s)", python_line_phrase(pool, site->python), share);
}

const char *callers_sentence(const struct review *review, const char *kind)
{
    struct pool *pool = review->pool;
    const struct list *sites = &review->profile->annotations.call_sites;
    const struct profile_call_site *slowest = NULL, *first = NULL, *second = NULL;
    for (size_t i = 0; i < sites->count; i++) {
        const struct profile_call_site *site = sites->items[i];
        if (strcmp(site->kind, kind) != 0 || line_loads_weights(review, site->python))
            continue;
        slowest = slowest ? slowest : site;
        if (site->python && (!first || weight_of(site) > weight_of(first))) {
            second = first;
            first = site;
        } else if (site->python && (!second || weight_of(site) > weight_of(second))) {
            second = site;
        }
    }
    /* A few calls from Python do not speak for many from a thread that has no line. */
    if (!first || (!slowest->python && first->count < slowest->count / 4))
        return slowest ? native_caller(pool, slowest) : "";
    const char *start = strcmp(kind, "lock_wait") == 0 ? "The wait was" : "The calls are";
    if (!second)
        return format_strings(pool, " %s at %s.", start, line_and_share(pool, first));
    if (weight_of(second) < weight_of(first) / 4)
        return format_strings(pool, " %s mostly at %s.", start, line_and_share(pool, first));
    return format_strings(pool, " %s mostly at %s and %s.", start, line_and_share(pool, first),
                          line_and_share(pool, second));
}

static const char *between_lines(struct pool *pool, const struct profile_python_line *from,
                                 const struct profile_python_line *to)
{
    if (from && to && !is_same_line(from, to))
        return format_strings(pool, " The gaps begin after %s and end at %s.",
                              python_line_label(pool, from), python_line_phrase(pool, to));
    const char *how = from && to ? "begin and end at" : to ? "end at" : "begin after";
    return format_strings(pool, " The gaps %s %s.", how, python_line_phrase(pool, to ? to : from));
}

const char *gap_ends_sentence(struct pool *pool, const struct profile_gap *gap)
{
    if (gap->from.python || gap->to.python)
        return between_lines(pool, gap->from.python, gap->to.python);
    const char *from = gap->from.function, *to = gap->to.function;
    if (from && to && compare_texts(from, to) != 0)
        return format_strings(pool, " The gaps lie between calls from %s and %s.",
                              function_label(pool, from), function_label(pool, to));
    if (!from && !to)
        return "";
    return format_strings(pool, " The gaps %s a call from %s.", to ? "end with" : "follow",
                          function_label(pool, to ? to : from));
}
