"""Device time, against the simulated timeline."""

import random

import pytest

from harness import OLD_SIM, kernel, missed, program, workload


def device(result, name):
    return kernel(result.profile, name)["device"]


def true_ns(result, name):
    return result.truth.kernels[name]["device_ns"]


def assert_total_is_right(result):
    """Stretches measure it, whatever was sampled. Events give their times as floats."""
    totals = result.profile["totals"]
    launches = result.truth.select("launch")
    whole_ns = sum(each.ns for each in launches if each.how != "captured")
    assert totals["device_ns"] == pytest.approx(whole_ns, rel=1e-3)
    rows = [row["device"] or {} for row in result.profile["kernels"] + result.profile["graphs"]]
    parts_ns = sum(row.get("total_ns") or 0 for row in rows)
    assert parts_ns + totals["unattributed_ns"] == totals["device_ns"]


def assert_is_held(result, name):
    time = device(result, name)
    margin_ns = time["error_ns"] + 1e-4 * true_ns(result, name)
    assert time["total_ns"] == pytest.approx(true_ns(result, name), abs=margin_ns)


def marks(result):
    return result.truth.calls["cuEventRecord"] - len(result.truth.select("untimed_event"))


LONG_IN_32 = "launch-for a 100us 31; launch-for a 3ms; sync"
# Each fools samples that nothing holds to a total. Most are too long to be timed in full.
SHAPES = {
    "1 in 32 is long": f"repeat 20 {{ {LONG_IN_32} }}",
    "1 in 32 is long, for longer": f"repeat 100 {{ {LONG_IN_32} }}",
    "a small start": "launch-for a 10us 10; launch-for a 4ms 20",
    "phases": "launch-for a 10us 1000; launch-for a 400us 500; launch-for a 20us 500",
    "a module a request": "repeat 100 { launch-for a 5us 8; launch-for a 50us 20; sync; unload }",
    "growing": "repeat 512 { launch-for a 1ms..2ms; launch-for a %i0us; sync }",
    "a rare large grid": "kernel a 1us; repeat 10 { launch a 255 1; launch a 1 4096 }",
    "a period of 64": "kernel a 1us; repeat 40 { launch a 32 64; launch a 32 127 }",
}


@pytest.mark.parametrize("shape", SHAPES)
def test_one_kernel_gets_all_its_time(checked, shape):
    # The budget allows no mark before some waits. A new kernel after a pause has one.
    result = checked(f"{SHAPES[shape]}; sleep 11ms; launch last; sync")
    assert_total_is_right(result)
    time = device(result, "a")
    assert time["total_ns"] == pytest.approx(true_ns(result, "a"), rel=1e-3)
    assert time["covered_launches"] == result.truth.kernels["a"]["launches"]
    assert time["method"] == "sample"


def test_what_follows_the_last_mark_is_in_the_error(checked):
    """These clocks leave out idle time, so a wait says nothing of the work before it."""
    result = checked("repeat 300 { launch-for a 1ms..9ms 10; sync }")
    assert_is_held(result, "a")


def test_a_short_run_is_timed_in_full(checked):
    result = checked("repeat 25 { launch-for a 1ms..5ms; launch-for b 2us..9us }; sync")
    for name in "ab":
        assert (device(result, name)["samples"], device(result, name)["error_ns"]) == (25, 0)
        assert_is_held(result, name)


def test_samples_divide_the_total_among_kernels(checked):
    result = checked("kernel a 50us; kernel b 3us; repeat 20 { launch a 50; launch b 200; sync }")
    assert_total_is_right(result)
    for name in "ab":
        assert device(result, name)["total_ns"] == pytest.approx(true_ns(result, name), rel=0.01)
    assert device(result, "b")["samples"] < 2000


def test_a_huge_launch_that_no_sample_met_is_unattributed(checked):
    turns = "repeat 600 { launch-for a 2us; launch-for b 3us; replay }"
    script = (
        "kernel apart 5us; launch apart 20; sync; stream; capture { launch-for node 4us };"
        f"{turns}; launch-for b 3us; launch-for a 1s; launch-for b 3us; {turns}; sync"
    )
    # By a small chance a sample meets it, or marks stand so that it has only one suspect.
    for _ in range(8):
        result = checked(script)
        assert_total_is_right(result)
        if result.profile["totals"]["unattributed_ns"] > 0.99e9:
            break
    else:
        pytest.fail("the time was always given to some kernel")
    for name in ("a", "b", "apart"):
        assert_is_held(result, name)
    assert device(result, "a")["error_ns"] == pytest.approx(1e9, rel=0.01)
    assert device(result, "apart")["error_ns"] == 0


def test_copies_and_memsets_are_not_in_device_time(checked):
    transfers = "h2d 17M pinned async; memset 17M"
    # The exact clock logs when each piece of work ran.
    result = checked(f"repeat 3 {{ {transfers}; launch a }}; sync", SIMCUDA_CLOCK="exact")
    totals = result.profile["totals"]
    work_ns = sum(end - start for start, end in result.truth.busy_stretches())
    assert totals["device_ns"] == true_ns(result, "a") == 3000
    assert totals["transfer_ns"] == pytest.approx(work_ns - 3000, rel=1e-3)


def test_few_copy_connections_put_no_event_around_copies(checked):
    script = "launch a; sync; repeat 20 { h2d 1K pinned async; memset 1K }; sync"
    few = checked(script, CUDA_DEVICE_MAX_COPY_CONNECTIONS=1)
    assert device(few, "a")["total_ns"] == few.profile["totals"]["device_ns"] == 1000
    assert marks(few) <= 10
    timed = checked(script)
    assert marks(timed) > 80
    transfer_ns = timed.profile["totals"]["transfer_ns"]
    assert few.profile["totals"]["transfer_ns"] == pytest.approx(transfer_ns, rel=1e-3)


def test_more_busy_streams_than_connections_get_few_marks(checked):
    def marks_among(streams):
        """Each stream is busy for good, so this does not depend on the machine's speed."""
        each = f"repeat {streams} {{ stream %i;"
        script = f"{each} launch waits }}; {each} launch a 12 }}"
        return marks(checked(script, SIMCUDA_CLOCK="exact", SIMCUDA_HANG="waits"))

    assert marks_among(8) > 200
    assert marks_among(12) < 60


def test_a_wait_on_a_primary_context_ends_the_stretches_of_its_green_ones(checked):
    time = device(checked([program("cuda/contexts"), "covered"]), "green")
    assert time["total_ns"] == pytest.approx(8_015_000, abs=100)


def test_the_graphs_of_two_processes_keep_their_own_times(run):
    def stage(name, time):
        capture = f"stream; capture {{ launch-for {name} {time} 2 }}"
        return f"fork 1 {{ {capture}; replay 100; sync }}"

    script = f"{stage('embed', '20us')}; {stage('head', '200us')}; wait"
    graphs = run.job(workload(script), env={"SIMCUDA_CLOCK": "instant"}).profile["graphs"]
    times = sorted(graph["device"]["total_ns"] for graph in graphs)
    assert times == pytest.approx([4e6, 40e6], rel=1e-3)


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


def test_launches_that_were_not_seen_to_finish_are_doubted_in_full(checked):
    script = "launch-for a 1ms 10; sync; launch waits; launch-for a 1ms 20"
    result = checked(script, SIMCUDA_CLOCK="exact", SIMCUDA_HANG="waits")
    time = device(result, "a")
    assert (time["total_ns"], time["error_ns"]) == pytest.approx((30e6, 20e6), rel=1e-3)
    assert missed(result.profile, "in device time, but not in busy time") == 20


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
    assert time["total_ns"] is not None


@pytest.mark.parametrize(
    "script",
    [
        "launch a 20000",
        "launch-for a 1ms..9ms 5000",
        "repeat 2000 { launch-for a 1ms; sync }",
        "repeat 1000 { launch-for k%i 1ms }",
        "threads 4 { stream; launch-for a 1ms..9ms 1000 }",
    ],
    ids=["steady", "varying", "syncs", "many kernels", "threads"],
)
def test_events_cost_at_most_half_a_percent_and_2_ms(checked, script):
    result = checked(f"{script}; sync")
    assert 100 < marks(result) <= (0.005 * result.profile["wall_ns"] + 2e6) / 2500


def test_events_are_used_again(checked):
    result = checked("repeat 50 { launch a; sync }")
    assert result.truth.calls["cuEventCreate"] < 10 < marks(result)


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


def test_a_short_run_times_every_kernel_however_quickly_it_launches(run):
    script = "repeat 30 { kernel k_%i 40us; launch k_%i 300 }; sync"
    kernels = run.job(workload(script), env={"SIMCUDA_CLOCK": "instant"}).profile["kernels"]
    times = [each["device"]["total_ns"] for each in kernels]
    assert times == pytest.approx([12_000_000] * 30, rel=0.01)
