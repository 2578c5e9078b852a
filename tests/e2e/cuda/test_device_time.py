"""Device time, against the simulated timeline."""

import random

import pytest

from harness import OLD_SIM, kernel, missed, program


def device(result, name):
    return kernel(result.profile, name)["device"]


def true_ns(result, name):
    return result.truth.kernels[name]["device_ns"]


def test_samples_are_few_and_within_5_percent(checked):
    result = checked("kernel a 50us; kernel b 3us; repeat 40 { launch a 50; launch b 200; sync }")
    for name, launches in (("a", 2000), ("b", 8000)):
        time = device(result, name)
        assert time["total_ns"] == pytest.approx(true_ns(result, name), rel=0.05)
        assert 8 < time["samples"] <= 8 + launches // 32
        assert (time["method"], time["covered_launches"]) == ("sample", launches)


def test_a_rare_large_shape_is_not_lost_among_small_ones(checked):
    result = checked("kernel a 1us; repeat 20 { launch a 255 1; launch a 1 4096 }; sync")
    assert device(result, "a")["total_ns"] == pytest.approx(true_ns(result, "a"), rel=0.01)


def test_a_period_of_64_does_not_fool_the_stride(checked):
    """Both sizes are in one class, and a fixed stride would only ever see one of them."""
    # Few enough launches that the limit on samples a second is not met, on any machine.
    result = checked("kernel a 1us; repeat 100 { launch a 32 64; launch a 32 127 }; sync")
    time = device(result, "a")
    assert 0 < time["error_ns"] < 0.15 * time["total_ns"]
    assert abs(time["total_ns"] - true_ns(result, "a")) <= 3 * time["error_ns"]


@pytest.mark.parametrize(
    ("block", "larger", "samples"),
    [("8us", 127, range(66, 155)), ("8us", 64, range(9, 18)), ("100ns", 127, range(9, 18))],
    ids=["long and varying", "steady", "short"],
)
def test_only_a_long_kernel_that_varies_is_sampled_more_closely(checked, block, larger, samples):
    result = checked(f"kernel a {block}; repeat 150 {{ launch a 1 64; launch a 1 {larger} }}; sync")
    assert device(result, "a")["samples"] in samples


def test_a_varying_kernel_of_milliseconds_is_timed_in_full_while_the_run_is_short(checked):
    result = checked("kernel a 50us; repeat 50 { launch a 1 64; launch a 1 127 }; sync")
    time = device(result, "a")
    assert (time["samples"], time["error_ns"]) == (100, 0)
    assert time["total_ns"] == pytest.approx(true_ns(result, "a"), rel=1e-4)


def test_all_times_every_launch_exactly(checked):
    sizes = random.Random(1).choices(range(1, 300), k=300)
    script = "kernel a 1us;" + "".join(f"launch a 1 {size};" for size in sizes) + "sync"
    result = checked(script, GPUPROF_DEVICE_TIME="all")
    time = device(result, "a")
    assert (time["samples"], time["error_ns"], time["method"]) == (300, 0, "all")
    assert time["total_ns"] == pytest.approx(true_ns(result, "a"), rel=1e-4)


def test_off_makes_no_event_and_gives_null(checked):
    result = checked("launch a 100; sync", GPUPROF_DEVICE_TIME="off")
    time = device(result, "a")
    assert (time["total_ns"], time["samples"], time["method"]) == (None, 0, "off")
    assert not [call for call in result.truth.calls if "Event" in call or call == "cuFuncLoad"]
    assert result.profile["missed"] == []


@pytest.mark.parametrize(
    "end", ["sync", "stream-sync", "event-sync", "spin", "d2h 1K", "free", "reset"]
)
def test_one_launch_gets_its_time(checked, end):
    assert device(checked(f"kernel a 70us; alloc 1K; launch a; {end}"), "a")["total_ns"] == 70_000


def test_it_never_waits_for_a_sample(checked):
    result = checked("launch a 100", SIMCUDA_HANG="a", SIMCUDA_CLOCK="real")
    assert result.truth.select("wait") == []
    assert device(result, "a")["total_ns"] is None
    assert missed(result.profile, "no device time") == 100


LOAD_NS = 20_000_000


def test_loading_is_in_the_first_host_time_and_not_in_the_first_sample(checked):
    result = checked("launch a 100; sync", SIMCUDA_LOAD_NS=LOAD_NS)
    calls = [call.api for call in result.truth.select("call")]
    assert calls.count("cuFuncLoad") == 1
    assert calls.index("cuFuncLoad") < calls.index("cuEventRecord")
    assert not device(result, "a")["includes_loading"]
    assert kernel(result.profile, "a")["first_host_ns"] > 0.9 * LOAD_NS


def test_loading_that_cannot_be_kept_out_is_labelled(checked):
    old = {"LD_LIBRARY_PATH": OLD_SIM, "SIMCUDA_CLOCK": "real"}
    time = device(checked("launch a; sync", SIMCUDA_LOAD_NS=LOAD_NS, **old), "a")
    assert time["includes_loading"]
    assert time["total_ns"] >= LOAD_NS


@pytest.mark.parametrize(
    "script",
    ["launch a 100000", "kernel a 50us; repeat 10000 { launch a 1 64; launch a 1 127 }"],
    ids=["steady", "varying"],
)
def test_the_rate_of_pairs_is_bounded(checked, script):
    result = checked(f"{script}; sync")
    seconds = result.profile["wall_ns"] / 1e9
    assert 8 < device(result, "a")["samples"] <= 8 + 251 + 1000 * seconds
    assert 2 <= result.truth.calls["cuEventCreate"] <= 4


def test_events_go_with_their_context(checked):
    result = checked(
        "repeat 3 { kernel a 10us; launch a 100; reset };"
        "device 1; kernel a 10us; launch a 100; sync",
        SIMCUDA_DEVICES=2,
    )
    assert device(result, "a")["total_ns"] == pytest.approx(4_000_000, rel=0.01)


def test_a_driver_that_refuses_events_costs_only_the_samples(checked):
    result = checked("launch a 1000; sync", SIMCUDA_FAIL="cuEventCreate=2")
    assert (result.profile["totals"]["errors"], missed(result.profile, "no device time")) == (
        0,
        1000,
    )
    assert 0 < result.truth.calls["cuEventCreate"] < 30


def test_events_go_with_a_detached_context(checked):
    assert device(checked([program("cuda/rare"), "detach"]), "brief")["samples"] == 2
