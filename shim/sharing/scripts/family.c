#include "sharing/scripts/family.h"

#include <string.h>

#include "base/path.h"
#include "core/clock.h"
#include "core/looks.h"
#include "core/missed.h"
#include "core/procfs.h"
#include "core/record_file.h"
#include "core/recorder.h"
#include "core/settings.h"
#include "core/symbols.h"
#include "core/sys.h"
#include "core/thread.h"
#include "process/identity.h"
#include "sharing/locks/entries.h"
#include "sharing/locks/feed.h"
#include "sharing/locks/lock_files.h"
#include "sharing/locks/pollers.h"
#include "sharing/locks/proc.h"
#include "sharing/scripts/notes.h"
#include "sharing/scripts/signs.h"
#include "sharing/scripts/unseen.h"

enum { MAX_NOTES_PASSED_UP = 64 };

static enum family_role role;
static atomic_int is_monitor; /* 0 until it is known, then 1 or -1 */
static atomic_bool has_taken_gpu;
static atomic_bool has_children;
static atomic_bool is_reading_notes;
/* These belong to the thread that has set is_reading_notes. */
static struct note_reader last_reader;
static bool only_watches;

enum family_role family_role(void)
{
    return role;
}

bool family_is_script(void)
{
    return role != ROLE_PROGRAM;
}

bool family_is_monitor(struct actor *actor)
{
    if (!is_monitor)
        is_monitor = helper_is_monitor(helper_arguments(actor)) ? 1 : -1;
    return is_monitor > 0;
}

bool family_has_children(void)
{
    return has_children;
}

static pid_t parent_pid(void)
{
    return (pid_t)sys_call(SYS_getppid, 0, 0, 0, 0);
}

/* Whether the parent would ever read a note: it has this library loaded, and is in this run. */
static bool parent_listens(struct actor *actor)
{
    pid_t parent = parent_pid();
    if (!notes_are_possible() || parent <= 0)
        return false;
    if (notes_exist(actor, parent))
        return true;
    const char *library = path_base_name(symbols_self()->l_name);
    const char *run_id = setting(OPTION_RUN_ID)->text;
    const char *sign = run_id ? run_id : option_specs[OPTION_DIR].variable;
    return proc_file_contains(parent, "environ", sign, strlen(sign)) &&
           proc_file_contains(parent, "maps", library, strlen(library));
}

static bool has_worked_since(uint64_t instant_ns)
{
    const struct record_thread *thread = thread_self ? thread_self->record : NULL;
    return thread && thread->gpu_calls &&
           record_instant_ns(&recorder_header()->clock, thread->since_ticks) > instant_ns;
}

static void feed_note(struct actor *actor, const struct child_note *note)
{
    struct sharing_event event = {
        note->kind,
        EVENT_BY_CHILD | (note->flags & (EVENT_CONTENDED | EVENT_COUNTED | EVENT_RESUMES)),
        note->start_ns,
        note->end_ns,
        .folded = note->count - (note->count > 0),
        .first_ns = note->start_ns,
        .claim = note->claim,
        .answer = note->answer,
        .hold_use = note->hold_use,
    };
    if (has_worked_since(note->end_ns))
        event.flags |= EVENT_LATE;
    if (note->kind == EVENT_QUERY) {
        event.flags |= helper_output_is_unread(note->output) ? EVENT_UNREAD : 0;
        event.flags |= family_is_monitor(actor) ? EVENT_MONITOR : 0;
        if (note->unkept_ns && note->count)
            feed_count_queries(actor, note->count, note->unkept_ns);
    } else if (note->kind != EVENT_SLEEP) {
        event.lock = lock_file_find(note->path, note->class);
        if (!event.lock->path)
            return;
    }
    feed_event(actor, &event);
}

/* The looks of a script that goes on to start a job are a part of that job. */
static void child_took_gpu(struct actor *actor, uint64_t start_ns)
{
    const struct record_waiter *now = &actor->inference.waiter.now;
    if (now->state == WAITER_QUERIED && !now->polls)
        feed_forget(actor);
    else if (actor->has_recorded && !record_file_path())
        actor->waiter->children.works_ns = start_ns;
    if (actor->has_recorded)
        looks_keep_record();
}

static void take_note(struct actor *actor, const struct child_note *note)
{
    bool names_lock = note->class >= LOCK_CLASS_VARIABLE && note->class <= LOCK_CLASS_QUERY;
    if (note->kind == EVENT_ADOPT && names_lock) {
        lock_file_find(note->path, note->class);
        unseen_adopt(actor, note->fd, note->start_ns);
    } else if (note->kind == NOTE_TOOK_GPU) {
        child_took_gpu(actor, note->start_ns);
    } else if (note->kind == EVENT_READ) {
        missed_add(RECORD_MISSED_DETAIL,
                   "children that used a ledger under an inherited lock, which is in no phase", 1);
    } else if (note->kind == EVENT_QUERY || note->kind == EVENT_SLEEP ||
               (names_lock && (note->kind == EVENT_LOST || note->kind == EVENT_RELEASE))) {
        feed_note(actor, note);
    }
}

/*
 * Whether to forward the notes: a shell that has only run helpers, as in $(nvidia-smi | head -1),
 * is not the one that waits.
 */
static bool is_go_between(struct actor *actor, struct note_reader reader, struct child_note *note)
{
    if (role != ROLE_SHELL || recorder_header())
        return false;
    for (unsigned count = 0; notes_next(&reader, note); count++)
        if (note->kind == EVENT_SLEEP || note->kind == EVENT_ADOPT || count == MAX_NOTES_PASSED_UP)
            return false;
    return parent_listens(actor);
}

/* A wrapper named nvidia-smi is one query, whatever it runs to answer it. */
static bool is_wrapped(const struct child_note *note)
{
    return role == ROLE_QUERY_TOOL && note->kind != EVENT_ADOPT;
}

/* A monitor, or a loop that only prints the answers, has no use for its children's sleeps. */
static bool needs_no_notes(const struct actor *actor)
{
    const struct record_waiter *now = &actor->inference.waiter.now;
    only_watches = is_monitor > 0 || ((only_watches || now->polls) && (now->flags & WAITER_UNREAD));
    return only_watches && !looks_are_over() && !pollers_have_seemed_to_wait();
}

enum reading { READ_OR_LEAVE, READ_NOW, READ_OR_PASS_UP, READ_BEFORE_EXEC };

static void read_notes(struct actor *actor, enum reading how)
{
    if (!notes_are_possible() || atomic_exchange(&is_reading_notes, true))
        return;
    struct note_reader reader = last_reader;
    struct child_note note;
    if (notes_open(actor, &reader)) {
        bool goes_up =
            (how == READ_OR_LEAVE || how == READ_OR_PASS_UP) && is_go_between(actor, reader, &note);
        bool is_last = how == READ_OR_PASS_UP || how == READ_BEFORE_EXEC;
        bool is_full = notes_are_spent(&reader);
        if (is_last || is_full)
            notes_remove(actor);
        if (is_full && !is_last)
            notes_post(actor, sys_getpid(), NULL);
        while ((is_last || !goes_up) && notes_next(&reader, &note))
            if (!is_wrapped(&note) && (!goes_up || !notes_post(actor, parent_pid(), &note)))
                take_note(actor, &note);
        last_reader = reader;
        sys_close(reader.fd);
        if (!is_last && !goes_up && needs_no_notes(actor))
            notes_remove(actor);
    }
    is_reading_notes = false;
}

/*
 * Who is told of a run of sleep(1): only a process that has a notes file, since no other is
 * waiting. With system("sleep 1") that is the grandparent, because a shell comes in between.
 */
static pid_t find_sleeper(struct actor *actor)
{
    static const char command[] = "\0-c\0sleep ";
    struct stat_line shell;
    pid_t parent = parent_pid();
    if (notes_exist(actor, parent))
        return parent;
    return proc_stat(actor, parent, &shell) && notes_exist(actor, shell.parent) &&
                   proc_file_contains(parent, "cmdline", command, sizeof command - 1)
               ? shell.parent
               : 0;
}

void family_start(void)
{
    enum family_role found = helper_role();
    if (found != ROLE_PROGRAM)
        role = found;
    struct actor *actor = notes_are_possible() ? actor_enter() : NULL;
    if (!actor)
        return;
    read_notes(actor, READ_BEFORE_EXEC);
    pid_t sleeper = role == ROLE_SLEEP ? find_sleeper(actor) : 0;
    if (sleeper)
        signs_sleep(actor, sleeper, identity_start_ns());
    actor_leave(actor);
}

void family_show_wait(struct actor *actor)
{
    const struct record_waiter *now = &actor->inference.waiter.now;
    bool is_waiting = now->state != WAITER_IDLE && now->state != WAITER_HOLDING &&
                      !(now->flags & WAITER_WATCHES && !now->by_children);
    bool may_use_children =
        role != ROLE_PROGRAM || now->by_children || (now->flags & WAITER_LOOKS_AGAIN);
    if (!record_file_path())
        signs_close(actor);
    else if (is_waiting && may_use_children && actor->has_recorded && signs_invite(actor))
        notes_post(actor, sys_getpid(), NULL);
}

void family_took_gpu(void)
{
    if (has_taken_gpu || atomic_exchange(&has_taken_gpu, true))
        return;
    struct actor *actor = notes_are_possible() ? actor_enter() : NULL;
    if (actor) {
        signs_work(actor);
        actor_leave(actor);
    }
}

void family_child_ended(bool was_killed)
{
    has_children = true;
    struct actor *actor = actor_self;
    if (!shim_enabled() || !(actor || notes_are_possible() || unseen_has_candidates()))
        return;
    actor = actor_enter();
    if (!actor)
        return;
    if (was_killed && notes_are_possible())
        hidden_files_sweep(actor);
    unseen_check_all(actor);
    feed_own_child(actor);
    read_notes(actor, READ_OR_LEAVE);
    family_show_wait(actor);
    actor_leave(actor);
}

void family_before_sleep(struct actor *actor)
{
    read_notes(actor, READ_OR_LEAVE);
}

void family_take_charge(struct actor *actor)
{
    read_notes(actor, READ_NOW);
    if (notes_are_possible())
        notes_post(actor, sys_getpid(), NULL);
}

void family_take_over(struct actor *actor, uint64_t now_ns)
{
    if (role == ROLE_FLOCK && notes_are_possible())
        actor->inference.waiter.now.script_inode = signs_try(actor, now_ns);
}

static bool name_lock(struct child_note *note, const struct lock_file *lock)
{
    size_t bytes = strlen(lock->path) + 1;
    note->class = lock->class;
    return bytes <= sizeof note->path && memcpy(note->path, lock->path, bytes);
}

bool family_hand_up_try(struct actor *actor, const struct sharing_event *event,
                        const struct lock_file *lock)
{
    if (role != ROLE_FLOCK || actor_is_in_section(actor) || !parent_listens(actor))
        return false;
    struct child_note note = {.kind = event->kind,
                              .flags = event->flags,
                              .start_ns = event->start_ns,
                              .end_ns = event->end_ns,
                              .claim = event->claim};
    return name_lock(&note, lock) && notes_post(actor, parent_pid(), &note);
}

static void leave_op_to_script(struct actor *actor)
{
    feed_forget(actor);
    if (actor->has_recorded && family_is_script())
        actor->waiter->was_try = true;
}

void family_hand_up_op(struct actor *actor, const struct sharing_event *lost)
{
    struct sharing_event event = *lost;
    event.flags |= EVENT_COUNTED;
    if (!family_hand_up_try(actor, &event, event.lock))
        return;
    signs_withdraw_try(actor);
    leave_op_to_script(actor);
}

void family_tell_of_ledger(struct actor *actor)
{
    if (parent_listens(actor))
        notes_post(actor, parent_pid(), &(struct child_note){.kind = EVENT_READ});
}

/*
 * Reports this whole run of sleep or nvidia-smi as one event. Only with GPUPROF_DIR: without it
 * nvidia-smi would print a report, and callers parse its output, often with stderr included.
 */
static void report_own_life(struct actor *actor)
{
    struct child_note note = {.kind = role == ROLE_SLEEP ? EVENT_SLEEP : EVENT_QUERY,
                              .start_ns = identity_start_ns(),
                              .end_ns = clock_now_ns()};
    if (role == ROLE_SLEEP) {
        pid_t sleeper = find_sleeper(actor);
        if (sleeper)
            notes_post(actor, sleeper, &note);
    } else if (helper_asks_for_memory(helper_arguments(actor))) {
        helper_chosen_gpus(helper_arguments(actor), note.answer.gpus);
        note.output = helper_output();
        if (actor_is_in_section(actor) || !parent_listens(actor) ||
            !notes_post(actor, parent_pid(), &note))
            take_note(actor, &note);
    }
}

/* Any program that has only asked for VRAM, just now, has made one try of its parent's. */
static void report_queries(struct actor *actor)
{
    const struct record_waiter *now = &actor->inference.waiter.now;
    struct child_note note = {.kind = EVENT_QUERY,
                              .flags = EVENT_COUNTED,
                              .start_ns = identity_start_ns(),
                              .end_ns = clock_now_ns(),
                              .answer = now->answer,
                              .count = (uint32_t)now->tries};
    bool may_have_waited = now->polls && !(now->flags & WAITER_WATCHES);
    if (now->state != WAITER_QUERIED || may_have_waited || !now->op_counted || has_taken_gpu ||
        (now->flags & WAITER_OUTSIDE) ||
        ns_between(now->last_event_ns, note.end_ns) > waiter_patience_ns(WAITER_QUERIED))
        return;
    note.unkept_ns = looks_are_over() ? 0 : entries_total_ns();
    note.output = family_is_monitor(actor) || (now->flags & WAITER_UNREAD) ? helper_output() : 0;
    if (parent_listens(actor))
        notes_post(actor, parent_pid(), &note);
}

void family_section_ended(struct actor *actor)
{
    const struct waiter *waiter = &actor->inference.waiter;
    const struct record_waiter *now = &waiter->now;
    bool gave_back = now->state == WAITER_BUSY && (now->flags & WAITER_NEEDS_MANY);
    if (!(gave_back || now->state == WAITER_REFUSED) || now->polls || now->sleeps.count)
        return;
    struct child_note note = {
        .kind = gave_back ? EVENT_LOST : EVENT_RELEASE,
        .flags = EVENT_COUNTED | EVENT_RESUMES,
        .start_ns = gave_back ? now->span_start_ns : now->op_start_ns,
        .end_ns = now->last_try_ns,
        .claim = now->claim,
        .answer = now->answer,
        .hold_use = now->span_kind == SPAN_ROOM ? USE_READ_LEDGER : USE_QUERIED,
    };
    if (parent_listens(actor) && name_lock(&note, waiter->lock) &&
        notes_post(actor, parent_pid(), &note))
        leave_op_to_script(actor);
}

void family_process_ends(struct actor *actor, enum record_end how)
{
    read_notes(actor, how == RECORD_END_EXIT ? READ_OR_PASS_UP : READ_BEFORE_EXEC);
    if (!notes_are_possible())
        return;
    signs_close(actor);
    if (feed_gpu_calls() && !atomic_exchange(&has_taken_gpu, true))
        signs_work(actor);
    if (how == RECORD_END_EXIT && (role == ROLE_SLEEP || role == ROLE_QUERY_TOOL))
        report_own_life(actor);
    else if (how == RECORD_END_EXIT)
        report_queries(actor);
}

bool family_hand_on(struct actor *actor, int fd, uint64_t start_ns, const struct lock_file *lock)
{
    struct child_note note = {.kind = EVENT_ADOPT, .start_ns = start_ns, .fd = fd};
    return notes_are_possible() && name_lock(&note, lock) && notes_post(actor, sys_getpid(), &note);
}

void family_exec_failed(struct actor *actor)
{
    if (notes_are_possible())
        notes_remove(actor);
}

void family_after_fork(void)
{
    if (role != ROLE_PROGRAM && role != ROLE_SHELL)
        role = ROLE_PROGRAM;
    signs_after_fork();
    /* Each is written only if it must be, so that the page stays shared with the parent. */
    if (has_children || only_watches || is_reading_notes || has_taken_gpu) {
        has_children = false;
        has_taken_gpu = false;
        is_reading_notes = false;
        only_watches = false;
    }
}
