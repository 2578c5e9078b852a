#include <criterion/criterion.h>

#include "../core/random.h"
#include "base/text.h"
#include "command/os/printf.h"
#include "report/labels/demangle.h"
#include "report/labels/display.h"
#include "report/labels/kernels/kernels.h"
#include "report/labels/name_sums.h"

static struct pool pool;

static void free_pool(void)
{
    pool_free(&pool);
}

TestSuite(kernel_labels, .fini = free_pool);

/* A name, and its label if it is alone. */
static const char *const known[][2] = {
@KNOWN@
};

enum { KNOWN_COUNT = sizeof known / sizeof *known };

static struct profile_kernel *add(struct list *kernels, const char *name, bool is_demangled)
{
    struct profile_kernel *kernel = pool_alloc(&pool, sizeof *kernel);
    kernel->name = name;
    kernel->demangled = is_demangled ? demangle(&pool, name) : name;
    list_append(&pool, kernels, kernel);
    return kernel;
}

static const char *label_at(const struct list *kernels, size_t place)
{
    return ((const struct profile_kernel *)kernels->items[place])->label;
}

static void assert_short_safe_and_unique(const struct list *kernels)
{
    struct name_sums labels = {.pool = &pool};
    for (size_t i = 0; i < kernels->count; i++) {
        const char *label = label_at(kernels, i);
        size_t characters = 0;
        for (const char *at = label; *at; at++)
            characters += (*at & 0xc0) != 0x80;
        if (characters == 0 || characters > 48 || strcmp(display_safe(&pool, label), label) != 0)
            cr_assert_fail("%s", label);
        name_sums_add(&labels, label, 1);
    }
    cr_assert_eq(labels.entries.count, kernels->count);
}

Test(kernel_labels, name_the_operation_with_or_without_a_demangler)
{
    for (size_t i = 0; i < 2 * KNOWN_COUNT; i++) {
        struct list alone = {0};
        add(&alone, known[i / 2][0], i % 2);
        label_kernels(&pool, &alone);
        cr_expect_str_eq(label_at(&alone, 0), known[i / 2][1]);
    }
}

Test(kernel_labels, say_where_namesakes_differ)
{
    static const char *const namesakes[][2] = {
        {"_Z5scalePf", "scale (float)"},
        {"_Z5scalePd", "scale (double)"},
        {"ampere_sgemm_128x64_nn", "gemm<float> (128x64, nn, ampere)"},
        {"volta_sgemm_128x64_nn", "gemm<float> (128x64, nn, volta)"},
        {"volta_sgemm_128x64_nn_relu", "gemm<float> (128x64, nn, volta, relu)"},
        {"_ZN2at6native29vectorized_elementwise_kernelILi4ENS0_11FillFunctorIfEEEEvv",
         "fill<float> (vec4)"},
        {"_ZN2at6native29vectorized_elementwise_kernelILi2ENS0_11FillFunctorIfEEEEvv",
         "fill<float> (vec2)"},
        {"triton_poi_fused_add_1", "add (triton 1, poi)"},
        {"triton_red_fused_add_1", "add (triton 1, red)"},
        {"_Z4stepv", "step #@H1@"},
        {"step", "step #@H2@"},
    };
    struct list kernels = {0};
    for (size_t i = 0; i < sizeof namesakes / sizeof *namesakes; i++)
        add(&kernels, namesakes[i][0], true);
    label_kernels(&pool, &kernels);
    for (size_t i = 0; i < kernels.count; i++)
        cr_expect_str_eq(label_at(&kernels, i), namesakes[i][1]);
}

static const char *damaged(uint64_t *seed, const char *name)
{
    static const char *const splinters[] = {
        "<",  ">",      "(",  ")",  "::",   "::{lambda(", ")#",       "_",  " ",         "I",
        "E",  "N",      "Z",  "L",  "9999", "Ul",         "S_",       "\n", "\xff",      "é",
        "漢", "kernel", "_Z", "-1", "X",    "unsigned ",  "complex<", "#",  "\xe2\x80\xae"};
    for (uint64_t changes = random_next(seed) % 4; changes > 0; changes--) {
        size_t length = strlen(name), at = random_next(seed) % (length + 1);
        struct text out = {.pool = &pool};
        text_add_bytes(&out, name, at);
        text_add_repeated(&out,
                          splinters[random_next(seed) % (sizeof splinters / sizeof *splinters)],
                          random_magnitude(seed, 8));
        at += random_magnitude(seed, 8);
        text_add(&out, name + (at < length ? at : length));
        name = text_string(&out);
    }
    return name;
}

Test(kernel_labels, are_short_safe_and_unique_for_any_names_in_any_order)
{
    uint64_t seed = 14;
    for (int round = 0; round < 8; round++) {
        struct list kernels = {0}, reversed = {0};
        struct name_sums names = {.pool = &pool};
        for (int i = 0; i < 400; i++) {
            const char *name = known[random_next(&seed) % KNOWN_COUNT][0];
            name_sums_add(&names, damaged(&seed, i % 2 ? name : demangle(&pool, name)), 1);
        }
        for (size_t i = 0, count = names.entries.count; i < count; i++) {
            add(&kernels, ((struct name_sum *)names.entries.items[i])->name, false);
            add(&reversed, ((struct name_sum *)names.entries.items[count - 1 - i])->name, false);
        }
        label_kernels(&pool, &kernels);
        label_kernels(&pool, &reversed);
        assert_short_safe_and_unique(&kernels);
        for (size_t i = 0; i < kernels.count; i++)
            if (strcmp(label_at(&kernels, i), label_at(&reversed, kernels.count - 1 - i)) != 0)
                cr_assert_fail("%s depends on the order", label_at(&kernels, i));
    }
}

/* So many hashes of four digits clash. A damaged profile may even repeat a name. */
Test(kernel_labels, stay_apart_where_only_a_hash_can_tell)
{
    struct list kernels = {0};
    for (int i = 0; i < 3000; i++)
        add(&kernels, pool_printf(&pool, "a::f((T%d)0)", i < 2000 ? i : 0), false);
    label_kernels(&pool, &kernels);
    assert_short_safe_and_unique(&kernels);
}

Test(kernel_labels, survive_the_longest_and_deepest_names)
{
    static const char *const starts[] = {"_Z1fI", "at::f<"};
    static const char *const fillings[] = {"N1aI", "Z",  "P",          "Ul", "a<", "a::", "_a",
                                           "(",    "1,", "::{lambda(", "aB", "L"};
    struct list kernels = {0};
    for (size_t i = 0; i < 2 * sizeof fillings / sizeof *fillings; i++) {
        struct text name = {.pool = &pool};
        text_add(&name, starts[i % 2]);
        text_add_repeated(&name, fillings[i / 2], 20000);
        add(&kernels, text_string(&name), false);
    }
    label_kernels(&pool, &kernels);
    assert_short_safe_and_unique(&kernels);
}
