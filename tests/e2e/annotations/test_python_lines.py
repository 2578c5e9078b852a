"""Python lines in an embedder that is sanitized if the build is. tests/pythons has the rest."""

import subprocess
from collections import Counter

import pytest

from harness import EMULATED, pythons
from harness.pythons import PROGRAMS, assert_exact, by_line, marked, place

# There is no interpreter for the emulated processor.
__test__ = not EMULATED


@pytest.fixture
def python(run):
    code = "import sysconfig; print(sysconfig.get_config_var('INSTSONAME'))"
    library = subprocess.check_output([pythons.DEBIAN, "-c", code], text=True).strip()
    run.variables |= pythons.variables()
    return pythons.embed(run, library, "/usr")


@pytest.mark.parametrize("gate", ["open", "closed"])
def test_every_kind_of_frame(run, python, gate):
    assert_exact(run.preloaded([*python, PROGRAMS / "constructs.py", gate]))


def test_lock_waits(run, python):
    result = run.preloaded([*python, PROGRAMS / "locks.py", "cuda"])
    waits = sum((by_line(each, kinds=["lock_wait"]) for each in result.profiles), start=Counter())
    assert waits.total() == 6
    assert all(where for _, where in waits)


def test_a_gap_has_the_line_at_which_the_host_was(run, python):
    program = PROGRAMS / "gaps.py"
    gaps = run.preloaded([*python, program, "get"]).profile["activity"]["gaps"]
    assert (str(program), marked(program, "get during"), "get") in [
        place(gap["during"]) for gap in gaps
    ]
