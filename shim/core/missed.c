#include "core/missed.h"

#include <stdbool.h>

#include "core/looks.h"
#include "core/names.h"
#include "core/private.h"
#include "core/recorder.h"

/* Two threads may each add a node for one thing. The collector sums them. */
struct node {
    struct node *next;
    struct record_missed *missed;
};

static struct node *nodes;

static struct record_missed *find(enum record_missed_kind kind, uint32_t what)
{
    /* Acquire and release: a node is written before others find it. */
    struct node *first = __atomic_load_n(&nodes, __ATOMIC_ACQUIRE);
    for (struct node *node = first; node; node = node->next)
        if (node->missed->what == what && node->missed->kind == kind)
            return node->missed;

    struct record_missed *missed = recorder_alloc(sizeof *missed);
    if (!missed)
        return NULL;
    missed->what = what;
    missed->kind = kind;
    recorder_publish(missed, RECORD_MISSED, 0);
    struct node *node = private_alloc(sizeof *node);
    if (node) {
        *node = (struct node){first, missed};
        while (!__atomic_compare_exchange_n(&nodes, &node->next, node, true, __ATOMIC_RELEASE,
                                            __ATOMIC_RELAXED))
            continue;
    }
    return missed;
}

void missed_add(enum record_missed_kind kind, const char *what, uint64_t count)
{
    if (!count)
        return;
    if (kind == RECORD_MISSED_COUNTS)
        looks_keep_record();
    look_begin();
    struct record_missed *missed = recorder_open() ? find(kind, name_id(what)) : NULL;
    if (missed)
        __atomic_fetch_add(&missed->count, count, __ATOMIC_RELAXED);
    look_end();
}

void missed_after_fork(void)
{
    nodes = NULL;
}
