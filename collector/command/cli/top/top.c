/* gpuprof top: a live view of the GPUs, the processes on them and their kernels. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "command/cli/cli.h"
#include "command/cli/top/frame.h"
#include "command/cli/top/look.h"
#include "command/cli/top/screen.h"
#include "command/load/planted.h"
#include "command/os/clock.h"
#include "command/os/printf.h"
#include "command/os/terminal.h"

#define DEFAULT_INTERVAL_NS INT64_C(1000000000)
#define SHORTEST_INTERVAL_NS INT64_C(50000000)
/* Kernels' rates need two readings of the records, so the second one comes early. */
#define FIRST_INTERVAL_NS INT64_C(250000000)
/* With NVML. On a screen, a late answer serves the next look. */
#define SCREEN_PATIENCE_NS MILLISECONDS(40)
#define PRINT_PATIENCE_NS MILLISECONDS(1500)

enum { DEFAULT_COLUMNS = 80 };

struct top {
    int64_t interval_ns;
    struct looker looker;
    struct top_frame frame;
};

static int64_t next_interval_ns(const struct top *top)
{
    return top->looker.looks == 1 && top->interval_ns > FIRST_INTERVAL_NS ? FIRST_INTERVAL_NS
                                                                          : top->interval_ns;
}

static void draw(struct text *lines, struct top *top)
{
    struct top_frame *frame = &top->frame;
    struct text_style style = cli_style(STDOUT_FILENO);
    style.columns = style.columns ? style.columns : DEFAULT_COLUMNS;
    if (style.columns != frame->style.columns)
        memset(frame->widths, 0, sizeof frame->widths);
    frame->style = style;
    top_frame_draw(lines, frame, top->looker.scene);
}

static void show(struct top *top)
{
    struct pool pool = {0};
    struct text lines = {.pool = &pool};
    top->frame.lines = screen_lines();
    draw(&lines, top);
    screen_show(&lines);
    pool_free(&pool);
}

static void scroll(struct top_frame *frame, int key)
{
    size_t step = key == SCREEN_UP || key == SCREEN_DOWN    ? 1
                  : key == SCREEN_HOME || key == SCREEN_END ? INT32_MAX
                                                            : frame->page;
    if (key == SCREEN_DOWN || key == SCREEN_PAGE_DOWN || key == SCREEN_END)
        frame->skipped += step;
    else if (key == SCREEN_UP || key == SCREEN_PAGE_UP || key == SCREEN_HOME)
        frame->skipped -= step < frame->skipped ? step : frame->skipped;
}

/* False for a letter that means nothing. */
static bool obey(struct top_frame *frame, int letter)
{
    enum sort_key key = 0;
    while (sort_key_names[key] && *sort_key_names[key] != letter)
        key++;
    if (sort_key_names[key])
        order_choose(&frame->order, key);
    else if (letter == 'r')
        frame->order.is_reversed ^= true;
    else if (letter == 'e')
        frame->lists_ended ^= true;
    else
        return false;
    return true;
}

static void watch_on_screen(struct top *top)
{
    struct top_frame *frame = &top->frame;
    screen_open();
    uint64_t deadline_ns = 0;
    for (int key = SCREEN_TIME_UP; key != SCREEN_QUIT; key = screen_wait(deadline_ns)) {
        int letter = key < SCREEN_TIME_UP ? tolower(key) : 0;
        if (obey(frame, letter)) {
            frame->skipped =
                letter == 'e' && frame->lists_ended ? top->looker.scene->living.count : 0;
            frame->widths[PANEL_PROCESSES] = (struct panel_widths){0};
        }
        if (letter == 'e' || monotonic_ns() >= deadline_ns) {
            looker_look(&top->looker, SCREEN_PATIENCE_NS, frame->lists_ended);
            deadline_ns = monotonic_ns() + (uint64_t)next_interval_ns(top);
        }
        scroll(frame, key);
        show(top);
    }
    screen_close();
}

static bool print_once(struct pool *pool, struct top *top)
{
    looker_look(&top->looker, 0, false);
    usleep((useconds_t)(next_interval_ns(top) / 1000));
    looker_look(&top->looker, PRINT_PATIENCE_NS, top->frame.lists_ended);
    struct text lines = {.pool = pool};
    draw(&lines, top);
    return cli_save(NULL, &lines);
}

int top_main(struct pool *pool, int argc, char **argv)
{
    /* Static, since NVML may answer at any later time. */
    static struct top top = {.interval_ns = DEFAULT_INTERVAL_NS};
    struct top_folder *folder = &top.looker.folder;
    bool once = false, all_runs = false;
    const struct flag flags[] = {
        {"interval", "T", "the time between looks (default 1s)", FLAG_DURATION,
         .target = &top.interval_ns},
        {"once", NULL, "print one screen and exit, as it does when stdout is no terminal",
         FLAG_SWITCH, .target = &once},
        {"sort", "KEY", "the processes' order (default busy)", FLAG_CHOICE,
         .target = &top.frame.order.key, .choices = sort_key_names},
        {"reverse", NULL, "turn that order round", FLAG_SWITCH,
         .target = &top.frame.order.is_reversed},
        {"ended", NULL, "list the processes that have ended too", FLAG_SWITCH,
         .target = &top.frame.lists_ended},
        {"run", "ID", "watch only this run", FLAG_TEXT, .target = &folder->run_id},
        {"all-runs", NULL, "watch all the runs in the folder, as by default", FLAG_SWITCH,
         .target = &all_runs},
        {0},
    };
    const struct usage usage = {
        "top",
        "DIR...",
        "Shows each GPU, the processes that record into DIR, who waits for whom, and any\n"
        "kernel that has become slower. Start the job with --dir DIR or GPUPROF_DIR=DIR.\n",
        flags,
        .min_operands = 1,
        .max_operands = -1,
    };
    int first = cli_parse(pool, &usage, argc, argv);
    folder->paths = argv + first;
    folder->count = (size_t)(argc - first);
    if (top.interval_ns < SHORTEST_INTERVAL_NS)
        cli_bad_usage(&usage, "--interval is 50ms or more");
    for (size_t i = 0; i < folder->count; i++) {
        if (!cli_can_read_folder(pool, folder->paths[i]))
            return EXIT_BAD_INPUT;
        top.frame.is_watched |= folder_is_watched(folder->paths[i]);
    }
    top.frame.folders = pool_printf(pool, "%s%s", *folder->paths, folder->count > 1 ? " ..." : "");
    top.frame.lists_strangers = !folder->run_id;

    int status = EXIT_SUCCESS;
    if (!once && isatty(STDOUT_FILENO) && !terminal_is_dumb())
        watch_on_screen(&top);
    else if (!print_once(pool, &top))
        status = EXIT_BAD_INPUT;
    /* Exit handlers might wait for a lock that a hung NVML has. */
    if (top.looker.driver.is_out)
        _exit(status);
    return status;
}
