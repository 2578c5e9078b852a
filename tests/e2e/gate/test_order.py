"""The gate holds nobody to what the order of tests, a cache or the scheduler decides."""

import os
import random
from dataclasses import replace

import pytest

from harness import workload

from .made_up import MS, PASS, REGRESSION, against, check, one_run, region
from .made_up_suite import KIB, random_case, run_of

SEEDS = range(int(os.environ.get("GPUPROF_TEST_SEEDS", "20")))


class Trial:
    """A random suite, and the same with other tests added, removed or shrunk, in other orders."""

    def __init__(self, seed):
        self.draw = draw = random.Random(seed)
        self.old = [random_case(draw, f"test_{letter}") for letter in "abcdefg"]
        self.new = draw.sample(self.old, len(self.old))
        self.victim = self.new.pop()
        if draw.random() < 0.3:
            self.new.pop()
        if draw.random() < 0.3:
            self.new[0] = replace(self.new[0], tensor=KIB, reads=0, needs=frozenset())
        if draw.random() < 0.4:
            self.new.append(random_case(draw, "test_new"))
        self.workers = draw.choice([1, 1, 1, 2])
        self.runs = draw.choice([1, 1, 4])

    def side(self, cases):
        orders = [self.draw.sample(cases, len(cases)) for _ in range(self.runs)]
        return [run_of(self.draw, order, self.workers) for order in orders]

    def judge(self, run, status, **changes):
        new = self.side([*self.new, replace(self.victim, **changes)])
        verdict = against(run, self.side(self.old), new, status=status)
        return {each["region"] for each in verdict["findings"] if each["status"] == "regression"}


def test_no_arrangement_of_a_suite_fails(run):
    for seed in SEEDS:
        Trial(seed).judge(run, PASS)


def test_one_more_read_is_put_on_its_test_in_any_arrangement(run):
    for seed in SEEDS:
        trial = Trial(seed)
        blamed = trial.judge(run, REGRESSION, reads=trial.victim.reads + 1)
        assert blamed - {None} == {trial.victim.name}, seed


def test_larger_tensors_are_put_on_their_test_in_any_arrangement(run):
    for seed in SEEDS:
        trial = Trial(seed)
        larger = trial.victim.tensor + 8192 * KIB
        blamed = trial.judge(run, REGRESSION, tensor=larger, leaves_garbage=False)
        assert blamed - {None} == {trial.victim.name}, seed


def test_a_slower_kernel_is_caught_in_any_order(run):
    trial = Trial(0)

    def side(gemm_ns):
        orders = [trial.draw.sample(trial.old, len(trial.old)) for _ in range(5)]
        return [run_of(trial.draw, each, gemm_ns=gemm_ns + i) for i, each in enumerate(orders)]

    verdict = against(run, side(MS), side(1_200_000), status=REGRESSION)
    assert "kernel[gemm].device.total" in verdict.named("regression")


def test_the_time_of_a_test_that_went_is_no_improvement(run):
    stays, goes = region("test_a", launches=10), region("test_b", launches=90)
    old = [one_run({"gemm": (100, 100 * MS + i)}, regions=[stays, goes]) for i in range(5)]
    new = [one_run({"gemm": (10, 10 * MS + i)}, regions=[stays]) for i in range(5)]
    assert "device" not in against(run, old, new, status=PASS).named("improved")


def verdict_on(run, old, new, status):
    """The sides are scripts of the workload program, in which <a ... > is the test a."""
    paths = []
    for script in (old, new):
        script = script.replace("<", "push test_").replace(">", "; pop;")
        paths.append(run.job(workload(script)).profile_path)
    return check(run, "--baseline", *paths, status=status)


@pytest.mark.parametrize(
    ("old", "new", "blamed"),
    [
        # First-use work follows the order. In the same order, work that moves is the code's.
        ("<a; launch init 3; sync> <b; launch k>", "<b; launch init 3; launch k> <a; sync>", []),
        ("<a; launch k 3> <b; launch k>", "<a; launch k 2> <b; launch k 2>", ["b"]),
        ("<a; launch init; launch k> <b; sync>", "<b; launch init; sync>", []),
        ("<a; launch k 9; sync> <b; launch k; sync>", "<b; launch k 2; sync>", ["b"]),
        ("<a; sync; sync> <b; sync>", "<b; sync; sync>", ["b"]),
        # What a test frees is its own. What it keeps may serve the next.
        ("<a; alloc 8M> <b; alloc 2M; free>", "<b; alloc 4M; free> <a; alloc 8M>", ["b"]),
        ("<a; alloc 8M> <b; sync>", "<b; alloc 2M; sync> <a; alloc 8M>", []),
        ("<a; alloc 8M> <b; sync>", "<a; alloc 8M> <b; alloc 2M; sync>", ["b"]),
        # A new test's helpers.
        (
            "<a; threads 1 { push reduce; sync; pop }>",
            "<a; threads 1 { push reduce; sync; pop }> <n; threads 1 { push reduce; sync; pop }>",
            [],
        ),
        ("<a; launch k>", "<n; fork 1 { sync }; wait> <a; launch k>", []),
    ],
)
def test_real_runs_of_rearranged_tests(run, old, new, blamed):
    verdict = verdict_on(run, old, new, REGRESSION if blamed else PASS)
    failed = {each["region"] for each in verdict["findings"] if each["status"] == "regression"}
    assert failed - {None} == {f"test_{name}" for name in blamed}
    assert blamed or len(verdict.named("not_judged")) > 1


def test_a_site_lists_its_calls_by_test_on_any_thread(run):
    script = "sync; push test_a; sync; threads 2 { push reduce; sync; pop }; pop; push test_b; sync"
    profile = run.job(workload(script + "; pop")).profile
    (site,) = profile["call_sites"]
    assert site["count"] == 5
    assert {each["test"]: each["count"] for each in site["tests"]} == {"test_a": 3, "test_b": 1}
    history = {each["name"]: each["history"] for each in profile["regions"]}
    assert history["reduce"] is None and history["test_a"] == 0 < history["test_b"]


def test_emptying_the_cache_takes_as_many_frees_as_others_left_blocks(run):
    def emptying(frees, copies=0):
        counts = {"frees": frees, "implicit_syncs": frees + copies}
        others = dict.fromkeys(["launches", "syncs", *counts], 0)
        keys = {"history": frees, "counters": {"torch_tensor_peak_bytes": 1}}
        return one_run(
            regions=[region("test_a", other_threads=others, **keys, **counts)], totals=counts
        )

    against(run, emptying(1), emptying(5), status=PASS)
    against(run, emptying(1), emptying(5, copies=1), status=REGRESSION)


def test_pinned_blocks_that_a_new_test_frees_are_not_the_jobs_syncs(run):
    none = {"implicit_syncs": 0}
    regions = [region(name, other_threads=none, **none) for name in ("test_a", "test_new")]
    old = one_run(regions=regions[:1], totals=none)
    for syncs, status in (4, PASS), (5, REGRESSION):
        new = one_run(regions=regions, totals={"implicit_syncs": syncs}, pinned={"frees": 4})
        against(run, old, new, status=status)


@pytest.mark.parametrize(
    ("ahead", "own", "window", "status"),
    [
        (23, 0, "profiler", PASS),
        (40, 0, "profiler", REGRESSION),
        (20, 1, "profiler", REGRESSION),
        (23, 0, None, REGRESSION),
    ],
)
def test_a_prefetch_thread_may_be_anywhere_at_the_windows_edges(run, ahead, own, window, status):
    def steps(ahead, own):
        others = {"launches": 0, "syncs": 0, "copies": ahead}
        return one_run(
            regions=[region("step", 20, copies=own, other_threads=others)],
            totals={"copies": ahead + own},
            copies={"h2d": {"count": ahead + own}},
            window=window and {"setting": window, "openings": 1, "open_ns": 100 * MS},
        )

    against(run, steps(20, 0), steps(ahead, own), status=status)


def loading(made, held, copies=40, threads=2, block=KIB):
    pinned = {"allocs": made, "alloc_bytes": made * block, "threads": threads}
    pinned |= dict.fromkeys(["peak_bytes", "live_bytes"], held * block)
    return one_run(
        pinned=pinned, copies={"h2d": {"pinned": {"count": copies, "bytes": copies * KIB}}}
    )


@pytest.mark.parametrize("runs", [1, 10])
@pytest.mark.parametrize(
    ("old", "new", "failed"),
    [
        (loading(1, 1), loading(17, 17), []),
        (loading(2, 2, copies=12), loading(12, 12, copies=12), []),  # ahead by all
        (loading(0, 2), loading(0, 6), []),  # it got ahead before the window
        (loading(36, 1), loading(39, 5), []),  # it always pinned afresh
        (loading(3, 3), loading(40, 3), ["allocs", "alloc_bytes"]),
        (loading(0, 3), loading(36, 45), ["allocs", "alloc_bytes", "peak_bytes", "live_bytes"]),
        (loading(1, 1), loading(1, 1, block=2 * KIB), ["alloc_bytes", "peak_bytes", "live_bytes"]),
        (
            loading(1, 1, threads=1),
            loading(2, 2, threads=1),
            ["allocs", "alloc_bytes", "peak_bytes", "live_bytes"],
        ),
    ],
)
def test_pinned_memory_is_judged_but_for_a_loaders_depth(run, runs, old, new, failed):
    verdict = against(run, [old] * runs, [new] * runs, status=REGRESSION if failed else PASS)
    assert set(verdict.named("regression")) == {f"pinned.{name}" for name in failed}
    assert failed or any(name.startswith("pinned.") for name in verdict.named("not_judged"))
