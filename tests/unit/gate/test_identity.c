#include <criterion/criterion.h>
#include <string.h>

#include "base/text.h"
#include "chance.h"
#include "command/gate/identity/counters.h"
#include "command/gate/identity/marks.h"
#include "command/gate/identity/names.h"
#include "command/gate/rules/selection.h"
#include "report/labels/demangle.h"
#include "report/labels/kernels/kernels.h"

static struct pool pool;

static struct profile_kernel *kernel_called(const char *name)
{
    struct profile_kernel *kernel = pool_alloc(&pool, sizeof *kernel);
    *kernel = (struct profile_kernel){.name = name, .demangled = demangle(&pool, name)};
    label_kernels(&pool, &(struct list){.items = (void **)&kernel, .count = 1});
    return kernel;
}

static struct kernel_identity identity_of(const char *name)
{
    return kernel_identity_of(&pool, kernel_called(name));
}

/* The first five pairs are from nvcc 13: one file in two folders, with another first function. */
static const char *const rebuilt[][2] = {
    {"_Z4eachIZN37_INTERNAL_192dc9b6_8_my_k2_cu__Z2goPf8timestepEPfEUliE_EvT_",
     "_Z4eachIZN38_INTERNAL_16bac8c9_8_my_k2_cu_5a64d06c8timestepEPfEUliE_EvT_"},
    {"_ZN2ns39_GLOBAL__N__192dc9b6_8_my_k2_cu__Z2goPf5anon2IfEEvPT_",
     "_ZN2ns40_GLOBAL__N__16bac8c9_8_my_k2_cu_5a64d06c5anon2IfEEvPT_"},
    {"__nv_static_28__192dc9b6_8_my_k2_cu__Z2goPf__Z4statPf",
     "__nv_static_29__16bac8c9_8_my_k2_cu_5a64d06c__Z4statPf"},
    {"__nv_static_28__192dc9b6_8_my_k2_cu__Z2goPf__Z5stattILi4EEvPf", "_Z5stattILi4EEvPf"},
    {"__nv_static_31__560c567b_4_n_cu_ba2a89e5_27577__ZN42_GLOBAL__N__560c567b_4_n_cu_ba2a89e5_"
     "275774anonEPf",
     "_ZN39_GLOBAL__N__192dc9b6_8_my_k2_cu__Z2goPf4anonEPf"},
    {"_ZN7kernels3add17h0123456789abcdefE", "_ZN7kernels3add17hfedcba9876543210E"},
    {"_RNvCs1a2B3c4D5e6_7kernels3add", "_RNvCsZz9y8X7w6v5_7kernels3add"},
    {"_ZN6cudapy8__main__3addB2v1B4cw51Ef", "_ZN6cudapy8__main__3addB3v12B4cw51Ef"},
    {"_ZN3cub17CUB_200700_800_NS4scanEPf", "_ZN3cub21CUB_200800_800_900_NS4scanEPf"},
    {"__omp_offloading_fd02_2a1b3c_main_l42", "__omp_offloading_31_9f0_main_l42"},
    {"k_tmpxft_00001a2b_00000000_k", "k_tmpxft_00007fff_00000000_k"},
};

static const char *const renumbered[][2] = {
    {"_Z4eachIZ4stepPfEUliE_EvT_", "_Z4eachIZ4stepPfEUliE10_EvT_"},
    {"_Z4eachIZ4stepPfE3$_0EvT_", "_Z4eachIZ4stepPfE3$_7EvT_"},
    {"triton_poi_fused_add_mul_3", "triton_poi_fused_add_mul_41"},
    {"loop_add_fusion_3_1", "loop_add_fusion_2"},
    {"fusion.12", "fusion.7"},
    {"tvmgen_default_fused_nn_conv2d_add_2_kernel0",
     "tvmgen_default_fused_nn_conv2d_add_7_kernel1"},
    {"fused_matmul3_add5_kernel", "fused_matmul4_add6_kernel"},
    {"_kernel_f3_s0_y_v12___block_id_y", "_kernel_f7_s0_y_v40___block_id_y"},
    {"main_dispatch_12_matmul_128x64_f32", "main_dispatch_9_matmul_128x64_f32"},
    {"nvkernel_main_F1L23_2", "nvkernel_main_F1L31_4"},
    {"__omp_offloading_fd02_2a1b3c_main_l42", "__omp_offloading_fd02_2a1b3c_main_l57"},
    {"step_1a2b3c4d_cuda_kernel_forward", "step_77310042_cuda_kernel_forward"},
};

static const char *const different[][2] = {
    {"_Z4gemmILi64EEvPf", "_Z4gemmILi128EEvPf"},
    {"_Z4eachI3Op1EvT_", "_Z4eachI3Op2EvT_"},
    {"_ZN2v14gemmEPf", "_ZN2v24gemmEPf"},
    {"ampere_sgemm_128x64_tn", "ampere_sgemm_128x32_tn"},
    {"cutlass_80_simt_sgemm_64x64_8x5_nn_align1", "cutlass_80_simt_sgemm_64x64_8x5_nn_align4"},
    {"norm_fp16", "norm_fp32"},
    {"cast_f16_3", "cast_f32_3"},
    {"flash_hdim64_sm80", "flash_hdim128_sm80"},
    {"sort_block_128", "sort_block_256"},
    {"conv2d", "conv3d"},
    {"1", "2"},
};

Test(identity, a_build_leaves_no_mark)
{
    for (size_t i = 0; i < sizeof rebuilt / sizeof *rebuilt; i++)
        cr_expect_str_eq(identity_of(rebuilt[i][0]).whole, identity_of(rebuilt[i][1]).whole);
    /* Nor in a name that no demangler took. */
    for (size_t i = 0; i < 4; i++)
        cr_expect_str_eq(without_build_marks(&pool, rebuilt[i][0]),
                         without_build_marks(&pool, rebuilt[i][1]));
    for (size_t i = 0; i < 4; i++)
        cr_expect_str_eq(identity_of(rebuilt[i][0]).file, "my_k2_cu");
}

Test(identity, counters_make_a_family_and_other_numbers_do_not)
{
    for (size_t i = 0; i < sizeof renumbered / sizeof *renumbered; i++) {
        struct kernel_identity one = identity_of(renumbered[i][0]);
        struct kernel_identity other = identity_of(renumbered[i][1]);
        cr_expect_str_eq(one.stem, other.stem);
        cr_expect_str_neq(one.whole, other.whole);
    }
    for (size_t i = 0; i < sizeof different / sizeof *different; i++)
        cr_expect_str_neq(identity_of(different[i][0]).stem, identity_of(different[i][1]).stem);
}

static void expect_pattern_to_last(const char *const names[2])
{
    struct profile_kernel *old = kernel_called(names[0]), *new = kernel_called(names[1]);
    const char *pattern =
        kernel_pattern(&pool, &(struct list){.items = (void **)&old, .count = 1}, old);
    struct list next = {.items = (void **)&new, .count = 1};
    cr_expect_eq(items_matching(&pool, &kernel_shape, &next, pattern).count, 1, "%s misses %s",
                 pattern, names[1]);
}

Test(identity, a_starter_pattern_finds_its_kernel_in_the_next_build)
{
    for (size_t i = 0; i < sizeof rebuilt / sizeof *rebuilt; i++)
        expect_pattern_to_last(rebuilt[i]);
    for (size_t i = 0; i < sizeof renumbered / sizeof *renumbered; i++)
        expect_pattern_to_last(renumbered[i]);
}

Test(identity, any_name_is_matched_by_its_own_pattern)
{
    static const char *const pieces[] = {
        "_Z", "_R", "Cs", "Ul", "E", "_", "_INTERNAL_", "_GLOBAL__N__", "__nv_static_", "17h",
        "::", "<",  ">",  "(",  ")", "#", "}",          "12",           "1a2b3c4d",     "4",
        "[",  "$",  ".",  "*",  "k", "é", "tmpxft_",    "fusion",       "fp16",         "\\"};
    struct chance chance = {{1, 2, 3}};
    for (int round = 0; round < 2000; round++) {
        struct text name = {.pool = &pool};
        for (int count = 1 + (int)(uniform(&chance) * 8); count > 0; count--)
            text_add(&name, pieces[(size_t)(uniform(&chance) * 30)]);
        expect_pattern_to_last((const char *[]){text_string(&name), text_string(&name)});
        pool_free(&pool);
    }
}

Test(identity, a_name_may_say_that_its_number_is_a_batch_size)
{
    static const char *const batches[] = {"execute_context_0(#)_generation_7(#)", "decode_bs7",
                                          "forward_batch_size_8", "prefill_512toks_bs1"};
    static const char *const others[] = {"layer1", "batch_norm_1", "test_x[bs2]", "a.py::b[bs2]"};
    for (size_t i = 0; i < 4; i++) {
        cr_expect(region_names_its_batch(batches[i]), "%s", batches[i]);
        cr_expect_not(region_names_its_batch(others[i]), "%s", others[i]);
    }
}
