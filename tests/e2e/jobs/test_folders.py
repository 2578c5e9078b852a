"""gpuprof report on record folders: damaged, reused, full, unwritable and spooled."""

import os
import random
import resource
import shutil
import struct
import sys
from pathlib import Path

import pytest

from harness import GPUPROF, LIBRARY, missed, wait_until, workload

DAMAGES = {
    "is truncated": lambda data: data[: len(data) // 2],
    "is empty": lambda data: b"",
    "is corrupt": lambda data: data[:64] + b"\xff" * 64 + data[128:],
    "is not a gpuprof record": lambda data: b"\x7fELF" + data[4:],
    "is from a newer gpuprof": lambda data: data[:8] + struct.pack("I", 99) + data[12:],
}


def launches(profile):
    return profile["totals"]["launches"]


@pytest.mark.parametrize("fault", DAMAGES)
def test_a_bad_file_is_named_and_skipped(run, record, fault):
    record("launch bad 100")
    (bad,) = run.path.glob("records/*.gpuprof")
    record("launch good 7")
    bad.write_bytes(DAMAGES[fault](bad.read_bytes()))

    assert f"{bad.name} {fault}" in run.gpuprof("report", "records").stderr
    profile = run.report("records")
    assert launches(profile) == 7
    (entry,) = [entry for entry in profile["missed"] if bad.name in entry["what"]]
    assert entry["incomplete"]


def test_things_that_are_no_files_do_not_block_the_report(run, record):
    record("launch good 7")
    os.mkfifo(run.path / "records/pipe.gpuprof")
    (run.path / "records/folder.gpuprof").mkdir()
    (run.path / "records/dangling.gpuprof").symlink_to("nowhere")
    (run.path / "records/train.log").write_text("not a record, and not named like one\n")
    profile = run.report("records")
    assert (launches(profile), missed(profile, "skipped")) == (7, 3)


def test_random_damage_never_crashes_the_report(run, record):
    record("push step; lock gpu.lock; launch a 9; h2d 1M; kill 9", env={"RANK": 1}, status=-9)
    (path,) = run.path.glob("records/*.gpuprof")
    whole = path.read_bytes()
    used = [at for at, byte in enumerate(whole) if byte]
    chance = random.Random(3)
    for _ in range(40):
        data = bytearray(whole)
        for at in chance.sample(used, 4):
            data[at] = chance.randrange(256)
        path.write_bytes(data)
        assert run.gpuprof("report", "records", status=None).returncode in (0, 2)


@pytest.mark.parametrize(
    ("name", "words"),
    [("absent", "absent"), ("empty", "no record files"), ("notes.txt", "notes.txt")],
)
def test_nothing_to_report_is_an_error(run, name, words):
    (run.path / "empty").mkdir()
    (run.path / "notes.txt").write_text("hello\n")
    result = run.gpuprof("report", name, status=2)
    assert words in result.stderr
    assert result.stdout == ""


def test_a_folder_used_twice_keeps_its_runs_apart(run):
    run.job(workload("launch a 3"), "--dir", "records", "--run-id", "first")
    assert launches(run.job(workload("launch a 40"), "--dir", "records").profile) == 40

    stderr = run.gpuprof("report", "records").stderr
    assert "holds 2 runs" in stderr
    assert "first (1 process)" in stderr
    assert launches(run.report("records")) == 40
    assert missed(run.report("records"), "earlier runs") == 1
    assert launches(run.report("--run", "first", "records")) == 3
    assert launches(run.report("--all-runs", "records")) == 43
    assert (
        "no run named 'third'" in run.gpuprof("report", "--run=third", "records", status=2).stderr
    )


def test_two_jobs_at_once_in_one_folder_each_report_their_own(run):
    first = run.job(workload("launch a 3; print ready; pause"), "--dir", "records", background=True)
    first.wait_for("ready")
    assert launches(run.job(workload("launch a 40"), "--dir", "records").profile) == 40
    assert launches(first.finish(input="\n").profile) == 3


def test_unmarked_runs_are_not_added_silently(run, record):
    record("launch a; fork 2 { sleep 1ms }; wait")
    assert run.gpuprof("report", "records").stderr == ""
    record("launch a")
    assert "look like 2 runs" in run.gpuprof("report", "records").stderr
    assert missed(run.report("records"), "separate runs") == 2


def test_workers_that_start_apart_under_one_parent_are_one_run(run, record):
    record("repeat 3 { fork 1 { launch a }; wait }")
    assert run.gpuprof("report", "records").stderr == ""


def test_a_copy_of_a_record_counts_once(run, record):
    record("launch a 5")
    shutil.copytree(run.path / "records", run.path / "backup")
    assert launches(run.report("records", "backup", "records")) == 5


def test_folders_files_and_profiles_merge(run, record):
    record("launch a 1", "one")
    record("launch a 20", "two")
    saved = run.job(workload("launch a 300")).profile_path
    profile = run.report("one", *run.path.glob("two/*.gpuprof"), saved, saved)
    assert launches(profile) == 321
    assert [process["id"] for process in profile["processes"]] == [0, 1, 2]


def test_a_saved_profile_reads_back_the_same(run):
    result = run.job(workload("fork 2 { launch a 5; sync }; wait"))
    assert run.report(result.profile_path) == result.profile


def test_the_folder_of_a_series_gives_the_series(run):
    run.job(workload("launch a 5"), "--dir", "series", "--repeat", "3")
    profile = run.report("series")
    assert (launches(profile), len(profile["runs"])) == (5, 3)


def test_the_output_never_replaces_an_input(run):
    saved = run.job(workload("launch a")).profile_path
    before = saved.read_bytes()
    run.gpuprof("report", "--format", "text", "-o", saved, saved, status=2)
    assert saved.read_bytes() == before


def test_the_format_follows_the_files_ending(run, record):
    record("launch a")
    run.gpuprof("report", "-o", "out.json", "records")
    assert (run.path / "out.json").read_text().startswith("{")
    assert "--format takes" in run.gpuprof("report", "--format", "pdf", "records", status=2).stderr


def test_an_unwritable_folder_costs_the_job_nothing(run):
    (run.path / "file").write_text("")
    result = run.job(workload("launch a 5; print done"), "--dir", "file/records")
    assert (result.stdout, launches(result.profile)) == ("done\n", 5)
    assert "cannot write to the folder file/records" in result.stderr


@pytest.mark.native
@pytest.mark.skipif(os.geteuid() != 0, reason="only root can change its user")
def test_a_process_that_gives_up_root_is_followed(run):
    script = """if True:
        import fcntl, os
        lock, folder = open("gpu.lock", "w"), os.environ["GPUPROF_DIR"]
        os.setuid(65534)
        fcntl.flock(lock, fcntl.LOCK_EX)
        print(folder, os.access(folder, os.R_OK), os.access(os.path.dirname(folder), os.R_OK))
    """
    result = run.job([sys.executable, "-c", script], env={"TMPDIR": None})
    assert result.profile["sharing"]["phases"]["lock_acq"]["count"] == 1
    folder, *can_be_listed = result.stdout.split()
    assert can_be_listed == ["False", "False"] and not Path(folder).parent.exists()


@pytest.mark.no_tsan
def test_a_size_limit_costs_the_job_nothing(run):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (32768, 32768))

    result = run.job(
        workload("launch a 5; print done"),
        preexec_fn=limit,
        env={"SIMCUDA_SHARED": None, "SIMCUDA_LOG": None},
    )
    assert result.stdout == "done\n"
    assert missed(result.profile, "is empty") == 1


@pytest.mark.native
@pytest.mark.parametrize("filler_kib", [1024, 700], ids=["full", "fills-up"])
def test_a_full_disk_costs_the_job_nothing(run, isolated, filler_kib):
    (run.path / "disk").mkdir()
    mount = "mount -t tmpfs -o size=1m none disk"
    script = f'{mount}; head -c {filler_kib}K /dev/zero >disk/x; "$@"'
    job = workload("repeat 2000 { launch k%i }; print done")
    command = [GPUPROF, "run", "--json", "out.json", "--dir", "disk", "--", *job]
    result = run.bare([*isolated("--mount", trial=mount), "sh", "-ec", script, "sh", *command])
    assert result.stdout == "done\n"
    profile = run.report("out.json")
    assert launches(profile) == 2000 or any(entry["incomplete"] for entry in profile["missed"])


def test_spooled_records_reach_the_folder_even_after_sigkill(run):
    script = "fork 1 { launch a 7; kill 9 }; fork 1 { launch a 20 }; wait; launch a 300; kill 9"
    env = {"GPUPROF_SPOOL": run.path / "spool"}
    result = run.job(workload(script), "--dir", "shared", env=env, status=137)
    assert launches(result.profile) == launches(run.report("shared")) == 327
    assert not list(run.path.glob("spool/*.gpuprof"))


def test_a_record_that_stays_in_its_spool_is_missed(run, record):
    env = {"GPUPROF_SPOOL": run.path / "spool"}
    record("fork 1 { launch a 7; kill 9 }; wait; launch a 20; sync", env=env)
    (killed,) = run.path.glob("spool/*.gpuprof")
    profile = run.report("records")
    (entry,) = profile["missed"]
    assert (launches(profile), entry["incomplete"]) == (20, True)
    assert f"{killed.name} is a stub" in entry["what"]

    for folders in [("records", "spool"), ("spool", "records")]:
        profile = run.report(*folders)
        assert (launches(profile), missed(profile, "stub"), missed(profile, "copies")) == (27, 0, 0)


@pytest.mark.native
def test_a_job_reports_what_is_left_in_a_spool_that_it_cannot_see(run):
    script = "fork 1 { launch a 7; kill 9 }; fork 1 { launch a 20; sleep 300ms }; wait"
    result = run.job(["env", f"GPUPROF_SPOOL={run.path}/elsewhere", *workload(script)])
    assert (launches(result.profile), missed(result.profile, "is a stub")) == (20, 1)


def test_the_stub_of_another_job_does_not_spoil_a_report(run, record):
    env = {"GPUPROF_SPOOL": run.path / "spool", "GPUPROF_RUN_ID": "other"}
    script = "launch a 3; sync; print ready; pause"
    job = run.job(workload(script), "--dir", "records", background=True)
    job.wait_for("ready")
    record("launch a 7; kill 9", env=env, status=-9)
    assert len(list(run.path.glob("records/*.gpuprof"))) == 2
    profile = job.finish(input="\n").profile
    assert (launches(profile), profile["missed"]) == (3, [])


@pytest.fixture
def on_ramfs(run, isolated):
    """Runs a shell script with a /dev/shm of its own, and a "disk" that cannot reserve blocks."""
    (run.path / "disk").mkdir()
    mount = "mount -t ramfs none disk && mount -t tmpfs none /dev/shm"
    prefix = isolated("--mount", trial=mount)

    def start(script, *arguments):
        env = {"GPUPROF": GPUPROF, "LIBRARY": LIBRARY, "SIMCUDA_SHARED": None}
        return run.bare([*prefix, "sh", "-ec", f"{mount}; {script}", "sh", *arguments], env=env)

    return start


@pytest.mark.native
@pytest.mark.parametrize(
    "script",
    [
        '"$GPUPROF" run --json out.json --dir disk -- "$@"',
        'TMPDIR=$PWD/disk "$GPUPROF" run --json out.json -- "$@"',
        'GPUPROF_DIR=disk LD_PRELOAD=$LIBRARY "$@"\n'
        '"$GPUPROF" report -o out.json disk /dev/shm/gpuprof-*',
    ],
    ids=["its folder", "TMPDIR", "bare preload"],
)
def test_a_killed_worker_is_reported_from_a_disk_that_cannot_reserve_blocks(run, on_ramfs, script):
    on_ramfs(script, *workload("fork 1 { launch a 7; kill 9 }; wait; launch a 20"))
    profile = run.report("out.json")
    assert launches(profile) == 27
    assert [process["signal"] for process in profile["processes"]] == [None, 9]


@pytest.mark.native
def test_the_doctor_says_where_such_a_disks_records_are(on_ramfs):
    result = on_ramfs('GPUPROF_DIR=disk "$GPUPROF" doctor || true; echo left: $(ls -A disk)')
    assert "/dev/shm/gpuprof-" in result.stdout
    assert result.stdout.endswith("left:\n")


def test_a_spooled_job_that_times_out_is_reported(run):
    env = {"GPUPROF_SPOOL": run.path / "spool"}
    flags = ["--dir", "shared", "--stall", "2s"]
    assert launches(run.job(workload("launch a 7; hang"), *flags, env=env, status=124).profile) == 7
    assert [p["signal"] for p in run.report("shared")["processes"]] == [15]


def test_a_new_record_with_no_run_id_is_not_left_out_silently(run, record):
    job = run.job(workload("launch a; print ready; pause"), "--dir", "records", background=True)
    job.wait_for("ready")
    record("launch a 40")
    result = job.finish(input="\n")
    assert (launches(result.profile), missed(result.profile, "no run id")) == (1, 1)
    assert "GPUPROF_RUN_ID" in result.stderr


def test_a_profile_beside_its_own_records_counts_once(run, record):
    script = "fork 2 { launch a 5 }; wait"
    saved = run.job(workload(script), "--dir", "records").profile_path
    record("launch a 100", "other")
    assert launches(run.report("records", saved)) == 10
    assert launches(run.report(saved, *run.path.glob("records/*"), "other")) == 110


def test_profiles_that_overlap_never_count_twice(run):
    one, two = (run.job(workload(f"launch a {count}")).profile_path for count in (1, 20))
    run.gpuprof("report", "-o", "both.json", one, two)
    assert launches(run.report("both.json", two)) == 21
    assert "would count twice" in run.gpuprof("report", two, "both.json", status=2).stderr


def test_a_record_that_is_removed_under_the_job_is_missed(run):
    job = run.job(workload("launch a 5; print up; pause"), "--dir", "records", background=True)
    job.wait_for("up")
    (path,) = run.path.glob("records/*.gpuprof")
    wait_until(lambda: str(path) in Path(f"/proc/{job.pid}/maps").read_text(), "the watcher")
    path.unlink()
    result = job.finish(input="\n")
    (entry,) = result.profile["missed"]
    assert ("removed" in entry["what"], entry["count"], entry["incomplete"]) == (True, 1, True)
    assert "no process used a GPU" not in result.stderr
