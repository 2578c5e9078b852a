/*
 * Merges a record's launches into the profile's kernels and graphs. The record has them as tallies:
 * one thread's counters for one graph, or for one kernel at about one grid size.
 */
#include "base/numbers.h"
#include "record/options.h"
#include "report/merge/cuda/cuda.h"
#include "report/merge/cuda/estimate.h"
#include "report/merge/cuda/figures.h"
#include "report/merge/cuda/graphs.h"

/* What queued launches may take: so many times their mean, or if they have none, each and all. */
#define QUEUED_MARGIN 2
#define UNTIMED_LAUNCH_NS 10e9
#define UNTIMED_QUEUE_NS 600e9

/* A kernel or a graph of the profile, with the launches that this record adds to it. */
struct launched {
    struct profile_kernel *kernel;
    struct profile_graph *graph;
    uint32_t number; /* of a graph, in the record */
    struct profile_duration *host;
    int64_t launches;
    int64_t queued;
};

struct launched_stratum {
    struct stratum stratum;
    struct launched *launched; /* NULL for copies and memsets */
};

struct launches {
    struct cuda_merge *merge;
    struct pool *scratch;
    const char *method;
    struct index launched_by_key, strata_by_key, launched_by_tally;
    struct graph_reader graphs;
    struct list launched, strata;
};

static struct profile_kernel *kernel_named(struct launches *launches, uint32_t name)
{
    struct profile *profile = launches->merge->profile;
    if (launches->merge->record->lumps_kernels && profile->cuda.kernels.count)
        return profile->cuda.kernels.items[0];
    const char *text = record_name(launches->merge->record, name);
    struct profile_kernel probe = {.name = text ? text : UNNAMED_KERNEL};
    struct profile_kernel *kernel = shape_find(&profile->cuda.kernels, &kernel_shape, &probe);
    if (kernel)
        return kernel;
    shape_init(&kernel_shape, &probe);
    probe.name = text ? text : UNNAMED_KERNEL;
    probe.device.method = launches->method;
    return shape_add(profile->pool, &profile->cuda.kernels, &kernel_shape, &probe);
}

static struct launched *launched_of(struct launches *launches, uint32_t id, bool is_graph)
{
    uint64_t key = (uint64_t)id << 1 | is_graph;
    struct launched *launched = index_find(&launches->launched_by_key, key, NULL, NULL);
    if (launched)
        return launched;
    launched = pool_alloc(launches->scratch, sizeof *launched);
    launched->graph = is_graph ? graph_row(&launches->graphs, id) : NULL;
    launched->number = id;
    launched->kernel = is_graph ? NULL : kernel_named(launches, id);
    launched->host = is_graph ? &launched->graph->host : &launched->kernel->host;
    index_add(launches->scratch, &launches->launched_by_key, key, launched);
    list_append(launches->scratch, &launches->launched, launched);
    return launched;
}

static void add_to_stratum(struct launches *launches, struct launched *launched,
                           const struct record_cuda_tally *tally)
{
    uint64_t key = (uint64_t)tally->subject << 32 | (uint64_t)tally->size_class << 16 | tally->kind;
    struct launched_stratum *one = index_find(&launches->strata_by_key, key, NULL, NULL);
    if (!one) {
        one = pool_alloc(launches->scratch, sizeof *one);
        one->launched = launched;
        index_add(launches->scratch, &launches->strata_by_key, key, one);
        list_append(launches->scratch, &launches->strata, one);
    }
    stratum_add(&one->stratum, tally);
}

static void add_host_time(struct pool *pool, struct profile_duration *host,
                          const struct record_cuda_tally *tally)
{
    struct record_duration duration = {.count = tally->launches,
                                       .total_ns = tally->total_ns,
                                       .inverted_min_ns = tally->inverted_min_ns,
                                       .max_ns = tally->max_ns};
    for (unsigned i = 0; i < CUDA_TALLY_BUCKETS; i++)
        duration.buckets[i] = tally->buckets[i];
    if (tally->pending_bucket && tally->pending_bucket <= CUDA_TALLY_BUCKETS)
        duration.buckets[tally->pending_bucket - 1]++;
    if (duration_bucket(duration.max_ns) >= CUDA_TALLY_BUCKETS) {
        duration.buckets[duration_bucket(duration.max_ns)] =
            duration.buckets[CUDA_TALLY_BUCKETS - 1];
        duration.buckets[CUDA_TALLY_BUCKETS - 1] = 0;
    }
    duration_add_record(pool, host, &duration);
}

static uint64_t unawaited_in(const struct record_cuda_tally *tally,
                             const struct record_cuda_process *process)
{
    struct record_backlog backlog = tally->backlog;
    uint64_t done = record_backlog_done(
        &backlog, tally->launches, record_backlog_confirmed(&backlog, process->confirmed_stamps));
    return done < tally->launches ? tally->launches - done : 0;
}

int64_t record_queued_most_ns(const struct record *record)
{
    const struct record_cuda_process *process =
        record_first(record, RECORD_CUDA_PROCESS, sizeof *process);
    struct list tallies =
        record_entries(record, RECORD_CUDA_TALLY, sizeof(struct record_cuda_tally));
    double timed_ns = 0, untimed_ns = 0;
    for (size_t i = 0; process && i < tallies.count; i++) {
        const struct record_cuda_tally *tally = tallies.items[i];
        uint64_t unawaited = tally->kind < TALLY_COPY ? unawaited_in(tally, process) : 0;
        if (!unawaited)
            continue;
        struct stratum stratum = {0};
        stratum_add(&stratum, tally);
        double launches = lesser_of((double)unawaited, stratum_rest(&stratum));
        double mean_ns = stratum_mean_ns(&stratum);
        timed_ns += launches * mean_ns * QUEUED_MARGIN;
        untimed_ns += mean_ns > 0 ? 0 : launches * UNTIMED_LAUNCH_NS;
    }
    return whole_ns(timed_ns + lesser_of(untimed_ns, UNTIMED_QUEUE_NS));
}

static void add_tally(struct launches *launches, const struct record_cuda_tally *tally)
{
    struct cuda_merge *merge = launches->merge;
    if (!tally->launches && !tally->captured_launches)
        return;
    if (tally->kind >= TALLY_COPY) {
        add_to_stratum(launches, NULL, tally);
        return;
    }
    struct launched *launched = launched_of(launches, tally->subject, tally->kind == TALLY_GRAPH);
    index_add(launches->scratch, &launches->launched_by_tally, tally->id, launched);
    add_to(&launched->launches, tally->launches);
    add_to(&merge->totals.launch_ns, tally->total_ns);
    if (!merge->record->skips_host_times)
        add_host_time(merge->profile->pool, launched->host, tally);
    add_to_stratum(launches, launched, tally);

    add_to(&launched->queued, unawaited_in(tally, merge->entry));

    if (!launched->kernel)
        return;
    add_to(&launched->kernel->captured_launches, tally->captured_launches);
    add_to(&merge->totals.captured_launches, tally->captured_launches);
    if (tally->first_host_ns)
        add_to(&launched->kernel->first_host_ns, tally->first_host_ns);
}

static void add_carry(struct launches *launches, const struct record_cuda_carry *carry)
{
    struct launched *launched = index_find(&launches->launched_by_tally, carry->tally, NULL, NULL);
    if (!launched || carry->first_bucket > CUDA_TALLY_BUCKETS - CUDA_CARRY_BUCKETS)
        return;
    for (unsigned i = 0; i < CUDA_CARRY_BUCKETS; i++)
        if (carry->wraps[i])
            histogram_add(launches->merge->profile->pool, &launched->host->histogram,
                          carry->first_bucket + i, (int64_t)carry->wraps[i] * (UINT8_MAX + 1));
}

/* Returns how many of the stratum's launches have no device time. */
static int64_t add_device_time(struct launches *launches, const struct launched_stratum *one)
{
    struct pool *pool = launches->merge->profile->pool;
    struct profile_device_time time = one->stratum.time;
    if (!one->launched || time.total_ns == PROFILE_NULL)
        return one->launched ? one->stratum.launches : 0;
    time.method = launches->method;
    struct profile_graph *graph = one->launched->graph;
    if (graph && !graph->device)
        graph->device = shape_new(pool, &device_time_shape);
    shape_merge(pool, &device_time_shape, graph ? graph->device : &one->launched->kernel->device,
                &time);
    return one->stratum.launches - time.covered_launches;
}

static void add_runs(struct launches *launches, uint32_t name, uint64_t runs)
{
    if (runs == 0)
        return;
    add_to(&kernel_named(launches, name)->replayed_launches, runs);
    add_to(&launches->merge->totals.replayed_launches, runs);
    if (!record_name(launches->merge->record, name))
        profile_miss(launches->merge->profile, "launches of kernels with no known name",
                     profile_number(runs), false);
}

static void add_replays(struct launches *launches, const struct launched *launched)
{
    size_t count;
    const struct record_graph_kernel *kernels =
        graph_kernels(&launches->graphs, launched->number, &count);
    for (size_t i = 0; i < count; i++) {
        uint64_t runs;
        if (__builtin_mul_overflow((uint64_t)launched->launches, kernels[i].nodes, &runs))
            runs = UINT64_MAX;
        add_runs(launches, kernels[i].name, runs);
    }
    if (launched->graph->id == MIXED_GRAPH_ID)
        profile_miss(launches->merge->profile,
                     "launches of graphs that share one row, since too many graphs differed",
                     launched->launches, false);
}

static void add_queued(struct cuda_merge *merge, const struct launched *launched)
{
    struct pool *pool = merge->profile->pool;
    struct profile_queued *queued = pool_alloc(pool, sizeof *queued);
    queued->name = launched->graph ? graph_name(pool, launched->graph) : launched->kernel->name;
    queued->graph = launched->graph ? launched->graph->signature : NULL;
    queued->launches = launched->queued;
    list_append(pool, &merge->process->queued, queued);
}

static void add_launched(struct launches *launches, const struct launched *launched)
{
    struct cuda_merge *merge = launches->merge;
    uint64_t count = (uint64_t)launched->launches;
    if (launched->graph) {
        add_to(&launched->graph->launches, count);
        add_to(&merge->totals.graph_launches, count);
        add_replays(launches, launched);
    } else {
        add_to(&launched->kernel->launches, count);
        add_to(&merge->totals.launches, count);
    }
    merge->process->unawaited_launches =
        profile_sum(merge->process->unawaited_launches, launched->queued);
    if (launched->queued && process_is_unfinished(merge->process))
        add_queued(merge, launched);
}

static void add_misses(struct launches *launches, int64_t untimed)
{
    struct cuda_merge *merge = launches->merge;
    if (merge->entry->has_few_connections) {
        merge->totals.untimeable_launches = untimed;
        profile_miss(merge->profile, "launches with no device time: " UNTIMEABLE_BECAUSE, untimed,
                     false);
    } else if (merge->entry->device_time != DEVICE_TIME_OFF) {
        profile_miss(merge->profile, "launches with no device time: no sample was seen to finish",
                     untimed, false);
    }
    const struct launched *unnamed = index_find(&launches->launched_by_key, 0, NULL, NULL);
    if (unnamed && unnamed->launches)
        profile_miss(merge->profile, "launches of kernels with no known name", unnamed->launches,
                     false);
}

void merge_launches(struct cuda_merge *merge)
{
    const struct record *record = merge->record;
    uint32_t method = merge->entry->device_time;
    struct launches launches = {
        .merge = merge,
        .scratch = record->pool,
        .graphs = graph_reader_of(merge),
        .method = option_specs[OPTION_DEVICE_TIME].words[method <= DEVICE_TIME_ALL ? method : 0],
    };
    struct list tallies =
        record_entries(record, RECORD_CUDA_TALLY, sizeof(struct record_cuda_tally));
    for (size_t i = 0; i < tallies.count; i++)
        add_tally(&launches, tallies.items[i]);
    struct list carries =
        record_entries(record, RECORD_CUDA_CARRY, sizeof(struct record_cuda_carry));
    for (size_t i = 0; i < carries.count; i++)
        add_carry(&launches, carries.items[i]);

    const struct record_cuda_stretches none = {0};
    const struct record_cuda_stretches *stretches =
        record_first(record, RECORD_CUDA_STRETCHES, sizeof *stretches);
    int64_t unfinished = estimate_device_times(record->pool, &launches.strata,
                                               stretches ? stretches : &none, &merge->totals);
    profile_miss(merge->profile, UNFINISHED_LAUNCHES, unfinished, false);
    int64_t untimed = 0;
    for (size_t i = 0; i < launches.strata.count; i++)
        untimed = profile_sum(untimed, add_device_time(&launches, launches.strata.items[i]));
    for (size_t i = 0; i < launches.launched.count; i++)
        add_launched(&launches, launches.launched.items[i]);
    struct list mixed =
        record_entries(record, RECORD_CUDA_REPLAYS, sizeof(struct record_cuda_replays));
    for (size_t i = 0; i < mixed.count; i++) {
        const struct record_cuda_replays *replays = mixed.items[i];
        add_runs(&launches, replays->name, replays->runs);
    }
    add_misses(&launches, untimed);
}
