"""History, on the real clock, against the instants in the driver's log."""

import shutil
import signal
import time
from collections import Counter

import pytest

from harness import ROOT, program, wait_until, workload
from harness.truth import Activity

MS = 1_000_000
# How far a loaded machine may move an instant between the driver's log and the shim.
SLACK_NS = 250 * MS
REAL = {"SIMCUDA_CLOCK": "real", "SIMCUDA_DEVICES": "2"}


@pytest.fixture
def start(run):
    def started(script, prefix=(), **env):
        env = REAL | {"GPUPROF_DIR": run.path / "records"} | env
        return run.preloaded([*prefix, *workload(script)], json=False, env=env, background=True)

    (run.path / "records").mkdir()
    return started


def steps_of(profile, device=0, process=None):
    """With `since` and `until` on CLOCK_MONOTONIC, as the driver's log has its instants."""
    (history,) = (
        each
        for each in profile["history"]
        if each["device"] == device and process in (None, each["process"])
    )
    row = profile["processes"][history["process"]]
    shift = row["start_ns"] - row["start_epoch_ns"]
    return [
        step
        | {"since": (since := step["start_epoch_ns"] + shift), "until": since + step["duration_ns"]}
        for step in history["steps"]
    ]


def total(steps, key):
    return sum(step[key] for step in steps)


def assert_adds_up(profile):
    for row in profile["processes"]:
        histories = [each for each in profile["history"] if each["process"] == row["id"]]
        steps = [step for each in histories for step in each["steps"]]
        assert (total(steps, "launches"), total(steps, "syncs")) == (row["launches"], row["syncs"])
        for device in (row["activity"] or {}).get("devices", []):
            steps = steps_of(profile, device["device"], row["id"])
            assert total(steps, "busy_ns") == device["busy_ns"]
            assert all(s["locked_busy_ns"] <= s["busy_ns"] <= s["duration_ns"] for s in steps)


def assert_launches_are_placed(steps, truth, device):
    """For brief kernels, which start as they are launched."""
    starts = [since for since, _ in truth.busy_stretches(device)]
    count = 0
    for step in steps:
        assert count >= sum(at < step["since"] - SLACK_NS for at in starts)
        count += step["launches"]
        assert count <= sum(at < step["until"] + SLACK_NS for at in starts)
    assert count == len(starts)


def busy_between(truth, since, until):
    return Activity.of(truth.busy_stretches(0), since, until).busy_ns


@pytest.mark.native
def test_work_and_memory_are_where_the_driver_had_them(run, start):
    script = """kernel long 2100ms; kernel short 100ms; launch short; sync; sleep 1200ms
        alloc 8M; alloc 24M; free; launch long; free; launch short; sync; alloc 1M; sleep 300ms
        reset; sleep 500ms"""
    result = start(script).finish()
    profile, truth = run.report("records"), result.truth
    assert_adds_up(profile)
    steps, error_ns = steps_of(profile), profile["activity"]["error_ns"]
    assert all(step["start_epoch_ns"] % 10**9 == 0 for step in steps[1:])
    for step in steps:
        true_ns = busy_between(truth, step["since"], step["until"])
        assert step["busy_ns"] == pytest.approx(true_ns, abs=SLACK_NS + error_ns)
    allocs, frees = truth.select("alloc"), truth.select("free")
    held_ns = frees[1].at - allocs[0].at + frees[2].at - allocs[2].at
    assert total(steps, "held_ns") == pytest.approx(held_ns, abs=SLACK_NS)
    assert max(step["peak_bytes"] for step in steps) == 32 << 20
    assert (8 << 20, 8 << 20) in [(step["mean_bytes"], step["peak_bytes"]) for step in steps]


@pytest.mark.native
@pytest.mark.parametrize("method", ["sample", "off"])
def test_bursts_keep_their_second_and_their_gpu_after_a_kill(run, start, method):
    turns = "repeat 50 { device 0; stream 1; launch a 7; device 1; stream 1; launch a 3 }"
    script = f"""alloc 1M; launch a 900; sleep 1300ms; threads 2 {{ {turns} }}; device 1
        capture {{ launch a 5 }}; replay 4; sync; launch a 700; print up; hang"""
    process = start(script, GPUPROF_DEVICE_TIME=method).wait_for("up")
    time.sleep(1.1)
    before_ns = time.monotonic_ns()
    live = run.report("records")
    assert steps_of(live)[-1]["until"] >= before_ns
    truth = process.kill().finish(-signal.SIGKILL).truth
    dead = run.report("records")
    # Nobody saw it die, so it is not held for any longer than it is known to have lived.
    assert steps_of(dead)[-1]["until"] < before_ns
    for profile in live, dead:
        assert_adds_up(profile)
        launches = Counter(
            launch.device for launch in truth.select("launch") if launch.how != "captured"
        )
        assert {
            device: total(steps_of(profile, device), "launches") for device in (0, 1)
        } == launches
        assert_launches_are_placed(steps_of(profile), truth, 0)
        assert steps_of(profile, 1)[-1]["since"] < before_ns - 1000 * MS
        assert total(steps_of(profile, 1), "syncs") == 1
        assert all((step["busy_ns"] is None) == (method == "off") for step in steps_of(profile))


def test_a_kill_at_any_instant_leaves_steps_that_add_up(run, start):
    loop = "repeat 10000000 { launch a 40; stream-sync; alloc 1K; free }"
    script = f"threads 2 {{ device %t; stream; launch a 300; print up; {loop} }}"
    process = start(script, SIMCUDA_CLOCK="instant").wait_for("up", 2)
    process.kill().finish(-signal.SIGKILL)
    profile = run.report("records")
    steps = [steps_of(profile, device) for device in (0, 1)]
    (row,) = profile["processes"]
    assert sum(total(each, "launches") for each in steps) == row["launches"] >= 600
    assert sum(total(each, "syncs") for each in steps) == row["syncs"]
    assert all(total(each, "launches") >= 300 for each in steps)


@pytest.mark.native
@pytest.mark.parametrize("wait", ["sync", "spin"])
def test_a_kernel_that_still_runs_is_not_idle_unless_its_process_is_stopped(run, start, wait):
    process = start(f"alloc 1M; launch k; sleep 1ms; print up; {wait}", SIMCUDA_HANG="k")
    process.wait_for("up")

    def busy_ns():
        return total(steps_of(run.report("records")), "busy_ns")

    wait_until(lambda: busy_ns() > 300 * MS, "busy time")
    steps = steps_of(run.report("records"))
    ((since, _),) = process.truth.busy_stretches(0)
    assert total(steps, "busy_ns") == pytest.approx(steps[-1]["until"] - since, abs=SLACK_NS)
    process.kill(signal.SIGSTOP)
    wait_until(lambda: busy_ns() < total(steps, "busy_ns"), "a stopped process to be idle")


@pytest.mark.native
@pytest.mark.parametrize("how", ["own", "fork", "flock"])
def test_work_under_a_lock_is_told_from_work_outside_it(run, start, how):
    inside, outside = "launch a 2; sync", "launch a; sync"
    script = {
        "own": f"kernel a 10ms; repeat 8 {{ lock gpu.lock; {inside}; unlock; {outside} }}",
        "fork": f"lock gpu.lock; fork 1 {{ kernel a 10ms; {inside} }}; wait",
        "flock": f"kernel a 10ms; {inside}",
    }[how]
    start(script, prefix=["flock", "gpu.lock"] if how == "flock" else []).finish()
    profile = run.report("records")
    steps = steps_of(profile)
    if how == "own":
        allowed_ns = profile["activity"]["error_ns"] + 20 * MS
        assert total(steps, "locked_busy_ns") == pytest.approx(160 * MS, abs=allowed_ns)
        assert total(steps, "busy_ns") == pytest.approx(240 * MS, abs=allowed_ns)
    else:
        assert total(steps, "locked_busy_ns") == total(steps, "busy_ns") > 0


@pytest.mark.native
def test_waits_are_shown_while_open_and_stay_when_they_have_ended(run, start):
    holder = start("lock gpu.lock; print up; pause").wait_for("up")
    waiters = start("threads 2 { lock gpu.lock; unlock }; print up; pause")

    def waited_ns():
        profile = run.report("records")
        steps = [step for each in profile["history"] for step in each["steps"]]
        assert total(steps, "waited_ns") == sum(w["total_ns"] for w in profile["sharing"]["waits"])
        assert all(step["waited_ns"] <= 2 * step["duration_ns"] + 1 for step in steps)
        return total(steps, "waited_ns")

    wait_until(lambda: waited_ns() > 400 * MS, "the wait")
    holder.finish(input="\n")
    waiters.wait_for("up").finish(input="\n")
    assert waited_ns() > 400 * MS


@pytest.mark.bulk
def test_a_closed_window_hides_neither_memory_nor_launches(run):
    script = "alloc 1M; launch a 30; sync; profiler-start; profiler-stop; launch a 4; sync"
    profile = run.preloaded(workload(script), env={"GPUPROF_WINDOW": "profiler"}).profile
    steps = steps_of(profile)
    assert profile["totals"]["launches"] == 0
    assert (total(steps, "launches"), total(steps, "syncs")) == (34, 2)
    assert all(step["busy_ns"] is None for step in steps if step["launches"])
    assert max(step["peak_bytes"] for step in steps) == 1 << 20


@pytest.mark.bulk
def test_a_reset_leaves_history_alone(run):
    result = run.preloaded([program("annotations/api"), "reset"])
    steps = steps_of(result.profile)
    assert total(steps, "launches") == result.truth.totals["launches"] == 7
    assert total(steps, "held_ns") >= 50 * MS
    assert max(step["peak_bytes"] for step in steps) == 4096 + 8192


@pytest.mark.bulk
def test_a_short_worker_starts_empty_and_its_record_stays_small(run, start):
    start(
        "fork 2 { alloc 1M; launch a 20; sync }; wait; launch a 3", SIMCUDA_CLOCK="instant"
    ).finish()
    profile = run.report("records")
    assert sorted(total(each["steps"], "launches") for each in profile["history"]) == [3, 20, 20]
    assert {path.stat().st_size for path in run.path.glob("records/*.gpuprof")} == {64 << 10}


@pytest.mark.bulk
def test_records_without_curves_still_add_up(run):
    profile = run.report(shutil.copytree(ROOT / "tests/formats/version-1/records", run.path / "r"))
    assert profile["totals"]["launches"] == 22
    for row in profile["processes"]:
        steps = [
            s for each in profile["history"] if each["process"] == row["id"] for s in each["steps"]
        ]
        assert total(steps, "launches") == (row["launches"] or 0)
        assert total(steps, "syncs") == (row["syncs"] or 0)
        waits = [wait for wait in profile["sharing"]["waits"] if wait["waiter"] == row["id"]]
        assert total(steps, "waited_ns") == total(waits, "total_ns")
        spans = profile["sharing"]["memory_spans"]
        held = [s for s in spans if s["process"] == row["id"] and s["kind"] in ("held", "blurred")]
        assert total(steps, "held_ns") == total(held, "duration_ns")
