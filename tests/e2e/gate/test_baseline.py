"""`gpuprof check --baseline`: counts, times, tenants and tests."""

import pytest

from harness import workload

from .made_up import INCONCLUSIVE, MS, PASS, REGRESSION, against, check, one_run, region, save

JITTER = (1.0, 1.004, 0.997, 1.002, 0.999)


def series(gemm=50 * MS, wall=100 * MS, **keys):
    return [one_run({"gemm": (100, int(gemm * j))}, int(wall * j), **keys) for j in JITTER]


def with_syncs(*counts):
    return [one_run(totals={"syncs": count}) for count in counts]


def launching(**counts):
    return one_run({name: (count, MS) for name, count in counts.items()})


def test_one_more_sync_is_a_regression(run):
    verdict = against(run, with_syncs(10, 10, 10), with_syncs(11), status=REGRESSION)
    assert verdict.named("regression") == ["syncs"]
    assert verdict("syncs")["text"] == "syncs rose by 1, from 10 to 11"
    assert verdict["notes"] == []


def test_fewer_than_three_baseline_runs_assume_steadiness(run):
    verdict = against(run, with_syncs(10, 10), with_syncs(9), status=PASS)
    assert "Steadiness was assumed" in verdict["notes"][0]
    assert verdict.named("improved") == ["syncs"]


def test_baseline_files_pool_their_runs(run):
    flags = [f"--baseline={save(run, f'{n}.json', with_syncs(n))}" for n in (10, 11, 12)]
    verdict = check(run, *flags, "12.json", status=PASS)
    assert verdict["baseline_runs"] == 3
    assert "syncs" in verdict.named("not_judged")


def test_an_unsteady_count_is_judged_like_a_time(run):
    old = with_syncs(1000, 1004, 998, 1001, 1002)
    against(run, old, with_syncs(1005, 1006, 1009, 1005, 1007), status=PASS)
    verdict = against(run, old, with_syncs(1205, 1206, 1209, 1205, 1207), status=REGRESSION)
    assert verdict("syncs")["method"] == "interval"


def test_a_rise_in_a_minority_of_runs_is_inconclusive(run):
    verdict = against(run, with_syncs(10, 10, 10), with_syncs(10, 11, 10), status=INCONCLUSIVE)
    assert "in only 1 of 3 runs" in verdict("syncs")["text"]


@pytest.mark.parametrize(
    ("old", "new", "blamed"),
    [
        ({"a": 5, "b": 5}, {"a": 5, "b": 6}, ["b"]),
        ({"k_1": 5, "k_2": 5}, {"k_1": 5, "k_2": 6}, ["k_2"]),
        ({"a": 5}, {"a": 5, "b": 1}, ["b"]),
        ({"a": 5, "b": 5}, {"a_and_b": 5}, []),
        ({"triton_poi_add_0": 5}, {"triton_poi_add_17": 5}, []),
        ({"triton_poi_add_0": 5}, {"triton_poi_add_17": 6}, ["triton_poi_add*"]),
        ({"loop.1": 2, "loop.2": 7}, {"loop.1": 7, "loop.2": 2}, []),
    ],
)
def test_a_rise_in_launches_is_put_on_its_kernel(run, old, new, blamed):
    verdict = against(
        run, launching(**old), launching(**new), status=REGRESSION if blamed else PASS
    )
    failed = [each for each in verdict["findings"] if each["status"] == "regression"]
    assert [each["kernel"] for each in failed if each["kernel"]] == blamed


def test_moving_launches_into_a_graph_is_no_regression(run):
    replayed = one_run({"gemm": (0, None)}, totals={"replayed_launches": 100})
    against(run, one_run(), replayed, status=PASS)


def test_a_slower_kernel_comes_with_an_interval(run):
    finding = against(run, series(), series(55 * MS), status=REGRESSION)(
        "kernel[gemm].device.total"
    )
    assert 0.08 < finding["change_low"] < 0.1 < finding["change_high"] < 0.12
    against(run, series(), series(55 * MS), "--threshold", "15%", status=PASS)


def test_a_single_run_is_not_timed_and_says_so(run):
    verdict = against(run, series(), series(500 * MS)[0], status=PASS)
    assert "(device went from 50.0 ms to 500 ms): a single run" in verdict("times")["text"]
    assert "1 not judged" in verdict["summary"]
    against(run, series(), series()[0], "--strict", status=INCONCLUSIVE)


def test_the_runs_that_inconclusive_asks_for_do_settle_it(run):
    noisy = [one_run({"gemm": (100, ms * MS)}) for ms in (44, 47, 50, 53, 56)]
    more = against(run, noisy, noisy, status=INCONCLUSIVE)["more_runs"]
    assert 10 < more < 120
    enough = noisy * (2 + more // len(noisy))
    against(run, enough, enough, status=PASS)


def test_waiting_for_a_lock_is_gated_only_by_a_rule(run):
    waited = series(wall=400 * MS, lock_wait=300 * MS)
    verdict = against(run, series(), waited, status=PASS)
    assert "another tenant" in verdict("host times")["text"]
    against(run, series(), waited, "--limit", "lock_acq.total <= 50 ms", status=REGRESSION)


def test_a_tenant_on_the_gpu_gives_no_timing_regression(run):
    shared = series(90 * MS, after={"gpus": [{"other_processes": 1}]})
    assert "another tenant" in against(run, series(), shared, status=INCONCLUSIVE)("times")["text"]
    against(run, series(), shared, "--ignore-tenants", status=REGRESSION)


def test_a_tenant_on_another_gpu_is_no_excuse(run):
    gpus = [{"uuid": "A", "other_processes": 0}, {"uuid": "B", "other_processes": 1}]
    beside = series(90 * MS, devices=[{"uuid": "A"}], after={"gpus": gpus})
    against(run, series(), beside, status=REGRESSION)


def test_a_busier_host_excuses_wall_time(run):
    assert against(run, series(), series(wall=200 * MS), status=REGRESSION)("wall")["change"] > 0.9
    host = {"runnable_tasks": 4, "cpus": 2}
    verdict = against(run, series(), series(wall=200 * MS, before=host, after=host), status=PASS)
    assert verdict.named("not_judged") == ["wall"]


@pytest.mark.parametrize(
    ("key", "old", "new", "words"),
    [
        ("devices", [{"name": "A100"}], [{"name": "H100"}], "GPU model: it has A100, against H100"),
        ("options", [{"name": "W", "value": "a"}], [{"name": "W", "value": "b"}], "option set"),
        ("worlds", [{"size": 8}], [], "number of ranks: it has 8, against 1"),
    ],
)
def test_a_baseline_from_another_setup_is_inconclusive(run, key, old, new, words):
    save(run, "old.json", with_syncs(10), **{key: old})
    save(run, "new.json", with_syncs(11), **{key: new})
    files = ["--baseline", "old.json", "new.json"]
    assert words in check(run, *files, status=INCONCLUSIVE)("baseline")["text"]
    check(run, *files, "--allow-mismatch", status=REGRESSION)


def suite(**syncs):
    regions = [region(f"t.py::{name}", launches=10, syncs=count) for name, count in syncs.items()]
    kernels = {"gemm": (10 * len(syncs), MS)}
    return one_run(kernels, regions=regions, totals={"syncs": sum(syncs.values())})


def test_a_new_test_is_reported_and_not_failed(run):
    verdict = against(run, suite(a=1), suite(a=1, b=5), status=PASS)
    assert verdict("region[t.py::b].launches")["text"] == "the test t.py::b is new"


def test_tests_that_come_or_go_hide_no_regression(run):
    verdict = against(run, suite(a=1, gone=9), suite(a=2, b=5), status=REGRESSION)
    assert verdict.named("regression") == ["syncs", "region[t.py::a].syncs"]


def test_a_new_region_that_is_no_test_excuses_nothing(run):
    new = one_run(totals={"syncs": 11}, regions=[region("logging", syncs=1)])
    against(run, one_run(), new, status=REGRESSION)


def test_memory_that_another_test_now_reserves_first_is_no_regression(run):
    def reserving(**allocs):
        regions = [region(name, allocs=count) for name, count in allocs.items()]
        return one_run(regions=regions, totals={"allocs": sum(allocs.values())})

    against(run, reserving(test_a=2, test_b=0), reserving(test_b=2), status=PASS)
    against(run, reserving(test_a=2, test_b=0), reserving(test_b=3), status=REGRESSION)


def test_a_new_tests_fixtures_are_not_failed_either(run):
    def with_fixtures(job, syncs):
        job["regions"].append(region("(fixtures)", syncs=syncs))
        job["totals"]["syncs"] += syncs
        return job

    old = with_fixtures(suite(a=1), 1)
    against(run, old, with_fixtures(suite(a=1, b=1), 2), status=PASS)
    against(run, old, with_fixtures(suite(a=1), 2), status=REGRESSION)


def test_of_all_counters_only_the_tensor_peak_needs_no_rule(run):
    def counting(amount):
        counters = {"torch_tensor_peak_bytes": amount, "reuse_hits": amount}
        return one_run(regions=[region("test_a", counters=counters)])

    verdict = against(run, counting(512), counting(1024), status=REGRESSION)
    assert verdict.named("regression") == ["region[test_a].counters.torch_tensor_peak_bytes"]


def test_a_peak_that_rose_because_processes_overlapped_is_not_judged(run):
    def peak(amount, is_sum):
        return one_run(totals={"alloc_bytes": 8, "peak_bytes": amount, "peak_is_sum": is_sum})

    assert "peak_bytes" in against(run, peak(4, False), peak(8, True), status=PASS).named(
        "not_judged"
    )
    against(run, peak(4, True), peak(8, True), status=REGRESSION)


def test_a_lone_run_goes_by_the_top_level_which_people_edit(run):
    edited = save(run, "old.json", one_run(), totals=one_run(totals={"syncs": 11})["totals"])
    check(run, "--baseline", edited, save(run, "new.json", with_syncs(11)), status=PASS)


def test_a_change_agrees_with_the_times_beside_it(run):
    old, new = ([one_run(wall=ms * MS) for ms in side] for side in ([70, 99, 100], [100, 101, 150]))
    wall = against(run, old, new, status=INCONCLUSIVE)("wall")
    assert wall["baseline"] == pytest.approx((70 * 99 * 100) ** (1 / 3) * MS)
    assert wall["value"] / wall["baseline"] - 1 == pytest.approx(wall["change"])


@pytest.mark.parametrize(
    ("old", "new", "status"),
    [
        ([10, 14, 12], [17], PASS),
        ([10, 14, 12], [1000], INCONCLUSIVE),
        ([10], [10, 1000, 1000], INCONCLUSIVE),
        ([1000], [990, 1000, 1010], PASS),
    ],
)
def test_an_unsteady_count_far_past_the_baseline_is_no_pass(run, old, new, status):
    verdict = against(run, with_syncs(*old), with_syncs(*new), status=status)
    assert f"up to {max(new):,}, against at most {max(old):,}" in verdict("syncs")["text"]
    assert verdict["more_runs"] == (4 if status == INCONCLUSIVE else None)


def test_a_busier_host_does_not_excuse_any_wall_time(run):
    host = {"runnable_tasks": 4, "cpus": 2}
    slow = series(wall=3000 * MS, before=host, after=host)
    verdict = against(run, series(), slow, status=INCONCLUSIVE)
    assert "gpuprof compare" in verdict("wall")["text"]
    assert verdict["more_runs"] is None


def test_launches_that_now_fail_are_no_improvement(run):
    job = workload("alloc 1M; try launch a; sync")
    old = run.job(job).profile_path
    new = run.job(job, env={"SIMCUDA_FAIL": "cuLaunchKernel=1"}).profile_path
    verdict = check(run, "--baseline", old, new, status=INCONCLUSIVE)
    assert "calls that failed rose from 0 to 1" in verdict("errors")["text"]


def test_errors_with_no_loss_of_work_need_a_rule(run):
    against(run, one_run(totals={"errors": 0}), one_run(totals={"errors": 5}), status=PASS)


def test_a_profile_that_is_its_own_baseline_is_said_to_be(run):
    verdict = check(run, "--baseline", save(run, "p", series()), "./p", status=PASS)
    assert verdict["notes"] == ["The profile ./p was compared with itself."]


def test_another_threads_work_may_fall_into_any_region(run):
    def job(own, meanwhile, total):
        step = region("step", syncs=own, other_threads={"syncs": meanwhile})
        return one_run(regions=[step], totals={"syncs": total})

    against(run, job(5, 0, 10), job(5, 1, 10), status=PASS)
    moved_in = against(run, job(5, 1, 10), job(6, 0, 10), status=REGRESSION)
    assert moved_in.named("regression") == ["region[step].syncs"]
    added = against(run, job(5, 0, 10), job(5, 1, 11), status=REGRESSION)
    assert added.named("regression") == ["syncs", "region[step].syncs"]


@pytest.mark.parametrize(
    ("others", "worst_old", "status"),
    [(0, 160, REGRESSION), (4, 160, INCONCLUSIVE), (4, 120, REGRESSION)],
)
def test_on_a_busy_host_a_longer_wall_time_must_clear_every_old_run(run, others, worst_old, status):
    host = {"runnable_tasks": others, "cpus": 2}
    old = [one_run(wall=ms * MS, before=host, after=host) for ms in (*range(100, 109), worst_old)]
    new = [one_run(wall=ms * MS, before=host, after=host) for ms in range(150, 160)]
    assert against(run, old, new, status=status)("wall")["change"] > 0.4
