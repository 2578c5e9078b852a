/* gpuprof top: a live view of a job's processes, launch rates, memory and lock queue. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "command/cli/cli.h"
#include "command/cli/top/frame.h"
#include "command/cli/top/screen.h"
#include "command/load/inputs.h"
#include "command/os/clock.h"
#include "command/os/printf.h"
#include "command/os/terminal.h"

#define DEFAULT_INTERVAL_NS INT64_C(1000000000)
#define SHORTEST_INTERVAL_NS INT64_C(50000000)
/* Rates need two readings of the records, so the second one comes early. */
#define FIRST_INTERVAL_NS INT64_C(250000000)

struct top {
    char *const *folders;
    size_t count;
    struct run_choice choice;
    int64_t interval_ns;
    struct pool pools[2]; /* for the current profile and the previous one, alternately */
    size_t looks;
    struct top_frame frame;
};

static void look(struct top *top)
{
    struct pool *pool = &top->pools[top->looks++ % 2];
    pool_free(pool);
    top->frame.before = top->frame.now;
    top->frame.now = inputs_load(pool, top->folders, top->count, &top->choice);

    char clock[16] = "";
    struct tm local;
    strftime(clock, sizeof clock, "%T", localtime_r(&(time_t){time(NULL)}, &local));
    top->frame.title = pool_printf(pool, "gpuprof top  %s  %s%s", clock, top->folders[0],
                                   top->count > 1 ? " ..." : "");
}

static int64_t next_interval_ns(const struct top *top)
{
    return top->looks == 1 && top->interval_ns > FIRST_INTERVAL_NS ? FIRST_INTERVAL_NS
                                                                   : top->interval_ns;
}

static void show(struct top *top)
{
    struct pool pool = {0};
    struct text lines = {.pool = &pool};
    top->frame.style = cli_style(STDOUT_FILENO);
    top->frame.lines = screen_lines();
    top_frame_draw(&lines, &top->frame);
    screen_show(&lines, "q quits; arrows scroll");
    pool_free(&pool);
}

static void scroll(struct top_frame *frame, enum screen_event event)
{
    size_t step = event == SCREEN_UP || event == SCREEN_DOWN ? 1 : frame->lines / 2;
    if (event == SCREEN_DOWN || event == SCREEN_PAGE_DOWN)
        frame->skipped += step;
    else if (event == SCREEN_UP || event == SCREEN_PAGE_UP)
        frame->skipped -= step < frame->skipped ? step : frame->skipped;
}

static void watch_on_screen(struct top *top)
{
    screen_open();
    uint64_t deadline_ns = 0;
    for (enum screen_event event = SCREEN_TIME_UP; event != SCREEN_QUIT;) {
        if (event == SCREEN_TIME_UP) {
            look(top);
            deadline_ns = monotonic_ns() + (uint64_t)next_interval_ns(top);
        }
        scroll(&top->frame, event);
        show(top);
        event = screen_wait(deadline_ns);
    }
    screen_close();
}

static bool print_once(struct pool *pool, struct top *top)
{
    look(top);
    usleep((useconds_t)(next_interval_ns(top) / 1000));
    look(top);
    struct text lines = {.pool = pool};
    top->frame.style = cli_style(STDOUT_FILENO);
    top_frame_draw(&lines, &top->frame);
    return cli_save(NULL, &lines);
}

int top_main(struct pool *pool, int argc, char **argv)
{
    struct top top = {.choice.is_live = true, .interval_ns = DEFAULT_INTERVAL_NS};
    bool once = false;
    const struct flag flags[] = {
        {"interval", "T", "the time between looks (default 1s)", FLAG_DURATION,
         .target = &top.interval_ns},
        {"once", NULL, "print one screen and exit, as it does when stdout is no terminal",
         FLAG_SWITCH, .target = &once},
        {"run", "ID", "watch this run, not the latest", FLAG_TEXT, .target = &top.choice.run_id},
        {"all-runs", NULL, "watch all the runs in the folder", FLAG_SWITCH,
         .target = &top.choice.all},
        {0},
    };
    const struct usage usage = {
        "top",
        "DIR...",
        "Shows the processes that record into DIR: their launch rates, their memory, what\n"
        "they are in, and who waits for a GPU lock. Start the job with --dir DIR.\n",
        flags,
        .min_operands = 1,
        .max_operands = -1,
    };
    int first = cli_parse(pool, &usage, argc, argv);
    top.folders = argv + first;
    top.count = (size_t)(argc - first);
    if (top.interval_ns < SHORTEST_INTERVAL_NS)
        cli_bad_usage(&usage, "--interval is 50ms or more");
    for (size_t i = 0; i < top.count; i++) {
        if (access(pool_printf(pool, "%s/.", top.folders[i]), R_OK) != 0) {
            say("cannot read the folder %s: %s", top.folders[i], strerror(errno));
            return EXIT_BAD_INPUT;
        }
    }

    bool has_printed = true;
    if (once || !isatty(STDOUT_FILENO) || terminal_is_dumb())
        has_printed = print_once(pool, &top);
    else
        watch_on_screen(&top);
    pool_free(&top.pools[0]);
    pool_free(&top.pools[1]);
    return has_printed ? EXIT_SUCCESS : EXIT_BAD_INPUT;
}
