/* Measures what gpuprof and the simulated driver assume of a real one. It runs with no profiler,
 * and says each figure as soon as it has it. Times are medians, in nanoseconds. */
#include "device.h"

enum {
    ROUNDS = 31,
    /* Calls in a row. They fit in any launch queue, with their events. */
    BATCH = 16,
    /* Longer than the host needs to queue a batch behind it. */
    AHEAD_US = 3000,
    DEEPEST_QUEUE = 1 << 16,
};

static CUstream stream;
static CUevent starts[BATCH], ends[BATCH];
static CUfunction empty, ahead;

static int compare(const void *a, const void *b)
{
    int64_t left = *(const int64_t *)a, right = *(const int64_t *)b;
    return (left > right) - (left < right);
}

/* Each round starts on an idle stream. The median leaves out the first, which loads the kernel. */
static int64_t median(int64_t (*measure)(CUfunction), CUfunction kernel)
{
    int64_t values[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        CALL(cuStreamSynchronize, stream);
        values[round] = measure(kernel);
    }
    qsort(values, ROUNDS, sizeof *values, compare);
    return values[ROUNDS / 2];
}

static int64_t pair_ns(int pair)
{
    float ms;
    CALL(cuEventSynchronize, ends[pair]);
    CALL(cuEventElapsedTime, &ms, starts[pair], ends[pair]);
    return (int64_t)((double)ms * 1e6);
}

static void launch_timed(CUfunction kernel, int pair)
{
    CALL(cuEventRecord, starts[pair], stream);
    launch(kernel, stream, NULL);
    CALL(cuEventRecord, ends[pair], stream);
}

static int64_t launch_host_ns(CUfunction kernel)
{
    int64_t start_ns = now_ns();
    for (int i = 0; i < BATCH; i++)
        launch(kernel, stream, NULL);
    return (now_ns() - start_ns) / BATCH;
}

/* Each record follows a launch, as a profiler's do: a driver may merge records in a row. */
static int64_t record_host_ns(CUfunction kernel)
{
    int64_t total_ns = 0;
    for (int i = 0; i < BATCH; i++) {
        launch(kernel, stream, NULL);
        int64_t start_ns = now_ns();
        CALL(cuEventRecord, ends[i], stream);
        total_ns += now_ns() - start_ns;
    }
    return total_ns / BATCH;
}

/* The query and the reading with which a finished pair is collected. */
static int64_t collect_host_ns(CUfunction kernel)
{
    float ms;
    launch_timed(kernel, 0);
    CALL(cuStreamSynchronize, stream);
    int64_t start_ns = now_ns();
    CALL(cuEventQuery, ends[0]);
    CALL(cuEventElapsedTime, &ms, starts[0], ends[0]);
    return now_ns() - start_ns;
}

/* From the return of a launch on an idle stream until the host sees the kernel's end. */
static int64_t until_done_ns(CUfunction kernel)
{
    launch(kernel, stream, NULL);
    int64_t start_ns = now_ns();
    CUresult result;
    do
        result = DRIVER(cuStreamQuery)(stream);
    while (result == CUDA_ERROR_NOT_READY);
    must_succeed(result, "cuStreamQuery");
    return now_ns() - start_ns;
}

static int64_t idle_pair_ns(CUfunction kernel)
{
    launch_timed(kernel, 0);
    return pair_ns(0);
}

static int64_t queued_pair_ns(CUfunction kernel)
{
    launch(ahead, stream, NULL);
    launch_timed(kernel, 0);
    return pair_ns(0);
}

/* Two events with nothing between them, behind `kernel` if there is one. */
static int64_t empty_pair_ns(CUfunction kernel)
{
    if (kernel)
        launch(kernel, stream, NULL);
    CALL(cuEventRecord, starts[0], stream);
    CALL(cuEventRecord, ends[0], stream);
    return pair_ns(0);
}

/* On an idle stream, a pair holds its kernel and the part of the launch call before the work is
 * submitted. So this, plus the same pair on a busy stream, is the part after it. */
static int64_t call_less_pair_ns(CUfunction kernel)
{
    CALL(cuEventRecord, starts[0], stream);
    int64_t start_ns = now_ns();
    launch(kernel, stream, NULL);
    int64_t call_ns = now_ns() - start_ns;
    CALL(cuEventRecord, ends[0], stream);
    return call_ns - pair_ns(0);
}

/* The events' clock, counted from `origin`, less the host's. Delays only add to it. */
static int64_t clock_offset_ns(CUevent origin)
{
    int64_t least_ns = INT64_MAX;
    for (int round = 0; round < ROUNDS; round++) {
        float ms;
        CALL(cuStreamSynchronize, stream);
        int64_t host_ns = now_ns();
        CALL(cuEventRecord, ends[0], stream);
        CALL(cuEventSynchronize, ends[0]);
        CALL(cuEventElapsedTime, &ms, origin, ends[0]);
        int64_t offset_ns = (int64_t)((double)ms * 1e6) - host_ns;
        least_ns = offset_ns < least_ns ? offset_ns : least_ns;
    }
    return least_ns;
}

/* What a kernel takes of a busy stream's time, with no event near it. */
static int64_t untimed_ns(CUfunction kernel)
{
    launch(ahead, stream, NULL);
    CALL(cuEventRecord, starts[0], stream);
    for (int i = 0; i < BATCH; i++)
        launch(kernel, stream, NULL);
    CALL(cuEventRecord, ends[0], stream);
    return pair_ns(0) / BATCH;
}

/* The same, with a record after each kernel. */
static int64_t with_records_ns(CUfunction kernel)
{
    launch(ahead, stream, NULL);
    CALL(cuEventRecord, starts[0], stream);
    for (int i = BATCH - 1; i >= 0; i--) {
        launch(kernel, stream, NULL);
        CALL(cuEventRecord, ends[i], stream);
    }
    return pair_ns(0) / BATCH;
}

/* The launches that a stream takes, a long kernel among them, before one has to wait for that
 * kernel. 0 if none had to, or if the kernel did not last long enough to tell. */
static int launches_until_full(int blocker_us)
{
    CUfunction blocker = load_spin("blocker", blocker_us);
    CALL(cuStreamSynchronize, stream);
    launch(blocker, stream, NULL);
    int64_t blocker_ns = blocker_us * INT64_C(1000), start_ns = now_ns(), before_ns = start_ns;
    for (int count = 1; count < DEEPEST_QUEUE && before_ns - start_ns < blocker_ns / 2; count++) {
        launch(empty, stream, NULL);
        int64_t after_ns = now_ns();
        if (after_ns - before_ns > blocker_ns / 3)
            return count;
        before_ns = after_ns;
    }
    return 0;
}

/* A pause of the host looks like a full queue, but only ever like a smaller one. */
static void say_queue_depth(void)
{
    int depth = 0, readings = 0;
    for (int blocker_us = 100000; blocker_us < 4000000 && readings < 3; blocker_us *= 2) {
        int count = launches_until_full(blocker_us);
        readings += count > 0;
        depth = count > depth ? count : depth;
    }
    if (depth)
        say("queue_depth", depth);
}

static void say_bias(const char *what, int length_us, int64_t measured_ns)
{
    char key[64];
    snprintf(key, sizeof key, "%s/%d", what, length_us);
    say(key, measured_ns - length_us * INT64_C(1000));
}

int main(void)
{
    enum { PROBE_US = 20, LONG_US = 200 };
    open_device();
    stream = new_stream();
    for (int i = 0; i < BATCH; i++) {
        starts[i] = new_event();
        ends[i] = new_event();
    }
    empty = load_spin("empty", 0);
    ahead = load_spin("ahead", AHEAD_US);
    CUfunction probe = load_spin("probe", PROBE_US);

    int64_t start_ns = now_ns();
    /* An idle GPU runs at a low clock rate. */
    launch(load_spin("warm_up", 200000), stream, NULL);
    say("launch_host_ns", median(launch_host_ns, empty));
    say("record_host_ns", median(record_host_ns, empty));
    say("collect_host_ns", median(collect_host_ns, empty));
    say("record_device_ns", median(with_records_ns, probe) - median(untimed_ns, probe));
    say("latency_ns", median(until_done_ns, probe) - PROBE_US * INT64_C(1000));
    say("empty_pair_ns/idle", median(empty_pair_ns, NULL));
    say("empty_pair_ns/busy", median(empty_pair_ns, ahead));
    /* It outlasts the record that follows it. */
    CUfunction lasting = load_spin("lasting", LONG_US);
    say("after_submission_ns",
        median(call_less_pair_ns, lasting) + median(queued_pair_ns, lasting));

    CUevent origin = new_event();
    CALL(cuEventRecord, origin, stream);
    int64_t offset_ns = clock_offset_ns(origin), offset_at_ns = now_ns();
    for (int i = 0; i < SHORT_LENGTHS; i++) {
        int length_us = short_lengths_us[i];
        CUfunction kernel = load_spin("spin", length_us);
        say_bias("idle_pair_ns", length_us, median(idle_pair_ns, kernel));
        say_bias("queued_pair_ns", length_us, median(queued_pair_ns, kernel));
        say_bias("untimed_ns", length_us, median(untimed_ns, kernel));
    }
    say_queue_depth();
    int64_t gained_ns = clock_offset_ns(origin) - offset_ns;
    say("drift_ppm", gained_ns * 1000000 / (now_ns() - offset_at_ns));
    say_loop_took(start_ns);
    return 0;
}
