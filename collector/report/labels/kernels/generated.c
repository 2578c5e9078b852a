/* Titles for the plain names that generators make up. Each has a prefix that gives it away. */
#include "report/labels/kernels/title.h"
#include "report/labels/kernels/words.h"
#include "report/labels/units.h"

static const char *part_at(const struct list *parts, size_t place)
{
    return place < parts->count ? parts->items[place] : "";
}

static bool is_number(const char *part)
{
    return *part && part[strspn(part, "0123456789")] == '\0';
}

/* The type that `part` starts with, as in "bf16f32". */
static const char *leading_type(struct pool *pool, const char *part)
{
    static const char types[] =
        " bf16=bf16 f16=fp16 fp16=fp16 half=fp16 tf32=tf32 f32=float fp32=float float=float"
        " f64=double double=double cf32=cfloat cf64=cdouble e4m3=e4m3 e5m2=e5m2 f8e4m3=e4m3"
        " f8e5m2=e5m2 e2m1=e2m1 ue4m3xe2m1=e2m1 ue8m0xe2m1=e2m1 ue8m0xe4m3=e4m3 ue8m0xe5m2=e5m2"
        " int8=int8 i8=int8 s8=int8 u8=uint8 uint8=uint8 i32=int int32=int u32=uint32 i64=int64"
        " u64=uint64 ";
    const char *type = NULL;
    for (size_t length = 2; !type && length <= 10 && part[length - 1]; length++)
        type = vocabulary_meaning(pool, types, pool_text_bytes(pool, part, length));
    return type;
}

static const char *type_from(struct pool *pool, const struct list *parts, size_t from)
{
    const char *type = NULL;
    for (size_t i = from; !type && i < parts->count; i++)
        type = leading_type(pool, parts->items[i]);
    return type;
}

/* "128x64" from "tilesize128x64x32". */
static const char *tile_in(struct pool *pool, const char *part)
{
    part += starts_with(part, "tilesize") ? strlen("tilesize") : 0;
    size_t rows = strspn(part, "0123456789");
    size_t columns = rows && part[rows] == 'x' ? strspn(part + rows + 1, "0123456789") : 0;
    return columns ? pool_text_bytes(pool, part, rows + 1 + columns) : NULL;
}

/* The tile, and which operands are transposed. */
static void note_shape(struct pool *pool, const struct list *parts, struct kernel_title *title)
{
    const char *tile = NULL, *layout = NULL;
    for (size_t i = 1; i < parts->count; i++) {
        const char *part = parts->items[i];
        size_t letters = strspn(part, is_upper(*part) ? "NT" : "ntc");
        tile = tile ? tile : tile_in(pool, part);
        if (!layout && !part[letters] && (letters == 2 || letters == 3))
            layout = part;
    }
    title_note(pool, title, tile);
    title_note(pool, title, starts_with(title->operation, "conv") ? NULL : layout);
}

/* An operation's name ends a part, after letters and digits for its type: "s16816gemm". */
static const char *operation_ending(struct pool *pool, const char *part)
{
    static const char operations[] =
        " gemm=gemm gemv=gemv symm=symm hemm=hemm syrk=syrk herk=herk syrkx=syrk herkx=herk"
        " syr2k=syr2k her2k=her2k trmm=trmm trsm=trsm fprop=conv_fprop dgrad=conv_dgrad"
        " wgrad=conv_wgrad fwd=conv_fprop cudnn=conv convolution=conv conv=conv sdpa=attention"
        " pooling=pooling ";
    const char *operation = NULL;
    for (size_t skipped = 0; !operation && skipped <= 12 && part[skipped]; skipped++)
        operation = vocabulary_meaning(pool, operations, part + skipped);
    return operation;
}

/* "ampere_sgemm_128x64_nn", "sm90_xmma_fprop_implicit_gemm_bf16bf16_...", "cutlass_80_...". */
static bool of_math_library(struct pool *pool, const struct list *parts, struct kernel_title *title)
{
    const char *first = part_at(parts, 0);
    if (!vocabulary_has(" maxwell pascal volta turing ampere hopper cutlass cutlass3x ", first) &&
        !(starts_with(first, "sm") && is_number(first + 2)))
        return false;
    /* A user's kernel may start like these, but they also have a tile or one of two words. */
    bool is_generated = vocabulary_has_any(" xmma layer ", parts);
    size_t place = 0;
    for (size_t i = 1; i < parts->count; i++) {
        is_generated = is_generated || tile_in(pool, parts->items[i]);
        const char *operation = operation_ending(pool, parts->items[i]);
        bool says_more = operation && place && strcmp(title->operation, "conv") == 0 &&
                         starts_with(operation, "conv_");
        if (says_more || (operation && !place))
            title->operation = operation;
        place = operation && !place ? i : place;
    }
    if (!place || !is_generated)
        return false;
    /* The operands' type follows the operation. One before it is the result's. */
    const char *word = parts->items[place];
    title->type = type_from(pool, parts, place + 1);
    if (!title->type && operation_ending(pool, word + 1))
        title->type = vocabulary_meaning(pool, " s=float d=double h=fp16 c=cfloat z=cdouble ",
                                         pool_text_bytes(pool, word, 1));
    note_shape(pool, parts, title);
    return true;
}

/* "nvjet_sm90_tst_128x64_64x8_2x1_v_bz_TNT": the first letter of "tst" is the operands' type. */
static bool of_nvjet(struct pool *pool, const struct list *parts, struct kernel_title *title)
{
    if (strcmp(part_at(parts, 0), "nvjet") != 0 || parts->count < 3)
        return false;
    const char *letters = parts->items[starts_with(parts->items[1], "sm") ? 2 : 1];
    title->operation = "gemm";
    title->type = vocabulary_meaning(pool, " h=fp16 t=bf16 s=float d=double q=fp8 r=fp8 ",
                                     pool_text_bytes(pool, letters, 1));
    note_shape(pool, parts, title);
    return true;
}

/* "fmha_cutlassB_bf16_aligned_64x64_k64_sm80", "cudnn_generated_fort_native_sdpa_sm90_flash_...".
 */
static bool of_attention(struct pool *pool, const struct list *parts, struct kernel_title *title)
{
    if (!vocabulary_has(" fmha cudnn ", part_at(parts, 0)) ||
        !vocabulary_has_any(" cutlassF cutlassB sdpa ", parts))
        return false;
    bool is_backward = vocabulary_has_any(" cutlassB bprop ", parts);
    title->operation = is_backward ? "attention_backward" : "attention";
    /* cuDNN writes f16 for either type of 16 bits. */
    bool is_cudnn = strcmp(part_at(parts, 0), "cudnn") == 0;
    title->type = is_cudnn ? NULL : type_from(pool, parts, 1);
    title_note(pool, title, parts->items[0]);
    return true;
}

/* One kernel serves many protocols and reductions, whichever its name has. So they are left out. */
static bool of_nccl(struct pool *pool, const struct list *parts, struct kernel_title *title)
{
    const char *first = part_at(parts, 0);
    if (!starts_with(first, "nccl") || !strstr(first, "Kernel") || parts->count < 2)
        return false;
    title->operation = strcmp(parts->items[1], "Generic") == 0 ? "collective" : parts->items[1];
    title->type = strstr(title->operation, "Reduce") ? type_from(pool, parts, 2) : NULL;
    title_note(pool, title, "nccl");
    return true;
}

/* Where the numbers at the end of a name start. */
static size_t before_numbers(const struct list *parts)
{
    size_t end = parts->count;
    while (end > 0 && is_number(parts->items[end - 1]))
        end--;
    return end;
}

/* The compiler's number stays, since the kernel is found by it in the compiler's output. */
static bool of_compiler(struct pool *pool, const struct list *parts, size_t from, size_t to,
                        const char *compiler, struct kernel_title *title)
{
    if (from >= to)
        return false;
    const char *number = words_joined(pool, parts, before_numbers(parts), parts->count, "_");
    title->operation = words_joined(pool, parts, from, to, "_");
    title_note(pool, title, *number ? format_strings(pool, "%s %s", compiler, number) : compiler);
    return true;
}

/* "triton_poi_fused_add_mul_3". */
static bool of_inductor(struct pool *pool, const struct list *parts, struct kernel_title *title)
{
    return strcmp(part_at(parts, 0), "triton") == 0 && strcmp(part_at(parts, 2), "fused") == 0 &&
           of_compiler(pool, parts, 3, before_numbers(parts), "triton", title);
}

/* "loop_add_fusion_3", "input_reduce_fusion", "wrapped_transpose_1". */
static bool of_xla(struct pool *pool, const struct list *parts, struct kernel_title *title)
{
    static const char instructions[] =
        " abs add and broadcast compare concatenate convert copy divide dynamic exponential gather"
        " iota log maximum minimum multiply negate or pad power reduce reverse rsqrt scatter select"
        " slice sqrt subtract tanh transpose ";
    size_t end = before_numbers(parts);
    if (vocabulary_has(" loop input ", part_at(parts, 0)))
        return strcmp(part_at(parts, end - 1), "fusion") == 0 &&
               of_compiler(pool, parts, 1, end - 1, "fusion", title);
    return strcmp(part_at(parts, 0), "wrapped") == 0 &&
           vocabulary_has(instructions, part_at(parts, 1)) &&
           of_compiler(pool, parts, 1, end, "wrapped", title);
}

bool title_of_generated(struct pool *pool, const char *identifier, struct kernel_title *title)
{
    struct list parts = identifier_parts(pool, identifier);
    return of_math_library(pool, &parts, title) || of_nvjet(pool, &parts, title) ||
           of_attention(pool, &parts, title) || of_nccl(pool, &parts, title) ||
           of_inductor(pool, &parts, title) || of_xla(pool, &parts, title);
}
