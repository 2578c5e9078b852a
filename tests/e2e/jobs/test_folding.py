"""Without --dir, finished workers are folded into one file. Nothing that is reported may change."""

import fcntl
import json
import os
import random
import signal
import struct
import sys
from collections import Counter

import pytest

from harness import GPUPROF, assert_matches_truth, escape, losses, missed, wait_until, workload

# A job with more processes has some of them summed. Its live folder has from far fewer on.
MAX_ROWS = 4096
FOLDED = "folded.gpuprof"
EXACT = {"SIMCUDA_CLOCK": "instant"}


def workers(count, work="launch k; sync"):
    return f"repeat {count} {{ fork 1 {{ {work} }}; wait }}"


class Job:
    """`gpuprof run` with no --dir, on a workload that has come to `print up; pause`."""

    def __init__(self, run, script, *flags, env=None, prefix=()):
        (run.path / "tmp").mkdir(exist_ok=True)
        self.run = run
        env = {"TMPDIR": run.path / "tmp", **EXACT, **(env or {})}
        self.process = run.job([*prefix, *workload(script)], *flags, env=env, background=True)
        self.process.wait_for("up")
        (lock,) = run.path.glob("tmp/**/.folding")
        self.folder = lock.parent

    @property
    def records(self):
        return [path for path in self.folder.glob("*.gpuprof") if path.name != FOLDED]

    def await_folding(self, left=16):
        wait_until(lambda: (self.folder / FOLDED).exists() and len(self.records) < left, "folding")
        return self

    def finish(self, status=0):
        return self.process.finish(status, input="\n")


def count(profile):
    return sum(row["summed"] or 1 for row in profile["processes"] if row["profiled"])


def test_only_true_waits_for_vram_outlast_folding(run):
    poll = "meminfo; sleep 1ms; meminfo"
    waits = workers(1, f"meminfo; sleep 50ms; meminfo; alloc 1M; {poll}; sleep 1ms")
    script = f"{waits}; {workers(200, f'{poll}; sleep 1ms')}; print up; pause"
    job = Job(run, script, env={"SIMCUDA_OTHER_BYTES": "12G"}).await_folding()
    live, final = run.report(job.folder)["sharing"], job.finish().profile["sharing"]
    assert live["phases"]["wait_poll"]["count"] == final["phases"]["wait_poll"]["count"] == 1
    waited_ns = [sum(wait["total_ns"] for wait in each["waits"]) for each in (live, final)]
    assert waited_ns[0] == waited_ns[1] >= 50_000_000


def random_worker(rng, number, with_locks, signals):
    work = [f"device {rng.randrange(2)}", f"alloc {rng.randrange(1, 64)}M"]
    work += rng.sample(
        [
            f"launch k{rng.randrange(12)} {rng.randrange(1, 9)}",
            f"push step; launch r{rng.randrange(3)}; sync; pop",
            f"h2d {rng.randrange(1, 9)}K",
            "capture { launch g 2 }; replay 2",
            "meminfo",
            "stream-sync",
            "try alloc 999G" if number % 7 == 0 else "memset 1K",
            "lock gpu.lock; sleep 1ms; unlock" if with_locks else "free",
        ],
        3,
    )
    if rng.random() < 0.1:
        work.insert(0, f"setenv RANK {number}")
    again = f"exec {workload('')[0]} launch\\20again"
    endings = ["sync"] * 6 + ["exit 3", "_exit 0", again] + [f"kill {n}" for n in signals]
    return "; ".join([*work, rng.choice(endings)])


def random_job(seed, forks, with_locks, signals=(15, 9, 11, 13)):
    """Ten groups of four workers that run side by side, over and over."""
    rng = random.Random(seed)
    groups = [
        "; ".join(
            f"fork 1 {{ {random_worker(rng, 4 * i + j, with_locks, signals)} }}" for j in range(4)
        )
        for i in range(10)
    ]
    return f"repeat {forks // 40} {{ {'; wait; '.join(groups)}; wait }}"


def without_order(value):
    """Items that tie may change places, and errors are rounded as they are added up."""
    if isinstance(value, dict):
        return {key: without_order(item) for key, item in value.items() if "error_ns" not in key}
    if isinstance(value, list):
        return sorted(map(without_order, value), key=json.dumps)
    return value


def keep_every_record(job):
    """Links the records into a folder that is not folded. The job's own must be locked."""
    kept = job.run.path / "kept"
    kept.mkdir(exist_ok=True)
    for path in job.records:
        if not (kept / path.name).exists():
            os.link(path, kept / path.name)
    return kept


def run_both_ways(run, script, *flags, rounds=3):
    """The same records give two profiles: folded, and merged at once as under --dir."""
    stage = f"{script}; print staged; pause; print folded; pause"
    script = f"print up; pause; repeat {rounds} {{ {stage} }}; exit 1"
    job = Job(run, script, *flags, env={"SIMCUDA_DEVICES": 2})
    with open(job.folder / ".folding") as lock:
        for number in range(1, rounds + 1):
            fcntl.flock(lock, fcntl.LOCK_SH)
            job.process.resume()
            job.process.wait_for("staged", number)
            kept = keep_every_record(job)
            fcntl.flock(lock, fcntl.LOCK_UN)
            job.await_folding()
            job.process.resume()
            job.process.wait_for("folded", number)
    # The end of one of the last workers may yet be noted.
    live_reference = None
    while (latest := run.report(kept)) != live_reference:
        live_reference, live = latest, run.report(job.folder)
    return job.finish(1), run.report(kept), live, live_reference


@pytest.mark.parametrize(
    "seed, flags",
    [
        pytest.param(1, [], marks=pytest.mark.bulk),
        pytest.param(2, ["--trace"], marks=pytest.mark.bulk),
        (3, ["--sample-hz", "1000"]),
    ],
)
def test_folding_changes_nothing_in_the_profile(run, seed, flags):
    # A killed worker is sampled for a moment longer, in the kept record alone.
    signals = () if "--sample-hz" in flags else (15, 9, 11, 13)
    script = random_job(seed, 40, with_locks=True, signals=signals)
    result, reference, live, live_reference = run_both_ways(run, script, *flags, rounds=2)
    assert reference["sharing"]["timeline"] and bool(reference["traces"]) == ("--trace" in flags)
    for got, expected in (result.profile, reference), (live, live_reference):
        for key in expected.keys() - {"wall_ns", "runs", "summary"}:
            assert without_order(got[key]) == without_order(expected[key]), key
        assert got["processes"] == expected["processes"]
        assert got["devices"] == expected["devices"]


def by_ending(profile):
    sums = Counter()
    for row in profile["processes"]:
        ending = row["end"], row["exit_code"], row["signal"], row["dismissed"], row["rank"]
        sums[ending, "processes"] += row["summed"] or 1
        for key in "launches", "syncs", "copies", "live_bytes", "wall_ns":
            sums[ending, key] += row[key]
        for key in "busy_ns", "idle_ns":
            sums[ending, key] += (row["activity"] or {}).get(key, 0)
    return sums


def by_pid(profile, value):
    """With the pid and start of each process in place of its id."""
    if isinstance(value, list):
        return [by_pid(profile, item) for item in value]
    if not isinstance(value, dict):
        return value
    rows = profile["processes"]
    return {
        key: [rows[item]["pid"], rows[item]["start_ns"]]
        if key in ("process", "waiter", "holder") and item is not None
        else by_pid(profile, item)
        for key, item in value.items()
    }


def take_history(profile):
    """Removes the histories, which summed workers share, and gives their sums."""
    histories = profile.pop("history")
    assert len({(each["process"], each["device_uuid"]) for each in histories}) == len(histories)
    steps = [step for each in histories for step in each["steps"]]
    keys = "launches", "syncs", "busy_ns", "locked_busy_ns", "held_ns", "waited_ns"
    return {key: sum(step[key] for step in steps) for key in keys}


def take_byte_time(profile):
    """Removes the memory spans, which summed workers share, and gives their bytes times time."""
    spans = profile["sharing"].pop("memory_spans")
    return sum(s["bytes"] * s["duration_ns"] for s in spans if s["kind"] in ("held", "blurred"))


@pytest.mark.native
def test_summing_rows_changes_no_other_figure(run):
    script = f"{random_job(4, 160, with_locks=False)}; {random_job(5, 40, with_locks=True)}"
    result, reference, live, live_reference = run_both_ways(run, script, rounds=2)
    assert result.profile["processes"] == reference["processes"]
    assert len(live["processes"]) < count(live) == len(live_reference["processes"])
    for got, expected in (result.profile, reference), (live, live_reference):
        assert by_ending(got) == by_ending(expected)
        assert losses(got) == losses(expected)
        assert take_byte_time(got) == pytest.approx(take_byte_time(expected), rel=0.01)
        assert take_history(got) == take_history(expected)
        summed = {"processes", "devices", "summed_steps", "vram_readings", "memory_history"}
        for key in expected.keys() - summed - {"missed", "advice", "wall_ns", "runs", "summary"}:
            assert without_order(by_pid(got, got[key])) == without_order(
                by_pid(expected, expected[key])
            ), key
        assert [(d["uuid"], d["peak_bytes"]) for d in got["devices"]] == [
            (d["uuid"], d["peak_bytes"]) for d in expected["devices"]
        ]


@pytest.mark.native
def test_workers_that_share_a_lock_keep_the_folder_small_and_the_report_whole(run):
    script = "repeat 50 { fork 4 { lock gpu.lock; launch k; sleep 200us }; wait }"
    result, reference, live, live_reference = run_both_ways(run, script, rounds=2)
    assert without_order(result.profile["sharing"]) == without_order(reference["sharing"])
    assert result.profile["processes"] == reference["processes"]

    got, expected = live["sharing"], live_reference["sharing"]
    assert count(live) == 400 and len(live["processes"]) < 220 and not losses(live)
    assert (got["ops"], got["phases"]) == (expected["ops"], expected["phases"])
    (lock,), (whole,) = got["locks"], expected["locks"]
    # Only all the holds can show that a call of up to 5 ms was delayed on a free lock.
    delayed = lock["waits"] - whole["waits"]
    assert 0 <= delayed <= lock["wait_ns"] - whole["wait_ns"] <= delayed * 5_000_000
    assert delayed <= 40 and lock | {key: whole[key] for key in ("waits", "wait_ns")} == whole
    assert sum(wait["total_ns"] for wait in got["waits"]) == lock["wait_ns"] > 0
    assert missed(live, "holds and waits of folded workers") == got["lost_spans"] > 0


@pytest.mark.native
def test_every_view_counts_summed_workers(run):
    script = f"{workers(201)}; {workers(100, 'alloc 1M')}"
    job = Job(run, f"{script}; print up; pause").await_folding()
    assert "0 running, 301 ended" in run.gpuprof("top", "--once", job.folder).stdout
    assert sum(path.stat().st_size for path in job.folder.iterdir()) < 2 << 20
    text = run.gpuprof("report", job.folder, env={"COLUMNS": 120}).stdout
    assert "301 processes" in text and "× workload" in text
    run.gpuprof("report", "--format", "json", "-o", "live.json", job.folder)
    result, profile = job.finish(), run.report("live.json")
    assert len(profile["processes"]) < 160 and len(result.profile["processes"]) == 301
    assert_matches_truth(profile, result.truth)
    assert count(profile) == 301
    assert profile["totals"]["peak_bytes"] == 1 << 20 and not losses(profile)
    metrics = run.gpuprof("report", "--format", "prometheus", "live.json").stdout
    assert [line.split()[-1] for line in metrics.splitlines() if 'end="exit"' in line] == ["301"]
    for limit, status in (301, 0), (300, 1):
        for metric in "processes", "devices.users":
            (run.path / "budget").write_text(f"{metric} <= {limit}\n")
            run.gpuprof("check", "--budget", "budget", "live.json", status=status)


@pytest.mark.native
@pytest.mark.parametrize("first", [150, MAX_ROWS], ids=["rows", "sums"])
def test_a_job_that_succeeds_dismisses_folded_workers_but_no_crash(run, first):
    crash = workers(1, "launch k; kill 11")
    script = f"{workers(first, 'launch k; kill 15')}; {crash}; {workers(150, 'launch k; kill 15')}"
    result = run.job(workload(script), env=EXACT)
    profile = result.profile
    assert count(profile) == profile["totals"]["launches"] == first + 151
    assert ("× workload" in result.stderr.split("Unfinished")[1]) == (first == MAX_ROWS)
    assert any(row["summed"] for row in profile["processes"]) == (first == MAX_ROWS)
    assert [row["signal"] for row in profile["processes"] if not row["dismissed"]] == [11]
    assert [entry["count"] for entry in profile["missed"] if entry["incomplete"]] == [1]


@pytest.mark.bulk
def test_the_folder_is_whole_at_every_moment_and_after_gpuprof_is_killed(run):
    job = Job(run, f"{workers(20)}; print up; {workers(200)}; print done; pause; launch last")
    seen = []
    while not seen or "done" not in job.process.stdout:
        started = job.process.truth.select("launch")
        seen.append(run.report(job.folder))
        assert seen[-1]["totals"]["launches"] >= len(started) - 1
        assert count(seen[-1]) <= len(job.process.truth.select("launch")) + 1
    job.await_folding()
    job.process.kill()
    job.process.resume()
    wait_until(lambda: run.report(job.folder)["totals"]["launches"] == 221, "the last launch")
    assert count(run.report(*job.folder.glob("*.gpuprof"))) == 221


def test_a_record_that_was_folded_but_not_removed_counts_once(run):
    job = Job(run, f"print up; pause; {workers(20)}; print done; pause")
    with open(job.folder / ".folding") as lock:
        fcntl.flock(lock, fcntl.LOCK_SH)
        job.process.resume()
        job.process.wait_for("done")
        kept = keep_every_record(job)
    job.await_folding()
    (kept / FOLDED).write_bytes((job.folder / FOLDED).read_bytes())
    assert run.report(kept)["totals"]["launches"] == 20
    saved = job.finish().profile_path
    assert run.report(kept, saved)["totals"]["launches"] == 20

    (kept / FOLDED).write_text((kept / FOLDED).read_text().replace('"depth": ', '"depth": 9'))
    assert f"{FOLDED} is corrupt" in losses(run.report(kept))[0]["what"]


def test_a_living_process_keeps_its_record_through_an_exec(run):
    after = escape(f"{workers(40)}; print up; pause")
    job = Job(run, f"launch first; exec {workload('')[0]} {after}").await_folding()
    (first,) = [row for row in run.report(job.folder)["processes"] if row["end"] == "exec"]
    assert [path for path in job.records if f"-{first['pid']}-" in path.name]
    assert job.finish().profile["totals"]["launches"] == 41


def test_a_removed_record_is_still_missed_and_a_removed_fold_loses_nothing(run):
    job = Job(run, f"print up; pause; {workers(30)}; print done; pause")
    with open(job.folder / ".folding") as lock:
        fcntl.flock(lock, fcntl.LOCK_SH)
        job.process.resume()
        job.process.wait_for("done")
        victim = job.records[0]
        wait_until(lambda: was_seen_gone(victim), "a look")
        victim.unlink()
    job.await_folding()
    (job.folder / FOLDED).unlink()
    profile = job.finish().profile
    assert profile["totals"]["launches"] == 29
    assert [(entry["count"], "removed" in entry["what"]) for entry in profile["missed"]] == [
        (1, True)
    ]


def was_seen_gone(path):
    """RECORD_PROCESS_GONE, in the flags of the record's RECORD_PROCESS entry."""
    data, at = path.read_bytes(), 64
    while (entry := struct.unpack_from("<IH", data, at))[1] != 0x100:
        at += entry[0]
    return data[at + 60] & 1


@pytest.mark.parametrize("flags", [["--dir", "records"], ["--until-fail"]])
@pytest.mark.bulk
def test_a_folder_that_is_kept_is_never_folded(run, flags):
    script = f"{workers(80)}; exit 1"
    run.job(workload(script), *flags, env={"TMPDIR": run.path, **EXACT}, status=1)
    assert len(list(run.path.glob("**/*.gpuprof"))) == 80


@pytest.mark.native
def test_a_run_inside_the_job_finds_its_own_records(run):
    inner = [GPUPROF, "run", "--json", "inner.json", "--", *workload(f"{workers(30)}; sleep 400ms")]
    outer = run.job(inner, env=EXACT).profile
    assert json.loads((run.path / "inner.json").read_text())["totals"]["launches"] == 30
    assert outer["totals"]["launches"] == 30 and not losses(outer)


@pytest.mark.native
def test_workers_with_a_spool_of_their_own_are_folded(run):
    prefix = ["env", f"GPUPROF_SPOOL={run.path}/spool"]
    script = f"{workers(40, 'launch k; sleep 5ms')}; print up; pause"
    job = Job(run, script, prefix=prefix).await_folding()
    assert job.finish().profile["totals"]["launches"] == 40


@pytest.mark.native
def test_workers_in_another_pid_namespace_are_folded(run, isolated):
    prefix = isolated("--pid", "--fork", "--mount-proc")
    job = Job(run, f"{workers(40)}; print up; pause", prefix=prefix).await_folding()
    assert job.finish().profile["totals"]["launches"] == 40


@pytest.mark.native
def test_a_stall_after_folding_is_seen_and_reported_in_full(run):
    script = f"{workers(40)}; launch last; hang"
    result = run.job(workload(script), "--stall", "1s", env=EXACT, status=124)
    assert result.profile["stopped"] == "stall"
    # On a very busy machine it may stall sooner.
    names = [kernel["name"] for kernel in result.profile["kernels"]]
    assert result.profile["totals"]["launches"] == 41 or "last" not in names


@pytest.mark.bulk
def test_workers_stay_as_records_while_the_fold_cannot_be_saved(run):
    job = Job(run, f"print up; pause; {workers(40)}; print done; pause; {workers(100)}; pause")
    (job.folder / FOLDED).mkdir()
    job.process.resume()
    job.process.wait_for("done")
    assert len(job.records) == 40
    (job.folder / FOLDED).rmdir()
    job.process.resume()
    wait_until((job.folder / FOLDED).exists, "folding")
    assert job.finish().profile["totals"]["launches"] == 140


ZOMBIES = """
import ctypes, os, signal, sys
cuda = ctypes.CDLL("libcuda.so.1")
def work():
    context = ctypes.c_void_p()
    cuda.cuInit(0)
    cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
    cuda.cuCtxSetCurrent(context)
    cuda.cuCtxSynchronize()
for number in range(40):
    if os.fork() == 0:
        work()
        os.kill(os.getpid(), signal.SIGUSR1) if number % 2 else os._exit(0)
print("up", flush=True)
sys.stdin.readline()
for _ in range(40):
    os.wait()
"""


@pytest.mark.native
def test_workers_that_nobody_has_waited_for_are_folded_with_their_signal(run):
    # The workload is only an argument here.
    job = Job(run, "", prefix=[sys.executable, "-c", ZOMBIES]).await_folding()
    rows = job.finish().profile["processes"]
    assert Counter(row["signal"] for row in rows) == {None: 20, signal.SIGUSR1: 20}
