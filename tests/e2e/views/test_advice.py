"""Each rule has a program that triggers it, and a mended twin that does not."""

import pytest

from harness import program, workload

# With these clocks a kernel's measured time does not depend on the machine's load. The driver's
# log gives each call a cost of its own, which keeps the calls' share of the time high.
EXACT = {"SIMCUDA_CLOCK": "exact"}
INSTANT = {"SIMCUDA_CLOCK": "instant"}
REAL = {"SIMCUDA_CLOCK": "real"}  # the only clock on which a GPU stands idle
RESERVE = "lock gpu-ledger.json; read gpu-ledger.json; write gpu-ledger.json"

# rule, the faulty script, its twin, the driver's settings, words of the evidence
CASES = {
    "pageable_copies": (
        "repeat 200 { h2d 16M }",
        "repeat 200 { h2d 16M pinned async }; sync",
        EXACT,
        "200 copies moved 3.12 GiB",
    ),
    "small_copies": (
        "repeat 100000 { h2d 64 pinned async }; sync",
        "h2d 6250K pinned async; sync",
        INSTANT,
        "100,000 copies of 64 B",
    ),
    "waits_for_data": (
        "kernel k 1ms; repeat 10 { sleep 20ms; h2d 1M pinned async; launch k }; sync",
        "kernel k 30ms; repeat 10 { sleep 1ms; h2d 1M pinned async; launch k }; sync",
        REAL,
        "until the host came back with a copy",
    ),
    "waits_for_host": (
        "kernel k 1ms; repeat 10 { sleep 20ms; launch k; sync }",
        "kernel k 30ms; launch k; sync; sleep 200ms; launch k 9; sync",
        REAL,
        "It stood idle 9 times",
    ),
    "sync_after_launch": (
        "kernel k 5us; repeat 10000 { launch k; sync }",
        "kernel k 20us; repeat 10 { launch k 1000; sync }",
        REAL,
        "10,000 syncs came after a single launch",
    ),
    "sync_after_launch-without-activity": (
        "kernel k 50us; repeat 100000 { launch k; sync }",
        "kernel k 50us; repeat 100 { launch k 1000; sync }",
        INSTANT | {"GPUPROF_DEVICE_TIME": "off"},
        "100,000 syncs came after a single launch",
    ),
    "launch_bound": (
        "kernel tiny 2us; launch tiny 50000; sync",
        "kernel tiny 2us; capture { launch tiny 100 }; replay 500; sync",
        REAL,
        "50,000 launches",
    ),
    "allocation_in_loop": (
        "repeat 50000 { push step; alloc 1M; launch k; free; pop }",
        "alloc 1M; repeat 50000 { push step; launch k; pop }; free",
        INSTANT,
        "50,000 were made and freed inside step",
    ),
    "memory_growth": (
        "repeat 20 { push step; alloc 8M; launch k; pop }",
        "repeat 20 { push step; alloc 8M; launch k; free; pop }",
        INSTANT,
        "19 of 20 calls of step left more memory live, 8.00 MiB a call",
    ),
    "memory_growth-without-regions": (
        "repeat 100 { alloc 8M; launch k; sleep 10ms }",
        "repeat 100 { alloc 8M }; repeat 100 { launch k; sleep 10ms }",
        INSTANT,
        "to 800 MiB",
    ),
    "lock_held-across-work": (
        f"kernel k 100ms; repeat 3 {{ {RESERVE}; launch k; sync; unlock }}",
        f"kernel k 100ms; repeat 3 {{ {RESERVE}; unlock; launch k; sync }}",
        EXACT,
        "3 of its 3 holds covered GPU work",
    ),
    "lock_held-across-sleep": (
        f"repeat 3 {{ {RESERVE}; sleep 100ms; unlock }}",
        f"repeat 3 {{ {RESERVE}; unlock; sleep 100ms }}",
        EXACT,
        "3 of its 3 holds slept",
    ),
    "warm_up": (
        "push step; sleep 1s; launch k; pop; repeat 9 { push step; launch k; pop }",
        "push step; sleep 1s; launch k; pop; profiler-start; repeat 9 { push step; launch k; pop }",
        INSTANT,
        "The first call of step took",
    ),
    "warm_up-by-loading": (
        "launch k 200; sync",
        "launch k; sync; profiler-start; launch k 200; sync",
        EXACT | {"SIMCUDA_LOAD_NS": 500_000_000},
        "Loading code took",
    ),
}

# What each twin does, so that it is not left alone for want of figures.
TWINS_WORK = {
    "pageable_copies": {"copies": 200},
    "small_copies": {"copies": 1},
    "waits_for_data": {"launches": 10, "copies": 10},
    "waits_for_host": {"launches": 10},
    "sync_after_launch": {"launches": 10_000},
    "sync_after_launch-without-activity": {"launches": 100_000},
    "launch_bound": {"replayed_launches": 50_000},
    "allocation_in_loop": {"launches": 50_000},
    "memory_growth": {"launches": 20},
    "memory_growth-without-regions": {"launches": 100},
    "lock_held-across-work": {"launches": 3, "ops": 3},
    "lock_held-across-sleep": {"ops": 3},
    "warm_up": {"launches": 9},
    "warm_up-by-loading": {"launches": 200},
}

# An emulator or a sanitizer would make the host the slow part of every program on the real clock.
EVERY_CASE = [
    pytest.param(name, marks=[pytest.mark.native] if case[2] is REAL else [])
    for name, case in CASES.items()
]


def advice(profile, rule):
    return next((entry for entry in profile["advice"] if entry["rule"] == rule), None)


def assert_complete(entry, evidence):
    assert entry, "the rule did not fire"
    assert evidence in entry["evidence"]
    assert (entry["at_stake_ns"] or entry["at_stake_bytes"]) > 0
    assert all(part in entry["text"] for part in (entry["evidence"], "at stake", entry["fix"]))


@pytest.mark.parametrize("case", EVERY_CASE)
@pytest.mark.bulk
def test_the_fault_is_named(run, case):
    faulty, _, driver, evidence = CASES[case]
    (run.path / "gpu-ledger.json").write_text("{}")
    profile = run.preloaded(workload(faulty), env=driver).profile
    assert_complete(advice(profile, case.split("-")[0]), evidence)


@pytest.mark.parametrize("case", EVERY_CASE)
@pytest.mark.bulk
def test_the_mended_twin_is_left_alone(run, case):
    _, mended, driver, _ = CASES[case]
    (run.path / "gpu-ledger.json").write_text("{}")
    window = {"GPUPROF_WINDOW": "profiler"} if "profiler-start" in mended else {}
    profile = run.preloaded(workload(mended), env=driver | window).profile
    work = profile["totals"] | {"ops": profile["sharing"]["ops"]}
    assert {key: work[key] for key in TWINS_WORK[case]} == TWINS_WORK[case]
    assert advice(profile, case.split("-")[0]) is None


def test_a_long_poll_interval_is_named(run):
    entry = advice(run.job([program("views/poller"), 1500]).profile, "poll_interval")
    assert_complete(entry, "gpu.lock it was already free")


def test_a_short_poll_interval_is_left_alone(run):
    profile = run.job([program("views/poller"), 1]).profile
    assert profile["sharing"]["phases"]["wait_poll"]["count"] > 0
    assert advice(profile, "poll_interval") is None


@pytest.mark.parametrize(
    "script",
    [
        "repeat 3 { lock gpu.lock; launch k; sync; sleep 20ms; unlock }",
        f"{RESERVE}; repeat 3 {{ launch k; sync; sleep 20ms }}; unlock",
    ],
    ids=["no-ledger", "taken-once"],
)
def test_a_lock_that_is_meant_to_cover_the_work_is_no_fault(run, script):
    (run.path / "gpu-ledger.json").write_text("{}")
    profile = run.preloaded(workload(f"kernel k 50ms; {script}")).profile
    assert profile["sharing"]["locks"][0]["holds"]["total_ns"] > 150e6
    assert advice(profile, "lock_held") is None


@pytest.mark.parametrize(
    "script",
    [
        "repeat 20 { push layer; alloc 8M; launch init; pop }; launch k 1000",
        "push step; alloc 1G; pop; repeat 20 { push step; alloc 4K; launch k; pop }",
    ],
    ids=["layers-are-initialised", "the-first-step-sets-up"],
)
def test_memory_that_is_set_up_once_is_no_growth(run, script):
    profile = run.preloaded(workload(script), env=INSTANT).profile
    assert profile["regions"][0]["growing_calls"] >= 19
    assert advice(profile, "memory_growth") is None


def test_a_leak_in_blocks_is_found_in_a_window_and_a_cache_that_settles_is_not(run):
    step = "push step; launch k 4"
    growing = f"repeat 12 {{ {step}; alloc 32M; pop; repeat 6 {{ {step}; pop }} }}"
    settings = INSTANT | {"GPUPROF_WINDOW": "profiler"}
    script = f"alloc 1G; profiler-start; {growing}"
    profile = run.preloaded(workload(script), env=settings).profile
    assert "4.57 MiB a call" in advice(profile, "memory_growth")["evidence"]
    profile = run.preloaded(
        workload(f"{script}; repeat 20 {{ {step}; pop }}"), env=settings
    ).profile
    assert advice(profile, "memory_growth") is None


def test_the_history_of_memory_says_when_the_window_was_open(run):
    script = "alloc 1M; sleep 20ms; profiler-start; launch k; sleep 20ms; profiler-stop"
    profile = run.preloaded(workload(script), env={"GPUPROF_WINDOW": "profiler"}).profile
    (history,) = profile["memory_history"]
    assert history["opened_epoch_ns"] - history["points"][0]["epoch_ns"] > 19e6
    assert history["closed_epoch_ns"] - history["opened_epoch_ns"] > 19e6


def test_growth_is_put_on_the_part_of_the_step_that_keeps_it_less_the_first_call(run):
    step = "push step; launch k 50; push log; alloc {}; pop; pop"
    script = f"{step.format('1G')}; repeat 20 {{ {step.format('2M')} }}"
    profile = run.job(workload(f"fork 2 {{ {script} }}; wait"), env=INSTANT).profile
    entry = advice(profile, "memory_growth")
    assert_complete(entry, "log left more memory live, 2.00 MiB a call")
    assert entry["at_stake_bytes"] == 80 << 20


def test_a_fault_that_costs_little_is_not_mentioned(run):
    profile = run.preloaded(workload("h2d 1M; repeat 5 { launch k; sync }; sleep 50ms")).profile
    assert profile["totals"]["pageable_copies"] == 1
    assert profile["advice"] == []


def test_the_report_gives_stake_evidence_and_fix(run):
    script = CASES["memory_growth"][0]
    report = " ".join(run.preloaded(workload(script), json=False).stderr.split())
    assert "Advice: Memory grows with each step (152 MiB at stake) 19 of 20 calls" in report
    assert "Fix: Free or reuse what a step allocates." in report
