"""Jobs that hang or are killed: where they were, and since when."""

import os
import resource
import signal
import sys
import time

import pytest

from harness import GPUPROF, missed, program, wait_until, workload

HANG = {"SIMCUDA_HANG": "stuck*"}


def test_sigkill_after_5000_launches_reports_exactly_5000(run, record):
    process = record("launch gemm 5000; print ready; hang", background=True).wait_for("ready")
    process.kill().finish(status=-9)
    profile = run.report("records")
    assert profile["totals"]["launches"] == 5000
    (killed,) = profile["processes"]
    assert (killed["end"], killed["pid"]) == ("signal", process.pid)
    assert killed["threads"][0]["doing"] == "outside CUDA"
    assert missed(profile, "killed") == 1


def test_a_folder_is_read_while_its_job_runs(run, record):
    process = record("repeat 2 { launch a 10; print ready; pause }", background=True)
    for done in (1, 2):
        process.wait_for("ready", done)
        profile = run.report("records")
        assert profile["totals"]["launches"] == 10 * done
        assert profile["processes"][0]["end"] == "running"
        assert missed(profile, "still running") == 1
        process.resume()
    process.finish()
    assert not missed(run.report("records"), "processes")


def test_a_stuck_sync_is_named_with_its_region_and_queue(run, block_in_sync):
    before_ns = time.time_ns()
    block_in_sync("launch done 4; stream-sync; push step; launch stuck 2; launch after 3; sync")
    (process,) = run.report("records")["processes"]
    thread = process["threads"][0]
    assert (thread["activity"], thread["region"]) == ("sync", "step")
    assert before_ns < thread["since_epoch_ns"] < time.time_ns()
    assert 0 < thread["for_ns"] < time.time_ns() - before_ns
    assert {q["name"]: q["launches"] for q in process["queued"]} == {"stuck": 2, "after": 3}
    assert "cuCtxSynchronize" in run.gpuprof("report", "records").stdout


@pytest.mark.parametrize("method", ["off", "sample", "all"])
@pytest.mark.parametrize(
    ("statement", "call"), [("launch a", "cuLaunchKernel"), ("replay", "cuGraphLaunch")]
)
def test_a_launch_that_a_full_queue_holds_up_is_named(run, record, method, statement, call):
    """So it is when what waits for a place is one of gpuprof's own events."""
    script = f"capture {{ launch a }}; launch stuck; {statement} 2000"
    process = record(script, env=HANG | {"GPUPROF_DEVICE_TIME": method}, background=True)
    wait_until(lambda: process.truth.select("wait"), "a full queue")
    assert run.report("records")["processes"][0]["threads"][0]["doing"] == f"in {call}"


@pytest.mark.parametrize(
    ("script", "doing"),
    [("launch stuck; spin", "spinning on cuStreamQuery"), ("lock gpu.lock", "gpu.lock")],
)
def test_spins_and_locks_are_named(run, record, script, doing):
    run.bare(workload("lock gpu.lock; print held; hang"), background=True).wait_for("held")
    record(f"launch a; print ready; {script}", env=HANG, background=True).wait_for("ready")
    wait_until(lambda: doing in run.report("records")["processes"][0]["threads"][0]["doing"], doing)


@pytest.mark.native  # qemu-user has no subreapers
def test_a_stall_saves_the_report_and_then_ends_the_whole_job(run):
    script = "fork 2 { launch stuck; sync }; wait"
    result = run.job(workload(script), "--stall", "2s", "--dir", "records", env=HANG, status=124)
    assert result.profile["stopped"] == "stall"
    processes = result.profile["processes"]
    assert [p["threads"][0]["doing"] for p in processes] == ["in cuCtxSynchronize"] * 2
    assert all(process["threads"][0]["for_ns"] > 1e9 for process in processes)
    assert result.stderr.count("gpuprof report:") == 1
    for process in processes:
        with pytest.raises(ProcessLookupError):
            os.kill(process["pid"], 0)
    assert [p["end"] for p in run.report("records")["processes"]] == ["signal"] * 2


def test_steady_work_is_no_stall_but_meets_the_timeout(run):
    script = "repeat 100000 { launch a; sleep 10ms }"
    result = run.job(workload(script), "--stall", "2s", "--timeout", "3s", status=124)
    assert result.profile["stopped"] == "timeout"
    assert result.profile["wall_ns"] >= 3e9


def test_the_profile_is_on_disk_before_a_deaf_job_is_killed(run):
    flags = ["--timeout", "1s", "--kill-after", "1000s"]
    job = run.job([program("jobs/count-signals"), "deaf"], *flags, background=True)
    job.wait_for("terminated")
    assert (job.folder / "profile.json").exists()
    job.kill(signal.SIGALRM).finish(status=124)


def test_a_job_that_ignores_sigterm_is_killed(run):
    flags = ["--timeout", "500ms", "--kill-after", "100ms"]
    result = run.job([program("jobs/count-signals"), "deaf"], *flags, status=124)
    assert "time-out after 500 ms" in result.stderr


def test_a_job_that_ends_in_time_is_left_alone(run):
    assert (
        run.job(workload("launch a"), "--timeout", "1h", "--stall", "1h").profile["stopped"] is None
    )


@pytest.mark.native
def test_a_child_from_before_the_job_is_neither_ended_nor_waited_for(run):
    """A shell leaves such a child when it runs `gpuprof run ... 2> >(tee log)`."""
    script = 'sleep 1000 >/dev/null 2>&1 & echo $!; exec "$@"'
    command = ["sh", "-c", script, "sh", GPUPROF, "run", "--linger", "1000s"]
    run.bare([*command, "--", *workload("launch a")])
    result = run.bare([*command, "--timeout", "200ms", "--", *workload("hang")], status=124)
    os.kill(int(result.stdout), 0)


def test_time_spent_suspended_is_no_stall(run):
    job = run.job(workload("launch a; print ready; pause"), "--stall", "2s", background=True)
    job.wait_for("ready")
    os.killpg(job.pid, signal.SIGSTOP)
    time.sleep(2.2)
    os.killpg(job.pid, signal.SIGCONT)
    time.sleep(0.1)
    job.finish(input="\n")


def test_work_outside_the_window_is_progress(run):
    script = "repeat 150 { launch a; sleep 10ms }"
    run.job(workload(script), "--stall", "1s", "--window", "profiler")


@pytest.mark.parametrize(
    "cause", [pytest.param("no-room", marks=pytest.mark.no_tsan), "disabled", "remote"]
)
def test_a_job_whose_progress_cannot_be_seen_is_not_ended(run, cause):
    command = workload("launch a; pause")
    options = {"env": {"SIMCUDA_SHARED": None, "SIMCUDA_LOG": None}}
    if cause == "no-room":
        options["preexec_fn"] = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (32768, 32768))
    elif cause == "disabled":
        options["env"]["GPUPROF_ENABLE"] = 0
    else:
        (run.path / "srun").symlink_to(command[0])
        command = [run.path / "srun", "pause"]
    job = run.job(command, "--stall", "1s", background=True, **options)
    wait_until(lambda: "--stall is off" in job.stderr)
    job.finish(input="\n")


@pytest.mark.native
@pytest.mark.parametrize(("number", "dismissed"), [(11, False), (9, False), (15, True)])
def test_a_parent_notes_the_signal_without_gpuprof_run(run, number, dismissed):
    code = (
        "import fcntl, subprocess, sys; fcntl.flock(open('gpu.lock', 'w'), fcntl.LOCK_EX); "
        "subprocess.run(sys.argv[1:])"
    )
    command = [sys.executable, "-c", code, *workload(f"launch a; kill {number}")]
    run.preloaded(command, json=False, env={"GPUPROF_DIR": run.path / "records"})
    _, child = run.report("records")["processes"]
    assert (child["signal"], child["dismissed"]) == (number, dismissed)
    assert child["threads"][0]["for_ns"] > 0
