"""Ranges, rows and formats."""

import csv
import io
import json
import shutil
import signal
import time

import pytest

from harness import ROOT

from .folders import KEYS, WORK, busy_ns, near


def test_rows_over_time_and_ranges_add_up(folder):
    folder.job("a", f"alloc 1G; {WORK}; free")
    middle = f"@{time.time():.6f}"
    folder.job("b", f"alloc 2G; {WORK}; free", env={"CUDA_VISIBLE_DEVICES": 1})
    folder.job("b", f"alloc 3G; {WORK}")
    (whole,) = folder.rows(by="user").values()
    assert (whole["launches"], whole["peak_bytes"]) == (15, 3 * 2**30)
    assert folder.rows("--until", middle).keys() == {"a"}
    assert folder.rows("--since", middle, by="program,gpu").keys() == {("b", 0), ("b", 1)}
    steps = folder.rows("--since=1h", by="time", env={"TZ": "<+0545>-5:45"})
    assert all(name.endswith(":00+05:45") for name in steps)
    assert sum(row["launches"] for row in steps.values()) == 15
    assert sum(row["held_ns"] for row in steps.values()) == pytest.approx(whole["held_ns"], abs=9)


@pytest.mark.bulk
def test_busy_time_that_was_not_measured_is_null(folder):
    folder.job("a", f"alloc 1G; {WORK}", env={"GPUPROF_DEVICE_TIME": "off"})
    row = folder.rows()["a"]
    assert (row["busy_ns"], row["idle_byte_seconds"], row["launches"]) == (None, None, 5)
    assert "the busy time is not known" in folder.run.gpuprof("usage", folder.path).stdout


@pytest.mark.bulk
def test_work_that_nobody_waited_for_is_unmeasured_until_a_sync(folder):
    script = "alloc 1G; kernel k 100ms; launch k 3; sleep 400ms; print x; pause; sync"
    job = folder.start("a", script).wait_for("x")
    for _ in range(2):
        row = folder.rows()["a"]
        assert row["busy_ns"] + row["unmeasured_ns"] >= 3e8
        folder.fold()
    job.resume()
    truth = job.finish()
    for _ in range(2):
        row = folder.rows()["a"]
        assert (row["busy_ns"], row["unmeasured_ns"]) == (near(busy_ns(truth)), 0)
        folder.fold()


@pytest.mark.bulk
def test_memory_is_idle_once_the_last_kernels_must_have_ended(folder):
    folder.job("a", f"alloc 1G; {WORK}; launch k 2; sleep 500ms")
    for _ in range(2):
        row = folder.rows()["a"]
        assert row["busy_ns"] + row["unmeasured_ns"] >= 1.39e8
        assert row["idle_byte_seconds"] > 0.3 * 2**30
        folder.fold()


@pytest.mark.bulk
def test_a_record_from_before_there_was_busy_time_has_none(folder):
    shutil.copytree(ROOT / "tests/formats/version-1/records", folder.path, dirs_exist_ok=True)
    row = folder.rows()["workload"]
    assert (row["busy_ns"], row["launches"]) == (None, 24)


@pytest.mark.bulk
def test_a_death_that_nobody_saw_keeps_the_last_allocation_and_is_told(folder):
    folder.start("a", "alloc 1G; kill 9").finish(status=-signal.SIGKILL)
    assert "1 process was killed unseen" in folder.run.gpuprof("usage", folder.path).stdout
    for _ in range(2):
        assert folder.rows()["a"]["peak_bytes"] == 2**30
        folder.fold()


@pytest.mark.bulk
def test_mig_slices_are_apart_and_have_the_number_of_their_gpu(folder):
    env = {"SIMCUDA_DEVICES": 4, "SIMCUDA_MIG": 2}
    for number in (1, 2, 3):
        folder.job("a", f"device {number}; launch k {number}; sync", env=env)
    for reader in (env, {"LD_LIBRARY_PATH": None}):
        result = folder.run.gpuprof("usage", "--format=json", "--by=gpu", folder.path, env=reader)
        rows = json.loads(result.stdout)["rows"]
        assert {row["launches"]: row["gpu"] for row in rows} == {1: 0, 2: 1, 3: 1}
        folder.run.gpuprof("watch", "--once", folder.path, env=env)


@pytest.mark.bulk
def test_names_stay_text_in_every_format(folder):
    name = '=1+1,"<script>\x1b[2J'
    folder.job(name, "alloc 1G; launch k; sync")

    def output(*flags):
        return folder.run.gpuprof("usage", *flags, folder.path).stdout

    assert json.loads(output("--format=json"))["rows"][0]["program"] == name
    (row,) = csv.DictReader(io.StringIO(output("--format=csv")))
    assert row["program"] == "'=1+1,\"<script>\\x1b[2J"
    assert set(KEYS) <= row.keys()
    text = output("--by=time,user,program,gpu")
    assert "\x1b" not in text
    assert max(map(len, text.splitlines())) <= 80
    assert output("--by=time,program", "-o", "usage.html") == ""
    page = (folder.run.path / "usage.html").read_text()
    assert "&lt;script&gt;" in page
    assert '"<script>' not in page


@pytest.mark.bulk
def test_subfolders_are_read_and_nothing_counts_twice(folder):
    top, folder.path = folder.path, folder.path / "node1"
    folder.env["GPUPROF_DIR"] = folder.path
    folder.job("a", "launch k 3; sync")
    folder.fold()
    folder.job("a", "launch k 4; sync")
    for number in range(3):
        (top / f"bad{number}.gpuprof").write_text("nonsense")
    result = folder.run.gpuprof("usage", "--format=json", top, folder.path, top)
    assert json.loads(result.stdout)["total"]["launches"] == 7
    assert result.stderr.count("\n") == 1
    assert "3 files are left out" in result.stderr


@pytest.mark.bulk
def test_nothing_is_an_answer(folder):
    assert folder.rows(by="time") == {}
    assert "No use of a GPU" in folder.run.gpuprof("usage", "--since=1h30m", folder.path).stdout


@pytest.mark.bulk
@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--since=2026"], "'2026' is neither"),
        (["--since=1M"], "'1M' is neither"),
        (["--until=2026-02-30"], "is no day of the calendar"),
        (["--since=1h", "--until=2 days ago"], "is after --until"),
        (["--by=user,host"], "not 'host'"),
        (["--step=36h"], "--step takes"),
        (["-o", "records/usage.db"], "holds measurements"),
        (["missing"], "missing"),
    ],
)
def test_bad_input_is_named(folder, flags, message):
    assert message in folder.run.gpuprof("usage", *flags, folder.path, status=2).stderr
