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
static char typed[256]; /* and not yet dealt with */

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

void screen_show(const struct text *lines)
{
    struct text out = {.pool = lines->pool};
    size_t height = screen_lines();
    const char *at = text_string(lines);
    text_add(&out, "\033[H");
    for (size_t row = 1; row <= height; row++) {
        size_t length = strcspn(at, "\n");
        text_add(&out, "\033[K");
        text_add_bytes(&out, at, length);
        text_add(&out, row < height ? "\n" : "");
        at += length + (at[length] != '\0');
    }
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

/* Takes the first key of those that have been typed. */
static int next_key(void)
{
    static const struct {
        const char *bytes;
        enum screen_event event;
    } keys[] = {
        {"q", SCREEN_QUIT},
        {"Q", SCREEN_QUIT},
        {"\004", SCREEN_QUIT},
        {"k", SCREEN_UP},
        {"\033[A", SCREEN_UP},
        {"\033OA", SCREEN_UP},
        {"j", SCREEN_DOWN},
        {"\033[B", SCREEN_DOWN},
        {"\033OB", SCREEN_DOWN},
        {"\033[5~", SCREEN_PAGE_UP},
        {"\033[6~", SCREEN_PAGE_DOWN},
        {" ", SCREEN_PAGE_DOWN},
        {"\033[H", SCREEN_HOME},
        {"\033[1~", SCREEN_HOME},
        {"\033[F", SCREEN_END},
        {"\033[4~", SCREEN_END},
    };
    int key = (unsigned char)*typed;
    size_t length = 1;
    if (key == '\033' && (typed[1] == '[' || typed[1] == 'O')) {
        length = 2 + strspn(typed + 2, "0123456789;");
        length += typed[length] != '\0';
    }
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++)
        if (strlen(keys[i].bytes) == length && strncmp(typed, keys[i].bytes, length) == 0)
            key = (int)keys[i].event;
    memmove(typed, typed + length, strlen(typed + length) + 1);
    return key;
}

static int on_key(void)
{
    ssize_t count = read(STDIN_FILENO, typed, sizeof typed - 1);
    if (count <= 0)
        return SCREEN_QUIT;
    typed[count] = '\0';
    return *typed ? next_key() : SCREEN_REDRAW;
}

int screen_wait(uint64_t deadline_ns)
{
    if (*typed)
        return next_key();
    struct pollfd sources[] = {{signal_fd, POLLIN, 0},
                               {has_keyboard ? STDIN_FILENO : -1, POLLIN, 0}};
    uint64_t now_ns = monotonic_ns(), left_ns = deadline_ns > now_ns ? deadline_ns - now_ns : 0;
    struct timespec left = {(time_t)(left_ns / 1000000000), (long)(left_ns % 1000000000)};
    if (ppoll(sources, 2, &left, NULL) <= 0)
        return SCREEN_TIME_UP;
    return sources[0].revents ? (int)on_signal() : on_key();
}
