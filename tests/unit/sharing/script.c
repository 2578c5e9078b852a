#include "script.h"

#include <criterion/criterion.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "sharing/infer/classify.h"

static void on_phase(void *context, enum sharing_phase phase, uint64_t count, uint64_t total_ns,
                     bool inferred)
{
    struct player *player = context;
    cr_assert(count > 0 && !inferred);
    player->counts[phase] += count;
    player->total_ns[phase] += total_ns;
}

static void on_ops(void *player, int64_t change)
{
    ((struct player *)player)->ops += change;
}

static void on_polls(void *player, struct record_sleeps polls)
{
    on_phase(player, PHASE_WAIT_POLL, polls.count, polls.total_ns, false);
}

static void on_wait(void *context, void *lock, const struct record_span *span, bool is_new)
{
    struct player *player = context;
    cr_assert((lock || span->kind == SPAN_VRAM) && is_new);
    cr_assert(player->waited_until_ns <= span->start_ns && span->start_ns <= span->end_ns);
    player->waited_until_ns = span->end_ns;
    uint64_t ns = span->end_ns - span->start_ns;
    if (span->kind == SPAN_ROOM) {
        player->room_ns += ns;
    } else if (span->kind == SPAN_VRAM) {
        player->vram_ns += ns;
    } else {
        player->waits++;
        player->wait_ns += ns;
        player->awaited_inode = span->claim.inode;
    }
}

static void on_unfinished(void *player, const struct record_span *op)
{
    cr_assert(op->start_ns <= op->end_ns);
    ((struct player *)player)->abandoned++;
}

static bool believes(void *player, enum poll_verdict verdict)
{
    ((struct player *)player)->unknown += verdict == POLL_UNKNOWN;
    return verdict != POLL_UNKNOWN;
}

static void on_ledger_hold(void *context, struct lock_file *lock, const struct ledger_hold *hold)
{
    struct player *player = context;
    cr_assert(lock);
    player->gpu_work_holds += hold->had_gpu_work;
    player->slept_ns += hold->slept_ns;
}

void player_start(struct player *player)
{
    static const struct infer_sink sink = {on_phase, on_ledger_hold};
    static const struct waiter_sink waits = {on_ops, on_polls, on_wait, on_unfinished, believes};
    memset(player, 0, sizeof *player);
    player->inference.sink = &sink;
    player->inference.waiter.sink = &waits;
    player->inference.context = player->inference.waiter.context = player;
    player->free_bytes = GIB;
    player->long_sleep_ns = 60000 * MS;
    player->now_ns = MS;
}

static const struct letter {
    char letter;
    enum event_kind kind;
    const char *file;
    unsigned flags;
} letters[] = {
    {'L', EVENT_WON, "gpu.lock", 0},
    {'B', EVENT_WON, "gpu.lock", EVENT_CONTENDED},
    {'x', EVENT_LOST, "gpu.lock", 0},
    {'y', EVENT_LOST, "gpu1.lock", 0},
    {'U', EVENT_RELEASE, "gpu.lock", 0},
    {'q', EVENT_QUERY, "", 0},
    {'s', EVENT_SLEEP, "", 0},
    {'S', EVENT_SLEEP, "", 0},
    {'r', EVENT_READ, "gpu.json", 0},
    {'w', EVENT_WRITE, "gpu.json", 0},
    {'f', EVENT_SYNC, "gpu.json", 0},
    {'c', EVENT_CLOSE, "gpu.json", 0},
    {'R', EVENT_READ, "state.txt", 0},
    {'W', EVENT_WRITE, "state.txt", 0},
    {'C', EVENT_CLOSE, "state.txt", 0},
    {'t', EVENT_WRITE, "tmp123", 0},
    {'m', EVENT_RENAME, "gpu.json", 0},
    {'M', EVENT_RENAME, "state.txt", 0},
    {'o', EVENT_WRITE, "other", 0},
    {'l', EVENT_WON, "gpu1.lock", 0},
    {'X', EVENT_LOST, "gpu.lock", EVENT_CONTENDED},
    {'Q', EVENT_QUERY, "", EVENT_BY_CHILD},
    {'P', EVENT_QUERY, "", EVENT_BY_CHILD | EVENT_COUNTED},
    {'T', EVENT_LOST, "gpu.lock", EVENT_BY_CHILD | EVENT_COUNTED | EVENT_CONTENDED},
    {'K', EVENT_RELEASE, "gpu.lock", EVENT_BY_CHILD | EVENT_COUNTED | EVENT_RESUMES},
    {'A', EVENT_ADOPT, "gpu.lock", 0},
    {'[', EVENT_BREAK, "", 0},
    {']', EVENT_BREAK, "", 0},
    {'$', EVENT_END, "", 0},
};

static void deliver(struct player *player, const struct sharing_event *event)
{
    if (!player->is_on_trial) {
        infer(&player->inference, event);
    } else if (event->kind != EVENT_RELEASE) {
        cr_assert(trial_keep(&player->trial, event));
    } else {
        bool has_succeeded = trial_succeeds(&player->trial, event);
        trial_replay(&player->trial, &player->inference, has_succeeded);
        if (has_succeeded)
            infer(&player->inference, event);
    }
}

static void play_event(struct player *player, const struct letter *letter)
{
    struct sharing_event event = {
        .kind = letter->kind,
        .flags = letter->flags | player->flags,
        .start_ns = player->now_ns,
        .end_ns = player->now_ns + (letter->letter == 'S' ? player->long_sleep_ns : MS),
        .thread_gpu_calls = player->gpu_calls,
        .use = player->use,
        .hold_use = letter->letter == 'K' ? USE_QUERIED : USE_WORK,
        .file = file_key_of(letter->file),
        .old_name = text_hash("tmp123"),
        .lock = (struct lock_file *)player,
        .claim = {.inode = text_hash(letter->file)},
    };
    if (event.kind == EVENT_WON || event.kind == EVENT_ADOPT)
        event.hold = player->holds[player->depth++ % 8] = ++player->last_hold;
    else if (letter->letter == 'U' && player->depth)
        event.hold = player->holds[--player->depth % 8];
    if (event.kind == EVENT_QUERY)
        player->use.peak_bytes = 0;
    if (event.kind == EVENT_QUERY && letter->letter != 'Q')
        event.answer =
            (struct record_answer){{1},
                                   player->free_bytes,
                                   16 * GIB,
                                   16 * GIB - player->free_bytes - player->use.live_bytes};
    player->now_ns = event.end_ns;
    deliver(player, &event);
}

static void allocate(struct player *player, uint64_t bytes)
{
    player->use.peak_bytes = player->use.live_bytes += bytes;
}

/* As signs_try does. */
static void sign_try(struct player *player)
{
    const struct record_waiter *now = &player->inference.waiter.now;
    player->now_ns += MS;
    if (now->state != WAITER_IDLE && player->use.children.tries_ns <= now->last_event_ns)
        player->use.children.tries_ns = player->now_ns;
}

static void end_process(struct player *player, enum wait_ending ending)
{
    play(player, "[]");
    player->now_ns -= 2 * MS;
    waiter_step(&player->inference.waiter,
                &(struct wait_event){WAIT_END, .start_ns = player->now_ns, .end_ns = player->now_ns,
                                     .ending = ending, .use = player->use});
}

/* What goes on between the events. False if `letter` is none of that. */
static bool play_aside(struct player *player, char letter)
{
    struct gpu_use *use = &player->use;
    // clang-format off
    switch (letter) {
    case 'g': player->gpu_calls++; use->thread_work++; use->process_calls++; break;
    case 'G': use->process_calls++; break;
    case 'a': use->thread_work++; allocate(player, GIB); break;
    case 'b': use->thread_work++; allocate(player, GIB / 512); break;
    case 'd': use->live_bytes = 0; break;
    case '+': player->free_bytes += GIB; break;
    case '-': player->free_bytes = GIB; break;
    case '0': player->free_bytes = 16 * GIB - use->live_bytes; break;
    case 'F': sign_try(player); break;
    case 'J': use->children.works_ns = player->now_ns; break;
    case '.': player->now_ns += MS; break;
    case '_': player->now_ns += 1000 * MS; break;
    case '!': end_process(player, ENDING_FAILED); break;
    case '/': end_process(player, ENDING_CUT); break;
    case 'e': end_process(player, ENDING_EXEC); break;
    default: return letter == ' ';
    }
    // clang-format on
    return true;
}

void play(struct player *player, const char *script)
{
    for (; *script; script++) {
        bool is_known = play_aside(player, *script);
        for (size_t i = 0; !is_known && i < sizeof letters / sizeof *letters; i++) {
            if (letters[i].letter == *script) {
                play_event(player, &letters[i]);
                is_known = true;
            }
        }
        if (!is_known)
            cr_assert_fail("no event has the letter '%c'", *script);
        if (*script == '[' || *script == ']')
            player->flags = *script == '[' ? EVENT_MUTED : 0;
    }
}

const char *player_counts(const struct player *player)
{
    static char text[200];
    int length = 0;
    for (unsigned phase = 0; phase < PHASE_COUNT; phase++)
        length += sprintf(text + length, "%" PRIu64 " ", player->counts[phase]);
    sprintf(text + length, "/ %" PRId64, player->ops);
    return text;
}
