#include "command/cli/top/kernels.h"

#include <math.h>

#include "base/hash.h"
#include "command/cli/top/state.h"
#include "command/load/demangler.h"
#include "command/os/printf.h"
#include "record/trend.h"
#include "report/labels/demangle.h"
#include "report/labels/kernels/kernels.h"

enum {
    QUEUE_DEPTH = 1024,
    /* A kernel with no sample for so long is not said to be slow. */
    STALE_MS = 60 * 1000,
    /* From this many samples on, the moving mean has forgotten those before a spell. */
    LONG_SPELL = 64,
    RATE_MEMORY_S = 2,
    LABEL_ROOM_BYTES = 16384,
    MOST_STALE_LABELS = 1024,
};

static struct index index_by_number(const struct record *record, unsigned type, size_t bytes,
                                    size_t offset)
{
    struct list entries = record_entries(record, type, bytes);
    struct index index = {0};
    for (size_t i = 0; i < entries.count; i++)
        index_add(record->pool, &index, *(const uint32_t *)((char *)entries.items[i] + offset),
                  entries.items[i]);
    return index;
}

/* A graph's number means nothing outside its process, so its size names it. */
static const char *graph_label(struct pool *pool, const struct record_cuda_graph *graph)
{
    size_t room = graph && graph->entry.size_bytes > sizeof *graph
                      ? (graph->entry.size_bytes - sizeof *graph) / sizeof *graph->kernels
                      : 0;
    uint64_t nodes = 0;
    for (size_t i = 0; i < room && i < graph->kernel_count; i++)
        nodes += graph->kernels[i].nodes;
    return nodes
               ? pool_printf(pool, "graph of %ju kernel%s", (uintmax_t)nodes, nodes > 1 ? "s" : "")
               : "graphs";
}

static void take_trend(struct top_tally *tally, const struct record_cuda_trend *trend,
                       uint32_t now_ms, double now_s)
{
    tally->usual_ns = trend->usual_ns;
    tally->now_ns = trend->recent_ns;
    tally->is_stale = (int32_t)(now_ms - trend->latest_ms) > STALE_MS;
    if (!trend_is_slow(trend, now_ms) || tally->is_stale)
        return;
    tally->slow_since_s = now_s - (now_ms - trend->spell_since_ms) / 1e3;
    if (trend->spell_samples < LONG_SPELL)
        tally->now_ns = trend->spell_ns;
}

/* The most that the launches which nobody has awaited may take. */
static double backlog_s(const struct record_cuda_tally *entry,
                        const struct record_cuda_process *cuda)
{
    uint64_t confirmed = record_backlog_confirmed(&entry->backlog, cuda->confirmed_stamps);
    uint64_t done = record_backlog_done(&entry->backlog, entry->launches, confirmed);
    /* Not a double: GCC 12 for aarch64 crashes as it vectorises that loop. */
    float longest_ns = entry->forecast.samples ? 0 : INFINITY;
    for (size_t i = 0; i < sizeof entry->forecast.recent_ns / sizeof(float); i++)
        longest_ns = fmaxf(longest_ns, entry->forecast.recent_ns[i]);
    return done < entry->launches
               ? fmin((double)(entry->launches - done), QUEUE_DEPTH) * longest_ns / 1e9
               : 0;
}

void tallies_read(struct top_process *process, struct pool *pool, const struct record *record,
                  double shift_s)
{
    const struct record_cuda_process *cuda =
        record_first(record, RECORD_CUDA_PROCESS, sizeof *cuda);
    struct list entries =
        record_entries(record, RECORD_CUDA_TALLY, sizeof(struct record_cuda_tally));
    struct index trends =
        index_by_number(record, RECORD_CUDA_TREND, sizeof(struct record_cuda_trend),
                        offsetof(struct record_cuda_trend, tally));
    struct index graphs =
        index_by_number(record, RECORD_CUDA_GRAPH, sizeof(struct record_cuda_graph),
                        offsetof(struct record_cuda_graph, number));
    const struct record_clock *clock = &record->header->clock;
    uint64_t now_ns = clock->origin_ns +
                      (uint64_t)fmin(fmax(process->read_s - shift_s, 0) * 1e9, 0x1p63) -
                      clock->origin_epoch_ns;
    uint32_t now_ms = (uint32_t)((record->seen_ns ? record->seen_ns : now_ns) / 1000000);
    for (size_t i = 0; cuda && i < entries.count; i++) {
        const struct record_cuda_tally *entry = entries.items[i];
        if (entry->kind > TALLY_GRAPH || entry->launches == 0)
            continue;
        struct top_tally *tally = pool_alloc(pool, sizeof *tally);
        const char *name = record_name(record, entry->subject);
        tally->key = hash_number(process->key, entry->id);
        tally->is_graph = entry->kind == TALLY_GRAPH;
        tally->name = tally->is_graph
                          ? graph_label(pool, index_find(&graphs, entry->subject, NULL, NULL))
                          : pool_text(pool, name ? name : UNNAMED_KERNEL);
        tally->launches = entry->launches;
        tally->is_stale = entry->samples.firsts > 0;
        tally->now_ns = tally->usual_ns =
            (double)entry->samples.total_ns / (double)entry->samples.count;
        const struct record_cuda_trend *trend = index_find(&trends, entry->id, NULL, NULL);
        if (trend && trend->usual_ns > 0)
            take_trend(tally, trend, now_ms, process->read_s);
        process->backlog_s += backlog_s(entry, cuda);
        list_append(pool, &process->tallies, tally);
    }
}

/*
 * The process's rate is shared out by the launches since the last look. Two looks may both fall
 * within one long step, and then the launches so far stand in, of kernels that are still sampled.
 */
static void count_recent(struct top_tally *tally, const struct top_process *process,
                         const struct top_process *earlier, const struct top_tally *was,
                         double rate, bool has_slowed)
{
    double passed_s = process->read_s - earlier->read_s;
    double all = (double)process->row->launches - (double)earlier->row->launches;
    double own =
        (double)(tally->launches - (was && was->launches <= tally->launches ? was->launches : 0));
    if (all <= 0) {
        all = (double)process->row->launches;
        own = tally->is_stale ? 0 : (double)tally->launches;
    }
    bool is_same_pace = was && !has_slowed && !was->slow_since_s == !tally->slow_since_s;
    double kept = is_same_pace ? exp(-passed_s / RATE_MEMORY_S) : 0;
    tally->recent_launches = (all > 0 && rate > 0 ? rate * passed_s * own / all : 0) +
                             (was ? kept * was->recent_launches : 0);
    tally->recent_s = passed_s + (was ? kept * was->recent_s : 0);
}

/* Both means have the present mix of grid sizes, so that a change of the mix changes both. */
static void add_tally(struct top_scene *scene, struct name_sums *by_name,
                      struct top_process *process, const struct top_tally *tally)
{
    const double rarest = 0.01;
    double rate = tally->recent_s > 0 ? tally->recent_launches / tally->recent_s : 0;
    if (rate < rarest && !tally->slow_since_s)
        return;
    struct name_sum *entry = name_sums_add(by_name, tally->name, 0);
    if (entry->items.count == 0) {
        struct top_kernel *kernel = pool_alloc(scene->pool, sizeof *kernel);
        *kernel = (struct top_kernel){tally->name, tally->name, tally->is_graph,
                                      .slow_since_s = tally->slow_since_s};
        list_append(scene->pool, &entry->items, kernel);
        list_append(scene->pool, &scene->kernels, kernel);
    }
    struct top_kernel *kernel = entry->items.items[0];
    struct list *processes = &kernel->processes;
    if (processes->count == 0 || processes->items[processes->count - 1] != process)
        list_append(scene->pool, processes, process);
    kernel->launches += rate;
    kernel->slow_since_s = fmin(kernel->slow_since_s, tally->slow_since_s);
    if (isfinite(tally->now_ns) && isfinite(tally->usual_ns)) {
        double weight = fmax(rate, rarest);
        kernel->weight += weight;
        kernel->now_ns += weight * tally->now_ns;
        kernel->usual_ns += weight * tally->usual_ns;
    }
}

static double cost_of(const struct top_kernel *kernel)
{
    return isnan(kernel->now_ns) ? 0 : kernel->weight * kernel->now_ns;
}

static int slow_then_costliest(const void *left, const void *right)
{
    const struct top_kernel *a = left, *b = right;
    int order = (b->slow_since_s > 0) - (a->slow_since_s > 0);
    order = order ? order : (cost_of(a) < cost_of(b)) - (cost_of(a) > cost_of(b));
    return order ? order : (a->launches < b->launches) - (a->launches > b->launches);
}

static void learn_labels(struct kernel_labels *labels, const struct list *kernels)
{
    if (labels->pool.total_bytes / LABEL_ROOM_BYTES > kernels->count + MOST_STALE_LABELS) {
        pool_free(&labels->pool);
        labels->by_name = (struct name_sums){0};
    }
    labels->by_name.pool = &labels->pool;
    size_t known = labels->by_name.entries.count;
    demangler_begin();
    for (size_t i = 0; i < kernels->count; i++) {
        const struct top_kernel *kernel = kernels->items[i];
        if (kernel->is_graph || name_sums_find(&labels->by_name, kernel->name))
            continue;
        struct profile_kernel *named = pool_alloc(&labels->pool, sizeof *named);
        named->name = pool_text(&labels->pool, kernel->name);
        named->demangled = demangle(&labels->pool, named->name);
        name_sums_file(&labels->by_name, named->name, 0, named);
    }
    demangler_end();
    if (labels->by_name.entries.count == known)
        return;
    struct list all = {0};
    for (size_t i = 0; i < labels->by_name.entries.count; i++)
        list_append(&labels->pool, &all,
                    ((struct name_sum *)labels->by_name.entries.items[i])->items.items[0]);
    label_kernels(&labels->pool, &all);
}

void kernels_find(struct top_scene *scene, const struct top_scene *before,
                  struct kernel_labels *labels)
{
    struct name_sums usual = {.pool = scene->pool}, slow = {.pool = scene->pool};
    for (size_t i = 0; i < scene->living.count; i++) {
        struct top_process *process = scene->living.items[i];
        const struct top_process *earlier =
            before ? index_find(&before->by_key, process->key, NULL, NULL) : NULL;
        double rate = launch_rate(process, earlier);
        /* One slow kernel holds back all the others, so their earlier rates no longer count. */
        bool has_slowed = earlier && has_slowed_since(process, earlier->read_s - RATE_MEMORY_S);
        for (size_t at = 0; at < process->tallies.count; at++) {
            struct top_tally *tally = process->tallies.items[at];
            index_add(scene->pool, &scene->tallies, tally->key, tally);
            if (earlier)
                count_recent(tally, process, earlier,
                             index_find(&before->tallies, tally->key, NULL, NULL), rate,
                             has_slowed);
            if (process->is_chosen)
                add_tally(scene, tally->slow_since_s ? &slow : &usual, process, tally);
        }
    }
    learn_labels(labels, &scene->kernels);
    for (size_t i = 0; i < scene->kernels.count; i++) {
        struct top_kernel *kernel = scene->kernels.items[i];
        const struct name_sum *named = name_sums_find(&labels->by_name, kernel->name);
        if (named && !kernel->is_graph)
            kernel->label = ((const struct profile_kernel *)named->items.items[0])->label;
        kernel->now_ns /= kernel->weight;
        kernel->usual_ns /= kernel->weight;
    }
    list_sort(scene->pool, &scene->kernels, slow_then_costliest);
    for (size_t i = scene->kernels.count; i-- > 0;) {
        const struct top_kernel *kernel = scene->kernels.items[i];
        for (size_t at = 0; kernel->slow_since_s && at < kernel->processes.count; at++)
            ((struct top_process *)kernel->processes.items[at])->slow = kernel;
    }
}
