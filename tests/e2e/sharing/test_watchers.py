"""Repeated VRAM queries are a wait only on evidence: pollers show, and watchers do not."""

import shlex
import signal

import pytest

from harness import missed, wait_until, workload

from .phases import counts, phase, python

SMI = "nvidia-smi --query-gpu=memory.free --format=csv,noheader,nounits"
FULL = {"SIMCUDA_OTHER_BYTES": "12G"}
POLL = "meminfo; sleep 20ms; meminfo; sleep 20ms; meminfo"
NVML = """
import ctypes, subprocess, threading
nvml, device = ctypes.CDLL("libnvidia-ml.so.1"), ctypes.c_void_p()
nvml.nvmlInit_v2(), nvml.nvmlDeviceGetHandleByIndex_v2(0, ctypes.byref(device))
def query():
    assert nvml.nvmlDeviceGetMemoryInfo(device, (ctypes.c_ulonglong * 3)()) == 0
def poll():
    query(), time.sleep(0.02), query(), time.sleep(0.02), query()
def watch(rounds):
    while True:
        query(), time.sleep(0.005), rounds.release()
def take():
    cuda, context = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
    cuda.cuInit(0), cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
    cuda.cuCtxSetCurrent(context)
    assert cuda.cuMemAlloc_v2(ctypes.byref(ctypes.c_void_p()), ctypes.c_size_t(1 << 30)) == 0
"""


def shell(script):
    return shlex.join(map(str, workload(script)))


JOB = shell("alloc 1G; launch k; sync")


def assert_waited(profile, polls, unfinished=0):
    sharing = profile["sharing"]
    assert (phase(profile, "wait_poll")["count"], sharing["unfinished_ops"]) == (polls, unfinished)
    assert {wait["resource"] for wait in sharing["waits"]} == {"vram"}
    waited_ns = sum(wait["total_ns"] for wait in sharing["waits"])
    assert waited_ns >= phase(profile, "wait_poll")["total_ns"] > 0


def assert_watched(profile, doubts=0):
    sharing = profile["sharing"]
    assert phase(profile, "vram_qry")["count"] > 2
    assert phase(profile, "wait_poll")["count"] == sharing["unfinished_ops"] == 0
    assert sharing["waits"] == sharing["unfinished"] == sharing["timeline"] == []
    assert missed(profile, "only watching") == doubts


@pytest.mark.parametrize(
    "script",
    [
        f"{POLL}; launch k",
        f"{POLL}; sleep 20ms; alloc 1G",
        f"alloc 2M; launch k; sync; {POLL}; alloc 1G",
        f"alloc 1G; launch k; sync; {POLL}; alloc 2G; launch k; meminfo",
        pytest.param(f"threads 1 {{ {POLL} }}; alloc 1G", marks=pytest.mark.no_tsan),
    ],
)
def test_a_poller_that_takes_the_gpu(run, script):
    assert_waited(run.preloaded(workload(script), env=FULL).profile, 2)


def test_a_poller_that_fails_has_waited_through_its_last_sleep(run):
    script = "repeat 2 { meminfo; sleep 100ms }; meminfo; sleep 20ms; exit 1"
    profile = run.preloaded(workload(script), env=FULL, status=1).profile
    assert_waited(profile, 3, unfinished=1)
    assert counts(profile)["ops"] == 1


def test_a_poller_that_hangs_in_a_long_sleep(run):
    script = f"alloc 2M; launch k; sync; {POLL}; print polled; sleep 100s"
    job = run.job(workload(script), "--dir", "records", env=FULL, background=True)
    job.wait_for("polled")
    wait_until(lambda: phase(run.report("records"), "wait_poll")["count"] == 3)
    profile = job.kill(signal.SIGTERM).finish(status=None).profile
    assert_waited(profile, 3, unfinished=1)
    assert profile["sharing"]["unfinished"][0]["waiting"]
    assert profile["runs"][0]["tenant_wait_ns"] == 0


def test_a_server_that_is_killed_in_its_first_idle_time(run):
    script = f"alloc 1G; launch k; sync; {POLL}; kill 9"
    assert_watched(run.job(workload(script), env=FULL, status=None).profile, doubts=1)


@pytest.mark.parametrize("ending", ["exit 0", "exit 1", "kill 9"])
def test_an_idle_server_that_reads_a_gauge(run, ending):
    script = f"alloc 1G; repeat 2 {{ launch k; sync; {POLL}; alloc 2M }}; {POLL}; {ending}"
    assert_watched(run.job(workload(script), env=FULL, status=None).profile)


@pytest.mark.no_tsan
def test_a_logger_whose_process_fails_on_an_empty_gpu(run):
    assert_watched(run.job(workload(f"threads 1 {{ {POLL} }}; exit 1"), status=1).profile)


def test_what_cannot_be_known_is_said(run):
    assert_watched(run.preloaded(workload(f"{POLL}; sleep 20ms"), env=FULL).profile, doubts=1)


@pytest.mark.native
@pytest.mark.parametrize("ending", ["pass", "sys.exit(1)", "os.kill(os.getpid(), 9)"])
def test_a_logger_that_starts_before_the_model_loads(run, ending):
    code = f"""{NVML}
rounds = threading.Semaphore(0)
threading.Thread(target=watch, args=[rounds], daemon=True).start()
[rounds.acquire() for _ in range(4)], take(), [rounds.acquire() for _ in range(6)]
{ending}"""
    assert_watched(run.job(python(code), env=FULL, status=None).profile)


@pytest.mark.native
def test_a_side_process_that_is_killed_on_a_full_gpu(run):
    code = f"""{NVML}
import multiprocessing
rounds = multiprocessing.Semaphore(0)
side = multiprocessing.Process(target=watch, args=[rounds])
command = {shell("alloc 14G; launch k; print up; pause")!r}
job = subprocess.Popen(command, shell=True, stdin=-1, stdout=-1)
job.stdout.readline(), side.start(), [rounds.acquire() for _ in range(4)]
job.communicate(b"\\n"), side.kill(), side.join()"""
    assert_watched(run.job(python(code)).profile)


@pytest.mark.native
@pytest.mark.parametrize(
    "then",
    [
        f"subprocess.run({JOB!r}, shell=True); query()",
        f"os.execlp('sh', 'sh', '-c', {JOB!r})",
    ],
    ids=["child", "exec"],
)
def test_a_poller_that_starts_its_job(run, then):
    assert_waited(run.job(python(f"{NVML}\npoll(); {then}"), env=FULL).profile, 2)


@pytest.mark.native
@pytest.mark.parametrize("query", [SMI, shell("meminfo"), shell("meminfo; meminfo")])
def test_a_script_that_polls_before_each_job(run, query):
    poll = f"a=$({query}); sleep 0.02; a=$({query}); sleep 0.02; a=$({query})"
    script = f"for job in 1 2; do {poll}; timeout 60 {JOB}; sleep 0.02; done"
    profile = run.job(["sh", "-c", script], env=FULL).profile
    assert_waited(profile, 4)
    assert counts(profile)["vram_qry"] == 6 * max(1, query.count("meminfo"))
    assert counts(profile)["ops"] == 2


@pytest.mark.native
@pytest.mark.parametrize("query", [SMI, shell("meminfo")])
def test_a_script_that_looks_once_before_each_job(run, query):
    script = f"for job in 1 2 3; do {query}; {JOB}; sleep 0.01; done"
    assert_watched(run.job(["sh", "-c", script], env=FULL).profile)


@pytest.mark.native
def test_a_program_that_waits_for_the_next_command(run):
    assert_waited(run.job(["sh", "-c", f"{shell(POLL)} && {JOB}; true"], env=FULL).profile, 2)


@pytest.mark.native
def test_a_script_that_hangs_in_a_long_sleep(run):
    script = f"for pause in 0.01 0.01 100; do a=$({SMI}); sleep $pause; done"
    job = run.job(["sh", "-c", script], "--dir", "records", background=True)
    wait_until(lambda: list(run.path.glob("records/*.gpuprof")))
    wait_until(lambda: phase(run.report("records"), "wait_poll")["total_ns"] > 200_000_000)
    job.kill(signal.SIGTERM).finish(status=None)
    assert_waited(run.report("records"), 3, unfinished=1)


@pytest.mark.native
@pytest.mark.parametrize("query", [SMI, f"{SMI} | cat", f"{SMI} >>log", shell("meminfo")])
@pytest.mark.parametrize(
    "script",
    [
        "while true; do {query}; sleep 0.01; echo >>rounds; done & {job} <go; kill $!",
        "{job} <go & while [ ! -e done ]; do {query}; sleep 0.01; echo >>rounds; done; wait",
    ],
    ids=["monitor in the background", "job in the background"],
)
def test_a_script_that_watches_its_job(run, script, query):
    job = shell("pause; alloc 15G; launch k; print took; pause")
    script = "exec 3<&0; " + script.format(query=query, job=job).replace("<go", "<&3")
    rounds = run.path / "rounds"
    rounds.touch()
    job = run.job(["sh", "-c", script], "--dir", "records", background=True)
    wait_until(rounds.read_text)
    job.resume()
    job.wait_for("took")
    seen = len(rounds.read_text())
    wait_until(lambda: len(rounds.read_text()) > seen + 3)
    assert_watched(run.report("records"))
    (run.path / "done").touch()
    assert_watched(job.finish(input="\n").profile)


@pytest.mark.native
def test_a_harness_that_watches_one_job_after_another(run):
    code = f"""{NVML}
for _ in range(3):
    job = subprocess.Popen({shell("pause; alloc 1G; launch k; print up; pause")!r},
                           shell=True, stdin=-1, stdout=-1, bufsize=0)
    poll(), job.stdin.write(b"\\n"), job.stdout.readline(), poll(), job.communicate(b"\\n")"""
    assert_watched(run.job(python(code), env=FULL).profile)


@pytest.mark.native
@pytest.mark.parametrize("first", ["job.stdout.readline()", "pass"])
def test_a_harness_that_checks_on_its_jobs(run, first):
    code = f"""{NVML}
for _ in range(2):
    job = subprocess.Popen({shell("alloc 1G; launch k; print up; pause")!r},
                           shell=True, stdin=-1, stdout=-1, bufsize=0)
    {first}
    for _ in range(3):
        job.poll(), query(), time.sleep(0.03)
    job.communicate(b"\\n")"""
    assert_watched(run.job(python(code), env=FULL).profile)


@pytest.mark.native
@pytest.mark.parametrize("ending", ["exit 1", "kill $!; exit 1", "echo polled; sleep 100"])
def test_a_script_that_waits_in_vain_for_its_own_job(run, ending):
    holder = shell("alloc 15G; launch k; print up; hang")
    script = f"""mkfifo held; {holder} >held 2>&1 & read -r _ <held
        a=$({SMI}); sleep 0.02; a=$({SMI}); sleep 0.02; a=$({SMI}); {ending}"""
    job = run.job(["sh", "-c", script], "--linger", "1ms", "--dir", "records", background=True)
    hangs = "sleep" in ending
    if hangs:
        job.wait_for("polled")
        wait_until(lambda: phase(run.report("records"), "wait_poll")["count"] == 3)
    profile = run.report("records") if hangs else job.finish(status=1).profile
    assert_waited(profile, 2 + hangs, unfinished=1)
    (op,) = profile["sharing"]["unfinished"]
    assert (op["waiting"], profile["processes"][op["holder"]]["peak_bytes"]) == (hangs, 15 << 30)


@pytest.mark.native
def test_a_side_process_of_a_job_that_only_takes_memory(run):
    code = f"""{NVML}
import multiprocessing
rounds = multiprocessing.Semaphore(0)
side = multiprocessing.Process(target=watch, args=[rounds])
side.start(), [rounds.acquire() for _ in range(4)], take(), side.kill(), side.join()"""
    assert_watched(run.job(python(code), env=FULL).profile)


@pytest.mark.native
@pytest.mark.parametrize("then", ["take()", f"subprocess.run({JOB!r}, shell=True)"])
def test_a_logger_that_is_asleep_for_all_of_the_job(run, then):
    code = f"""{NVML}
stop = threading.Event()
logger = threading.Thread(target=lambda: (poll(), stop.wait(100)))
logger.start()
while not stop._cond._waiters:
    time.sleep(0.01)
time.sleep(0.1), {then}, stop.set(), logger.join()"""
    assert_watched(run.job(python(code), env=FULL).profile)


@pytest.mark.native
def test_a_worker_thread_that_starts_its_job(run):
    code = f"""{NVML}
def work():
    poll(), subprocess.run({JOB!r}, shell=True), time.sleep(0.02)
threading.Thread(target=work).start()"""
    assert_waited(run.job(python(code), env=FULL).profile, 2)


@pytest.mark.native
@pytest.mark.parametrize(
    "pause",
    [
        "threading.Event().wait(0.02)",
        "select.epoll().poll(0.02)",
        "select.select([os.pipe()[0]], [], [], 0.02)",
    ],
)
def test_a_call_that_times_out_is_a_sleep(run, pause):
    code = f"""{NVML}
import select
for _ in range(2):
    query(), select.select([], [os.pipe()[1]], [], 5), {pause}
query(), take()"""
    assert_waited(run.job(python(code), env=FULL).profile, 2)
    assert_watched(run.job(python(code)).profile)


@pytest.mark.native
def test_a_timed_try_that_fails_is_no_failed_process(run):
    run.bare(workload("lock gpu.lock; print held; pause"), background=True).wait_for("held")
    script = "for try in 1 2; do flock -w 0.02 gpu.lock true; done; flock gpu1.lock false; true"
    rows = run.job(["sh", "-c", script]).profile["processes"]
    assert sorted(row["dismissed"] for row in rows if row["exit_code"]) == [False, True, True]


@pytest.mark.native
@pytest.mark.parametrize("choice", ["-i 1", "--id={}"])
def test_a_script_waits_for_the_gpu_that_it_asks_about(run, choice):
    two = {"SIMCUDA_DEVICES": 2, "GPUPROF_DIR": "records"}
    uuid = run.bare(["nvidia-smi", "-i", "1", "--query-gpu=uuid", "--format=csv,noheader"], env=two)
    uuid = uuid.stdout.strip()
    for device in (0, 1):
        holder = workload(f"device {device}; alloc 12G; print held; pause")
        run.preloaded(holder, env=two, background=True).wait_for("held")
    script = f"for try in 1 2 3; do a=$({SMI} {choice.format(uuid)}); sleep 0.02; done; exit 1"
    run.preloaded(["sh", "-c", script], env=two, status=1)
    waits = run.report("records")["sharing"]["waits"]
    assert {wait["device_uuid"] for wait in waits} == {uuid}


@pytest.mark.native
def test_which_runs_of_nvidia_smi_ask_for_memory(run):
    (run.path / "nvidia-smi").symlink_to("/bin/true")
    asking = ["", "-i 0", "-q", "-q -d MEMORY,PIDS", "--query-gpu name,memory.used --format=csv"]
    asking += ["--query-compute-apps=pid,used_memory --format csv"]
    others = ["-L", "--list-gpus", "topo -m", "-l 1", "dmon", "-q -d POWER", "-pm 1", "-B"]
    others += [f"--query-gpu={field}" for field in ("name", "memory.total", "utilization.memory")]
    for arguments, expected in ((asking, len(asking)), (others, 0)):
        script = "".join(f"./nvidia-smi {each}; " for each in arguments) + JOB
        assert phase(run.job(["sh", "-c", script]).profile, "vram_qry")["count"] == expected
