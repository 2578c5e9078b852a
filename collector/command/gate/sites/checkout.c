#include "command/gate/sites/checkout.h"

#include "base/hash.h"
#include "base/numbers.h"

struct checkout {
    struct profile *profile;
    int64_t calls;
    struct index lines;
};

/* 0 for a site with no line. */
static uint64_t line_key(const struct profile_call_site *site)
{
    const struct profile_python_line *line = site->python;
    return line && line->file ? hash_text(hash_number(1, (uint64_t)line->line), line->file) : 0;
}

static struct checkout *checkout_of(struct pool *pool, struct profile *profile)
{
    struct checkout *checkout = pool_alloc(pool, sizeof *checkout);
    checkout->profile = profile;
    const struct list *sites = &profile->annotations.call_sites;
    for (size_t i = 0; i < sites->count; i++) {
        struct profile_call_site *site = sites->items[i];
        checkout->calls = profile_sum(checkout->calls, site->count);
        if (line_key(site) && !index_find(&checkout->lines, line_key(site), NULL, NULL))
            index_add(pool, &checkout->lines, line_key(site), site);
    }
    return checkout;
}

static bool has_line_not_in(const struct checkout *one, const struct checkout *other)
{
    const struct list *sites = &one->profile->annotations.call_sites;
    for (size_t i = 0; i < sites->count; i++) {
        uint64_t key = line_key(sites->items[i]);
        if (key && !index_find(&other->lines, key, NULL, NULL))
            return true;
    }
    return false;
}

static int busiest_first(const void *a, const void *b)
{
    return larger_first(((const struct checkout *)a)->calls, ((const struct checkout *)b)->calls);
}

struct side side_of_one_checkout(struct pool *pool, const struct side *side)
{
    if (side->profiles.count < 2)
        return *side;
    struct list all = {0};
    for (size_t i = 0; i < side->profiles.count; i++)
        list_append(pool, &all, checkout_of(pool, side->profiles.items[i]));
    list_sort(pool, &all, busiest_first);
    const struct checkout *typical = all.items[(all.count - 1) / 2];
    struct side alike = {0};
    for (size_t i = 0; i < all.count; i++) {
        const struct checkout *other = all.items[i];
        /* Chance may add a line or leave one out. A move does both. */
        if (!has_line_not_in(other, typical) || !has_line_not_in(typical, other))
            side_add(pool, &alike, other->profile);
    }
    return alike;
}
