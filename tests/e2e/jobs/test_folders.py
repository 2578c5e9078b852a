"""gpuprof report on record folders: damaged, reused, full, unwritable and spooled."""

import os
import random
import re
import resource
import shutil
import struct
import sys
from pathlib import Path

import pytest

from harness import GPUPROF, LIBRARY, losses, missed, workload

DAMAGES = {
    "is truncated": lambda data: data[: len(data) // 2],
    "is empty": lambda data: b"",
    "is corrupt": lambda data: data[:64] + b"\xff" * 64 + data[128:],
    "is not a gpuprof record": lambda data: b"\x7fELF" + data[4:],
    "is from a newer gpuprof": lambda data: data[:8] + struct.pack("I", 99) + data[12:],
}

# From include/record/format.h.
ENTRY_ALIGN, SEGMENT_SIZE_AT = 64, 12
HEADER, NAME, CUDA_TYPES = 1, 2, range(0x200, 0x300)
HEADER_SIZE_AT, HEADER_FLAGS_AT = 40, 64
NAME_LENGTH_AT, NAME_TEXT_AT = 12, 16
# The bytes of an entry that tell how to read the record, after its own size and type.
FRAMING = {
    HEADER: {*range(HEADER_SIZE_AT, HEADER_SIZE_AT + 8), HEADER_FLAGS_AT},
    NAME: set(range(8, NAME_TEXT_AT)),
}


def launches(profile):
    return profile["totals"]["launches"]


def segment_bytes(data, start):
    return struct.unpack_from("I", data, start + SEGMENT_SIZE_AT)[0]


def entries(data):
    """The offset, size and type of each entry in a record."""
    start = 0
    while start < len(data):
        at, end = start + ENTRY_ALIGN, start + segment_bytes(data, start)
        while at < end and (entry := struct.unpack_from("IH", data, at))[0]:
            yield at, *entry
            at += entry[0]
        start = end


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


@pytest.fixture
def killed_record(run, record):
    """The path of a record with entries from every source."""
    record("push step; lock gpu.lock; launch a 9; h2d 1M; kill 9", env={"RANK": 1}, status=-9)
    (path,) = run.path.glob("records/*.gpuprof")
    return path


@pytest.mark.bulk
def test_random_damage_inside_an_entry_still_gives_a_report(run, killed_record):
    whole = killed_record.read_bytes()
    assert {kind >> 8 for _, _, kind in entries(whole)} == {*range(6), 7}
    chance = random.Random(3)
    for start, size, kind in entries(whole):
        used = [at for at in range(6, size) if whole[start + at]]
        used = [at for at in used if at not in FRAMING.get(kind, ())]
        data = bytearray(whole)
        for at in chance.sample(used, min(4, len(used))):
            data[start + at] ^= chance.randrange(1, 256)
        killed_record.write_bytes(data)
        result = run.gpuprof("report", "records")
        assert result.stderr == "", hex(kind)
        assert result.stdout.startswith("\ngpuprof report"), hex(kind)
        if kind not in CUDA_TYPES:
            assert "Kernels (9 launches" in result.stdout, hex(kind)


def test_damage_to_the_framing_is_refused_with_its_cause(run, killed_record):
    whole = killed_record.read_bytes()
    starts = {kind: start for start, _, kind in entries(whole)}
    second, last = segment_bytes(whole, 0), max(starts.values())
    for what, at, added, fault in [
        ("a later segment's magic", second, 1, "is corrupt"),
        ("a later segment's version", second + 8, 1, "is corrupt"),
        ("a later segment's offset", second + 16, 1, "is corrupt"),
        ("a segment of an odd size", SEGMENT_SIZE_AT, 1, "is corrupt"),
        ("a segment that outruns the file", SEGMENT_SIZE_AT + 3, 1, "is truncated"),
        ("a record that outruns the file", starts[HEADER] + HEADER_SIZE_AT + 2, 1, "is truncated"),
        ("no header", starts[HEADER] + 4, 100, "is corrupt"),
        ("an entry of an odd size", last, 1, "is corrupt"),
        ("an entry that outruns its segment", last + 3, 1, "is corrupt"),
        ("a name that outruns its entry", starts[NAME] + NAME_LENGTH_AT + 1, 1, "is corrupt"),
    ]:
        data = bytearray(whole)
        data[at] += added
        killed_record.write_bytes(data)
        result = run.gpuprof("report", "records", status=2)
        assert (f"{killed_record.name} {fault}" in result.stderr, result.stdout) == (True, ""), what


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
    assert missed(result.profile) == missed(result.profile, "is empty") == 1
    assert "Kernels (5 launches" in result.stderr


@pytest.fixture
def on_a_small_disk(run, isolated):
    """Runs 2,000 kernels once each, recording to a disk of 1 MiB that has a filler on it."""

    def start(filler_kib):
        (run.path / "disk").mkdir()
        mount = "mount -t tmpfs -o size=1m none disk"
        script = f'{mount}; head -c {filler_kib}K /dev/zero >disk/x; "$@"; cp disk/*.gpuprof kept'
        job = workload("repeat 2000 { launch k%i }; print done")
        command = [GPUPROF, "run", "--json", "out.json", "--dir", "disk", "--", *job]
        result = run.bare([*isolated("--mount", trial=mount), "sh", "-ec", script, "sh", *command])
        assert (result.stdout, result.truth.totals["launches"]) == ("done\n", 2000)
        # The process has all of its counts in memory, and gives its own report of them.
        assert result.stderr.count("the disk is full; recording in memory") == 1
        assert "Kernels (2,000 launches" in result.stderr
        return run.report("out.json"), (run.path / "kept").read_bytes()

    return start


@pytest.mark.native
def test_a_full_disk_costs_the_job_nothing(on_a_small_disk):
    profile, kept = on_a_small_disk(filler_kib=1024)
    (loss,) = losses(profile)
    assert loss["what"].endswith("is empty: its process could not write it")
    assert (loss["count"], launches(profile), kept) == (1, 0, b"")


@pytest.mark.native
def test_a_disk_that_fills_up_keeps_the_counts_so_far(on_a_small_disk):
    profile, kept = on_a_small_disk(filler_kib=700)
    (loss,) = losses(profile)
    assert (loss["what"], loss["count"]) == ("record files that could not grow", 1)
    counted = {each["name"]: each["launches"] for each in profile["kernels"] if each["launches"]}
    assert counted == {f"k{n}": 1 for n in range(launches(profile))}
    # The room may end between a kernel's name and its counters.
    texts = [
        kept[at + NAME_TEXT_AT : at + size] for at, size, kind in entries(kept) if kind == NAME
    ]
    named = sum(bool(re.match(rb"k\d+\0", text)) for text in texts)
    assert 0 < named - 1 <= launches(profile) <= named < 2000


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
