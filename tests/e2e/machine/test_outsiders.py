"""The processes that only NVML shows, and those that a record explains."""

import json
import subprocess
from pathlib import Path

import pytest

from harness import LIBRARY, escape, workload

pytestmark = [pytest.mark.native, pytest.mark.bulk]

GIB = 1 << 30
HOLD = "print ready; pause"


def rows_after_a_round(run, folder, env=None):
    """What two rounds of the service see: it takes two to know that memory was held."""
    for _ in range(2):
        stderr = run.gpuprof("watch", "--once", folder, env=env).stderr
    usage = run.gpuprof("usage", "--format", "json", "--by", "program,gpu", folder, env=env)
    return json.loads(usage.stdout)["rows"], stderr


@pytest.mark.parametrize("variables", [{}, {"SIMCUDA_MPS": 1}, {"SIMCUDA_MIG": 2}], ids=str)
def test_each_process_counts_once_on_the_gpu_that_a_record_names(run, variables):
    folder, env = run.path / "records", {"SIMCUDA_DEVICES": 2, **variables}
    recorded = {"LD_PRELOAD": LIBRARY, "GPUPROF_DIR": folder, **env}
    run.bare(workload(f"device 1; alloc 1G; {HOLD}"), env=recorded, background=True).wait_for(
        "ready"
    )
    run.bare(workload(f"device 1; alloc 2G; {HOLD}"), env=env, background=True).wait_for("ready")
    (row,), _ = rows_after_a_round(run, folder, env)
    assert (row["program"], row["peak_bytes"]) == ("workload", 3 * GIB)


def test_a_program_that_a_recorded_one_became_is_an_outsider(run):
    folder = run.path / "records"
    (run.path / "second").symlink_to(workload("")[0])
    becomes = f"exec ./second {escape(f'alloc 2G; sleep 250ms; {HOLD}')}"
    command = workload(f"launch k; sync; setenv GPUPROF_ENABLE 0; {becomes}")
    run.preloaded(command, json=False, env={"GPUPROF_DIR": folder}, background=True).wait_for(
        "ready"
    )
    rows, _ = rows_after_a_round(run, folder)
    assert {row["program"]: row["peak_bytes"] for row in rows} == {"workload": 0, "second": 2 * GIB}


def test_a_record_in_a_container_explains_the_pid_that_nvml_gives_on_the_host(run):
    folder = run.path / "records"
    container = ["unshare", "--pid", "--fork", "--mount-proc"]
    if subprocess.run([*container, "true"], capture_output=True, check=False).returncode:
        pytest.skip("this machine does not allow new namespaces")
    recorded = ["env", f"LD_PRELOAD={LIBRARY}", f"GPUPROF_DIR={folder}"]
    job = run.bare([*container, *recorded, *workload(f"alloc 1G; {HOLD}")], background=True)
    job.wait_for("ready")
    # The simulated NVML gives the pid that the process knows, which is 1.
    pid = int(Path(f"/proc/{job.pid}/task/{job.pid}/children").read_text())
    (row,), stderr = rows_after_a_round(run, folder, {"SIMCUDA_PID_OFFSET": pid - 1})
    assert stderr == ""
    assert row["peak_bytes"] == GIB and len(list(folder.glob("*.gpuprof"))) == 1


def test_pids_of_another_namespace_are_nobodys_and_the_service_says_so(run):
    folder, env = run.path / "records", {"SIMCUDA_PID_OFFSET": 5_000_000}
    folder.mkdir()
    run.bare(workload(f"alloc 2G; {HOLD}"), env=env, background=True).wait_for("ready")
    rows, stderr = rows_after_a_round(run, folder, env)
    assert rows == [] and "outside this container" in stderr
