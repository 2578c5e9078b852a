"""A rule on device time passes only what was measured, and carries the estimate's error."""

import pytest

from harness import workload

from .made_up import BAD_INPUT, MS, PASS, check, one_run, save

GEMM = "kernel[gemm].device.total"


def estimated(totals=None, **device):
    """Two kernels of 50 ± 5 ms, a graph of 20 ± 2 ms, and so on."""
    time = {"total_ns": 50 * MS, "error_ns": 5 * MS, "samples": 10, "covered_launches": 100}
    sums = {"device_ns": 120 * MS, "device_error_ns": 3 * MS, "graph_device_ns": 20 * MS}
    sums |= {"transfer_ns": 30 * MS, "transfer_error_ns": 4 * MS}
    job = one_run({"gemm": (100, 0), "add": (100, 0)}, totals=sums | (totals or {}))
    job["kernels"][0]["device"] = time | device
    job["kernels"][1]["device"] = time
    whole = time | {"total_ns": 20 * MS, "error_ns": 2 * MS}
    busy = {"span_ns": 200 * MS, "busy_ns": 150 * MS, "idle_ns": 50 * MS, "error_ns": 6 * MS}
    activity = busy | {"gaps": [{"cause": "host", "idle_ns": 20 * MS}] * 2}
    own = activity | {"devices": [busy | {"device": 0}]}
    return job | {
        "graphs": [{"id": 0, "launches": 100, "device": whole}],
        "activity": activity,
        "processes": [{"id": 0, "launches": 200, "activity": own}, {"id": 1, "launches": 0}],
    }


def assert_judged(run, path, expected):
    """`expected` maps each rule to its status. Returns the findings' texts."""
    (run.path / "b").write_text("\n".join(expected))
    findings = check(run, "--budget", "b", path, status=None)["findings"]
    findings.sort(key=lambda finding: int(finding["origin"].split(":")[1]))
    assert {rule: f["status"] for rule, f in zip(expected, findings, strict=True)} == expected
    return [finding["text"] for finding in findings]


def around(metric, low, high):
    return {
        f"{metric} <= {high} ms": "pass",
        f"{metric} <= {high - 0.5} ms": "inconclusive",
        f"{metric} <= {low} ms": "inconclusive",
        f"{metric} <= {low - 0.5} ms": "regression",
        f"{metric} >= {low} ms": "pass",
        f"{metric} >= {high} ms": "inconclusive",
        f"{metric} >= {high + 0.5} ms": "regression",
    }


def test_the_whole_interval_must_hold_or_break(run):
    intervals = {
        GEMM: (45, 55),
        "kernel[*].device.total": (90, 110),
        "graph[0].device.total": (18, 22),
        "graph_device": (18, 22),
        "device": (117, 123),
        "transfer": (26, 34),
        "activity.idle": (44, 56),
        "activity.gap[host].idle": (34, 46),
        "process[*].activity.device[0].busy": (144, 156),
    }
    rules = {}
    for metric, (low, high) in intervals.items():
        rules |= around(metric, low, high)
    texts = assert_judged(run, save(run, "p", estimated()), rules)
    assert "50.0 ms (45.0 ms to 55.0 ms)" in texts[1]
    assert "--device-time all" in texts[1]


def test_more_runs_outvote_a_stray_one_but_do_not_narrow_the_error(run):
    runs = [estimated()] * 8 + [estimated(total_ns=500 * MS)]
    assert_judged(run, save(run, "p", runs), around(GEMM, 45, 55))


def test_an_unknown_error_is_all_the_time_that_no_sample_showed(run):
    path = save(run, "p", estimated(error_ns=None))
    assert_judged(run, path, around(GEMM, 5, 95) | around("device", 68, 172))


def test_unattributed_time_may_be_that_of_a_kernel_with_unsampled_launches(run):
    totals = {"unattributed_ns": 40 * MS}
    assert_judged(run, save(run, "p", estimated(totals)), around(GEMM, 45, 90))
    assert_judged(run, save(run, "p", estimated(totals, samples=100)), around(GEMM, 45, 55))


@pytest.mark.parametrize(
    "runs",
    [
        [estimated(covered_launches=99)],
        [estimated(), estimated(), estimated(covered_launches=99)],
        [estimated(), estimated(), estimated(total_ns=None)],
    ],
    ids=["a launch", "a launch of one run", "a run"],
)
def test_what_went_untimed_can_fail_but_not_pass(run, runs):
    rules = {}
    for metric in (GEMM, "kernel[*].device.total", "device", "activity.busy"):
        rules |= {f"{metric} <= 1 h": "inconclusive", f"{metric} <= 1 ms": "regression"}
    assert_judged(run, save(run, "p", runs), rules | {"kernel[add].device.total <= 1 h": "pass"})


def test_kernels_together_take_no_longer_than_the_job(run):
    path = save(run, "p", estimated(error_ns=45 * MS))
    assert_judged(run, path, around("kernel[*].device.total", 50, 123))


def test_the_jobs_time_has_unsampled_launches_only_if_they_were_awaited(run):
    job = estimated({"unattributed_ns": 9 * MS}, total_ns=None)
    rules = around("device", 117, 123) | around("activity.idle", 44, 56)
    rules |= {"kernel[*].device.total <= 1 h": "inconclusive"}
    assert "--device-time all" in assert_judged(run, save(run, "p", job), rules)[-1]
    job["processes"][0]["unawaited_launches"] = 1
    assert_judged(run, save(run, "p", job), {"device <= 1 h": "inconclusive"})


def test_a_count_that_one_run_lacks_is_no_pass(run):
    path = save(run, "p", [one_run(totals={"allocs": 5}), one_run()])
    assert_judged(run, path, {"allocs <= 5": "inconclusive", "allocs <= 4": "regression"})


@pytest.mark.native
def test_a_process_that_timed_nothing_is_missing_from_every_sum(run):
    script = "launch a; h2d 4K; sync"
    command = ["sh", "-c", 'GPUPROF_DEVICE_TIME=off "$@"; "$@"', "sh", *workload(script)]
    metrics = ["device", "kernel[a].device.total", "transfer", "activity.idle"]
    rules = {f"{each} <= 1 h": "inconclusive" for each in [*metrics, "process[*].activity.busy"]}
    assert_judged(run, run.job(command).profile_path, rules)


def test_launches_that_were_not_seen_to_finish_are_no_pass(run):
    script = "kernel a 1ms; launch a 3; sync; launch a 500; kernel b 3600s; launch b; launch a 400"
    path = run.job(workload(script)).profile_path
    rules = {f"{metric} <= 1 d": "inconclusive" for metric in ("kernel[a].device.total", "device")}
    assert "synchronize" in assert_judged(run, path, rules)[0]


def test_limits_well_off_the_drivers_log_are_decided(run):
    script = "seed 3; repeat 20 { launch-for a 1ms..9ms 10; h2d 64M pinned async; sync }"
    result = run.job(workload(script), env={"SIMCUDA_CLOCK": "exact"})
    work = [end - start for start, end in result.truth.busy_stretches()]
    copies_ns = sum(work[10::11])
    for metric, ns in [("device", sum(work) - copies_ns), ("transfer", copies_ns)]:
        limits = {f"{metric} <= {ns * 2} ns": "pass", f"{metric} <= {ns // 2} ns": "regression"}
        assert_judged(run, result.profile_path, limits)


def test_the_window_can_be_limited_and_wall_says_that_it_is_more(run):
    path = save(run, "p", one_run(window={"setting": "profiler", "openings": 1, "open_ns": 9 * MS}))
    assert_judged(run, path, {"window.open <= 9 ms": "pass", "window.open <= 8 ms": "regression"})
    assert "window.open" in check(run, "--limit=wall <= 1 s", path, status=PASS)["notes"][0]
    verdict = check(run, "--limit=window.open <= 1 s", save(run, "p", one_run()), status=BAD_INPUT)
    assert "--window" in verdict("input")["text"]
