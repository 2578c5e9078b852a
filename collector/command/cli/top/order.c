#include "command/cli/top/order.h"

#include <math.h>
#include <string.h>

#include "base/numbers.h"
#include "command/cli/top/words.h"

const char *const sort_key_names[] = {"busy", "memory", "launches", "idle", "gpu",
                                      "user", "pid",    "command",  NULL};

struct placed {
    struct top_process *process;
    double figure; /* the least comes first, and NAN last */
    const char *name;
    int sign;
};

static double figure_of(const struct top_process *process, enum sort_key key)
{
    switch (key) {
    case BY_BUSY:
        return -round(process->busy.at[0] * 100);
    case BY_MEMORY:
        return -(double)process->row->live_bytes;
    case BY_LAUNCHES:
        return -process->launches.at[0];
    case BY_IDLE:
        return process->row->profiled ? -floor(process->idle_s) : NAN;
    case BY_PID:
        return process->row->pid >= 0 ? (double)process->row->pid : NAN;
    default:
        return 0;
    }
}

static bool is_noise(enum sort_key key, double before, double now)
{
    double change = fabs(now - before);
    return (key == BY_BUSY && change < 10) || (key == BY_LAUNCHES && change < fabs(before) / 5) ||
           (key == BY_MEMORY && change < fabs(before) / 20);
}

static int in_order(const void *left, const void *right)
{
    const struct placed *a = left, *b = right;
    const struct profile_process *first = a->process->row, *second = b->process->row;
    int order = !!isnan(a->figure) - !!isnan(b->figure);
    order = order ? order : a->sign * ((a->figure > b->figure) - (a->figure < b->figure));
    order = order ? order : a->sign * strverscmp(a->name, b->name);
    order = order ? order : strverscmp(a->process->gpus, b->process->gpus);
    order = order ? order : compare_numbers(first->rank, second->rank);
    order = order ? order : compare_numbers(first->pid, second->pid);
    return order ? order : compare_texts(first->host, second->host);
}

void order_rows(struct row_order *order, struct pool *pool, struct list *processes)
{
    struct list rows = {0};
    for (size_t i = 0; i < processes->count; i++) {
        struct top_process *process = processes->items[i];
        const double *before = index_find(&order->figures, process->key, NULL, NULL);
        double now = figure_of(process, order->key);
        struct placed *row = pool_alloc(pool, sizeof *row);
        *row =
            (struct placed){process, before && is_noise(order->key, *before, now) ? *before : now,
                            order->key == BY_GPU       ? process->gpus
                            : order->key == BY_USER    ? user_in_short(pool, process->row)
                            : order->key == BY_COMMAND ? command_from_program(pool, process->row)
                                                       : "",
                            order->is_reversed ? -1 : 1};
        list_append(pool, &rows, row);
    }
    list_sort(pool, &rows, in_order);
    order_choose(order, order->key);
    for (size_t i = 0; i < rows.count; i++) {
        const struct placed *row = rows.items[i];
        double *figure = pool_alloc(&order->pool, sizeof *figure);
        *figure = row->figure;
        index_add(&order->pool, &order->figures, row->process->key, figure);
        processes->items[i] = row->process;
    }
}

void order_choose(struct row_order *order, enum sort_key key)
{
    pool_free(&order->pool);
    *order = (struct row_order){key, .is_reversed = order->is_reversed && (int)key == order->key};
}
