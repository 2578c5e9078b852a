"""However a process ends, it reports once, where it should, and ends as it would have."""

import json
import os
import subprocess

import pytest

from harness import kernel, program, workload

ENDINGS = ["return", "_exit", "_Exit", "quick_exit", "stderr-closed", "idle-children"]
ON_THREADS = ["exit-on-thread", "cancelled-thread"]
EXECS = ["execl", "execle", "execlp", "execv", "execvpe", "fexecve"]
JSON = {"GPUPROF_FORMAT": "json"}


def ending(how):
    return [program("process/endings"), how]


def marked(names, mark):
    return [pytest.param(name, marks=mark) for name in names]


def reported(run, how, **options):
    """The one profile on stderr: a second one would not parse."""
    return json.loads(run.preloaded(ending(how), json=False, env=JSON, status=7, **options).stderr)


@pytest.mark.parametrize(
    "how",
    ENDINGS[:-1]
    + marked(ON_THREADS, pytest.mark.unsanitized)
    + marked([*EXECS, "idle-children", "vfork", "bad-program"], pytest.mark.native),
)
def test_one_report(run, how):
    profile = reported(run, how)
    assert profile["totals"]["launches"] == 3
    (process,) = profile["processes"]
    # The report comes before an exec that only the kernel refuses, and quick_exit's handlers are
    # not told the code.
    ends = dict.fromkeys([*EXECS, "bad-program"], ("exec", None)) | {"quick_exit": ("exit", None)}
    assert (process["end"], process["exit_code"]) == ends.get(how, ("exit", 7))


@pytest.mark.native
def test_recording_goes_on_after_a_path_search(run):
    assert reported(run, "path-search")["totals"]["launches"] == 4


@pytest.mark.native
def test_a_report_before_a_failed_exec_is_replaced(run):
    profile = run.preloaded(ending("launch-after-bad-program"), status=7).profile
    assert (profile["totals"]["launches"], profile["processes"][0]["end"]) == (4, "exit")


@pytest.mark.native
@pytest.mark.parametrize("how", ["exit", "_exit", "exec"])
def test_ending_inside_malloc_calls_no_malloc(run, how):
    command = [program("process/inside_malloc"), how]
    assert kernel(run.preloaded(command, status=7).profile, "_Z4stepi")["launches"] == 1
    assert "│ step " in run.preloaded(command, json=False, status=7).stderr


def test_names_are_demangled_at_a_plain_exit(run):
    assert kernel(reported(run, "return"), "_Z4stepi")["demangled"] == "step(int)"


def test_a_file_that_took_descriptor_2_is_left_alone(run):
    run.preloaded(ending("data-on-2"), json=False, status=7)
    assert (run.path / "data").read_text() == "data"


def test_a_closed_pipe_raises_no_signal(run):
    reader, writer = os.pipe()
    os.close(reader)
    assert run.preloaded(ending("return"), json=False, stderr=writer, status=None).returncode == 7
    os.close(writer)


def test_the_report_follows_buffered_output(run):
    result = run.preloaded(ending("buffered"), json=False, stderr=subprocess.STDOUT, status=7)
    assert result.stdout.startswith("buffered output\n") and "Kernels" in result.stdout


@pytest.mark.native
def test_the_report_is_one_write(run):
    strace = ["strace", "-o", "trace", "-e", "trace=write", "-E", "GPUPROF_OUTPUT=stderr"]
    result = run.preloaded([*strace, *ending("return")], json=False, status=7)
    writes = [line for line in (run.path / "trace").open() if line.startswith("write(2,")]
    assert len(writes) == 1 and writes[0].endswith(f"= {len(result.stderr.encode())}\n")


@pytest.mark.native
def test_a_daemon_does_not_hold_its_callers_pipe(run):
    script = "flock gpu.lock true; exec >/dev/null 2>&1; read line"
    process = run.preloaded(["sh", "-c", script], stderr=subprocess.PIPE, background=True)
    process.popen.stderr.read()
    assert process.popen.poll() is None


@pytest.mark.parametrize("env", [{}, {"GPUPROF_DIR": "records", "GPUPROF_TRACE": "1"}])
def test_no_thread_handler_timer_or_descriptor_is_added(run, env):
    command = program("process/footprint")
    preloaded = run.preloaded(command, env=env)
    assert preloaded.stdout == run.bare(command).stdout
    assert preloaded.stdout.count("timer 0\n") == 3
    assert preloaded.profile["totals"]["launches"] == 100


def test_a_forked_child_starts_empty(run):
    script = "launch step 5; sync; fork 2 { lock gpu.lock; unlock }; wait; launch step 2"
    counts = [
        (profile["totals"]["launches"], profile["sharing"]["phases"]["lock_acq"]["count"])
        for profile in run.preloaded(workload(script)).profiles
    ]
    assert sorted(counts) == [(0, 1), (0, 1), (7, 0)]


def test_a_program_without_gpu_work_is_silent(run):
    result = run.preloaded(workload("lock other.lock; unlock; print done"), json=False)
    assert (result.stdout, result.stderr) == ("done\n", "")
