#include "command/cli/top/screen.h"

#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <termios.h>
#include <unistd.h>

#include "command/os/clock.h"
#include "command/os/files.h"

static struct termios modes_before;
static bool has_keyboard;
static int signal_fd = -1;

static void put(const char *text)
{
    write_all(STDOUT_FILENO, text, strlen(text));
}

/* Switches to the alternate screen, with no echo, cursor or line wrapping. */
static void take_terminal(void)
{
    has_keyboard = tcgetattr(STDIN_FILENO, &modes_before) == 0;
    struct termios modes = modes_before;
    modes.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
    modes.c_cc[VMIN] = 1;
    modes.c_cc[VTIME] = 0;
    if (has_keyboard)
        tcsetattr(STDIN_FILENO, TCSANOW, &modes);
    put("\033[?1049h\033[?25l\033[?7l");
}

void screen_close(void)
{
    put("\033[?7h\033[?25h\033[?1049l");
    if (has_keyboard)
        tcsetattr(STDIN_FILENO, TCSAFLUSH, &modes_before);
}

void screen_open(void)
{
    static const int numbers[] = {SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGWINCH, SIGTSTP};
    sigset_t caught;
    sigemptyset(&caught);
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        sigaddset(&caught, numbers[i]);
    signal_fd = signalfd(-1, &caught, SFD_CLOEXEC);
    if (signal_fd >= 0)
        sigprocmask(SIG_BLOCK, &caught, NULL);
    take_terminal();
}

size_t screen_lines(void)
{
    struct winsize size = {0};
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    return size.ws_row ? size.ws_row : 24;
}

void screen_show(const struct text *lines, const char *foot)
{
    struct text out = {.pool = lines->pool};
    size_t height = screen_lines();
    const char *at = text_string(lines);
    text_add(&out, "\033[H");
    for (size_t row = 1; row < height; row++) {
        size_t length = strcspn(at, "\n");
        text_add(&out, "\033[K");
        text_add_bytes(&out, at, length);
        text_add_char(&out, '\n');
        at += length + (at[length] != '\0');
    }
    text_add(&out, "\033[K");
    text_add(&out, foot);
    put(text_string(&out));
}

static enum screen_event on_signal(void)
{
    struct signalfd_siginfo info;
    if (read(signal_fd, &info, sizeof info) != sizeof info || info.ssi_signo == SIGWINCH)
        return SCREEN_REDRAW;
    if (info.ssi_signo != SIGTSTP)
        return SCREEN_QUIT;
    screen_close();
    raise(SIGSTOP);
    take_terminal();
    return SCREEN_REDRAW;
}

static enum screen_event on_key(void)
{
    static const struct {
        const char *bytes;
        enum screen_event event;
    } keys[] = {
        {"k", SCREEN_UP},        {"\033[A", SCREEN_UP},       {"j", SCREEN_DOWN},
        {"\033[B", SCREEN_DOWN}, {"\033[5~", SCREEN_PAGE_UP}, {"\033[6~", SCREEN_PAGE_DOWN},
        {" ", SCREEN_PAGE_DOWN},
    };
    char typed[32] = {0};
    if (read(STDIN_FILENO, typed, sizeof typed - 1) <= 0 || strpbrk(typed, "qQ\004"))
        return SCREEN_QUIT;
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++)
        if (strncmp(typed, keys[i].bytes, strlen(keys[i].bytes)) == 0)
            return keys[i].event;
    return SCREEN_REDRAW;
}

enum screen_event screen_wait(uint64_t deadline_ns)
{
    struct pollfd sources[] = {{signal_fd, POLLIN, 0},
                               {has_keyboard ? STDIN_FILENO : -1, POLLIN, 0}};
    uint64_t now_ns = monotonic_ns(), left_ns = deadline_ns > now_ns ? deadline_ns - now_ns : 0;
    struct timespec left = {(time_t)(left_ns / 1000000000), (long)(left_ns % 1000000000)};
    if (ppoll(sources, 2, &left, NULL) <= 0)
        return SCREEN_TIME_UP;
    return sources[0].revents ? on_signal() : on_key();
}
