"""Forks, signals and SIGKILL that strike in the middle of the hooks."""

import random
import signal
import time
from collections import Counter

import pytest

from harness import assert_matches_truth, losses, program, workload

INSTANT = {"SIMCUDA_CLOCK": "instant"}
SIGNALS = 500  # in signals.c


def lock_attempts(profile):
    return profile["sharing"]["phases"]["lock_acq"]["count"]


def test_forks_under_load(run):
    result = run.job(program("stress/forks"), env=INSTANT)
    assert_matches_truth(result.profile, result.truth, ignore=["peak_bytes"])
    assert result.profile["totals"]["launches"] == 3 * 600
    assert lock_attempts(result.profile) == 60


def test_children_forked_under_load_report_only_their_own_work(run):
    result = run.preloaded(program("stress/forks"), env=INSTANT)
    counts = sorted((each["totals"]["launches"], lock_attempts(each)) for each in result.profiles)
    assert counts == [(0, 1)] * 60 + [(3 * 600, 0)]


@pytest.mark.parametrize("way", ["preloaded", "job"])
def test_signal_handlers_enter_hooks_that_are_running(run, way):
    result = getattr(run, way)(program("stress/signals"), env=INSTANT)
    assert_matches_truth(result.profile, result.truth)
    in_main, in_handler = map(int, result.stdout.split())
    assert (lock_attempts(result.profile), in_handler) == (in_main + SIGNALS, SIGNALS)
    assert losses(result.profile) == []


@pytest.mark.parametrize("attempt", range(3))
def test_a_handler_that_exits_inside_a_hook_still_gets_its_report(run, attempt):
    result = run.preloaded([program("stress/signals"), "exit"], env=INSTANT, status=signal.SIGALRM)
    assert 0 <= result.truth.totals["launches"] - result.profile["totals"]["launches"] <= 1
    attempts = {lock["lock"]: lock["attempts"] for lock in result.profile["sharing"]["locks"]}
    assert attempts["gpu-handler.lock"] == SIGNALS


@pytest.mark.parametrize("seed", range(12))
def test_sigkill_at_a_random_instant(run, seed):
    threads = 2
    step = "launch steady 20; launch new_%i; alloc 4K; h2d 256; sync; free; unload"
    script = f"launch first; print go; threads {threads} {{ repeat 2000 {{ {step} }} }}; hang"
    env = INSTANT | {"GPUPROF_DIR": "records"}
    process = run.preloaded(workload(script), json=False, env=env, background=True).wait_for("go")
    time.sleep(random.Random(seed).uniform(0, 0.02))
    truth = process.kill().finish(status=-signal.SIGKILL).truth
    profile = run.report("records")
    # Each thread may be between the driver's work and the hook's count of it.
    for key in ("launches", "syncs", "allocs", "frees", "pageable_copies"):
        assert abs(truth.totals[key] - profile["totals"][key]) <= threads, key
    counted = Counter({each["name"]: each["launches"] for each in profile["kernels"]})
    logged = Counter({name: each["launches"] for name, each in truth.kernels.items()})
    assert counted["first"] == 1
    assert counted <= logged and (logged - counted).total() <= threads


@pytest.mark.no_tsan
@pytest.mark.parametrize("attempt", range(3))
def test_exit_while_other_threads_work(run, attempt):
    """The report reads running threads' counters as it would a live record: to TSan, a race."""
    result = run.preloaded(program("stress/busy_exit"), env=INSTANT)
    assert result.truth.totals["launches"] >= 300
    assert 0 <= result.truth.totals["launches"] - result.profile["totals"]["launches"] <= 3


@pytest.mark.parametrize("route", ["link", "per-thread"])
@pytest.mark.parametrize("device_time", ["sample", "all"])
def test_timing_on_one_thread_never_breaks_a_capture_on_another(run, route, device_time):
    step = "launch plain_%t 5; capture { launch captured 3; sleep 20us }; replay 2"
    command = workload(f"threads 4 {{ stream; repeat 100 {{ {step} }} }}; sync", route)
    result = run.preloaded(command, env={"GPUPROF_DEVICE_TIME": device_time})
    assert_matches_truth(result.profile, result.truth)
    assert result.truth.select("captured_event") == []
    assert result.profile["totals"]["device_ns"] > 0
