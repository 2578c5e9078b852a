"""scripts/demo, the first command that a new user runs."""

import os

import pytest

from harness import BUILD, ROOT, SIM
from harness.installing import REUSING_CC

pytestmark = [pytest.mark.xdist_group("demo"), pytest.mark.timeout(1200)]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("demo")


def demo(run, folder, nvidia_smi, **variables):
    (run.path / "nvidia-smi").write_text(f"#!/bin/sh\n{nvidia_smi}\n")
    (run.path / "nvidia-smi").chmod(0o755)
    variables |= {"BUILD_DIR": folder, "PATH": f"{run.path}:{os.environ['PATH']}"}
    variables["CC"] = REUSING_CC
    return run.bare(ROOT / "scripts/demo", env=variables, timeout=1200)


def test_without_a_gpu_it_uses_the_simulated_driver_and_says_so(run, folder):
    result = demo(run, folder, "exit 9", LD_LIBRARY_PATH=None)
    assert "running on the SIMULATED driver" in result.stderr
    assert "GPU Sharing Profiler" in result.stderr
    assert "<html" in (folder / "demo/report.html").read_text()


def test_where_a_gpu_is_listed_it_uses_the_machines_driver(run, folder):
    """The machine's driver is played by the simulated one of the main build."""
    listing = "echo 'GPU 0: Model X (UUID: GPU-1)'"
    result = demo(run, folder, listing, LD_LIBRARY_PATH=SIM, LD_DEBUG="libs")
    assert "running on a real GPU: Model X\n" in result.stderr
    assert f"calling init: {BUILD}/tests/sim/libcuda.so.1" in result.stderr
