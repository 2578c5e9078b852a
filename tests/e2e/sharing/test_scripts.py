"""Phases that span processes: nvidia-smi, sleep, flock(1) and exec."""

import signal
import time

import pytest

from harness import missed, wait_until, workload

from .phases import MS, counts, holding, main_wait, phase, python, sections, wait_for_waiters

pytestmark = pytest.mark.native

SHELLS = ["dash", "bash"]
SMI = "nvidia-smi --query-gpu=memory.free --format=csv,noheader,nounits"
POLLED_THRICE = {"vram_qry": 3, "wait_poll": 2, "ops": 1}


def holds(profile):
    return profile["sharing"]["locks"][0]["holds"]


@pytest.mark.parametrize("shell", SHELLS)
@pytest.mark.parametrize("query", [SMI, f"free=$({SMI})", f"free=$({SMI} | head -1)"])
def test_a_script_polls_nvidia_smi(run, shell, query):
    script = f"sleep 0; for i in 1 2 3; do {query}; [ $i = 3 ] || sleep 0.02; done; true"
    profile = run.job([shell, "-c", script], "--dir", "records").profile
    assert counts(profile) == POLLED_THRICE
    assert phase(profile, "wait_poll")["total_ns"] >= 40 * MS
    assert [process["command"][0] for process in profile["processes"]] == [shell]
    assert list(run.path.glob("records/.notes*")) == []


@pytest.mark.parametrize(
    "call",
    [
        "subprocess.run(SMI.split(), capture_output=True, timeout=60)",
        "subprocess.check_output(SMI + ' | cat', shell=True)",
        "os.system(SMI)",
        "os.popen(SMI).read()",
    ],
)
def test_python_polls_nvidia_smi(run, call):
    code = f"import subprocess\nSMI = {SMI!r}\nfor i in range(3):\n time.sleep(0.1); {call}"
    assert counts(run.job(python(code)).profile) == POLLED_THRICE


@pytest.mark.parametrize(
    "reap", ["pass", "output.close()", "os.system('true')"], ids=["none", "the query", "another"]
)
def test_a_sleep_after_a_querys_answer_counts_whichever_child_is_reaped(run, reap):
    code = f"""
        import subprocess
        other = subprocess.Popen(["cat"], stdin=subprocess.PIPE)
        for i in range(3):
            output = os.popen({SMI!r})
            output.read()
            {reap}
            other.poll(), time.sleep(0.1)
        other.communicate(), os.execlp("true", "true")"""
    assert counts(run.job(python(code)).profile) == POLLED_THRICE


def test_a_nap_until_the_first_query_is_reaped_is_no_poll(run):
    code = f"""
        import subprocess
        other = subprocess.Popen(["cat"], stdin=subprocess.PIPE)
        for i in range(2):
            query = subprocess.Popen({SMI!r}.split(), stdout=subprocess.PIPE)
            query.stdout.read(), other.poll(), time.sleep(0), query.wait()
        other.communicate(), os.execlp("true", "true")"""
    profile = run.job(python(code)).profile
    # On a busy machine even that nap can be a long one.
    if phase(profile, "wait_poll")["count"]:
        assert counts(profile) == {"vram_qry": 2, "wait_poll": 1, "ops": 1}
        assert phase(profile, "wait_poll")["total_ns"] >= 25 * MS
    else:
        assert counts(profile) == {"vram_qry": 2, "ops": 2}


def test_a_program_sleeps_through_a_shell(run):
    code = f"for i in range(3): os.system('sleep 0.01'); os.system({SMI!r})"
    assert counts(run.job(python(code)).profile) == POLLED_THRICE


@pytest.mark.parametrize(("work", "expected"), [(0, POLLED_THRICE), (1, {"vram_qry": 3, "ops": 3})])
def test_gpu_work_after_the_last_query_is_not_work_between_queries(run, work, expected):
    code = f"""
        import ctypes
        cuda, context = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
        cuda.cuInit(0), cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
        cuda.cuCtxSetCurrent(context)
        for i in range(3):
            time.sleep(0.1)
            if {work}:
                assert cuda.cuCtxSynchronize() == 0
            os.popen({SMI!r}).read()
        assert cuda.cuCtxSynchronize() == 0"""
    assert counts(run.job(python(code)).profile) == expected


@pytest.mark.parametrize("shell", SHELLS)
@pytest.mark.parametrize(
    "look",
    [f"flock gpu.lock {SMI}", f"( flock 9; {SMI} ) 9>gpu.lock", f"x=$(flock gpu.lock {SMI})"],
)
def test_a_script_polls_under_a_lock(run, shell, look):
    script = f"for i in 1 2 3; do {look}; sleep 0.01; done"
    assert counts(run.job([shell, "-c", script]).profile) == sections(3, **POLLED_THRICE)


def test_nvidia_smi_alone(run):
    assert counts(run.job(SMI.split()).profile) == {"vram_qry": 1, "ops": 1}
    assert run.preloaded(SMI.split(), json=False).stderr == ""


def test_a_long_loop_leaves_one_record(run):
    (run.path / "nvidia-smi").symlink_to("/bin/true")
    script = "i=0; while [ $i != 300 ]; do ./nvidia-smi; sleep 0; i=$((i + 1)); done"
    script += "; exec true"
    profile = run.job(["dash", "-c", script], "--dir", "records").profile
    assert counts(profile) == {"vram_qry": 300, "wait_poll": 299, "ops": 1}
    assert len(list(run.path.glob("records/*.gpuprof"))) == 1


def test_a_script_that_only_sleeps_leaves_nothing(run):
    run.preloaded(["sh", "-c", "sleep 0; sleep 0; true"], env={"GPUPROF_DIR": "records"})
    assert list(run.path.glob("records/*")) == []


def test_flock_with_a_command(run):
    with holding(run.path / "gpu.lock"):
        subject = run.preloaded(["flock", "gpu.lock", "sleep", "0.05"], background=True)
        wait_for_waiters(run.path / "gpu.lock")
        time.sleep(0.05)
    profile = subject.finish().profile
    assert counts(profile) == sections(1)
    assert phase(profile, "lock_acq")["total_ns"] >= 50 * MS
    assert holds(profile)["total_ns"] >= 50 * MS


@pytest.mark.parametrize("shell", SHELLS)
@pytest.mark.parametrize(
    "script",
    [
        "exec 9>gpu.lock; flock 9; sleep 0.05; true",
        "exec 9>gpu.lock; flock 9; sleep 0.05; flock -u 9; true",
        "exec 9>gpu.lock; flock -n 9; sleep 0.05; exec 9>&-",
        "( flock 9; sleep 0.05; true ) 9>gpu.lock; true",
        "{ flock 9; sleep 0.05; } 9>gpu.lock",
        "exec 9>gpu.lock; flock 9; exec sleep 0.05",
    ],
)
def test_flock_on_a_descriptor(run, shell, script):
    profile = run.job([shell, "-c", script]).profile
    assert counts(profile) == sections(1)
    assert holds(profile)["count"] == 1
    assert holds(profile)["total_ns"] >= 50 * MS
    assert counts(*run.preloaded([shell, "-c", script]).profiles) == sections(1)


@pytest.mark.parametrize("shell", SHELLS)
def test_a_script_keeps_a_ledger(run, shell):
    script = f"""
        echo 0 >gpu.txt; exec 9>gpu.lock
        for i in 1 2 3; do
            flock 9; read used <gpu.txt; {SMI}
            [ $i = 3 ] && echo 1 >gpu.txt
            flock -u 9; sleep 0.01
        done"""
    expected = sections(3, ledger_rd=3, vram_qry=3, ledger_wr=1, wait_poll=2, ops=1)
    assert counts(run.job([shell, "-c", script]).profile) == expected


@pytest.mark.parametrize("shell", SHELLS)
@pytest.mark.parametrize(
    "attempt", ["flock -n gpu$slot.lock true", "( flock -n 9 || exit 1; true ) 9>gpu$slot.lock"]
)
def test_a_script_scans_slots(run, shell, attempt):
    script = f"""
        for slots in '0 1' '0 1' '0 1 2'; do
            for slot in $slots; do {attempt} && exit 0; done
            sleep 0.01
        done"""
    with holding(run.path / "gpu0.lock"), holding(run.path / "gpu1.lock"):
        profile = run.job([shell, "-c", script]).profile
    assert counts(profile) == sections(1, lock_acq=7, wait_poll=2)


def test_a_script_whose_flock_has_won_waits_no_more(run):
    script = "until flock -n gpu.lock sh -c 'echo won; read line'; do echo busy; sleep 0.01; done"
    with holding(run.path / "gpu.lock"):
        job = run.job(["sh", "-c", script], "--dir", "records", background=True)
        job.wait_for("busy", 2)
        wait_until(lambda: run.report("records")["sharing"]["unfinished"])
    job.wait_for("won")
    found = counts(run.report("records"))
    assert (found["ops"], found.get("unfinished_ops")) == (1, None)
    busy = job.stdout.count("busy")
    assert counts(job.finish(input="\n").profile) == sections(1, lock_acq=busy + 1, wait_poll=busy)


def test_flock_that_times_out(run):
    with holding(run.path / "gpu.lock"):
        profile = run.preloaded(["flock", "-w", "0.02", "gpu.lock", "true"], status=1).profile
    assert counts(profile) == {"lock_acq": 1, "ops": 1, "unfinished_ops": 1}


@pytest.mark.parametrize("shell", SHELLS)
@pytest.mark.parametrize(
    "attempt", ["flock -w 0.05 gpu.lock true", "flock -w 0.05 9", "(flock -w 0.05 8) 8>gpu.lock"]
)
def test_a_script_tries_again_after_a_time_out(run, shell, attempt):
    script = f"exec 9>gpu.lock; until {attempt}; do echo busy; sleep 0.01; done; true"
    with holding(run.path / "gpu.lock"):
        job = run.job([shell, "-c", script], background=True).wait_for("busy", 2)
    result = job.finish()
    busy = result.stdout.count("busy")
    assert counts(result.profile) == sections(1, lock_acq=busy + 1, wait_poll=busy)
    assert phase(result.profile, "lock_acq")["total_ns"] >= busy * 40 * MS


@pytest.mark.parametrize("shell", SHELLS)
@pytest.mark.parametrize("tries", [1, 3])
def test_a_script_gives_up_after_its_time_outs(run, shell, tries):
    script = f"for i in {'x ' * tries}; do sleep 0.01; flock -w 0.05 gpu.lock true; done; true"
    with holding(run.path / "gpu.lock"):
        profile = run.job([shell, "-c", script]).profile
    polls = {"wait_poll": tries - 1} if tries > 1 else {}
    assert counts(profile) == {"lock_acq": tries, "ops": 1, "unfinished_ops": 1} | polls
    assert profile["sharing"]["unfinished"][0]["tries"] == tries


def test_a_lock_kept_through_exec_is_the_new_programs(run):
    holder = ["flock", "-F", "gpu.lock", *workload("print held; pause")]
    env = {"GPUPROF_DIR": "records"}
    holder = run.preloaded(holder, env=env, background=True).wait_for("held")
    waiter = run.preloaded(workload("lock gpu.lock; unlock"), env=env, background=True)
    wait_for_waiters(run.path / "gpu.lock")
    time.sleep(0.2)
    holder.kill().finish(status=-signal.SIGKILL)
    waiter.finish()
    profile = run.report("records")
    assert counts(profile) == sections(2)
    assert list(run.path.glob("records/.notes*")) == []
    assert main_wait(profile)["holder"]["command"][0].endswith("/workload")


def test_with_no_folder_a_hold_beyond_exec_is_missed(run):
    profile = run.preloaded(["flock", "-F", "gpu.lock", "true"]).profile
    assert counts(profile) == sections(1)
    assert (holds(profile)["count"], missed(profile, "outlasted an exec")) == (0, 1)


@pytest.mark.parametrize("is_kept", [True, False])
def test_failed_execs_release_nothing(run, is_kept):
    code = f"""
        fd = os.open("gpu.lock", os.O_RDWR | os.O_CREAT)
        os.set_inheritable(fd, {is_kept})
        fcntl.lockf(fd, fcntl.LOCK_EX)
        os.environ["PATH"] = "/no:/such:/folder:/bin"
        os.execlp("true", "true")"""
    profile = run.job(python(code)).profile
    assert (counts(profile), holds(profile)["count"]) == (sections(1), 1)
