"""In a folder with no run id, a process that only looks at the GPU leaves no file."""

import os
import shlex
import signal

import pytest

from harness import assert_matches_truth, program, wait_until, workload

from .phases import counts, python

SMI = "nvidia-smi --query-gpu=memory.free --format=csv,noheader,nounits"
FULL = {"SIMCUDA_OTHER_BYTES": "12G"}
POLL = "repeat 3 { meminfo; sleep 1ms }"
JOB = shlex.join(map(str, workload("launch step 5; sync")))


@pytest.fixture
def folder(run):
    (run.path / "records").mkdir()
    return run.path / "records"


def start(run, command, env=None):
    env = {"GPUPROF_DIR": run.path / "records", **(env or {})}
    return run.preloaded(command, json=False, env=env, background=True)


def test_a_look_leaves_nothing_and_the_work_after_it_loses_nothing(run, folder):
    process = start(run, workload("meminfo; meminfo; print looked; pause; launch step 5; sync"))
    process.wait_for("looked")
    assert os.listdir(folder) == []
    result = process.finish(input="\n")
    profile = run.report(folder)
    assert_matches_truth(profile, result.truth)
    assert counts(profile)["vram_qry"] == 2


@pytest.mark.no_tsan
def test_threads_that_look_lose_nothing_as_the_record_moves(run, folder):
    script = "threads 4 { repeat 300 { meminfo; one-in 200 { launch step } } }; launch step; sync"
    result = start(run, workload(script)).finish()
    profile = run.report(folder)
    assert_matches_truth(profile, result.truth)
    assert counts(profile)["vram_qry"] == 1200


@pytest.mark.bulk
@pytest.mark.parametrize("ending", ["exit 1", "_exit 0", "kill 1", "kill 2", "kill 9", "kill 15"])
@pytest.mark.parametrize(("looks", "env"), [("meminfo; sleep 1ms", FULL), (POLL, {})])
def test_however_it_ends(run, folder, looks, env, ending):
    result = start(run, workload(f"{looks}; {ending}"), env).finish(status=None)
    assert result.truth.select("vram_query")
    assert (result.stderr, os.listdir(folder)) == ("", [])


@pytest.mark.native
@pytest.mark.parametrize(
    "script",
    [
        "exec nvidia-smi",
        f"free=$({SMI} | head -1); {SMI} | cat; exec true",
        f"for i in 1 2; do free=$({SMI}); sleep 0.2; done",
        f"for i in 1 2 3; do {SMI} >>log; sleep 0; done; nvidia-smi; exit 1",
        "bash -c 'nvidia-smi; kill -9 $$'; true",
        "git init -q; git -c user.name=a -c user.email=a@b commit -qm a --allow-empty; git tag gpu",
        "$STATIC; cp /bin/sh su; chmod u+s su; ./su -c true",
    ],
)
def test_a_script_that_only_looks(run, folder, script):
    env = FULL | {"STATIC": program("process/static-plain")}
    result = start(run, ["sh", "-c", script], env).finish(status=None)
    assert (result.stderr.replace("Killed\n", ""), os.listdir(folder)) == ("", [])


@pytest.mark.native
def test_killed_scripts_do_not_add_up(run, folder):
    living = start(run, ["sh", "-c", "nvidia-smi; echo looked; read line"]).wait_for("looked")
    for _ in range(3):
        start(run, ["sh", "-c", "nvidia-smi; kill -9 $$"]).finish(status=-signal.SIGKILL)
    assert len(os.listdir(folder)) == 2
    assert list(folder.glob(f".notes-*-{living.pid}"))
    start(run, ["sh", "-c", "nvidia-smi; true"]).finish()
    living.finish(input="\n")
    assert os.listdir(folder) == []


@pytest.mark.native
def test_the_notes_of_a_parent_that_never_reads_them_stop_growing(run, folder):
    (run.path / "nvidia-smi").symlink_to("/bin/true")
    code = """
import os, signal
signal.signal(signal.SIGCHLD, signal.SIG_IGN)
def look():
    pid = os.posix_spawn("./nvidia-smi", ["nvidia-smi"], os.environ)
    while os.path.exists(f"/proc/{pid}"):
        os.sched_yield()
for times in 130, 5:
    for _ in range(times):
        look()
    print(*(entry.stat().st_size for entry in os.scandir("records")))
"""
    before, after = map(int, start(run, python(code)).finish().stdout.split())
    assert 0 < before == after


@pytest.mark.bulk
@pytest.mark.parametrize("spool", [None, "spool"])
def test_a_poller_has_a_file_while_it_may_be_waiting(run, folder, spool):
    def occupy():
        return run.bare(workload("alloc 12G; print held; pause"), background=True).wait_for("held")

    holder = occupy()
    stop = "print polled; pause"
    script = f"{POLL}; {stop}; {POLL}; {stop}; launch step; sync"
    poller = start(run, workload(script), {"GPUPROF_SPOOL": spool}).wait_for("polled")
    assert len(list(folder.glob("*.gpuprof"))) == 1
    holder.finish(input="\n")
    poller.resume()
    poller.wait_for("polled", 2)
    assert list(run.path.glob("*/*.gpuprof")) == []
    poller.finish(input="\n")
    assert counts(run.report(folder))["vram_qry"] == 6


@pytest.mark.native
@pytest.mark.parametrize(
    "poller",
    [
        workload("repeat 1000000 { meminfo; sleep 10ms }"),
        ["sh", "-c", f"while free=$({SMI}); do sleep 0.01; done"],
    ],
    ids=["program", "script"],
)
def test_a_poller_is_seen_waiting_alive_and_killed(run, folder, poller):
    process = start(run, poller, FULL)
    wait_until(lambda: list(folder.glob("*.gpuprof")))
    wait_until(lambda: any(op["waiting"] for op in run.report(folder)["sharing"]["unfinished"]))
    os.killpg(process.pid, signal.SIGKILL)
    process.finish(status=-signal.SIGKILL)
    assert [op["waiting_for"] for op in run.report(folder)["sharing"]["unfinished"]] == ["vram"]


@pytest.mark.native
@pytest.mark.parametrize("then", [f"{JOB}; true", f"exec {JOB}", "exit 1"])
@pytest.mark.parametrize("query", [SMI, shlex.join(map(str, workload("meminfo")))])
def test_a_scripts_wait_is_kept(run, folder, query, then):
    script = f"for i in 1 2 3; do free=$({query}); [ $i = 3 ] || sleep 0.02; done; {then}"
    start(run, ["sh", "-c", script], FULL).finish(status=None)
    found = counts(run.report(folder))
    assert (found["vram_qry"], found["wait_poll"], found["ops"]) == (3, 2, 1)


@pytest.mark.native
def test_a_look_before_a_job_is_a_part_of_it_even_in_a_new_folder(run):
    start(run, ["sh", "-c", f"nvidia-smi; {JOB}; true"]).finish()
    profile = run.report("records")
    assert (counts(profile), profile["totals"]["launches"]) == ({"vram_qry": 1, "ops": 1}, 5)


@pytest.mark.native
@pytest.mark.skipif(os.geteuid() != 0, reason="only root can change root")
@pytest.mark.parametrize("looks", [True, False])
def test_a_change_of_root_after_a_look_keeps_the_work_that_follows(run, folder, looks):
    code = f"""
import ctypes, os
cuda, handle = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
if {looks}:
    cuda.cuInit(0)
    cuda.cuDevicePrimaryCtxRetain(ctypes.byref(handle), 0)
    cuda.cuCtxSetCurrent(handle)
os.chroot(".")
if {looks}:
    cuda.cuMemAlloc_v2(ctypes.byref(handle), ctypes.c_size_t(1024))
"""
    assert start(run, python(code)).finish().stderr == ""
    assert len(os.listdir(folder)) == looks
    assert not looks or run.report(folder)["totals"]["allocs"] == 1


@pytest.mark.bulk
def test_a_named_run_counts_every_look(run, folder):
    start(run, workload("meminfo"), {"GPUPROF_RUN_ID": "monday"}).finish()
    assert counts(run.report(folder))["vram_qry"] == 1
