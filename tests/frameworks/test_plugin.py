"""The pytest plugin, on tests that use the real PyTorch."""

import json
import shutil

from harness import ROOT, frameworks
from harness.frameworks import assert_exact

MIB = 1 << 20


def pytest_on(run, program):
    shutil.copy(frameworks.PROGRAMS / program, run.path / "test_gpu.py")
    (run.path / "pytest.ini").touch()
    shutil.copy(ROOT / "shim/api/pytest_gpuprof.py", run.path)
    return [frameworks.PYTHON, "-m", "pytest", "-p", "pytest_gpuprof"]


def test_each_test_has_its_own_work_and_tensor_peak(profiled, run):
    result = profiled(pytest_on(run, "tensor_tests.py"), env={"PYTEST_ADDOPTS": None})
    assert "6 passed" in result.stdout
    assert_exact(result)
    seen = {
        each["name"].removeprefix("test_gpu.py::"): (
            each["launches"],
            each["syncs"],
            each["alloc_bytes"],
            each["counters"].get("torch_tensor_peak_bytes"),
        )
        for each in result.profile["regions"]
        if len(each["path"]) == 1
    }
    assert seen == {
        "test_before_cuda": (0, 0, 0, None),
        "test_large": (1, 0, 64 * MIB, 64 * MIB),
        # The driver sees no allocation here, so only the counter tells what the test needs.
        "test_small_in_the_cached_block": (1, 0, 0, 16 * MIB),
        "(fixtures)": (0, 1, 2 * MIB, None),
        "test_reads[2]": (0, 2, 0, MIB),
        "test_reads[3]": (0, 3, 0, MIB),
        "test_that_does_not_wait": (1, 0, 0, 17 * MIB),
    }
    assert result.profile["processes"][0]["unawaited_launches"] == 0
    assert result.profile["kernels"][0]["device"]["uncovered_launches"] == 0
    own = {
        each["name"].removeprefix("test_gpu.py::"): [
            each["counters"].get(f"torch_tensor_{figure}_bytes")
            for figure in ("rise", "requested", "kept", "released")
        ]
        for each in result.profile["regions"]
    }
    allocators = {
        by["test"]
        for site in result.profile["call_sites"]
        for by in site["tests"]
        if site["kind"] == "alloc"
    }
    assert allocators == {"test_gpu.py::test_large", "(fixtures)"}
    assert own["test_large"] == [64 * MIB, 64 * MIB, 0, 0]
    assert own["test_reads[2]"] == [0, 0, 0, 0]
    assert own["(fixtures)"] == [None, MIB, MIB, MIB]


def test_in_a_rearranged_suite_only_the_tests_that_got_worse_fail(run):
    command = pytest_on(run, "suite_tests.py")
    old = run.job(command, env={"PYTEST_ADDOPTS": None})
    changes = {"SUITE_ORDER": "reversed", "SUITE_CHANGES": "item,no-item,grow,shrink,add"}
    new = run.job(command, env={"PYTEST_ADDOPTS": None} | changes)
    assert_exact(new)
    flags = ["--format", "json", "--baseline", old.profile_path, new.profile_path]
    verdict = json.loads(run.gpuprof("check", *flags, env={"LD_PRELOAD": None}, status=1).stdout)
    failed = {
        each["metric"].removeprefix("region[test_gpu.py::"): each["value"] - each["baseline"]
        for each in verdict["findings"]
        if each["status"] in ("regression", "inconclusive")
    }
    # Its peak is the batch and its product: twice 64 more rows of 256 floats.
    assert 0 < failed.pop("test_attention[64]].counters.torch_tensor_rise_bytes") <= 128 << 10
    assert failed == {"test_inference].syncs": 1}
