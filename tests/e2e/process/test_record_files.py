"""GPUPROF_DIR: how a record file is made, and what happens when it cannot be."""

import json
import resource
import stat

import pytest

from harness import missed, program, workload

IN_FOLDER = {"GPUPROF_DIR": "a/b", "GPUPROF_FORMAT": "json"}
MANY_KERNELS = "repeat 2000 { launch k%i }"


def record(run, command, variables=None, **options):
    return run.preloaded(command, json=False, env=IN_FOLDER | (variables or {}), **options)


def test_the_file_is_private_reserved_and_stands_in_for_the_report(run):
    assert record(run, workload(MANY_KERNELS), umask=0).stderr == ""
    (path,) = (run.path / "a/b").iterdir()
    info = path.stat()
    assert stat.S_IMODE(info.st_mode) == 0o600
    assert info.st_blocks * 512 >= info.st_size
    assert run.report("a/b")["totals"]["launches"] == 2000


@pytest.mark.native
def test_the_file_is_made_exclusively_and_through_no_link(run):
    record(run, ["strace", "-o", "trace", "-e", "trace=openat", *workload(MANY_KERNELS)])
    opens = [line for line in (run.path / "trace").open() if ".gpuprof" in line]
    assert "O_EXCL" in opens[0]
    assert len(opens) > 1 and all("O_NOFOLLOW" in line for line in opens)


@pytest.mark.native
def test_idle_children_leave_no_files(run):
    record(run, [program("process/endings"), "idle-children"], status=7)
    assert len(list((run.path / "a/b").iterdir())) == 1


def test_a_child_never_writes_its_parents_file(run):
    script = "lock gpu.lock; unlock; fork 1 { repeat 3 { lock gpu.lock; unlock } }; wait"
    record(run, workload(script))
    files = (run.path / "a/b").iterdir()
    counts = [run.report(path)["sharing"]["phases"]["lock_acq"]["count"] for path in files]
    assert sorted(counts) == [1, 3]


def test_an_unusable_folder_costs_only_the_file(run):
    (run.path / "a").touch()
    warning, report = record(run, workload("launch step 3")).stderr.split("\n", 1)
    assert "a/b: part of the path is not a folder" in warning
    assert json.loads(report)["totals"]["launches"] == 3


@pytest.mark.no_tsan
def test_a_file_that_cannot_grow_says_so_and_the_process_reports(run):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))

    variables = {"SIMCUDA_LOG": None, "SIMCUDA_SHARED": None, "GPUPROF_FORMAT": "text"}
    stderr = record(run, workload(MANY_KERNELS), variables, preexec_fn=limit).stderr
    assert stderr.count("cannot grow the record file") == 1
    assert "2,000 launches" in stderr
    assert missed(run.report("a/b"), "could not grow") == 1


def test_a_spooled_record_is_copied_at_exit(run):
    script = f"{MANY_KERNELS}; print ready; pause"
    process = record(run, workload(script), {"GPUPROF_SPOOL": "spool"}, background=True)
    process.wait_for("ready")
    assert "is a stub" in run.gpuprof("report", "a/b", status=2).stderr
    assert run.report("spool")["totals"]["launches"] == 2000
    process.finish(input="\n")
    assert not list((run.path / "spool").iterdir())
    assert run.report("a/b")["totals"]["launches"] == 2000


def test_neither_environment_nor_secrets_are_kept(run):
    command = [*workload("launch step"), "--api-key=hunter2"]
    record(run, command, {"SOME_VARIABLE": "hunter2"})
    (path,) = (run.path / "a/b").iterdir()
    assert b"--api-key" in path.read_bytes() and b"hunter2" not in path.read_bytes()
