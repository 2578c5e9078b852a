"""The native programs of scripts/gpu-check, run to their end on the simulated driver."""

import re
import shutil

import pytest
from gpu.check.calibration import ASSUMED, figures
from gpu.check.checks import CHECKS
from gpu.command import rehearse

from harness import ROOT

MS = 1_000_000


def test_the_drivers_programs_agree_and_the_report_cannot_pass_for_a_gpus(run):
    results = rehearse(run, "driver,nvtx,short-kernels,waiting*,overhead-launches,cupy")
    assert {name: entry["verdict"] for name, entry in results.items()} == {
        "driver": "ok",
        "nvtx": "ok",
        "short-kernels": "ok",
        # Simulated kernels do nothing, so they never meet.
        "waiting": "incomplete",
        "waiting-one-connection": "incomplete",
        "overhead-launches": "measured",
        "cupy": "absent",
    }
    assert all(entry["simulated"] for entry in results.values())
    report = (run.path / "out/report.txt").read_text()
    assert "driver: ok" in report
    assert all(line.startswith("simulated|") for line in report.splitlines())
    assert "Passed" not in report and "CUPTI" not in report


@pytest.mark.skipif(not shutil.which("nvcc"), reason="nvcc is not installed")
def test_the_runtimes_programs_agree(run):
    results = rehearse(run, "runtime,graph,cublas,one-connection")
    assert [entry["verdict"] for entry in results.values()] == ["ok"] * 4


def test_busy_time_is_compared_on_the_real_clock(run):
    """How close gpuprof comes depends on the machine's load; the accuracy benchmark judges that."""
    results = rehearse(run, "gpu-bound,starved,launch-bound", status=None)
    rows = {name: {row["what"]: row for row in each["rows"]} for name, each in results.items()}
    busy = {name: each["busy ns of device 0"] for name, each in rows.items()}
    assert (busy["gpu-bound"]["truth"], busy["launch-bound"]["truth"]) == (200 * MS, 10 * MS)
    assert 75 * MS < busy["starved"]["truth"] < 102 * MS
    assert all(row["figure"] is not None for row in busy.values())
    assert rows["starved"]["idle % of device 0"]["truth"] > 40


def test_another_tenants_time_in_gpuprofs_figures_is_caught(run):
    results = rehearse(run, "nvtx", status=1, SIMCUDA_TENANT_NS=50_000)
    assert results["nvtx"]["why"] == "device ns of ranged_500us, and 1 more"


def test_calibration_finds_what_the_driver_was_set_to(run):
    """A slow machine only adds to the host's times, so these are judged from below."""
    settings = {"LAUNCH_NS": 60_000, "RECORD_NS": 30_000, "LATENCY_NS": 900_000, "QUEUE": 137}
    env = {f"SIMCUDA_{name}": value for name, value in settings.items()}
    env["SIMCUDA_DRIFT_PPM"] = 3000
    entry = rehearse(run, "calibration", clock="real", **env)["calibration"]
    assert entry["verdict"] == "measured"
    measured = {key: row["figure"] for (key, *_), row in zip(figures(), entry["rows"], strict=True)}
    assert measured["queue_depth"] == 137
    assert measured["launch_host_ns"] >= 60_000
    assert measured["record_host_ns"] >= 30_000
    assert measured["latency_ns"] >= 450_000
    assert min(measured[key] for key in measured if key.startswith("idle_pair")) >= 59_000
    assert (measured["empty_pair_ns/idle"] >= 30_000, measured["empty_pair_ns/busy"]) == (True, 0)
    # Its work is submitted at the very end of the call.
    assert abs(measured["after_submission_ns"]) < 30_000
    assert 1500 < measured["drift_ppm"] < 4500


def test_the_process_list_is_measured_in_a_container_too(run):
    env = {"SIMCUDA_PID_OFFSET": 1 << 23, "SIMCUDA_OTHER_BYTES": 5000}
    entry = rehearse(run, "process-list", **env)["process-list"]
    assert entry["verdict"] == "measured"
    assert [row["figure"] for row in entry["rows"]][:5] == [0, 0, 256 << 20, 256 << 20, 5000]


def test_the_assumed_values_are_the_simulators_defaults():
    rows = re.findall(r"^\| `(\w+)` \| `(\d+)` \|", (ROOT / "docs/simulator.md").read_text(), re.M)
    assert ASSUMED.items() <= {(name, int(value)) for name, value in rows}


def test_the_manual_names_every_check():
    manual = (ROOT / "docs/gpu-check.md").read_text()
    assert [check.name for check in CHECKS if f"`{check.name}`" not in manual] == []
