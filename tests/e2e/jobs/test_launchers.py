"""Which processes are ranks, and which ranks make one run."""

import shlex

import pytest

from harness import LIBRARY, missed, workload

PTY_STEP = {"SLURM_JOB_ID": 5, "SLURM_PROCID": 0, "SLURM_STEP_NUM_TASKS": 4, "SLURM_PTY_PORT": 4000}


def torchrun(rank, **others):
    own = {"RANK": rank, "LOCAL_RANK": 0, "WORLD_SIZE": 2, "TORCHELASTIC_RUN_ID": "exp"}
    return own | others


def launches(run, *arguments):
    return run.report(*arguments)["totals"]["launches"]


@pytest.mark.parametrize(
    "jobs",
    [
        [{"SLURM_JOB_ID": 1}, {"SLURM_JOB_ID": 2}],
        [{"SLURM_JOB_ID": 1}, {"SLURM_JOB_ID": 1, "SLURM_RESTART_COUNT": 1}],
        [{"PBS_JOBID": "1.pbs"}, {"PBS_JOBID": "2.pbs"}],
        [{"SLURM_JOB_ID": 1}, {}],
    ],
    ids=["slurm", "requeued", "pbs", "then by hand"],
)
@pytest.mark.parametrize("under_run", [False, True], ids=["preloaded", "run"])
@pytest.mark.bulk
def test_two_jobs_with_one_rendezvous_id_are_two_runs(run, record, jobs, under_run):
    for count, job in zip((100, 7), jobs, strict=True):
        for rank in range(2):
            script, env = f"launch a {count}", torchrun(rank, **job)
            if under_run:
                run.job(workload(script), "--dir", "records", env=env)
            else:
                record(script, env=env)
    assert launches(run, "records") == launches(run, "--run", "exp", "records") == 14
    both = run.report("--all-runs", "records")
    assert [world["present"] for world in both["worlds"]] == [2, 2]


@pytest.mark.parametrize("name", ["exp", "none"])
def test_a_rank_that_lacks_the_schedulers_variables_joins_its_job(run, record, name):
    env = torchrun(0, PBS_JOBID="1.pbs", TORCHELASTIC_RUN_ID=name)
    first = record("launch a; print up; pause", env=env, background=True).wait_for("up")
    record("launch a", env=torchrun(1, TORCHELASTIC_RUN_ID=name))
    first.finish(input="\n")
    profile = run.report("records")
    assert [world["present"] for world in profile["worlds"]] == [2]
    assert not missed(profile, "ranks")


@pytest.mark.native
@pytest.mark.parametrize(
    ("step", "task", "rank"),
    [
        (3, "set -m; {app}; true", None),
        (0, "{app}; true", 0),
        (0, "exec </dev/null; set -m; {app}; true", 0),
    ],
    ids=["a shell in a later step", "a program with a terminal", "an srun under salloc's shell"],
)
def test_a_slurm_shell_is_told_from_a_task_by_its_terminal(run, terminal, step, task, rank):
    app = shlex.join([f"{word}" for word in workload("launch a")])
    script = task.format(app=f"SLURM_TASK_PID=$$ LD_PRELOAD={LIBRARY} {app}")
    env = PTY_STEP | {"SLURM_STEP_ID": step, "GPUPROF_DIR": "records"}
    terminal(["bash", "-c", script], env=env).finish()
    assert [process["rank"] for process in run.report("records")["processes"]] == [rank]


def test_runs_in_a_slurm_shell_stay_apart_and_miss_no_rank(run):
    for _ in range(2):
        run.job(workload("launch a"), "--dir", "records", env=PTY_STEP | {"SLURM_STEP_ID": 0})
    run.gpuprof("check", "--limit", "launches <= 1", "records")
