/* Advice on copies. */
#include "report/advice/rules.h"

enum { TINY_COPY_BYTES = 4096 };

static void add_share(struct profile_copy_share *sum, const struct profile_copy_share *share)
{
    sum->count = profile_sum(sum->count, share->count);
    sum->bytes = profile_sum(sum->bytes, share->bytes);
    sum->host_ns = profile_sum(sum->host_ns, share->host_ns);
}

void advise_pageable_copies(struct review *review)
{
    struct pool *pool = review->pool;
    const struct profile_copy *copies = review->profile->cuda.copies;
    struct profile_copy_share sum = {0};
    add_share(&sum, &copies[COPY_H2D].pageable);
    add_share(&sum, &copies[COPY_D2H].pageable);
    /*
     * Time beyond 1 ns a byte is taken as waiting for the GPU. Pinning does
     * not help tiny copies.
     */
    int64_t at_stake_ns = time_capped(sum.host_ns, sum.bytes, 1);
    if (sum.count <= 0 || sum.bytes / sum.count <= TINY_COPY_BYTES ||
        !time_matters(at_stake_ns, review->gpu_ns))
        return;
    const char *evidence = format_strings(
        pool, "%s moved %s between the device and pageable memory in %s.%s",
        format_counted(pool, sum.count, "copy", "copies"), format_bytes(pool, sum.bytes),
        format_ns(pool, sum.host_ns), slowest_site(review, "pageable_copy"));
    review_add(review, (struct advice_finding){
                           .rule = "pageable_copies",
                           .title = "Copies use pageable memory",
                           .evidence = evidence,
                           .fix = "Pin the host buffers (cudaMallocHost, cudaHostRegister, or "
                                  "pin_memory=True in PyTorch) and copy asynchronously.",
                           .at_stake_ns = at_stake_ns,
                       });
}

void advise_small_copies(struct review *review)
{
    struct pool *pool = review->pool;
    struct profile_copy_share sum = {0};
    for (size_t i = 0; i < COPY_DIRECTIONS; i++)
        if (i != COPY_D2H || !review->blames_syncs)
            add_share(&sum, &review->profile->cuda.copies[i].small);
    int64_t at_stake_ns = time_capped(sum.host_ns, sum.count, 25 * MICROSECOND);
    if (sum.count < 1000 || !time_matters(at_stake_ns, review->gpu_ns))
        return;
    const char *evidence =
        format_strings(pool, "%s copies of %s on average took %s to move only %s.",
                       format_count(pool, sum.count), format_bytes(pool, sum.bytes / sum.count),
                       format_ns(pool, sum.host_ns), format_bytes(pool, sum.bytes));
    review_add(review,
               (struct advice_finding){
                   .rule = "small_copies",
                   .title = "Many small copies",
                   .evidence = evidence,
                   .fix = "Pack the pieces into one buffer and copy it once, or keep the values "
                          "on the device (in PyTorch, no .item() in a loop).",
                   .at_stake_ns = at_stake_ns,
               });
}
