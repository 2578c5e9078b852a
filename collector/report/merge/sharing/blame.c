/*
 * Who waited for whom. Each wait is cut into pieces, one for each holder. It is matched against the
 * holds of profiled processes, and what they leave uncovered against the holders that `gpuprof run`
 * found in /proc (sightings.h). The rest has an unknown holder.
 */
#include <string.h>

#include "report/merge/sharing/at_once.h"
#include "report/merge/sharing/holds.h"
#include "report/merge/sharing/keepers.h"
#include "report/merge/sharing/sightings.h"

/* A sighted holder is assumed to hold for this long before and after. Checks are more frequent. */
#define SIGHTING_REACH_NS INT64_C(300000000)

/* As a rule, no call on a free lock is delayed for longer, nor more than one call in so many. */
#define LONGEST_DELAY_NS INT64_C(5000000)
enum { CALLS_PER_DELAY = 10 };

struct blame {
    struct profile *profile;
    struct locked_files files;
    struct sightings sightings;
    struct list timeline;
    bool has_all_holds;

    /* The wait being split, and its latest piece, which may yet grow. Its end is the cursor. */
    const struct profile_lock_span *wait;
    struct locked_file *file;
    bool keeps_pieces;
    struct profile_lock_span piece;
};

static void finish_piece(struct blame *blame)
{
    struct pool *pool = blame->profile->pool;
    struct profile_lock_span *piece = &blame->piece;
    if (piece->duration_ns == 0)
        return;
    sharing_charge(blame->profile, piece, piece->duration_ns);
    piece->unfinished &= lock_span_end_ns(piece) == lock_span_end_ns(blame->wait);
    if (blame->keeps_pieces)
        list_append(pool, &blame->timeline,
                    memcpy(pool_alloc(pool, sizeof *piece), piece, sizeof *piece));
}

static int64_t cursor_ns(const struct blame *blame)
{
    return lock_span_end_ns(&blame->piece);
}

/* Charges the wait, from the cursor to `end_ns`, to a holder, or to a reason why none is known. */
static void assign(struct blame *blame, int64_t end_ns, int64_t holder, const char *reason)
{
    struct profile_lock_span *piece = &blame->piece;
    int64_t start_ns = cursor_ns(blame);
    if (end_ns > lock_span_end_ns(blame->wait))
        end_ns = lock_span_end_ns(blame->wait);
    if (end_ns <= start_ns)
        return;
    if (piece->holder != holder || compare_texts(piece->reason, reason) != 0) {
        finish_piece(blame);
        *piece = *blame->wait;
        piece->start_epoch_ns = profile_sum(piece->start_epoch_ns, start_ns - piece->start_ns);
        piece->start_ns = start_ns;
        piece->holder = holder;
        piece->reason = reason;
    }
    piece->duration_ns = end_ns - piece->start_ns;
}

static void assign_sighted(struct blame *blame, int64_t end_ns,
                           const struct profile_sighting *sighting)
{
    if (end_ns <= cursor_ns(blame))
        return;
    if (sighting->pid == PROFILE_NULL) {
        assign(blame, end_ns, PROFILE_NULL, sighting->reason);
        return;
    }
    const struct profile_process *holder = sightings_holder(&blame->sightings, sighting);
    assign(blame, end_ns, holder->id, NULL);
    if (!holder->profiled && blame->keeps_pieces)
        sightings_draw_hold(&blame->sightings, &blame->piece);
}

static int64_t poll_ns_of(const struct profile_lock_span *wait)
{
    return wait->poll_ns > 0 ? wait->poll_ns : 0;
}

/*
 * A search of /proc takes time, in which the lock may pass on, often to the waiter itself. What it
 * then finds says nothing of the time before that hold, which its own record has.
 */
static bool is_of_a_later_hold(struct blame *blame, const struct profile_sighting *sighting)
{
    const struct profile_process *waiter = profile_process(blame->profile, blame->wait->process);
    if (sighting->pid == waiter->pid && blame->wait->poll_ns != PROFILE_NULL)
        return true;
    const struct list *holds = &blame->file->holds;
    int64_t latest_ns = profile_sum(sighting->first_ns, HANDOVER_NS);
    for (size_t i = first_hold_after(&blame->files, blame->file, cursor_ns(blame));
         i < holds->count; i++) {
        const struct profile_lock_span *hold = holds->items[i];
        if (hold->start_ns > latest_ns)
            break;
        if (profile_process(blame->profile, hold->process)->pid == sighting->pid)
            return true;
    }
    return false;
}

static const struct profile_sighting *next_sighting(struct blame *blame, size_t *at,
                                                    int64_t start_ns, int64_t end_ns)
{
    const struct profile_sighting *sighting;
    do
        sighting = sightings_next(&blame->sightings, blame->wait, at, start_ns, end_ns);
    while (sighting && is_of_a_later_hold(blame, sighting));
    return sighting;
}

/*
 * Charges the wait up to `end_ns` to sighted holders. Each sighting is extended at both ends by
 * SIGHTING_REACH_NS, but at most halfway to the next.
 */
static void assign_by_sightings(struct blame *blame, int64_t end_ns)
{
    int64_t reach_ns = profile_sum(SIGHTING_REACH_NS, poll_ns_of(blame->wait));
    int64_t from_ns = blame->wait->start_ns;
    int64_t until_ns = profile_sum(end_ns, SIGHTING_REACH_NS);
    size_t at = 0;
    const struct profile_sighting *next = next_sighting(blame, &at, from_ns, until_ns);
    while (next) {
        const struct profile_sighting *sighting = next;
        next = next_sighting(blame, &at, from_ns, until_ns);
        int64_t last_ns = profile_sum(sighting->last_ns, reach_ns);
        if (next)
            last_ns = lower(last_ns, sighting->last_ns + (next->first_ns - sighting->last_ns) / 2);
        assign(blame, lower(sighting->first_ns - SIGHTING_REACH_NS, end_ns), PROFILE_NULL,
               blame->wait->reason);
        assign_sighted(blame, lower(last_ns, end_ns), sighting);
    }
    assign(blame, end_ns, PROFILE_NULL, blame->wait->reason);
}

static bool was_stranger_seen(struct blame *blame, int64_t end_ns)
{
    size_t at = 0;
    const struct profile_sighting *sighting;
    while ((sighting = next_sighting(blame, &at, cursor_ns(blame), end_ns)))
        if (sighting->pid != PROFILE_NULL)
            return true;
    return false;
}

/* Charges the wait up to `end_ns`, a gap between two profiled holds. Either may be NULL. */
static void assign_gap(struct blame *blame, int64_t end_ns, const struct profile_lock_span *before,
                       const struct profile_lock_span *after)
{
    const struct profile_lock_span *wait = blame->wait;
    end_ns = lower(end_ns, lock_span_end_ns(wait));
    int64_t gap_ns = end_ns - cursor_ns(blame);
    if (gap_ns <= 0)
        return;
    bool was_met = before && lock_span_end_ns(before) > wait->start_ns;
    const struct profile_lock_span *neighbour = was_met || !after ? before : after;
    if (!neighbour || gap_ns - (was_met ? poll_ns_of(wait) : 0) > HANDOVER_NS ||
        was_stranger_seen(blame, end_ns)) {
        assign_by_sightings(blame, end_ns);
        return;
    }
    assign(blame, end_ns, neighbour->process, NULL);
    struct profile_lock *lock =
        was_met && poll_ns_of(wait) ? lock_of_span(blame->profile, wait) : NULL;
    if (lock)
        lock->overslept_ns = profile_sum(lock->overslept_ns, gap_ns);
}

/*
 * A call on a free lock sleeps while the kernel lists the locks for `gpuprof run`. That is brief
 * and rare, so where that command watched, such a call that won is a wait only if a holder shows.
 */
static bool was_only_delayed(struct blame *blame)
{
    const struct profile_lock_span *wait = blame->wait;
    const char *run_id = profile_process(blame->profile, wait->process)->run_id;
    size_t at = 0;
    if (wait->duration_ns > LONGEST_DELAY_NS || wait->poll_ns != PROFILE_NULL || !run_id ||
        !*run_id || !blame->has_all_holds || blame->piece.holder != PROFILE_NULL ||
        blame->piece.start_ns != wait->start_ns || next_sighting(blame, &at, 0, INT64_MAX))
        return false;
    size_t next = first_hold_after(&blame->files, blame->file, lock_span_end_ns(wait));
    const struct profile_lock_span *won = next ? blame->file->holds.items[next - 1] : NULL;
    return won && won->process == wait->process && won->start_ns == lock_span_end_ns(wait) &&
           blame->file->delays++ <= blame->file->holds.count / CALLS_PER_DELAY;
}

static void withdraw_wait(struct blame *blame)
{
    struct profile_lock *lock = lock_of_span(blame->profile, blame->wait);
    if (lock && lock->waits > 0 && lock->wait_ns >= blame->wait->duration_ns) {
        lock->waits--;
        lock->wait_ns -= blame->wait->duration_ns;
        blame->piece.duration_ns = 0;
    }
}

static void blame_wait(struct blame *blame, struct locked_file *file)
{
    const struct profile_lock_span *wait = blame->wait;
    const struct profile_lock_span *before = NULL;
    int64_t end_ns = lock_span_end_ns(wait);
    blame->piece = *wait;
    blame->piece.duration_ns = 0;
    sharing_charge(blame->profile, wait, -wait->duration_ns);
    for (size_t i = first_hold_reaching(&blame->files, file, wait->start_ns - HANDOVER_NS);
         i < file->holds.count; i++) {
        const struct profile_lock_span *hold = file->holds.items[i];
        if (hold->start_ns >= end_ns)
            break;
        if (!hold_is_in_the_way(hold, wait) ||
            lock_span_end_ns(hold) < wait->start_ns - HANDOVER_NS)
            continue;
        assign_gap(blame, hold->start_ns, before, hold);
        assign(blame, lock_span_end_ns(hold), hold->process, NULL);
        if (!before || lock_span_end_ns(hold) > lock_span_end_ns(before))
            before = hold;
    }
    assign_gap(blame, end_ns, before, NULL);
    if (was_only_delayed(blame))
        withdraw_wait(blame);
    finish_piece(blame);
}

/* A wait has length 0 if its process died at an unknown time. It can still be given a holder. */
static void blame_instant(struct blame *blame, struct locked_file *file,
                          struct profile_lock_span *wait)
{
    for (size_t i = first_hold_reaching(&blame->files, file, wait->start_ns); i < file->holds.count;
         i++) {
        const struct profile_lock_span *hold = file->holds.items[i];
        if (hold->start_ns > wait->start_ns)
            break;
        if (hold_is_in_the_way(hold, wait) && lock_span_end_ns(hold) >= wait->start_ns) {
            wait->holder = hold->process;
            wait->reason = NULL;
        }
    }
}

/* The timeline comes sorted by end. Spans that are too old to stay on it are not cut up. */
void sharing_blame(struct profile *profile, struct pool *scratch)
{
    keepers_join(profile, scratch);
    at_once_count(profile, scratch);
    struct blame blame = {
        profile, {profile, .scratch = scratch}, .sightings = sightings_take(profile, scratch)};
    struct list spans = profile->sharing.timeline;
    blame.has_all_holds = profile->sharing.lost_spans == 0;
    locked_files_add(&blame.files, &spans);
    for (size_t i = 0; i < spans.count; i++) {
        struct profile_lock_span *span = spans.items[i];
        bool is_unknown = !lock_span_is_hold(span) && span->holder == PROFILE_NULL;
        struct locked_file *file = is_unknown ? locked_file_of(&blame.files, span) : NULL;
        blame.wait = span;
        blame.file = file;
        blame.keeps_pieces = spans.count - i <= SHARING_TIMELINE_SPANS;
        if (file && !span->duration_ns)
            blame_instant(&blame, file, span);
        if (file && span->duration_ns)
            blame_wait(&blame, file);
        else if (blame.keeps_pieces)
            list_append(profile->pool, &blame.timeline, span);
        if (!blame.keeps_pieces)
            profile->sharing.lost_spans = profile_sum(profile->sharing.lost_spans, 1);
    }
    for (size_t i = 0; i < blame.sightings.holds.count; i++)
        list_append(profile->pool, &blame.timeline, blame.sightings.holds.items[i]);
    profile->sharing.timeline = blame.timeline;
}
