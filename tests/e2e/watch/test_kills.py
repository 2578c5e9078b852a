"""A kill at any system call that writes loses nothing, and counts nothing twice."""

import collections
import os
import re
import shutil
import signal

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


def copy_of(run, folder):
    shutil.rmtree(run.path / "copy", ignore_errors=True)
    shutil.copytree(folder.path, run.path / "copy")
    return Watched(run, "copy")


@pytest.mark.parametrize("has_database", [False, True])
def test_a_kill_at_any_write_changes_no_answer(run, folder, has_database):
    script = "alloc 1G; launch k 10; sync; print ready; pause; launch k 5; sync"
    job = folder.started(script, "first")
    if has_database:
        folder.once()
    launches = job.finish(input="\n").truth.totals["launches"]
    launches += folder.job("alloc 1G; launch k 7; sync", "second").truth.totals["launches"]
    wanted = folder.usage()
    assert sum(row["launches"] for row in wanted.values()) == launches

    lines = traced_round(run, copy_of(run, folder))
    counts = collections.Counter(line.split("(")[0] for line in lines if "(" in line)
    assert counts["pwrite64"] > 10
    for call, count in counts.items():
        for at in range(1, count + 1, PAGE_STRIDE if call == "pwrite64" else 1):
            copy = copy_of(run, folder)
            kill = f"inject={call}:signal=KILL:when={at}"
            traced_round(run, copy, "-e", kill, status=-signal.SIGKILL)
            assert_same_usage(copy.usage(), wanted)
            copy.once("--prometheus", copy.path / "out.prom")
            assert (copy.records(), launches_in_metrics(copy)) == ([], launches), kill
            assert_same_usage(copy.usage(), wanted)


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
