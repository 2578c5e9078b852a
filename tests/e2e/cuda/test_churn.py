"""Loops that make a graph, stream, module or context at each step: exact counts in bounded room."""

import pytest

from harness import losses, missed, program, workload

QUIET = {"SIMCUDA_LOG": None, "SIMCUDA_CLOCK": "instant"}
NEW_KERNELS = ["update-kernels", "renew-kernels", "renew-counts", "renew-all"]


def churn(shape, steps):
    return [program("cuda/churn"), shape, steps]


@pytest.mark.parametrize("shape", NEW_KERNELS)
def test_graphs_past_the_limit_share_a_row_and_their_kernels_stay_exact(checked, shape):
    result = checked(churn(shape, 200), GPUPROF_DEVICE_TIME="all")
    mixed, *own = result.profile["graphs"]
    assert (mixed["id"], mixed["kernel_nodes"], len(own)) == (-1, None, 129)
    assert missed(result.profile, "share one row") == mixed["launches"] > 60
    assert losses(result.profile) == []
    true_ns = sum(launch.ns for launch in result.truth.select("graph"))
    assert result.profile["totals"]["graph_device_ns"] == pytest.approx(true_ns, rel=1e-4)


@pytest.mark.parametrize("shape", [*NEW_KERNELS, "update-bytes", "streams", "modules", "contexts"])
@pytest.mark.bulk
def test_more_steps_take_no_more_rows_and_little_more_record(run, shape):
    def measure(steps):
        folder = run.path / str(steps)
        result = run.preloaded(churn(shape, steps), env=QUIET | {"GPUPROF_DIR": folder})
        (record,) = folder.glob("*.gpuprof")
        return len(result.profile["graphs"]), record.stat().st_size

    (rows, size), (later_rows, later_size) = measure(200), measure(2000)
    assert later_rows == rows
    assert later_size <= 2 * size


@pytest.mark.parametrize(("graphs", "rows"), [(300, 300), (1100, 1024 + 1)])
def test_graphs_that_the_program_keeps_have_their_own_rows(checked, graphs, rows):
    assert len(checked(churn("keep", graphs)).profile["graphs"]) == rows


def test_mixed_graphs_count_only_inside_the_window(run):
    steps = "repeat 1100 { capture { launch k%i; launch all 2 }; replay }"
    script = f"stream; {steps}; profiler-start; replay 5; sync"
    profile = run.preloaded(workload(script), env=QUIET | {"GPUPROF_WINDOW": "profiler"}).profile
    replayed = {entry["name"]: entry["replayed_launches"] for entry in profile["kernels"]}
    assert replayed == {"k1099": 5, "all": 10}


def test_the_mixed_row_survives_saving_merging_and_the_gate(run):
    path = run.job(churn("renew-kernels", 200), env=QUIET).profile_path
    once, twice = run.report(path)["graphs"], run.report(path, path)["graphs"]
    assert len(twice) == len(once)
    assert "mixed │  varies" in run.gpuprof("report", path).stdout
    run.gpuprof("check", "--baseline", path, path)
