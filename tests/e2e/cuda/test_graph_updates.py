"""Executable graphs that change between launches: exact counts, at a cost that does not grow."""

import pytest

from harness import LIBRARY, load_profile, program

QUIET = {"SIMCUDA_LOG": None, "SIMCUDA_CLOCK": "instant"}


def updates(scene, turns, seed=1):
    return [program("cuda/graph-updates"), scene, seed, turns]


@pytest.mark.parametrize(
    ("scene", "seed"), [("anything", 1), ("anything", 2), ("anything", 3), ("same-kernels", 4)]
)
def test_random_changes_keep_the_counts_exact(checked, scene, seed):
    result = checked(updates(scene, 50, seed))
    memsets = result.truth.select("memset")
    assert result.profile["memsets"]["bytes"] == sum(memset.bytes for memset in memsets) > 0


@pytest.mark.bulk
def test_sizes_that_never_repeat_take_no_more_record(run):
    def measure(turns):
        folder = run.path / str(turns)
        result = run.preloaded(updates("same-kernels", turns), env=QUIET | {"GPUPROF_DIR": folder})
        (record,) = folder.glob("*.gpuprof")
        return len(result.profile["graphs"]), record.stat().st_size

    rows, size = measure(0)
    assert rows == 64  # of 64 sizes the first is never launched; one row more takes the rest
    assert measure(2000) == (rows, size)


@pytest.mark.native
@pytest.mark.parametrize(("scene", "turns"), [("only-changes", 1000), ("same-kernels", 150)])
def test_changes_make_no_system_call(run, scene, turns):
    """The launches are too few for a bucket of their histogram to wrap, which maps a table."""
    trace = run.path / "trace"
    variables = [f"-ELD_PRELOAD={LIBRARY}", "-EGPUPROF_OUTPUT=out", "-EGPUPROF_FORMAT=json"]
    run.bare(["strace", "-o", trace, *variables, *updates(scene, turns)], env=QUIET)
    between = trace.read_text().partition('write(1, "start')[2].partition('write(1, "end')
    assert between[1]
    assert load_profile(run.path / "out")["totals"]["allocs"] > 0, "the library saw nothing"
    # Where the kernel has no fast clock, the simulated driver's own readings are system calls.
    assert [line for line in between[0].splitlines()[1:] if "clock_gettime" not in line] == []
