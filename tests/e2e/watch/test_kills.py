"""A kill at any system call that writes loses nothing, and counts nothing twice."""

import collections
import os
import re
import shutil
import signal
import tempfile

import pytest

from harness import GPUPROF
from harness.watching import Watched, assert_same_usage

pytestmark = [
    pytest.mark.native,
    pytest.mark.skipif(not shutil.which("strace"), reason="needs strace"),
]

WRITES = "write pwrite64 fsync fdatasync ftruncate rename renameat renameat2 unlink unlinkat mkdir"
TRACED = ",".join(f"?{call}" for call in [*WRITES.split(), "mkdirat", "fchmod"])
# One in so many of the writes of pages is tried, unless this is 1.
PAGE_STRIDE = int(os.environ.get("GPUPROF_TEST_STRIDE", "12"))


def traced_round(run, folder, *options, status=0):
    log = run.path / "strace.log"
    strace = ["strace", "-y", "-o", log, "-e", f"trace={TRACED}", *options]
    watch = [GPUPROF, "watch", "--once", "--prometheus", folder.path / "out.prom", folder.path]
    run.bare(strace + watch, status=status)
    return log.read_text().splitlines()


def launches_in_metrics(folder):
    text = (folder.path / "out.prom").read_text()
    return sum(map(float, re.findall(r"^gpuprof_launches_total\S* (\S+)$", text, re.M)))


@pytest.fixture
def copy_of(run):
    """The copies are in memory if they can be, since a round syncs often."""
    with tempfile.TemporaryDirectory(
        dir="/dev/shm" if os.access("/dev/shm", os.W_OK) else None
    ) as top:
        yield lambda folder: Watched(
            run, shutil.copytree(folder.path, tempfile.mkdtemp(dir=top), dirs_exist_ok=True)
        )


@pytest.mark.parametrize("has_database", [False, True])
def test_a_kill_at_any_write_changes_no_answer(run, folder, copy_of, has_database):
    script = "alloc 1G; launch k 10; sync; print ready; pause; launch k 5; sync"
    job = folder.started(script, "first")
    if has_database:
        folder.once()
    launches = job.finish(input="\n").truth.totals["launches"]
    launches += folder.job("alloc 1G; launch k 7; sync", "second").truth.totals["launches"]
    wanted = folder.usage()
    assert sum(row["launches"] for row in wanted.values()) == launches

    lines = traced_round(run, copy_of(folder))
    counts = collections.Counter()
    for line in lines[:-1]:
        call = line.split("(")[0]
        counts[call] += 1
        # These change nothing that a process can see, so a kill at the next call does as well.
        if call == "fsync" or " = -1 " in line:
            continue
        if call == "pwrite64" and (counts[call] - 1) % PAGE_STRIDE:
            continue
        copy = copy_of(folder)
        kill = f"inject={call}:signal=KILL:when={counts[call]}"
        traced_round(run, copy, "-e", kill, status=-signal.SIGKILL)
        assert_same_usage(copy.usage(), wanted)
        copy.once("--prometheus", copy.path / "out.prom")
        assert (copy.records(), launches_in_metrics(copy)) == ([], launches), kill
        assert_same_usage(copy.usage(), wanted)
    assert counts["pwrite64"] > 10


def test_a_record_is_removed_only_once_its_commit_is_on_the_disk(run, folder):
    folder.job("launch k; sync")
    lines = traced_round(run, folder)
    removal = next(i for i, line in enumerate(lines) if re.match(r"unlink.*\.gpuprof\"", line))
    for name in ("usage.db-wal>", "usage.db>"):
        calls = [line.split("(")[0] for line in lines[:removal] if name in line]
        last_write = len(calls) - calls[::-1].index("pwrite64")
        assert {"fsync", "fdatasync"} & set(calls[last_write:])
    named = max(i for i, line in enumerate(lines[:removal]) if re.match(r"rename.*usage\.db", line))
    assert any(re.match(rf"fsync\(\d+<{folder.path}>", line) for line in lines[named:removal])


@pytest.mark.parametrize("call", ["pwrite64", "fdatasync"])
def test_a_full_disk_keeps_the_records(run, folder, call):
    folder.once()
    folder.job("alloc 1G; launch k 7; sync")
    wanted = folder.usage()
    traced_round(run, folder, "-e", f"inject={call}:error=ENOSPC", status=2)
    assert len(folder.records()) == 1
    assert folder.usage() == wanted
    folder.once()
    assert (folder.records(), folder.usage()) == ([], wanted)
