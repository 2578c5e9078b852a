"""A step includes what other threads do meanwhile, unless that is another step's."""

import random

import pytest

from harness import program, workload


def lent(run, script):
    """Each region's launches by other threads."""
    profile = run.preloaded(workload(script)).profile
    return {"/".join(r["path"]): r["other_threads"]["launches"] for r in profile["regions"]}


def beside(theirs, own):
    """One launch in the regions `own`, while another thread is in `theirs`."""

    def inside(path, body):
        names = path.replace(" ", r"\20").split(">")
        return "; ".join([*(f"push {name}" for name in names), body, *["pop"] * len(names)])

    return inside(theirs, f"threads 1 {{ {inside(own, 'launch k')} }}")


@pytest.mark.parametrize(
    ("theirs", "own", "expected"),
    [
        ("step 1>backward", "cub::sort", [1, 1]),
        ("train>forward", "prefetch>copy", [1, 1]),
        ("step", "optimizer_step", [1]),
        ("step>backward", "backward", [1, 0]),
        ("worker>step", "worker>sort", [0, 1]),
        ("step 1>forward", "step 2>backward", [0, 0]),
        ("epoch>train_step", "worker>evalStep", [0, 0]),
        ("req-xKqZ", "req-bwPa>decode", [0]),
        ("GET /cart", "POST /users/alice", [0]),
        ("frame>render", "frame>encode", [0, 0]),
        ("job-7f3a", "job-09c1", [0]),
        ("a.py::test_one", "step>sort", [1]),
        ("a.py::test_one>step", "b.py::test_two>sort", [0, 0]),
    ],
)
@pytest.mark.parametrize("on_main", [True, False], ids=["main", "worker"])
def test_who_takes_the_work_of_a_thread_in_regions_of_its_own(run, theirs, own, expected, on_main):
    script = beside(theirs, own)
    found = lent(run, script if on_main else f"threads 1 {{ {script} }}")
    names = theirs.replace("step 1", "step #").split(">")
    assert [found["/".join(names[: i + 1])] for i in range(len(names))] == expected
    assert sum(found.values()) == sum(expected)


def test_a_helper_that_began_first_works_for_a_step_and_takes_nothing_from_it(run):
    steps = "push step; launch k; pop"
    found = lent(run, f"threads 1 {{ push loader; threads 1 {{ {steps} }}; pop }}")
    assert found == {"loader": 0, "step": 0}
    found = run.preloaded([program("annotations/regions"), "lasting-helper"]).profile["regions"]
    assert {r["name"]: (r["launches"], r["other_threads"]["launches"]) for r in found} == {
        "helper": (14, 0),
        "step": (1, 7),
        "train": (1, 7),
    }


@pytest.mark.parametrize("seed", range(4))
def test_the_steps_of_any_threads_add_up_to_the_drivers_log(run, seed):
    draw = random.Random(seed)

    def body(depth):
        parts = [f"launch k {draw.randint(1, 5)}"]
        for _ in range(draw.randint(1, 3) if depth else 0):
            name, threads = draw.choice(["a", "b", "c"]), draw.randint(1, 2)
            inner = f"push {name}; {body(depth - 1)}; pop"
            parts.append(draw.choice([inner, f"threads {threads} {{ {inner} }}", "sync"]))
        return "; ".join(parts)

    result = run.preloaded(workload(f"threads 3 {{ repeat 3 {{ push step; {body(3)}; pop }} }}"))
    (step,) = (region for region in result.profile["regions"] if region["path"] == ["step"])
    for key in ("launches", "syncs"):
        assert step[key] + step["other_threads"][key] == result.truth.totals[key]


def test_a_step_has_the_memory_that_a_helper_allocates_in_a_range(run):
    helper = "threads 1 { push cub; alloc 1M; alloc 2M; free; pop }"
    script = (
        f"push job; repeat 3 {{ push step; {helper}; pop }}; threads 1 {{ push job; alloc 8M }}"
    )
    regions = {r["name"]: r for r in run.preloaded(workload(script)).profile["regions"]}
    assert {name: r["live_bytes"] >> 20 for name, r in regions.items()} == {
        "job": 11,
        "step": 3,
        "cub": 3,
    }
    assert regions["step"]["transient_allocations"] == 3


def test_each_process_has_its_step_without_the_warm_up(run):
    step = "push batch; sleep 2ms; repeat 4 { push layer; launch k; pop }; launch loss; sync; pop"
    warm_up = "push batch; launch k 5; sleep 300ms; pop"
    script = f"kernel loss 3ms; push epoch; {warm_up}; repeat 9 {{ sleep 1ms; {step} }}; pop"
    (process,) = run.preloaded(workload(script), env={"SIMCUDA_CLOCK": "real"}).profile["processes"]
    found = process["step"]
    assert (found["region"], found["visits"]["count"], found["launches"]) == ("epoch/batch", 10, 50)
    assert found["lead_ns"] >= 3_000_000 and found["wait_ns"] > 0
    assert found["lead_ns"] + found["wait_ns"] <= found["cycle_ns"]
    assert 6_000_000 <= found["cycle_ns"] <= (process["wall_ns"] - 300_000_000) / 9


def test_a_late_rank_leads_the_table_of_steps(run):
    for rank in range(11):
        late = "sleep 150ms;" if rank == 5 else ""
        script = f"repeat 4 {{ push step; launch k; {late} launch k; sync; pop }}"
        run.preloaded(workload(script), env={"GPUPROF_DIR": "d", "RANK": rank, "WORLD_SIZE": 11})
    report = run.gpuprof("report", "d").stdout
    assert "Late: rank" in report
    assert "│ rank 5 (late) │" in report
    assert " more (max) " in report
