#include "report/labels/display.h"
#include "fixture.h"
#include "report/labels/labels.h"
#include "report/labels/symbol.h"

Test(display, controls_and_bad_bytes_are_spelled_out)
{
    cr_assert_str_eq(display_safe(&pool, "a\nb\033[2J\x7f"), "a\\nb\\x1b[2J\\x7f");
    cr_assert_str_eq(display_safe(&pool, "\xff\xc3("), "\\xff\\xc3(");
    cr_assert_str_eq(display_safe(&pool, "\xc2\x9b \xe2\x80\xae"), "\\x9b \\u202e");
    cr_assert_str_eq(display_safe(&pool, "\xed\xa0\x80"), "\\xed\\xa0\\x80");
    cr_assert_str_eq(display_safe(&pool, "核 µs"), "核 µs");
}

Test(display, width_is_in_terminal_columns)
{
    cr_assert_eq(display_width("核😀"), 4);
    cr_assert_eq(display_width("e\xcc\x81"), 1);
    cr_assert_eq(display_width("µs…"), 3);
}

Test(display, each_cut_keeps_its_part)
{
    cr_assert_str_eq(display_cut(&pool, "abcdefghij", 6, CUT_END), "abcde…");
    cr_assert_str_eq(display_cut(&pool, "abcdefghij", 6, CUT_START), "…fghij");
    cr_assert_str_eq(display_cut(&pool, "abcdefghij", 6, CUT_MIDDLE), "abc…ij");
    cr_assert_str_eq(display_cut(&pool, "核核核", 4, CUT_END), "核…");
}

Test(display, any_name_fits_any_width_and_stays_safe)
{
    uint64_t seed = 1;
    for (int round = 0; round < 4000; round++) {
        const char *name = display_safe(&pool, awkward_name(&seed, 40));
        size_t columns = draw(&seed, 50);
        enum cut how = CUT_END + draw(&seed, 4);
        const char *cut = display_cut(&pool, name, columns, how);
        if (display_width(name) <= columns && how != CUT_SYMBOL && strcmp(cut, name) != 0)
            cr_assert_fail("%s fits %zu columns, but gave %s", name, columns, cut);
        if (display_width(cut) > columns || strcmp(display_safe(&pool, cut), cut) != 0)
            cr_assert_fail("%s in %zu columns gave %s", name, columns, cut);
    }
}

Test(symbol, loses_return_type_and_parameters)
{
    cr_assert_str_eq(symbol_bare(&pool, "void gemm<unsigned int>(float*, void (*)(int))"),
                     "gemm<unsigned int>");
    cr_assert_str_eq(symbol_bare(&pool, "(anonymous namespace)::fill(int)"),
                     "(anonymous namespace)::fill");
    cr_assert_str_eq(symbol_bare(&pool, "not a function (really)"), "not a function (really)");
}

Test(symbol, keeps_what_tells_generic_kernels_apart)
{
    const char *name = "void at::native::vectorized_elementwise_kernel<4, "
                       "at::native::CUDAFunctor_add<float>, at::detail::Array<char*, 3> >(int)";
    cr_assert_str_eq(symbol_cut(&pool, name, 80),
                     "vectorized_elementwise_kernel<4, CUDAFunctor_add<float>, Array<char*, 3>>");
    cr_assert_not_null(strstr(symbol_cut(&pool, name, 30), "add"), "%s",
                       symbol_cut(&pool, name, 30));
}

Test(symbol, shows_where_it_differs_from_its_peers)
{
    const char *mul =
        "elementwise_kernel<128, 2, gpu_kernel_impl<Binary<float, MulFunctor<float>>>>";
    const char *div =
        "elementwise_kernel<128, 2, gpu_kernel_impl<Binary<float, DivFunctor<float>>>>";
    struct list peers = {0};
    symbol_peers_add(&pool, &peers, mul);
    symbol_peers_add(&pool, &peers, div);
    cr_assert_str_eq(symbol_cut_among(&pool, mul, 28, &peers), "elementwis…<…at, MulFunctor…");
    cr_assert_str_eq(symbol_cut_among(&pool, div, 28, &peers), "elementwis…<…at, DivFunctor…");
}

static const char *program_of(const char *arguments, size_t length)
{
    struct profile_process process = {0};
    for (size_t at = 0; at < length; at += strlen(arguments + at) + 1)
        list_append(&pool, &process.command, pool_text(&pool, arguments + at));
    return process_program(&process);
}

#define PROGRAM_OF(arguments) program_of(arguments, sizeof(arguments))

Test(labels, an_interpreter_is_known_by_its_script)
{
    cr_assert_str_eq(PROGRAM_OF("/usr/bin/python3.11\0-u\0jobs/train.py\0--fast"), "train.py");
    cr_assert_str_eq(PROGRAM_OF("python\0-m\0vllm.serve"), "vllm.serve");
    cr_assert_str_eq(PROGRAM_OF("python\0-c\0print(1)"), "python");
    cr_assert_str_eq(PROGRAM_OF("./shader\0scene"), "shader");
}
