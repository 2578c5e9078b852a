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

static void on_span(void *context, struct lock_file *lock, const struct record_span *span)
{
    struct player *player = context;
    if (span->kind == SPAN_ROOM || span->kind == SPAN_VRAM)
        return;
    cr_assert(lock && span->start_ns <= span->end_ns);
    if (span->kind == SPAN_BLOCKED || span->kind == SPAN_POLLED) {
        player->waits++;
        player->wait_ns += span->end_ns - span->start_ns;
    } else {
        player->abandoned++;
    }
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
    static const struct infer_sink sink = {on_phase, on_ops, on_span, on_ledger_hold};
    memset(player, 0, sizeof *player);
    player->inference.sink = &sink;
    player->inference.context = player;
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
    {'a', EVENT_SLEEP, "", EVENT_AWAITS_CHILD},
    {'Q', EVENT_QUERY, "", EVENT_BY_CHILD},
    {'T', EVENT_TAKEN_OVER, "", EVENT_BY_CHILD},
    {'K', EVENT_LOOKED, "", EVENT_BY_CHILD},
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
        .end_ns = player->now_ns + MS,
        .thread_gpu_calls = player->gpu_calls,
        .process_gpu_calls = player->gpu_calls,
        .file = file_key_of(letter->file),
        .old_name = text_hash("tmp123"),
        .lock = (struct lock_file *)player,
        .claim = {.inode = text_hash(letter->file)},
    };
    if (event.kind == EVENT_WON || event.kind == EVENT_ADOPT)
        event.hold = player->holds[player->depth++ % 8] = ++player->last_hold;
    else if (event.kind == EVENT_RELEASE && player->depth)
        event.hold = player->holds[--player->depth % 8];
    player->now_ns += MS;
    deliver(player, &event);
}

void play(struct player *player, const char *script)
{
    for (; *script; script++) {
        bool is_known = strchr(" g._[]", *script);
        for (size_t i = 0; i < sizeof letters / sizeof *letters; i++) {
            if (letters[i].letter == *script) {
                play_event(player, &letters[i]);
                is_known = true;
            }
        }
        if (!is_known)
            cr_assert_fail("no event has the letter '%c'", *script);
        player->gpu_calls += *script == 'g';
        player->now_ns += *script == '_' ? 1000 * MS : *script == '.' ? MS : 0;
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
