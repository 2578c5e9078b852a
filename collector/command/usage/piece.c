#include "command/usage/piece.h"

#include <math.h>

#include "base/hash.h"
#include "report/profile/processes.h"

static bool is_same_account(const void *item, const void *key)
{
    const struct usage_account *a = item, *b = key;
    return !compare_texts(a->user, b->user) && !compare_texts(a->program, b->program) &&
           !compare_texts(a->host, b->host) && !compare_texts(a->gpu_uuid, b->gpu_uuid) &&
           a->gpu_number == b->gpu_number && !compare_texts(a->lock, b->lock);
}

const struct usage_account *usage_account_intern(struct pool *pool, struct index *accounts,
                                                 const struct usage_account *account)
{
    const char *texts[] = {account->user, account->program, account->host, account->gpu_uuid,
                           account->lock};
    uint64_t hash = (uint64_t)account->gpu_number;
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
        hash = hash_text(hash, texts[i] ? texts[i] : "");
    struct usage_account *copy = index_find(accounts, hash, is_same_account, account);
    if (copy)
        return copy;
    copy = pool_alloc(pool, sizeof *copy);
    *copy = (struct usage_account){pool_text(pool, account->user),
                                   pool_text(pool, account->program),
                                   pool_text(pool, account->host),
                                   pool_text(pool, account->gpu_uuid),
                                   account->gpu_number,
                                   pool_text(pool, account->lock)};
    index_add(pool, accounts, hash, copy);
    return copy;
}

unsigned usage_piece_kind(const struct usage_piece *piece)
{
    const int64_t figures[] = {piece->held_ns,          piece->busy_ns,    piece->outside_lock_ns,
                               piece->launches,         piece->peak_bytes, piece->waited_ns,
                               piece->blocked_others_ns};
    unsigned kind = isnan(piece->idle_byte_seconds) != 0;
    for (size_t i = 0; i < sizeof figures / sizeof *figures; i++)
        kind = kind << 1 | (figures[i] == PROFILE_NULL);
    return kind;
}

static int64_t share_before(const struct usage_piece *piece, int64_t amount, int64_t epoch_ns)
{
    if (epoch_ns <= piece->start_epoch_ns)
        return 0;
    if (epoch_ns >= piece->end_epoch_ns)
        return amount;
    int64_t length_ns = piece->end_epoch_ns - piece->start_epoch_ns;
    __extension__ __int128 area = (__int128)amount * (epoch_ns - piece->start_epoch_ns);
    return (int64_t)((area + length_ns / 2) / length_ns);
}

int64_t usage_piece_share(const struct usage_piece *piece, int64_t amount, int64_t from_epoch_ns,
                          int64_t until_epoch_ns)
{
    if (amount <= 0 || until_epoch_ns <= from_epoch_ns)
        return amount == PROFILE_NULL ? PROFILE_NULL : 0;
    return share_before(piece, amount, until_epoch_ns) - share_before(piece, amount, from_epoch_ns);
}
