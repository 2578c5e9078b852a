"""Busy and idle time, on the real clock.

A busy machine changes the driver's log as it does the profile, and each figure is judged against
that log, by its own stated error and a margin.
"""

import contextlib
import functools
import signal

import pytest

from harness import kernel, program, workload
from harness.truth import Activity

pytestmark = pytest.mark.native

MS = 1_000_000
# More launches than can all be timed.
STEP = "launch-for a 60us..140us 100"


@pytest.fixture
def timed(checked):
    return lambda command, **env: checked(command, SIMCUDA_CLOCK="real", **env)


def thrice(test):
    """An interval may miss by chance, or where the thread was preempted within a call."""

    @functools.wraps(test)
    def tried(**arguments):
        for _ in range(2):
            with contextlib.suppress(AssertionError):
                return test(**arguments)
        return test(**arguments)

    return tried


def scene(name):
    return [program("cuda/activity"), name]


def assert_agrees(found, truth):
    assert found["span_ns"] == found["busy_ns"] + found["idle_ns"]
    margin_ns = found["error_ns"] + 0.02 * truth.span_ns
    assert found["busy_ns"] == pytest.approx(truth.busy_ns, abs=margin_ns)
    assert found["idle_ns"] == pytest.approx(truth.idle_ns, abs=margin_ns)


def agreed(result):
    assert_agrees(result.profile["activity"], result.truth.activity())
    return result.profile["activity"]


def sites(gap):
    return gap["from"]["function"], gap["to"]["function"]


@pytest.mark.parametrize(
    "script",
    [
        f"repeat 6 {{ {STEP} }}",
        "repeat 1000 { launch-for a 20us; busy 45us }",
        f"repeat 5 {{ stream 0; {STEP}; stream 1; {STEP}; sleep 20ms }}",
        f"repeat 4 {{ stream 0; {STEP}; stream 1; after 0; {STEP}; sleep 30ms }}",
        f"repeat 5 {{ stream 0; {STEP}; stream 1; after 0; launch a 200..400; sleep 20ms }}",
        f"threads 2 {{ stream 0; repeat 4 {{ {STEP}; sleep 30ms }} }}",
        "repeat 5 { repeat 4 { h2d 17M pinned async }; launch a; sleep 15ms }",
        f"stream; capture {{ {STEP} }}; repeat 5 {{ replay; sleep 20ms }}",
    ],
    ids=[
        "GPU-bound",
        "host-bound",
        "two streams overlap",
        "one stream waits for another",
        "the same, with pauses that are not foreseen",
        "two threads on one stream",
        "copies",
        "graphs",
    ],
)
@thrice
def test_busy_and_idle_time_are_the_drivers(timed, script):
    agreed(timed(f"{script}; sync"))


@thrice
def test_the_legacy_stream_and_a_blocking_one_take_turns(timed):
    agreed(timed(scene("legacy")))


@pytest.mark.parametrize(
    ("name", "before"), [("starved", "end_step"), ("starved-with-syncs", "read_loss")]
)
@thrice
def test_a_starved_gpu_has_its_gap_between_two_functions(timed, name, before):
    result = timed(scene(name))
    gaps = agreed(result)["gaps"]
    top = max(gaps, key=lambda gap: gap["idle_ns"] if gap["count"] > 1 else 0)
    assert (top["cause"], top["next"], sites(top)) == ("host", "kernel", (before, "begin_step"))


@thrice
def test_a_gap_right_after_a_sync_is_put_down_to_it(timed):
    gaps = agreed(timed("repeat 200 { launch-for a 100us; sync; busy 50us }"))["gaps"]
    assert sum(gap["count"] for gap in gaps if gap["cause"] == "sync") > 100


def idle_ns_of(gaps, **keys):
    return sum(gap["idle_ns"] for gap in gaps if keys.items() <= gap.items())


@thrice
def test_a_sync_that_finds_the_gpu_idle_is_not_blamed_for_it(timed):
    found = agreed(timed("repeat 10 { launch-for a 100us; sync; sleep 10ms; sync }"))
    assert idle_ns_of(found["gaps"], cause="host") > 0.75 * found["idle_ns"]


@thrice
def test_copies_and_memsets_end_gaps_of_their_own_kind(timed):
    step = "launch-for a 5us; busy 40us; d2d 4K async; busy 80us; memset 4K; busy 20us"
    gaps = agreed(timed(f"repeat 1500 {{ {step} }}"))["gaps"]
    kernels, copies, memsets = (
        idle_ns_of(gaps, cause="launch", next=kind) for kind in ("kernel", "copy", "memset")
    )
    assert 0 < kernels < copies < memsets


@pytest.mark.bulk
@thrice
def test_a_long_run_records_fewer_events_and_keeps_its_figures(timed):
    step = "repeat 10 { launch-for a 2us..6us; busy 20us }; busy 300us; launch-for b 4us; sync"
    result = timed(f"repeat 5000 {{ {step} }}")
    gaps, totals, truth = agreed(result)["gaps"], result.profile["totals"], result.truth
    true_ns = sum(each["device_ns"] for each in truth.kernels.values())
    assert totals["device_ns"] == pytest.approx(true_ns, abs=totals["device_error_ns"])
    assert result.profile["activity"]["span_ns"] == pytest.approx(
        truth.activity().span_ns, abs=2 * MS
    )
    # The budget alone would allow 1.85 a millisecond.
    assert truth.calls["cuEventRecord"] < 2100 + 0.9 * truth.activity().span_ns / MS
    placed = [gap for gap in gaps if gap["cause"] == "host" and gap["to"]["function"]]
    assert sum(gap["count"] for gap in placed) > 4500


@thrice
def test_a_host_function_is_no_kernels_time_and_is_in_the_error(run):
    profile = run.preloaded(scene("host-function")).profile
    time, found = kernel(profile, "a")["device"], profile["activity"]
    assert time["total_ns"] == pytest.approx(10 * MS, abs=time["error_ns"] + MS)
    assert profile["totals"]["device_ns"] == time["total_ns"]
    assert found["span_ns"] > 59 * MS
    assert found["busy_ns"] == pytest.approx(10 * MS, abs=found["error_ns"] + MS)


@thrice
def test_each_gpu_has_its_own_figures(timed):
    script = f"repeat 4 {{ device 0; {STEP}; {STEP}; device 1; {STEP}; sleep 25ms }}"
    result = timed(f"{script}; sync; device 0; sync", SIMCUDA_DEVICES=2)
    devices = result.profile["processes"][0]["activity"]["devices"]
    assert sorted(each["device"] for each in devices) == [0, 1]
    for each in devices:
        assert_agrees(each, result.truth.activity(each["device"]))
    for key in ("span_ns", "busy_ns", "idle_ns", "error_ns"):
        assert result.profile["activity"][key] == sum(each[key] for each in devices)


@thrice
def test_only_the_window_counts(run):
    outside = "launch-for out 10ms; sync; sleep 20ms"
    inside = "launch-for a 10ms; sync; sleep 10ms; launch-for a 10ms; sync"
    script = f"{outside}; repeat 2 {{ profiler-start; {inside}; profiler-stop; {outside} }}"
    result = run.preloaded(workload(script), env={"GPUPROF_WINDOW": "profiler"})
    work = result.truth.busy_stretches()
    found, window = result.profile["activity"], result.profile["window"]
    least_ns = Activity.of(work[1:3]).span_ns + Activity.of(work[4:6]).span_ns
    assert found["busy_ns"] == pytest.approx(40 * MS, abs=found["error_ns"] + MS)
    assert least_ns - found["error_ns"] - MS <= found["span_ns"] <= window["open_ns"] + MS


@thrice
def test_a_reset_begins_the_span_anew(run):
    result = run.preloaded(scene("reset"))
    found = result.profile["activity"]
    assert_agrees(found, Activity.of(result.truth.busy_stretches()[2:]))
    assert sum(gap["count"] for gap in found["gaps"]) == 1


@thrice
def test_a_killed_process_keeps_what_it_had_waited_for(run):
    script = f"repeat 4 {{ sleep 10ms; {STEP}; sync }}; kill {signal.SIGKILL.value}"
    result = run.job(workload(script), status=128 + signal.SIGKILL)
    agreed(result)


def test_off_gives_null(timed):
    profile = timed("launch a 10; sync", GPUPROF_DEVICE_TIME="off").profile
    assert profile["activity"] is profile["processes"][0]["activity"] is None
    assert profile["totals"]["unattributed_ns"] is profile["totals"]["transfer_ns"] is None
