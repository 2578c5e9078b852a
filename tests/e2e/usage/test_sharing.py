"""Waiting suffered and caused, and work without the lock."""

import sys
import time

import pytest

from harness import wait_until

from .folders import WORK, assert_same, busy_ns, near

pytestmark = pytest.mark.bulk
FLOCK = ["flock", "gpu.lock"]
IN_A_SHELL = ["sh", "-c", '"$@"; true', "sh"]
RESERVE = "lock gpu.lock; read gpu.json; meminfo; write gpu.json; unlock"


@pytest.mark.native
def test_work_without_the_lock(folder):
    (folder.run.path / "gpu.json").write_text("{}")
    script_holds = ["sh", "-c", 'exec 9>gpu.lock; flock 9; "$@"; true', "sh"]
    jobs = {
        "turns": folder.start("turns", f"lock gpu.lock; {WORK}; unlock"),
        "wrapped": folder.start("wrapped", WORK, before=FLOCK),
        "nested": folder.start("nested", WORK, before=[*FLOCK, "timeout", "99", *IN_A_SHELL]),
        "kept": folder.start("kept", WORK, before=["flock", "-F", "gpu.lock"]),
        "scripted": folder.start("scripted", WORK, before=script_holds),
        "parent": folder.start("parent", f"lock gpu.lock; fork 1 {{ {WORK} }}; wait; unlock"),
        "ledger": folder.start("ledger", f"{RESERVE}; {WORK}; {RESERVE}"),
        "elsewhere": folder.start("elsewhere", WORK, env={"CUDA_VISIBLE_DEVICES": 1}),
        "asks": folder.start("asks", f"meminfo; lock gpu.lock; unlock; {WORK}"),
        "admitted": folder.start("admitted", f"lock gpu.lock; meminfo; unlock; {WORK}"),
        "mistaken": folder.start("mistaken", WORK, before=["flock", "gpu1.lock"]),
        "none": folder.start("none", WORK),
        "other": folder.start("other", WORK, before=["flock", "my-gpu.lock"]),
        "half": folder.start("half", f"lock gpu.lock; {WORK}; unlock; launch k 5; sync"),
    }
    shares = {"asks": 1, "mistaken": 1, "none": 1, "other": 1, "half": 0.5}
    expected = {name: busy_ns(job.finish()) * shares.get(name, 0) for name, job in jobs.items()}
    rows = folder.rows()
    unlocked = {name: row["unlocked_busy_ns"] for name, row in rows.items()}
    assert unlocked == pytest.approx(expected, rel=0.1)
    assert folder.rows(by="gpu").keys() == {0, 1}
    folder.fold()
    assert_same(rows, folder.rows())


@pytest.mark.native
def test_a_daemon_keeps_the_lock_that_it_was_started_under(folder):
    in_the_background = ["sh", "-c", 'exec 8<&0; "$@" <&8 &', "sh"]
    folder.job("turns", f"lock gpu.lock; {WORK}; unlock")
    script = f"pause; {WORK}; print done; pause"
    daemon = folder.start("daemon", script, before=[*FLOCK, *in_the_background])
    daemon.popen.wait()
    daemon.resume()
    wait_until(lambda: "done" in daemon.stdout)
    row = folder.rows()["daemon"]
    assert (row["launches"], row["unlocked_busy_ns"]) == (5, 0)


def test_a_job_does_not_block_itself(folder):
    turn = "lock gpu.lock; alloc 1G; sleep 100ms; unlock"
    folder.job("workers", f"fork 3 {{ {turn} }}; wait")
    folder.job("threads", f"threads 3 {{ {turn} }}")
    rows = folder.rows()
    assert [row["blocked_others_ns"] for row in rows.values()] == [0, 0]
    assert any(row["waited_ns"] for row in rows.values())


SPAWNS = """
import fcntl, multiprocessing, time

def take_a_turn(ready):
    with open("gpu.lock", "w") as lock:
        ready.wait()
        fcntl.flock(lock, fcntl.LOCK_EX)
        time.sleep(0.3)

if __name__ == "__main__":
    context = multiprocessing.get_context("spawn")
    ready = context.Barrier(2)
    workers = [context.Process(target=take_a_turn, args=[ready]) for _ in range(2)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
"""


@pytest.mark.native
def test_spawned_workers_are_their_scripts_job(folder):
    (folder.run.path / "pool.py").write_text(SPAWNS)
    folder.run.bare([sys.executable, "pool.py"], env=folder.env)
    blame = {name: row["blocked_others_ns"] for name, row in folder.rows().items()}
    assert blame == {"pool.py": 0}


@pytest.mark.parametrize("first_to_end", ["holder", "waiter"])
def test_blame_outlasts_the_record_that_is_folded_first(folder, first_to_end):
    holder = folder.start("holder", "lock gpu.lock; alloc 1G; print in; pause; unlock; pause")
    holder.wait_for("in")
    waiter = folder.start("waiter", "lock gpu.lock; alloc 1G; print in; pause")
    folder.wait_for_a_wait("waiter")
    folder.fold()
    holder.resume()
    waiter.wait_for("in")
    waited_ns = folder.rows()["waiter"]["waited_ns"]
    for job in (holder, waiter) if first_to_end == "holder" else (waiter, holder):
        job.finish(input="\n")
        for _ in range(2):
            rows = folder.rows()
            assert rows["waiter"]["waited_ns"] == near(waited_ns)
            assert rows["holder"]["blocked_others_ns"] == near(waited_ns)
            folder.fold()


def test_a_wait_for_memory_is_divided_by_bytes_whenever_it_is_folded(folder):
    large = folder.start("large", "alloc 9G; print in; pause").wait_for("in")
    small = folder.start("small", "alloc 3G; print in; pause").wait_for("in")
    script = "repeat 40 { meminfo; sleep 20ms }; pause; meminfo; alloc 15G; launch k; sync"
    waiter = folder.start("waiter", script)
    folder.wait_for_a_wait("waiter")
    large.finish(input="\n")
    folder.run.bare(["cp", "-a", folder.path, "kept"])
    folder.fold()
    small.finish(input="\n")
    waiter.finish(input="\n")
    folder.run.bare(["sh", "-c", "cp -a records/*.gpuprof kept"])
    waits = folder.run.report("--all-runs", "kept")
    names = [process["command"][0].rpartition("/")[2] for process in waits["processes"]]
    blame = dict.fromkeys(names, 0)
    for wait in waits["sharing"]["waits"]:
        if wait["holder"] is not None:
            blame[names[wait["holder"]]] += wait["total_ns"]
    assert blame["large"] > 0
    for _ in range(2):
        rows = folder.rows()
        got = {name: row["blocked_others_ns"] for name, row in rows.items()}
        assert got == pytest.approx(blame, rel=0.02, abs=30e6)
        folder.fold()


def test_waits_older_than_the_timeline_still_count(folder):
    holder = folder.start("holder", "lock gpu.lock; print in; pause").wait_for("in")
    script = "lock gpu.lock; unlock; print in; pause; repeat 11000 { lock gpu.lock; unlock }"
    waiter = folder.start("waiter", script)
    folder.wait_for_a_wait("waiter")
    holder.finish(input="\n")
    waiter.wait_for("in")
    waited_ns, then = folder.rows()["waiter"]["waited_ns"], f"@{time.time():.6f}"
    waiter.finish(input="\n")
    assert folder.run.report("--all-runs", folder.path)["sharing"]["lost_spans"] > 0
    assert folder.rows()["waiter"]["waited_ns"] == near(waited_ns)
    assert folder.rows("--until", then)["holder"]["blocked_others_ns"] == near(waited_ns)
