"""One user's commands, in a folder that has other users' files and a service."""

import json
import os
import sys

import pytest

from harness import SIM, load_profile, losses, workload
from harness.forgery import Forgery

ALICE, BOB = 61001, 61002

pytestmark = [pytest.mark.native, pytest.mark.bulk]


def records(machine):
    return sorted(machine.folder.glob("*.gpuprof"))


def start_run(machine, uid, *flags):
    """Its job has had one worker, which has ended."""
    job = machine.workload("fork 1 { launch k 5; sync }; wait; print ready; pause")
    command = [machine.gpuprof, "run", "--json", f"{uid}.json", *flags, "--", *job]
    return machine.as_user(uid, command, env=machine.recording(), background=True).wait_for("ready")


def crowd(machine):
    machine.as_user(BOB, machine.workload("launch k 100; sync"), env=machine.recording())
    junk = 'cd "$0"; mkfifo folded.gpuprof; echo x >junk.gpuprof; echo {} >series.json'
    machine.as_user(BOB, ["sh", "-ec", f"{junk}; ln -s /dev/zero link.gpuprof", machine.folder])


@pytest.mark.parametrize("uid", [ALICE, 0])
def test_run_reports_its_own_job_alone_and_whole(shared, uid):
    job = start_run(shared, uid, "--stall", "1h")
    crowd(shared)
    shared.as_user(uid, shared.workload("launch k 1000; sync"), env=shared.recording())
    job.resume()
    assert "gpuprof: " not in job.finish().stderr
    profile = load_profile(shared.home / f"{uid}.json")
    assert profile["totals"]["launches"] == 5 and not losses(profile)


def test_report_top_and_usage_say_nothing_of_each_of_the_others_files(shared):
    shared.as_user(ALICE, shared.workload("launch k 5; sync"), env=shared.recording())
    crowd(shared)
    report = shared.as_user(
        ALICE, [shared.gpuprof, "report", "--format=json", shared.folder], timeout=30
    )
    profile = json.loads(report.stdout)
    assert profile["totals"]["launches"] == 5 and not losses(profile) and report.stderr == ""
    assert shared.as_user(ALICE, [shared.gpuprof, "top", "--once", shared.folder]).stderr == ""
    usage = shared.as_user(ALICE, [shared.gpuprof, "usage", shared.folder])
    (his,) = (path.name for path in shared.folder.glob("*-*.gpuprof") if path.stat().st_uid == BOB)
    assert "1 file of another user" in usage.stdout and his not in usage.stdout + usage.stderr
    assert [row["launches"] for row in shared.usage(ALICE)] == [5]


def test_roots_run_maps_no_other_users_file_even_with_its_run_id(shared):
    job = start_run(shared, 0, "--run-id", "exp")
    shared.as_user(BOB, shared.workload("launch k"), env=shared.recording())
    (his,) = (path for path in records(shared) if path.stat().st_uid == BOB)
    forgery = Forgery(his).set(end=0, run_id=b"exp")
    os.chown(forgery.write(shared.home / "bait"), BOB, BOB)
    bait = (shared.home / "bait").rename(shared.folder / "bait.gpuprof")
    job.resume()
    job.finish()
    # A mapped record of a process that has gone is marked so.
    assert bait.read_bytes() == forgery.data


def test_a_living_run_keeps_its_own_records_from_the_service_and_no_others(shared):
    job = start_run(shared, ALICE, "--run-id", "exp")
    (hers,) = records(shared)
    run_id = Forgery(hers)["run_id"].rstrip(b"\0").decode()
    for uid, its_run in ((BOB, run_id), (ALICE, "another")):
        env = shared.recording() | {"GPUPROF_RUN_ID": its_run}
        shared.as_user(uid, shared.workload("launch k"), env=env)
    shared.run.gpuprof("watch", "--once", shared.folder)
    assert records(shared) == [hers]
    job.resume()
    job.finish()
    assert load_profile(shared.home / f"{ALICE}.json")["totals"]["launches"] == 5
    assert list(shared.folder.glob(".run-*")) == []

    killed = start_run(shared, BOB)
    killed.close()
    assert len(list(shared.folder.glob(".run-*"))) == 1
    shared.run.gpuprof("watch", "--once", shared.folder)
    assert records(shared) == [] and list(shared.folder.glob(".run-*")) == []


def test_a_series_leaves_only_its_records_in_the_machines_folder(shared):
    job = shared.workload("launch k 5; sync; print private")
    command = [shared.gpuprof, "run", "--repeat", "2", "--", *job]
    assert shared.as_user(ALICE, command, env=shared.recording()).stdout == "private\n" * 2
    assert sorted(shared.folder.iterdir()) == records(shared) and len(records(shared)) == 2


WORKERS = """
import ctypes, multiprocessing, sys

def work():
    cuda, context = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
    cuda.cuInit(0), cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
    cuda.cuCtxSetCurrent(context)
    assert cuda.cuMemAlloc_v2(ctypes.byref(ctypes.c_void_p()), ctypes.c_size_t(1 << 20)) == 0

if __name__ == "__main__":
    for method in ("spawn", "forkserver"):
        worker = multiprocessing.get_context(method).Process(target=work)
        worker.start(), worker.join()
"""


def test_a_program_goes_by_the_name_that_its_user_knows(run):
    def programs(command, **env):
        folder = run.path / f"records{len(list(run.path.glob('records*')))}"
        run.preloaded(command, json=False, env={"GPUPROF_DIR": folder, **env})
        rows = json.loads(run.gpuprof("usage", "--format", "json", folder).stdout)["rows"]
        return {row["program"] for row in rows}

    (run.path / "train.py").write_text(WORKERS)
    assert programs([sys.executable, "train.py"]) == {"train.py"}
    assert programs([sys.executable, "-m", "train"]) == {"train"}
    assert programs(["flock", "gpu.lock", *workload("alloc 1M")]) == {"workload"}
    titled = ["bash", "-c", f'exec -a "worker --key/hunter2" {SIM}/workload/workload "alloc 1M"']
    assert "hunter2" not in str(programs(titled, GPUPROF_COMMAND="full"))
