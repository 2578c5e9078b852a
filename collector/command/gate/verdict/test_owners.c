#include "command/gate/verdict/test_owners.h"

#include <string.h>
#include <strings.h>

#include "base/hash.h"

static uint64_t owner_key(const char *file, size_t file_length, const char *function, size_t length)
{
    return hash_bytes(hash_number(hash_bytes(1, file, file_length), file_length), function, length);
}

/* Of "tests/a.py::Class::test_b[1]/inner", or of "test_b/inner"; else 0. */
static uint64_t key_of_region(const char *region)
{
    const char *mark = strstr(region, ".py::");
    if (!mark)
        return strncasecmp(region, "test", 4) == 0 ? owner_key("", 0, region, strcspn(region, "[/"))
                                                   : 0;
    const char *file_end = mark + strlen(".py");
    const char *end = file_end + strcspn(file_end, "[/@"), *function = end;
    while (function[-1] != ':')
        function--;
    return owner_key(region, (size_t)(file_end - region), function, (size_t)(end - function));
}

static void add_test(struct test_owners *owners, struct index *names, const char *name, int side)
{
    uint64_t key = key_of_region(name);
    if (!key || index_find(names, hash_text(0, name), NULL, NULL))
        return;
    struct test_owner *owner = index_find(&owners->by_key, key, NULL, NULL);
    if (!owner) {
        owner = pool_alloc(owners->pool, sizeof *owner);
        index_add(owners->pool, &owners->by_key, key, owner);
    }
    index_add(owners->pool, names, hash_text(0, name), owner);
    owner->has_new_tests |= side == NEW;
    owners->tests_came |= side == NEW;
}

struct test_owners test_owners_of(struct pool *pool, const struct side sides[SIDES])
{
    struct test_owners owners = {.pool = pool};
    struct index names = {0};
    for (int side = OLD; side < SIDES; side++)
        for (size_t i = 0; i < sides[side].runs.count; i++) {
            const struct profile_run *run = sides[side].runs.items[i];
            for (size_t k = 0; k < run->annotations.regions.count; k++) {
                const struct profile_region *region = run->annotations.regions.items[k];
                if (region->path.count == 1)
                    add_test(&owners, &names, region->path.items[0], side);
            }
        }
    return owners;
}

const char *test_of_region(struct pool *pool, const char *region)
{
    const char *mark = strstr(region, ".py::"), *end = mark ? mark : region;
    for (long depth = 0; *end && (*end != '/' || depth > 0); end++)
        depth += (*end == '[') - (*end == ']');
    return pool_text_bytes(pool, region, (size_t)(end - region));
}

const struct test_owner *owner_of_region(const struct test_owners *owners, const char *region)
{
    return region ? index_find(&owners->by_key, key_of_region(region), NULL, NULL) : NULL;
}

const struct test_owner *owner_of_site(const struct test_owners *owners,
                                       const struct site_change *site)
{
    enum { MAX_PATH_BYTES = 4096 };
    const char *function = site->python ? site->python->function : site->function;
    if (!function)
        return NULL;
    size_t length = strcspn(function, "(");
    /* A node id has the end of the file's path. */
    const char *file = site->python && site->python->file ? site->python->file : "";
    for (file = strlen(file) < MAX_PATH_BYTES ? file : "";; file += *file == '/') {
        const struct test_owner *owner = index_find(
            &owners->by_key, owner_key(file, strlen(file), function, length), NULL, NULL);
        if (owner || !*file)
            return owner;
        file += strcspn(file, "/");
    }
}
