"""The service tells of a fault once, and loses nothing by it."""

import fcntl
import json
import os
import shutil
import signal
import sqlite3
import tempfile
import time
from contextlib import closing
from pathlib import Path

import pytest

from harness import GPUPROF, LIBRARY, SIM, wait_until, workload
from harness.watching import Watched, stop

WORK = "alloc 1G; launch k 10; sync"
NOBODY = 65534

pytestmark = pytest.mark.bulk
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to act as another user")


def launches(folder):
    return folder.usage()["workload"]["launches"]


def fold_one(folder):
    folder.job(WORK)
    wait_until(lambda: not folder.records(), "the record to go")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent"], "cannot read the folder absent"),
        (["--every", "0", "."], "--every is 10ms or more"),
        (["--keep", "0", "."], "--keep is more than 0"),
    ],
)
def test_bad_usage_is_refused(run, arguments, message):
    assert message in run.gpuprof("watch", *arguments, status=2).stderr


def test_a_folder_has_one_service(folder):
    service = folder.service()
    folder.await_rounds(1)
    assert "already running" in folder.once(status=2).stderr
    folder.job(WORK)
    assert stop(service) == []
    assert (folder.records(), launches(folder)) == ([], 10)
    folder.once()


def test_a_subfolder_of_a_watched_folder_has_no_service_of_its_own(run, folder):
    service = folder.service()
    folder.await_rounds(1)
    inner, hidden = Watched(run, "records/node1"), Watched(run, "records/.mine")
    assert "takes in" in inner.once(status=2).stderr
    hidden.once()
    stop(service)
    inner.once()


def change(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)


def make_foreign(folder):
    for path in folder.path.glob("usage.db*"):
        path.unlink()
    change(folder.database, "CREATE TABLE recipes (name)")


def overwrite_pages(folder):
    data = folder.database.read_bytes()
    folder.database.write_bytes(data[:4096] + b"\xff" * (len(data) - 4096))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda folder: folder.database.write_text("words " * 99), "is not a database"),
        (lambda folder: change(folder.database, "PRAGMA user_version = 2"), "from a newer gpuprof"),
        (make_foreign, "is not gpuprof's database"),
        (overwrite_pages, "is corrupt"),
    ],
)
def test_a_bad_database_is_named_once_and_left_as_it_is(run, folder, spoil, message):
    folder.once()
    spoil(folder)
    folder.job(WORK)
    data = folder.database.read_bytes()
    assert message in folder.once(status=2).stderr
    assert message in run.gpuprof("usage", folder.path, status=2).stderr

    textfile = run.path / "out.prom"
    service = folder.service("--prometheus", textfile)
    for _ in range(3):
        wait_until(textfile.exists)
        textfile.unlink()
    assert (len(folder.records()), folder.database.read_bytes()) == (1, data)
    folder.database.rename(run.path / "away.db")
    wait_until(lambda: not folder.records(), "the record to go")
    (line,) = stop(service)
    assert message in line
    assert launches(folder) == 10


@pytest.mark.parametrize("name", ["usage.db", "usage.db-wal", "."])
def test_what_is_removed_under_the_service_is_written_again(run, folder, name):
    service = folder.service()
    fold_one(folder)
    if name == ".":
        folder.path.rename(run.path / "gone")
        shutil.rmtree(run.path / "gone")
        wait_until(lambda: service.stderr, "a message")
        folder.path.mkdir(exist_ok=True)
    else:
        (folder.path / name).unlink()
    fold_one(folder)
    lines = stop(service)
    assert any("was removed" in line for line in lines)
    assert len(lines) == len(set(lines))
    assert launches(folder) == 20


def test_an_unwritable_textfile_stops_nothing_else(run, folder):
    service = folder.service("--prometheus", run.path / "later/out.prom")
    fold_one(folder)
    folder.await_rounds(3)
    (run.path / "later").mkdir()
    (line,) = stop(service)
    assert "later/out.prom" in line
    assert "gpuprof_launches_total" in (run.path / "later/out.prom").read_text()


@pytest.mark.parametrize(
    "variables", [{"LD_LIBRARY_PATH": None}, {"SIMCUDA_FAIL": "nvmlInit_v2=9"}]
)
def test_the_service_does_without_nvml(folder, variables):
    service = folder.service(env=variables)
    fold_one(folder)
    folder.await_rounds()
    assert len(stop(service)) <= 1
    assert launches(folder) == 10


@pytest.mark.native
def test_an_nvml_that_hangs_holds_up_one_round_and_no_exit(run, folder):
    source = "int pause(); int nvmlInit_v2() { return pause(); } int nvmlShutdown() { return 0; }"
    (run.path / "nvml.c").write_text(source)
    run.bare(["cc", "-shared", "-fPIC", "nvml.c", "-o", "libnvidia-ml.so.1"])
    folder.job(WORK)
    service = folder.service(env={"LD_LIBRARY_PATH": run.path})
    fold_one(folder)
    folder.await_rounds(5)
    assert len(os.listdir(f"/proc/{service.pid}/task")) == 2
    (line,) = stop(service)
    assert "NVML did not answer in time" in line
    assert launches(folder) == 20


def test_a_reader_that_never_lets_go_keeps_its_view_and_stops_nothing(folder):
    service = folder.service()
    fold_one(folder)
    with closing(folder.connect()) as reader:
        reader.execute("BEGIN")
        assert reader.execute("SELECT sum(launches) FROM pieces").fetchone() == (10,)
        fold_one(folder)
        assert stop(service) == []
        assert launches(folder) == 20
        assert reader.execute("SELECT sum(launches) FROM pieces").fetchone() == (10,)


def test_read_locks_on_every_file_stop_nothing(folder):
    folder.job(WORK)
    folder.once()
    files = [path.open("rb") for path in folder.path.glob("usage.db*")]
    for file in files:
        fcntl.lockf(file, fcntl.LOCK_SH)
    folder.job(WORK)
    folder.once()
    assert (folder.records(), launches(folder)) == ([], 20)


@pytest.mark.parametrize("name", ["usage.db", "usage.db-wal", "usage.db-shm", "usage.db-journal"])
def test_a_link_is_never_followed(run, folder, name):
    target = run.path / "precious"
    target.write_text("precious")
    (folder.path / name).symlink_to(target)
    folder.job(WORK)
    assert launches(folder) == 10
    assert "cannot be trusted" in folder.once().stderr
    assert (folder.records(), launches(folder), target.read_text()) == ([], 10, "precious")


@pytest.fixture
def shared(run):
    """A folder that every user can reach and write, with a copy of the command beside it."""
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        Path(name).chmod(0o755)
        shutil.copy(GPUPROF, name)
        folder = Watched(run, Path(name, "records"))
        folder.path.chmod(0o1777)
        yield folder


def launches_for_nobody(run, folder):
    command = [folder.path.parent / "gpuprof", "usage", "--format", "json", folder.path]
    result = run.bare(command, user=NOBODY, group=NOBODY, cwd="/")
    return sum(row["launches"] for row in json.loads(result.stdout)["rows"])


@as_root
@pytest.mark.native
def test_any_user_reads_it_while_the_service_runs_and_after(run, shared):
    shared.started(f"{WORK}; print ready; pause")
    service = shared.service()
    shared.await_rounds()
    assert launches_for_nobody(run, shared) == 10
    stop(service)
    assert launches_for_nobody(run, shared) == 10
    service = shared.service()
    shared.job(WORK)
    shared.await_rounds()
    service.kill().finish(status=-signal.SIGKILL)
    assert launches_for_nobody(run, shared) == 20
    assert {path.stat().st_uid for path in shared.path.iterdir()} == {0}


@as_root
@pytest.mark.native
def test_another_users_database_is_neither_read_nor_used(run, shared):
    shared.job(WORK)
    shared.once()
    for path in shared.path.glob("usage.db*"):
        os.chown(path, NOBODY, NOBODY)
    assert shared.usage() == {}
    shared.job("launch k 3; sync")
    assert "belongs to another user" in shared.once().stderr
    assert launches(shared) == 3
    assert len(list(shared.path.glob("usage.db*.untrusted-*"))) == 4


@as_root
@pytest.mark.native
def test_a_copy_that_root_restores_is_not_counted_as_roots(run, shared):
    tools = [shutil.copy(path, shared.path.parent) for path in (LIBRARY, SIM / "libcuda.so.1")]
    program = shutil.copy(workload("")[0], shared.path.parent)
    env = {"LD_PRELOAD": " ".join(tools), "SIMCUDA_LOG": None, "SIMCUDA_SHARED": None}
    shared.job([program, WORK], env=env, user=NOBODY, group=NOBODY, cwd="/")
    (record,) = shared.records()
    data, before = record.read_bytes(), shared.usage(by="user")
    shared.once()
    record.write_bytes(data)
    assert shared.usage(by="user") == before != {}
    shared.once()
    assert (shared.records(), shared.usage(by="user")) == ([], before)


def test_an_open_record_of_another_host_stays_for_a_week(folder):
    folder.job(f"{WORK}; kill 9", status=-signal.SIGKILL)
    (record,) = folder.records()
    boot = Path("/proc/sys/kernel/random/boot_id").read_bytes().strip()
    host = os.uname().nodename.encode()
    data = record.read_bytes().replace(host + b"\0", b"x" * len(host) + b"\0", 1)
    data = data.replace(boot, b"0" * len(boot))
    record.write_bytes(data)
    folder.once()
    assert (folder.records(), launches(folder)) == ([record], 10)

    folder.database.unlink()
    age_s = 8 * 86400
    epoch_ns = int.from_bytes(data[88:96], "little") - age_s * 10**9
    record.write_bytes(data[:88] + epoch_ns.to_bytes(8, "little") + data[96:])
    os.utime(record, (time.time() - age_s,) * 2)
    folder.once()
    assert folder.records() == []
    assert folder.ask("SELECT sum(launches) FROM pieces") == 10
