#include <criterion/criterion.h>

#include "report/labels/demangle.h"

Test(demangle, outlines_a_name)
{
    static const char *const cases[][2] = {
        {"_Z4gemmIfEvPT_", "gemm<...>(...)"},
        {"_Z3addPfi", "add(...)"},
        {"_ZL5scalePf", "scale(...)"},
        {"_ZN2at6native12_GLOBAL__N_14fillEPf", "at::native::(anonymous namespace)::fill(...)"},
    };
    struct pool pool = {0};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        cr_expect_str_eq(demangle_outline(&pool, cases[i][0]), cases[i][1]);
    pool_free(&pool);
}

Test(demangle, gives_no_outline_of_what_it_cannot_read)
{
    static const char *const names[] = {"",
                                        "_",
                                        "gemm",
                                        "_Z",
                                        "_ZN",
                                        "_ZL",
                                        "_Z9short",
                                        "_ZN2at",
                                        "_ZN2atS_3fooEv",
                                        "_Z0v",
                                        "_Z99999999999999999999999x"};
    struct pool pool = {0};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        cr_expect_null(demangle_outline(&pool, names[i]), "%s", names[i]);
    pool_free(&pool);
}

Test(demangle, leaves_a_c_name_that_looks_like_a_type)
{
    cr_assert_str_eq(demangle(&(struct pool){0}, "f"), "f");
}
