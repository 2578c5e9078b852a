"""Eager PyTorch: a transformer under autocast, fed by a DataLoader with workers and pinning."""

from pathlib import Path

import pytest

from harness import LIBRARY, Runner, frameworks
from harness.frameworks import assert_brief, assert_exact, launched, printed, python, region
from harness.truth import Activity

STEPS = 12
TRAIN = python("train.py", "--steps", STEPS)
WARM_UP, LOAD_MS = 4, 20
BATCH_BYTES = 2 * 16 * 128 * 8

pytestmark = pytest.mark.xdist_group("training")


@pytest.fixture(scope="module")
def bare(tmp_path_factory, cache):
    runner = Runner(tmp_path_factory.mktemp("bare"), frameworks.variables(cache))
    yield runner.bare(TRAIN)
    runner.close()


@pytest.fixture(scope="module")
def windowed(tmp_path_factory, cache):
    """After the warm-up, with a slow loader in the training thread."""
    runner = Runner(tmp_path_factory.mktemp("windowed"), frameworks.variables(cache))
    flags = ["--warm-up", WARM_UP, "--workers", 0, "--load-ms", LOAD_MS]
    env = {"NVTX_INJECTION64_PATH": LIBRARY, "GPUPROF_WINDOW": "profiler"}
    # Kernels this long make busy time a good part of the span.
    env["SIMCUDA_SLOW"] = "*=8"
    yield runner.preloaded([*TRAIN, *flags], env=env)
    runner.close()


def before_and_in_window(truth):
    calls = [getattr(event, "api", None) for event in truth.events]
    start, stop = calls.index("cuProfilerStart"), calls.index("cuProfilerStop")
    return truth.events[:start], truth.events[start:stop]


def test_counts_equal_the_log_and_the_program_is_unchanged(profiled, bare):
    result = profiled(TRAIN)
    profile, truth = result.profile, result.truth
    assert_exact(result)
    assert (result.stdout, truth.totals) == (bare.stdout, bare.truth.totals)

    assert launched(truth, "stand_in_gemm_half") > 20 * STEPS
    # The scaler's kernel, and one of AdamW's: no step was skipped for an overflow.
    assert launched(truth, "amp_update_scale") == launched(truth, "Lerp") == STEPS
    assert profile["copies"]["h2d"]["pinned"]["bytes"] == STEPS * BATCH_BYTES
    assert profile["totals"]["peak_bytes"] == printed(result)["reserved_peak_bytes"]
    # The loader's workers are forked from a process with a context, and have nothing to report.
    assert printed(result)["workers"] == 2
    assert [process["pid"] for process in profile["processes"]] == truth.pids


def test_kernels_are_called_by_their_operations(windowed):
    labels = [kernel["label"] for kernel in windowed.profile["kernels"]]
    operations = {label.partition("<")[0] for label in labels}
    assert {"add", "copy", "fill", "layer_norm", "foreach_addcdiv"} <= operations
    assert [label for label in labels if "elementwise" in label or "#" in label] == []


def test_steps_are_regions_with_autograds_work_and_the_window_drops_the_warm_up(windowed):
    _, window = before_and_in_window(windowed.truth)
    launches = sum(event.what == "launch" for event in window)
    assert windowed.profile["totals"]["launches"] == launches

    step = region(windowed.profile, "step #")
    assert step["calls"] == STEPS - WARM_UP
    assert step["launches"] + step["other_threads"]["launches"] == launches
    # One for the scaler's check of the gradients, and one for the loss.
    assert step["syncs"] == 2 * step["calls"]
    backward = region(windowed.profile, "step #", "backward")
    assert backward["other_threads"]["launches"] == step["other_threads"]["launches"] > 0


@pytest.mark.parametrize("flags", [[], ["--emit-nvtx"]], ids=["plain", "emit_nvtx"])
def test_launches_per_step_equal_the_log_whatever_ranges_autograds_thread_opens(run, flags):
    """With over 3,072 words in a batch, the embedding's backward pass opens CUB's ranges."""
    command = python("train.py", "--steps", 6, "--warm-up", 2, "--batch", 32, "--workers", 0)
    result = run.job([*command, *flags], "--window", "profiler")
    _, window = before_and_in_window(result.truth)
    launches = sum(event.what == "launch" for event in window)
    regions = result.profile["regions"]
    assert any(r["launches"] and r["path"][0] != "step #" for r in regions)
    rules = [f"--limit=launches per step {sign} {launches / 4}" for sign in ("<=", ">=")]
    run.gpuprof("check", *rules, result.profile_path)
    assert_brief(run, result)
    assert f"with {launches // 4} launches" in result.stderr


def test_a_slow_loader_shows_as_idle_time_before_each_batchs_copy(windowed):
    before, _ = before_and_in_window(windowed.truth)
    earlier_work = sum(event.what in ("launch", "copy", "memset") for event in before)
    truth = Activity.of(windowed.truth.busy_stretches()[earlier_work:])
    found = windowed.profile["activity"]
    off = found["idle_ns"] / found["span_ns"] - truth.idle_ns / truth.span_ns
    assert abs(off) <= max(0.03, found["error_ns"] / found["span_ns"])

    # A loaded machine adds gaps of its own, and the window opens after its first batch is loaded.
    assert found["gaps"][0]["cause"] == "host"
    loading = [gap for gap in found["gaps"] if (gap["cause"], gap["next"]) == ("host", "copy")]
    assert sum(gap["idle_ns"] for gap in loading) >= (STEPS - WARM_UP - 1) * LOAD_MS * 10**6


def test_a_leak_that_grows_the_cache_every_fourth_step_shows_in_a_window(run, windowed):
    result = run.job(python("train.py", "--steps", 30, "--leak"), "--window", "profiler")
    step = region(result.profile, "step #")
    assert step["growing_calls"] < step["calls"] / 3
    assert step["growth_pace_bytes"] == pytest.approx(16 * 128 * 1000 * 2, rel=0.15)
    assert result.profile["advice"][0]["rule"] == "memory_growth"
    assert "memory_growth" not in [advice["rule"] for advice in windowed.profile["advice"]]


def test_a_loader_that_computes_is_where_the_host_was(run):
    result = run.job([*TRAIN, "--workers", 0, "--decode-ms", 150])
    loading = [gap for gap in result.profile["activity"]["gaps"] if gap["count"] >= STEPS / 2]
    line = loading[0]["during"]["python"]
    assert "zlib.compress" in Path(line["file"]).read_text().splitlines()[line["line"] - 1]


def test_the_usual_mistakes_show(run, bare):
    result = run.job([*TRAIN, "--extra-syncs", "--no-pinning", "--leak", "--load-ms", 5])
    assert_exact(result)
    assert_brief(run, result)
    totals, usual = result.profile["totals"], bare.truth.totals
    assert totals["syncs"] == usual["syncs"] + STEPS * printed(result)["parameters"]
    assert totals["pageable_copies"] == usual["pageable_copies"] + STEPS * 2
    assert totals["peak_bytes"] > usual["peak_bytes"]
    assert "launch_bound" not in [advice["rule"] for advice in result.profile["advice"]]
