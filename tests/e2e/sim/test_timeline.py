"""What work costs on the simulated driver, and what its log says of busy and idle time.

A slow machine only makes the host later, so times that involve the host are lower bounds.
"""

import random
import signal
import time

import pytest

from harness import program, wait_until, workload
from harness.truth import Activity

MS = 1_000_000
HOUR_NS = 3600 * 10**9
HANG = {"SIMCUDA_HANG": "stuck"}


def scene(name):
    return [program("sim/rules/submissions"), name]


def blocked(run, script, **env):
    """The truth about a script that comes to wait for ever."""
    process = run.bare(workload(script), env=HANG | env, background=True)
    wait_until(lambda: process.truth.select("wait"), "a wait")
    return process.kill().finish(status=-signal.SIGKILL).truth


def waits(truth):
    return [wait.api for wait in truth.select("wait")]


def test_a_stream_holds_1024_launches(run):
    truth = blocked(run, "launch stuck 2000")
    assert (truth.totals["launches"], waits(truth)) == (1024, ["cuLaunchKernel"])


@pytest.mark.parametrize(
    ("statement", "api"),
    [
        ("launch a", "cuLaunchKernel"),
        ("replay", "cuGraphLaunch"),
        ("memset 1K", "cuMemsetD8Async"),
        ("d2d 1K async", "cuMemcpyDtoDAsync_v2"),
    ],
)
def test_each_submission_takes_one_place(run, statement, api):
    script = f"capture {{ launch b 9 }}; launch stuck; repeat 9 {{ {statement} }}"
    truth = blocked(run, script, SIMCUDA_QUEUE=5)
    assert waits(truth) == [api]
    assert truth.calls[api] - (10 if api == "cuLaunchKernel" else 0) == 4


def test_an_event_needs_a_place_too(run):
    assert waits(blocked(run, "launch stuck; event-sync", SIMCUDA_QUEUE=1)) == ["cuEventRecord"]


@pytest.mark.parametrize(
    ("script", "env"),
    [
        ("launch stuck 2000", {"SIMCUDA_QUEUE": 0}),
        ("launch stuck 2000", {"SIMCUDA_CLOCK": "exact"}),
        ("launch stuck 2000", {"SIMCUDA_CLOCK": "instant"}),
        ("stream; launch stuck 1000; stream; launch stuck 1000", {}),
        ("stream; launch stuck 1024; capture { launch stuck 976 }", {}),
    ],
    ids=["no limit", "exact", "instant", "two streams", "capture"],
)
def test_what_no_queue_holds_up(run, script, env):
    truth = run.bare(workload(script), env=HANG | env).truth
    assert (len(truth.select("launch")), waits(truth)) == (2000, [])


def test_a_full_queue_holds_the_host_to_the_pace_of_the_device(run):
    """The program ends with no sync, so only what was done by then counts as busy."""
    truth = run.bare(workload("launch-for a 5ms 12"), env={"SIMCUDA_QUEUE": 2}).truth
    assert truth.totals["launches"] == 12
    assert truth.activity().busy_ns >= 50 * MS


@pytest.mark.parametrize("env", [{"SIMCUDA_QUEUE": 1}, {"SIMCUDA_LAUNCH_NS": HOUR_NS}], ids=str)
def test_a_launch_holds_up_no_other_thread(run, env):
    process = run.bare(scene("beside_a_launch"), env=env, background=True)
    if "SIMCUDA_QUEUE" in env:
        wait_until(lambda: process.truth.select("wait"))
    else:
        wait_until(lambda: process.truth.calls["cuModuleGetFunction"])
        time.sleep(0.1)
    assert process.finish(input="\n").truth.totals["syncs"] == 1


@pytest.mark.parametrize(
    ("between", "env", "least_ns"),
    [
        ("", {}, 4000),
        ("sync", {}, 4000 + 5000),
        ("event-sync", {}, 1500 + 5000 + 4000),
        ("", {"SIMCUDA_LAUNCH_NS": 2 * MS}, 2 * MS),
        ("replay", {"SIMCUDA_LAUNCH_NS": 2 * MS}, 4 * MS),
        ("event-sync", {"SIMCUDA_RECORD_NS": 2 * MS}, 2 * MS),
        ("sync", {"SIMCUDA_LATENCY_NS": 2 * MS}, 2 * MS),
    ],
)
def test_host_time_and_latency_leave_the_device_idle(run, between, env, least_ns):
    script = f"capture {{ }}; repeat 20 {{ launch-for a 1ns; {between} }}; sync"
    activity = run.bare(workload(script), env=env).truth.activity()
    assert (activity.busy_ns, len(activity.gaps)) == (20, 19)
    assert min(end - start for start, end in activity.gaps) >= least_ns - 1


def test_the_nodes_of_a_graph_arrive_together(run):
    script = "capture { launch-for b 1ns 500 }; replay; sync"
    assert run.bare(workload(script)).truth.activity().span_ns == 500


@pytest.mark.parametrize(
    ("name", "how", "times_ns"),
    [
        ("direct_arguments", "direct", [101, 102, 103, 101]),
        ("graph_arguments", "replayed", [201, 202, 203]),
    ],
)
def test_a_kernel_takes_its_time_from_its_argument(run, name, how, times_ns):
    launches = run.bare(scene(name)).truth.select("launch")
    assert [launch.ns for launch in launches if launch.how == how] == times_ns


def test_a_script_gives_each_launch_its_time(run):
    script = "repeat 3 { launch-for a 1%ius }; launch a; unload; launch-for a 5ns 2"
    launches = run.bare(workload(script)).truth.select("launch")
    assert [launch.ns for launch in launches] == [10_000, 11_000, 12_000, 1000, 5, 5]


def test_a_seed_decides_what_a_script_draws(run):
    def times(seed):
        script = f"seed {seed}; repeat 400 {{ one-in 4 {{ launch-for a 1us..1002 2 }} }}"
        return [launch.ns for launch in run.bare(workload(script)).truth.select("launch")]

    first = times(1)
    assert first == times(1) != times(2)
    assert (set(first), 150 < len(first) < 250) == ({1000, 1001, 1002}, True)
    assert first[::2] != first[1::2]


def test_threads_share_numbered_streams_and_one_stream_can_follow_another(run):
    script = """
        threads 2 { stream 7; launch-for a 20ms }; stream 0; after 7; launch-for a 5ms; sync
    """
    truth = run.bare(workload(script)).truth
    first, second, third = (launch.stream for launch in truth.select("launch"))
    assert first == second != third
    assert (truth.activity().busy_ns, len(truth.select("untimed_event"))) == (45 * MS, 1)


def test_busy_and_idle_time_survive_sigkill(run):
    script = "launch-for a 2ms; sync; sleep 20ms; launch-for a 3ms; memset 500000; sync; kill 9"
    activity = run.bare(workload(script), status=-signal.SIGKILL).truth.activity()
    assert activity.busy_ns == 5 * MS + 2000
    start, end = activity.gaps[0]
    assert (start - activity.since_ns, end - start >= 20 * MS) == (2 * MS, True)


def test_streams_that_overlap_are_busy_once(run):
    before_ns = time.monotonic_ns()
    truth = blocked(run, "stream; launch stuck; stream; launch stuck; sync")
    killed_ns = time.monotonic_ns()
    activity = truth.activity()
    assert activity.gaps == []
    assert 0 < activity.busy_ns < killed_ns - before_ns
    assert truth.activity(since_ns=before_ns).gaps == [(before_ns, activity.since_ns)]


def test_each_process_and_device_has_its_own_time(run):
    script = "fork 2 { launch-for a 1ms; sync; device 1; launch-for a 2ms; sync }; wait"
    truth = run.bare(workload(script), env={"SIMCUDA_DEVICES": 2}).truth
    times = [[truth.of(pid).activity(device).busy_ns for device in (0, 1)] for pid in truth.pids]
    assert times == [[MS, 2 * MS]] * 2


def test_work_ends_with_its_context_or_its_process(run):
    script = "launch stuck; sleep 1ms; reset; sleep 20ms; launch stuck; sleep 1ms"
    result = run.bare(workload(script), env=HANG)
    ended_ns = time.monotonic_ns()
    activity = result.truth.activity()
    assert (len(activity.gaps), activity.idle_ns >= 20 * MS) == (1, True)
    assert activity.until_ns < ended_ns


def test_the_union_agrees_with_a_count_of_instants():
    chance = random.Random(1)
    for _ in range(500):
        starts = chance.choices(range(40), k=chance.randrange(8))
        stretches = [(start, start + chance.randrange(-2, 9)) for start in starts]
        since, until = sorted(chance.choices(range(50), k=2))
        idle = [t for t in range(since, until) if not any(a <= t < b for a, b in stretches)]
        activity = Activity.of(stretches, since, until)
        assert [t for gap in activity.gaps for t in range(*gap)] == idle
        assert (activity.idle_ns, activity.busy_ns) == (len(idle), until - since - len(idle))
