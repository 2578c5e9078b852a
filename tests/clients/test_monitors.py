"""nvitop and gpustat, profiled beside a job, add to vram_qry and change nothing else."""

import contextlib
import fcntl
import json
import os
import pty
import re
import signal
import struct
import sys
import termios
from pathlib import Path

import pyte
import pytest

from harness import wait_until, workload

pytestmark = pytest.mark.native

NVITOP, NVISEL, GPUSTAT = (
    Path(sys.executable).with_name(name) for name in ("nvitop", "nvisel", "gpustat")
)
RESERVE = "lock gpu.lock; read gpu.json; meminfo; write gpu.json; unlock"
JOBS_PHASES = {"lock_acq": 2, "ledger_rd": 2, "ledger_wr": 2, "lock_rel": 2, "wait_poll": 0}
JOBS_QUERIES = 2
# Of 16384.
LITTLE_MIB, NEARLY_ALL_MIB = 100, 16300
COLUMNS, LINES = 120, 40


def job_script(run, mib):
    (run.path / "gpu.json").write_text("{}")
    return f"{RESERVE}; alloc {mib}M; launch a; sync; print ready; pause; launch a; {RESERVE}"


def counts(profile):
    return {name: phase["count"] for name, phase in profile["sharing"]["phases"].items()}


def queries(process):
    """Those of the process itself: `gpuprof run` asks NVML too, and is not profiled."""
    return len(process.truth.of(process.pid).select("vram_query"))


def queries_under_gpuprof(job):
    return len(job.truth.select("vram_query")) - queries(job)


def assert_nothing_waited(profile):
    sharing = profile["sharing"]
    assert counts(profile)["wait_poll"] == 0
    assert (sharing["waits"], sharing["unfinished"], sharing["unfinished_ops"]) == ([], [], 0)
    assert [span for span in sharing["timeline"] if span["kind"] == "wait"] == []
    assert [each["tenant_wait_ns"] for each in profile["runs"] if each["tenant_wait_ns"]] == []


def assert_only_queries_were_added(profile, least, most=None):
    assert_nothing_waited(profile)
    found = counts(profile)
    assert least <= found.pop("vram_qry") <= (most or least)
    assert found == JOBS_PHASES


class Terminal:
    """Shows what a full-screen program draws."""

    def __init__(self):
        self.ours, self.theirs = pty.openpty()
        fcntl.ioctl(self.ours, termios.TIOCSWINSZ, struct.pack("4H", LINES, COLUMNS, 0, 0))
        os.set_blocking(self.ours, False)
        self.screen = pyte.Screen(COLUMNS, LINES)
        self.stream = pyte.ByteStream(self.screen)

    def text(self):
        with contextlib.suppress(BlockingIOError):
            while True:
                self.stream.feed(os.read(self.ours, 1 << 16))
        return "\n".join(self.screen.display)

    def draw_until(self, condition):
        """A program blocks if nobody takes its output."""
        wait_until(lambda: self.text() and condition())

    def close(self):
        os.close(self.ours)
        os.close(self.theirs)


@pytest.fixture
def terminal():
    with contextlib.closing(Terminal()) as opened:
        yield opened


def nvitop_shows(text, pid, mib):
    return re.search(rf"\b{pid} C +\S+ +{mib}(\.0)?MiB", text)


def test_a_look_from_the_jobs_script_shows_the_job(run):
    script = """
        mkfifo go; "$0" "$1" <go >job & exec 3>go
        read -r _; echo $! >pid; "$2" --json >gpustat; "$3" --once >nvitop; echo >&3; wait
    """
    command = ["sh", "-c", script, *workload(job_script(run, LITTLE_MIB)), GPUSTAT, NVITOP]
    job = run.job(command, background=True)
    wait_until(lambda: job.truth.totals["syncs"])
    result = job.finish(input="\n")

    pid = int((run.path / "pid").read_text())
    (gpu,) = json.loads((run.path / "gpustat").read_text())["gpus"]
    shown = [(each["pid"], each["gpu_memory_usage"]) for each in gpu["processes"]]
    assert (shown, gpu["memory.used"]) == ([(pid, LITTLE_MIB)], LITTLE_MIB)
    assert nvitop_shows((run.path / "nvitop").read_text(), pid, LITTLE_MIB)
    assert "ERROR" not in result.stderr
    assert queries_under_gpuprof(result) >= JOBS_QUERIES + 2
    assert_only_queries_were_added(result.profile, queries_under_gpuprof(result))


@pytest.mark.parametrize(
    ("mib", "ending", "outlives_job"),
    [
        (LITTLE_MIB, signal.SIGTERM, True),
        (NEARLY_ALL_MIB, signal.SIGINT, True),
        (NEARLY_ALL_MIB, signal.SIGKILL, False),
    ],
)
def test_watchers_in_the_jobs_folder_never_wait(run, terminal, mib, ending, outlives_job):
    folder = run.path / "records"
    options = {"json": False, "background": True}
    options["env"] = {"GPUPROF_DIR": folder, "TERM": "linux", "COLUMNS": None, "LINES": None}
    options["env"]["GPUPROF_RUN_ID"] = "watched"
    job = run.preloaded(workload(job_script(run, mib)), **options).wait_for("ready")
    on_terminal = {"stdin": terminal.theirs, "stdout": terminal.theirs}
    watchers = [
        run.preloaded([NVITOP, "--monitor", "--interval", "0.25"], **options, **on_terminal),
        run.preloaded([GPUSTAT, "--show-pid", "--no-color", "-i", "0.15"], **options),
    ]

    def until_each_has_asked(times):
        wanted = {each: queries(each) + times for each in watchers}
        terminal.draw_until(lambda: all(queries(each) >= wanted[each] for each in watchers))

    terminal.draw_until(lambda: nvitop_shows(terminal.text(), job.pid, mib))
    watchers[1].wait_for(f"/{job.pid}({mib}M)")
    until_each_has_asked(3)
    assert_nothing_waited(run.report(folder))

    if outlives_job:
        job.finish(input="\n")
        until_each_has_asked(1)
    watchers[1].kill(ending)
    if ending == signal.SIGINT:
        os.write(terminal.ours, b"q")  # nvitop takes that signal for a key
    else:
        watchers[0].kill(ending)
    terminal.draw_until(lambda: all(each.popen.poll() is not None for each in watchers))
    if not outlives_job:
        job.finish(input="\n")
    # A signal may come between a query and its counting.
    asked = JOBS_QUERIES + sum(map(queries, watchers))
    assert_only_queries_were_added(run.report(folder), asked - len(watchers), asked)


@pytest.mark.parametrize("others_mib", [0, NEARLY_ALL_MIB - 200])
def test_a_collector_inside_the_job_never_waits(run, others_mib):
    program = [sys.executable, "-B", Path(__file__).parent / "programs/collected.py"]
    job = run.job(program, env={"SIMCUDA_OTHER_BYTES": f"{others_mib}M"}, background=True)
    for turn in range(3):
        wanted = queries_under_gpuprof(job.wait_for("idle", turn + 1)) + 3
        wait_until(lambda wanted=wanted: queries_under_gpuprof(job) >= wanted)
        job.resume()
    result = job.finish()
    (pid,) = result.truth.pids
    assert re.search(rf"^job/pid:{pid}/.*/gpu_memory \(MiB\)/max=200.0$", result.stdout, re.M)
    assert counts(result.profile)["vram_qry"] >= 9
    assert_nothing_waited(result.profile)


def test_a_script_that_loops_on_nvisel_waits_for_the_holder(run):
    holder = run.bare(workload("alloc 12G; print held; pause"), background=True).wait_for("held")
    script = """
        until gpu=$("$1" -n 1 --min-free-memory 8GiB); do echo refused; sleep 0.1; done
        CUDA_VISIBLE_DEVICES=$gpu "$0" "alloc 8G; launch a"
    """
    job = run.job(["sh", "-c", script, workload("")[0], NVISEL], background=True)
    job.wait_for("refused", 2)
    holder.finish(input="\n")
    result = job.finish()

    profile, sharing = result.profile, result.profile["sharing"]
    assert counts(profile)["wait_poll"] == result.stdout.count("refused")
    assert {wait["resource"] for wait in sharing["waits"]} == {"vram"}
    assert profile["processes"][sharing["waits"][0]["holder"]]["pid"] == holder.pid
    assert sharing["unfinished"] == []
    assert profile["runs"][0]["tenant_wait_ns"] >= sharing["phases"]["wait_poll"]["total_ns"]
