"""The default report against the full one."""

import re

import pytest
from e2e.views.jobs import FULL, export
from e2e.views.test_text import boxes, rows

from harness import workload


@pytest.mark.parametrize("way", ["library", "run", "run --full", "report", "report --full"])
def test_the_full_report_has_every_table_and_row(run, way):
    command = workload("repeat 40 { launch k%i }; sync")
    if way == "library":
        report = run.preloaded(command, json=False, env=FULL).stderr
    elif way.startswith("run"):
        report = run.job(command, *way.split()[1:], env=None if "--" in way else FULL).stderr
    else:
        saved = run.job(command).profile_path
        report = run.gpuprof(*way.split(), saved, env=None if "--" in way else FULL).stdout
    assert {row["kernel"] for row in rows(report, "Kernels")} == {f"k{n}" for n in range(40)}
    assert "Driver calls" in boxes(report)
    assert "--full" not in report


def head(report):
    return " ".join(report.split("Advice:")[0].split("[GpuProfiler]")[0].split())


@pytest.mark.parametrize(
    ("step", "says"),
    [
        (
            'push "step %i"; launch a 3; threads 1 { push part; launch b 2; pop }; sync; pop',
            r"A step took [\d.]+ .?s \(20 steps; p99 [\d.]+ .?s\), with 5 launches and 1 sync\.",
        ),
        (
            "push batch; launch a 4; pop",
            r'A call of "batch" took .* on the host \(20 calls; .*\), with 4 launches and 0 syncs',
        ),
    ],
    ids=["with-other-threads", "by-another-name"],
)
def test_the_head_says_what_a_step_takes(run, step, says):
    result = run.job(workload(f"repeat 20 {{ {step} }}; sync"))
    assert re.search(says, head(result.stderr))
    for form in ("markdown", "html"):
        assert re.search(r"A (step|call of \S+) took", export(run, result.profile_path, form))


def test_a_region_with_little_of_the_work_is_no_step(run):
    script = "launch a 200; repeat 20 { push log; launch b 2; pop }; sync"
    assert " took " not in head(run.job(workload(script)).stderr)


TRAIN = "repeat 20 { push train_batch; launch a 8; sync; pop }"
EVALUATE = "repeat 20 { push eval_step; launch b 2; sync; pop }"


@pytest.mark.parametrize(
    ("script", "says"),
    [
        (f"{TRAIN}; {EVALUATE}", 'A call of "train_batch" took'),
        (f"repeat 8 {{ push epoch; {TRAIN}; {EVALUATE}; pop }}", 'A call of "train_batch" took'),
        (f"launch a 160; {EVALUATE}", 'A call of "eval_step" took'),
        (f"repeat 8 {{ push epoch; {EVALUATE}; launch a 5; pop }}", "A step took"),
    ],
    ids=["beside", "in-epochs", "alone", "with-most"],
)
def test_a_lesser_loop_does_not_pass_for_the_step_by_its_name(run, script, says):
    assert says in head(run.job(workload(script)).stderr)


def test_launches_after_the_last_wait_are_counted(run):
    for script, count in (("launch a 5; sync; launch a 3", 3), ("launch a 5; sync", 0)):
        (process,) = run.job(workload(script)).profile["processes"]
        assert process["unawaited_launches"] == count


def test_the_library_names_its_variable_and_the_command_its_flag(run):
    command = workload("repeat 40 { launch k%i }; sync")
    assert "\nGPUPROF_DETAIL=full adds rows" in run.preloaded(command, json=False).stderr
    assert "\n--full adds rows" in run.job(command).stderr


def test_a_job_with_ranks_a_lock_and_many_kernels_fits(run):
    script = "repeat 30 { push step; lock gpu.lock; launch k%i; h2d 1K; sync; unlock; pop }"
    for rank in range(8):
        variables = {"GPUPROF_DIR": run.path / "records", "RANK": rank, "WORLD_SIZE": 8}
        run.preloaded(workload(script), env=variables)
    report = export(run, run.path / "records", "text")
    assert (
        report.count("\n") <= 70 < export(run, run.path / "records", "text", env=FULL).count("\n")
    )
    assert {"GPU Sharing Profiler", "Kernels"} <= boxes(report).keys()
