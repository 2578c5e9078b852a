"""A comparison passes no time that it did not measure: windows, idle time, errors, coverage."""

import json

import pytest

from harness import workload

from .made_up import INCONCLUSIVE, MS, PASS, REGRESSION, against, check, one_run, save

JITTER = (1.0, 1.004, 0.997, 1.002, 0.999)
BUSY_HOST = {key: {"runnable_tasks": 4, "cpus": 2} for key in ("before", "after")}
GEMM = "kernel[gemm].device.total"


def looping(busy=90, idle=10, start_up=5000, window=True, jitter=JITTER, gaps=(), **keys):
    """Times in ms."""

    def one(scale):
        busy_ns, idle_ns = int(busy * MS), int(idle * MS + (scale - 1) * (busy + idle) * MS)
        span_ns = busy_ns + idle_ns
        activity = {"span_ns": span_ns, "busy_ns": busy_ns, "idle_ns": idle_ns, "gaps": gaps}
        return one_run(
            {"gemm": (100, busy_ns)},
            start_up * MS + span_ns,
            activity=activity,
            window={"setting": "profiler", "openings": 1, "open_ns": span_ns} if window else None,
            **keys,
        )

    return [one(scale) for scale in jitter]


def with_device(runs, **keys):
    for each in runs:
        each["kernels"][0]["device"] |= keys
    return runs


def test_a_longer_window_is_not_hidden_by_start_up(run):
    line = {"file": "/src/train.py", "line": 42, "function": "main"}
    gaps = [{"cause": "host", "count": 9, "idle_ns": 75 * MS, "during": {"python": line}}]
    verdict = against(run, looping(), looping(idle=82, gaps=gaps), status=REGRESSION)
    assert sorted(verdict.named("regression")) == ["activity.idle", "window.open"]
    assert verdict("window.open")["change"] == pytest.approx(0.72, abs=0.01)
    assert "from 10.0 ms to 82.0 ms" in verdict("activity.idle")["text"]
    assert "the host was at train.py:42" in verdict("activity.idle")["text"]


def test_idle_time_shows_a_slower_loop_with_no_window_too(run):
    old, new = looping(window=False), looping(idle=82, window=False)
    assert against(run, old, new, status=REGRESSION).named("regression") == ["activity.idle"]


def test_a_window_leaves_start_up_out(run):
    assert against(run, looping(), looping(start_up=9000), status=PASS).named("not_judged") == [
        "wall"
    ]


@pytest.mark.parametrize(("busy", "idle"), [(50, 50), (90, 13)], ids=["faster kernels", "little"])
def test_idle_time_counts_by_what_it_adds_to_the_span(run, busy, idle):
    verdict = against(run, looping(), looping(busy, idle), status=PASS)
    assert verdict("activity.idle")["status"] == "pass"


@pytest.mark.parametrize(
    "new",
    [
        looping(idle=82, **BUSY_HOST),
        looping(jitter=(0.92, 1.2, 1.0, 0.93, 1.15), **BUSY_HOST),
        looping(
            idle=82, devices=[{"uuid": "A"}], after={"gpus": [{"uuid": "A", "other_processes": 1}]}
        ),
    ],
    ids=["busier host", "noise", "tenant"],
)
def test_others_never_turn_a_doubtful_window_into_a_pass(run, new):
    against(run, looping(), new, status=INCONCLUSIVE)


@pytest.mark.parametrize(("waited", "status"), [(70, PASS), (20, INCONCLUSIVE)])
def test_waiting_for_a_tenant_excuses_as_much_of_a_window_as_it_took(run, waited, status):
    verdict = against(run, looping(), looping(idle=82, lock_wait=waited * MS), status=status)
    assert "another tenant" in verdict("host times")["text"]


def test_a_load_that_differs_only_by_chance_excuses_nothing(run):
    def loaded(runs, tasks):
        hosts = [{"runnable_tasks": count, "cpus": 2} for count in tasks]
        return [
            each | {"before": host, "after": host} for each, host in zip(runs, hosts, strict=True)
        ]

    old, new = loaded(looping(), [0, 2, 1, 0, 2]), loaded(looping(idle=30), [2, 2, 0, 2, 2])
    assert "window.open" in against(run, old, new, status=REGRESSION).named("regression")


def test_a_baseline_with_no_idle_time_is_compared_without(run):
    old = [each | {"activity": None} for each in looping()]
    assert against(run, old, looping(), status=PASS).named("not_judged") == ["activity.idle"]


@pytest.mark.parametrize(
    ("busy", "error", "status"),
    [(90, 1, PASS), (90, 30, INCONCLUSIVE), (99, 1, REGRESSION), (99, 30, INCONCLUSIVE)],
)
def test_runs_that_agree_are_no_surer_than_their_own_error(run, busy, error, status):
    old, new = (with_device(looping(ms), error_ns=error * MS) for ms in (90, busy))
    finding = against(run, old, new, status=None)(GEMM)
    assert finding["status"] == {PASS: "pass", REGRESSION: "regression"}.get(status, "inconclusive")
    assert finding["change_high"] - finding["change"] > error / 99 * (2 / 5) ** 0.5


def test_a_doubt_that_cannot_slow_the_job_is_listed_and_blocks_nothing(run):
    runs = with_device(looping(busy=5, idle=95), error_ns=2 * MS)
    assert against(run, runs, runs, status=PASS).named("not_judged") == [GEMM]


@pytest.mark.parametrize(
    ("old", "new", "busy", "status"),
    [
        (100, 60, 90, "not_judged"),
        (100, 60, 50, "not_judged"),
        (60, 60, 120, "regression"),
        (60, 100, 120, "inconclusive"),
    ],
)
def test_a_time_of_only_some_launches_is_no_pass(run, old, new, busy, status):
    old = with_device(looping(), covered_launches=old)
    new = with_device(looping(busy, 100 - min(busy, 90)), covered_launches=new)
    verdict = against(run, old, new, status=None)
    assert verdict(GEMM)["status"] == status and "40 launches went untimed" in verdict(GEMM)["text"]
    assert verdict["verdict"] != "pass"


def test_a_launch_in_flight_at_exit_is_listed_and_blocks_nothing(run):
    runs = [one_run({"a": (99, MS), "last": (1, None)})] * 5
    verdict = against(run, runs, runs, status=PASS)
    assert sorted(verdict.named("not_judged")) == ["device", "kernel[last].device.total"]


def test_launches_with_no_sample_are_in_the_jobs_unattributed_time(run):
    totals = {"device_ns": 3 * MS, "unattributed_ns": 2 * MS}
    runs = [one_run({"a": (1, MS), "b": (1, None)}, totals=totals)] * 5
    verdict = against(run, runs, runs, status=PASS)
    assert verdict.named("not_judged") == ["kernel[b].device.total"]
    assert verdict("device")["status"] == "pass"
    left = save(run, "left.json", runs, processes=[{"id": 0, "unawaited_launches": 1}])
    verdict = check(run, "--baseline", "old.json", left, status=INCONCLUSIVE)
    assert "1 launch went untimed in the new profile" in verdict("device")["text"]


@pytest.mark.parametrize(
    ("old", "new", "status"),
    [("sample", "sample", INCONCLUSIVE), (None, "sample", INCONCLUSIVE), ("off", "off", PASS)],
)
def test_a_job_with_no_device_time_passes_only_if_timing_was_turned_off(run, old, new, status):
    def side(method):
        runs = [one_run({"gemm": (100, None if method else MS)}) for _ in JITTER]
        return with_device(runs, method=method)

    verdict = against(run, side(old), side(new), status=status)
    assert "100 launches went untimed" in verdict("device")["text"]
    assert verdict.named("not_judged") + verdict.named("inconclusive") == ["device"]


def test_a_warm_up_does_not_vouch_for_a_kernel_in_a_graph(run):
    job = workload(
        "kernel gemm 1ms; launch gemm 3; sync; capture { launch gemm 2 }; replay 3; sync"
    )
    profile = run.job(job).profile
    profile["runs"] *= 3
    (run.path / "p.json").write_text(json.dumps(profile))
    verdict = check(run, "--baseline", "p.json", "p.json", status=PASS)
    assert "6 launches ran inside graphs" in verdict(GEMM)["text"]
    assert verdict(GEMM)["status"] == "not_judged"
    assert verdict("graph[0].device.total")["status"] == "pass"
