/* What a region's name says about its part in the program. Pure. */
#ifndef BASE_REGION_ROLES_H
#define BASE_REGION_ROLES_H

#include <stdbool.h>
#include <stdint.h>

/* Bits, so that a set of roles is a mask. */
enum region_role {
    REGION_IS_STEP = 1, /* "step #", "train_step", "req-x7Kq9Z", "GET /cart" */
    REGION_IS_TEST = 2, /* the pytest plugin's */
    REGION_IS_OTHER = 4,
};

enum region_role region_role_of(const char *name);

/* Whether an outermost region of that name is a test: "TestAdd", or a node id such as "a.py::b". */
bool region_names_a_test(const char *name);

/* The pytest plugin's one region for the set-up and teardown of all tests. */
bool region_names_fixtures(const char *name);

/* Equal for names that differ only in numbers, ids and punctuation: "job-7f3a" and "job-09c1". */
uint32_t region_likeness_of(const char *name);

#endif
