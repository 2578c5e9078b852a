"""A handle or address that one thread frees goes to another before the first one's hook is done."""

import pytest

from harness import assert_matches_truth, losses, program, workload


@pytest.fixture(params=[0, 1], ids=["at-full-speed", "yielding"])
def raced(request, run):
    def start(command):
        env = {"SIMCUDA_CLOCK": "instant", "SIMCUDA_DEVICES": 4, "SIMCUDA_YIELD": request.param}
        result = run.preloaded(command, env=env)
        assert_matches_truth(result.profile, result.truth, ignore=["peak_bytes"])
        assert losses(result.profile) == []
        return result.profile

    return start


def test_modules(raced):
    profile = raced(workload("threads 4 { repeat 100 { launch of_%t_%i 2; unload } }"))
    assert len(profile["kernels"]) == 400


def test_contexts_on_several_devices(raced):
    profile = raced(program("stress/contexts"))
    assert profile["totals"]["launches"] == 4 * 25 * 3 * 12
    assert [device["live_bytes"] for device in profile["devices"]] == [0] * 4


@pytest.mark.parametrize(
    ("kind", "counted"),
    [
        ("contexts", ["launches", "frees"]),
        ("blocks", ["frees"]),
        ("mappings", ["frees"]),
        ("arrays", ["frees"]),
        ("graphs", ["graph_launches"]),
        ("libraries", ["launches"]),
    ],
)
def test_handles(raced, kind, counted):
    totals = raced([program("stress/handles"), kind])["totals"]
    assert totals["live_bytes"] == 0
    for key in ("launches", "graph_launches", "frees"):
        assert totals[key] == (4 * 50 if key in counted else 0), key
