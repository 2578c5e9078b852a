"""Three users' jobs on two GPUs, against the driver's logs."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest

from harness import GPUPROF, LIBRARY, SIM, Runner, wait_until

from .folders import Folder, assert_same, busy_ns, instants, near

pytestmark = [pytest.mark.native, pytest.mark.skipif(os.geteuid(), reason="needs root")]
ALICE, BOB, CAROL = "61001", "61002", "61003"
GIB = 2**30


class SharedRunner(Runner):
    def _new_folder(self):
        folder = super()._new_folder()
        folder.chmod(0o777)
        folder.parent.chmod(0o777)
        return folder


@pytest.fixture
def folder():
    """Other users may not be able to reach the test's folder, nor the build."""
    with tempfile.TemporaryDirectory() as name:
        path = Path(name)
        path.chmod(0o755)
        for file in (GPUPROF, LIBRARY, SIM / "libcuda.so.1", SIM / "libnvidia-ml.so.1"):
            shutil.copy(file, path)
        folder = Folder(SharedRunner(path, {"LD_LIBRARY_PATH": path, "SIMCUDA_SHARED": None}))
        folder.path.chmod(0o1777)
        folder.env["LD_PRELOAD"] = path / LIBRARY.name
        (path / "gpu.lock").touch()
        (path / "gpu.lock").chmod(0o666)
        yield folder
        folder.run.close()


def as_user(uid):
    return {"user": int(uid), "group": int(uid), "extra_groups": []}


def test_usage_is_within_2_percent_of_the_drivers_logs_before_and_after_folding(folder):
    work = "kernel k 50ms; repeat 20 { launch k; sync }"
    second_gpu = {"CUDA_VISIBLE_DEVICES": 1}

    def start(name, script, uid, **options):
        """A process's first call is slow, so one may be held up between the driver and the hook."""
        return folder.start(name, f"alloc 1M; {script}; free", **as_user(uid), **options)

    script = f"lock gpu.lock; alloc 2G; print held; pause; {work}; sleep 500ms; free; unlock"
    alice = start("train", script, ALICE).wait_for("held")
    script = f"alloc 1G; lock gpu.lock; alloc 3G; {work}; free; free; unlock"
    bob = start("evaluate", script, BOB)
    script = "alloc 8G; kernel k 50ms; launch k 4; sync; sleep 2s; free"
    idle = start("serve", script, CAROL, env=second_gpu)
    folder.wait_for_a_wait("evaluate")
    rogue = start("rogue", f"alloc 1G; {work}; free", CAROL)
    alice.resume()
    jobs = {(ALICE, 0): alice, (BOB, 0): bob, (CAROL, 1): idle, (CAROL, 0): rogue}
    jobs = {key: job.finish() for key, job in jobs.items()}

    rows = folder.rows(by="user,gpu")
    assert rows.keys() == jobs.keys()
    _, asked_ns, won_ns = instants(jobs[BOB, 0], "alloc")
    for key, job in jobs.items():
        row = rows[key]
        most_ns, least_ns = (instants(job, "free")[-1] - at for at in instants(job, "alloc")[:2])
        assert 0.98 * least_ns < row["held_ns"] < 1.02 * most_ns
        assert row["busy_ns"] == near(busy_ns(job))
        assert row["launches"] == job.truth.totals["launches"]
        assert row["peak_bytes"] == job.truth.totals["peak_bytes"]
        assert row["waited_ns"] == near((won_ns - asked_ns) * (key == (BOB, 0)))
        assert row["blocked_others_ns"] == near((won_ns - asked_ns) * (key == (ALICE, 0)))
        assert row["unlocked_busy_ns"] == near(busy_ns(job) * (key == (CAROL, 0)))
    by_gpu = folder.rows(by="gpu")
    whole_ns = instants(jobs[BOB, 0], "free")[-1] - instants(jobs[ALICE, 0], "alloc")[0]
    assert by_gpu[0]["held_ns"] == near(whole_ns)
    assert by_gpu[1]["idle_byte_seconds"] == near(
        8 * GIB * (rows[CAROL, 1]["held_ns"] - busy_ns(jobs[CAROL, 1])) / 1e9
    )

    folder.fold()
    assert not list(folder.path.glob("*.gpuprof"))
    assert_same(rows, folder.rows(by="user,gpu"))
    assert_same(by_gpu, folder.rows(by="gpu"))
    assert_same(rows, folder.rows(by="user,gpu", **reading_as(folder, BOB)))


def reading_as(folder, uid):
    return {"executable": folder.run.path / "gpuprof", **as_user(uid)}


def test_others_running_jobs_come_from_the_database(folder):
    script = "lock gpu.lock; alloc 1G; print held; pause"
    alice = folder.start("train", script, **as_user(ALICE)).wait_for("held")
    bob = folder.start("evaluate", "lock gpu.lock; alloc 1G", **as_user(BOB))
    folder.wait_for_a_wait("evaluate")
    result = folder.run.gpuprof("usage", folder.path, **reading_as(folder, BOB))
    assert "train" not in result.stdout
    assert "1 file of another user is left out" in result.stdout

    least_ns = folder.rows(by="user")[BOB]["waited_ns"]
    folder.fold()
    rows = folder.rows(by="user", **reading_as(folder, BOB))
    assert rows[ALICE]["peak_bytes"] == GIB
    assert least_ns <= rows[ALICE]["blocked_others_ns"] <= rows[BOB]["waited_ns"]
    alice.finish(input="\n")
    bob.finish()


def test_only_a_trusted_record_blames_a_user_who_has_none(folder):
    holder = folder.start(
        "train", "lock gpu.lock; print held; pause", env={"LD_PRELOAD": None}, **as_user(ALICE)
    ).wait_for("held")
    before = [folder.run.path / "gpuprof", "run", "--dir", folder.path, "--"]
    env = {"LD_PRELOAD": None, "GPUPROF_LIBRARY": folder.env["LD_PRELOAD"]}
    bob = folder.start("evaluate", "lock gpu.lock", before=before, env=env, **as_user(BOB))
    folder.wait_for_a_wait("evaluate")
    wait_until(lambda: "train" in folder.rows(), "a sighting of the holder")
    holder.finish(input="\n")
    bob.finish()
    assert folder.rows(by="user,program").keys() == {(BOB, "evaluate"), (None, "train")}
    own = folder.rows(by="user,program", **reading_as(folder, BOB))
    assert own[ALICE, "train"]["blocked_others_ns"] > 0
    assert own[ALICE, "train"]["held_ns"] is None


def test_a_record_cannot_blame_a_user_whose_own_record_shows_no_hold(folder):
    lock = folder.run.path / "turn"
    lock.touch()
    lock.chmod(0o666)
    script = "alloc 1G; lock turn; print held; pause"
    holder = folder.start("train", script, **as_user(ALICE)).wait_for("held")
    before = [folder.run.path / "gpuprof", "run", "--dir", folder.path, "--locks", "turn", "--"]
    env = {"LD_PRELOAD": None, "GPUPROF_LIBRARY": folder.env["LD_PRELOAD"]}
    bob = folder.start("evaluate", "lock turn", before=before, env=env, **as_user(BOB))
    wait_until(lambda: "train" in folder.rows(**reading_as(folder, BOB)), "a sighting")
    holder.finish(input="\n")
    bob.finish()
    rows = folder.rows(by="user")
    assert rows[BOB]["waited_ns"] > 0
    assert rows[ALICE]["blocked_others_ns"] == 0
