/* Graphs, each of which is timed as a whole. */
#include "base/numbers.h"
#include "report/text/sections/device_time.h"
#include "report/text/sections/sections.h"

static int64_t graph_device_ns(const struct profile_graph *graph)
{
    return graph->device ? graph->device->total_ns : PROFILE_NULL;
}

static int by_device_time(const void *a, const void *b)
{
    const struct profile_graph *left = a, *right = b;
    int order = larger_first(graph_device_ns(left), graph_device_ns(right));
    return order ? order : larger_first(left->host.total_ns, right->host.total_ns);
}

static void add_other_graphs(struct table *table, const struct list *graphs, size_t from)
{
    int64_t launches = 0, host_ns = 0, device_ns = PROFILE_NULL;
    bool is_inexact = false;
    for (size_t i = from; i < graphs->count; i++) {
        const struct profile_graph *graph = graphs->items[i];
        launches = profile_sum(launches, graph->launches);
        host_ns = profile_sum(host_ns, graph->host.total_ns);
        device_ns = profile_sum(device_ns, graph_device_ns(graph));
        is_inexact |= device_time_is_estimate(graph->device, graph->launches);
    }
    table_start_rest(table, graphs->count - from, "");
    table_skip(table, 1);
    table_count(table, launches);
    table_ns(table, host_ns);
    table_device_ns(table, device_ns, device_time_mark(is_inexact, 0));
    table_end_row(table, TONE_FAINT);
}

void describe_graphs(struct document *document)
{
    static const struct column columns[] = {
        {.title = "graph"},
        {.title = "kernels"},
        {.title = "launches"},
        {.title = "host"},
        {"device", .if_used = true},
        {"±", .optional = 1, .if_used = true},
        {"each", .optional = 2, .if_used = true},
        {"share", .optional = 3, .if_used = true},
        {0},
    };
    const struct profile_cuda *cuda = &document->profile->cuda;
    struct list graphs = sorted_copy(document->pool, &cuda->graphs, by_device_time);
    struct section *section =
        section_add(document, "graphs", "Graphs", "each timed as a whole", columns);
    if (cuda->totals.replayed_launches >= cuda->totals.launches)
        section->weight = WEIGHT_KEY;
    struct table *table = section->table;
    size_t shown = rows_shown(document, graphs.count, 8);
    for (size_t i = 0; i < shown; i++) {
        const struct profile_graph *graph = graphs.items[i];
        if (graph->id == MIXED_GRAPH_ID) {
            table_text(table, "mixed");
            table_text(table, "varies");
        } else {
            table_number(table, graph->id);
            table_count(table, graph->kernel_nodes);
        }
        table_count(table, graph->launches);
        table_ns(table, graph->host.total_ns);
        if (graph->device) {
            table_device_time(table, graph->device, graph->launches, 0);
            table_percent(table, share_of(graph->device->total_ns, cuda->totals.device_ns));
        }
        table_end_row(table, TONE_PLAIN);
    }
    if (shown < graphs.count)
        add_other_graphs(table, &graphs, shown);
}
