"""Times are set aside only on evidence of another job on the same device or lock."""

from pathlib import Path

import pytest

from harness import escape, wait_until, workload

from .made_up import INCONCLUSIVE, MS, PASS, REGRESSION, against, check, one_run

MIG = {"SIMCUDA_DEVICES": 4, "SIMCUDA_MIG": 2}
MPS = {"SIMCUDA_MPS": 1}
CONTAINER = {"SIMCUDA_PID_OFFSET": 1 << 23}


def verdict_if_slower(run, profile, slow, status):
    """Judges runs with the keys `slow`, in the surroundings that the profile's run had."""
    (real,) = profile["runs"]
    alike = {key: real[key] for key in ("devices", "sharing", "tenant_wait_ns")}
    new = one_run(**slow, **alike, after={"gpus": real["after"]["gpus"]})
    return against(run, [one_run(**alike)] * 5, [new] * 5, status=status)


SLOW_KERNEL = {"kernels": {"gemm": (100, 90 * MS)}}


@pytest.mark.parametrize(
    ("machine", "rivals_device", "status"),
    [
        (MIG, 0, REGRESSION),
        (MIG, 1, INCONCLUSIVE),
        (MIG, 3, REGRESSION),
        (MPS, None, REGRESSION),
        (MPS, 1, INCONCLUSIVE),
        (MIG | MPS, 0, REGRESSION),
        (MPS | CONTAINER, None, REGRESSION),
        (MPS | CONTAINER, 1, INCONCLUSIVE),
        (CONTAINER, 1, INCONCLUSIVE),
    ],
)
def test_a_tenant_is_another_job_on_the_same_device(run, machine, rivals_device, status):
    env = {"SIMCUDA_DEVICES": 2, "CUDA_MPS_PIPE_DIRECTORY": run.path} | machine
    if "SIMCUDA_MPS" in env and "SIMCUDA_PID_OFFSET" in env:
        (run.path / "control").touch()
    if rivals_device is not None:
        rival = workload(f"device {rivals_device}; alloc 1M; print ready; pause")
        run.bare(rival, env=env, background=True).wait_for("ready")
    profile = run.job(workload("device 1; launch a"), env=env).profile
    verdict_if_slower(run, profile, SLOW_KERNEL, status)


def test_a_process_that_the_job_left_is_no_tenant(run):
    script = "fork 1 { alloc 1M; lock gpu.lock; unlock; write up; hang }; pause"
    job = run.job(workload(script), "--linger", "1ms", background=True)
    wait_until((run.path / "up").exists)
    (gpu,) = job.finish(input="\n").profile["runs"][0]["after"]["gpus"]
    assert (gpu["used_bytes"], gpu["other_processes"]) == (1 << 20, 0)


def test_a_stored_profile_whose_device_nvml_did_not_list_is_judged(run):
    gpus = [{"uuid": "GPU-a", "other_processes": 1}]
    new = one_run(**SLOW_KERNEL, devices=[{"uuid": "GPU-b"}], after={"gpus": gpus})
    against(run, [one_run()] * 5, [new] * 5, status=REGRESSION)


@pytest.mark.parametrize(
    "script",
    [
        # Our nanosleep runs inside ThreadSanitizer's, where it ignores what atomics order.
        pytest.param("threads 2 { lock gpu.lock; sleep 50ms; unlock }", marks=pytest.mark.no_tsan),
        "fork 2 { lock gpu.lock; sleep 50ms; unlock }; wait",
        "repeat 1000 { lock gpu.lock; unlock }",
    ],
)
def test_waiting_within_the_job_is_no_excuse(run, script):
    profile = run.job(workload(script)).profile
    assert profile["runs"][0]["tenant_wait_ns"] == 0
    assert verdict_if_slower(run, profile, {"wall": 200 * MS}, REGRESSION).named("regression")


def test_waiting_for_another_jobs_lock_is_an_excuse(run):
    holder = run.bare(workload("lock gpu.lock; print held; pause; sleep 50ms"), background=True)
    holder.wait_for("held")
    job = run.job(workload("lock gpu.lock; unlock"), background=True)
    wait_until(lambda: f":{(run.path / 'gpu.lock').stat().st_ino} " in blocked_locks())
    holder.resume()
    verdict = verdict_if_slower(run, job.finish().profile, {"wall": 200 * MS}, PASS)
    assert "another tenant" in verdict("host times")["text"]


TRIES = {"vram": "meminfo", "room": "lock gpu.lock; read gpu.json; unlock"}
TAKES = {"vram": "meminfo", "room": "lock gpu.lock; read gpu.json; write gpu.json; unlock"}


@pytest.mark.parametrize("resource", TRIES)
@pytest.mark.parametrize("holder", ["own", "other"])
def test_waiting_for_memory_is_an_excuse_only_if_another_job_had_it(run, resource, holder):
    (run.path / "gpu.json").write_text("{}")
    wait = f"repeat 5 {{ {TRIES[resource]}; sleep 20ms }}; {TAKES[resource]}; alloc 1M; launch a"
    if holder == "own":
        waiter = " ".join(escape(str(word)) for word in workload(wait))
        job = run.job(workload(f"alloc 15G; fork 1 {{ exec {waiter} }}; wait"))
    else:
        run.bare(workload("alloc 15G; print held; pause"), background=True).wait_for("held")
        job = run.job(workload(wait))
    waits = job.profile["sharing"]["waits"]
    assert {each["resource"] for each in waits} == {resource}
    waited_ns = sum(each["total_ns"] for each in waits)
    assert waited_ns >= 100 * MS
    assert job.profile["runs"][0]["tenant_wait_ns"] == (waited_ns if holder == "other" else 0)


@pytest.mark.parametrize("others", ["0", "16000M"])
def test_a_monitor_is_no_excuse(run, others):
    monitor = "fork 1 { repeat 10 { meminfo; sleep 10ms } }"
    job = workload(f"{monitor}; launch a; sync; wait")
    profile = run.job(job, env={"SIMCUDA_OTHER_BYTES": others}).profile
    assert profile["runs"][0]["tenant_wait_ns"] == 0
    assert verdict_if_slower(run, profile, {"wall": 200 * MS}, REGRESSION).named("regression")


def blocked_locks():
    return "".join(line for line in Path("/proc/locks").read_text().splitlines() if "->" in line)


@pytest.mark.parametrize(
    ("locks", "status"), [("/job2/b.lock:/job2/a.lock", PASS), ("c.lock:b.lock", INCONCLUSIVE)]
)
def test_lock_globs_are_compared_by_all_their_base_names(run, locks, status):
    for name, globs in (("old.json", "/job1/a.lock:/job1/b.lock"), ("new.json", locks)):
        run.gpuprof("run", "--json", name, "--locks", globs, "--", *workload("launch a"))
    check(run, "--baseline", "old.json", "new.json", status=status)
