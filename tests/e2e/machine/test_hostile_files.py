"""Each kind of bad file in a record folder. strace shows what the readers touch."""

import fcntl
import json
import os
import re
import shutil
import signal
import socket
import struct
import time
from pathlib import Path

import pytest

from harness import GPUPROF, workload
from harness.forgery import DEVICE, THREAD, Forgery, entry, name_entry

ALICE, MALLORY = 61001, 61002
YEAR_NS = 365 * 86400 * 10**9
TALLY = 0x201

pytestmark = pytest.mark.bulk


def record_in(run, folder, script="alloc 1M; launch k 7; sync", command=None):
    before = set(folder.glob("*.gpuprof"))
    run.preloaded(command or workload(script), json=False, env={"GPUPROF_DIR": folder})
    (path,) = set(folder.glob("*.gpuprof")) - before
    return path


def launches(run, *folders):
    result = run.gpuprof("usage", "--format", "json", "--by", "user", *folders)
    return {row["user"]: row["launches"] for row in json.loads(result.stdout)["rows"]}


def other(path, number):
    """Another process's record."""
    return Forgery(path).set(pid=4_000_000 + number)


def sparse(path, forgery, size):
    forgery.write(path)
    os.truncate(path, size)


def with_launches(forgery, count):
    struct.pack_into("<Q", forgery.data, next(forgery.offsets(TALLY)) + 24, count)
    return forgery


def threads_with_one_long_name(forgery):
    thread = entry(THREAD, struct.pack("<IiIIQ", 0, 1, 1, 0, 999_999 << 32))
    return forgery.set(end=0).add(name_entry(999_999, b"x" * (1 << 20)) + thread * 2000)


BAD_RECORDS = {
    "is not a gpuprof record": lambda path, _: path.write_text("junk"),
    "is empty": lambda path, _: path.touch(),
    "is truncated": lambda path, it: path.write_bytes(it.data[:9000]),
    "is corrupt": lambda path, it: it.add(name_entry(1, b"twice")).write(path),
    "is mostly holes": lambda path, it: sparse(path, it, 1 << 40),
    "has times in the future": lambda path, it: it.set(
        origin_epoch_ns=time.time_ns() + YEAR_NS
    ).write(path),
    "lasts longer": lambda path, it: it.set(
        origin_epoch_ns=it["origin_epoch_ns"] - 30 * YEAR_NS, end_ns=it["end_ns"] + 29 * YEAR_NS
    ).write(path),
    "has figures that no process": lambda path, it: with_launches(it, 1 << 62).write(path),
    "has more GPUs": lambda path, it: it.add(entry(DEVICE) * 20_000).write(path),
    "takes too much memory": lambda path, it: threads_with_one_long_name(it).write(path),
}


def test_a_bad_record_is_named_and_the_others_count(run):
    folder = run.path / "records"
    good = record_in(run, folder)
    for number, make in enumerate(BAD_RECORDS.values()):
        make(folder / f"bad{number}.gpuprof", other(good, number))
    stderr = run.gpuprof("watch", "--once", folder).stderr
    for number, fault in enumerate(BAD_RECORDS):
        assert f"bad{number}.gpuprof {fault}" in stderr
    assert len(list(folder.glob("*.gpuprof"))) == len(BAD_RECORDS) and not good.exists()
    assert list(launches(run, folder).values()) == [7]


def test_a_flood_of_junk_takes_a_few_lines_and_no_terminal_codes(run):
    folder = run.path / "records"
    record_in(run, folder)
    (folder / "junk").write_text("junk")
    for number in range(3000):
        os.link(folder / "junk", folder / f"\x1b]0;owned\x07\n{number}.gpuprof")
    stderr = run.gpuprof("watch", "--once", folder).stderr
    assert "2990 more files" in stderr and len(stderr.splitlines()) < 15
    assert not re.search("[\x1b\x07]", stderr)
    assert list(launches(run, folder).values()) == [7]


@pytest.mark.native
@pytest.mark.parametrize("command", ["usage", "watch --once --prometheus out.prom"])
def test_nothing_outside_the_folder_is_opened_and_nothing_in_it_mapped(run, command):
    folder, outside = run.path / "records", run.path / "outside"
    (outside / "deep").mkdir(parents=True)
    # Its record names the program's file, for the symbols of its call sites, and the lock's.
    program = shutil.copy(workload("")[0], outside)
    script = f"lock {outside}/gpu.lock; alloc 1M; launch k 7; sync; unlock"
    good = record_in(run, folder, command=[program, script])
    assert os.fsencode(program) in good.read_bytes()
    theirs = other(good, 1).write(outside / "deep/theirs.gpuprof")
    (folder / "link.gpuprof").symlink_to(theirs)
    (folder / "linked").symlink_to(theirs.parent)
    (folder / ".run-link").symlink_to(theirs)
    (folder / "zero.gpuprof").symlink_to("/dev/zero")
    (folder / "folded.gpuprof").write_text("{}")
    (folder / "notes.txt").write_bytes(good.read_bytes())
    for name in ("pipe.gpuprof", ".run-pipe", ".kept-pipe"):
        os.mkfifo(folder / name)
    with socket.socket(socket.AF_UNIX) as server:
        descriptor = os.open(folder, os.O_PATH)
        server.bind(f"/proc/self/fd/{descriptor}/socket.gpuprof")
        os.close(descriptor)
    leased = other(good, 2).write(folder / "leased.gpuprof")
    planted = set(os.listdir(folder)) - {good.name}

    before = signal.signal(signal.SIGIO, signal.SIG_IGN)
    with open(leased) as lease:
        fcntl.fcntl(lease, fcntl.F_SETLEASE, fcntl.F_WRLCK)
        strace = ["strace", "-f", "-y", "-o", "trace", "-e", "trace=%file,mmap"]
        result = run.bare([*strace, GPUPROF, *command.split(), folder], timeout=30)
    signal.signal(signal.SIGIO, before)

    trace = (run.path / "trace").read_text()
    assert str(outside) not in trace and "/dev/zero" not in trace
    opened = re.findall(rf"open.* = \d+<{re.escape(str(folder))}/([^>]*)>", trace)
    assert good.name in opened and set(opened) & planted == {"folded.gpuprof"}
    assert not re.search(r"mmap\(.*\.gpuprof>", trace)
    assert command == "usage" or "leased.gpuprof cannot be read" in result.stderr
    assert planted <= set(os.listdir(folder)) and theirs.exists()
    assert good.exists() == (command == "usage")
    leased.unlink()
    assert list(launches(run, folder).values()) == [7]


def test_links_and_copies_count_once_in_any_folder_and_go_together(run):
    folder = run.path / "records"
    good = record_in(run, folder)
    (folder / "a/run-001").mkdir(parents=True)
    os.link(good, folder / "hard.gpuprof")
    shutil.copy(good, folder / "a/run-001")
    other(good, 1).write(folder / "a/run-001/another.gpuprof")
    assert list(launches(run, folder, folder / "a", folder).values()) == [14]
    run.gpuprof("watch", "--once", folder)
    assert list(folder.rglob("*.gpuprof")) == []
    assert list(launches(run, folder).values()) == [14]


def test_a_file_that_keeps_shrinking_and_growing_harms_nothing(run):
    folder = run.path / "records"
    good = record_in(run, folder)
    data = other(good, 1).add(bytes(1 << 20)).data
    reader = run.bare(
        [
            "sh",
            "-ec",
            'for i in 1 2 3 4 5 6 7 8; do "$0" usage --format csv "$1"; done',
            GPUPROF,
            folder,
        ],
        background=True,
    )
    with open(folder / "changing.gpuprof", "wb", buffering=0) as file:
        while reader.popen.poll() is None:
            os.pwrite(file.fileno(), data, 0)
            time.sleep(0.001)
            file.truncate(70_000)
    lines = [line.split(",") for line in reader.finish().stdout.splitlines()]
    counts = [line[lines[0].index("launches")] for line in lines if line != lines[0]]
    assert len(counts) == 8 and set(counts) <= {"7", "14"}


def test_a_record_of_an_earlier_boot_goes_and_another_hosts_waits_a_week(run):
    folder = run.path / "records"
    good = record_in(run, folder)
    other(good, 1).set(end=0, boot_id=b"earlier").write(folder / "rebooted.gpuprof")
    for number, (name, age_ns) in enumerate({"recent": 0, "old": YEAR_NS // 40}.items()):
        forgery = other(good, 2 + number).set(end=0, boot_id=b"theirs", host=b"elsewhere")
        forgery.set(origin_epoch_ns=forgery["origin_epoch_ns"] - age_ns)
        path = forgery.write(folder / f"{name}.gpuprof")
        os.utime(path, ns=(0, time.time_ns() - age_ns))
    run.gpuprof("watch", "--once", folder)
    assert [path.name for path in folder.glob("*.gpuprof")] == ["recent.gpuprof"]


def give(path, uid):
    os.chown(path, uid, uid)
    return path


@pytest.mark.native
def test_the_user_is_the_files_owner_and_no_forgery_displaces_a_record(shared):
    shared.as_user(ALICE, shared.workload("launch k 7; sync"), env=shared.recording())
    (hers,) = shared.folder.glob("*.gpuprof")
    later = Forgery(hers)["end_ns"] + 1
    give(Forgery(hers).set(end_ns=later).write(shared.folder / "copy.gpuprof"), MALLORY)
    assert launches(shared.run, shared.folder) == {str(ALICE): 7}

    twin = with_launches(Forgery(hers).set(uid=MALLORY, end_ns=later), 100)
    give(twin.write(shared.folder / "twin.gpuprof"), MALLORY)
    give(with_launches(other(hers, 1), 1000).write(shared.folder / "framing.gpuprof"), MALLORY)
    expected = {str(ALICE): 7, str(MALLORY): 1100}
    assert launches(shared.run, shared.folder) == expected
    for _ in range(2):
        shared.run.gpuprof("watch", "--once", shared.folder)
        assert launches(shared.run, shared.folder) == expected
    assert list(shared.folder.glob("*.gpuprof")) == []


@pytest.mark.native
def test_naming_anothers_living_process_keeps_no_record(shared):
    command = shared.workload("launch k; sync; print ready; pause")
    job = shared.as_user(ALICE, command, env=shared.recording(), background=True).wait_for("ready")
    (hers,) = shared.folder.glob("*.gpuprof")
    forged = give(Forgery(hers).set(uid=MALLORY).write(shared.folder / "x.gpuprof"), MALLORY)
    shared.run.gpuprof("watch", "--once", shared.folder)
    assert hers.exists() and not forged.exists()

    hers.rename(shared.home / "aside")
    give(Forgery(shared.home / "aside").set(uid=MALLORY, start_ns=1).write(forged), MALLORY)
    shared.run.bare(
        ["strace", "-o", "trace", "-e", "trace=openat", GPUPROF, "usage", shared.folder]
    )
    assert f"/proc/{job.pid}/" not in Path(shared.run.path / "trace").read_text()
