"""An out-of-memory error lists who had the memory."""

import subprocess

import pytest

from harness import SIM, workload

GIB = 1 << 30
FAILING = workload("alloc 1G; try alloc 8G; _exit 1")


def hold(start, gib, *flags, **options):
    script = workload(f"alloc {gib}G; print up; pause")
    return start(script, *flags, background=True, **options).wait_for("up")


def error_of(profile):
    (error,) = (each for each in profile["vram_readings"] if each["out_of_memory"])
    rows = [(profile["processes"][each["process"]], each["bytes"]) for each in error["holders"]]
    return [(row["pid"], row["profiled"], size // GIB) for row, size in rows], error["reason"]


def test_the_holders_in_one_folder_are_known_from_their_records(run):
    env = {"GPUPROF_DIR": "records"}
    run.preloaded(workload("alloc 14G"), env=env)
    small, large = (hold(run.preloaded, gib, env=env) for gib in (4, 9))
    run.preloaded(FAILING, env=env, status=1)
    hold(run.preloaded, 2, env=env)
    assert error_of(run.report("records")) == ([(large.pid, True, 9), (small.pid, True, 4)], None)


def test_another_runs_record_names_a_holder_without_nvml(run):
    env = {"GPUPROF_DIR": "records", "GPUPROF_RUN_ID": "other", "GPUPROF_COMMAND": "full"}
    holder = hold(run.preloaded, 13, env=env)
    result = run.job(FAILING, "--dir", "records", env={"SIMCUDA_FAIL": "nvmlInit_v2=9"}, status=1)
    for profile in result.profile, run.report("records"):
        assert error_of(profile) == ([(holder.pid, False, 13)], None)
        assert profile["processes"][1]["command"][1:] == ["***"]
        assert profile["totals"]["peak_bytes"] == GIB


def test_nvml_is_asked_even_if_the_process_exits_at_once(run):
    small, large = (hold(run.bare, gib) for gib in (4, 9))
    profile = run.job(FAILING, status=1).profile
    assert error_of(profile) == ([(large.pid, False, 9), (small.pid, False, 4)], None)


def test_memory_that_nobody_explains_has_a_reason(run):
    hidden = {"SIMCUDA_OTHER_BYTES": "10G"}
    assert "no gpuprof run" in error_of(run.preloaded(FAILING, env=hidden, status=1).profile)[1]
    assert "NVML showed with no" in error_of(run.job(FAILING, env=hidden, status=1).profile)[1]


def test_nvml_is_asked_no_more_than_usual_while_nothing_waits(run):
    def queries(script):
        found = run.job(workload(script)).truth.select("vram_query")
        return sum(query.of == "nvml" for query in found)

    checking = "alloc 1G; repeat 10 { meminfo; launch k; sync; sleep 10ms }"
    assert queries(checking) == queries("launch k")


@pytest.mark.native
def test_an_nvml_that_hangs_does_not_hang_the_run(run):
    source = """
        #include <unistd.h>
        int nvmlInit_v2(void) { static int calls; return calls++ ? pause() : 9; }
        int nvmlShutdown(void) { return 0; }
    """
    command = ["cc", "-shared", "-fPIC", "-xc", "-", "-o", run.path / "libnvidia-ml.so.1"]
    subprocess.run(command, input=source, text=True, check=True)
    env = {"LD_LIBRARY_PATH": f"{run.path}:{SIM}", "SIMCUDA_OTHER_BYTES": "10G"}
    assert "did not answer" in error_of(run.job(FAILING, env=env, status=1).profile)[1]


def test_an_error_that_repeats_has_one_row_in_the_brief_report(run):
    report = run.preloaded(workload("repeat 5 { try alloc 20G }"), json=False).stderr
    assert report.count("│ out of memory │") == 1


@pytest.mark.bulk
def test_very_many_errors_list_fewer_holders_and_say_so(run):
    options = {"json": False, "env": {"GPUPROF_DIR": "records"}}
    holders = workload("fork 30 { alloc 1M; print up; pause }; wait")
    job = run.preloaded(holders, background=True, **options).wait_for("up", 30)
    run.preloaded(workload("fork 40 { repeat 9 { try alloc 20G } }; wait"), **options)
    job.finish(input="\n" * 30)
    errors = [each for each in run.report("records")["vram_readings"] if each["out_of_memory"]]
    assert 4 * len(errors) <= sum(len(each["holders"]) for each in errors) <= 8192
    assert all("only the largest" in each["reason"] for each in errors)
