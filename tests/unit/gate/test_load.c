#include <criterion/criterion.h>
#include <string.h>

#include "command/load/load.h"
#include "command/os/printf.h"
#include "report/json/json.h"

#define HEAD "{\"format\": \"gpuprof-profile\", \"version\": 1"

static struct pool pool;
static const char *error;

static struct profile *load(const char *text, enum load_absent absent)
{
    return load_profile_bytes(&pool, text, strlen(text), absent, &error);
}

Test(load, missing_keys_are_empty_and_unknown_ones_ignored)
{
    const char *text = HEAD ", \"later\": [1], \"TOTALS\": {\"Syncs\": 1e3}, \"kernels\": [{}]}";
    struct profile *profile = load(text, ABSENT_IS_ZERO);
    cr_assert(profile, "%s", error);
    cr_expect_eq(profile->cuda.totals.syncs, 1000);
    cr_expect_eq(profile->cuda.totals.launches, 0);
    cr_expect_eq(profile->cuda.totals.device_ns, PROFILE_NULL);
    cr_expect_str_eq(((struct profile_kernel *)profile->cuda.kernels.items[0])->name, "");
    cr_expect_eq(load(text, ABSENT_IS_NULL)->cuda.totals.launches, PROFILE_NULL);
}

Test(load, what_is_written_reads_back_the_same)
{
    struct profile *profile = profile_new(&pool);
    struct profile_kernel *kernel = shape_new(&pool, &kernel_shape);
    kernel->name = kernel->demangled = "a\"\\\n<\u00e9>";
    for (int64_t ns = 1; ns < INT64_C(1) << 40; ns *= 3)
        duration_add(&pool, &kernel->host, ns);
    list_append(&pool, &profile->cuda.kernels, kernel);
    profile_derive(profile);

    struct text first = {.pool = &pool};
    struct text second = {.pool = &pool};
    json_write(&first, &profile_shape, profile);
    profile = load(text_string(&first), ABSENT_IS_ZERO);
    cr_assert(profile, "%s", error);
    cr_assert_eq(profile->cuda.kernels.count, 1);
    profile_derive(profile);
    json_write(&second, &profile_shape, profile);
    cr_expect_str_eq(text_string(&first), text_string(&second));
}

Test(load, a_refusal_names_the_cause)
{
    static const char *const cases[][2] = {
        {" \r\n", "is empty"},
        {"syncs <= 1", "is not a gpuprof profile in JSON"},
        {"GPUPROF\n....", "is a record file"},
        {HEAD ",\n\"x\": \"caf\xe9\"}", "is not UTF-8 text: line 2 has the byte 0xe9"},
        {HEAD ", \"x\": TRUE}", "is not valid JSON at line 1"},
        {"{}", "it lacks \"format\""},
        {HEAD "0}", "has format version 10"},
        {HEAD ",\n\"kernels\": [", "breaks off at line 2"},
        {HEAD "}\n{}", "more text after the profile"},
        {HEAD ", \"kernels\": [{}, {\"launches\": -1}]}", "kernels[1].launches is negative"},
        {HEAD ", \"totals\": {\"syncs\": \"1\"}}", "totals.syncs should be a whole number"},
        {HEAD ", \"sharing\": {\"waits\": [{\"waiter\": 3}]}}", "is not the id of one of its"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        cr_assert_null(load(cases[i][0], ABSENT_IS_ZERO), "%s", cases[i][0]);
        cr_expect(strstr(error, cases[i][1]), "%s", error);
    }
}

Test(load, nesting_has_a_limit)
{
    static const size_t depths[] = {LOAD_MAX_DEPTH - 1, LOAD_MAX_DEPTH, 1000000};
    for (size_t i = 0; i < sizeof depths / sizeof *depths; i++) {
        struct text text = {.pool = &pool};
        text_add(&text, HEAD ", \"x\": ");
        text_add_repeated(&text, "[", depths[i]);
        text_add_repeated(&text, "]", depths[i]);
        text_add(&text, "}");
        cr_assert_eq(load(text_string(&text), ABSENT_IS_ZERO) != NULL, i == 0);
        if (i > 0)
            cr_expect_str_eq(error, "nests deeper than the limit of 32 levels");
    }
}
