"""Runs scripts/gpu-check from a test, and reads its folder."""

import json
import os

from harness import ROOT

GPU_CHECK = ROOT / "scripts/gpu-check"
REAL_MACHINE = {name: os.environ.get(name) for name in ("LD_LIBRARY_PATH", "PATH")}


def results_in(folder):
    """Each check's latest entry, by name."""
    entries = map(json.loads, (folder / "results.jsonl").read_text().splitlines())
    return {entry["check"]: entry for entry in entries}


def verdicts_in(folder):
    return {name: entry["verdict"] for name, entry in results_in(folder).items()}


def rehearse(run, checks, clock="instant", status=77, **env):
    """A `status` of None allows for wrong figures, which the real clock can give by chance."""
    command = [GPU_CHECK, "--rehearse", "--out", "out", "--only", checks]
    result = run.bare(command, env={"SIMCUDA_CLOCK": clock, **env}, status=None, timeout=280)
    assert result.returncode in ((1, 77) if status is None else (status,)), (
        result.stdout + result.stderr
    )
    return results_in(run.path / "out")
