"""A hold lasts as long as the kernel's lock: a waiter's win, by its own clock, is the truth."""

import time

import pytest

from harness import missed, wait_until

from .phases import MS, counts, python, sections

pytestmark = pytest.mark.native

STAGE = """
import ctypes, signal, struct
libc = ctypes.CDLL(None)
def note(what, pid=None):
    os.write(1, f"{what} {pid or os.getpid()} {time.monotonic_ns()}\\n".encode())
def until(name):
    while not os.path.exists(name):
        time.sleep(0.002)
def lock(fd, kind=fcntl.F_WRLCK):
    if FAMILY == "ofd":
        fcntl.fcntl(fd, fcntl.F_OFD_SETLKW, struct.pack("hhqqi4x", kind, 0, 0, 0, 0))
    else:
        operation = fcntl.LOCK_EX if kind == fcntl.F_WRLCK else fcntl.LOCK_UN
        getattr(fcntl, FAMILY)(fd, operation)
def child(*steps):
    pid = os.fork()
    if pid == 0:
        for step in steps:
            step()
        os._exit(0)
    return pid
def keep():
    until("asking")
    time.sleep(0.1)
    note("kept")
def linger():
    until("won")
def die():
    until("seen")
    os.kill(os.getpid(), signal.SIGKILL)
def move():
    os.dup2(fd, 77)
    os.close(fd)
    os.mkdir("moved")
def ask():
    os.mkdir("asking")
def leave():
    os.close(fd)
    ask()
SHELL = ["sh", "-c", "until [ -e asking ]; do sleep 0.01; done; sleep 0.1"]
def take():
    global fd
    fd = os.open("gpu.lock", os.O_RDWR | os.O_CREAT)
    note("asked")
    lock(fd)
    note("taken")
    exec(SCENE, globals())
child(take)
until("asking")
lock(os.open("gpu.lock", os.O_RDWR))
note("won")
os.mkdir("won")
os.wait()
"""


def stage(scene, family="flock"):
    return python(f"FAMILY, SCENE = {family!r}, {scene!r}\n{STAGE}")


class Played:
    def __init__(self, stdout, profile):
        lines = [line.split() for line in stdout.splitlines()]
        self.pid = {what: int(pid) for what, pid, _ in lines}
        self.ns = {what: int(ns) for what, _, ns in lines}
        self.profile = profile
        self.sharing = profile["sharing"]
        (self.lock,) = self.sharing["locks"]

    def pid_of(self, process):
        return None if process is None else self.profile["processes"][process]["pid"]

    def held_ns(self):
        """The first of the two holds."""
        (last,) = (
            span
            for span in self.sharing["timeline"]
            if span["kind"] == "hold" and self.pid_of(span["process"]) == self.pid["won"]
        )
        return self.lock["holds"]["total_ns"] - last["duration_ns"]

    def assert_held(self, least_ns):
        assert counts(self.profile) == sections(2)
        assert self.lock["holds"]["count"] == 2
        assert least_ns <= self.held_ns() <= self.ns["won"] - self.ns["asked"]
        assert not self.profile["missed"] and not self.lock["held_at_once"]

    def assert_kept(self, least_ns):
        self.assert_held(least_ns)
        assert self.pid_of(self.sharing["waits"][0]["holder"]) == self.pid["kept"]


def play(run, command, watched=True):
    if watched:
        result = run.job(command)
        return Played(result.stdout, result.profile)
    result = run.preloaded(command, json=False, env={"GPUPROF_DIR": "records"})
    return Played(result.stdout, run.report("records"))


FORKED = {
    "parent closes": "child(keep); leave(); os.wait()",
    "parent exits": "child(keep); ask()",
    "parent execs": "child(keep); ask(); os.execlp('true', 'true')",
    "daemon": "child(os.setsid, lambda: child(keep)); os.wait(); ask()",
    "child closes": "child(keep, lambda: os.close(fd), linger); leave(); os.wait()",
    "child closes all": "child(keep, lambda: libc.closefrom(3), linger); leave(); os.wait()",
    "child execs": "child(keep, lambda: os.execvp('sh', SHELL)); leave(); os.wait()",
    "child unlocks": "child(keep, lambda: lock(fd, fcntl.F_UNLCK), linger); leave(); os.wait()",
    "two children": "child(lambda: until('asking')); child(keep); leave(); os.wait(); os.wait()",
    "multiprocessing": "import multiprocessing as m\n"
    "w = m.get_context('fork').Process(target=keep); w.start(); leave(); w.join()",
}


@pytest.mark.parametrize(
    ("scene", "family", "watched"),
    [(scene, "flock", number % 2 == 0) for number, scene in enumerate(FORKED)]
    + [("daemon", "ofd", True), ("child unlocks", "ofd", False)],
)
def test_a_forked_child_keeps_the_lock(run, scene, family, watched):
    played = play(run, stage(FORKED[scene], family), watched)
    played.assert_kept(played.ns["kept"] - played.ns["taken"])


@pytest.mark.parametrize(
    "start",
    [
        "import subprocess; pid = subprocess.Popen(SHELL, pass_fds=[fd]).pid",
        "moves = [(os.POSIX_SPAWN_DUP2, fd, 7)]\n"
        "pid = os.posix_spawnp('sh', SHELL, os.environ, file_actions=moves)",
        "moves = [(os.POSIX_SPAWN_DUP2, fd, 777)]\n"
        "pid = os.posix_spawnp('sh', SHELL, os.environ, file_actions=moves)",
        "os.set_inheritable(fd, True); pid = child(lambda: os.execvp('sh', SHELL))",
    ],
)
def test_another_program_keeps_the_lock(run, start):
    played = play(run, stage(f"{start}; note('kept', pid); leave(); os.wait()"), watched=False)
    played.assert_kept(100 * MS)


def kill_when_seen(run, scene):
    job = run.job(stage(scene), "--dir", "records", background=True).wait_for("kept")

    def is_seen():
        spans = run.report("records")["sharing"]["timeline"]
        return any(span["kind"] == "hold" and span["duration_ns"] > 150 * MS for span in spans)

    wait_until(is_seen)
    (run.path / "seen").mkdir()
    return job.finish()


@pytest.mark.parametrize(
    "scene",
    [
        "child(keep, die); leave(); os.wait()",
        "child(lambda: child(keep, die)); os.wait(); ask()",
        "child(move, keep, die); until('moved'); leave(); os.wait()",
        "child(lambda: until('asking'), move, keep, die); leave(); os.wait()",
        "child(keep, die); ask(); os.kill(os.getpid(), signal.SIGKILL)",
    ],
)
def test_the_keeper_is_killed(run, scene):
    result = kill_when_seen(run, scene)
    Played(result.stdout, result.profile).assert_kept(50 * MS)


def test_a_killed_taker_whose_parent_sees_it_die_first(run):
    scene = """os.close(fd)
def again():
    global fd
    lock(fd := os.open("gpu.lock", os.O_RDWR))
    child(keep, die); os.kill(os.getpid(), signal.SIGKILL)
child(again); os.wait(); ask()"""
    profile = kill_when_seen(run, scene).profile
    assert profile["sharing"]["locks"][0]["holds"]["max_ns"] >= 100 * MS
    assert not profile["missed"]


@pytest.mark.parametrize(
    "start", ["child(keep, die)", "child(move, keep, die); until('moved')"], ids=["same", "moved"]
)
def test_with_nobody_watching_a_killed_keeper_is_missed(run, start):
    (run.path / "seen").mkdir()
    played = play(run, stage(f"{start}; leave(); os.wait()"), watched=False)
    assert missed(played.profile, "a child kept") == 1
    assert played.pid_of(played.sharing["waits"][0]["holder"]) == played.pid["kept"]


@pytest.mark.parametrize(
    "drop",
    [
        "libc.closefrom(3)",
        "os.dup(fd); os.closerange(3, 99)",
        "[os.dup(fd) for _ in range(20)]; libc.close_range(3, 99, 0)",
        "libc.syscall(436, 3, 99, 0); time.sleep(0.001)",
        "os.dup2(0, fd)",
        "child(lambda: lock(fd, fcntl.F_UNLCK), linger)",
    ],
)
def test_the_hold_ends_when_the_lock_is_dropped(run, drop):
    """Before that come calls which close nothing, or only a child's copy."""
    scene = f"""import subprocess
assert libc.close_range(3, 99, 4) == 0 and libc.close_range(3, 99, 1 << 20) == -1
subprocess.run('true'); note('kept'); {drop}; ask(); linger()"""
    played = play(run, stage(scene))
    played.assert_held(played.ns["kept"] - played.ns["taken"])


def test_a_raw_close_with_no_call_after_it_is_timed_from_outside(run):
    code = """
        import ctypes
        fcntl.flock(os.open("gpu.lock", os.O_RDWR | os.O_CREAT), fcntl.LOCK_EX)
        assert ctypes.CDLL(None).syscall(436, 3, 99, 0) == 0
        start = time.monotonic_ns()
        os.write(1, b"closed"), os.read(0, 1)
        print("", time.monotonic_ns() - start)"""
    job = run.job(python(code), background=True).wait_for("closed")
    time.sleep(0.5)
    result = job.finish(input="\n")
    holds = result.profile["sharing"]["locks"][0]["holds"]
    assert holds["total_ns"] < int(result.stdout.split()[1])
    assert counts(result.profile) == sections(1)


def test_a_posix_lock_is_not_inherited(run):
    play(run, stage("child(linger); leave(); os.wait()", "lockf")).assert_held(0)


def test_children_that_end_first_leave_no_trace(run):
    scene = """import subprocess
child(); os.wait(); child(lambda: os.close(fd)); os.wait(); os.system('true')
subprocess.run(['sh', '-c', 'true | true'], pass_fds=[fd])
other = subprocess.Popen(['cat'], stdin=subprocess.PIPE); leave(); other.communicate()"""
    played = play(run, stage(scene), watched=False)
    played.assert_held(0)
    assert len(played.profile["processes"]) == len(list((run.path / "records").iterdir())) == 2


@pytest.mark.parametrize(
    "take", ["flock gpu.lock sh -c '{} &'", "exec 9>gpu.lock; flock 9; {} & exec 9>&-"]
)
def test_a_script_leaves_the_lock_to_a_background_command(run, take):
    keep = "(until [ -e left ]; do sleep 0.01; done; sleep 0.1)"
    profile = run.job(
        ["bash", "-c", f"{take.format(keep)}; touch left; flock gpu.lock true"]
    ).profile
    assert counts(profile) == sections(2) and not profile["missed"]
    assert profile["sharing"]["locks"][0]["holds"]["max_ns"] >= 100 * MS
