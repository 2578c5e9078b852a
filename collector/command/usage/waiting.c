#include "command/usage/waiting.h"

#include <math.h>
#include <pwd.h>
#include <unistd.h>

#include "base/numbers.h"
#include "command/os/printf.h"
#include "command/records/commands.h"
#include "command/usage/calendar.h"
#include "command/usage/family.h"
#include "command/usage/placing.h"
#include "command/usage/sweep.h"
#include "record/locks.h"

/* A waiter may say that it slept on for so long after another user had let go. */
#define LONGEST_OVERSLEEP_NS (60 * SECOND_NS)

/* Beyond FEW_PIECES, an account's pieces are joined into ones of 1/AGE_PARTS of their age. */
enum { FEW_PIECES = 32, AGE_PARTS = 16 };

struct charging {
    struct usage_gathering *gathering;
    const struct profile *joint;
    struct pool *scratch;

    struct usage_party *waiter;
    struct list waits; /* both of struct usage_piece */
    struct list blame;
    int64_t settle_epoch_ns;
};

static struct usage_party *party_of(const struct charging *charging, int64_t id)
{
    return index_find(&charging->gathering->by_joint_id, (uint64_t)id, NULL, NULL);
}

/* Files `blank` under each GPU of a purpose, with an equal part of its waiting. */
static void add_pieces(struct charging *charging, struct list *pieces, struct usage_account account,
                       const struct list *gpus, const struct usage_piece *blank)
{
    struct usage_gathering *gathering = charging->gathering;
    int64_t count = higher((int64_t)gpus->count, 1);
    for (int64_t i = 0; i < count; i++) {
        const struct party_gpu *gpu = gpus->count ? gpus->items[i] : NULL;
        struct usage_piece *piece = pool_alloc(charging->scratch, sizeof *piece);
        *piece = *blank;
        if (gpu) {
            account.gpu_uuid = gpu->slice ? gpu->slice : gpu->uuid;
            account.gpu_number = gpu->number;
        }
        account.lock = account.gpu_uuid ? NULL : account.lock;
        piece->account = usage_account_intern(gathering->pool, &gathering->accounts, &account);
        int64_t *ns = blank->blocked_others_ns ? &piece->blocked_others_ns : &piece->waited_ns;
        *ns = *ns / count + (i < *ns % count);
        list_append(charging->scratch, pieces, piece);
    }
}

/* A wait for memory may name its GPU itself. */
static struct purpose purpose_of(struct charging *charging, const struct usage_party *party,
                                 const struct profile_wait *row, int64_t epoch_ns)
{
    struct purpose purpose = family_purpose(charging->scratch, party, epoch_ns, row->path);
    if (!row->device_uuid)
        return purpose;
    struct party_gpu *gpu = pool_alloc(charging->scratch, sizeof *gpu);
    *gpu = (struct party_gpu){row->device_uuid, .number = PROFILE_NULL};
    for (size_t i = 0; i < purpose.gpus.count; i++)
        if (!compare_texts(((struct party_gpu *)purpose.gpus.items[i])->uuid, row->device_uuid))
            gpu = purpose.gpus.items[i];
    purpose.gpus = (struct list){0};
    list_append(charging->scratch, &purpose.gpus, gpu);
    return purpose;
}

static struct usage_account account_of(const struct usage_party *party,
                                       const struct profile_wait *row, const char *program)
{
    return (struct usage_account){party->user, program, party->process.host,
                                  .gpu_number = PROFILE_NULL, .lock = row->path};
}

static void add_wait(const struct profile_wait *row, const struct usage_stretch *stretch,
                     void *context)
{
    struct charging *charging = context;
    struct purpose purpose = purpose_of(charging, charging->waiter, row, stretch->end_epoch_ns);
    add_pieces(charging, &charging->waits, account_of(charging->waiter, row, purpose.program),
               &purpose.gpus,
               &(struct usage_piece){NULL, stretch->start_epoch_ns, stretch->end_epoch_ns,
                                     .waited_ns = (int64_t)stretch->weight});
}

static bool is_trusted(const struct usage_party *observer, int64_t about_uid)
{
    int64_t uid = observer->record.uid;
    return uid == 0 || uid == geteuid() || uid == about_uid;
}

/* Of a holder that has no record, nothing is known but what the waiter's record says. */
static void blame_stranger(struct charging *charging, const struct profile_wait *row,
                           const struct usage_stretch *stretch)
{
    const struct profile_process *holder = profile_process(charging->joint, row->holder);
    struct purpose purpose = purpose_of(charging, charging->waiter, row, stretch->end_epoch_ns);
    struct usage_account account =
        account_of(charging->waiter, row, command_job_name(charging->scratch, holder, false));
    account.user = NULL;
    if (holder->uid >= 0 && is_trusted(charging->waiter, holder->uid)) {
        const struct passwd *user = getpwuid((uid_t)holder->uid);
        account.user =
            user ? user->pw_name : pool_printf(charging->scratch, "%u", (uid_t)holder->uid);
    }
    add_pieces(charging, &charging->blame, account, &purpose.gpus,
               &(struct usage_piece){NULL, stretch->start_epoch_ns, stretch->end_epoch_ns,
                                     PROFILE_NULL, PROFILE_NULL, PROFILE_NULL, PROFILE_NULL,
                                     PROFILE_NULL, NAN, NAN, PROFILE_NULL,
                                     (int64_t)stretch->weight});
}

/* From the start of the first hold that a stretch meets to the end of the last. */
static void meet_holds(struct usage_stretch *met, const struct list *holds,
                       const struct usage_stretch *stretch)
{
    size_t first = stretches_first_after(holds, stretch->start_epoch_ns - LONGEST_OVERSLEEP_NS);
    size_t end = stretches_first_after(holds, stretch->end_epoch_ns);
    end += end < holds->count &&
           overlap_ns(holds->items[end], 0, profile_sum(stretch->end_epoch_ns, HANDOVER_NS));
    if (first >= end)
        return;
    met->start_epoch_ns =
        lower(met->start_epoch_ns, ((struct usage_stretch *)holds->items[first])->start_epoch_ns);
    met->end_epoch_ns =
        higher(met->end_epoch_ns, ((struct usage_stretch *)holds->items[end - 1])->end_epoch_ns);
}

/* Cuts a stretch of blame down to what the holder's own record bears out. False for nothing. */
static bool bear_out(const struct usage_party *holder, const struct profile_wait *row,
                     struct usage_stretch *stretch)
{
    bool is_for_lock = compare_texts(row->resource, RESOURCE_LOCK) == 0;
    struct usage_stretch met = {INT64_MAX, 0, 0};
    for (size_t i = 0; i < holder->locks.count; i++) {
        const struct party_lock *lock = holder->locks.items[i];
        if (is_for_lock)
            meet_holds(&met, &lock->holds, stretch);
        else if (lock->guards_ledger)
            met = (struct usage_stretch){holder->record.start_epoch_ns,
                                         holder->record.last_epoch_ns, 0};
    }
    for (size_t i = 0; !is_for_lock && i < holder->gpus.count; i++) {
        const struct list *pieces = &((const struct party_gpu *)holder->gpus.items[i])->pieces;
        met.start_epoch_ns =
            lower(met.start_epoch_ns, ((struct usage_piece *)pieces->items[0])->start_epoch_ns);
        met.end_epoch_ns =
            higher(met.end_epoch_ns,
                   ((struct usage_piece *)pieces->items[pieces->count - 1])->end_epoch_ns);
    }
    if (met.end_epoch_ns <= met.start_epoch_ns)
        return false;
    int64_t from_ns = higher(stretch->start_epoch_ns, met.start_epoch_ns - HANDOVER_NS);
    int64_t until_ns =
        lower(stretch->end_epoch_ns, profile_sum(met.end_epoch_ns, LONGEST_OVERSLEEP_NS));
    double share =
        (double)overlap_ns(stretch, from_ns, until_ns) / (double)overlap_ns(stretch, 0, INT64_MAX);
    *stretch = (struct usage_stretch){from_ns, until_ns, stretch->weight * share};
    return stretch->weight >= 1;
}

static void blame_party(struct charging *charging, const struct profile_wait *row,
                        const struct usage_party *holder, struct usage_stretch stretch)
{
    if (!is_trusted(charging->waiter, holder->record.uid) && !bear_out(holder, row, &stretch))
        return;
    if (holder->record.has_ended)
        charging->settle_epoch_ns = higher(charging->settle_epoch_ns, stretch.end_epoch_ns);
    if (family_is_one_job(charging->waiter, holder))
        return;
    struct purpose purpose = purpose_of(charging, holder, row, stretch.start_epoch_ns);
    if (!purpose.gpus.count)
        purpose.gpus = purpose_of(charging, charging->waiter, row, stretch.end_epoch_ns).gpus;
    add_pieces(charging, &charging->blame, account_of(holder, row, purpose.program), &purpose.gpus,
               &(struct usage_piece){NULL, stretch.start_epoch_ns, stretch.end_epoch_ns,
                                     .blocked_others_ns = (int64_t)stretch.weight});
}

static void add_blame(const struct profile_wait *row, const struct usage_stretch *stretch,
                      void *context)
{
    struct charging *charging = context;
    const struct usage_party *holder = party_of(charging, row->holder);
    if (stretch->end_epoch_ns <= charging->waiter->record.settled_epoch_ns)
        return;
    if (holder)
        blame_party(charging, row, holder, *stretch);
    else if (profile_process(charging->joint, row->holder))
        blame_stranger(charging, row, stretch);
}

static int compare_accounts(const struct usage_piece *a, const struct usage_piece *b)
{
    int order = compare_numbers((intptr_t)a->account, (intptr_t)b->account);
    return order ? order : compare_numbers(usage_piece_kind(a), usage_piece_kind(b));
}

static int by_account_and_start(const void *left, const void *right)
{
    const struct usage_piece *a = left, *b = right;
    int order = compare_accounts(a, b);
    return order ? order : compare_numbers(a->start_epoch_ns, b->start_epoch_ns);
}

/* Appends copies of the pieces to `out`, and fewer of them if they are many. */
static void publish(struct charging *charging, struct list *pieces, struct list *out)
{
    struct pool *pool = charging->gathering->pool;
    int64_t last_ns = charging->waiter->record.last_epoch_ns;
    list_sort(charging->scratch, pieces, by_account_and_start);
    for (size_t first = 0, end; first < pieces->count; first = end) {
        const struct usage_piece *piece = pieces->items[first];
        int64_t until_ns = piece->end_epoch_ns;
        if (pieces->count > FEW_PIECES)
            until_ns = higher(
                until_ns,
                profile_sum(piece->start_epoch_ns,
                            higher(SECOND_NS, (last_ns - piece->start_epoch_ns) / AGE_PARTS)));
        end = first + 1;
        while (end < pieces->count && !compare_accounts(piece, pieces->items[end]) &&
               ((const struct usage_piece *)pieces->items[end])->end_epoch_ns <= until_ns)
            end++;
        struct usage_piece *merged = pool_alloc(pool, sizeof *merged);
        *merged = usage_merge(charging->scratch,
                              &(struct list){.items = pieces->items + first, .count = end - first});
        list_append(pool, out, merged);
    }
}

/*
 * A holder's share of a long wait is spread evenly over it. Once others that shared its start have
 * been removed, that would put more on its end than was waited there.
 */
static double blame_scale(const struct charging *charging, int64_t from_ns, int64_t until_ns)
{
    double waited_ns = 0, blamed_ns = 0;
    for (size_t i = 0; i < charging->waits.count; i++) {
        const struct usage_piece *piece = charging->waits.items[i];
        waited_ns += (double)usage_piece_share(piece, piece->waited_ns, from_ns, until_ns);
    }
    for (size_t i = 0; i < charging->blame.count; i++) {
        const struct usage_piece *piece = charging->blame.items[i];
        blamed_ns += (double)usage_piece_share(piece, piece->blocked_others_ns, from_ns, until_ns);
    }
    return from_ns > 0 && blamed_ns > waited_ns ? waited_ns / blamed_ns : 1;
}

static void publish_blame(struct charging *charging, int64_t from_ns, int64_t until_ns,
                          struct list *out)
{
    struct list parts = {0};
    double scale = blame_scale(charging, from_ns, until_ns);
    for (size_t i = 0; i < charging->blame.count; i++) {
        const struct usage_piece *piece = charging->blame.items[i];
        int64_t ns = usage_piece_share(piece, piece->blocked_others_ns, from_ns, until_ns);
        ns = scale < 1 ? (int64_t)((double)ns * scale) : ns;
        if (ns <= 0)
            continue;
        struct usage_piece *part = pool_alloc(charging->scratch, sizeof *part);
        *part = *piece;
        part->start_epoch_ns = higher(piece->start_epoch_ns, from_ns);
        part->end_epoch_ns = lower(piece->end_epoch_ns, until_ns);
        part->blocked_others_ns = ns;
        list_append(charging->scratch, &parts, part);
    }
    publish(charging, &parts, out);
}

static void add_waiter(struct charging *charging, const struct placing *placing)
{
    struct usage_record *record = &charging->waiter->record;
    charging->waits = charging->blame = (struct list){0};
    charging->settle_epoch_ns = record->settled_epoch_ns;
    placing_visit(placing, charging->scratch, charging->waiter,
                  &(struct placing_visitor){add_wait, add_blame, charging});
    publish(charging, &charging->waits, &record->pieces);
    if (!record->has_ended) {
        publish_blame(charging, record->settled_epoch_ns, charging->settle_epoch_ns,
                      &record->settled);
        record->settled_epoch_ns = charging->settle_epoch_ns;
    }
    publish_blame(charging, record->settled_epoch_ns, INT64_MAX, &record->pieces);
}

void waiting_add(struct usage_gathering *gathering, const struct profile *joint)
{
    enum { MOST_SCRATCH_BYTES = 1 << 20 };
    struct pool pool = {0}, scratch = {0};
    struct charging charging = {gathering, joint, .scratch = &scratch};
    const struct placing *placing = placing_new(&pool, joint);
    for (size_t i = 0; i < gathering->parties.count; i++) {
        charging.waiter = gathering->parties.items[i];
        if (!charging.waiter->is_folded)
            add_waiter(&charging, placing);
        if (scratch.total_bytes > MOST_SCRATCH_BYTES)
            pool_free(&scratch);
    }
    pool_free(&scratch);
    pool_free(&pool);
}
