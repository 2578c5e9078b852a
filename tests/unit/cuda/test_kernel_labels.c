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
    {"_Z4gemmIfEvPT_", "gemm<float>"},
    {"_ZN4vllm15rms_norm_kernelIN3c108BFloat16EEEvPT_", "vllm::rms_norm_kernel<c10::BFloat16>"},
    {"sm80_my_gemm", "sm80_my_gemm"},
    {"wrapped_phase", "wrapped_phase"},
    {"triton_poi_fused_0", "triton_poi_fused_0"},
    {"_ZN12_GLOBAL__N_16reduceILi8EEEvv", "reduce<8>"},
    {"_Z28integrate_particle_positionsIjdLi128ELb1ELb0EEvv",
     "integrate_particle_positions<double>"},
    {"nvjet_sm90_tst_128x64_64x8_2x1_v_bz_TNT", "gemm<bf16> (128x64, TNT)"},
    {"triton_per_fused__softmax__to_copy_2", "softmax_to_copy (triton 2)"},
    {"loop_add_fusion_3", "add (fusion 3)"},
    {"wrapped_transpose", "transpose (wrapped)"},
    {"_ZN7cutlass13device_kernelINS_4gemm6kernel13GemmUniversalIN4cute5tupleIJNS4_1CILi128EEENS6_I"
     "Li64EEEEEENS_12float_e4m3_tEfEEEEvNT_6ParamsE",
     "gemm<e4m3> (128x64)"},
    {"_ZN2at6native29vectorized_elementwise_kernelILi2ENS0_13BinaryFunctorIN3c108BFloat16ES4_S4_NS"
     "0_15binary_internal10MulFunctorIfEEEESt5arrayIPcLm3EEEEviT0_T1_",
     "mul<bf16>"},
    {"_ZN2at6native18elementwise_kernelILi128ELi4EZNS0_15gpu_kernel_implINS0_13AUnaryFunctorIfffNS"
     "0_15binary_internal10MulFunctorIfEEEEEEvRNS_18TensorIteratorBaseERKT_EUliE_EEviT1_",
     "mul<float> (scalar, strided)"},
    {"_ZN2at6native18elementwise_kernelILi128ELi4EZNS0_15gpu_kernel_implIZZZNS0_23direct_copy_kern"
     "el_cudaERNS_18TensorIteratorBaseEENKUlvE1_clEvENKUlvE5_clEvEUlfE_EEvS4_RKT_EUliE_EEviT1_",
     "copy<float> (strided)"},
    {"_ZN2at6native27unrolled_elementwise_kernelIZZZNS0_23direct_copy_kernel_cudaERNS_18TensorIter"
     "atorBaseEENKUlvE1_clEvENKUlvE5_clEvEUlfE_St5arrayIPcLm2EELi4E23TrivialOffsetCalculatorILi1Ej"
     "ESB_NS0_6memory12LoadWithCastILi1EEENSC_13StoreWithCastILi1EEEEEviT_T0_T2_T3_T4_T5_",
     "copy<float> (cast)"},
    {"_ZN2at6native29vectorized_elementwise_kernelILi4EZNS0_25bfloat16_copy_kernel_cudaERNS_18Tens"
     "orIteratorBaseEEUlfE_St5arrayIPcLm2EEEEviT0_T1_",
     "copy<float> (to bf16)"},
    {"_ZN2at6native29vectorized_elementwise_kernelILi2ENS0_21CUDAFunctorOnSelf_addIlEESt5arrayIPcL"
     "m2EEEEviT0_T1_",
     "add<int64> (scalar)"},
    {"_ZN2at6native29vectorized_elementwise_kernelILi2EZZZNS0_18GeluCUDAKernelImplERNS_18TensorIte"
     "ratorBaseENS0_8GeluTypeEENKUlvE_clEvENKUlvE0_clEvEUlfE_St5arrayIPcLm2EEEEviT0_T1_",
     "gelu<float>"},
    {"_ZN2at6native13reduce_kernelILi128ELi4ENS0_8ReduceOpIfNS0_14func_wrapper_tIfZNS0_11sum_funct"
     "orIfffEclERNS_14TensorIteratorEEUlffE_EEjfLi4ELi4EEEEEvT1_",
     "sum<float>"},
    {"_ZN2at6native13reduce_kernelILi512ELi1ENS0_8ReduceOpIbNS0_14func_wrapper_tIbZZZNS0_14or_kern"
     "el_cudaERNS_14TensorIteratorEENKUlvE_clEvENKUlvE10_clEvEUlbbE_EEjbLi4ELi4EEEEEvT1_",
     "any<bool>"},
    {"_ZN50_GLOBAL__N__fa15d16e_17_RangeFactories_cu_38772b0829elementwise_kernel_with_indexIiZZZN"
     "2at6native15arange_cuda_outERKN3c106ScalarES6_S6_RNS1_6TensorEENKUlvE_clEvENKUlvE_clEvEUllE_"
     "EEvT_T0_PN15function_traitsISD_E11result_typeE",
     "arange"},
    {"_ZN2at6native54_GLOBAL__N__d8ceb000_21_DistributionNormal_cu_0c5b6e8543distribution_elementw"
     "ise_grid_stride_kernelIfLi4EZNS0_9templates4cuda20normal_and_transformIffPNS_17CUDAGenerator"
     "ImplEZZZNS4_13normal_kernelIS7_EEvRKNS_10TensorBaseEddT_ENKUlvE_clEvENKUlvE0_clEvEUlfE_EEvRN"
     "S_18TensorIteratorBaseET1_T2_EUlP24curandStatePhilox4_32_10E0_ZNS1_27distribution_nullary_ke"
     "rnelIff6float4S7_SM_SF_EEvSH_SJ_RKT3_T4_EUlifE_EEvlNS_15PhiloxCudaStateESI_SJ_",
     "normal<float>"},
    {"_ZN2at6native54_GLOBAL__N__f8a10d72_21_ForeachPointwiseOp_cu_ef478fac25multi_tensor_apply_ke"
     "rnelINS1_18TensorListMetadataILi3EEENS1_24PointwiseOpScalarFunctorIfLi3ELi3ELi0EEEJSt7divide"
     "sIfEfEEEvT_T0_DpT1_",
     "foreach_addcdiv<float>"},
    {"_ZN2at6native51_GLOBAL__N__f7f2fd5f_18_fused_adam_impl_cu_454205f325multi_tensor_apply_kerne"
     "lINS1_32FusedOptimizerTensorListMetadataILi4EEENS1_20FusedAdamMathFunctorIfLi4ELNS0_9ADAM_MO"
     "DEE0ELb0EEEJPKfdddddbS9_S9_EEEvT_T0_DpT1_",
     "fused_adam<float>"},
    {"_ZN43_GLOBAL__N__b6de9c8c_10_SoftMax_cu_9f978f6320softmax_warp_forwardIN3c108BFloat16EffLi0E"
     "Lb1ELb0EEEvPT0_PKT_iiiPKbib",
     "log_softmax<bf16>"},
    {"_ZN2at6native34_scatter_gather_elementwise_kernelILi128ELi8EZNS0_36_cuda_scatter_gather_inte"
     "rnal_kernelILb1ENS0_10OpaqueTypeILi4EEElEclINS0_12TensorAssignEEEvRNS_14TensorIteratorElllRK"
     "T_EUliE_EEviT1_",
     "scatter<4B>"},
    {"_ZN2at6native19indexFuncSmallIndexIfijLi1ELi1ELin2ENS0_44_GLOBAL__N__50c743a2_11_Indexing_cu"
     "_89862edb9ReduceAddEEEvNS_4cuda6detail10TensorInfoIT_T1_EENS6_IKS7_S8_EENS6_IKT0_S8_EEiiS8_l"
     "lRKT5_S7_",
     "index_reduce<float> (add)"},
    {"_ZN2at6native53_GLOBAL__N__21739cd4_20_layer_norm_kernel_cu_9c5ada8a28vectorized_layer_norm_"
     "kernelIffLb0EEEviT0_PKT_S6_S6_PS3_S7_PS4_",
     "layer_norm<float>"},
    {"_ZN13pytorch_flash16flash_fwd_kernelI23Flash_fwd_kernel_traitsILi96ELi64ELi64ELi4ELb0ELb0EN7"
     "cutlass10bfloat16_tE19Flash_kernel_traitsILi96ELi64ELi64ELi4ES3_EELb0ELb1ELb0ELb0ELb0ELb0ELb"
     "0ELb0EEEvNS_16Flash_fwd_paramsE",
     "flash_attention<bf16>"},
    {"_Z41fmha_cutlassB_bf16_aligned_64x64_k32_sm80N22PyTorchMemEffAttention23AttentionBackwardKer"
     "nelIN7cutlass4arch4Sm80ENS1_10bfloat16_tELb1ELb0ELb1ELi64ELi64ELi32ELb0EE6ParamsE",
     "attention_backward<bf16> (fmha)"},
    {"ampere_s16816gemm_bf16_128x64_ldg8_nt", "gemm<bf16> (128x64, nt)"},
    {"volta_sgemm_128x64_tn", "gemm<float> (128x64, tn)"},
    {"ampere_hgemm_128x128_tn", "gemm<fp16> (128x128, tn)"},
    {"cutlass_tensorop_bf16_s16816dgrad_optimized_bf16_128x128_32x3_nhwc_align8",
     "conv_dgrad<bf16> (128x128)"},
    {"_Z17gemv2T_kernel_valIii13__nv_bfloat16S0_S0_fLi128ELi16ELi2ELi4ELb0ELb1E18cublasGemvParamsE"
     "xIi23cublasGemvTensorBatchedIKS0_ES4_S2_IS0_EfEEvT11_T4_S8_",
     "gemv2t_val<bf16>"},
    {"_ZN5cudnn21bn_bw_1C11_singlereadIfLi512ELb0ELi3ELi2ELi14EEEvNS_15bn_bw_1C11_argsIT_EE",
     "batch_norm_bwd_1c11_singleread<float>"},
    {"_Z44ncclSymkDevKernel_AllReduce_AGxLL_R_sum_bf1621ncclSymkDevWorkArgs4K",
     "AllReduce<bf16> (nccl)"},
    {"_Z21ncclDevKernel_Generic24ncclDevKernelArgsStorageILm4096EE", "collective (nccl)"},
    {"_ZN3cub17CUB_300001_SM_9006detail9transform16transform_kernelINS2_10policy_hubILb1EN4cuda3st"
     "d3__45tupleIJN6thrust23THRUST_300001_SM_900_NS6detail15normal_iteratorINSA_10device_ptrIfEEE"
     "ESF_EEEE10policy1000El5saxpySF_JPfSK_EEEvT0_iT1_T2_DpNS2_10kernel_argIT3_EE",
     "saxpy<float> (transform)"},
    {"_ZN3cub17CUB_300001_SM_9006detail8for_each13static_kernelINS2_12policy_hub_t12policy_500_tEl"
     "N6thrust23THRUST_300001_SM_900_NS8cuda_cub6__fill7functorINS7_6detail15normal_iteratorINS7_1"
     "0device_ptrIfEEEEfEEEEvT0_T1_",
     "fill<float> (for_each)"},
    {"_ZN3cub17CUB_300001_SM_9006detail8for_each13static_kernelINS2_12policy_hub_t12policy_500_tEl"
     "NS2_12op_wrapper_tIlZ17advance_particlesRN6thrust23THRUST_300001_SM_900_NS13device_vectorIfN"
     "S8_16device_allocatorIfEEEEEUlRfE_NS8_6detail15normal_iteratorINS8_10device_ptrIfEEEEEEEEvT0"
     "_T1_",
     "advance_particles<float> (for_each)"},
    {"_ZN3cub17CUB_300001_SM_9006detail6reduce18DeviceReduceKernelINS2_10policy_hubIfyN4cuda3std3_"
     "_44plusIfEEE10Policy1000EN6thrust23THRUST_300001_SM_900_NS6detail15normal_iteratorINSD_10dev"
     "ice_ptrIfEEEEyS9_f6squareEEvT0_PT3_T1_NS0_13GridEvenShareISN_EET2_T4_",
     "reduce<float> (square)"},
    {"_ZN6Kokkos4Impl33cuda_parallel_launch_local_memoryINS0_11ParallelForIZN5HydroIdE6fluxesEiEUl"
     "iE_NS_11RangePolicyIJNS_4CudaEEEES7_EEEEvT_",
     "fluxes<double> (parallel_for)"},
    {"_ZN6Kokkos4Impl36cuda_parallel_launch_constant_memoryINS0_14ParallelReduceINS0_22CombinedFun"
     "ctorReducerIZ4mainEUliRdE_NS0_15FunctorAnalysisIJNS0_23FunctorPatternInterface6REDUCEENS_11R"
     "angePolicyIJNS_4CudaEEEES5_dEE7ReducerEvEESB_SA_EEEEvv",
     "main<double> (parallel_reduce)"},
    {"_ZN6Kokkos4Impl33cuda_parallel_launch_local_memoryINS0_11ParallelForIN9LAMMPS_NS13PairEAMKok"
     "kosINS_4CudaEEENS_11RangePolicyIJS5_NS3_20TagPairEAMInitializeEEEES5_EEEEvT_",
     "PairEAMKokkos (parallel_for)"},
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
        {"_Z4stepv", "step #ffbf"},
        {"step", "step #b4dd"},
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
        "<",  ">",      "(",  ")",  "::",   "::{lambda(", ")#",       "_",  " ",           "I",
        "E",  "N",      "Z",  "L",  "9999", "Ul",         "S_",       "\n", "\xff",        "é",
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
    for (int round = 0; round < 4; round++) {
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
    static const char *const fillings[] = {
        "N1aI", "Z", "P", "Ul", "a<", "a::", "_a", "(", "1,", "::{lambda(", "aB", "L"};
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
