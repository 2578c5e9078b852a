#include "core/window.h"

#include <limits.h>
#include <sys/mman.h>

#include "base/hash.h"
#include "core/clock.h"
#include "core/hot.h"
#include "core/line.h"
#include "core/missed.h"
#include "core/names.h"
#include "core/private.h"
#include "core/procfs.h"
#include "core/recorder.h"
#include "core/settings.h"
#include "core/sources.h"
#include "core/sys.h"
#include "record/regions.h"

HOT_DATA static struct window_state own_state = {WINDOW_ONE_HOLDER, 1};
HOT_DATA struct window_state *window_state = &own_state;

static struct record_window *entry;
static uint64_t shared_file;
static uint64_t restart_ticks; /* of the latest reset, or 0 */

/*
 * This process's reasons to keep the window open: one if `started`, and one for each open region
 * that GPUPROF_WINDOW names. While there are any, it counts as one holder in window_state.
 */
static uint32_t holds = 1;
static bool started = true;
static uint32_t holds_before_exec;

static void change_holders(bool one_more)
{
    struct window_state *state = __atomic_load_n(&window_state, __ATOMIC_RELAXED);
    uint64_t word = __atomic_load_n(&state->word, __ATOMIC_RELAXED);
    uint64_t next;
    do
        next = window_word_after(word, one_more, clock_ticks());
    while (!__atomic_compare_exchange_n(&state->word, &word, next, true, __ATOMIC_RELAXED,
                                        __ATOMIC_RELAXED));
    if (!window_word_is_open(word))
        __atomic_fetch_add(&state->openings, 1, __ATOMIC_RELAXED);
}

static void note_turn(bool opens)
{
    struct record_window *noted = __atomic_load_n(&entry, __ATOMIC_ACQUIRE);
    if (!noted)
        return;
    __atomic_store_n(&noted->closed_ticks, opens ? 0 : clock_ticks(), __ATOMIC_RELAXED);
    if (opens && !__atomic_load_n(&noted->opened_ticks, __ATOMIC_RELAXED))
        __atomic_store_n(&noted->opened_ticks, clock_ticks(), __ATOMIC_RELAXED);
}

/*
 * A holder is added before the hold is counted, and taken back if the process was one already. So
 * the window is open on return, and the number of holders never falls below zero.
 */
void window_hold(void)
{
    change_holders(true);
    if (__atomic_fetch_add(&holds, 1, __ATOMIC_ACQ_REL) > 0)
        change_holders(false);
    else
        note_turn(true);
    window_note();
}

void window_release(void)
{
    uint32_t count = __atomic_load_n(&holds, __ATOMIC_RELAXED);
    while (count > 0 && !__atomic_compare_exchange_n(&holds, &count, count - 1, true,
                                                     __ATOMIC_ACQ_REL, __ATOMIC_RELAXED))
        continue;
    if (count != 1)
        return;
    change_holders(false);
    note_turn(false);
    window_note();
}

void window_note(void)
{
    struct record_window *noted = __atomic_load_n(&entry, __ATOMIC_ACQUIRE);
    if (!noted)
        return;
    struct window_state *state = __atomic_load_n(&window_state, __ATOMIC_RELAXED);
    uint64_t word = window_load();
    if (window_word_is_open(word) && __atomic_load_n(&holds, __ATOMIC_RELAXED) == 0)
        word = window_reading(word, clock_ticks());
    __atomic_store_n(&noted->state.word, word, __ATOMIC_RELAXED);
    __atomic_store_n(&noted->state.openings, __atomic_load_n(&state->openings, __ATOMIC_RELAXED),
                     __ATOMIC_RELAXED);
}

void window_restart(void)
{
    uint64_t ticks = clock_ticks();
    __atomic_store_n(&restart_ticks, ticks, __ATOMIC_RELAXED);
    struct record_window *noted = __atomic_load_n(&entry, __ATOMIC_ACQUIRE);
    if (!noted)
        return;
    __atomic_store_n(&noted->first_reading, window_reading(window_load(), ticks), __ATOMIC_RELAXED);
    window_note();
}

static uint64_t first_ticks(void)
{
    uint64_t ticks = __atomic_load_n(&restart_ticks, __ATOMIC_RELAXED);
    return ticks ? ticks : recorder_header()->clock.origin_ticks;
}

static void describe_in_record(void)
{
    const struct option_value *option = setting(OPTION_WINDOW);
    if (__atomic_load_n(&entry, __ATOMIC_ACQUIRE))
        return;
    struct record_window *made = recorder_alloc(sizeof *made);
    char *text = private_map(2 * OPTION_MAX_BYTES);
    if (made && text) {
        struct line line = line_start(text, 2 * OPTION_MAX_BYTES);
        line_add(&line, option_specs[OPTION_WINDOW].words[option->number]);
        line_add(&line, option->text ? option->text : "");
        made->setting = name_id(text);
        made->shared_file = window_state == &own_state ? 0 : shared_file;
        made->first_reading = window_reading(window_load(), first_ticks());
        struct record_window *none = NULL;
        if (__atomic_compare_exchange_n(&entry, &none, made, false, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED)) {
            window_note();
            recorder_publish(made, RECORD_WINDOW, 0);
        }
    }
    if (text)
        private_unmap(text, 2 * OPTION_MAX_BYTES);
}

void window_start(void)
{
    if (recorder_open() && !__atomic_exchange_n(&started, true, __ATOMIC_ACQ_REL))
        window_hold();
}

void window_stop(void)
{
    if (!recorder_open() || !__atomic_exchange_n(&started, false, __ATOMIC_ACQ_REL))
        return;
    describe_in_record();
    window_release();
}

static bool follows_profiler_calls(void)
{
    return shim_enabled() && setting(OPTION_WINDOW)->number == WINDOW_PROFILER;
}

void window_profiler_start(void)
{
    if (follows_profiler_calls())
        window_start();
}

void window_profiler_stop(void)
{
    if (follows_profiler_calls())
        window_stop();
}

/* One file for each run and boot: the clock in it means nothing on another host. */
static int open_shared_file(const char *folder, char *path)
{
    char boot_id[64] = "";
    proc_boot_id(boot_id, sizeof boot_id);
    struct line line = line_start(path, PATH_MAX);
    line_add(&line, folder);
    const char *run_id = setting(OPTION_RUN_ID)->text;
    shared_file = hash_text(hash_bytes(0, boot_id, sizeof boot_id), run_id) | 1;
    line_add(&line, "/" RECORD_WINDOW_FILE);
    line_add_number(&line, shared_file);
    return line.cut ? -1 : sys_open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_NONBLOCK, 0600);
}

/* fallocate, because it keeps what another process has written to the file already. */
static struct window_state *map_shared_state(const char *folder)
{
    char *path = private_map(PATH_MAX);
    if (!path)
        return NULL;
    int fd = open_shared_file(folder, path);
    private_unmap(path, PATH_MAX);
    if (fd < 0)
        return NULL;
    struct stat info;
    struct window_state *state = NULL;
    if (sys_fstat(fd, &info) == 0 && S_ISREG(info.st_mode) &&
        info.st_uid == (uid_t)sys_call(SYS_geteuid, 0, 0, 0, 0) &&
        sys_call(SYS_fallocate, fd, 0, 0, sizeof(struct window_state)) == 0)
        state = sys_map(NULL, sizeof *state, MAP_SHARED, fd, 0);
    sys_close(fd);
    return state;
}

static void record_opened(void)
{
    if (setting(OPTION_WINDOW)->number == WINDOW_ALL)
        return;
    holds = 0;
    started = false;
    own_state = (struct window_state){0};
    const char *spool = setting(OPTION_SPOOL)->text;
    const char *folder = setting(OPTION_DIR)->text;
    if (folder && setting(OPTION_RUN_ID)->text && window_state == &own_state) {
        struct window_state *shared = map_shared_state(spool ? spool : folder);
        if (shared)
            __atomic_store_n(&window_state, shared, __ATOMIC_RELAXED);
        else
            missed_add(RECORD_MISSED_COUNTS, "processes that could not share the window", 1);
    }
    describe_in_record();
}

/* Gives up this process's hold on a shared window, or the others would go on counting. */
static void process_ends(enum record_end how)
{
    (void)how;
    if (window_state != &own_state && recorder_header()) {
        holds_before_exec = __atomic_exchange_n(&holds, 0, __ATOMIC_ACQ_REL);
        if (holds_before_exec > 0)
            change_holders(false);
    }
    window_note();
}

static void exec_failed(void)
{
    for (; holds_before_exec > 0; holds_before_exec--)
        window_hold();
}

static void after_fork(void)
{
    own_state = (struct window_state){WINDOW_ONE_HOLDER, 1};
    entry = NULL;
    restart_ticks = 0;
    holds = 1;
    started = true;
    holds_before_exec = 0;
}

const struct source window_source = {
    .record_opened = record_opened,
    .after_fork = after_fork,
    .process_ends = process_ends,
    .exec_failed = exec_failed,
};
