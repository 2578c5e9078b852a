#include "command/cli/top/words.h"

#include <math.h>
#include <string.h>

#include "base/arguments.h"
#include "base/path.h"
#include "command/os/printf.h"
#include "report/labels/display.h"
#include "report/labels/labels.h"
#include "report/labels/units.h"

static int64_t rounded(double number)
{
    return llround(fmin(fmax(number, 0), 0x1p62));
}

const char *share_in_short(struct pool *pool, double share)
{
    if (isnan(share))
        return "?";
    return share > 0 && share < 0.005 ? "<1%" : pool_printf(pool, "%.0f%%", fmax(share, 0) * 100);
}

const char *rate_in_short(struct pool *pool, double rate)
{
    if (isnan(rate))
        return "?";
    return rate > 0 && rate < 0.95 ? format_real(pool, rate, 1) : format_count(pool, rounded(rate));
}

const char *time_in_short(struct pool *pool, double seconds)
{
    static const struct {
        double seconds;
        char letter;
    } units[] = {{86400, 'd'}, {3600, 'h'}, {60, 'm'}, {1, 's'}};
    size_t i = 0;
    while (units[i].seconds > 1 && seconds < 2 * units[i].seconds)
        i++;
    return pool_printf(pool, "%.0f%c", floor(fmax(seconds, 0) / units[i].seconds), units[i].letter);
}

const char *bytes_in_short(struct pool *pool, int64_t bytes)
{
    const char *whole = format_bytes(pool, bytes), *unit = strchr(whole, ' ');
    return !bytes ? "0"
           : unit ? pool_printf(pool, "%.*s%c", (int)(unit - whole), whole, unit[1])
                  : whole;
}

const char *kernel_time(struct pool *pool, double ns)
{
    return isnan(ns) ? "?" : format_ns(pool, rounded(ns));
}

const char *kernel_factor(struct pool *pool, const struct top_kernel *kernel)
{
    double factor = kernel->now_ns / kernel->usual_ns;
    return isfinite(factor) ? pool_printf(pool, "%.*f×", factor < 9.95, factor) : "";
}

/* Where the script or module is, behind an interpreter's flags; 0 for any other command. */
static size_t script_place(const struct list *words)
{
    for (size_t i = 1; i < words->count && program_is_interpreter(path_base_name(words->items[0]));
         i++) {
        const char *word = words->items[i], *before = words->items[i - 1];
        if (strcmp(word, "-c") == 0)
            break;
        bool is_value = strcmp(before, "-X") == 0 || strcmp(before, "-W") == 0;
        if (*word != '-' && !is_value)
            return argument_is_program(word, strlen(word)) || argument_is_script(word) ? i : 0;
    }
    return 0;
}

const char *command_from_program(struct pool *pool, const struct profile_process *process)
{
    struct profile_process rest = *process;
    size_t place = script_place(&process->command);
    if (place)
        rest.command =
            (struct list){.items = rest.command.items + place, .count = rest.command.count - place};
    const char *command = process_command(pool, &rest);
    return command ? command : "";
}

const char *user_in_short(struct pool *pool, const struct profile_process *process)
{
    return process->user       ? display_safe(pool, process->user)
           : process->uid >= 0 ? format_number(pool, process->uid)
                               : "?";
}

const char *kernel_users(struct pool *pool, const struct top_scene *scene,
                         const struct top_kernel *kernel)
{
    const struct top_process *first = kernel->processes.items[0];
    return kernel->processes.count == 1
               ? job_label(scene->jobs, first->row->id)
               : pool_printf(pool, "%zu processes", kernel->processes.count);
}

const char *trail_title(struct pool *pool, size_t seconds)
{
    return pool_printf(pool, seconds >= strlen("last 9s") ? "last %zus" : "%zus", seconds);
}
