"""What `gpuprof watch` puts in the database is what the records said, once."""

import json
import os
import re
import shutil
import signal
import sys
import time

import pytest

from harness import wait_until, workload
from harness.watching import Watched, assert_same_usage, stop

WORK = "alloc 1G; kernel k 1ms; launch k 20; sync"


def test_usage_is_the_same_before_and_after_and_a_copy_adds_nothing(run, folder):
    truth = folder.job(f"{WORK}; sleep 20ms", "train").truth
    folder.job("alloc 2G; launch k 7; sync; kill 9", "crash", status=-signal.SIGKILL)
    copies = shutil.copytree(folder.path, run.path / "copies")
    before = folder.usage()
    assert (before["train"]["launches"], before["crash"]["launches"]) == (
        truth.totals["launches"],
        7,
    )

    assert folder.once(umask=0o077).stderr == ""
    assert folder.records() == []
    assert folder.database.stat().st_mode & 0o777 == 0o644
    assert folder.ask("PRAGMA user_version") == 1
    assert folder.usage() == before

    folder.once()
    shutil.copytree(copies, folder.path, dirs_exist_ok=True)
    assert folder.usage() == before
    folder.once()
    assert folder.records() == []
    assert folder.usage() == before


@pytest.mark.bulk
def test_a_second_just_now_is_the_same_before_and_after(folder):
    folder.job("alloc 1G; kernel k 5ms; repeat 12 { launch k 4; sync; sleep 80ms }")
    second = int(time.time()) - 1
    clock = [time.strftime("%F %T", time.localtime(second + step)) for step in (0, 1)]
    flags = ["--since", clock[0], "--until", clock[1]]
    before = folder.usage(*flags)
    folder.once()
    assert before
    assert folder.usage(*flags) == before


@pytest.mark.bulk
def test_a_living_process_ends_with_the_totals_of_its_record(run, folder):
    script = f"{WORK}; print ready; pause; kernel long 300ms; launch long; sleep 150ms; sync; free"
    job = folder.started(f"{script}; print done; pause")
    service = folder.service()
    folder.await_rounds()
    assert folder.ask("SELECT sum(launches) FROM pieces") == 20
    job.resume()
    job.wait_for("done")
    folder.await_rounds()
    assert stop(service) == []
    truth = job.finish(input="\n").truth

    direct = Watched(run, "direct")
    shutil.copy(folder.records()[0], direct.path)
    assert_same_usage(folder.usage(), direct.usage())
    folder.once()
    assert_same_usage(folder.usage(), direct.usage())
    assert folder.usage()["workload"]["launches"] == truth.totals["launches"]


@pytest.mark.bulk
def test_a_process_that_is_killed_while_idle_ends_when_it_was_last_seen(folder):
    job = folder.started(f"{WORK}; print ready; hang")
    start_ns = time.time_ns()
    time.sleep(0.2)
    seen_ns = time.time_ns()
    folder.once()
    job.kill().finish(status=-signal.SIGKILL)
    before = folder.usage()
    folder.once()
    assert folder.records() == []
    assert folder.usage() == before
    assert before["workload"]["held_ns"] >= seen_ns - start_ns
    assert before["workload"]["launches"] == 20


@pytest.mark.bulk
def test_a_live_record_that_is_deleted_keeps_its_count_and_comes_back_once(folder):
    start_ns = time.time_ns()
    job = folder.started(f"{WORK}; print ready; pause; launch k 5; sync")
    folder.once()
    folder.records()[0].unlink()
    for _ in range(2):
        folder.once()
        assert folder.usage()["workload"]["launches"] == 20
    job.finish(input="\n")
    lived_ns = time.time_ns() - start_ns
    before = folder.usage()
    folder.once()
    assert_same_usage(folder.usage(), before)
    assert before["workload"]["launches"] == 25
    assert folder.ask("SELECT sum(held_ns) FROM pieces") < lived_ns
    assert folder.ask("SELECT count(*) FROM pieces WHERE busy_ns IS NULL") == 0


@pytest.mark.bulk
def test_looks_at_a_process_without_the_preload_join_up(run, folder):
    shutil.copy(workload("")[0], run.path / "bare")
    outsider = run.bare(["./bare", "alloc 3G; print ready; pause"], background=True)
    outsider.wait_for("ready")
    folder.started(f"{WORK}; print ready; pause", "recorded")
    instants = []
    for _ in range(3):
        instants.append(time.time_ns())
        folder.once()
    instants.append(time.time_ns())
    outsider.finish(input="\n")
    folder.once()
    usage = folder.usage()
    assert usage.keys() == {"bare", "recorded"}
    assert (usage["bare"]["peak_bytes"], usage["bare"]["busy_ns"]) == (3 << 30, None)
    assert instants[2] - instants[1] < usage["bare"]["held_ns"] < instants[3] - instants[0]
    assert usage["recorded"]["peak_bytes"] == 1 << 30
    assert folder.ask("SELECT count(*) FROM processes") == 1


@pytest.mark.bulk
def test_a_job_under_gpuprof_run_keeps_its_report(run, folder):
    script = f"repeat 3 {{ fork 1 {{ {WORK} }}; wait }}; print ready; pause"
    job = run.job(workload(script), "--dir", folder.path, background=True).wait_for("ready")
    for _ in range(2):
        folder.once()
    assert job.finish(input="\n").profile["totals"]["launches"] == 60
    folder.once()
    assert folder.records() == []
    assert folder.usage()["workload"]["launches"] == 60


@pytest.mark.bulk
def test_keep_drops_what_is_older(run, folder):
    folder.job(WORK, "old")
    folder.once()
    time.sleep(0.1)
    folder.job(WORK, "unfolded")
    time.sleep(0.1)
    folder.once("--keep", "50ms")
    assert (folder.records(), folder.usage()) == ([], {})
    assert folder.ask("SELECT count(*) FROM accounts") == 0

    folder.job(WORK, "new")
    result = run.gpuprof("usage", "--since=1h", "--by=time", "--format=json", folder.path)
    answer = json.loads(result.stdout)
    assert answer["rows"][0]["start_epoch_ns"] == folder.ask("SELECT dropped_ns FROM service")
    assert "no longer kept" in answer["notes"][0]


@pytest.mark.bulk
def test_more_records_than_a_batch_are_all_folded_at_once(folder):
    count = 2100
    folder.job("launch k 3; sync")
    (record,) = folder.records()
    data = record.read_bytes()
    record.unlink()
    # The header's clock: its origin on CLOCK_MONOTONIC, and in the epoch.
    origins = [int.from_bytes(data[at : at + 8], "little") for at in (80, 88)]
    for i in range(count):
        clock = (origins[0] - i).to_bytes(8, "little") + (origins[1] - i * 10**8).to_bytes(
            8, "little"
        )
        with open(folder.path / f"copy-{i}.gpuprof", "wb") as file:
            file.write(data[:80] + clock + data[96:].rstrip(b"\0"))
            file.truncate(len(data))
    folder.once()
    assert folder.records() == []
    assert folder.usage()["workload"]["launches"] == 3 * count
    assert folder.ask("SELECT count(*) FROM folded") <= 1000


def blame_in(usage):
    return {
        name: row["blocked_others_ns"] for name, row in usage.items() if row["blocked_others_ns"]
    }


class Mirror:
    """Links to every record that a folder has had, which say what no service would have."""

    def __init__(self, run, folder):
        self.folder, self.direct = folder, Watched(run, "direct")

    def once(self):
        for record in self.folder.records():
            if not (self.direct.path / record.name).exists():
                os.link(record, self.direct.path / record.name)
        self.folder.once()

    def assert_same_at_the_end(self, slack_ns=2_000_000):
        before = self.folder.usage()
        self.once()
        assert self.folder.records() + self.folder.hidden() == []
        assert_same_usage(self.folder.usage(), before)
        assert_same_usage(before, self.direct.usage(), slack_ns)
        return before


def await_wait(folder, name):
    wait_until(lambda: folder.usage().get(name, {}).get("waited_ns"), "the wait")


@pytest.mark.bulk
def test_holders_that_are_folded_keep_the_waiting_that_they_caused(run, folder):
    mirror = Mirror(run, folder)
    hold = f"lock gpu.lock; {WORK}; print ready; pause; unlock"
    first = folder.started(hold, "first")
    waiter = folder.job(f"{hold}; print free; pause; {hold}", "waiter", background=True)
    await_wait(folder, "waiter")
    mirror.once()
    first.finish(input="\n")
    waiter.wait_for("ready").resume()
    waiter.wait_for("free")
    mirror.once()
    assert len(folder.records()) == 1
    second = folder.started(hold, "second")
    waiter.resume()
    time.sleep(0.05)
    mirror.once()
    second.finish(input="\n")
    waiter.wait_for("ready", 2)
    mirror.once()
    waiter.finish(input="\n")
    usage = mirror.assert_same_at_the_end()
    assert blame_in(usage).keys() >= {"first"}
    assert sum(blame_in(usage).values()) == pytest.approx(usage["waiter"]["waited_ns"], rel=0.01)


POLLER = """
import ctypes, sys, time
cuda = ctypes.CDLL("libcuda.so.1")
context, free, total, block = (ctypes.c_uint64() for _ in range(4))
cuda.cuInit(0)
cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
cuda.cuCtxSetCurrent(context)
while not cuda.cuMemGetInfo_v2(ctypes.byref(free), ctypes.byref(total)) and free.value < 15 << 30:
    print("ready", flush=True)
    time.sleep(0.6)
cuda.cuMemAlloc_v2(ctypes.byref(block), ctypes.c_size_t(15 << 30))
"""


@pytest.mark.native
def test_polling_that_proves_a_wait_after_its_holder_was_folded_is_put_on_it(run, folder):
    mirror = Mirror(run, folder)
    # With so little of the GPU in use, the poller may only be watching.
    holder = folder.started("alloc 4G; print ready; pause", "holder")
    (run.path / "poller.py").write_text(POLLER)
    poller = folder.started([sys.executable, "poller.py"])
    poller.wait_for("ready", 2).kill(signal.SIGSTOP)
    mirror.once()
    holder.finish(input="\n")
    for _ in range(2):
        mirror.once()
    assert (len(folder.records()), blame_in(folder.usage())) == (1, {})
    poller.kill(signal.SIGCONT).finish()
    usage = mirror.assert_same_at_the_end()
    assert blame_in(usage)["holder"] > 500_000_000


@pytest.mark.native
def test_a_smaller_holder_that_is_folded_keeps_its_share_in_usage_and_metrics(run, folder):
    mirror = Mirror(run, folder)
    large = folder.started("alloc 9G; print ready; pause", "large")
    small = folder.started("alloc 3G; print ready; pause", "small")
    (run.path / "poller.py").write_text(POLLER.replace("0.6", "0.1"))
    poller = folder.started([sys.executable, "poller.py"]).wait_for("ready", 4)
    for holder in (small, large):
        mirror.once()
        holder.finish(input="\n")
    mirror.once()
    poller.finish()
    blame = blame_in(mirror.assert_same_at_the_end(slack_ns=50_000_000))
    folder.once("--prometheus", "out.prom")
    series = r'^gpuprof_memory_blocked_seconds_total.*holder_program="(\w+)"} (\S+)$'
    counted = re.findall(series, (run.path / "out.prom").read_text(), re.M)
    assert blame["small"] > 70_000_000
    assert {name: float(s) * 1e9 for name, s in counted} == pytest.approx(blame, abs=50_000_000)


@pytest.mark.native
def test_flock_and_its_child_may_end_in_different_rounds(run, folder):
    mirror = Mirror(run, folder)
    (run.path / "train").symlink_to(workload("")[0])
    script = f"./train '{WORK}; print ready; pause'; echo over; read line"
    holder = folder.started(["flock", "gpu.lock", "sh", "-c", script])
    waiter = folder.job(f"lock gpu.lock; {WORK}; unlock", "waiter", background=True)
    await_wait(folder, "waiter")
    mirror.once()
    holder.resume()
    holder.wait_for("over")
    mirror.once()
    assert len(folder.records()) == len(mirror.direct.records()) - 1
    holder.finish(input="\n")
    waiter.finish()
    usage = mirror.assert_same_at_the_end()
    assert blame_in(usage) == {"train": pytest.approx(usage["waiter"]["waited_ns"], rel=0.01)}


@pytest.mark.native
def test_a_crash_loop_beside_a_waiter_leaves_few_files(run, folder):
    folder.started("alloc 10G; print ready; pause", "holder")
    folder.started("repeat 9999 { meminfo; sleep 20ms; print ready }", "waiter")
    crash = "fork 1 { alloc 1G; launch k 2; sync; kill 9 }; wait"
    service = folder.service()
    folder.started(f"repeat 60 {{ {crash} }}; print ready; pause", "worker")
    folder.await_rounds()
    assert stop(service) == []
    assert len(folder.records()) == 2
    assert len(folder.hidden()) <= 32
    assert folder.usage()["worker"]["launches"] == 120


@pytest.mark.bulk
def test_only_gpuprofs_own_litter_is_removed(folder):
    folder.job(WORK)
    (record,) = folder.records()
    litter = folder.path / f"{record.name}.123.new"
    record.rename(litter)
    others = [folder.path / name for name in ("notes.txt", "model.new", "fake.gpuprof")]
    for path in others:
        path.write_text("mine")
    for path in [litter, *others]:
        os.utime(path, (time.time() - 2 * 86400,) * 2)
    assert "fake.gpuprof" in folder.once().stderr
    assert [path.exists() for path in [litter, *others]] == [False, True, True, True]
