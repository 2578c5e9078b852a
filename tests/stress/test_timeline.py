"""The timeline where drivers refuse, logs overflow, and streams, threads and windows come and go.

On the real clock a loaded machine lengthens every gap, so each test has a bound that this cannot
break.
"""

import itertools

import pytest

from harness import kernel, missed, program, workload

MS = 1_000_000
EXACT = {"SIMCUDA_CLOCK": "exact"}


@pytest.mark.parametrize("function", ["cuEventCreate", "cuEventRecord"])
def test_a_driver_that_refuses_events_is_seldom_asked_again(run, function):
    env = {"SIMCUDA_FAIL": f"{function}=2", "GPUPROF_DEVICE_TIME": "all"}
    result = run.preloaded(workload("launch a 1000; sync"), env=env)
    assert result.truth.errors[function, 2] <= 10
    assert missed(result.profile, "timing events that the driver refused") == 1000


def test_few_connections_that_are_learned_late_leave_no_partial_activity(run):
    script = "launch a 10; sync; setenv CUDA_DEVICE_MAX_CONNECTIONS 1; device 1; launch b 99; sync"
    profile = run.preloaded(workload(script), env={"SIMCUDA_DEVICES": "2"}).profile
    assert profile["activity"] is None
    assert kernel(profile, "b")["device"]["total_ns"] is None


@pytest.mark.native
def test_brief_closings_of_the_window_are_not_idle_time(run):
    """The launch after each comes soon enough to be a quick one."""
    script = "repeat 1000 { push w; launch a; pop; busy 150us }; sync"
    result = run.preloaded(workload(script), env={"GPUPROF_WINDOW": "range:w"})
    closed_ns = result.truth.activity().span_ns - result.profile["activity"]["span_ns"]
    assert closed_ns > 130 * MS


def test_a_burst_of_waits_between_streams_loses_nothing(run):
    script = "launch a 20; sync; stream 1; repeat 2000 { after 2 }; sleep 10ms; launch a 20; sync"
    activity = run.preloaded(workload(script), env=EXACT).profile["activity"]
    assert activity["error_ns"] < activity["idle_ns"] / 2


@pytest.mark.native
def test_work_that_follows_a_wait_outside_the_window_holds_the_next_window_up(run):
    outside = "launch b; sync; launch-for b 10ms"
    script = f"repeat 20 {{ push w; launch-for a 50us 2; sync; pop; {outside} }}; sync"
    profile = run.preloaded(workload(script), env={"GPUPROF_WINDOW": "range:w"}).profile
    assert profile["activity"]["busy_ns"] > 50 * MS


@pytest.mark.native
def test_a_wait_for_another_stream_is_not_the_time_of_the_kernels_behind_it(run):
    """After a long pause the mark's delay is not taken for work, and must still hold them up."""
    step = "sleep 25ms; stream 0; launch-for a 3ms; stream 1; after 0; launch-for b 20us 100; sync"
    result = run.preloaded(workload(f"launch-for b 20us 600; sync; repeat 12 {{ {step} }}"))
    device = kernel(result.profile, "b")["device"]
    assert device["total_ns"] - device["error_ns"] < 1.2 * result.truth.kernels["b"]["device_ns"]


def busy_time(profile, device):
    devices = profile["processes"][0]["activity"]["devices"]
    return next(each for each in devices if each["device"] == device)


@pytest.mark.native
def test_a_wait_for_another_device_is_in_the_error(run):
    result = run.preloaded([program("cuda/timeline"), "pipeline"], env={"SIMCUDA_DEVICES": "2"})
    time = busy_time(result.profile, 1)
    assert time["busy_ns"] - time["error_ns"] < result.truth.activity(1).busy_ns + 10 * MS


def test_a_thread_s_stream_does_not_go_on_in_the_next_thread(run):
    result = run.preloaded([program("cuda/timeline"), "successors"], env=EXACT)
    assert result.profile["totals"]["device_ns"] == pytest.approx(200 * MS, rel=1e-3)


@pytest.mark.native
def test_steps_behind_a_hung_kernel_are_bounded(run):
    script = "launch hung; launch a 140000"
    env = EXACT | {"SIMCUDA_HANG": "hung", "SIMCUDA_LAUNCH_NS": "200"}
    profile = run.preloaded(workload(script), env=env).profile
    assert missed(profile, "too many were waiting for the GPU") > 0
    assert missed(profile, "no sample was seen to finish") >= 140001


HELD_WORK = [
    pytest.param("repeat 450 { launch a; launch b }", marks=pytest.mark.bulk),
    pytest.param("repeat 900 { launch k%i }", marks=pytest.mark.bulk),
    pytest.param("repeat 300 { launch a 3; busy 300us }", marks=pytest.mark.bulk),
    pytest.param("repeat 450 { launch a; memset 1M }", marks=pytest.mark.bulk),
    "threads 4 { launch a 225 }",
]


@pytest.mark.parametrize("ahead", ["", "launch-for a 1ms 3; sync; launch-for a 1ms 200"])
@pytest.mark.parametrize("work", HELD_WORK)
def test_marks_leave_a_held_queue_900_places(run, ahead, work):
    """A program may queue work behind a kernel that it releases only afterwards."""
    script = f"memset 1M; {ahead}; launch gate; {work}"
    events = run.preloaded(workload(script), env=EXACT | {"SIMCUDA_HANG": "gate"}).truth.events
    held = itertools.dropwhile(lambda each: getattr(each, "kernel", None) != "gate", events)
    assert 0 < sum(getattr(each, "api", None) == "cuEventRecord" for each in held) <= 1024 - 901


def test_kernels_that_first_meet_a_queue_full_of_marks_are_timed_later(run):
    step = "launch-for wall 20ms; repeat 150 { launch-for k%i 50us }; sync"
    profile = run.preloaded(workload(f"repeat 20 {{ {step} }}"), env=EXACT).profile
    totals = [kernel(profile, f"k{number}")["device"]["total_ns"] for number in range(150)]
    assert totals == pytest.approx([MS] * 150, rel=0.02)


def test_streams_beyond_the_table_stay_on_their_device(run):
    """With few copy connections the copy gets no mark, which would tell its device."""
    script = "device 1; repeat 63 { stream %i; launch a }; stream 70; h2d 1M pinned async; sync"
    env = EXACT | {"SIMCUDA_DEVICES": "2", "CUDA_DEVICE_MAX_COPY_CONNECTIONS": "1"}
    profile = run.preloaded(workload(f"{script}; h2d 1M pinned async; sync"), env=env).profile
    assert [each["device"] for each in profile["processes"][0]["activity"]["devices"]] == [1]


def test_streams_beyond_the_table_on_two_devices_are_said_to_be_mixed(run):
    script = "repeat 2 { device %i; repeat 70 { stream %i; launch a }; sync }"
    profile = run.preloaded(workload(script), env=EXACT | {"SIMCUDA_DEVICES": "2"}).profile
    assert missed(profile, "may be in another device's busy time") >= 70


def test_marks_stop_as_soon_as_streams_outnumber_connections(run):
    """Each mark may hold up another stream. The kernels never end, so all the streams are busy."""
    script = "launch a 8; sync; repeat 40 { stream %i; launch-for a 100s }"
    result = run.preloaded(workload(script), env=EXACT)
    assert result.truth.calls["cuEventRecord"] < 2 * (8 + 16)


@pytest.mark.native
def test_a_gap_after_a_free_is_a_sync_s(run):
    blocks = "repeat 30 { alloc 256 }"
    script = f"{blocks}; repeat 30 {{ launch-for a 1ms; free }}"
    gaps = run.preloaded(workload(script)).profile["activity"]["gaps"]
    assert sum(gap["count"] for gap in gaps if gap["cause"] == "sync") > 0


def test_launches_with_no_forecast_and_no_measured_stretch_go_by_the_samples(run):
    """They are replayed before the first sample ends, on streams too crowded for marks."""
    result = run.preloaded(workload("repeat 40 { stream %i; launch-for a 20ms }; sync"), env=EXACT)
    assert result.profile["totals"]["device_ns"] == pytest.approx(800 * MS, rel=1e-3)


@pytest.mark.native
def test_a_gap_before_a_wait_for_another_stream_stays_idle(run):
    """Steps differ in length, so that no mark foresees the pause."""
    step = "sleep 10ms; stream 1; h2d 8M pinned async; stream 0; after 1; launch-for a 20us 20..60"
    warm_up = "h2d 8M pinned async; stream 0; launch-for a 20us 600; sync"
    result = run.preloaded(workload(f"{warm_up}; repeat 20 {{ {step} }}; sync"))
    activity = result.profile["activity"]
    assert activity["busy_ns"] - activity["error_ns"] < 1.5 * result.truth.activity().busy_ns


@pytest.mark.native
def test_a_mark_that_is_slow_to_complete_hides_no_gap(run):
    """The sync replays the log while the sample's first mark is still on its way."""
    script = "repeat 20 { sleep 5ms; launch-for a 100us; sync }"
    result = run.preloaded(workload(script), env={"SIMCUDA_LATENCY_NS": "200000"})
    assert result.profile["activity"]["idle_ns"] > 80 * MS
