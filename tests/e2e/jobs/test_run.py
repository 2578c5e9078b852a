"""gpuprof run: one report for a process tree, with the program left as it was."""

import json
import os
import shlex
import shutil
import signal

import pytest

from harness import GPUPROF, LIBRARY, assert_matches_truth, missed, program, wait_until, workload

KILLED = "processes that were killed (counted up to their death)"


def incomplete(profile):
    return [entry["what"] for entry in profile["missed"] if entry["incomplete"]]


def test_a_process_tree_gives_one_report(run):
    result = run.job(workload("fork 3 { launch gemm 40; h2d 1M; sync }; wait; launch tail; sync"))
    assert_matches_truth(result.profile, result.truth)
    processes = result.profile["processes"]
    assert sorted(process["launches"] for process in processes) == [1, 40, 40, 40]
    assert {(process["end"], process["exit_code"]) for process in processes} == {("exit", 0)}
    assert not incomplete(result.profile)
    assert result.stderr.count("gpuprof report:") == 1
    assert result.stdout == ""


def test_streams_and_exit_code_are_the_programs(run):
    script = "pause; print hello; launch a; exit 7"
    result = run.job(workload(script), input="go\n", status=7)
    assert result.stdout == "hello\n"
    assert result.profile["runs"][0]["exit_code"] == 7


@pytest.mark.parametrize("number", [signal.SIGSEGV, signal.SIGABRT, signal.SIGKILL])
def test_a_crash_is_reported(run, number):
    result = run.job(workload(f"launch gemm 5000; kill {int(number)}"), status=128 + number)
    (process,) = result.profile["processes"]
    assert (process["end"], process["signal"]) == ("signal", number)
    assert result.profile["totals"]["launches"] == 5000
    assert incomplete(result.profile) == [KILLED]
    assert "gemm" in result.stderr


def test_each_image_of_an_exec_is_counted(run):
    script = f"launch first 3; exec {workload('')[0]} launch\\20second\\204"
    profile = run.job(workload(script)).profile
    assert [(p["end"], p["launches"]) for p in profile["processes"]] == [("exec", 3), ("exit", 4)]
    assert not incomplete(profile)


def test_workers_that_a_successful_job_tears_down_lose_nothing(run):
    profile = run.job(workload("fork 2 { launch a 5; kill 15 }; wait"), "--dir", "records").profile
    for each in (profile, run.report("records")):
        assert [(p["end"], p["dismissed"]) for p in each["processes"]] == [("signal", True)] * 2
        assert not incomplete(each)


def test_the_same_deaths_in_a_failed_job_make_it_incomplete(run):
    profile = run.job(workload("fork 2 { launch a 5; kill 15 }; wait; exit 1"), status=1).profile
    assert missed(profile, "killed") == 2


@pytest.mark.native  # qemu-user has no subreapers
def test_a_crash_under_a_program_that_succeeds_is_no_teardown(run):
    # The orphan falls to gpuprof run, which so learns the signal on any kernel.
    script = "fork 1 { fork 1 { sleep 300ms; launch a; kill 11 } }; wait"
    profile = run.job(workload(script), "--linger", "100s").profile
    assert [(p["signal"], p["dismissed"]) for p in profile["processes"]] == [(11, False)]
    assert missed(profile, "killed") == 1


@pytest.mark.native
def test_a_crash_that_is_first_seen_as_a_zombie_keeps_its_signal(run):
    profile = run.job(workload("fork 8 { launch a; kill 11 }; sleep 500ms")).profile
    assert [(p["signal"], p["dismissed"]) for p in profile["processes"]] == [(11, False)] * 8


@pytest.mark.native
@pytest.mark.parametrize("script", ['"$@"; true', '"$@" | cat'])
def test_a_quick_crash_that_a_script_hides_is_no_teardown(run, script):
    profile = run.job(["sh", "-c", script, "sh", *workload("launch a; kill 11")]).profile
    assert [(p["signal"], p["dismissed"]) for p in profile["processes"]] == [(11, False)]
    assert incomplete(profile) == [KILLED]


@pytest.mark.native  # qemu-user has no subreapers
def test_orphans_are_waited_for(run):
    result = run.job(workload("fork 2 { sleep 200ms; launch late 9; sync }"), "--linger", "100s")
    assert result.profile["totals"]["launches"] == 18


def test_an_idle_daemon_is_left_running_and_does_not_hold_up_the_report(run):
    script = "fork 1 { launch a; sync; hang }; pause"
    job = run.job(workload(script), "--linger", "100ms", background=True)
    wait_until(lambda: job.truth.totals["launches"])
    job.resume()
    (daemon,) = job.finish().profile["processes"]
    assert (daemon["end"], daemon["dismissed"]) == ("running", True)
    os.kill(daemon["pid"], 0)


@pytest.mark.native  # qemu-user has no subreapers
def test_a_process_that_is_left_before_it_uses_the_gpu_is_mentioned(run):
    assert "left processes" in run.job(workload("fork 1 { hang }"), "--linger", "0").stderr
    assert "left processes" not in run.job(workload("fork 1 { launch a }; wait")).stderr


@pytest.mark.parametrize(
    ("name", "status", "words"),
    [("no-such-program", 127, "not found in PATH"), ("./plain", 126, "Permission denied")],
)
def test_a_program_that_cannot_start(run, name, status, words):
    (run.path / "plain").write_text("data\n")
    result = run.job([name], status=status)
    assert words in result.stderr
    assert not result.profiles


def test_a_script_saved_with_crlf_is_explained(run):
    (run.path / "train.sh").write_bytes(b"#!/bin/sh\r\ntrue\r\n")
    (run.path / "train.sh").chmod(0o755)
    assert "Unix line endings" in run.job(["./train.sh"], status=127).stderr


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--timeout", "soon"], "--timeout takes a time"),
        (["--stall", "-5"], "--stall takes a time"),
        (["--repeat", "0"], "--repeat takes a whole number"),
        (["--device-time", "some"], "sample, all or off"),
        (["--sample-hz", "99999"], "up to 10000"),
        (["--tmeout", "5"], "unknown flag '--tmeout'"),
        (["--json", "absent/profile.json"], "cannot write absent/profile.json"),
    ],
)
def test_bad_flags_stop_it_before_the_program_starts(run, flags, words):
    result = run.gpuprof("run", *flags, "--", *workload("print started"), status=2)
    assert words in result.stderr
    assert result.stdout == ""


def test_flags_reach_the_library_and_the_profile(run):
    flags = ["--device-time", "OFF", "--trace", "--locks", "*.lck"]
    options = run.job(workload("launch a"), *flags).profile["options"]
    assert {option["name"]: option["value"] for option in options} == {
        "GPUPROF_DEVICE_TIME": "off",
        "GPUPROF_WINDOW": "all",
        "GPUPROF_TRACE": "1",
        "GPUPROF_SAMPLE_HZ": "0",
        "GPUPROF_LOCKS": "*.lck",
        "GPUPROF_LEDGER": "",
    }


def test_a_job_with_no_gpu_work_says_so(run):
    result = run.job(workload("print idle"))
    assert result.stderr.startswith("gpuprof: no process used a GPU")
    assert result.profile["processes"] == []


def test_temporary_folders_are_removed(run):
    (run.path / "tmp").mkdir()
    script = "launch a; print ready; pause"
    job = run.job(workload(script), env={"TMPDIR": run.path / "tmp"}, background=True)
    job.wait_for("ready")
    assert list(run.path.glob("tmp/**/*.gpuprof"))
    job.finish(input="\n")
    assert not list(run.path.glob("tmp/*"))


def test_a_profile_that_cannot_be_saved_is_kept_elsewhere(run):
    command = ["run", "--json", "/dev/full", "--", *workload("launch a 3")]
    result = run.gpuprof(*command, env={"TMPDIR": run.path}, status=2)
    (spare,) = run.path.glob("gpuprof-*/profile.json")
    assert str(spare) in result.stderr
    assert json.loads(spare.read_text())["totals"]["launches"] == 3


@pytest.mark.native
def test_the_environment_keeps_what_it_had(run):
    env = {"LD_PRELOAD": "libm.so.6", "NVTX_INJECTION64_PATH": "/other/tool.so"}
    lines = run.job(["env"], env=env).stdout.splitlines()
    assert f"LD_PRELOAD=libm.so.6:{LIBRARY}" in lines
    assert "NVTX_INJECTION64_PATH=/other/tool.so" in lines
    assert f"NVTX_INJECTION64_PATH={LIBRARY}" in run.job(["env"]).stdout.splitlines()


@pytest.mark.native
@pytest.mark.parametrize("launcher", [[], ["sh", "-c", '"$0"; exit']], ids=["alone", "script"])
def test_a_program_with_a_shared_address_sanitizer_still_starts(run, shared_asan, launcher):
    command, env = [*launcher, shared_asan], {"ASAN_OPTIONS": "detect_leaks=0"}
    assert "does not come first" in run.preloaded(command, env=env, status=1).stderr
    run.job(command, env=env)


@pytest.mark.native
@pytest.mark.parametrize(
    ("given", "passed"),
    [
        (None, "verify_asan_link_order=0"),
        ("halt_on_error=0", "verify_asan_link_order=0:halt_on_error=0"),
        ("verify_asan_link_order=0", "verify_asan_link_order=0"),
    ],
)
def test_the_users_sanitizer_options_are_kept(run, given, passed):
    result = run.job(["printenv", "ASAN_OPTIONS"], env={"ASAN_OPTIONS": given})
    assert result.stdout == f"{passed}\n"


@pytest.mark.native
def test_descriptors_limits_and_signal_state_are_as_without_it(run):
    command = ["sh", "-c", "ls /proc/$$/fd; ulimit -n; grep -E 'Sig(Blk|Ign)' /proc/self/status"]

    def unusual_start():
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])

    for each in (command, ["grep", "-E", "Sig(Blk|Ign)", "/proc/self/status"]):
        bare = run.bare(each, preexec_fn=unusual_start).stdout
        assert "SigBlk:" in bare and "SigIgn:" in bare
        assert run.job(each, preexec_fn=unusual_start).stdout == bare


@pytest.mark.native
def test_a_run_inside_a_run_counts_once_in_each(run):
    inner = [GPUPROF, "run", "--json", "inner.json", "--", *workload("launch inner 5")]
    script = f"{shlex.join(map(str, inner))} && {workload('')[0]} 'launch outer 2'"
    assert run.job(["sh", "-c", script]).profile["totals"]["launches"] == 7
    assert json.loads((run.path / "inner.json").read_text())["totals"]["launches"] == 5


def test_it_finds_the_library_beside_itself_even_in_a_path_with_a_space(run):
    home = run.path / "my tools"
    home.mkdir()
    shutil.copy(GPUPROF, home)
    command = [home / "gpuprof", "run", "--json", "out.json", "--", *workload("launch a 3")]
    assert "cannot find libgpuprof.so" in run.bare(command, status=126).stderr
    shutil.copy(LIBRARY, home)
    run.bare(command)
    assert json.loads((run.path / "out.json").read_text())["totals"]["launches"] == 3


@pytest.mark.native
def test_a_static_program_is_named_as_out_of_reach(run):
    assert "statically linked" in run.job([program("jobs/static")]).stderr
