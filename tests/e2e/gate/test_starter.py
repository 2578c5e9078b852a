"""What a starter budget is made from, and what it holds nobody to."""

import pytest

from harness import workload

from .made_up import BAD_INPUT, MS, PASS, REGRESSION, check, one_run, save


def series(run, launches, name="p"):
    """After one warm-up run."""
    runs = [one_run({"gemm": (n, MS)}, number=i + 2) for i, n in enumerate(launches)]
    return save(run, name, runs)


@pytest.mark.parametrize(
    ("launches", "rule", "warmup"),
    [
        ([600, 100, 100, 100, 100], "launches <= 110", 2),
        ([600, 300, 100, 100, 100], "launches <= 110", 3),
        ([100, 600, 100, 100, 100], "launches <= 110", 3),
        ([600, 98, 100, 97, 99], "launches <= 110  # varied from 97 to 100", 2),
        ([100, 97, 99, 98, 99], "launches <= 110  # varied from 97 to 100", None),
        ([100, 600, 100, 600, 100], "launches <= 660  # varied from 100 to 600", None),
        ([100, 99], "launches <= 110  # varied from 99 to 100", None),
    ],
)
def test_only_the_settled_runs_count(run, launches, rule, warmup):
    result = run.gpuprof("budget", series(run, launches))
    assert rule in result.stdout.splitlines()
    for text in (result.stdout, result.stderr):
        assert (f"--warmup {warmup}" in text) if warmup else ("--warmup" not in text)


@pytest.mark.parametrize(
    ("launches", "words"),
    [
        ([600, 100], "launches went 600, 100. Profile with --warmup 2"),
        ([600, 600, 600, 100, 100], "--warmup 4"),
        ([100, 101, 102, 103, 104], "had not settled by the last"),
        ([600, 100, 110, 120, 130], "had not settled by the last"),
    ],
)
def test_without_enough_of_them_there_is_no_budget(run, launches, words):
    result = run.gpuprof("budget", series(run, launches), "-o", "b", status=BAD_INPUT)
    assert words in result.stderr
    assert not (run.path / "b").exists()


def test_each_series_settles_by_itself_and_single_runs_together(run):
    pooled = [series(run, [600, 100, 100, 100], name) for name in "ab"]
    single = [series(run, [n], f"run{i}") for i, n in enumerate([600, 100, 100, 100])]
    for paths in (pooled, single):
        assert "launches <= 110" in run.gpuprof("budget", *paths).stdout.splitlines()


def test_an_autotuners_kernels_show_a_run_that_the_totals_hide(run):
    runs = [one_run({"gemm": (n, MS)}) for n in (1000, 900, 1100, 950)]
    runs[0] = one_run({"trial": (20, 9 * MS), "gemm": (1000, MS)})
    result = run.gpuprof("budget", save(run, "p", runs))
    assert "left out the first run" in result.stderr
    assert "trial" not in result.stdout


def test_pinned_memory_and_times_are_comments(run):
    script = "push step; h2d 1M pinned async; launch a; sync; sleep 1ms; launch a; sync; pop"
    path = run.job(workload(script), "--window", "range:step").profile_path
    lines = run.gpuprof("budget", path).stdout.splitlines()
    for metric in ("pinned.peak_bytes", "window.open", "activity.idle"):
        assert [line.split(" <=")[0] for line in lines if metric in line] == [f"# {metric}"]


def test_a_suites_budget_holds_in_any_order_and_still_catches_a_sync(run):
    fixture = "push (fixtures); h2d 4K; sync; pop"
    shared = "alloc 64M; launch build 50; sync"

    def suite(first, second, fixtures, more=""):
        tests = (
            f"push t.py::{first}; {shared}; launch k; pop; push t.py::{second}; launch k; {more}"
        )
        return run.job(workload(f"repeat {fixtures} {{ {fixture} }}; {tests}; pop")).profile_path

    run.gpuprof("budget", suite("a", "b", 1), "-o", "b")
    check(run, "--budget", "b", suite("b", "a", 2, "alloc 64M"), status=PASS)
    check(run, "--budget", "b", suite("a", "b", 1, "sync"), status=REGRESSION)


def test_it_offers_to_forbid_syncs_at_all_other_places(run):
    line = {"file": "/ci/my train, v2.py", "line": 3, "function": "<module>"}
    path = save(run, "p", one_run(call_sites=[{"kind": "sync", "count": 10, "python": line}]))
    rule = 'syncs except at "my train, v2.py:<module>" <= 0'
    assert f"# {rule}" in run.gpuprof("budget", path).stdout.splitlines()
    check(run, "--limit", rule, path, status=PASS)
