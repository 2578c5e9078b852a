#include "sharing/infer/infer.h"

#include <string.h>

static uint64_t take_ns(struct inference *state, const struct sharing_event *event)
{
    return infer_take_ns(state, event->start_ns, event->end_ns) + event->folded_ns;
}

static void count_phase(struct inference *state, enum sharing_phase phase,
                        const struct sharing_event *event)
{
    uint64_t ns = take_ns(state, event);
    if (!(event->flags & (EVENT_MUTED | EVENT_COUNTED)))
        state->sink->phase(state->context, phase, 1 + event->folded, ns,
                           event->flags & EVENT_INFERRED);
}

static struct infer_section *find_section(struct inference *state, uint32_t hold)
{
    for (unsigned i = 0; i < state->depth; i++)
        if (state->sections[i].hold == hold)
            return &state->sections[i];
    return NULL;
}

static void remove_section(struct inference *state, struct infer_section *section)
{
    size_t after = (size_t)(&state->sections[--state->depth] - section);
    memmove(section, section + 1, after * sizeof *section);
}

static void open_section(struct inference *state, const struct sharing_event *event)
{
    if (state->depth == INFER_MAX_SECTIONS)
        remove_section(state, state->sections);
    state->sections[state->depth++] = (struct infer_section){
        .hold = event->hold,
        .stem = event->file.stem,
        .inode = event->claim.inode,
        .start_ns = event->end_ns,
        .gpu_calls = event->thread_gpu_calls,
    };
}

static enum hold_use judge_section(struct inference *state, const struct infer_section *section,
                                   const struct sharing_event *event)
{
    struct ledger_hold hold = {
        .held_ns = ns_between(section->start_ns, event->start_ns),
        .slept_ns = section->slept_ns,
        .failed_writes = section->failed_writes,
        .had_gpu_work = event->thread_gpu_calls != section->gpu_calls,
    };
    if (section->read_ledger || section->wrote_ledger || section->failed_writes)
        state->sink->ledger_hold(state->context, event->lock, &hold);
    if (section->wrote_ledger)
        return USE_RESERVED;
    if (hold.failed_writes || hold.had_gpu_work || hold.slept_ns || hold.held_ns > INFER_BRIEF_NS)
        return USE_WORK;
    if (section->queried && !section->read_ledger)
        return USE_QUERIED;
    /* A file that is only read may yet prove to be the ledger. */
    return section->read_ledger || (section->read_other && !section->wrote_other) ? USE_READ_LEDGER
                                                                                  : USE_NOTHING;
}

static enum hold_use close_section(struct inference *state, const struct sharing_event *event)
{
    struct infer_section *section = find_section(state, event->hold);
    if (!section)
        return event->hold_use;
    /* EVENT_COUNTED: another thread released the lock, so the hold's length is unknown here. */
    enum hold_use use =
        event->flags & EVENT_COUNTED ? USE_WORK : judge_section(state, section, event);
    remove_section(state, section);
    return use;
}

void infer(struct inference *state, const struct sharing_event *event)
{
    if (event_is_file_access(event)) {
        infer_file_access(state, event);
        return;
    }
    infer_finish_access(state, event);
    struct wait_event step = {
        .flags = event->flags >> EVENT_WAIT_SHIFT,
        .start_ns = event->folded ? event->first_ns : event->start_ns,
        .end_ns = event->end_ns,
        .count = 1 + event->folded,
        .holds = state->depth,
        .lock = event->lock,
        .claim = event->claim,
        .answer = event->answer,
        .use = event->use,
    };
    switch (event->kind) {
    case EVENT_LOST:
        step.kind = WAIT_LOST;
        /* A thread that is in its own way does not need several locks. */
        for (unsigned i = 0; i < state->depth; i++)
            step.holds -= state->sections[i].inode == event->claim.inode;
        count_phase(state, PHASE_LOCK_ACQ, event);
        break;
    case EVENT_WON:
    case EVENT_ADOPT:
        step.kind = WAIT_WON;
        if (event->kind == EVENT_WON)
            count_phase(state, PHASE_LOCK_ACQ, event);
        else
            step.flags |= WAIT_RESUMES;
        if (find_section(state, event->hold))
            step.flags |= WAIT_IN_HOLD;
        else
            open_section(state, event);
        break;
    case EVENT_RELEASE:
        step.kind = WAIT_RELEASE;
        count_phase(state, PHASE_LOCK_REL, event);
        step.hold_use = close_section(state, event);
        state->has_reserved = step.hold_use == USE_RESERVED;
        break;
    case EVENT_QUERY:
        step.kind = WAIT_QUERY;
        step.flags |= state->depth ? WAIT_IN_HOLD : 0;
        count_phase(state, PHASE_VRAM_QRY, event);
        for (unsigned i = 0; i < state->depth; i++)
            state->sections[i].queried = true;
        break;
    case EVENT_SLEEP:
        step.kind = WAIT_SLEEP;
        step.slept_ns = take_ns(state, event);
        for (unsigned i = 0; i < state->depth; i++)
            state->sections[i].slept_ns += step.slept_ns;
        break;
    case EVENT_END:
        step.kind = WAIT_END;
        state->depth = 0;
        break;
    default:
        return;
    }
    waiter_step(&state->waiter, &step);
}
