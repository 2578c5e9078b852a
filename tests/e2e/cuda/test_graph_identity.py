"""A graph is known by what it holds: in any process, in any run, and to the gate."""

import json

import pytest

from harness import ROOT, kernel, workload

EXACT = {"SIMCUDA_CLOCK": "exact"}
KERNELS = "kernel embed 20us; kernel head 200us; stream"
EMBED = "capture { launch embed 2 }; replay 3"
HEAD = "capture { launch head 2 }; replay 5"


def saved(run, name, script, **options):
    """Leaves NAME.json, and the records in NAME."""
    env = EXACT | {"GPUPROF_DIR": name}
    run.preloaded(workload(f"{KERNELS}; {script}"), env=env, **options)
    run.gpuprof("report", "-o", f"{name}.json", name)
    return f"{name}.json"


def rows(profile):
    return [
        (graph["id"], [each["name"] for each in graph["kernels"]], graph["launches"])
        for graph in profile["graphs"]
    ]


def diff(run, old, new):
    return json.loads(run.gpuprof("diff", "--format", "json", old, new).stdout)


def graph_times(changes):
    times = [each for each in changes["times"] if each["metric"].startswith("graph[")]
    return {each["metric"]: round(each["new"] / each["old"], 1) for each in times}


def graph_arrivals(changes):
    return sorted(each["status"] for each in changes["came_and_went"] if each["kind"] == "graph")


def test_processes_share_a_row_only_for_the_same_work(run):
    saved(run, "a", f"{EMBED}; capture {{ launch embed; launch head }}; replay; sync")
    saved(
        run,
        "b",
        f"""launch other; memset 4K; {HEAD}; {EMBED};
            capture {{ launch head; launch embed }}; replay;
            capture {{ launch embed 2 4 }}; replay 7;
            capture {{ launch embed 2; memset 4K }}; replay 9; sync""",
    )
    for inputs in (["a", "b"], ["a.json", "b.json"]):
        profile = run.report(*inputs)
        assert rows(profile) == [
            (0, ["embed"], 6),
            (1, ["embed", "head"], 2),
            (3, ["embed"], 7),
            (4, ["embed"], 9),
            (5, ["head"], 5),
        ]
        head = profile["graphs"][-1]
        assert head["device"]["total_ns"] == pytest.approx(5 * 400_000, rel=0.01)


def test_signatures_are_those_that_stored_baselines_hold(run):
    script = "stream; memset 4K; capture { launch a 2; launch b 1 64; memset 4K }; replay; sync"
    (graph,) = run.preloaded(workload(script)).profile["graphs"]
    assert graph["signature"] == "k154a29d3ebc9-s835f4f16"


def test_a_row_names_the_kernels_with_most_nodes(run):
    script = "stream; capture { repeat 20 { launch k%i }; launch most 3 }; replay; sync"
    (graph,) = run.preloaded(workload(script)).profile["graphs"]
    assert (len(graph["kernels"]), graph["kernel_nodes"]) == (8, 23)
    assert graph["kernels"][0] == {"name": "most", "label": "most", "nodes": 3}


def test_queued_work_follows_its_graph_to_a_new_id(run):
    saved(run, "a", f"{EMBED}; sync")
    saved(run, "b", f"{HEAD}; kill 9", status=-9, json=False)
    for inputs in (["a", "b"], ["a.json", "b.json"]):
        profile = run.report(*inputs)
        assert rows(profile)[1] == (1, ["head"], 5)
        assert [each["name"] for each in profile["processes"][1]["queued"]] == ["graph 1"]


def test_runs_are_compared_graph_by_graph_whatever_their_order(run):
    old = saved(run, "old", f"{EMBED}; {HEAD}; sync")
    larger = "capture { launch head 2 2 }; replay 5"
    changes = diff(run, old, saved(run, "new", f"{larger}; {EMBED}; sync"))
    assert (graph_times(changes), graph_arrivals(changes)) == ({"graph[0].device.total": 2}, [])

    other = saved(run, "other", f"capture {{ launch third 2 }}; replay; {HEAD}; sync")
    changes = diff(run, old, other)
    assert (graph_times(changes), graph_arrivals(changes)) == ({}, ["gone", "new"])


def test_a_baseline_with_no_signatures_is_compared_by_size(run):
    new = saved(run, "new", "capture { launch a }; replay 2; sync")
    changes = diff(run, ROOT / "tests/formats/version-1/profile.json", new)
    assert graph_arrivals(changes) == []
    assert list(graph_times(changes)) == ["graph[0].device.total"]


def test_the_time_of_a_kernel_that_ran_in_graphs_does_not_pass_for_all_of_it(run):
    old = saved(run, "old", "launch head 13; launch embed; sync")
    new = saved(run, "new", f"launch head 3; launch embed; sync; {HEAD}; sync")
    profile = run.report(new)
    assert kernel(profile, "head")["device"]["uncovered_launches"] == 10
    assert kernel(profile, "embed")["device"]["uncovered_launches"] == 0

    for rule, status in {
        "kernel[head].device.total <= 1 ms": 3,
        "kernel[head].device.total >= 1 ms": 3,
        "kernel[head].device.total <= 0.1 ms": 1,
        "kernel[embed].device.total <= 1 ms": 0,
        "graph[0].device.total <= 1 ms": 1,
        f"graph[{profile['graphs'][0]['signature']}].launches <= 4": 1,
    }.items():
        run.gpuprof("check", "--limit", rule, new, status=status)
    assert "kernel[head].device.total" not in [t["metric"] for t in diff(run, old, new)["times"]]

    lines = run.gpuprof("report", "--format", "prometheus", new).stdout.splitlines()
    (partial,) = [line for line in lines if 'part="outside_graphs"' in line]
    assert partial.startswith("gpuprof_kernel_device_seconds_total") and '"head"' in partial
