"""Python lines in PyTorch, against what PyTorch itself says."""

import json

import pytest

from harness import Runner, frameworks
from harness.frameworks import assert_exact, python
from harness.pythons import assert_sites_add_up, by_line, marked, place

PROGRAM = frameworks.PROGRAMS / "lines.py"

pytestmark = pytest.mark.xdist_group("lines")


@pytest.fixture(scope="module", params=["preloaded", "job"])
def result(request, tmp_path_factory, cache):
    runner = Runner(tmp_path_factory.mktemp("lines"), frameworks.variables(cache))
    yield getattr(runner, request.param)(python(PROGRAM.name))
    runner.close()


def counts_by_number(profile, kind):
    found = by_line(profile, kinds=[kind])
    assert {where and where[0] for _, where in found} == {str(PROGRAM)}
    return {where[1]: count for (_, where), count in found.items()}


def test_syncs_have_the_lines_and_counts_of_pytorchs_sync_debug_mode(result):
    assert_exact(result)
    assert_sites_add_up(result.profile)
    warned = dict(json.loads(result.stdout)["syncs"])
    assert counts_by_number(result.profile, "sync") == warned
    ways = ["cuda", "item", "cpu", "nonzero", "print", "bool", "mask", "custom", "hook"]
    ways += ["main backward", "thread backward"]
    assert [way for way in ways if marked(PROGRAM, way) not in warned] == []


@pytest.mark.parametrize("caller", ["main backward", "thread backward"])
def test_autograds_allocations_go_to_the_line_that_called_backward(result, caller):
    found = counts_by_number(result.profile, "alloc")
    assert found[marked(PROGRAM, caller)] == json.loads(result.stdout)["allocations"][caller]


@pytest.mark.parametrize(
    ("step", "during"),
    [("pinned step", "pinned loop"), ("workers step", "workers loop"), ("alone step", "reading")],
)
def test_a_gap_names_the_line_that_waited_for_a_slow_loader(result, step, during):
    line = (str(PROGRAM), marked(PROGRAM, step), "load")
    gaps = result.profile["activity"]["gaps"]
    within = [gap for gap in gaps if place(gap["from"]) == place(gap["to"]) == line]
    longest = max(within, key=lambda gap: gap["idle_ns"])
    assert place(longest["during"])[:2] == (str(PROGRAM), marked(PROGRAM, during))
