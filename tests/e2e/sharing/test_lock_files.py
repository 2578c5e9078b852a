"""Lock files that are replaced or are known by their folder, and ledgers that cannot be written."""

import shutil
import subprocess

import pytest

from .phases import MS, counts, holding, python, sections

pytestmark = pytest.mark.native

TWO_HOLDERS = """
os.mkdir("d")
old = open("d/gpu.lock", "w+")
fcntl.lockf(old, fcntl.LOCK_{kind}, 1, 0)
{replace}
if os.fork() == 0:
    new = open("d/gpu.lock", "w+")
    asked = time.monotonic_ns()
    fcntl.lockf(new, fcntl.LOCK_{kind}, 1, {byte})
    time.sleep(0.06)
    new.close()
    print(time.monotonic_ns() - asked, flush=True)
    os._exit(0)
os.wait()
"""


@pytest.mark.parametrize(
    ("replace", "kind", "byte", "times"),
    [
        ("os.system('env -i rm d/gpu.lock')", "EX", 0, 1),
        ("open('x', 'w').close(); os.rename('x', 'd/gpu.lock')", "EX", 0, 1),
        ("os.rename('d', 'e'); os.mkdir('d')", "EX", 0, 1),
        ("os.unlink('d/gpu.lock')", "SH", 0, 0),
        ("os.unlink('d/gpu.lock')", "EX", 1, 0),
    ],
)
def test_two_holders_at_once(run, replace, kind, byte, times):
    result = run.job(python(TWO_HOLDERS.format(replace=replace, kind=kind, byte=byte)))
    for profile in result.profile, run.report(result.profile_path):
        (lock,) = profile["sharing"]["locks"]
        assert lock["held_at_once"] == times
        assert times * 60 * MS <= lock["held_at_once_ns"] <= times * int(result.stdout)


def test_removing_the_lock_file_safely_gives_no_alarm(run):
    code = """
        parent = all(os.fork() for _ in range(2))
        for _ in range(4):
            while True:
                with open("gpu.lock", "a") as file:
                    fcntl.flock(file, fcntl.LOCK_EX)
                    if os.fstat(file.fileno()).st_nlink:
                        time.sleep(0.01)
                        os.unlink("gpu.lock")
                        break
        parent and (os.wait(), os.wait())"""
    (lock,) = run.job(python(code)).profile["sharing"]["locks"]
    assert lock["held_at_once"] == 0 < lock["replaced"]


def test_one_path_in_two_mount_namespaces_gives_no_alarm(run):
    if not shutil.which("unshare") or subprocess.call(["unshare", "-rm", "true"]):
        pytest.skip("needs a mount namespace")
    script = """mkdir a b; flock -o a/gpu.lock \
        unshare -rm sh -c 'mount --bind b a && flock a/gpu.lock sleep 0.06'"""
    (lock,) = run.job(["sh", "-c", script]).profile["sharing"]["locks"]
    assert (lock["holds"]["count"], lock["held_at_once"]) == (2, 0)


@pytest.mark.parametrize(
    "script",
    [
        "flock gpu_locks/0.lock true",
        "exec 9>gpu_locks/1; flock 9; sleep 0",
        "cd gpu_locks; exec 9>a.lock; flock 9; cd ..",
    ],
)
def test_a_lock_in_a_folder_for_gpus(run, script):
    (run.path / "gpu_locks").mkdir()
    profile = run.job(["sh", "-c", f"{script}; flock other.lock true"]).profile
    assert counts(profile) == sections(1)
    assert profile["sharing"]["locks"][0]["holds"]["count"] == 1


def test_a_numbered_lock_is_shown_with_its_folder(run):
    (run.path / "gpu_locks").mkdir()
    assert "│ gpu_locks/0 │" in run.preloaded(["flock", "gpu_locks/0", "true"], json=False).stderr


def test_polling_another_lock_shows_in_a_job_that_has_a_report(run):
    code = """
        fcntl.flock(open("gpu.lock", "w"), fcntl.LOCK_EX)
        asked = time.monotonic_ns()
        for _ in range(3):
            try:
                fcntl.flock(open("job.lock"), fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                time.sleep(0.01)
        print(time.monotonic_ns() - asked)"""
    with holding(run.path / "job.lock"):
        result = run.preloaded(python(code))
    (lock,) = result.profile["sharing"]["other_locks"]
    assert 20 * MS <= lock["polled_ns"] <= int(result.stdout)


@pytest.mark.parametrize(
    ("write", "failures"),
    [
        ("save('gpu.json')", 0),
        ("limit(0); save('gpu.json')", 1),
        ("limit(1); os.write(os.open('gpu.json', os.O_WRONLY), b'{}')", 1),
        ("limit(0); save('tmpx1'); os.rename('tmpx1', 'gpu.json')", 1),
        (
            "save('n'); os.mkdir('gpu.d'); os.rename('n', 'gpu.d')",
            1,
        ),
        ("save('absent/gpu.json')", 1),
        ("limit(0); f = stream(); libc.fputs(b'{}', f); libc.fclose(f)", 1),
        ("limit(0); f = stream(); libc.fputs(b'{}', f); libc.fflush(f); libc.fclose(f)", 1),
        ("save('gpu.json'); limit(0); save('notes.txt')", 0),
    ],
)
def test_a_ledger_write_that_fails(run, write, failures):
    code = f"""
        import contextlib, ctypes, resource
        libc = ctypes.CDLL(None)
        libc.fopen.restype = ctypes.c_void_p
        unlimited = resource.getrlimit(resource.RLIMIT_FSIZE)
        def limit(size):
            resource.setrlimit(resource.RLIMIT_FSIZE, (size, unlimited[1]))
        def stream():
            return ctypes.c_void_p(libc.fopen(b"gpu.json", b"w"))
        def save(name):
            with open(name, "w") as file:
                file.write("[]")
        with open("gpu.lock", "w") as lock, contextlib.suppress(OSError):
            fcntl.flock(lock, fcntl.LOCK_EX)
            open("gpu.json").read()
            {write}
        resource.setrlimit(resource.RLIMIT_FSIZE, unlimited)"""
    (run.path / "gpu.json").write_text("{}")
    profile = run.preloaded(python(code)).profile
    assert counts(profile) == sections(1, ledger_rd=1, ledger_wr=1)
    assert profile["sharing"]["locks"][0]["failed_writes"] == failures
