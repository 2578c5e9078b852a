"""The region tree: its counters, other threads' work, and misuse."""

import json
import random
from collections import Counter

import pytest

from harness import assert_matches_truth, missed, program, workload

COUNTS = ("launches", "syncs", "implicit_syncs", "pageable_copies", "allocs", "frees")
COUNTS += ("alloc_bytes", "graph_launches", "replayed_launches")


def scenario(name):
    return [program("annotations/regions"), name]


def spelled(name):
    return "".join(f"\\{byte:02x}" for byte in name.encode())


def test_a_region_around_everything_equals_the_drivers_log(run, tree):
    result = run.preloaded(
        workload("""push all; launch a 3; h2d 1M; push in; d2h 1M pinned async; d2d 4K; sync
                    capture { launch b 2; d2d 4K async }; replay 3; alloc 1M; free; try alloc 9999G
                    pop; stream-sync; pop""")
    )
    assert_matches_truth(result.profile, result.truth)
    region, truth = tree(result.profile)["all"], result.truth
    for key in (*COUNTS, "peak_bytes", "live_bytes"):
        assert region[key] == truth.totals[key], key
    assert region["copies"] == sum(way["count"] for way in truth.copies.values())
    assert region["copy_bytes"] == sum(way["bytes"] for way in truth.copies.values())


@pytest.mark.parametrize("seed", range(3))
def test_random_trees_equal_a_model(run, tree, seed):
    choose = random.Random(seed).choice
    script, stack, blocks, model = [], [], [], {}
    keys = ("calls", "launches", "syncs", "transient_allocations", "live_bytes", "peak_bytes")

    def add(visits, key, amount):
        for path, _ in visits:
            row = model.setdefault(path, dict.fromkeys(keys, 0))
            row[key] += amount
            row["peak_bytes"] = max(row["peak_bytes"], row["live_bytes"])

    for number in range(400):
        action = choose(["push", "push", "pop", "pop", "pop", "launch k", "sync", "alloc", "free"])
        if action == "push":
            name = choose("xyz")
            stack.append((f"{stack[-1][0]}/{name}" if stack else name, number))
            add(stack[-1:], "calls", 1)
            action += f" {name}"
        elif action == "alloc":
            blocks.append(list(stack))
            add(stack, "live_bytes", 1024)
            action += " 1K"
        elif action == "free" and blocks:
            owners = blocks.pop()
            add(owners, "live_bytes", -1024)
            add(set(owners) & set(stack), "transient_allocations", 1)
        elif action == "pop" and stack:
            stack.pop()
        elif action in ("launch k", "sync"):
            add(stack, "syncs" if action == "sync" else "launches", 1)
        else:
            continue
        script.append(action)
    profile = run.preloaded(workload("; ".join(script))).profile
    assert tree(profile).column(*keys) == {path: (*row.values(),) for path, row in model.items()}

    above = []
    for region in profile["regions"]:
        assert region["path"][:-1] == above[: len(region["path"]) - 1]
        above = region["path"]


@pytest.mark.parametrize("seed", range(3))
def test_a_push_that_breaks_the_pattern_is_not_taken_for_the_usual_one(run, tree, seed):
    folded = {"step 1": "step #", "step 22": "step #", "step 3.5": "step #", "step #": "step #"}
    names = [*folded, "step", "step 1x", "step 1 more", "step1", "step2", "ste", "step "]
    folded["step 1 more"] = "step # more"
    choose = random.Random(seed).choice
    visits = [(choose(names), choose(names)) for _ in range(40)]
    visits = [visit for visit in visits for _ in range(choose([1, 4]))]
    script = "".join("push {}; push {}; pop; pop;".format(*map(spelled, each)) for each in visits)
    paths = [[folded.get(name, name) for name in visit] for visit in visits]
    expected = Counter("/".join(path[:depth]) for path in paths for depth in (1, 2))
    assert tree(run.preloaded(workload(script)).profile).column("calls") == expected


def test_times(run, tree):
    script = """kernel k 1us; h2d 1M; push outer; sleep 10ms
                repeat 2 { push inner; sleep 20ms; h2d 1M; launch k; sleep 5ms; launch k; pop }
                pop"""
    regions = tree(run.preloaded(workload(script)).profile)
    outer, inner = regions["outer"], regions["outer/inner"]
    assert outer["self_ns"] == outer["total_ns"] - inner["total_ns"] >= 9.9e6
    assert inner["self_ns"] == inner["total_ns"] == inner["visits"]["total_ns"] >= 49.5e6
    assert inner["first_ns"] in (inner["visits"]["min_ns"], inner["visits"]["max_ns"])
    after_setup_ns = 9.9e6 + inner["copy_ns"] + inner["dispatch_ns"]
    assert 39.6e6 <= inner["setup_ns"] <= inner["total_ns"] - after_setup_ns
    assert 29.7e6 <= outer["setup_ns"] <= outer["total_ns"] - 29.7e6


def test_growth_tells_a_leak_from_steady_use(run, tree):
    script = """repeat 5 { push leak; alloc 1M; pop }
                repeat 5 { push steady; alloc 1M; pop; free }"""
    regions = tree(run.preloaded(workload(script)).profile)
    assert regions.column("growing_calls", "growth_bytes", "live_bytes") == {
        "leak": (4, 4 << 20, 5 << 20),
        "steady": (0, 0, 0),
    }


def test_work_of_other_threads(run, tree, untimed):
    profile = run.preloaded(scenario("other-threads"), env=untimed).profile
    regions = tree(profile)
    assert regions.column("kind", "calls", "launches", "transient_allocations") == {
        "epoch": ("range", 1, 1220, 2),
        "train": ("region", 1, 6, 2),
        "train/step": ("region", 2, 6, 2),
        "loader": ("region", 2, 200, 0),
    }
    for path in ("train", "train/step"):
        others = regions[path]["other_threads"]
        assert (others["launches"], others["syncs"], others["alloc_bytes"]) == (214, 2, 4096)
    assert profile["missed"] == []


def test_other_work_counts_once_in_a_region_that_two_threads_are_in(run, tree):
    regions = tree(run.preloaded(scenario("shared")).profile)
    assert [region["other_threads"]["launches"] for region in regions.values()] == [5, 5]


def test_threads_that_race_to_make_regions_lose_nothing(run):
    profile = run.preloaded(scenario("race")).profile
    outer, *inner = (region for region in profile["regions"] if region["kind"] == "region")
    assert (outer["calls"], outer["counters"], outer["live_bytes"]) == (4000, {"sum": 4000}, 0)
    assert [(each["calls"], each["transient_allocations"]) for each in inner] == [(160, 160)] * 25
    ranges = [region for region in profile["regions"] if region["kind"] == "range"]
    assert [(each["calls"], each["open_calls"]) for each in ranges] == [(160, 0)] * 25


def test_misuse_is_counted_and_harms_nothing(run, tree):
    profile = run.preloaded(scenario("misuse")).profile
    assert tree(profile).column("calls", "open_calls") == {
        "ended twice": (1, 0),
        "(unnamed)": (1, 0),
        "(unnamed)/(unnamed)": (1, 0),
        "x" * 1024: (1, 0),
        "left by a thread": (1, 0),
        "next thread": (1, 0),
        "left at exit": (1, 1),
    }
    expected = {"no push": 2, "no start": 3, "null names": 2, "were cut": 1, "never popped": 2}
    assert {words: missed(profile, words) for words in expected} == expected


def test_very_deep_nesting(run, untimed):
    profile = run.preloaded(scenario("deep"), env=untimed).profile
    assert missed(profile) == missed(profile, "128 deep") == 100_000 - 128
    assert profile["missed"][0]["incomplete"]
    launches = [(region["name"], region["launches"]) for region in profile["regions"]]
    assert sorted(launches) == [("after", 2)] + [("deep", 1)] * 128


@pytest.mark.unsanitized
def test_past_the_limits_the_profile_is_incomplete_and_the_window_still_opens(run):
    profile = run.preloaded(scenario("too-many"), env={"GPUPROF_WINDOW": "range:late"}).profile
    assert profile["totals"]["launches"] == 101
    incomplete = [each["what"] for each in profile["missed"] if each["incomplete"]]
    assert sorted(incomplete) == [
        "ranges started while 4,096 were open",
        "visits to regions beyond the limit on their number",
    ]


def test_a_region_holds_hundreds_of_counters(run, tree):
    profile = run.preloaded(scenario("counters")).profile
    assert tree(profile)["step"]["counters"] == {f"bytes {i}": 2 * i for i in range(600)}
    assert profile["missed"] == []


def test_counters_in_names_take_no_memory(run, tree):
    sizes = []
    for count in (1_000, 100_000):
        folder = run.path / str(count)
        run.preloaded(scenario("numbered"), env={"COUNT": count, "GPUPROF_DIR": folder})
        sizes.append(sum(file.stat().st_size for file in folder.iterdir()))
    assert sizes[0] == sizes[1]
    assert tree(run.report(folder)).column("calls") == {
        "step #": 100_000,
        "step #/batch_#": 100_000,
        "step #/layer0": 33_334,
        "step #/layer1": 33_333,
        "step #/layer2": 33_333,
        "request #": 100_000,
    }


def test_a_forked_child_has_only_its_own_regions(run, tree, untimed):
    profiles = run.preloaded(scenario("fork"), env=untimed).profiles
    assert sorted(sorted(tree(profile)) for profile in profiles) == [["child"], ["parent", "range"]]
    assert [profile["missed"] for profile in profiles] == [[], []]


def test_open_regions_survive_sigkill(run, tree):
    script = "push train; push step; launch k 2; pop; push step; launch k 3; sleep 200ms; kill 9"
    profile = run.job(workload(script), status=137).profile
    assert tree(profile).column("calls", "open_calls", "launches") == {
        "train": (1, 1, 5),
        "train/step": (2, 1, 5),
    }
    assert tree(profile)["train/step"]["total_ns"] >= 100e6
    assert "train/step" in json.dumps(profile["processes"])


def test_a_budget_per_region_includes_other_threads_and_finds_folded_names(run):
    script = "repeat 4 { push step\\20%i; launch k 3; threads 1 { launch k 7 }; pop }"
    path = run.preloaded(workload(script)).profile_path
    run.gpuprof("check", "--limit", "launches per step <= 10", path)
    run.gpuprof("check", "--limit", "launches per step <= 9", path, status=1)
