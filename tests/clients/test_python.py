"""NVIDIA's cuda-bindings, alone and in a multiprocessing pool, and Halide's compiler."""

import sys
from pathlib import Path

import pytest

from harness import assert_matches_truth, kernel, losses

pytestmark = pytest.mark.native


def python(script, *arguments):
    return [sys.executable, "-B", Path(__file__).parent / "programs" / script, *arguments]


@pytest.mark.parametrize("version", [13000, 12000])
def test_cuda_bindings_equal_the_log(run, version):
    result = run.preloaded(python("bindings.py"), env={"SIMCUDA_VERSION": version})
    assert result.stdout == "there and back\n"
    assert_matches_truth(result.profile, result.truth)
    assert kernel(result.profile, "from_module")["launches"] == 100
    assert kernel(result.profile, "from_module")["replayed_launches"] == 15
    assert kernel(result.profile, "from_library")["launches"] == 7
    assert losses(result.profile) == []


@pytest.mark.parametrize("ending", ["close", "terminate"])
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_pool_gives_one_report_that_equals_the_logs(run, method, ending):
    result = run.job(python("pool.py", method, ending))
    assert result.stdout == "210\n"
    assert_matches_truth(result.profile, result.truth)
    assert result.profile["totals"]["launches"] == 210 + 3
    workers = [each["pid"] for each in result.profile["processes"] if each["launches"]]
    assert sorted(workers) == result.truth.pids
    assert len(workers) == 3


def test_forked_workers_report_for_themselves_under_a_bare_preload(run):
    result = run.preloaded(python("pool.py", "fork", "close"))
    assert len(result.profiles) == 3
    assert sum(profile["totals"]["launches"] for profile in result.profiles) == 210 + 3
    for profile in result.profiles:
        assert_matches_truth(profile, result.truth.of(profile["processes"][0]["pid"]))


def test_halide_equals_the_log(run):
    result = run.preloaded(python("halide_blur.py"))
    assert_matches_truth(result.profile, result.truth)
    assert [each["launches"] for each in result.profile["kernels"]] == [3, 3]
    assert result.profile["copies"]["d2h"]["bytes"] == 3 * 128 * 128 * 4
