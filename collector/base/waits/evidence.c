#include "base/waits/evidence.h"

/* Less device memory than this is a context's trifles, and not what a job came for. */
#define TRIFLE_BYTES (UINT64_C(256) << 20)

static void add_gpu(uint32_t gpus[WANT_MAX_GPUS], uint32_t gpu)
{
    for (unsigned i = 0; i < WANT_MAX_GPUS; i++) {
        if (!gpus[i] || gpus[i] == gpu) {
            gpus[i] = gpu;
            return;
        }
    }
}

bool evidence_is_empty(const struct record_answer *answer)
{
    return answer->others_bytes < answer->total_bytes / 8;
}

static bool is_full(const struct record_answer *answer)
{
    return answer->total_bytes && answer->others_bytes >= answer->total_bytes / 2;
}

void evidence_add(struct record_waiter *waiter, const struct record_answer *answer,
                  bool starts_round)
{
    struct record_answer *round = &waiter->answer;
    if (starts_round) {
        waiter->flags |= evidence_is_empty(round) ? WAITER_SAW_EMPTY : 0;
        waiter->earlier_free_bytes = round->free_bytes;
        round->free_bytes = round->total_bytes = round->others_bytes = 0;
    }
    for (unsigned i = 0; i < WANT_MAX_GPUS && answer->gpus[i]; i++)
        add_gpu(round->gpus, answer->gpus[i]);
    round->free_bytes += answer->free_bytes;
    if (answer->others_bytes >= round->others_bytes) {
        round->others_bytes = answer->others_bytes;
        round->total_bytes = answer->total_bytes;
    }
}

/* A child that was started before the last try is a job beside the polling, and not its outcome. */
static bool has_started_work(const struct record_waiter *waiter, const struct gpu_use *use)
{
    return use->children.works_ns != waiter->child_works_ns &&
           use->children.works_ns > waiter->op_start_ns &&
           use->children.works_ns + CHILD_START_TICK_NS > waiter->last_try_ns;
}

bool evidence_of_own_work(const struct record_waiter *waiter, const struct gpu_use *use)
{
    return use->thread_work != waiter->thread_work || has_started_work(waiter, use);
}

bool evidence_of_any_work(const struct record_waiter *waiter, const struct gpu_use *use)
{
    return evidence_of_own_work(waiter, use) || use->process_calls != waiter->gpu_calls ||
           use->peak_bytes || use->children.works_ns != waiter->child_works_ns;
}

/* A wait ends as soon as there is enough, so its last answer is better than the one before. */
static bool has_risen(const struct record_waiter *waiter)
{
    return waiter->polls && waiter->answer.free_bytes > waiter->earlier_free_bytes;
}

/* A wait that succeeds ends with a try. A sleep of the usual length means that it polls on. */
static bool is_polling_on(const struct record_waiter *waiter)
{
    return waiter->tail.count && waiter->tail.total_ns >= waiter->poll_ns / 16;
}

bool evidence_may_be_waiting(const struct record_waiter *waiter, bool is_asleep)
{
    if (waiter->state != WAITER_QUERIED || !waiter->polls ||
        (waiter->flags & (WAITER_WATCHES | WAITER_UNREAD)))
        return false;
    return !(waiter->flags & WAITER_SAW_EMPTY) ||
           (has_risen(waiter) && !is_asleep && !waiter->sleeps.count);
}

/* The process has used the GPU: was that held up for want of memory? */
static enum poll_verdict judge_work(const struct record_waiter *waiter,
                                    const struct wait_event *next)
{
    if (!evidence_of_own_work(waiter, &next->use)) {
        bool is_in_round =
            next->kind == WAIT_QUERY && next->start_ns < waiter->last_try_ns + WAIT_ROUND_NS;
        if ((waiter->flags & WAITER_WATCHES) || waiter->sleeps.count || is_in_round)
            return POLL_WATCHED;
    }
    bool had_memory = waiter->live_bytes >= TRIFLE_BYTES;
    bool has_grown = next->use.peak_bytes > waiter->live_bytes;
    if (!had_memory && (!waiter->gpu_calls || has_risen(waiter)))
        return POLL_WAITED;
    if (has_grown && (next->use.peak_bytes / 2 >= waiter->live_bytes || has_risen(waiter)))
        return POLL_WAITED;
    /* A caching allocator may need nothing new from the driver. */
    if (has_risen(waiter) && waiter->earlier_free_bytes < waiter->answer.total_bytes / 2 &&
        !is_polling_on(waiter) && !(waiter->flags & WAITER_WATCHES))
        return POLL_WAITED;
    return has_grown && !waiter->answer.total_bytes ? POLL_UNKNOWN : POLL_WATCHED;
}

/* A child has taken the GPU. One that watches its jobs starts the next after a sleep, not a try. */
static enum poll_verdict judge_child(const struct record_waiter *waiter, const struct gpu_use *use)
{
    bool watches = waiter->flags & WAITER_WATCHES;
    if ((waiter->flags & WAITER_ASIDE) && waiter->sleeps.count)
        return POLL_WATCHED;
    if (!has_started_work(waiter, use))
        return watches || use->children.works_ns <= waiter->op_start_ns ? POLL_WATCHED
                                                                        : POLL_UNKNOWN;
    bool follows_sleep =
        is_polling_on(waiter) && waiter->tail_end_ns < use->children.works_ns + CHILD_START_TICK_NS;
    return watches && follows_sleep ? POLL_WATCHED : POLL_WAITED;
}

/* It is still polling, or was until a signal came. */
static enum poll_verdict judge_hang(const struct record_waiter *waiter)
{
    if (waiter->flags & WAITER_SAW_EMPTY)
        return POLL_WATCHED;
    bool may_be_full = !waiter->answer.total_bytes || is_full(&waiter->answer);
    return may_be_full && waiter->live_bytes < TRIFLE_BYTES && !(waiter->flags & WAITER_UNREAD)
               ? POLL_LIKELY
               : POLL_UNKNOWN;
}

/* It has stopped polling, and has not been seen to take the GPU. */
static struct poll_finding judge_stop(const struct record_waiter *waiter, bool has_failed)
{
    /* A process's failure says little about a side thread. */
    if ((waiter->flags & WAITER_ASIDE) && (waiter->flags & WAITER_SAW_EMPTY) && has_failed)
        return (struct poll_finding){POLL_WATCHED, false};
    bool is_served = !is_polling_on(waiter) && has_risen(waiter);
    bool lacks_memory =
        waiter->answer.total_bytes ? is_full(&waiter->answer) : waiter->live_bytes < TRIFLE_BYTES;
    if (has_failed && !is_served && (!waiter->gpu_calls || lacks_memory))
        return (struct poll_finding){POLL_LIKELY, true};
    if ((waiter->flags & WAITER_SAW_EMPTY) && (is_polling_on(waiter) || waiter->gpu_calls))
        return (struct poll_finding){POLL_WATCHED, false};
    if (is_polling_on(waiter))
        return (struct poll_finding){POLL_UNKNOWN, true};
    bool is_likely = (is_served || !waiter->answer.total_bytes) && !waiter->gpu_calls;
    return (struct poll_finding){is_likely ? POLL_LIKELY : POLL_UNKNOWN, false};
}

struct poll_finding evidence_judge(const struct record_waiter *waiter,
                                   const struct wait_event *next, bool is_prompt)
{
    enum wait_ending ending = next->kind == WAIT_END ? next->ending : ENDING_QUIET;
    if (next->use.children.works_ns != waiter->child_works_ns)
        return (struct poll_finding){judge_child(waiter, &next->use), false};
    if (evidence_of_any_work(waiter, &next->use))
        return (struct poll_finding){judge_work(waiter, next), false};
    if (waiter->flags & WAITER_WATCHES)
        return (struct poll_finding){POLL_WATCHED, false};
    bool takes_turn = next->kind == WAIT_WON || next->kind == WAIT_LOST ||
                      (next->kind == WAIT_RELEASE && next->hold_use == USE_RESERVED);
    if (takes_turn || ending == ENDING_EXEC)
        return (struct poll_finding){POLL_WAITED, false};
    if (is_prompt && (ending == ENDING_CUT || ending == ENDING_STOPPED) &&
        (waiter->sleeps.count || !has_risen(waiter)))
        return (struct poll_finding){judge_hang(waiter), true};
    return judge_stop(waiter, is_prompt && ending == ENDING_FAILED);
}
