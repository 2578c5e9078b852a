"""In this suite, `python` is each supported interpreter in turn."""

import pytest

from harness import Runner, pythons

# Debian's is static and not position-independent. The embedder has the interpreter in a library.
BUILDS = (*pythons.SUPPORTED, "debian", "embedded")
EMBEDDED = "3.12"


@pytest.fixture
def run(tmp_path):
    runner = Runner(tmp_path, pythons.variables())
    yield runner
    runner.close()


@pytest.fixture(params=BUILDS)
def python(request, run):
    """The command that starts it, with nothing imported that it can do without."""
    if request.param == "debian":
        return [pythons.DEBIAN, "-S"]
    home = pythons.home(EMBEDDED if request.param == "embedded" else request.param)
    if not home:
        pytest.skip("the interpreters come from conda-forge: install micromamba, mamba or conda")
    if request.param == "embedded":
        return pythons.embed(run, home / f"lib/libpython{EMBEDDED}.so", home)
    return [home / "bin/python", "-S"]
