"""The pytest plugin, on tests that use the real PyTorch."""

import shutil

from harness import ROOT, frameworks
from harness.frameworks import assert_exact

MIB = 1 << 20


def test_each_test_has_its_own_work_and_tensor_peak(profiled, run):
    shutil.copy(frameworks.PROGRAMS / "tensor_tests.py", run.path / "test_gpu.py")
    (run.path / "pytest.ini").touch()
    shutil.copy(ROOT / "shim/api/pytest_gpuprof.py", run.path)
    env = {"PYTEST_ADDOPTS": None}
    result = profiled([frameworks.PYTHON, "-m", "pytest", "-p", "pytest_gpuprof"], env=env)
    assert "5 passed" in result.stdout
    assert_exact(result)
    seen = {
        each["name"].removeprefix("test_gpu.py::"): (
            each["launches"],
            each["syncs"],
            each["alloc_bytes"],
            each["counters"].get("torch_tensor_peak_bytes"),
        )
        for each in result.profile["regions"]
    }
    assert seen == {
        "test_before_cuda": (0, 0, 0, None),
        "test_large": (1, 0, 64 * MIB, 64 * MIB),
        # The driver sees no allocation here, so only the counter tells what the test needs.
        "test_small_in_the_cached_block": (1, 0, 0, 16 * MIB),
        "(fixtures)": (0, 1, 2 * MIB, None),
        "test_reads[2]": (0, 2, 0, MIB),
        "test_reads[3]": (0, 3, 0, MIB),
    }
