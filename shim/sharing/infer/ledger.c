/* The half of inference that turns file accesses under a lock into ledger_rd and ledger_wr. */
#include <stddef.h>

#include "sharing/infer/infer.h"

static struct infer_file *find_file(struct inference *state, uint32_t name)
{
    for (unsigned i = 0; i < INFER_MAX_FILES; i++)
        if (state->files[i].name == name)
            return &state->files[i];
    return NULL;
}

/* Reuses the slots round-robin, and evicts a known ledger only if all are ledgers. */
static struct infer_file *add_file(struct inference *state, uint32_t name)
{
    struct infer_file *file = NULL;
    for (unsigned tries = 0; tries < INFER_MAX_FILES && (!file || file->is_ledger); tries++)
        file = &state->files[state->next_file++ % INFER_MAX_FILES];
    *file = (struct infer_file){.name = name};
    return file;
}

static struct infer_section *innermost(struct inference *state)
{
    return &state->sections[state->depth - 1];
}

static bool is_known_ledger(struct inference *state, const struct sharing_event *event)
{
    for (unsigned i = 0; i < state->depth; i++)
        if (state->sections[i].stem == event->file.stem)
            return true;
    const struct infer_file *file = find_file(state, event->file.name);
    return (event->flags & EVENT_NAMED_LEDGER) || (file && file->is_ledger);
}

bool infer_cares_for(const struct inference *state, struct file_key file, uint64_t now_ns)
{
    for (unsigned i = 0; i < state->depth; i++)
        if (state->sections[i].stem == file.stem ||
            ns_between(state->sections[i].start_ns, now_ns) <= INFER_BRIEF_NS)
            return true;
    for (unsigned i = 0; state->depth && i < INFER_MAX_FILES; i++)
        if (state->files[i].name == file.name && state->files[i].is_ledger)
            return true;
    return false;
}

/* A file that is rewritten in the hold that read it is a ledger: its past readings count too. */
static bool learn_ledger(struct inference *state, uint32_t name)
{
    struct infer_file *file = find_file(state, name);
    if (!file || file->read_in_hold != innermost(state)->hold)
        return false;
    if (file->readings)
        state->sink->phase(state->context, PHASE_LEDGER_RD, file->readings, file->total_ns, false);
    *file = (struct infer_file){.name = name, .is_ledger = true};
    innermost(state)->read_ledger = true;
    return true;
}

static void finish_reading(struct inference *state, const struct sharing_event *next)
{
    const struct infer_access *access = &state->access;
    uint64_t end_ns = access->end_ns;
    if (next->kind != EVENT_SLEEP && next->thread_gpu_calls == access->gpu_calls &&
        next->start_ns > end_ns && next->start_ns - end_ns <= INFER_PARSE_NS)
        end_ns = next->start_ns;
    uint64_t ns = infer_take_ns(state, access->start_ns, end_ns);
    if (access->is_ledger) {
        innermost(state)->read_ledger = true;
        if (!access->muted)
            state->sink->phase(state->context, PHASE_LEDGER_RD, 1, ns, false);
        return;
    }
    struct infer_file *file = find_file(state, access->name);
    if (!file)
        file = add_file(state, access->name);
    file->read_in_hold = innermost(state)->hold;
    file->readings += !access->muted;
    file->total_ns += access->muted ? 0 : ns;
    innermost(state)->read_other = true;
}

static void finish_writing(struct inference *state)
{
    const struct infer_access *access = &state->access;
    if (!access->is_ledger && !learn_ledger(state, access->name)) {
        innermost(state)->wrote_other = true;
        return;
    }
    innermost(state)->wrote_ledger |= !access->failed;
    innermost(state)->failed_writes += access->failed;
    uint64_t ns = infer_take_ns(state, access->start_ns, access->end_ns);
    if (!access->muted)
        state->sink->phase(state->context, PHASE_LEDGER_WR, 1, ns, false);
}

void infer_finish_access(struct inference *state, const struct sharing_event *next)
{
    if (!state->access.name)
        return;
    if (state->access.phase == PHASE_LEDGER_RD)
        finish_reading(state, next);
    else
        finish_writing(state);
    state->access.name = 0;
}

static void start_access(struct inference *state, enum sharing_phase phase,
                         const struct sharing_event *event)
{
    infer_finish_access(state, event);
    state->access = (struct infer_access){
        .phase = phase,
        .name = event->file.name,
        .start_ns = event->start_ns,
        .end_ns = event->end_ns,
        .gpu_calls = event->thread_gpu_calls,
        .is_ledger = is_known_ledger(state, event),
        .muted = event->flags & EVENT_MUTED,
    };
}

static bool is_writing(const struct infer_access *access)
{
    return access->name && access->phase == PHASE_LEDGER_WR;
}

static void on_read_or_write(struct inference *state, const struct sharing_event *event)
{
    struct infer_access *access = &state->access;
    enum sharing_phase phase = event->kind == EVENT_READ ? PHASE_LEDGER_RD : PHASE_LEDGER_WR;
    if (access->name == event->file.name && access->phase == phase && !access->closed &&
        access->gpu_calls == event->thread_gpu_calls) {
        access->end_ns = event->end_ns;
        return;
    }
    /* Access to another file, such as a log, does not split one ledger_wr into two. */
    if (is_writing(access) && access->is_ledger && !is_known_ledger(state, event))
        return;
    start_access(state, phase, event);
}

static void on_rename(struct inference *state, const struct sharing_event *event)
{
    struct infer_access *access = &state->access;
    if (is_writing(access) && access->name == event->old_name) {
        access->name = event->file.name;
        access->end_ns = event->end_ns;
        access->is_ledger |= is_known_ledger(state, event);
        access->failed |= (event->flags & EVENT_FAILED) != 0;
    } else if (event->flags & EVENT_FAILED) {
        return;
    } else {
        start_access(state, PHASE_LEDGER_WR, event);
    }
    infer_finish_access(state, event);
}

/* A temporary file that could not be written is never renamed, which would show what it was for. */
static void on_failure(struct inference *state, const struct sharing_event *event)
{
    const struct infer_section *section = innermost(state);
    state->access.failed = true;
    state->access.is_ledger |=
        (event->flags & EVENT_TEMPORARY) && section->read_ledger && !section->wrote_ledger;
}

void infer_file_access(struct inference *state, const struct sharing_event *event)
{
    struct infer_access *access = &state->access;
    if (state->depth == 0)
        return;
    if (event->kind == EVENT_READ || event->kind == EVENT_WRITE) {
        on_read_or_write(state, event);
    } else if (event->kind == EVENT_RENAME) {
        on_rename(state, event);
    } else if (access->name == event->file.name && !access->closed) {
        if (is_writing(access) && access->gpu_calls == event->thread_gpu_calls)
            access->end_ns = event->end_ns;
        if (is_writing(access) && (event->flags & EVENT_FAILED))
            on_failure(state, event);
        access->closed = event->kind == EVENT_CLOSE;
        if (event->flags & EVENT_TOO_BIG) {
            innermost(state)->wrote_other |= is_writing(access);
            access->name = 0;
        }
    }
}
