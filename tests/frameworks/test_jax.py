"""JAX's CUDA plugin as far as it goes with no device: it compiles, and annotates that with NVTX."""

import pytest

from harness import LIBRARY, Runner, frameworks, losses, program
from harness.frameworks import printed, python, region

COMPILE = python("jax_compile.py")

pytestmark = pytest.mark.xdist_group("jax")


@pytest.fixture(scope="module")
def witnessed(tmp_path_factory, cache):
    """The lines of a run under another NVTX tool."""
    runner = Runner(tmp_path_factory.mktemp("witnessed"), frameworks.variables(cache))
    env = {"NVTX_INJECTION64_PATH": program("frameworks/libnvtx-witness.so")}
    yield runner.bare(COMPILE, env=env).stdout.splitlines()
    runner.close()


def test_each_range_of_the_compiler_is_counted_under_its_registered_name(profiled, witnessed):
    result = profiled(COMPILE, env={"NVTX_INJECTION64_PATH": LIBRARY})
    profile = result.profile
    assert printed(result)["fusions"] > 0
    assert result.stdout.strip() in witnessed

    pushes = witnessed.count("witness: push TSL")
    # XLA also registers strings that name no range.
    assert witnessed.count("witness: register TSL") > pushes > 100
    compilers = [each for each in profile["regions"] if each["domain"] == "TSL"]
    assert sum(each["calls"] for each in compilers) == pushes
    assert all(each["name"].startswith("Xla") for each in compilers)
    assert any("XlaCompileBackend:#module=jit_train_step" in each["name"] for each in compilers)
    assert region(profile, "compile")["calls"] == region(profile, "after")["calls"] == 1
    assert losses(profile) == []
    assert profile["totals"]["launches"] == result.truth.totals["launches"] == 0
