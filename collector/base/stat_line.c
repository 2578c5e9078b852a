#include "base/stat_line.h"

#include <string.h>

/* As proc(5) numbers the fields. */
enum { STATE = 3, PARENT = 4, THREADS = 20, START = 22, EXIT_STATUS = 52 };

static uint64_t number_in(const char *state, int field)
{
    const char *at = state;
    for (int passed = STATE; passed < field && *at; passed++) {
        at += strcspn(at, " ");
        at += *at == ' ';
    }
    uint64_t number = 0;
    for (; *at >= '0' && *at <= '9'; at++)
        number = number * 10 + (uint64_t)(*at - '0');
    return number;
}

bool stat_line_parse(const char *text, struct stat_line *line)
{
    /* The command's name comes before the state, and may hold blanks and parentheses itself. */
    const char *name_end = strrchr(text, ')');
    if (!name_end || name_end[1] != ' ' || !name_end[2])
        return false;
    const char *state = name_end + 2;
    *line = (struct stat_line){
        .state = *state,
        .parent = (pid_t)number_in(state, PARENT),
        .threads = number_in(state, THREADS),
        .start_jiffies = number_in(state, START),
        .wait_status = (int)number_in(state, EXIT_STATUS),
    };
    return true;
}
