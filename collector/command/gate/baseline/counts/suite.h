/* The tests of both sides, and how their arrangement differs. */
#ifndef COMMAND_GATE_BASELINE_COUNTS_SUITE_H
#define COMMAND_GATE_BASELINE_COUNTS_SUITE_H

#include "command/gate/baseline/counts/aside.h"

enum member_kind { TEST_STAYED, TEST_CAME, TEST_WENT, FIXTURES };

/* A test, or the fixtures of all tests. */
struct member {
    const struct subject *subject;
    enum member_kind kind;
    const struct profile_region **rows[SIDES]; /* for each run; NULL where it has none */
    bool is_displaced;                         /* the tests before it are not always the same */
    bool took_a_site; /* it makes the calls of a site that only another used to reach */
    bool took_work;   /* any work of its is explained by what others lost */
    bool traded_work; /* or it lost work that others gained */
};

struct suite {
    struct pool *pool;
    const struct side *sides;
    const struct subject *job;
    struct aside *aside;
    struct list members; /* empty if the two sides have no test in common */
    struct index by_name;
    bool tests_came;
    bool tests_went;
    bool order_changed; /* some test is displaced */
    bool is_spread;     /* over processes, each of which does first-use work of its own */
};

/* The job is the first of `subjects`. */
struct suite suite_read(struct aside *aside, const struct side sides[SIDES],
                        const struct list *subjects);

/* The member whose region has that name, or NULL. */
struct member *suite_member(const struct suite *suite, const char *name);

static inline bool suite_is_rearranged(const struct suite *suite)
{
    return suite->tests_came || suite->tests_went || suite->order_changed;
}

bool subject_is_test(const struct subject *subject);

/* Zeroes, one for each run. */
void suite_new_runs(const struct suite *suite, struct sample runs[SIDES]);

/* What `read` gives for the member's row in each run, or 0 where there is none. */
struct spread member_spread(const struct suite *suite, const struct member *member,
                            double (*read)(const struct profile_region *row, const char *name),
                            const char *name);

/* One of the program's counters, or 0. */
double row_counter(const struct profile_region *row, const char *name);

/* Whether a test has that counter on that side. */
bool suite_has_counter(const struct suite *suite, int side, const char *name);

#endif
