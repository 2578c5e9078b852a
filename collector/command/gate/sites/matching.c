#include "command/gate/sites/matching.h"

#include <string.h>

#include "base/hash.h"
#include "command/gate/sites/align.h"

enum { MAX_FOLDERS_COMPARED = 32 };

/* What has one key, on each side. */
struct side_lists {
    struct list of[SIDES];
};

struct grouping {
    struct pool *pool;
    struct list groups; /* of struct side_lists */
    struct index by_key;
};

static void group_under(struct grouping *grouping, uint64_t key, int side, void *item)
{
    struct side_lists *group = index_find(&grouping->by_key, key, NULL, NULL);
    if (!group) {
        group = pool_alloc(grouping->pool, sizeof *group);
        index_add(grouping->pool, &grouping->by_key, key, group);
        list_append(grouping->pool, &grouping->groups, group);
    }
    list_append(grouping->pool, &group->of[side], item);
}

/* The base name and so many folders before it. */
static const char *end_of_path(const char *path, int folders)
{
    for (const char *at = path + strlen(path); at > path; at--)
        if (at[-1] == '/' && folders-- == 0)
            return at;
    return path;
}

static void pair_files(const struct list firsts[SIDES], int folders, uint64_t *last_id)
{
    struct pool scratch = {0};
    struct grouping ends = {.pool = &scratch};
    for (int side = OLD; side < SIDES; side++)
        for (size_t i = 0; i < firsts[side].count; i++) {
            struct spot *spot = firsts[side].items[i];
            if (!spot->file_id)
                group_under(&ends, hash_text(0, end_of_path(spot->file, folders)), side, spot);
        }
    for (size_t i = 0; i < ends.groups.count; i++) {
        const struct list *files = ((struct side_lists *)ends.groups.items[i])->of;
        if (files[OLD].count == 1 && files[NEW].count == 1)
            ((struct spot *)files[OLD].items[0])->file_id =
                ((struct spot *)files[NEW].items[0])->file_id = ++*last_id;
    }
    pool_free(&scratch);
}

/*
 * The two sides may come from different checkouts, so files pair by the ends of their paths, the
 * longest first. A file's first spot stands for it until then.
 */
static void identify_files(struct pool *pool, const struct list spots[SIDES])
{
    struct list firsts[SIDES] = {0};
    uint64_t last_id = 0;
    for (int side = OLD; side < SIDES; side++)
        for (size_t i = 0; i < spots[side].count; i++) {
            struct spot *spot = spots[side].items[i];
            if (!spot->above)
                list_append(pool, &firsts[side], spot);
        }
    for (int folders = MAX_FOLDERS_COMPARED; folders >= 0; folders--)
        pair_files(firsts, folders, &last_id);
    for (int side = OLD; side < SIDES; side++)
        for (size_t i = 0; i < spots[side].count; i++) {
            struct spot *spot = spots[side].items[i];
            if (!spot->file_id)
                spot->file_id = spot->above ? spot->above->file_id : ++last_id;
        }
}

enum spot_trait {
    SAME_FILE = 1,
    SAME_FUNCTION = 2,
    SAME_TEXT = 4,
    SAME_NEIGHBOURS = 8,
    SAME_CALLS = 16,
    ORPHANS_ONLY = 32,
    EDITED = 64,
};

/* The surest first. Each round aligns those of the remaining spots that share its traits. */
static const unsigned rounds[] = {
    SAME_FILE | SAME_FUNCTION,
    /* Lines that changed places within their function. */
    SAME_FILE | SAME_FUNCTION | SAME_TEXT | SAME_NEIGHBOURS,
    SAME_FILE | SAME_FUNCTION | SAME_TEXT,
    /* A function that went to another file, or was renamed. */
    ORPHANS_ONLY | SAME_FUNCTION,
    ORPHANS_ONLY | SAME_FILE,
    /* Lines that went to another function. */
    SAME_TEXT | SAME_NEIGHBOURS,
    SAME_TEXT | SAME_CALLS,
    EDITED | SAME_FILE | SAME_FUNCTION,
    EDITED | ORPHANS_ONLY | SAME_FUNCTION,
    EDITED | ORPHANS_ONLY | SAME_FILE,
    EDITED | ORPHANS_ONLY,
    EDITED | ORPHANS_ONLY | SAME_CALLS,
};

static uint64_t key_of_spot(const struct spot *spot, unsigned traits)
{
    uint64_t calls = 0;
    for (size_t i = 0; i < spot->calls.count && traits & SAME_CALLS; i++) {
        const struct spot_calls *each = spot->calls.items[i];
        calls += each->usual > 0 ? hash_text((uint64_t)each->usual, each->site->kind) : 0;
    }
    uint64_t key = hash_number(hash_number(1, spot->python != NULL), calls);
    key = hash_number(key, traits & SAME_FILE ? spot->file_id : 0);
    key = hash_text(key, traits & SAME_FUNCTION ? spot->function : "");
    key = hash_number(key, traits & SAME_TEXT ? spot->print.text : 0);
    return hash_number(
        key, traits & SAME_NEIGHBOURS ? (uint64_t)spot->print.above << 16 | spot->print.below : 0);
}

static bool takes_part(const struct spot *spot, unsigned traits)
{
    return !spot->partner && (spot->is_orphan || !(traits & ORPHANS_ONLY)) &&
           (spot->print.text || !(traits & SAME_TEXT));
}

static bool has_calls(const struct list *spots)
{
    for (size_t i = 0; i < spots->count; i++)
        if (((const struct spot *)spots->items[i])->calls.count > 0)
            return true;
    return false;
}

static void play_round(struct pool *pool, const struct list spots[SIDES], unsigned traits)
{
    struct pool scratch = {0};
    struct grouping grouping = {.pool = &scratch};
    for (int side = OLD; side < SIDES; side++)
        for (size_t i = 0; i < spots[side].count; i++)
            if (takes_part(spots[side].items[i], traits))
                group_under(&grouping, key_of_spot(spots[side].items[i], traits), side,
                            spots[side].items[i]);
    /* Functions of one name in two files, such as two of `forward`, need not be related. */
    struct pairing_terms terms = {traits & EDITED, traits & ORPHANS_ONLY};
    for (size_t i = 0; i < grouping.groups.count; i++) {
        const struct list *group = ((struct side_lists *)grouping.groups.items[i])->of;
        for (int side = OLD; side < SIDES && traits == rounds[0]; side++) {
            bool is_alone = !has_calls(&group[!side]);
            for (size_t k = 0; k < group[side].count; k++)
                ((struct spot *)group[side].items[k])->is_orphan = is_alone;
        }
        spots_align(pool, group, terms);
    }
    pool_free(&scratch);
}

void spots_match(struct pool *pool, const struct list spots[SIDES])
{
    identify_files(pool, spots);
    for (size_t i = 0; i < sizeof rounds / sizeof *rounds; i++)
        play_round(pool, spots, rounds[i]);
}
