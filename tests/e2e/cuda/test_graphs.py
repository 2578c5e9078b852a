"""Captures and graphs, against the driver's log."""

import pytest

from harness import kernel, missed, program, workload


@pytest.mark.parametrize("method", ["sample", "all"])
def test_what_is_captured_counts_at_each_replay(checked, scene, method):
    result = checked(scene("graphs", "everything"), GPUPROF_DEVICE_TIME=method)
    (graph,) = result.profile["graphs"]
    assert (graph["launches"], graph["kernel_nodes"]) == (7, 150)
    assert kernel(result.profile, "inside")["captured_launches"] == 150
    assert (result.profile["memsets"]["count"], result.profile["memsets"]["bytes"]) == (7, 2800)
    true_ns = sum(launch.ns for launch in result.truth.select("graph"))
    assert graph["device"]["total_ns"] == pytest.approx(true_ns, rel=0.05)
    assert result.profile["totals"]["graph_device_ns"] == graph["device"]["total_ns"]


def test_no_event_is_recorded_into_a_capture(checked):
    script = "stream; launch a 20; capture { launch a 200; launch new 20 }; replay; sync"
    result = checked(script, GPUPROF_DEVICE_TIME="all")
    assert kernel(result.profile, "a")["device"]["samples"] == 20
    assert result.truth.select("captured_event") == []


def test_the_same_graph_instantiated_again_is_one_graph(checked, scene):
    (graph,) = checked(scene("graphs", "instantiations")).profile["graphs"]
    assert graph["launches"] == graph["instantiations"] == 203


def test_changes_to_an_executable_graph_are_followed(checked, scene):
    assert kernel(checked(scene("graphs", "changes")).profile, "second")["replayed_launches"] == 202


@pytest.mark.parametrize("method", ["sample", "all"])
def test_timing_another_thread_does_not_disturb_a_capture(checked, scene, method):
    result = checked(scene("graphs", "neighbour"), GPUPROF_DEVICE_TIME=method)
    assert kernel(result.profile, "beside")["device"]["samples"] > 8


def test_launches_stop_asking_once_a_broken_capture_has_ended(checked, scene):
    result = checked(scene("graphs", "broken"), ignore=["violations"])
    assert {api.removesuffix("_ptsz") for _, api in result.truth.violations} == {
        "cuStreamSynchronize"
    }
    # Only a mark has a reason to ask. How many there are depends on where the host pauses.
    calls = result.truth.calls
    assert 0 < calls["cuStreamIsCapturing"] < calls["cuEventRecord"] + 10


def test_a_graph_made_before_the_window_is_known_inside_it(run):
    script = "stream; capture { launch a 3 }; replay 2; profiler-start; replay 5; sync"
    totals = run.preloaded(workload(script), env={"GPUPROF_WINDOW": "profiler"}).profile["totals"]
    assert (totals["captured_launches"], totals["replayed_launches"]) == (0, 15)


def test_changes_to_every_kind_of_node(run):
    profile = run.preloaded([program("cuda/rare"), "node-changes"]).profile
    replayed = {entry["name"]: entry["replayed_launches"] for entry in profile["kernels"]}
    assert replayed == {"first": 1, "first_child": 1, "second": 1, "second_child": 1}
    assert (profile["memsets"]["bytes"], profile["copies"]["h2d"]["bytes"]) == (440, 57)


def test_changes_to_nodes_inside_child_graphs(run):
    profile = run.preloaded([program("cuda/rare"), "inner-changes"]).profile
    assert (profile["memsets"]["count"], profile["memsets"]["bytes"]) == (3, 111)


def test_a_graph_that_cannot_be_read_makes_the_profile_incomplete(run):
    script = "stream; capture { launch a 3 }; replay 5; sync"
    profile = run.preloaded(workload(script), env={"SIMCUDA_FAIL": "cuGraphGetNodes=801"}).profile
    (entry,) = profile["missed"]
    assert "unreadable nodes" in entry["what"]
    assert (profile["totals"]["graph_launches"], entry["count"], entry["incomplete"]) == (
        5,
        5,
        True,
    )


def test_a_node_of_an_unknown_kind_is_not_taken_for_an_idle_one(checked, scene):
    assert missed(checked(scene("graphs", "opaque")).profile, "unreadable nodes") == 1 + 2 + 4
