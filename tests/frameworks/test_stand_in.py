"""The stand-ins themselves: a program gets from them what it asked for, or a loud failure."""

import subprocess

import pytest

from harness import SIM, assert_matches_truth, frameworks

pytestmark = pytest.mark.xdist_group("nvcc")


@pytest.fixture(scope="module")
def program(cache):
    """Built by nvcc and linked to NVIDIA's runtime, with no knowledge of the stand-in."""
    (toolkit,) = frameworks.FOLDER.glob("lib/python*/site-packages/nvidia/cu13")
    command = [toolkit / "bin/nvcc", frameworks.PROGRAMS / "runtime.cu", "-o", cache / "runtime"]
    command += ["-cudart=none", f"-L{toolkit}/lib", "-l:libcudart.so.13"]
    subprocess.run(command, check=True)
    return cache / "runtime"


def test_each_call_reaches_the_driver(run, program):
    result = run.bare(program, env={"SIMCUDA_CLOCK": "exact"})
    assert result.stdout.splitlines() == [
        "bytes: 1 2 3 1",
        "kinds: 0 1 2",
        "500 blocks: 0.010 ms",
        "at exit: cudaErrorCudartUnloading",
    ]
    truth = result.truth
    assert (result.stderr, truth.violations, truth.errors) == ("", [], {})
    counts = {name: (k["launches"], k["replayed_launches"]) for name, k in truth.kernels.items()}
    assert counts == {"chevrons": (1, 4), "by_api": (3, 0)}
    copied = {way: copies["bytes"] for way, copies in truth.copies.items() if copies["count"]}
    assert copied == {"h2d": 4096, "d2d": 4096, "d2h": 4}
    expected = {"syncs": 3, "memsets": 2, "allocs": 3, "frees": 2, "live_bytes": 4096}
    assert {key: truth.totals[key] for key in expected} == expected
    # The resolver gives this form only to a caller that asks as CUDA 13.
    assert truth.calls["cuCtxSynchronize_v2"] == 1


def test_the_profile_is_true_and_says_that_it_is_simulated(profiled, run, program):
    result = profiled(program)
    assert_matches_truth(result.profile, result.truth)
    assert "the driver is simulated" in run.gpuprof("report", result.profile_path).stdout


def test_failures_are_given_and_kept(run, program):
    result = run.bare([program, "fail"])
    assert result.stdout.splitlines()[:-1] == [
        "out of memory",
        "cudaErrorMemoryAllocation",
        "cudaSuccess",
        "cudaErrorInvalidDeviceFunction",
        "cudaErrorNotSupported",
        "cudaErrorNotSupported",
    ]
    assert result.stderr == "stand-in runtime: cudaLaunchHostFunc is not implemented\n"


def test_it_refuses_a_driver_that_is_not_the_simulated_one(run, program):
    source = "int cuGetProcAddress_v2(void) { __builtin_trap(); }"
    run.bare(["cc", "-shared", "-fPIC", "-xc", "-", "-o", "libcuda.so.1"], input=source)
    result = run.bare(program, env={"LD_LIBRARY_PATH": run.path}, status=1)
    assert "cudaErrorInsufficientDriver" in result.stdout
    assert "does not lead to the simulated driver" in result.stderr


def test_the_drivers_folder_offers_no_stand_in():
    """Tests of NVIDIA's own libraries have that folder in LD_LIBRARY_PATH."""
    offered = {path.name.partition(".")[0] for path in SIM.glob("*.so*")}
    assert offered == {"libcuda", "libnvidia-ml"}


def test_a_product_takes_time_by_its_size_and_what_cublas_lacks_fails(run):
    script = """if True:
        import torch
        a, b = torch.empty(3, 200, 400, device="cuda"), torch.empty(3, 400, 1000, device="cuda")
        a[0] @ b[0], a @ b, torch.addmm(b[0, 0], a[0], b[0]), a.half() @ b.half()
        a.double() @ b.double()"""
    result = run.bare([frameworks.PYTHON, "-c", script], status=1)
    launches = [each for each in result.truth.select("launch") if "gemm" in each.kernel]
    # 80 million multiply-adds take 8 µs in single precision, and 1 µs in half.
    assert [(each.kernel, round(each.ns / 1000)) for each in launches] == [
        ("stand_in_gemm_float", 8),
        ("stand_in_gemm_float", 24),
        ("stand_in_gemm_float", 8),
        ("stand_in_gemm_half", 3),
    ]
    assert "stand-in cuBLAS: cublasDgemmStridedBatched is not implemented" in result.stderr
    assert "CUBLAS_STATUS_NOT_SUPPORTED" in result.stderr
