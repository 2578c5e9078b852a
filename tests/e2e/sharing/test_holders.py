"""Who waited for whom."""

import collections
import fcntl
import itertools
import os
import signal
import time
from pathlib import Path

import pytest

from harness import missed, program, wait_until, workload

from .phases import MS, counts, holding, main_wait, phase, python, sections, wait_for_waiters

WORKER = """
    fd = os.open("gpu.lock", os.O_RDWR | os.O_CREAT)
    for _ in range(7):
        if os.fork() == 0:
            break
    fd, log = os.open("gpu.lock", os.O_RDWR), []
    for _ in range(10):
        asked = time.monotonic_ns()
        fcntl.flock(fd, fcntl.LOCK_EX)
        won = time.monotonic_ns()
        time.sleep(0.002 * (1 + os.getpid() % 4))
        log.append(f"{os.getpid()} {asked} {won} {time.monotonic_ns()}\\n")
        fcntl.flock(fd, fcntl.LOCK_UN)
        time.sleep(0.001)
    os.write(1, "".join(log).encode())
    try:
        while os.wait():
            pass
    except ChildProcessError:
        pass
"""


def sighted(run, folder="records"):
    """Waits until a report of the folder has a holder for each unfinished op."""

    def look():
        if not list(run.path.glob(f"{folder}/*.gpuprof")):
            return None
        profile = run.report(folder)
        ops = profile["sharing"]["unfinished"]
        return ops and all(op["holder"] is not None for op in ops) and profile

    return wait_until(look, "a holder")


@pytest.mark.native
def test_eight_workers(run):
    """The workers' own clocks are the truth: a wait is for whoever held the lock meanwhile."""
    result = run.job(python(WORKER))
    log = [tuple(map(int, line.split())) for line in result.stdout.splitlines()]
    truth = collections.Counter()
    for (waiter, asked, won, _), (holder, _, start, end) in itertools.product(log, log):
        truth[waiter, holder] += max(0, min(won, end) - max(asked, start))

    profile = result.profile
    assert counts(profile) == sections(80)
    assert profile["sharing"]["locks"][0]["holds"]["count"] == 80
    pids = {process["id"]: process["pid"] for process in profile["processes"]}
    found = collections.Counter()
    for wait in profile["sharing"]["waits"]:
        found[pids[wait["waiter"]], pids.get(wait["holder"])] += wait["total_ns"]
    assert (found & truth).total() >= 0.95 * truth.total() > 0
    assert found.total() <= sum(won - asked for _, asked, won, _ in log)


def test_contending_processes_count_exactly(run):
    script = "fork 8 { repeat 200 { lock gpu.lock; write gpu.json; unlock } }; wait"
    profile = run.job(workload(script)).profile
    assert counts(profile) == sections(1600, ledger_wr=1600)
    (lock,) = profile["sharing"]["locks"]
    assert (lock["attempts"], lock["holds"]["count"]) == (1600, 1600)
    assert (lock["wait_ns"] > 0) == (lock["waits"] > 0)
    assert sum(wait["total_ns"] for wait in profile["sharing"]["waits"]) == lock["wait_ns"]


def test_a_holder_that_is_not_profiled(run):
    with holding(run.path / "gpu.lock"):
        job = run.job(workload("lock gpu.lock; unlock"), "--dir", "records", background=True)
        sighted(run)
        time.sleep(0.3)
    profile = job.finish().profile
    holder = main_wait(profile)["holder"]
    assert (holder["pid"], holder["uid"], holder["profiled"]) == (os.getpid(), os.getuid(), False)
    assert holder["command"][0] == Path("/proc/self/cmdline").read_text().partition("\0")[0]
    assert counts(profile) == sections(1)
    assert main_wait(run.report("records"))["holder"]["pid"] == os.getpid()


def test_the_holder_is_the_script_whose_flock_has_exited(run):
    script = "exec 9>gpu.lock; flock 9; echo ready; read line"
    rival = run.bare(["sh", "-c", script], background=True).wait_for("ready")
    run.job(workload("lock gpu.lock"), "--dir", "records", background=True)
    profile = sighted(run)
    holder = profile["processes"][profile["sharing"]["unfinished"][0]["holder"]]
    assert (holder["pid"], holder["command"]) == (rival.pid, ["sh", "-c", "***"])


def test_with_nobody_watching_the_holder_is_unknown_and_says_why(run):
    with holding(run.path / "gpu.lock"):
        subject = run.preloaded(workload("lock gpu.lock; unlock"), background=True)
        wait_for_waiters(run.path / "gpu.lock")
    wait = main_wait(subject.finish().profile)
    assert wait["holder"] is None
    assert "not profiled" in wait["reason"]


def test_profiles_that_were_saved_apart_are_matched_later(run):
    holder = run.preloaded(workload("lock gpu.lock; print held; pause; unlock"), background=True)
    holder.wait_for("held")
    waiter = run.preloaded(workload("lock gpu.lock; unlock"), background=True)
    wait_for_waiters(run.path / "gpu.lock")
    time.sleep(0.2)
    holder.resume()
    profile = run.report(holder.finish().profile_path, waiter.finish().profile_path)
    wait = main_wait(profile)
    assert (wait["waiter"]["pid"], wait["holder"]["pid"]) == (waiter.pid, holder.pid)
    assert wait["total_ns"] >= 200 * MS


def test_a_killed_waiter_and_a_killed_holder(run):
    env = {"GPUPROF_DIR": "records"}
    holder = run.preloaded(workload("lock gpu.lock; print held; hang"), env=env, background=True)
    holder.wait_for("held")
    waiter = run.preloaded(workload("lock gpu.lock"), env=env, background=True)
    wait_for_waiters(run.path / "gpu.lock")

    profile = run.report("records")
    assert counts(profile) == {"lock_acq": 2, "ops": 2, "unfinished_ops": 1}
    (op,) = profile["sharing"]["unfinished"]
    assert (op["lock"], op["waiting"]) == ("gpu.lock", True)
    assert profile["processes"][op["holder"]]["pid"] == holder.pid
    assert profile["processes"][op["process"]]["threads"][0]["activity"] == "lock_wait"

    for process in (waiter, holder):
        process.kill().finish(status=-signal.SIGKILL)
    profile = run.report("records")
    assert counts(profile) == sections(2, lock_rel=1, unfinished_ops=1)
    (op,) = profile["sharing"]["unfinished"]
    assert profile["processes"][op["holder"]]["pid"] == holder.pid
    assert missed(profile, "whose end nobody saw") == 1


def test_a_job_that_hangs_in_a_raw_lock_call(run):
    with holding(run.path / "gpu-ledger.json"):
        job = run.job([program("sharing/raw_ledger"), "r"], "--dir", "records", background=True)
        wait_for_waiters(run.path / "gpu-ledger.json")
        sighted(run)
        time.sleep(0.3)
        profile = job.kill(signal.SIGTERM).finish(status=128 + signal.SIGTERM).profile
    assert counts(profile) == {"lock_acq": 1, "ops": 1, "unfinished_ops": 1}
    assert phase(profile, "lock_acq")["inferred"] == 1
    assert main_wait(profile)["waiter"]["threads"][0]["activity"] == "lock_wait"
    assert main_wait(profile)["holder"]["pid"] == os.getpid()


@pytest.mark.parametrize(
    ("body", "waiting_for"), [("meminfo", "vram"), ("lock gpu.lock; read gpu.lock; unlock", "room")]
)
def test_a_job_that_is_killed_while_it_polls(run, body, waiting_for):
    script = f"repeat 3 {{ {body}; sleep 1ms }}; print polled; repeat 9999 {{ {body}; sleep 20ms }}"
    full = {"SIMCUDA_OTHER_BYTES": "15G"}
    job = run.job(workload(script), env=full, background=True).wait_for("polled")
    profile = job.kill(signal.SIGTERM).finish(status=128 + signal.SIGTERM).profile
    assert counts(profile)["ops"] == 1
    (op,) = profile["sharing"]["unfinished"]
    assert (op["waiting_for"], op["waiting"]) == (waiting_for, True)
    assert profile["processes"][0]["threads"][0]["since_epoch_ns"] == op["start_epoch_ns"]


@pytest.mark.native
@pytest.mark.parametrize("call", ["flock", "lockf"])
def test_a_lock_that_was_made_exclusive_holds_up_a_reader(run, call):
    code = f"""
        file = open("gpu.lock", "w+")
        fcntl.{call}(file, fcntl.LOCK_SH), fcntl.{call}(file, fcntl.LOCK_EX)
        if os.fork() == 0:
            fcntl.{call}(open("gpu.lock"), fcntl.LOCK_SH)
            os._exit(0)
        print(os.getpid(), flush=True), input()
        fcntl.{call}(file, fcntl.LOCK_UN), os.wait()"""
    job = run.job(python(code), background=True)
    wait_until(lambda: job.stdout)
    wait_for_waiters(run.path / "gpu.lock")
    time.sleep(0.2)
    result = job.finish(input="\n")
    assert main_wait(result.profile)["holder"]["pid"] == int(result.stdout)
    assert main_wait(result.profile)["total_ns"] >= 200 * MS


@pytest.mark.native
@pytest.mark.parametrize("call", ["flock", "lockf"])
def test_a_reader_that_wants_to_write_waits_for_the_other_reader(run, call):
    code = f"""
        file = open("gpu.lock", "r+")
        fcntl.{call}(file, fcntl.LOCK_SH), fcntl.{call}(file, fcntl.LOCK_EX)"""
    with open(run.path / "gpu.lock", "w+") as file:
        getattr(fcntl, call)(file, fcntl.LOCK_SH)
        job = run.job(python(code), "--dir", "records", background=True)
        sighted(run)
        time.sleep(0.3)
    assert main_wait(job.finish().profile)["holder"]["pid"] == os.getpid()


def test_a_thread_that_locks_a_file_twice_waits_for_itself(run):
    run.job(workload("lock gpu.lock; lock gpu.lock"), "--dir", "records", background=True)
    (op,) = sighted(run)["sharing"]["unfinished"]
    assert op["holder"] == op["process"]


@pytest.mark.native
@pytest.mark.parametrize("busy", ["gpu0.lock", "gpu1.lock"])
def test_a_poller_of_two_locks_waits_for_the_holder_of_the_busy_one(run, busy):
    code = """
        def attempt(name):
            try:
                fcntl.flock(file := open(name, "w"), fcntl.LOCK_EX | fcntl.LOCK_NB)
                return file
            except BlockingIOError:
                return None
        while not all([attempt("gpu0.lock"), attempt("gpu1.lock")]):
            time.sleep(0.03)"""
    with holding(run.path / busy):
        job = run.job(python(code), "--dir", "records", background=True)
        sighted(run)
        time.sleep(0.2)
    wait = main_wait(job.finish().profile)
    assert (wait["lock"], wait["holder"]["pid"]) == (busy, os.getpid())
