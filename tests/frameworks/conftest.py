"""In this suite, every program gets the stand-in runtime."""

import pytest

from harness import Runner, frameworks


@pytest.fixture(scope="session")
def cache(tmp_path_factory):
    """Compiled kernels are shared by the tests of one worker."""
    frameworks.check_present()
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
def run(tmp_path, cache):
    runner = Runner(tmp_path, frameworks.variables(cache))
    yield runner
    runner.close()


@pytest.fixture(params=["preloaded", "job"])
def profiled(request, run):
    """Each way to profile: LD_PRELOAD=libgpuprof.so, and `gpuprof run`."""
    return getattr(run, request.param)
