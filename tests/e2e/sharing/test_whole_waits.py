"""A wait is one, from its first try to its last sleep, however its tries are made."""

import pytest

from harness import wait_until, workload

from .phases import counts, holding, phase, python

pytestmark = pytest.mark.native

SHELL_TRIES = {
    "timed": "flock -w 0.02 gpu0.lock true",
    "timed, on a descriptor": "flock -w 0.02 8",
    "two in turn": "flock -n gpu1.lock flock -n gpu0.lock true",
    "two, the busy one first": "flock -n gpu0.lock flock -n gpu1.lock true",
    "two descriptors": "flock -n 9 && { flock -n 8 || { flock -u 9; false; }; }",
    "two in a subshell": "( flock -n 7 && flock -n 6 ) 6>gpu0.lock 7>gpu1.lock",
}
PYTHON_TRIES = {
    "alarm": "signal.setitimer(0, 0.02); take(0, 0); signal.setitimer(0, 0)",
    "filelock": "filelock.FileLock('gpu0.lock').acquire(timeout=0.02, poll_interval=0.01)",
    "two": "held = [take(1), take(0)]",
    "two, both tried": "held = [attempt(0), attempt(1)]; held[0].name",
}


def assert_one_wait(profile):
    sharing = profile["sharing"]
    waits = {lock["lock"]: lock["waits"] for lock in sharing["locks"] if lock["waits"]}
    assert waits == {"gpu0.lock": 1}
    assert sharing["unfinished"] == []
    (lock,) = (lock for lock in sharing["locks"] if lock["waits"])
    assert lock["wait_ns"] == sum(wait["total_ns"] for wait in sharing["waits"])
    assert lock["wait_ns"] >= phase(profile, "wait_poll")["total_ns"] > 0


@pytest.mark.parametrize("kind", SHELL_TRIES)
def test_a_script(run, kind):
    script = "exec 8>gpu0.lock 9>gpu1.lock; " * ("descriptor" in kind)
    script += f"until {SHELL_TRIES[kind]}; do echo busy; sleep 0.02; done"
    with holding(run.path / "gpu0.lock"):
        job = run.job(["sh", "-c", script], background=True).wait_for("busy", 3)
    result = job.finish()
    assert_one_wait(result.profile)
    assert counts(result.profile)["wait_poll"] == result.stdout.count("busy")
    assert counts(result.profile)["ops"] == 1 + kind.startswith("two")


@pytest.mark.parametrize("kind", PYTHON_TRIES)
def test_a_thread(run, kind):
    code = f"""
        import filelock, signal
        signal.signal(signal.SIGALRM, lambda *_: 1 / 0)
        def take(gpu, how=fcntl.LOCK_NB):
            file = open(f"gpu{{gpu}}.lock", "w")
            fcntl.flock(file, fcntl.LOCK_EX | how)
            return file
        def attempt(gpu):
            try:
                return take(gpu)
            except OSError:
                return None
        while True:
            try:
                {PYTHON_TRIES[kind]}
                break
            except Exception:
                held = print("busy", flush=True)
            time.sleep(0.02)"""
    with holding(run.path / "gpu0.lock"):
        job = run.preloaded(python(code), background=True).wait_for("busy", 3)
    assert_one_wait(job.finish().profile)


@pytest.mark.parametrize(
    ("attempt", "waiting_for"),
    [
        ("flock -n gpu0.lock true", "lock"),
        ("( flock 9; read used <gpu1.txt ) 9>gpu1.lock", "room"),
        ("used=$(nvidia-smi)", "vram"),
    ],
)
def test_a_script_gives_up_after_a_sleep(run, attempt, waiting_for):
    (run.path / "gpu1.txt").write_text("1\n")
    script = f"for try in 1 2 3; do {attempt}; sleep 0.05; done; sleep 0.01; exit 1"
    with holding(run.path / "gpu0.lock"):
        profile = run.job(["sh", "-c", script], status=1).profile
    (op,) = profile["sharing"]["unfinished"]
    assert (op["waiting_for"], op["tries"], op["waiting"]) == (waiting_for, 3, False)
    assert (counts(profile)["wait_poll"], counts(profile)["ops"]) == (3, 1)
    polled_ns = phase(profile, "wait_poll")["total_ns"]
    assert op["total_ns"] >= sum(w["total_ns"] for w in profile["sharing"]["waits"]) >= polled_ns


def test_a_script_that_is_blocked_in_its_flock_has_one_op_and_one_wait(run):
    script = "flock -n gpu0.lock true; sleep 0.02; flock gpu0.lock true"
    with holding(run.path / "gpu0.lock"):
        job = run.job(["sh", "-c", script + "; true"], "--dir", "records", background=True)
        wait_until(lambda: len(list(run.path.glob("records/*.gpuprof"))) == 2)
        wait_until(lambda: counts(run.report("records"))["lock_acq"] == 2)
        profile = run.report("records")
    assert counts(profile) == {"lock_acq": 2, "wait_poll": 1, "ops": 1, "unfinished_ops": 1}
    assert profile["sharing"]["locks"][0]["waits"] == 1
    assert_one_wait(job.finish().profile)


def test_a_wait_for_room_ends_at_the_reservation(run):
    (run.path / "gpu.json").write_text("{}")
    look = "lock gpu.lock; read gpu.json"
    script = (
        f"repeat 2 {{ {look}; unlock; sleep 10ms }}; {look}; write gpu.json; unlock; sleep 10ms"
    )
    profile = run.preloaded(workload(script)).profile
    assert (counts(profile)["wait_poll"], counts(profile)["ops"]) == (2, 1)
    room_ns = sum(w["total_ns"] for w in profile["sharing"]["waits"] if w["resource"] == "room")
    assert room_ns >= phase(profile, "wait_poll")["total_ns"]
