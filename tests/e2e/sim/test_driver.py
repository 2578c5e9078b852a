"""The other tests are only as good as the simulated driver is strict, and its log true."""

import copy
import signal
import sys
from pathlib import Path

import pytest

from harness import (
    OLD_SIM,
    ROUTES,
    SIM,
    assert_matches_truth,
    escape,
    program,
    wait_until,
    workload,
)

BROKEN_RULES = {
    "capture_modes": [("capture_broken", "cuEventQuery")],
    "captured_event": [("capture_broken", "cuEventQuery")],
    "legacy_stream": [("capture_broken", "cuEventRecord")],
    "forked_capture": [],
    "timeline": [],
    "stale_handles": [("stale_event", "cuEventRecord")],
    "mapped_memory": [],
    "copy_bounds": [],
    "forked_child": [("forked_child", "cuEventQuery")],
}
FREE_MIB = ["nvidia-smi", "--query-gpu=memory.free", "--format=csv,noheader,nounits"]


@pytest.mark.parametrize("case", BROKEN_RULES)
def test_rules(run, case):
    result = run.bare([program("sim/rules/rules"), case])
    assert result.stdout == "4\n"
    expected = [("after_shutdown", "cuCtxSynchronize"), *BROKEN_RULES[case]]
    assert sorted(result.truth.violations) == sorted(expected)


@pytest.mark.parametrize("route", ROUTES)
def test_the_log_says_what_the_script_did(run, route):
    script = """
        kernel a 3us; launch a 5 2; h2d 1K; d2h 16 pinned async; alloc 1M; free; sync
        capture { launch a 2 }; replay 3; event-sync
    """
    truth = run.bare(workload(script, route)).truth
    assert truth.totals == {
        "launches": 5,
        "captured_launches": 2,
        "replayed_launches": 6,
        "graph_launches": 3,
        "syncs": 2,
        "implicit_syncs": 2,
        "pageable_copies": 1,
        "memsets": 0,
        "allocs": 2,
        "frees": 1,
        "alloc_bytes": 1024 + 2**20,
        "peak_bytes": 1024 + 2**20,
        "live_bytes": 1024,
    }
    assert truth.kernels["a"]["device_ns"] == 30_000
    assert truth.copies["d2h"] == {"count": 1, "bytes": 16}
    assert truth.calls["cuLaunchKernel_ptsz" if route == "per-thread" else "cuLaunchKernel"] == 7


def test_any_name_reaches_the_log(run):
    name = 'a "b"\n{c;%i}\\é'
    assert list(run.bare(workload(f"launch {escape(name)}")).truth.kernels) == [name]


def test_the_log_survives_sigkill(run):
    result = run.bare(workload("launch a 5000; kill 9"), status=-signal.SIGKILL)
    assert result.truth.totals["launches"] == 5000


def test_processes_share_memory_and_a_dead_one_holds_none(run):
    env = {"SIMCUDA_VRAM": "1G", "SIMCUDA_OTHER_BYTES": "24M"}
    holder = run.bare(workload("alloc 600M; print held; hang"), env=env, background=True)
    holder.wait_for("held")
    assert run.bare(FREE_MIB, env=env).stdout == "400\n"
    assert "gave 2" in run.bare(workload("alloc 401M"), env=env, status=99).stderr
    holder.kill().finish(status=-signal.SIGKILL)
    run.bare(workload("alloc 1000M"), env=env)


def test_only_some_launches_can_be_slowed(run):
    env = {"SIMCUDA_SLOW": "slow=2", "SIMCUDA_SLOW_ONE_IN": "2"}
    truth = run.bare(workload("launch slow; launch usual; launch slow 3"), env=env).truth
    assert [each.ns for each in truth.select("launch")] == [1000, 1000, 2000, 1000, 2000]


def test_kernels_can_be_slowed_and_hung(run):
    env = {"SIMCUDA_SLOW": "sl*=1.1", "SIMCUDA_HANG": "stuck"}
    script = "launch slow; launch usual; launch stuck; sync"
    process = run.bare(workload(script), env=env, background=True)
    wait_until(lambda: process.truth.select("wait"))
    assert [each.ns for each in process.truth.select("launch")][:2] == [1100, 1000]
    assert process.kill().finish(status=-signal.SIGKILL).truth.totals["syncs"] == 0


@pytest.mark.native
@pytest.mark.parametrize("driver", [SIM, OLD_SIM], ids=["current", "old"])
def test_the_resolvers_give_the_very_exports(run, driver):
    probe = [sys.executable, Path(__file__).with_name("resolve_all.py"), driver / "libcuda.so.1"]
    answers = dict(line.split(" -> ") for line in run.bare(probe).stdout.splitlines())
    assert answers["cuMemAlloc 11080 0"] == "cuMemAlloc_v2"
    assert answers["cuMemcpyHtoD 11080 2"] == "cuMemcpyHtoD_v2_ptds"
    assert answers["cuCtxSynchronize 11080 0"] == "cuCtxSynchronize"
    newest = "cuCtxSynchronize_v2" if driver == SIM else "cuCtxSynchronize"
    assert answers["cuCtxSynchronize 13000 0"] == newest
    assert ("cuFuncGetName 13000 0" in answers) == (driver == SIM)
    assert "?" not in answers.values()
    # The exports that only exist to be found are not given out.
    assert set(answers["unreachable"].split()) == set(answers["unsupported"].split())


def test_the_comparison_notices_each_difference(run):
    result = run.preloaded(workload("launch a 2; launch b; h2d 1K"))
    assert_matches_truth(result.profile, result.truth)
    for *path, key in [
        ("totals", "syncs"),
        ("totals", "peak_bytes"),
        ("kernels", 0, "launches"),
        ("copies", "h2d", "bytes"),
    ]:
        place = profile = copy.deepcopy(result.profile)
        for step in path:
            place = place[step]
        place[key] += 1
        with pytest.raises(AssertionError):
            assert_matches_truth(profile, result.truth)


def test_another_tenant_lengthens_the_timeline_but_not_the_log(run):
    env = {"SIMCUDA_TENANT_NS": 500, "SIMCUDA_CLOCK": "instant"}
    truth = run.bare(workload("capture { launch a 2 }; replay"), env=env).truth
    assert {each.ns for each in truth.select("launch")} == {1000}
    assert truth.select("graph")[0].ns == 3000


def test_a_call_can_be_made_to_fail_and_a_name_hidden(run):
    failed = run.bare(workload("sync"), env={"SIMCUDA_FAIL": "cuCtxSynchronize=700"}, status=99)
    assert failed.truth.errors == {("cuCtxSynchronize", 700): 1}
    env = {"SIMCUDA_HIDE": "cuMem,cuGraphLaunch"}
    hidden = run.bare(workload("sync", "resolver"), env=env, status=99)
    assert "the driver has no cuGraphLaunch" in hidden.stderr
