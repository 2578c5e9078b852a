"""gpuprof top."""

import os
import re
import shutil
import signal
import subprocess
import sys
import time

import pytest
from wcwidth import wcswidth

from harness import GPUPROF, SIM, escape, wait_until, workload

bulk = pytest.mark.bulk
NO_NVML = {"SIMCUDA_FAIL": "nvmlInit_v2=9"}
STEPS = "repeat 100000 { launch-for gemm %s 4; launch add 2; sync }"


def once(run, *flags, columns=80, env=None):
    flags = ["--interval", "100ms", *flags]
    text = run.gpuprof("top", *flags, "records", env={"COLUMNS": columns, **(env or {})}).stdout
    assert "\x1b" not in text
    assert max(map(wcswidth, text.splitlines())) <= columns
    return text


def once_with(run, pattern, *flags, **options):
    """The match in the first screen that has one."""
    return wait_until(lambda: re.search(pattern, once(run, *flags, **options), re.M), pattern)


def row(text, pid):
    (line,) = re.findall(rf"(?m)^ *{pid} .*", text)
    return line


def gpu_line(text, number):
    (line,) = re.findall(rf"(?m)^{number} +Simulated.*", text)
    return line


def pids(text):
    return [int(pid) for pid in re.findall(r"(?m)^ *(\d{2,}) ", text)]


def start(record, script, then="hang", **options):
    return record(f"{script}; print up; {then}", background=True, **options).wait_for("up")


def test_one_screen_shows_rates_memory_and_the_lock_queue(run, record):
    holder = run.bare(workload("lock gpu.lock; print held; hang"), background=True).wait_for("held")
    start(record, "alloc 64M; launch a", "repeat 100000 { launch a; sleep 5ms }")
    waiter = start(record, "launch a", "lock gpu.lock")
    found = once_with(run, r"(?s)2 running, 0 ended; ([1-9]\d*) launches/s.*Lock queue \(1 waiting")
    text = found.string
    assert int(found[1]) <= 210
    assert "64.0 MiB reserved" in text
    assert re.search(rf"gpu\.lock .*{waiter.pid} .*{holder.pid} ", text)
    assert "waiting" in row(text, waiter.pid)
    assert re.search(r"64.0 MiB 16.0 GiB .* \S+ \d+s$", gpu_line(text, 0))


def test_it_follows_a_job_and_gives_the_terminal_back(run, record, terminal):
    (run.path / "records").mkdir()
    top = terminal([GPUPROF, "top", "--interval", "50ms", "records"], lines=24)
    top.wait_for("no records yet")
    assert not top.echoes
    job = record("launch a 1234; pause; exit 3", background=True)
    top.wait_for("1 running", "outside CUDA", str(job.pid))
    job.finish(input="\n", status=3)
    screen = top.wait_for("0 running, 1 ended", f"exit 3, {job.pid} ", "e lists the ended")
    assert pids(screen) == []
    top.type("e")
    wait_until(lambda: pids(top.text) == [job.pid])
    top.type("q")
    top.finish()
    assert top.echoes
    assert top.written.endswith(b"\x1b[?25h\x1b[?1049l")


@bulk
def test_busy_shares_are_the_drivers_and_what_is_not_measured_is_not_idle(run, record):
    def on(gpu, **more):
        return {"env": {"SIMCUDA_DEVICES": 5, "CUDA_VISIBLE_DEVICES": gpu, **more}}

    turns = "repeat 100000 { launch-for k 20ms; sync; sleep 20ms }"
    half = start(record, "alloc 1G", turns, **on(0))
    long = start(record, "launch-for k 600s", "sync", **on(1))
    queued = start(record, "alloc 1G; launch-for k 600s", **on(2))
    untimed = start(record, "alloc 1G", turns, **on(3, GPUPROF_DEVICE_TIME="off"))
    idle = start(record, "alloc 2G; launch k; sync", **on(4))

    def look():
        before_ns, text, after_ns = time.monotonic_ns(), once(run, env=NO_NVML), time.monotonic_ns()
        truth = half.truth.activity(since_ns=before_ns - 1_500_000_000, until_ns=after_ns)
        share = int(re.search(r" (\d+)% ", row(text, half.pid))[1])
        return abs(share - 100 * truth.busy_ns / truth.span_ns) < 6 and text

    once_with(run, rf"{idle.pid} .* 0% .* 2.00G idle \d+s")
    text = wait_until(look)
    assert re.search(r" 100% .*▇▇ .* in cuCtx.* \d+s ", row(text, long.pid))
    assert re.search(r" \? .*·· .* no calls \d+s ", row(text, queued.pid))
    assert re.search(r" \? .*·· .* running ", row(text, untimed.pid))
    assert re.search(r"≥1.00 GiB .*% _+[▁-▇]{3,}$", gpu_line(text, 0))
    assert " ? " in gpu_line(text, 3)
    assert " 100% " in row(once(run, env={"SIMCUDA_DEVICES": 5}), queued.pid), "as NVML shows"


@bulk
def test_memory_without_a_record_is_not_free(run, record):
    start(record, "alloc 2G")
    bare = run.bare(workload("alloc 8G; print up; hang"), background=True).wait_for("up")
    text = once(run, env={"SIMCUDA_DEVICES": 2})
    assert "█▒▒▒▒▒░░░░ 10.0 GiB 16.0 GiB" in gpu_line(text, 0)
    assert re.search(r"░{10} +0 16.0 GiB +0% _+ ", gpu_line(text, 1))
    assert re.search(r" 8.00G no record +workload", row(text, bare.pid))
    in_container = once(run, env={"SIMCUDA_PID_OFFSET": 5_000_000})
    assert re.search(r" 8.00G no record +\(unnamed", in_container)
    blind = once(run, env=NO_NVML)
    assert "█········· ≥2.00 GiB" in blind and "only records count" in blind


@pytest.mark.native
def test_an_nvml_that_hangs_holds_nothing_up(run, record, terminal):
    source = "int pause(void); int nvmlInit_v2(void) { return pause(); } void nvmlShutdown(void) {}"
    command = ["cc", "-shared", "-fPIC", "-xc", "-", "-o", run.path / "libnvidia-ml.so.1"]
    subprocess.run(command, input=source, text=True, check=True)
    env = {"LD_LIBRARY_PATH": f"{run.path}:{SIM}"}
    job = start(record, "alloc 1G")
    top = terminal([GPUPROF, "top", "records"], env=env)
    assert job.pid in pids(once(run, env=env))
    top.wait_for("NVML has not answered", "≥1.00 GiB")
    top.type("q")
    top.finish()


@bulk
def test_a_slower_kernel_shows_though_its_mean_has_hardly_moved(run, record, terminal):
    fast = "repeat 300 { launch-for gemm 2ms 4; launch add 2; sync }"
    job = start(record, fast, "pause; " + STEPS % "10ms")
    top = terminal([GPUPROF, "top", "--interval", "100ms", "records"], lines=24)
    assert "slower" not in top.wait_for("1 running")
    job.resume()
    screen = top.wait_for("gemm is ", "× slower", "\nadd ", "q quits")
    rates = [re.search(rf"(?m){before}([\d.]+) ", screen)[1] for before in ("; ", "^add +")]
    assert float(rates[1]) <= float(rates[0]) or " for 1s " not in screen, "a part of the whole"
    alert = rf"gemm is (\S+)× slower for \d+s in workload {job.pid}; launch/s (\d+) → (\d+)"
    found = once_with(run, alert)
    assert float(found[1]) == pytest.approx(5, abs=0.2)
    assert int(found[2]) <= 750 and int(found[3]) <= 180
    assert re.search(r"↓\d+ .* slower ", row(found.string, job.pid))
    assert re.search(r"(?m)^gemm .* (9.9\d|10.0) ms (1.99|2.0\d) ms +\S+× ", found.string)
    assert "×" not in re.search(r"(?m)^add .*", found.string)[0]


@bulk
def test_a_kernel_that_follows_its_grid_or_always_varies_is_not_slower(run, record):
    def script(blocks):
        varied = "launch-for spread 100us..900us; launch-for rare 200us"
        return f"launch sized 1 {blocks}; {varied}; one-in 8 {{ launch-for rare 3ms }}; sync"

    first = "kernel sized 100us; launch-for late 50ms; launch-for late 1ms 20"
    job = start(record, f"{first}; repeat 300 {{ {script(2)} }}; repeat 100 {{ {script(20)} }}",
                f"repeat 100000 {{ {script(20)} }}")  # fmt: skip
    text = once_with(run, r"^sized .* 2.0\d ms 2.0\d ms workload").string
    assert "slower" not in text and "running" in row(text, job.pid)


@bulk
def test_kernels_show_between_the_bursts_of_a_long_step(run, record):
    start(
        record, "launch-for k 1ms 10; sync", "repeat 999 { launch-for k 1ms 10; sync; sleep 900ms }"
    )
    text = once_with(run, r"; [1-9]\d* launches/s").string
    assert re.search(r"(?m)^k +[1-9].* (1.0\d ms|99\d µs) ", text)


@bulk
def test_all_living_runs_show_and_the_ended_are_counted(run, record):
    record("fork 20 { launch a }; wait", env={"GPUPROF_RUN_ID": "done"})
    jobs = [start(record, "launch a", env={"GPUPROF_RUN_ID": name}) for name in ("one", "two")]
    start(record, "launch a", env={"GPUPROF_RUN_ID": "done"}).kill().finish(status=-9)
    (run.path / "records/junk.gpuprof").write_text("junk")
    shutil.copy(*run.path.glob(f"records/*-{jobs[0].pid}-*"), run.path / "records/copy.gpuprof")
    text = once(run)
    assert "2 running, 21 ended" in text and re.search(r"failed \d+s ago: killed, ", text)
    assert sorted(pids(text)) == sorted(job.pid for job in jobs)
    assert "1 record file skipped: junk.gpuprof" in text
    assert len(pids(once(run, "--ended", "--all-runs"))) == 23
    text = once(run, "--run", "one")
    assert "1 running, 0 ended" in text and pids(text) == [jobs[0].pid] and "failed" not in text


@pytest.mark.native
def test_an_ended_record_is_read_once(run, record, terminal):
    record("launch a; kill 9", status=-9)
    (path,) = run.path.glob("records/*.gpuprof")
    os.utime(path, (time.time() - 10,) * 2)
    top = terminal([GPUPROF, "top", "--interval", "50ms", "records"])
    top.wait_for("1 ended")
    path.write_text("junk")
    start(record, "launch a")
    assert "skipped" not in top.wait_for("1 running, 1 ended", "killed")


@bulk
def test_a_folder_that_the_service_has_emptied_points_to_usage(run, record):
    record("launch a; kill 9", status=-9)
    run.gpuprof("watch", "--once", "records")
    assert "nothing is running; gpuprof usage" in once(run)


@bulk
def test_ranks_are_compared_within_their_own_run(run, record):
    def rank(name, number, script, **options):
        env = {"GPUPROF_RUN_ID": name, "RANK": number, "WORLD_SIZE": 3}
        return record(f"launch a; {script}", env=env, **options)

    for name, number in ("a", 0), ("a", 1), ("b", 0), ("b", 2):
        rank(name, number, "print up; hang", background=True).wait_for("up")
    rank("a", 2, "exit 1", status=1)
    text = once(run)
    assert re.findall(r"(?m)^(odd one out|no record yet): (rank \d)", text) == [
        ("odd one out", "rank 2"),
        ("no record yet", "rank 1"),
    ]


@bulk
def test_it_sorts_by_flag_and_by_key(run, record, terminal):
    small, large, middle = (start(record, f"alloc {size}M").pid for size in (10, 300, 100))
    assert pids(once(run, "--sort", "memory")) == [large, middle, small]
    text = once(run, "--sort", "pid", "--reverse")
    assert pids(text) == sorted([small, large, middle], reverse=True) and "pid▼" in text
    assert "busy, memory" in run.gpuprof("top", "--sort", "x", "records", status=2).stderr
    top = terminal([GPUPROF, "top", "records"], lines=24, env={"NO_COLOR": 1})
    top.wait_for("busy▼")
    top.type("m")
    assert pids(top.wait_for("memory▼", "q quits")) == [large, middle, small]
    top.type("pmr")
    wait_until(lambda: "memory▲" in top.text and pids(top.text) == [small, middle, large])
    assert not re.search(rb"\x1b\[[\d;]*m", top.written)


@bulk
def test_a_row_keeps_its_place_until_its_figure_changes_much(record, terminal):
    first = start(record, "alloc 910M")
    second = start(record, "alloc 900M", "pause; alloc 20M; pause; alloc 1028M; hang")
    top = terminal([GPUPROF, "top", "--interval", "50ms", "--sort", "memory", "records"], lines=24)
    top.wait_for("900M")
    second.resume()
    assert pids(top.wait_for("920M", "q quits")) == [first.pid, second.pid]
    second.resume()
    wait_until(lambda: pids(top.text) == [second.pid, first.pid])


@pytest.mark.native
@pytest.mark.skipif(os.geteuid() != 0, reason="it takes root to be another user")
def test_others_records_are_one_count_and_their_memory_shows(run, record):
    record("fork 5 { launch a }; wait")
    job = start(record, "alloc 4G")
    for path in run.path.glob("records/*"):
        os.chown(path, 4711, 4711)
    blind = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"]
    result = run.bare([*blind, GPUPROF, "top", "records"])
    assert re.search(r" 4.00G no record ", row(result.stdout, job.pid))
    assert result.stdout.endswith("\n6 records are private to other users\n") and not result.stderr
    assert row(once(run), job.pid).split()[1] == "4711", "the file's owner"
    (run.path / "records").rename(run.path / "elsewhere")
    (run.path / "records").mkdir()
    (run.path / "records").chmod(0o1777)
    (run.path / "records/link").symlink_to("../elsewhere")
    os.lchown(run.path / "records/link", 4711, 4711)
    assert "0 running, 0 ended" in once(run), "another user's link is not followed"


@bulk
def test_eight_gpus_and_64_processes_fit_any_terminal(record, terminal):
    env = {"SIMCUDA_DEVICES": 8, "SIMCUDA_LOG": None}
    script = "repeat 8 { fork 8 { device %i; alloc 1G; launch a; sync; print up; hang } }; wait"
    record(script, env=env, background=True).wait_for("up", 64)
    top = terminal([GPUPROF, "top", "records"], lines=24, env=env)
    screen = top.wait_for("64 running", " 1-", " of 64", "q quits", "7   Simulated")
    assert len(re.findall(r"(?m)^\d +Simulated GPU █{5}░{5} 8.00 GiB", screen)) == 8
    assert len(pids(screen)) >= 10 and "q quits" in screen.splitlines()[-1]
    top.type("\x1b[B")
    top.wait_for(" 2-")
    top.type("\x1b[F")
    top.wait_for("-64 of 64")
    for lines, columns, shown in (1, 1, "…"), (3, 30, "64 running"), (9, 40, "more GPUs"):
        top.resize(lines, columns)
        top.wait_for(shown)
    top.resize(90, 160)
    wait_until(lambda: len(pids(top.text)) == 64)
    top.process.kill(signal.SIGTERM)
    top.finish()
    assert top.echoes


@pytest.mark.native
def test_a_row_has_the_user_and_the_script_at_80_columns(run):
    script = run.path / "a/long/way/down/train.py"
    script.parent.mkdir(parents=True)
    script.write_text(
        "import ctypes, sys\n"
        "cuda, context = ctypes.CDLL('libcuda.so.1'), ctypes.c_void_p()\n"
        "cuda.cuInit(0), cuda.cuCtxCreate_v2(ctypes.byref(context), 0, 0)\n"
        "cuda.cuMemAlloc_v2(ctypes.byref(ctypes.c_void_p()), ctypes.c_size_t(1 << 30))\n"
        "print('up', flush=True), sys.stdin.read()\n"
    )
    command = [sys.executable, "-u", "-X", "utf8", script, "--lr", "3e-4"]
    env = {"GPUPROF_DIR": "records"}
    job = run.preloaded(command, json=False, env=env, background=True).wait_for("up")
    user = run.bare(["id", "-un"], status=None).stdout.strip() or str(os.getuid())
    assert re.fullmatch(rf" *\d+ {user[:7]}.* train.py --lr 3e-4", row(once(run), job.pid))


@bulk
def test_names_from_the_program_stay_text(run, record):
    wide = escape("漢字" * 30)
    start(
        record, "push \\1b[2Jevil", f"repeat 100000 {{ launch {wide}\\0a; sleep 9ms }} # \x1b[31m"
    )
    assert "[2Jevil" in once(run, columns=250)
    for columns in (41, 80):
        once_with(run, "^漢字", columns=columns)


def test_a_missing_folder_is_an_error(run):
    assert "cannot read the folder absent" in run.gpuprof("top", "absent", status=2).stderr
