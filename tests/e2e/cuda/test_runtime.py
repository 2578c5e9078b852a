"""Habits of the CUDA runtime, acted out on the simulated driver."""

from harness import kernel, missed, program

MIB = 1 << 20


def scene(name):
    return [program("cuda/runtime"), name]


def test_a_context_released_at_exit_hides_no_leak(checked):
    profile = checked(scene("release-at-exit"), ignore=["live_bytes"]).profile
    assert (profile["totals"]["live_bytes"], profile["totals"]["frees"]) == (MIB, 1)


def test_cleaning_up_after_the_driver_has_shut_down_is_no_error(checked):
    profile = checked(scene("release-after-shutdown"), ignore=["errors", "violations"]).profile
    assert (profile["errors"], profile["totals"]["live_bytes"]) == ([], 9 * MIB)
    assert missed(profile, "refused") == 0


def test_events_and_memory_go_with_a_context_whose_retain_was_not_seen(checked):
    assert kernel(checked(scene("unseen-retain")).profile, "brief")["device"]["samples"] == 2


def test_a_kernel_is_loaded_ahead_in_the_context_of_each_launch(checked):
    result = checked(scene("shared-kernel"), SIMCUDA_DEVICES=2)
    loads = [(load.api, load.device) for load in result.truth.select("load")]
    assert loads == [("cuFuncLoad", 1), ("cuFuncLoad", 0), ("cuFuncLoad", 0)]
    assert kernel(result.profile, "shared")["device"]["samples"] == 3


def test_a_capture_that_no_hook_saw_begin_gets_no_event_and_is_listed(run):
    result = run.preloaded(scene("unseen-capture"))
    assert result.truth.totals["captured_launches"] == 100
    assert result.truth.select("captured_event") == result.truth.violations == []
    (entry,) = [each for each in result.profile["missed"] if "capture" in each["what"]]
    assert entry["incomplete"]
