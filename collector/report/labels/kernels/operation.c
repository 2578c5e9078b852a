#include "report/labels/kernels/operation.h"

#include "report/labels/kernels/skim.h"
#include "report/labels/kernels/words.h"
#include "report/labels/units.h"

/* Words that say nothing, wherever they stand. */
static const char filler[] =
    " kernel kernel2 kernels ker cuda gpu cunn cudnn cublas device impl internal functor func op"
    " ops f t out frame template launch agent math universal vectorized unrolled elementwise"
    " wrapper helper default self other on ";

/* Words that say nothing unless another stands with them. */
static const char generic[] =
    " a b unary binary ternary pointwise apply apply2 apply3 scalar scalar0d list alpha tensor"
    " multi outputs nocast opmath symmetric with index for each static transform parallel"
    " local constant global memory grid stride distribution nullary reduce combined"
    " reducer enable 2x 3x later only closure function wrapped"
    " identity " SKIM_UNKNOWN " ";

static const char plumbing[] =
    " iterator policy policy1000 hub array tuple pair calculator metadata traits layout params"
    " state null use ptr generator analysis info ref space cast shape decomposer queue share"
    " offset ";

/* An operation's usual name, for what is left of an identifier. */
static const char usual_operations[] =
    " direct_copy=copy multiplies=mul plus=add minus=sub divides=div max_nan=max min_nan=min"
    " welford=var_mean cat_array_batched_copy=cat clamp_scalar=clamp pow_tensor_scalar=pow"
    " pow_tensor_tensor=pow pow_scalar_tensor=pow fused_dropout_vec=fused_dropout"
    " index_small_index=index_reduce index_large_index=index_reduce "
    "index_select_small_index=index_select"
    " flash_fwd=flash_attention flash_bwd_dq_dk_dv_loop_seqk_parallel=flash_attention_backward ";

/* Also for two words that a capital letter has parted. */
static const char usual_words[] =
    " bn=batch_norm fw=fwd bw=bwd soft_max=softmax arg_max=argmax arg_min=argmin top_k=topk"
    " na_n=nan re_lu=relu split_kreduce=split_k_reduce ";

bool is_carrier(struct pool *pool, const char *identifier)
{
    struct list words = identifier_words(pool, identifier);
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i];
        bool is_architecture = starts_with(word, "sm") && is_digit(word[2]);
        bool is_conjunction = i > 0 && strcmp(word, "or") == 0;
        if (!is_architecture && !is_conjunction && !vocabulary_has(filler, word) &&
            !vocabulary_has(generic, word))
            return false;
    }
    return true;
}

bool is_plumbing(struct pool *pool, const char *identifier)
{
    struct list words = identifier_words(pool, identifier);
    return vocabulary_has_any(plumbing, &words);
}

const char *operation_in(struct pool *pool, const char *identifier)
{
    struct list words = identifier_words(pool, identifier), kept = {0};
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i], *usual = NULL;
        if (i + 1 < words.count)
            usual =
                vocabulary_meaning(pool, usual_words, words_joined(pool, &words, i, i + 2, "_"));
        i += usual != NULL;
        usual = usual ? usual : vocabulary_meaning(pool, usual_words, word);
        if (usual || !vocabulary_has(filler, word))
            list_append(pool, &kept, (char *)(usual ? usual : word));
    }
    if (kept.count == 0)
        return identifier;
    enum { MOST_USUAL_WORDS = 8, LEAST_START_WORDS = 4 };
    /* So many words name the operation, whichever variant follows them. */
    for (size_t count = kept.count < MOST_USUAL_WORDS ? kept.count : MOST_USUAL_WORDS;
         count == kept.count || count >= LEAST_START_WORDS; count--) {
        const char *start = words_joined(pool, &kept, 0, count, "_");
        const char *usual = vocabulary_meaning(pool, usual_operations, start);
        if (usual)
            return usual;
    }
    return words_joined(pool, &kept, 0, kept.count, "_");
}
