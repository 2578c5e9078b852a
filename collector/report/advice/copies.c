/* Advice on copies. */
#include "report/advice/places.h"

enum { TINY_COPY_BYTES = 4096, LEAST_BATCHES = 8 };

static void add_share(struct profile_copy_share *sum, const struct profile_copy_share *share)
{
    sum->count = profile_sum(sum->count, share->count);
    sum->bytes = profile_sum(sum->bytes, share->bytes);
    sum->host_ns = profile_sum(sum->host_ns, share->host_ns);
}

static int64_t without(int64_t whole, int64_t part)
{
    return whole > part && part >= 0 ? whole - part : 0;
}

static int64_t up_to(int64_t figure, int64_t own, int64_t of_others)
{
    int64_t most = profile_sum(own, of_others);
    return figure < most ? figure : most;
}

/* As much of `share` as the steps can have made, if most of them copy pageable memory. */
static struct profile_copy_share part_in_steps(struct profile_copy_share share,
                                               const struct profile_region *step)
{
    if (!step)
        return (struct profile_copy_share){0};
    const struct profile_work *own = &step->work, *others = &step->other_threads;
    share = (struct profile_copy_share){
        up_to(share.count, own->pageable_copies, others->pageable_copies),
        up_to(share.bytes, own->copy_bytes, others->copy_bytes),
        up_to(share.host_ns, own->copy_ns, others->copy_ns)};
    return share.count > step->calls / 2 ? share : (struct profile_copy_share){0};
}

/*
 * Pinning takes longer than one copy saves, so it helps only a buffer that is used again. Weights
 * that go up or come back once add up to no more than the device memory that holds them.
 */
static struct profile_copy_share repeated_pageable_copies(const struct review *review)
{
    const struct profile_cuda *cuda = &review->profile->cuda;
    struct profile_copy_share up = cuda->copies[COPY_H2D].pageable, sum = {0}, in_doubt = {0};
    const struct profile_copy_share *back = &cuda->copies[COPY_D2H].pageable;
    struct profile_call_site loading = sites_that_load(review, "pageable_copy");
    up = (struct profile_copy_share){without(up.count, loading.count),
                                     without(up.bytes, loading.bytes),
                                     without(up.host_ns, loading.total_ns)};
    int64_t held_bytes = 0;
    for (size_t i = 0; i < review->profile->job.processes.count; i++) {
        const struct profile_process *process = review->profile->job.processes.items[i];
        held_bytes = profile_sum(held_bytes, process->peak_bytes);
    }
    /* Where the weights' own lines are known, what else goes up so often is batches. */
    bool are_batches =
        loading.count > 0 && up.count >= (review->step ? review->step->calls / 2 : LEAST_BATCHES);
    add_share(are_batches || up.bytes / 3 * 2 > held_bytes ? &sum : &in_doubt, &up);
    add_share(back->bytes / 3 * 2 > held_bytes ? &sum : &in_doubt, back);
    in_doubt = part_in_steps(in_doubt, review->step);
    add_share(&sum, &in_doubt);
    if (sum.count > 0)
        sum.host_ns = profile_sum(sum.host_ns, syncs_after_copies_ns(review));
    return sum;
}

void advise_pageable_copies(struct review *review)
{
    struct pool *pool = review->pool;
    struct profile_copy_share sum = repeated_pageable_copies(review);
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
        format_ns(pool, sum.host_ns), callers_sentence(review, "pageable_copy"));
    review_add(review, (struct advice_finding){
                           .rule = "pageable_copies",
                           .title = "Copies use pageable memory",
                           .evidence = evidence,
                           .fix = "Pin the host buffers (cudaMallocHost, cudaHostRegister, or "
                                  "pin_memory=True in PyTorch) and copy asynchronously.",
                           .pytorch_fix = "Give the DataLoader pin_memory=True, or keep one pinned "
                                          "tensor, and copy with non_blocking=True.",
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
                   .pytorch_fix = "Join the tensors (torch.stack) and move them once, or create "
                                  "them on the device with device=.",
                   .at_stake_ns = at_stake_ns,
               });
}
