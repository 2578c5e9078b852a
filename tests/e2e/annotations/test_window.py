"""GPUPROF_WINDOW."""

import pytest

from harness import missed, program, workload

STEPS = """launch warm 5; alloc 1M; push setup; sync; pop; push train; sleep 300ms
           repeat 3 { push step\\20%i; profiler-start; launch k 2; sync; profiler-stop; pop
                      launch between }; pop"""


@pytest.mark.parametrize("window", ["profiler", "range:step", "RANGE:step #", "range:step\r"])
def test_warm_up_stays_out(run, tree, window):
    profile = run.preloaded(workload(STEPS), env={"GPUPROF_WINDOW": window}).profile
    assert [(each["name"], each["launches"]) for each in profile["kernels"]] == [("k", 6)]
    totals = profile["totals"]
    assert (totals["syncs"], totals["allocs"], totals["live_bytes"]) == (3, 0, 1 << 20)
    regions = tree(profile)
    assert regions.column("calls", "launches") == {"train": (1, 6), "train/step #": (3, 6)}
    assert profile["window"]["openings"] == 3
    assert regions["train"]["total_ns"] == pytest.approx(profile["window"]["open_ns"], rel=0.01)
    assert profile["window"]["open_ns"] <= profile["wall_ns"] - 290e6


def test_a_step_is_picked_out_after_many_like_it(run, tree):
    script = "repeat 20 { push step\\20%i; launch k 2; pop }"
    profile = run.preloaded(workload(script), env={"GPUPROF_WINDOW": "range:step 15"}).profile
    assert tree(profile).column("calls", "launches") == {"step 15": (1, 2)}


def test_one_step_can_be_picked_out(run, tree):
    profile = run.preloaded(workload(STEPS), env={"GPUPROF_WINDOW": "range:step 1"}).profile
    assert tree(profile).column("launches") == {"train": 2, "train/step 1": 2}


def test_profiler_calls_change_nothing_by_default(run):
    profile = run.preloaded(workload(STEPS)).profile
    assert (profile["totals"]["launches"], profile["window"]) == (14, None)


def test_a_window_that_never_opens_is_reported(run):
    profile = run.job(workload("launch k"), "--window", "range:typo").profile
    assert profile["totals"]["launches"] == 0
    assert missed(profile, "never opened") == 1


def test_the_window_covers_all_threads_and_nests(run):
    script = "launch k; push w; push w; pop; threads 2 { launch k 10 }; pop; threads 2 { launch k }"
    profile = run.preloaded(workload(script), env={"GPUPROF_WINDOW": "range:w"}).profile
    assert profile["totals"]["launches"] == 20


def test_a_start_end_range_opens_it(run):
    command = [program("annotations/regions"), "other-threads"]
    profile = run.preloaded(command, env={"GPUPROF_WINDOW": "range:epoch"}).profile
    assert profile["totals"]["launches"] == 1220


@pytest.mark.parametrize(("window", "launches"), [("all", 101), ("profiler", 100)])
def test_the_api_starts_and_stops_it(run, tree, window, launches):
    command = [program("annotations/api"), "window"]
    profile = run.preloaded(command, env={"GPUPROF_WINDOW": window}).profile
    assert profile["totals"]["launches"] == launches
    assert tree(profile).column("launches", "counters") == {"all": (launches, {})}


@pytest.mark.parametrize("window", ["all", "profiler"])
def test_a_reset_forgets_the_time_for_which_it_was_open(run, tree, window):
    command = [program("annotations/api"), "reset-in-window"]
    profile = run.preloaded(command, env={"GPUPROF_WINDOW": window}).profile
    assert 0 < profile["window"]["open_ns"] <= tree(profile)["open"]["total_ns"] * 1.05


def test_set_up_before_the_window_stays_out(run, tree):
    command = [program("annotations/api"), "range-before-window"]
    epoch = tree(run.preloaded(command, env={"GPUPROF_WINDOW": "profiler"}).profile)["epoch"]
    assert 0 < epoch["setup_ns"] <= epoch["total_ns"]


def test_the_window_covers_the_process_tree(run):
    script = """fork 1 { launch before }; wait; push w; fork 2 { launch inside 10 }; wait; pop
                fork 1 { push w; launch own 100 }; wait; fork 1 { launch after 1000 }; wait"""
    profile = run.job(workload(script), "--window", "range:w").profile
    assert {each["name"]: each["launches"] for each in profile["kernels"]} == {
        "inside": 20,
        "own": 100,
    }
    assert missed(profile, "never opened") == 0


def test_it_stays_open_through_an_exec_that_fails(run):
    command = [program("annotations/regions"), "failed-exec"]
    assert run.job(command, "--window", "range:held").profile["totals"]["launches"] == 11


def test_a_run_that_is_killed_with_it_open_leaves_it_shut_for_the_next(run):
    flags = ["--window", "range:w", "--dir", "records"]
    run.job(workload("push w; launch k; kill 9"), *flags, status=137)
    profile = run.job(workload("launch k 10; push w; launch k; pop"), *flags).profile
    assert profile["totals"]["launches"] == 1


def test_a_holder_that_is_killed_is_reported(run):
    script = "fork 1 { push w; kill 9 }; wait; fork 1 { launch k; kill 9 }; wait"
    profile = run.job(workload(script), "--window", "range:w").profile
    assert missed(profile, "killed while holding the window") == 1


def test_a_killed_bystander_does_not_stretch_the_window(run, tree):
    script = """push all; push w; fork 1 { push idle; print in; sleep 1s; kill 9 }
                pause; pop; wait; pop"""
    job = run.job(workload(script), "--window", "range:w", background=True).wait_for("in")
    profile = job.finish(input="\n").profile
    regions = tree(profile)
    assert profile["window"]["open_ns"] == pytest.approx(regions["all"]["total_ns"], rel=0.01)
    assert regions["idle"]["total_ns"] <= regions["all"]["total_ns"]
    assert (regions["idle"]["open_calls"], missed(profile, "may be too low")) == (1, 1)


def test_each_repeated_run_has_a_window_of_its_own(run):
    script = "launch k 10; push w; launch k; fork 1 { push w; kill 9 }; wait"
    profile = run.job(workload(script), "--window", "range:w", "--repeat", "2").profile
    assert [each["totals"]["launches"] for each in profile["runs"]] == [1, 1]
