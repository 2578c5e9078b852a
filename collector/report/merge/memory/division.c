#include "report/merge/memory/division.h"

#include "base/hash.h"
#include "base/numbers.h"
#include "record/locks.h"
#include "report/merge/memory/span_index.h"
#include "report/profile/processes.h"

enum { MAX_LOOKS_BACK = 256 };

/* The time charged so far for each byte. An account catches up with it when it changes. */
struct rates {
    double all;
    double overslept;
};

struct account {
    struct share share; /* first, since `shares` lists accounts */
    int64_t bytes[2];   /* allocated and reserved */
    double ns;
    double overslept_ns;
    struct rates settled;
};

struct change {
    int64_t ns;
    struct account *account;
    int64_t bytes;
    bool is_reservation;
};

/* A time in which nothing changed. */
struct stretch {
    int64_t start_ns;
    int64_t end_ns;
    int64_t total_bytes;
    size_t changes;        /* how many came before it */
    struct stretch *cause; /* the stretch whose holders are charged for it */
    int64_t charged_ns;
    int64_t overslept_ns; /* of that, for later stretches */
    const struct account *largest;
};

static bool is_of_party(const void *item, const void *key)
{
    const struct party *a = item, *b = key;
    return a->holder == b->holder && compare_texts(a->reason, b->reason) == 0 &&
           compare_texts(a->device_uuid, b->device_uuid) == 0;
}

static struct account *account_of(struct division *division, struct party party)
{
    uint64_t hash = hash_number(0, (uint64_t)party.holder);
    struct account *account = index_find(&division->accounts, hash, is_of_party, &party);
    if (!account) {
        account = pool_alloc(division->pool, sizeof *account);
        account->share.party = party;
        index_add(division->pool, &division->accounts, hash, account);
        list_append(division->pool, &division->shares, account);
    }
    return account;
}

void division_add_stake(struct division *division, struct party party, int64_t start_ns,
                        int64_t end_ns, int64_t bytes, bool is_reservation)
{
    start_ns = higher(start_ns, division->start_ns - HANDOVER_NS);
    end_ns = lower(end_ns, division->end_ns);
    if (bytes <= 0 || end_ns <= start_ns)
        return;
    struct account *account = account_of(division, party);
    struct change *changes = pool_array(division->pool, 2, sizeof *changes);
    changes[0] = (struct change){start_ns, account, bytes, is_reservation};
    changes[1] = (struct change){end_ns, account, -bytes, is_reservation};
    list_append(division->pool, &division->changes, &changes[0]);
    list_append(division->pool, &division->changes, &changes[1]);
}

static int64_t weight_of(const struct account *account)
{
    return higher(account->bytes[false], account->bytes[true]);
}

/* Returns the change of its account's weight. */
static int64_t apply(const struct change *change)
{
    int64_t before = weight_of(change->account);
    change->account->bytes[change->is_reservation] += change->bytes;
    return weight_of(change->account) - before;
}

static int by_time(const void *left, const void *right)
{
    const struct change *a = left, *b = right;
    return compare_numbers(a->ns, b->ns);
}

/* Every stake ends, so this leaves the accounts empty. Returns the number of stretches. */
static size_t cut(const struct division *division, struct stretch *stretches)
{
    const struct list *changes = &division->changes;
    size_t count = 0;
    int64_t at_ns = division->start_ns - HANDOVER_NS, total_bytes = 0;
    for (size_t i = 0; i <= changes->count; i++) {
        const struct change *change = i < changes->count ? changes->items[i] : NULL;
        int64_t next_ns = change ? change->ns : division->end_ns;
        if (next_ns > at_ns) {
            stretches[count] =
                (struct stretch){at_ns, next_ns, total_bytes, i, .cause = &stretches[count]};
            count++;
        }
        at_ns = next_ns;
        total_bytes += change ? apply(change) : 0;
    }
    return count;
}

static int64_t waited_ns(const struct division *division, int64_t start_ns, int64_t end_ns)
{
    return higher(0, end_ns - higher(start_ns, division->start_ns));
}

/*
 * The fullest stretch up to `last` in which the last try may have failed, which was at `tried_ns`
 * or later. A holder may let go in several steps, and this is before the first of them.
 */
static struct stretch *at_last_try(struct stretch *stretches, size_t last, int64_t tried_ns)
{
    size_t at = last;
    for (size_t i = last; i-- > 0 && last - i < MAX_LOOKS_BACK && stretches[i].end_ns > tried_ns;)
        at = stretches[i].total_bytes > stretches[at].total_bytes ? i : at;
    while (at > 0 && stretches[at - 1].total_bytes > stretches[at].total_bytes &&
           stretches[last].end_ns - stretches[at].start_ns < HANDOVER_NS)
        at--;
    return &stretches[at];
}

/*
 * While no more than `enough_bytes` are held, the waiter is only asleep. If that is no longer than
 * a poll, those who had the memory before are still the cause.
 */
static void pass_on_lulls(const struct division *division, struct stretch *stretches, size_t count,
                          int64_t enough_bytes)
{
    for (size_t first = 0, end; first < count; first = end + 1) {
        for (end = first; end < count && stretches[end].total_bytes <= enough_bytes;)
            end++;
        if (end == first || (first == 0 && end == count))
            continue;
        int64_t lull_ns = waited_ns(division, stretches[first].start_ns, stretches[end - 1].end_ns);
        if (lull_ns - HANDOVER_NS > (first ? division->poll_ns : 0))
            continue;
        struct stretch *cause =
            first ? at_last_try(stretches, first - 1, stretches[end - 1].end_ns - division->poll_ns)
                  : &stretches[end];
        for (size_t i = first; i < end; i++)
            if (first || stretches[i].total_bytes == 0)
                stretches[i].cause = cause;
    }
}

static const struct account *largest_of(const struct list *accounts)
{
    const struct account *largest = accounts->items[0];
    for (size_t i = 1; i < accounts->count; i++)
        if (weight_of(accounts->items[i]) > weight_of(largest))
            largest = accounts->items[i];
    return largest;
}

static void charge(struct division *division, struct stretch *stretches, size_t count,
                   struct account *nobody)
{
    const struct account *largest = NULL;
    struct rates rates = {0};
    for (size_t i = 0, done = 0; i <= count; i++) {
        for (; done < (i < count ? stretches[i].changes : division->changes.count); done++) {
            const struct change *change = division->changes.items[done];
            struct account *account = change->account;
            account->ns += (double)weight_of(account) * (rates.all - account->settled.all);
            account->overslept_ns +=
                (double)weight_of(account) * (rates.overslept - account->settled.overslept);
            account->settled = rates;
            if (apply(change) < 0 && account == largest)
                largest = NULL;
            else if (largest && weight_of(account) > weight_of(largest))
                largest = account;
        }
        if (i == count || stretches[i].charged_ns == 0)
            continue;
        if (stretches[i].total_bytes == 0) {
            nobody->ns += (double)stretches[i].charged_ns;
            stretches[i].largest = nobody;
        } else {
            rates.all += (double)stretches[i].charged_ns / (double)stretches[i].total_bytes;
            rates.overslept += (double)stretches[i].overslept_ns / (double)stretches[i].total_bytes;
            stretches[i].largest = largest = largest ? largest : largest_of(&division->shares);
        }
    }
}

/* Rounds the running sum, so that the shares add up exactly, and drops the empty ones. */
static void round_shares(struct division *division)
{
    struct list *shares = &division->shares;
    int64_t whole_ns = division->end_ns - division->start_ns, given_ns = 0;
    double all_ns = 0, so_far_ns = 0;
    for (size_t i = 0; i < shares->count; i++)
        all_ns += ((const struct account *)shares->items[i])->ns;
    size_t kept = 0;
    for (size_t i = 0; i < shares->count; i++) {
        struct account *account = shares->items[i];
        so_far_ns += account->ns;
        int64_t due_ns =
            so_far_ns >= all_ns ? whole_ns : (int64_t)(so_far_ns / all_ns * (double)whole_ns + 0.5);
        account->share.ns = lower(due_ns, whole_ns) - given_ns;
        account->share.overslept_ns =
            lower((int64_t)(account->overslept_ns + 0.5), account->share.ns);
        given_ns += account->share.ns;
        if (account->share.ns > 0)
            shares->items[kept++] = account;
    }
    shares->count = kept;
}

static void list_pieces(struct division *division, const struct stretch *stretches, size_t count)
{
    struct piece *piece = NULL;
    for (size_t i = 0; i < count; i++) {
        if (stretches[i].end_ns <= division->start_ns)
            continue;
        const struct party *party = &stretches[i].cause->largest->share.party;
        if (!piece || piece->party != party) {
            piece = pool_alloc(division->pool, sizeof *piece);
            piece->start_ns = higher(stretches[i].start_ns, division->start_ns);
            piece->party = party;
            list_append(division->pool, &division->pieces, piece);
        }
        piece->end_ns = stretches[i].end_ns;
    }
}

void division_settle(struct division *division)
{
    struct account *nobody = account_of(division, division->nobody);
    list_sort(division->pool, &division->changes, by_time);
    struct stretch *stretches =
        pool_array(division->pool, division->changes.count + 1, sizeof *stretches);
    size_t count = cut(division, stretches);
    pass_on_lulls(division, stretches, count, 0);
    /* What was held when the wait ended left enough. */
    if (!division->is_unfinished)
        pass_on_lulls(division, stretches, count, stretches[count - 1].total_bytes);
    for (size_t i = 0; i < count; i++) {
        int64_t ns = waited_ns(division, stretches[i].start_ns, stretches[i].end_ns);
        stretches[i].cause->charged_ns += ns;
        /* Only a try that succeeds shows that there was enough. */
        if (stretches[i].cause < &stretches[i] && !division->is_unfinished)
            stretches[i].cause->overslept_ns += ns;
    }
    charge(division, stretches, count, nobody);
    list_pieces(division, stretches, count);
    round_shares(division);
}
