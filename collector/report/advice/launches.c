/* Advice on how kernels are launched, and on warm-up that should be left out of the profile. */
#include "report/advice/places.h"

enum { TINY_KERNEL_NS = 10 * MICROSECOND, LEAST_WARM_UP_NS = 100 * MILLISECOND };

void add_sync_advice(struct review *review, bool is_after_each, const char *evidence,
                     int64_t at_stake_ns)
{
    review->blames_syncs = true;
    review_add(
        review,
        (struct advice_finding){
            .rule = "sync_after_launch",
            .title = is_after_each ? "A sync after every launch" : "Syncs stall the GPU",
            .evidence = evidence,
            .fix = "A stream keeps its kernels in order. Queue them all, and synchronize "
                   "only where the host needs a result (in PyTorch, .item() and .cpu() "
                   "synchronize).",
            .pytorch_fix =
                ".item(), .cpu(), print() and `if tensor` each wait for the GPU. Keep the values "
                "in tensors, and read them once (torch.stack(values).tolist()) or every few steps.",
            .at_stake_ns = at_stake_ns,
        });
}

void add_launch_advice(struct review *review, const char *evidence, int64_t at_stake_ns)
{
    review_add(review,
               (struct advice_finding){
                   .rule = "launch_bound",
                   .title = "Kernels too small for their launches",
                   .evidence = evidence,
                   .fix = "Replay them as a CUDA graph, fuse them (torch.compile does both), or "
                          "give each launch more work.",
                   .pytorch_fix = "Use torch.compile(mode=\"reduce-overhead\"), which fuses them "
                                  "and replays a CUDA graph, or a larger batch.",
                   .at_stake_ns = at_stake_ns,
               });
}

bool syncs_follow_each_launch(const struct profile_cuda *cuda)
{
    int64_t count = cuda->syncs.after_one_launch;
    return count >= 100 && count >= cuda->totals.launches / 2 && cuda->totals.launches >= 100;
}

void advise_sync_after_launch(struct review *review)
{
    struct pool *pool = review->pool;
    const struct profile_cuda *cuda = &review->profile->cuda;
    int64_t count = cuda->syncs.after_one_launch;
    int64_t at_stake_ns = time_capped(cuda->syncs.after_one_launch_ns, count, 100 * MICROSECOND);
    if (!syncs_follow_each_launch(cuda) || !time_matters(at_stake_ns, review->gpu_ns))
        return;
    const char *evidence = format_strings(
        pool, "%s syncs came after a single launch, and took %s. After each the GPU runs dry.%s",
        format_count(pool, count), format_ns(pool, cuda->syncs.after_one_launch_ns),
        callers_sentence(review, "sync"));
    add_sync_advice(review, true, evidence, at_stake_ns);
}

struct tiny_kernels tiny_kernels_of(const struct profile_cuda *cuda, int64_t longest_ns)
{
    struct tiny_kernels tiny = {0};
    for (size_t i = 0; i < cuda->kernels.count; i++) {
        const struct profile_kernel *kernel = cuda->kernels.items[i];
        const struct profile_device_time *device = &kernel->device;
        if (device->total_ns == PROFILE_NULL || device->covered_launches <= 0 ||
            device->total_ns / device->covered_launches > longest_ns)
            continue;
        tiny.launches = profile_sum(tiny.launches, kernel->launches);
        tiny.host_ns = profile_sum(tiny.host_ns, kernel->host.total_ns);
        tiny.device_ns = profile_sum(tiny.device_ns, device->total_ns);
        tiny.most = tiny.most && tiny.most->launches >= kernel->launches ? tiny.most : kernel;
    }
    return tiny;
}

int64_t tiny_launching_ns(const struct tiny_kernels *tiny)
{
    return time_capped(tiny->host_ns, tiny->launches, 25 * MICROSECOND);
}

void advise_launch_bound(struct review *review)
{
    struct pool *pool = review->pool;
    const struct profile_cuda *cuda = &review->profile->cuda;
    struct tiny_kernels tiny = tiny_kernels_of(cuda, TINY_KERNEL_NS);
    /* While larger kernels keep the GPU busy, launches are hidden behind them. */
    bool is_gpu_busy = cuda->totals.device_ns > tiny.device_ns &&
                       cuda->totals.device_ns - tiny.device_ns > review->gpu_ns / 4 * 3;
    int64_t at_stake_ns = tiny_launching_ns(&tiny);
    if (tiny.launches < 1000 || is_gpu_busy || !time_matters(at_stake_ns, review->gpu_ns))
        return;
    const char *evidence = format_strings(
        pool,
        "%s launches took %s each on the host, for about %s of work on the device. The most "
        "frequent is %s.",
        format_count(pool, tiny.launches), format_ns(pool, tiny.host_ns / tiny.launches),
        format_ns(pool, tiny.device_ns / tiny.launches), tiny.most->label);
    add_launch_advice(review, evidence, at_stake_ns);
}

static bool warm_up_matters(const struct review *review, int64_t ns)
{
    return ns >= LEAST_WARM_UP_NS && ns >= review->gpu_ns / 10;
}

/* How much longer a region's first visit took than a usual one, if it stands out. */
static int64_t first_visit_excess(const struct profile_region *region)
{
    if (region->visits.count < 5 || region->visits.p50_ns < 0 ||
        region->first_ns / 5 <= region->visits.p50_ns)
        return 0;
    return region->first_ns - region->visits.p50_ns;
}

static struct advice_finding slow_first_visit(const struct review *review)
{
    struct pool *pool = review->pool;
    const struct list *regions = &review->profile->annotations.regions;
    const struct profile_region *slowest = NULL;
    int64_t excess_ns = 0;
    for (size_t i = 0; i < regions->count; i++)
        if (first_visit_excess(regions->items[i]) > excess_ns) {
            slowest = regions->items[i];
            excess_ns = first_visit_excess(slowest);
        }
    if (!slowest)
        return (struct advice_finding){0};
    return (struct advice_finding){
        .evidence =
            format_strings(pool, "The first call of %s took %s, against a median of %s.",
                           path_label(pool, &slowest->path), format_ns(pool, slowest->first_ns),
                           format_ns(pool, slowest->visits.p50_ns)),
        .at_stake_ns = excess_ns,
    };
}

static struct advice_finding slow_first_launches(const struct review *review)
{
    struct pool *pool = review->pool;
    const struct profile_cuda *cuda = &review->profile->cuda;
    int64_t first_ns = 0;
    for (size_t i = 0; i < cuda->kernels.count; i++) {
        const struct profile_kernel *kernel = cuda->kernels.items[i];
        if (kernel->launches > 1 && kernel->first_host_ns / 5 > kernel->host.p50_ns)
            first_ns = profile_sum(first_ns, kernel->first_host_ns);
    }
    /* A program that repeats nothing has no steady state to measure instead. */
    if (profile_sum(cuda->totals.launches, cuda->totals.replayed_launches) < 100)
        return (struct advice_finding){0};
    return (struct advice_finding){
        .evidence =
            format_strings(pool, "Loading code took %s, and kernels' first launches %s.",
                           format_ns(pool, cuda->upkeep.loads.total_ns), format_ns(pool, first_ns)),
        .at_stake_ns = profile_sum(first_ns, cuda->upkeep.loads.total_ns),
    };
}

int64_t warm_up_ns(const struct review *review)
{
    int64_t visit_ns = slow_first_visit(review).at_stake_ns;
    int64_t launches_ns = slow_first_launches(review).at_stake_ns;
    return visit_ns > launches_ns ? visit_ns : launches_ns;
}

void advise_warm_up(struct review *review)
{
    struct advice_finding finding = slow_first_visit(review);
    if (!warm_up_matters(review, finding.at_stake_ns))
        finding = slow_first_launches(review);
    if (!warm_up_matters(review, finding.at_stake_ns))
        return;
    finding.rule = "warm_up";
    finding.title = "Warm-up is inside the profile";
    finding.fix = review->profile->annotations.window
                      ? "Run a few steps before the window opens."
                      : "To measure the steady state, count only what follows the first steps: set "
                        "GPUPROF_WINDOW=profiler and call cudaProfilerStart, or set "
                        "GPUPROF_WINDOW=range:NAME.";
    if (!review->profile->annotations.window)
        finding.pytorch_fix = "To measure the steady state, call torch.cuda.profiler.start() after "
                              "the first steps, and set GPUPROF_WINDOW=profiler.";
    review_add(review, finding);
}
