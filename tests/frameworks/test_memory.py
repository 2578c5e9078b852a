"""PyTorch runs out of memory, with each of its allocator's two ways to reserve it."""

import itertools

import pytest

from harness.frameworks import PROGRAMS, assert_exact, printed, python
from harness.pythons import marked, place

PROGRAM = PROGRAMS / "out_of_memory.py"
GIB = 1 << 30
OUT_OF_MEMORY = 2
ALLOCATING_CALL = {False: "cuMemAlloc_v2", True: "cuMemCreate"}

either_allocator = pytest.mark.parametrize("expandable", [False, True], ids=["plain", "expandable"])


def settings(expandable):
    return {"SIMCUDA_VRAM": "3G", "PYTORCH_ALLOC_CONF": f"expandable_segments:{expandable}"}


def assert_ran_out(result, expandable):
    assert_exact(result)
    truth, totals = result.truth, result.profile["totals"]
    assert truth.calls[ALLOCATING_CALL[not expandable]] == 0
    assert totals["errors"] == truth.errors[ALLOCATING_CALL[expandable], OUT_OF_MEMORY] > 0
    assert 2.9 * GIB < printed(result)["reserved_peak_bytes"] <= totals["peak_bytes"] <= 3 * GIB
    (failure,) = result.profile["memory_at_failure"]
    assert place(failure) == (str(PROGRAM), marked(PROGRAM, "step"), "evaluate")
    lines = [marked(PROGRAM, owner) for owner in ("step", "scratch", "model")]
    assert [each["python"]["line"] for each in failure["live"]] == lines


def held_at_first_failure(truth):
    before = itertools.takewhile(lambda e: getattr(e, "result", 0) != OUT_OF_MEMORY, truth.events)
    signs = {"alloc": 1, "free": -1}
    return sum(signs[event.what] * event.bytes for event in before if event.what in signs)


@either_allocator
def test_the_error_ends_the_program(profiled, expandable):
    result = profiled(python("out_of_memory.py"), env=settings(expandable), status=1)
    assert "torch.OutOfMemoryError: CUDA out of memory" in result.stderr
    assert_ran_out(result, expandable)


def test_the_report_does_not_blame_a_region_whose_block_the_steps_now_use(run):
    result = run.job(python("out_of_memory.py"), env=settings(False), status=1)
    report = run.gpuprof("report", result.profile_path).stdout
    table = report.split("Live when out of memory")[1].split("└")[0]
    assert "step #" in table and "the rest of the cache" in table
    assert "scratch" not in table
    (advice,) = (each for each in result.profile["advice"] if each["rule"] == "memory_growth")
    assert "out_of_memory.py:24, in evaluate" in advice["evidence"]


@either_allocator
def test_the_program_recovers_and_the_profile_keeps_whose_memory_it_was(run, expandable):
    result = run.job(python("out_of_memory.py", "--recover"), env=settings(expandable))
    assert_ran_out(result, expandable)
    assert result.profile["totals"]["live_bytes"] == printed(result)["reserved_bytes"] < 2 * GIB
    (failure,) = result.profile["memory_at_failure"]
    owners = {"/".join(each["region"]): each["bytes"] for each in failure["live"]}
    assert list(owners) == ["step #", "scratch", "model"]
    assert sum(owners.values()) == held_at_first_failure(result.truth)
