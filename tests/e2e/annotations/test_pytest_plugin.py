"""The pytest plugin. PyTorch is faked, so that it can fail; tests/frameworks has the real one."""

import sys

import pytest

from harness import ROOT

pytestmark = pytest.mark.native

SUITE = """
import ctypes, pytest

cuda = ctypes.CDLL("libcuda.so.1")

@pytest.fixture(scope="session", autouse=True)
def gpu():
    context = ctypes.c_void_p()
    cuda.cuInit(0)
    cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
    cuda.cuCtxSetCurrent(context)
    cuda.cuCtxSynchronize()

def test_fails_inside_a_region():
    getattr(ctypes.CDLL(None), "gpuprof_region_push", len)(b"left open")
    pytest.xfail()

@pytest.mark.parametrize("count", [2, 3])
def test_syncs(count):
    for _ in range(count + EXTRA):
        cuda.cuCtxSynchronize()
"""

XFAIL = """
class Tensor:
    def __repr__(self):
        return str(cuda.cuCtxSynchronize())

@pytest.mark.xfail
def test_prints_its_arguments():
    (lambda tensor: 1 / 0)(Tensor())
"""

STAND_IN_TORCH = """
class cuda:
    peaks = [0, 0]
    is_initialized = lambda: True
    device_count = lambda: 2
    reset_peak_memory_stats = lambda device: cuda.peaks.__setitem__(device, 0)
    max_memory_allocated = lambda device: cuda.peaks[device]
"""

STAND_IN_STATS = """
    sizes = {"allocated": 0, "current": 0, "peak": 0}
    memory_stats_as_nested_dict = lambda device: {
        "requested_bytes": {"all": cuda.sizes}, "allocation": {"all": {"current": 10_000}}}
"""


def run_suite(start, folder, source):
    (folder / "pytest.ini").touch()
    (folder / "test_gpu.py").write_text(source)
    env = {
        "PYTHONPATH": ROOT / "shim/api",
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": 1,
        "PYTHONDONTWRITEBYTECODE": 1,
    }
    return start([sys.executable, "-m", "pytest", "-p", "pytest_gpuprof"], env=env)


def test_each_test_is_a_region_and_baselines_compare_test_by_test(run, tree):
    old = run_suite(run.job, run.path, SUITE + "EXTRA = 0")
    assert tree(old.profile).column("syncs") == {
        "(fixtures)": 1,
        "(fixtures)/gpu": 1,
        "test_gpu.py::test_fails_inside_a_region (report)": 0,
        "test_gpu.py::test_fails_inside_a_region": 0,
        "test_gpu.py::test_fails_inside_a_region/left open": 0,
        "test_gpu.py::test_syncs[2]": 2,
        "test_gpu.py::test_syncs[3]": 3,
    }
    check = ["check", "--baseline", old.profile_path]
    added = run_suite(run.job, run.path, SUITE + "EXTRA = 0\ndef test_new(): test_syncs(9)" + XFAIL)
    assert "test_new" in run.gpuprof(*check, added.profile_path).stdout
    worse = run_suite(run.job, run.path, SUITE + "EXTRA = 1")
    assert "test_syncs[3]" in run.gpuprof(*check, worse.profile_path, status=1).stdout


def test_tensor_peak_from_a_stand_in_for_pytorch(run, tree):
    (run.path / "torch.py").write_text(STAND_IN_TORCH)
    source = """if True:
        import sys
        def test_without(): assert "torch" not in sys.modules
        def test_large(): import torch; torch.cuda.peaks[:] = [100, 5 << 32]
        def test_small(): import torch; torch.cuda.peaks[0] = max(torch.cuda.peaks[0], 7)
        import pytest, unittest.mock
        @pytest.fixture
        def count():
            with unittest.mock.patch("torch.cuda.device_count") as mock: yield mock
        def test_mocked(count): count.assert_not_called()
        def test_broken(): import torch; torch.cuda.peaks = None"""
    counters = tree(run_suite(run.job, run.path, source).profile).column("counters")
    assert {path: values for path, values in counters.items() if values} == {
        "test_gpu.py::test_large": {"torch_tensor_peak_bytes": 5 << 32},
        "test_gpu.py::test_small": {"torch_tensor_peak_bytes": 7},
    }


def test_many_live_tensors_are_not_listed_and_another_allocator_gives_no_zeroes(run, tree):
    (run.path / "torch.py").write_text(STAND_IN_TORCH + STAND_IN_STATS)
    source = """if True:
        from torch import cuda
        def test_async(): pass
        def test_keeps(): cuda.sizes = {"allocated": 900, "current": 700, "peak": 800}"""
    counters = tree(run_suite(run.job, run.path, source).profile).column("counters")
    assert list(counters["test_gpu.py::test_async"]) == ["torch_tensor_peak_bytes"]
    assert counters["test_gpu.py::test_keeps"]["torch_tensor_kept_bytes"] == 2 * 700


def test_without_the_library_it_only_says_so(run):
    assert "gpuprof: not profiling" in run_suite(run.bare, run.path, SUITE + "EXTRA = 0").stdout
