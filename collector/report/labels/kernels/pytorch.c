/* What only a knowledge of PyTorch's kernels adds to their titles. */
#include "report/labels/kernels/terms.h"
#include "report/labels/kernels/title.h"
#include "report/labels/kernels/words.h"
#include "report/labels/units.h"

static bool mentions(const struct list *terms, size_t end, const char *part)
{
    for (size_t i = 0; i < end; i++)
        if (strstr(term_at(terms, i)->text, part))
            return true;
    return false;
}

/* `place` is that of the operation that the kernel carries. */
static void refine_carried(struct pool *pool, const struct list *terms, size_t place,
                           struct kernel_title *title)
{
    const char *kernel = term_at(terms, 0)->text, *usual = NULL;
    if (strcmp(kernel, "multi_tensor_apply_kernel") == 0) {
        if (mentions(terms, place, "PointwiseOp"))
            title->operation = format_strings(pool, "addc%s", title->operation);
        if (!starts_with(title->operation, "fused") && !strstr(title->operation, "foreach"))
            title->operation = format_strings(pool, "foreach_%s", title->operation);
    } else if (strcmp(kernel, "reduce_kernel") == 0) {
        usual = vocabulary_meaning(
            pool,
            " or_kernel_cuda=any and_kernel_cuda=all MaxOps=max_with_index MinOps=min_with_index ",
            term_at(terms, place)->text);
        title->operation = usual ? usual : title->operation;
    } else if ((usual = vocabulary_meaning(pool, " bfloat16_copy=bf16 float16_copy=fp16 ",
                                           title->operation))) {
        title->operation = "copy";
        title_note(pool, title, format_strings(pool, "to %s", usual));
    }
    if (mentions(terms, place, "UnaryFunctor") || mentions(terms, place + 1, "FunctorOn"))
        title_note(pool, title, "scalar");
    if (strcmp(kernel, "elementwise_kernel") == 0)
        title_note(pool, title, "strided");
    else if (strcmp(kernel, "unrolled_elementwise_kernel") == 0)
        title_note(pool, title, mentions(terms, terms->count, "WithCast") ? "cast" : "unrolled");
}

/* For the kernels that do one of two things, by their first true or false. */
static const char *flagged_operation(struct pool *pool, const struct list *terms,
                                     const char *operation)
{
    static const char meanings[] =
        " scatter_gather:true=scatter scatter_gather:false=gather"
        " softmax_warp_forward:true=log_softmax softmax_warp_forward:false=softmax"
        " softmax_warp_backward:true=log_softmax_backward"
        " softmax_warp_backward:false=softmax_backward ";
    for (size_t i = 1; i < terms->count; i++) {
        const char *flag = term_at(terms, i)->text;
        if (!vocabulary_has(" true false ", flag))
            continue;
        const char *meaning =
            vocabulary_meaning(pool, meanings, format_strings(pool, "%s:%s", operation, flag));
        return meaning ? meaning : operation;
    }
    return operation;
}

/* For the kernels that do one of a few things, by a functor. */
static const char *variant_of(struct pool *pool, const struct list *terms)
{
    static const char variants[] =
        " plus=add multiplies=mul ReduceAdd=add ReduceMultiply=mul ReduceMaximum=max"
        " ReduceMinimum=min ReduceMean=mean LogSoftMaxForwardEpilogue=log"
        " LogSoftMaxBackwardEpilogue=log ";
    const char *variant = NULL;
    for (size_t i = 1; i < terms->count && !variant; i++)
        variant = vocabulary_meaning(pool, variants, term_at(terms, i)->text);
    return variant;
}

void refine_pytorch(struct pool *pool, const struct list *terms, size_t place,
                    struct kernel_title *title)
{
    if (place)
        return refine_carried(pool, terms, place, title);
    title->operation = flagged_operation(pool, terms, title->operation);
    title_note(pool, title, variant_of(pool, terms));
}
