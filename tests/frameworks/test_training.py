"""Eager PyTorch: a transformer under autocast, fed by a DataLoader with workers and pinning."""

import pytest

from harness import LIBRARY, Runner, frameworks
from harness.frameworks import assert_exact, launched, printed, python, region

STEPS = 12
TRAIN = python("train.py", "--steps", STEPS)
BATCH_BYTES = 2 * 16 * 128 * 8

pytestmark = pytest.mark.xdist_group("training")


@pytest.fixture(scope="module")
def bare(tmp_path_factory, cache):
    runner = Runner(tmp_path_factory.mktemp("bare"), frameworks.variables(cache))
    yield runner.bare(TRAIN)
    runner.close()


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


def test_steps_are_regions_with_autograds_work_and_the_window_drops_the_warm_up(run):
    env = {"NVTX_INJECTION64_PATH": LIBRARY, "GPUPROF_WINDOW": "profiler"}
    result = run.preloaded([*TRAIN, "--warm-up", 4], env=env)
    events = result.truth.events
    calls = [getattr(event, "api", None) for event in events]
    window = events[calls.index("cuProfilerStart") : calls.index("cuProfilerStop")]
    launches = sum(event.what == "launch" for event in window)
    assert result.profile["totals"]["launches"] == launches

    step = region(result.profile, "step #")
    assert step["calls"] == STEPS - 4
    assert step["launches"] + step["other_threads"]["launches"] == launches
    # One for the scaler's check of the gradients, and one for the loss.
    assert step["syncs"] == 2 * step["calls"]
    backward = region(result.profile, "step #", "backward")
    assert backward["other_threads"]["launches"] == step["other_threads"]["launches"] > 0


def test_the_usual_mistakes_show(run, bare):
    result = run.job([*TRAIN, "--extra-syncs", "--no-pinning", "--leak", "--load-ms", 5])
    assert_exact(result)
    totals, usual = result.profile["totals"], bare.truth.totals
    assert totals["syncs"] == usual["syncs"] + STEPS * printed(result)["parameters"]
    assert totals["pageable_copies"] == usual["pageable_copies"] + STEPS * 2
    assert totals["peak_bytes"] > usual["peak_bytes"]
