#include "command/usage/gather.h"

#include "base/numbers.h"
#include "command/usage/family.h"
#include "command/usage/waiting.h"

struct usage_gathering *usage_gathering_new(struct pool *pool)
{
    struct usage_gathering *gathering = pool_alloc(pool, sizeof *gathering);
    gathering->pool = pool;
    return gathering;
}

void usage_gather(const struct survey_member *member, void *context)
{
    struct usage_gathering *gathering = context;
    struct usage_party *party = party_new(gathering->pool, member);
    list_append(gathering->pool, &gathering->parties, party);
    index_add(gathering->pool, &gathering->by_joint_id, (uint64_t)member->joint_id, party);
}

/* Within a piece it is not known when the work ran, so all that fits in others' holds is put there.
 */
static int64_t outside_ns(const struct usage_piece *piece, const struct cover *cover)
{
    if (piece->busy_ns == PROFILE_NULL || (!cover->locks && cover->has_foreign))
        return piece->busy_ns;
    if (cover->has_ledger)
        return 0;
    if (piece->outside_lock_ns == PROFILE_NULL)
        return PROFILE_NULL;
    return higher(0, piece->outside_lock_ns - stretches_overlap_ns(&cover->holds,
                                                                   piece->start_epoch_ns,
                                                                   piece->end_epoch_ns));
}

static void add_work(struct usage_gathering *gathering, struct usage_party *party,
                     const struct party_gpu *gpu)
{
    struct pool *pool = gathering->pool;
    struct cover cover = family_cover(pool, party, gpu);
    const struct usage_account *account = usage_account_intern(
        pool, &gathering->accounts,
        &(struct usage_account){party->user, party->record.program, party->process.host,
                                gpu->slice ? gpu->slice : gpu->uuid, gpu->number, cover.locks});
    for (size_t i = 0; i < gpu->pieces.count; i++) {
        struct usage_piece *piece = gpu->pieces.items[i];
        piece->account = account;
        piece->outside_lock_ns = outside_ns(piece, &cover);
        list_append(pool, &party->record.pieces, piece);
    }
}

struct list usage_gathering_finish(struct usage_gathering *gathering, const struct survey *survey,
                                   usage_recall *recall, void *context)
{
    struct pool *pool = gathering->pool;
    struct list records = {0};
    family_link(pool, &gathering->parties);
    for (size_t i = 0; i < gathering->parties.count; i++) {
        struct usage_party *party = gathering->parties.items[i];
        party->is_folded = recall && recall(&party->record, context);
        if (party->is_folded)
            continue;
        for (size_t at = 0; at < party->gpus.count; at++)
            add_work(gathering, party, party->gpus.items[at]);
        list_append(pool, &records, &party->record);
    }
    waiting_add(gathering, survey->joint);
    return records;
}
