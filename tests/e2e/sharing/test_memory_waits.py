"""Waits for room and for VRAM are put on those who had the memory, as the driver's log shows."""

import itertools
import signal
import sys
import time
from collections import Counter
from pathlib import Path

import pytest

from harness import wait_until, workload

pytestmark = pytest.mark.native

CONTENDER = [sys.executable, "-S", Path(__file__).with_name("contender.py")]
RECORDS = {"GPUPROF_DIR": "records"}
GO = {"background": True}


@pytest.fixture(autouse=True)
def ledger(run):
    (run.path / "gpu.json").write_text("{}")


def contender(*words):
    return [*CONTENDER, *map(str, words)]


def pid_of(process):
    return int(process.stdout.split("holding ")[1].split()[0])


def memory_waits(profile):
    return [row for row in profile["sharing"]["waits"] if row["resource"] != "lock"]


def shares(profile):
    """The part of the waiting for memory that each holder's pid, or each reason, is given."""
    found, rows = Counter(), memory_waits(profile)
    for row in rows:
        cause = row["reason"] or profile["processes"][row["holder"]]["pid"]
        found[cause] += row["total_ns"] / sum(each["total_ns"] for each in rows)
    return found


def share_of_reason(profile, words):
    return sum(share for cause, share in shares(profile).items() if words in str(cause))


def changes_of(result):
    """(instant, change of bytes), by the driver's log."""
    events = [each for each in result.truth.events if each.what in ("alloc", "free")]
    return [(each.at, each.bytes if each.what == "alloc" else -each.bytes) for each in events]


def instants_of(result):
    """A list for each wait, by the program's own clock."""
    lines = [line.split()[1:] for line in result.stdout.splitlines() if line.startswith("waited")]
    return [[int(word) for word in line] for line in lines]


def waits_of(result):
    """(pid, from, to), without the calls of flock."""
    instants = list(itertools.chain(*instants_of(result)))
    return [(pid_of(result), *pair) for pair in zip(instants[::2], instants[1::2], strict=True)]


def true_division(waits, changes):
    """Each instant of a wait goes to the others by their bytes, or else to the last of them."""
    due = Counter()
    events = sorted((at, pid, change) for pid in changes for at, change in changes[pid])
    for waiter, start, end in waits:
        held, latest = Counter(), Counter()
        for (at, pid, change), (until, _, _) in itertools.pairwise([*events, (end, 0, 0)]):
            held[pid] += change * (pid != waiter)
            latest = +held or latest
            for holder, size in latest.items():
                length = max(0, min(until, end) - max(at, start))
                due[waiter, holder] += length * size / latest.total()
    return due


def right_share(profile, jobs, waiters):
    """Of the waiters' true waiting, the part that is put on the right holders.

    The program's clock does not tell whether a call of flock was blocked or only kept off the CPU.
    So that time is right as a wait for the lock, and also as more waiting for the same holders.
    """
    due = Counter()
    for gpu in {gpu for gpu, _ in jobs}:
        results = [result for its, result in jobs if its == gpu]
        waits = [wait for result in results if result in waiters for wait in waits_of(result)]
        due += true_division(waits, {pid_of(result): changes_of(result) for result in results})
    found, pids = Counter(), [process["pid"] for process in profile["processes"]]
    for row in profile["sharing"]["waits"]:
        holder = None if row["holder"] is None else pids[row["holder"]]
        cause = "lock" if row["resource"] == "lock" else holder
        found[pids[row["waiter"]], cause] += row["total_ns"]
    right, beyond = (due & found).total(), Counter()
    for (waiter, holder), ns in (found - due).items():
        beyond[waiter] += ns * (holder == "lock" or (waiter, holder) in due)
    for result in waiters:
        right += min(beyond[pid_of(result)], int(result.stdout.split("locked ")[1]))
    whole = sum(each[-1] - each[0] for result in waiters for each in instants_of(result))
    share = right / max(whole, found.total())
    print(f"right: {share:.1%} of {whole / 1e9:.2f} s")
    return share


def contend(run, way, plan, turns=2, hold=0.2):
    """`plan` has each job's GiB, GPU and starter."""
    started = []
    for gib, gpu, start in plan:
        command = contender(way, gib, "--turns", turns, "--hold", hold, "--gate")
        env = {"SIMCUDA_DEVICES": 2, "CUDA_VISIBLE_DEVICES": gpu}
        started.append(start(command, env))
    for process in [each.wait_for("ready") for each in started]:
        process.resume()
    return [(gpu, each.finish()) for (_, gpu, _), each in zip(plan, started, strict=True)]


@pytest.mark.parametrize("way", ["ledger", "poll"])
def test_four_jobs_on_each_of_two_gpus(run, way):
    def preloaded(command, env):
        return run.preloaded(command, json=False, env=env | RECORDS, **GO)

    sizes = {0: (10, 7, 5, 9), 1: (12, 3, 8, 6)}
    jobs = contend(run, way, [(gib, gpu, preloaded) for gpu in sizes for gib in sizes[gpu]])
    profile = run.report("records")
    assert right_share(profile, jobs, [result for _, result in jobs]) >= 0.95
    gpus = {pid_of(result): gpu for gpu, result in jobs}
    for row in memory_waits(profile):
        waiter = profile["processes"][row["waiter"]]
        assert row["resource"] == {"ledger": "room", "poll": "vram"}[way]
        assert row["device_uuid"] == waiter["device_uuid"] and row["holder"] != row["waiter"]
        if row["holder"] is not None:
            assert gpus[profile["processes"][row["holder"]]["pid"]] == gpus[waiter["pid"]]


@pytest.mark.parametrize("way", ["ledger", "poll"])
def test_separate_runs_beside_a_job_that_is_not_profiled(run, way):
    def job(command, env):
        return run.job(command, "--dir", "records", "--quiet", env=env, **GO)

    def bare(command, env):
        return run.bare(command, env=env, **GO)

    plan = [(10, 1, job), (7, 1, job), (5, 1, job), (9, 1, bare)]
    jobs = contend(run, way, plan, turns=2, hold=0.5)
    runs = [result for _, result in jobs[:3]]
    for profile in (
        run.report("--all-runs", "records"),
        run.report(*(result.profile_path for result in runs)),
    ):
        assert right_share(profile, jobs, runs) >= 0.95
        rows = {process["pid"]: process["profiled"] for process in profile["processes"]}
        assert len(rows) == len(profile["processes"])
        assert rows == {pid_of(result): result in runs for _, result in jobs}
    longest = max(runs, key=lambda each: sum(w["total_ns"] for w in memory_waits(each.profile)))
    assert right_share(longest.profile, jobs, [longest]) >= 0.9


def let_wait(waiter, *holders, seconds=0.15):
    """The waiter waits for a while, until the holders end."""
    waiter.wait_for("waiting")
    time.sleep(seconds)
    for holder in holders:
        holder.finish(input="\n")
    return waiter.finish(input="\n")


def recorded(run, *words, **env):
    return run.preloaded(contender(*words), json=False, env=RECORDS | env, **GO)


def test_a_job_that_has_reserved_and_is_still_loading_is_the_holder(run):
    holder = recorded(run, "ledger", 12, "--load").wait_for("loading")
    waiter = recorded(run, "ledger", 8).wait_for("waiting")
    assert shares(run.report("records")) == {holder.pid: pytest.approx(1)}
    let_wait(waiter, holder)
    assert shares(run.report("records"))[holder.pid] > 0.99


def test_jobs_that_only_reserve_are_known_by_their_writing(run):
    recorded(run, "reserve", 3).finish(input="\n")
    holders = [recorded(run, "reserve", 6).wait_for("holding") for _ in range(2)]
    waiter = recorded(run, "reserve", 12).wait_for("waiting")
    for holder in holders:
        holder.resume()
    waiter.finish(input="\n")
    assert shares(run.report("records")).keys() == {holder.pid for holder in holders}


def test_a_small_job_is_not_blamed_for_what_a_hidden_one_caused(run):
    hidden = run.bare(workload("alloc 15G; print up; pause"), **GO).wait_for("up")
    small = run.preloaded(workload("alloc 100M; print up; pause"), env=RECORDS, **GO).wait_for("up")
    let_wait(recorded(run, "poll", 8), hidden)
    profile = run.report("records")
    assert 0 < shares(profile)[small.pid] < 0.02
    assert share_of_reason(profile, "no gpuprof run asked NVML") > 0.98


@pytest.mark.parametrize(
    ("variables", "words"),
    [
        ({"SIMCUDA_PID_OFFSET": 1 << 22}, "outside this container"),
        ({"SIMCUDA_FAIL": "nvmlInit_v2=9"}, "NVML would not say"),
        ({"SIMCUDA_NO_PROCESS_BYTES": 1}, "NVML would not say"),
    ],
)
def test_what_nvml_does_not_show_has_the_true_reason(run, variables, words):
    hidden = run.bare(workload("alloc 15G; print up; pause"), **GO).wait_for("up")
    profile = let_wait(run.job(contender("poll", 8), env=variables, **GO), hidden).profile
    assert share_of_reason(profile, words) == pytest.approx(1)
    assert len(profile["processes"]) == 1


@pytest.mark.parametrize("variables", [{"SIMCUDA_MPS": 1}, {"SIMCUDA_MIG": 2}], ids=["mps", "mig"])
def test_nvml_names_the_holder_and_not_its_neighbour(run, variables):
    env = variables | {"SIMCUDA_DEVICES": 2}
    script = "device %d; alloc 15G; print up; pause"
    holder = run.bare(workload(script % 1), env=env, **GO).wait_for("up")
    run.bare(workload(script % 0), env=env, **GO).wait_for("up")
    waiter = run.job(contender("poll", 8), env=env | {"CUDA_VISIBLE_DEVICES": 1}, **GO)
    profile = let_wait(waiter, holder).profile
    assert shares(profile)[holder.pid] > 0.95
    (stranger,) = (each for each in profile["processes"] if not each["profiled"])
    assert stranger["user"] and stranger["command"][1] == "***"
    (history,) = (each for each in profile["memory_history"] if each["process"] == stranger["id"])
    assert history["points"][0]["live_bytes"] == 15 << 30


@pytest.mark.parametrize("is_watched", [False, True])
def test_a_killed_holder_has_its_memory_until_it_dies(run, is_watched):
    command = contender("poll", 12)
    holder = (
        run.job(command, "--dir", "records", **GO) if is_watched else recorded(run, "poll", 12)
    ).wait_for("holding")
    waiter = recorded(run, "poll", 8).wait_for("waiting")
    time.sleep(0.15)
    run.bare(["kill", "-KILL", pid_of(holder)])
    holder.finish(status=128 + signal.SIGKILL if is_watched else -signal.SIGKILL)
    waiter.wait_for("holding")
    let_wait(recorded(run, "poll", 9), waiter)
    profile = run.report("--all-runs", "records")
    pids = [process["pid"] for process in profile["processes"]]
    first, second = sorted(
        memory_waits(profile)[:2], key=lambda row: pids[row["waiter"]] != waiter.pid
    )
    assert pids[first["holder"]] == pid_of(holder) and pids[second["holder"]] == waiter.pid


def test_the_advice_names_a_dead_job_that_the_ledger_may_still_list(run):
    dead = run.job(contender("ledger", 12), "--dir", "records", **GO).wait_for("holding")
    run.bare(["kill", "-KILL", pid_of(dead)])
    dead.finish(status=128 + signal.SIGKILL)
    run.preloaded(workload("alloc 1G; print up; pause"), env=RECORDS, **GO).wait_for("up")
    recorded(run, "ledger", 8).wait_for("waiting")
    (advice,) = wait_until(lambda: run.report("--all-runs", "records")["advice"])
    assert str(pid_of(dead)) in advice["evidence"]
    assert "died with 12.0 GiB reserved" in advice["evidence"]


def test_a_report_on_a_hanging_job_asks_nvml_itself(run):
    holder = run.bare(workload("alloc 15G; print up; pause"), **GO).wait_for("up")
    recorded(run, "poll", 8).wait_for("waiting")
    profile = wait_until(lambda: (got := run.report("records"))["sharing"]["unfinished"] and got)
    assert profile["processes"][profile["sharing"]["unfinished"][0]["holder"]]["pid"] == holder.pid


def test_a_holder_of_many_short_turns_is_blamed_for_its_last(run):
    script = "repeat 300 { alloc 1G; sleep 1ms; free; sleep 1ms }; alloc 12G; print up; pause"
    holder = run.preloaded(workload(script), env=RECORDS, **GO).wait_for("up")
    let_wait(recorded(run, "poll", 8), holder, seconds=0)
    profile = run.report("records")
    assert shares(profile)[holder.pid] > 0.95
    assert len(profile["sharing"]["memory_spans"]) < 300


def test_a_script_that_polls_nvidia_smi_waits_for_the_holder(run):
    holder = run.bare(workload("alloc 15G; print up; pause"), **GO).wait_for("up")
    free = "$(nvidia-smi --query-gpu=memory.free --format=csv,noheader,nounits)"
    script = f'while [ "{free}" -lt 8000 ]; do sleep 0.02; echo waiting; done; "$@"'
    waiter = run.job(["sh", "-c", script, "sh", *workload("alloc 8G; launch k")], **GO)
    assert shares(let_wait(waiter, holder).profile)[holder.pid] > 0.95


def test_a_script_that_gives_up_waited_for_the_gpu_that_it_named(run):
    env = {"SIMCUDA_DEVICES": 2}
    script = "device %d; alloc 15G; print up; pause"
    holders = [run.bare(workload(script % gpu), env=env, **GO).wait_for("up") for gpu in (0, 1)]
    query = "nvidia-smi -i 1 --query-gpu=memory.free --format=csv,noheader,nounits"
    script = f"for try in 1 2 3 4; do free=$({query}); sleep 0.05; done; exit 1"
    found = shares(run.job(["sh", "-c", script], env=env, status=1).profile)
    assert found[holders[1].pid] > 0.95 and holders[0].pid not in found


def test_waits_that_are_older_than_the_log_still_add_up(run):
    refused = "lock gpu.json; read gpu.json; unlock"
    reserved = "lock gpu.json; read gpu.json; write gpu.json; unlock"
    script = f"{refused}; sleep 100ms; {reserved}; repeat 33000 {{ lock gpu.lock; unlock }}"
    profile = run.preloaded(workload(script)).profile
    (row,) = memory_waits(profile)
    assert row["resource"] == "room" and "older than the log" in row["reason"]
    assert row["total_ns"] >= profile["sharing"]["phases"]["wait_poll"]["total_ns"] >= 100_000_000
