"""The gate and `diff` know a kernel, a graph or a range under the name of another build or run."""

import json
import random

import pytest

from harness import workload

from .made_up import MS, PASS, REGRESSION, against, check, one_run, region, save

JITTER = (1.0, 1.004, 0.997, 1.002, 0.999)
LAMBDAS = ("_Z4eachIZ4stepPfEUliE_EvT_", "_Z4eachIZ4stepPfEUliE0_EvT_")
STATIC = "__nv_static_24__{}_4_{}_cu__Z2goPf__Z4statPf"


def timed(times, jitter=1.0):
    """Each kernel has 100 launches, and takes that many milliseconds."""
    kernels = {name: (100, int(ms * MS * jitter)) for name, ms in times.items()}
    return one_run({"big": (100, 10_000 * MS)} | kernels)


def series(times):
    return [timed(times, jitter) for jitter in JITTER]


def numbered(times, first=0):
    return {f"fusion_{first + i}": ms for i, ms in enumerate(times)}


def worse(run, old, new, scope):
    old, new = save(run, "old.json", old), save(run, "new.json", new)
    result = run.gpuprof("check", "--format", "json", "--baseline", old, new, status=None)
    assert result.returncode in (PASS, REGRESSION), result.stdout
    findings = json.loads(result.stdout)["findings"]
    failed = [each for each in findings if each["status"] == "regression"]
    return [each["metric"] for each in failed if scope in each["metric"]]


def diff(run):
    return json.loads(run.gpuprof("diff", "--format", "json", "old.json", "new.json").stdout)


@pytest.mark.parametrize(
    ("old", "new", "blamed"),
    [
        ({STATIC.format("49d5f252", "k"): 4}, {STATIC.format("cf4180fc", "k"): 6}, ["stat"]),
        (dict(zip(LAMBDAS, (1, 10), strict=True)), {LAMBDAS[0]: 10}, []),
        (
            dict(zip(LAMBDAS, (1, 10), strict=True)),
            {LAMBDAS[0]: 15},
            ["each<step(float*)::{lambda(int)#*}>"],
        ),
        (numbered([4] * 31), numbered([4] * 30 + [8]), ["fusion_30"]),
        (numbered([1, 10]), numbered([10, 1]), []),
        (numbered([1, 10]), numbered([7, 0.7]), []),
        (numbered([1, 10]), numbered([6, 5]), ["fusion_0"]),
        (numbered([1, 5, 100]), numbered([100, 1, 7]), ["fusion_2"]),
        (numbered([10, 20, 30, 40, 999]), numbered([45, 20, 30, 40, 999], 7), ["fusion_7"]),
        (numbered([1, 20, 30, 999]), numbered([20, 40, 999]), ["fusion_1"]),
        (numbered([50, 100]), numbered([130]), []),
        (numbered([1, 10]), numbered([1, 10, 5]), ["fusion_2"]),
        ({"fused_add_1_kernel0": 4}, {"fused_add_kernel0": 6}, ["fused_add*_kernel*"]),
        ({"FUSION_1": 1, "FUSION_2": 10}, {"fusion_1": 10, "fusion_5": 1}, []),
        ({"FUSION_1": 4}, {"fusion_5": 6}, ["fusion*"]),
        ({"norm_fp16": 4}, {"norm_fp32": 8}, []),
    ],
)
def test_kernels_across_builds(run, old, new, blamed):
    found = worse(run, series(old), series(new), "kernel[")
    assert [metric[len("kernel[") : metric.rindex("]")] for metric in found] == blamed
    for metric in found:
        check(run, "--limit", f"{metric} <= 0", "new.json", status=REGRESSION)


def test_static_kernels_of_two_files_stay_apart(run):
    old = {STATIC.format("00000001", "a"): 4, STATIC.format("00000002", "b"): 400}
    new = {STATIC.format("00000003", "a"): 6, STATIC.format("00000004", "b"): 300}
    verdict = against(run, series(old), series(new), status=REGRESSION)
    (failed,) = [each for each in verdict["findings"] if each["status"] == "regression"]
    assert failed["change"] == pytest.approx(0.5, abs=0.01)
    assert diff(run)["came_and_went"] == []


@pytest.mark.parametrize("step", [0, 2])
def test_names_that_vary_between_the_runs_of_a_side(run, step):
    def side(ms):
        orders = [[1, ms], [ms, 1], [1, ms], [ms, 1], [ms, 1]]
        return [timed(numbered(orders[i], i * step), JITTER[i]) for i in range(5)]

    assert worse(run, side(10), side(10), "kernel[") == []
    assert worse(run, side(10), side(12), "kernel[") == ["kernel[fusion*].device.total"]


def test_renumbering_and_removing_fail_nothing_and_hide_nothing(run):
    chance = random.Random(1)

    def noisy(times):
        speed = chance.uniform(0.98, 1.02)
        kernels = numbered(times, chance.choice([0, 0, 3]))
        return [
            timed({name: ms * chance.gauss(speed, 0.003) for name, ms in kernels.items()})
            for _ in range(5)
        ]

    for _ in range(10):
        old = [chance.uniform(1, 20) for _ in range(chance.choice([2, 5, 40]))]
        new = chance.sample(old, len(old) - chance.choice([0, 1]))
        assert worse(run, noisy(old), noisy(new), "kernel[") == []
        new = chance.sample(old, len(old))
        new[new.index(max(new))] *= 2
        assert worse(run, noisy(old), noisy(new), "kernel[") != []


def test_a_large_familys_error_does_not_hold_up_the_verdict(run):
    def side(first):
        runs = [one_run({f"k_{first + i}": (100, MS) for i in range(50)}) for _ in JITTER]
        for kernel in (kernel for each in runs for kernel in each["kernels"]):
            kernel["device"]["error_ns"] = MS // 5
        return runs

    against(run, side(0), side(100), status=PASS)


def test_a_family_has_no_time_if_a_member_has_none(run):
    new = [one_run({"k_3": (100, 15 * MS), "k_4": (100, None)})] * 3
    save(run, "old.json", [one_run({"k_1": (100, 10 * MS), "k_2": (100, 10 * MS)})] * 3)
    save(run, "new.json", new)
    assert [each for each in diff(run)["times"] if "kernel[" in each["metric"]] == []


def test_a_rule_with_another_builds_hash_still_finds_its_kernel(run):
    name = "_Z4eachIZN33_INTERNAL_cf4180fc_4_k_cu__Z2goPf8timestepEPfEUliE_EvT_"
    rule = "kernel[each<_INTERNAL_49d5f252_4_k_cu__Z2goPf::timestep*].launches"
    verdict = check(run, "--limit", f"{rule} <= 100", save(run, "a", timed({name: 1})), status=PASS)
    assert verdict(rule)["value"] == 100


def graph_times(run, old, new, change_old=None):
    """The ratio of each graph's times, by its new id; and whether any came or went."""
    for name, script in (("old.json", old), ("new.json", new)):
        env = {"SIMCUDA_CLOCK": "instant"}
        profile = run.preloaded(workload(f"stream; {script}; sync"), env=env).profile
        for graph in profile["graphs"] if change_old and name == "old.json" else ():
            change_old(graph)
        (run.path / name).write_text(json.dumps(profile))
    changes = diff(run)
    assert [each for each in changes["came_and_went"] if each["kind"] == "graph"] == []
    times = {each["metric"]: round(each["new"] / each["old"], 1) for each in changes["times"]}
    return {name: ratio for name, ratio in times.items() if "graph[" in name and ratio != 1}


def captures(name, *grids, replays=(3, 3, 3)):
    each = (
        f"capture {{ launch {name} 2 {grid} }}; replay {count}"
        for grid, count in zip(grids, replays, strict=False)
    )
    return f"kernel {name} 100us; {'; '.join(each)}"


def test_graphs_are_known_under_new_kernel_names(run):
    old = captures(STATIC.format("49d5f252", "k"), 1, 8)
    new = captures(STATIC.format("cf4180fc", "k"), 8, 1)
    assert graph_times(run, old, new) == {}
    slower = new.replace("100us", "1000us")
    assert graph_times(run, old, slower) == {f"graph[{i}].device.total": 10 for i in (0, 1)}


def test_a_graph_of_more_kernels_than_its_row_lists_is_known_too(run):
    def script(first):
        launches = "; ".join(f"launch {'ab'[i % 2]}_{first + i}_{'xyz'[i % 3]}" for i in range(20))
        return f"capture {{ {launches} }}; replay 3"

    assert graph_times(run, script(0), script(95), lambda graph: graph.pop("layout")) == {}


def test_graphs_whose_sizes_changed_do_not_pair_by_order(run):
    ratios = graph_times(run, captures("k", 1, 16), captures("k", 32, 2))
    assert ratios == {f"graph[{i}].device.total": 2 for i in (0, 1)}


def test_graphs_with_no_signature_do_not_pair_by_id(run):
    def as_stored(graph):
        del graph["signature"], graph["layout"], graph["kernels"]

    assert graph_times(run, captures("k", 1, 16), captures("k", 16, 1), as_stored) == {}


@pytest.mark.parametrize(
    ("old", "new", "is_blamed"),
    [
        ([{"a": 4, "b": 1}], [{"a": 4, "c": 1}], True),
        ([{"a": 4, "b": 1}], [{"a": 4}], True),
        ([{"a": 4, "b": 1}], [{"c": 4, "b": 1}], False),
        ([{"a": 4}], [{"a": 4, "b": 1}], False),
        ([{"a": 4, "b": 1}, {"c": 1}], [{"a": 4, "c": 1}], False),
    ],
    ids=["replaced", "removed", "another", "took in a launch", "took in a graph"],
)
def test_a_slower_graph_is_known_by_most_of_its_kernels(run, old, new, is_blamed):
    def graph(nodes, ms):
        return {
            "id": 0,
            "signature": "k" + "".join(nodes) + "-s1",
            "kernel_nodes": sum(nodes.values()),
            "kernels": [{"name": name, "nodes": count} for name, count in nodes.items()],
            "launches": 100,
            "device": {"total_ns": int(ms * MS)},
        }

    def side(graphs, ms):
        return [one_run(graphs=[graph(each, ms * jitter) for each in graphs]) for jitter in JITTER]

    assert bool(worse(run, side(old, 10), side(new, 13), "graph[")) == is_blamed


def test_replays_may_move_between_the_sizes_of_a_graph(run):
    old, new = (captures("k", 1, 2, 4, replays=each) for each in ((4, 4, 4), (2, 7, 3)))
    assert graph_times(run, old, new) == {}


def steps(name, calls, launches=10):
    regions = []
    for size, count in calls.items():
        work = {"calls": count, "launches": count * launches, "peak_bytes": 1 << 20}
        regions += [region(name.format(size), **work)]
        regions += [region(f"{name.format(size)}/layer{i}", count, launches=count) for i in (1, 2)]
    return one_run(regions=regions)


@pytest.mark.parametrize("name", ["execute_context_0(#)_generation_{}(#)", "decode_{}", "bs{} fwd"])
def test_ranges_named_after_their_batch_are_one(run, name):
    one = name.format("#").replace("0", "#")
    old = steps(name, {2: 4, 4: 4, 6: 4})
    assert worse(run, old, steps(name, {2: 3, 4: 5, 5: 1, 6: 3}), "") == []
    assert [diff(run)[part] for part in ("counts", "came_and_went")] == [[], []]

    more = steps(name, {2: 3, 4: 6, 6: 3}, launches=11)
    more["regions"][2]["launches"] += 1
    assert sorted(worse(run, old, more, "")) == [
        f"region[{one}/layer2].launches",
        f"region[{one}].launches",
    ]
    rules = {f"region[{one}/layer2].launches": 13, f"launches per {name[:2]}*": 11}
    verdict = check(run, *(f"--limit={rule} <= 99" for rule in rules), "new.json", status=PASS)
    assert {rule: verdict(rule)["value"] for rule in rules} == rules

    (metric,) = worse(run, old, steps(name, {2: 2, 4: 5, 6: 3}, launches=11), "")
    assert metric.startswith("launches per ")
    verdict = check(run, f"--limit={metric} <= 10", "new.json", status=REGRESSION)
    assert verdict(metric)["value"] == 11


@pytest.mark.parametrize(
    ("old", "new", "is_blamed"),
    [
        ({2: (8, 2)}, {8: (2, 8)}, False),
        ({1: (8, 6), 2: (4, 7)}, {8: (2, 13)}, False),
        ({1: (8, 6), 2: (4, 6)}, {8: (2, 7)}, True),
    ],
)
def test_larger_batches_may_do_more_if_the_work_follows_their_size(run, old, new, is_blamed):
    old, new = (
        one_run(regions=[region(f"bs{size}", n, launches=n * k) for size, (n, k) in side.items()])
        for side in (old, new)
    )
    assert worse(run, old, new, "") == ["launches per bs#"] * is_blamed


@pytest.mark.parametrize(
    ("name", "renumbered", "other"),
    [("reduce2", "reduce13", "reduce_rows"), ("fused_add_0", "fused_add_12", "fused_add_mul_1")],
)
def test_a_starters_pattern_takes_in_no_other_family(run, name, renumbered, other):
    def profile(name, launches):
        return save(run, "p", one_run({name: (launches, MS), other: (1000, MS)}))

    run.gpuprof("budget", profile(name, 10), "-o", "b")
    check(run, "--budget", "b", profile(renumbered, 10), status=PASS)
    check(run, "--budget", "b", profile(renumbered, 20), status=REGRESSION)


def test_a_starter_budget_takes_any_batch(run):
    save(run, "old.json", steps("decode_bs{}", {2: 4, 4: 4}))
    run.gpuprof("budget", "old.json", "-o", "gpu.budget")
    same, more = (steps("decode_bs{}", {3: 8}, launches) for launches in (10, 12))
    check(run, "--budget", "gpu.budget", save(run, "new.json", same), status=PASS)
    check(run, "--budget", "gpu.budget", save(run, "new.json", more), status=REGRESSION)


@pytest.mark.parametrize(
    ("old", "new", "blamed"),
    [
        ({"layer1": 5, "layer2": 5}, {"layer1": 4, "layer2": 6}, "layer2"),
        ({"layer1": 9, "layer2": 5}, {"layer3": 1, "layer2": 6}, "layer2"),
        ({"test_x[2]": 9, "test_x[3]": 5}, {"test_x[4]": 99, "test_x[3]": 6}, "test_x[3]"),
    ],
)
def test_layers_and_tests_are_compared_one_by_one(run, old, new, blamed):
    old, new = (
        one_run(regions=[region(name, launches=count) for name, count in side.items()])
        for side in (old, new)
    )
    assert worse(run, old, new, "region[") == [f"region[{blamed}].launches"]
