#include "base/starter.h"

#include <string.h>

#include "base/arguments.h"
#include "base/path.h"
#include "base/stat_line.h"

enum { MOST_GENERATIONS = 4 };

static size_t read_proc(pid_t pid, const char *name, starter_reader *read, char *text, size_t size)
{
    char digits[16] = "", path[48], *first = digits + sizeof digits - 1;
    for (; pid > 0; pid /= 10)
        *--first = (char)('0' + pid % 10);
    stpcpy(stpcpy(stpcpy(path, "/proc/"), first), name);
    long length = read(path, text, size);
    return length > 0 ? (size_t)length : 0;
}

static bool needs_starter(const char *command, size_t length)
{
    /* How multiprocessing's spawn and forkserver, and joblib, start their workers. */
    static const char *const signs[] = {"from multiprocessing.", "joblib.externals.loky."};
    const char *program = path_base_name(command);
    bool is_python = program_is_interpreter(program);
    for (size_t i = 0; is_python && i < sizeof signs / sizeof *signs; i++)
        if (memmem(command, length, signs[i], strlen(signs[i])))
            return true;
    return strcmp(program, "flock") == 0;
}

size_t starter_find(pid_t pid, starter_reader *read, char *text, size_t size)
{
    for (unsigned up = 0; up <= MOST_GENERATIONS; up++) {
        size_t length = read_proc(pid, "/cmdline", read, text, size);
        if (length == 0)
            return 0;
        if (!needs_starter(text, length))
            return up > 0 && program_is_interpreter(path_base_name(text)) ? length : 0;
        struct stat_line stat;
        if (!read_proc(pid, "/stat", read, text, size) || !stat_line_parse(text, &stat))
            return 0;
        pid = stat.parent;
    }
    return 0;
}
