/* Which test a region or a line belongs to: a line in a test's own function is that test's. */
#ifndef COMMAND_GATE_VERDICT_TEST_OWNERS_H
#define COMMAND_GATE_VERDICT_TEST_OWNERS_H

#include "command/gate/side.h"
#include "command/gate/sites/sites.h"

/* A function that one test runs, or several with different parameters. */
struct test_owner {
    bool has_new_tests; /* that the baseline lacks */
};

struct test_owners {
    struct pool *pool;
    struct index by_key;
    bool tests_came;
};

struct test_owners test_owners_of(struct pool *pool, const struct side sides[SIDES]);

/* The outermost name in a region's path. A node id has slashes of its own. */
const char *test_of_region(struct pool *pool, const char *region);

/* These return NULL for what is no test's. `region` is a path, with "/" between its parts. */
const struct test_owner *owner_of_region(const struct test_owners *owners, const char *region);
const struct test_owner *owner_of_site(const struct test_owners *owners,
                                       const struct site_change *site);

#endif
