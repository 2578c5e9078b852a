"""Launches: their counts, names and host time."""

import pytest

from harness import LIBRARY, escape, kernel, load_profile, missed, program, workload


def test_every_form_of_launch(checked, scene):
    result = checked(scene("launches", "forms"))
    launches = {entry["name"]: entry["launches"] for entry in result.profile["kernels"]}
    assert launches == {"plain": 300, "extended": 300, "cooperative": 300}
    for entry in result.profile["kernels"]:
        true_ns = result.truth.kernels[entry["name"]]["device_ns"]
        assert entry["device"]["total_ns"] == pytest.approx(true_ns, rel=0.05)


def test_names_follow_handles_however_they_were_made_or_reused(checked, scene):
    assert len(checked(scene("launches", "handles")).profile["kernels"]) == 9


def test_failed_launches_are_errors(checked, scene):
    profile = checked(scene("launches", "failures")).profile
    assert (profile["totals"]["launches"], profile["totals"]["errors"]) == (100, 102)


def test_more_streams_than_queues(checked, scene):
    profile = checked(scene("launches", "streams"), GPUPROF_DEVICE_TIME="all").profile
    assert kernel(profile, "spread")["device"]["samples"] == 200


def test_the_histogram_holds_every_launch(checked):
    host = kernel(checked("threads 2 { launch a 20000 }; sync").profile, "a")["host"]
    assert sum(count for _, count in host["histogram"]) == host["count"] == 40000
    assert host["min_ns"] <= host["p50_ns"] <= host["p99_ns"] <= host["max_ns"] <= host["total_ns"]


@pytest.mark.parametrize(
    ("name", "demangled"),
    [
        ("_Z4gemmIfEvPT_", "void gemm<float>(float*)"),
        ("plain_c", "plain_c"),
        ("_Zbroken", "_Zbroken"),
    ],
)
def test_names_are_demangled(checked, name, demangled):
    assert kernel(checked(f"launch {escape(name)}").profile, name)["demangled"] == demangled


def test_a_name_that_the_demangler_refuses_still_reads(checked):
    name = "_ZN2at6native4fillI" + "i" * 20000 + "EEvv"
    assert (
        kernel(checked(f"launch {name}").profile, name)["demangled"] == "at::native::fill<...>(...)"
    )


def test_the_window_stops_ordinary_launches_too(run):
    script = """
        launch a 500; sync
        profiler-start; launch a 300; sync; profiler-stop
        launch a 700; sync
    """
    env = {"GPUPROF_WINDOW": "profiler", "SIMCUDA_CLOCK": "instant"}
    entry = kernel(run.preloaded(workload(script), env=env).profile, "a")
    assert (entry["launches"], entry["first_host_ns"]) == (300, None)
    assert entry["device"]["total_ns"] == pytest.approx(300_000, rel=1e-3)


@pytest.mark.bulk
def test_more_launches_take_no_more_record(run):
    def record_bytes(launches):
        folder = run.path / str(launches)
        script = f"repeat {launches} {{ launch a 100; launch b; alloc 1K; free; sync }}"
        run.preloaded(
            workload(script),
            env={"GPUPROF_DIR": folder, "SIMCUDA_LOG": None, "SIMCUDA_CLOCK": "instant"},
        )
        return sum(path.stat().st_size for path in folder.glob("*.gpuprof"))

    assert record_bytes(3000) == record_bytes(300) > 0


@pytest.mark.native
@pytest.mark.parametrize(
    "step", ["launch a 8", "push step\\20%i; launch a 4; push inner; launch b 4; pop; pop"]
)
def test_ordinary_launches_make_no_system_call(run, step):
    trace = run.path / "trace"
    # The start is long enough for a bucket of a histogram to overflow, which maps a table once.
    script = f"repeat 4000 {{ {step} }}; sync; print start; repeat 2500 {{ {step} }}; print end"
    variables = [f"-ELD_PRELOAD={LIBRARY}", "-EGPUPROF_DEVICE_TIME=off"]
    variables += ["-EGPUPROF_OUTPUT=out", "-EGPUPROF_FORMAT=json"]
    run.bare(
        ["strace", "-o", trace, *variables, *workload(script)],
        env={"SIMCUDA_LOG": None, "SIMCUDA_CLOCK": "instant"},
    )
    between = trace.read_text().partition('write(1, "start')[2].partition('write(1, "end')
    assert between[1]
    assert load_profile(run.path / "out")["totals"]["launches"] == 8 * (4000 + 2500)
    # Where the kernel has no fast clock, the simulated driver's own readings are system calls.
    assert [line for line in between[0].splitlines()[1:] if "clock_gettime" not in line] == []


def test_the_deprecated_launches(checked):
    profile = checked([program("cuda/rare"), "old-launches"]).profile
    assert kernel(profile, "old")["device"]["total_ns"] == 27_000
    assert missed(profile, "no device time") == 2


def test_kernels_whose_names_cannot_be_learned_still_count(checked):
    command = [program("cuda/launches"), "handles"]
    profile = checked(command, ignore=["kernels"], SIMCUDA_FAIL="cuFuncGetName=801").profile
    assert kernel(profile, "(unnamed kernel)")["launches"] == missed(profile, "no known name") == 3
