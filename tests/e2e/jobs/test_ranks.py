"""Ranks, hosts and launchers."""

import os
import pwd
import re

import pytest

from harness import LIBRARY, missed, workload


def mpi(rank, size=4):
    return {"OMPI_COMM_WORLD_RANK": rank, "OMPI_COMM_WORLD_SIZE": size, "PMIX_NAMESPACE": "job1"}


def move_to_host(path, host, clock_error_s):
    """Rewrites a record as if another machine, with a wrong clock, had made it."""
    data = bytearray(path.read_bytes())
    here = os.uname().nodename.encode()
    with open("/proc/sys/kernel/random/boot_id", "rb") as file:
        boot_at = data.index(file.read().strip())
    host_at = data.rindex(here + b"\0", 0, boot_at)
    data[host_at:boot_at] = host.encode().ljust(boot_at - host_at, b"\0")
    data[boot_at : boot_at + 36] = host.encode().ljust(36, b"0")
    epoch = slice(88, 96)
    wrong_ns = int.from_bytes(data[epoch], "little") + clock_error_s * 10**9
    data[epoch] = wrong_ns.to_bytes(8, "little")
    path.write_bytes(data)


@pytest.mark.parametrize(
    ("env", "expected"),
    [
        (mpi(2), (2, 4, "job1")),
        ({"RANK": 5, "WORLD_SIZE": 8, "TORCHELASTIC_RUN_ID": "x"}, (5, 8, "x")),
        (
            {"SLURM_PROCID": 1, "SLURM_NTASKS": 2, "SLURM_JOB_ID": 77, "SLURM_STEP_ID": 0},
            (1, 2, "77.0"),
        ),
        ({}, (None, None, None)),
    ],
    ids=["open-mpi", "torchrun", "slurm", "none"],
)
def test_the_launchers_variables_give_the_rank(run, record, env, expected):
    record("launch a", env=env)
    (process,) = run.report("records")["processes"]
    assert (process["rank"], process["world_size"], process["launcher_job"]) == expected
    assert (process["host"], process["uid"]) == (os.uname().nodename, os.getuid())


def test_a_uid_is_named_only_on_its_own_machine(run, record):
    record("launch a")
    accounts = {account.pw_uid: account.pw_name for account in reversed(pwd.getpwall())}
    (process,) = run.report("records")["processes"]
    assert process["user"] == accounts.get(os.getuid())
    (path,) = (run.path / "records").glob("*.gpuprof")
    move_to_host(path, "node2", 0)
    (process,) = run.report("records")["processes"]
    assert (process["uid"], process["user"]) == (os.getuid(), None)


def test_missing_ranks_are_named(run, record):
    for rank in (0, 1, 4):
        record("launch a", env=mpi(rank, 8))
    profile = run.report("records")
    assert profile["worlds"][0]["missing_label"] == "ranks 2-3, 5-7"
    assert missed(profile, "ranks that left no record") == 5
    assert "2-3, 5-7" in run.gpuprof("report", "records").stdout


def test_one_ranks_own_report_misses_nothing_and_they_merge(run):
    results = [run.preloaded(workload("launch a 5"), env=mpi(rank, 3)) for rank in range(3)]
    assert not missed(results[0].profile, "ranks")
    paths = [result.profile_path for result in results]
    assert run.report(*paths[:2])["worlds"][0]["missing_label"] == "rank 2"
    assert run.report(*paths)["worlds"][0]["missing"] == []


def test_a_gpuprof_run_for_each_rank_makes_one_run(run):
    for rank in range(2):
        profile = run.job(workload("launch a 5"), "--dir", "records", env=mpi(rank, 2)).profile
        assert (profile["totals"]["launches"], missed(profile, "ranks")) == (5, 0)
    assert run.gpuprof("report", "records").stderr == ""
    assert run.report("records")["totals"]["launches"] == 10


def test_the_straggler_is_the_odd_rank_out(run, record, block_in_sync):
    for rank in (0, 1, 3):
        block_in_sync("launch step 10; launch stuck_allreduce; sync", env=mpi(rank))
    record("launch step 10; print ready; hang", env=mpi(2), background=True).wait_for("ready")
    (world,) = run.report("records")["worlds"]
    assert world["odd_label"] == "rank 2"
    assert [(group["label"], group["doing"]) for group in world["groups"]] == [
        ("ranks 0-1, 3", "in cuCtxSynchronize"),
        ("rank 2", "outside CUDA"),
    ]
    assert "rank 2" in run.gpuprof("report", "records").stdout


def test_among_many_ranks_the_one_in_another_collective_is_shown(run, block_in_sync):
    for rank in range(11):
        last = "stuck_all_reduce" if rank == 10 else "stuck_all_gather"
        block_in_sync(f"launch {last}; sync", env=mpi(rank, 11))
    report = run.gpuprof("report", "records").stdout
    assert "Odd one out: rank 10 (in cuCtxSynchronize, with stuck_all_reduce" in report
    assert re.search(r"│ rank 10 +│ stuck_all_reduce ", report)
    assert re.search(r"│ rank 0 and 9 alike +│ stuck_all_gather ", report)


def test_hosts_with_wrong_clocks_merge(run, record):
    record("launch a 5", "all/east", env=mpi(0, 2))
    record("launch a 7; kill 9", "all/west", env=mpi(1, 2), status=-9)
    move_to_host(*run.path.glob("all/east/*.gpuprof"), "east", 0)
    move_to_host(*run.path.glob("all/west/*.gpuprof"), "west", -86400)
    for profile in (run.report("all/east", "all/west"), run.report("all")):
        assert profile["totals"]["launches"] == 12
        rows = [(p["host"], p["end"]) for p in profile["processes"]]
        assert rows == [("east", "exit"), ("west", "unknown")]
        assert profile["wall_ns"] == max(p["wall_ns"] for p in profile["processes"])


@pytest.mark.native
def test_containers_whose_pids_collide(run, isolated):
    container = [
        *isolated("--pid", "--fork", "--mount-proc"),
        *workload("launch a 5; print up; pause"),
    ]
    env = {"GPUPROF_DIR": run.path / "records"}
    jobs = [run.preloaded(container, json=False, env=env, background=True) for _ in range(2)]
    for job in jobs:
        job.wait_for("up")
    profile = run.report("records")
    assert [(p["pid"], p["end"]) for p in profile["processes"]] == [(1, "running")] * 2
    assert profile["totals"]["launches"] == 10


def stand_in(run, name):
    """A launcher that starts nothing: its arguments are no script, so it exits with 99."""
    path = run.path / name
    path.symlink_to(workload("")[0])
    return path


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("docker run --gpus all image", f"-v {LIBRARY}:{LIBRARY}:ro -v DIR:DIR"),
        ("podman run image", f"-e LD_PRELOAD={LIBRARY}"),
        ("mpirun -H a,b app", "-x GPUPROF_DIR -x GPUPROF_TRACE -x GPUPROF_RUN_ID"),
        ("srun app", "--dir DIR"),
        ("ssh node app", f"env LD_PRELOAD={LIBRARY}"),
        ("sudo app", "sudo gpuprof run"),
        ("apptainer exec image.sif app", "--bind"),
    ],
)
def test_a_launcher_that_escapes_the_preload_gets_its_flags(run, command, words):
    name, *arguments = command.split()
    assert words in run.job([stand_in(run, name), *arguments], "--trace", status=99).stderr


@pytest.mark.parametrize(
    "command",
    ["mpirun -n 2 app", "docker ps", "docker run --env LD_PRELOAD=x image", "app --mode ssh"],
)
def test_others_get_no_hint(run, command):
    name, *arguments = command.split()
    stderr = run.job([stand_in(run, name), *arguments], status=99).stderr
    (said,) = (line for line in stderr.splitlines() if line.startswith("gpuprof: "))
    assert said.startswith("gpuprof: no process used a GPU")


@pytest.mark.native
def test_the_flags_for_a_container_are_enough(run):
    """The stand-in starts its command with the variables that -e names, and no others.

    As with a real daemon, the last step is taken by a process that passes nothing on.
    """
    docker = run.path / "docker"
    docker.write_text(
        "#!/bin/bash\nshift; kept=()\n"
        "while [[ $1 == -* ]]; do\n"
        '  [[ $1 == -e ]] && { [[ $2 == *=* ]] && kept+=("$2") || kept+=("$2=${!2}"); }; shift 2\n'
        "done\n"
        'GPUPROF_ENABLE=0 exec env -i LD_LIBRARY_PATH="$LD_LIBRARY_PATH" "${kept[@]}" "$@"\n'
    )
    docker.chmod(0o755)
    app = workload("launch a 5")
    first = run.job([docker, "run", *app], "--dir", "records")
    assert first.profile["totals"]["launches"] == 0
    flags = re.search(r"gpuprof: +(-v .*)", first.stderr)[1].split()
    second = run.job([docker, "run", *flags, *app], "--dir", "records")
    assert second.profile["totals"]["launches"] == 5


def test_a_script_around_a_launcher_belongs_to_its_run(run, record):
    record("launch earlier 100")
    script = record("launch a; print ready; pause", background=True).wait_for("ready")
    for rank in range(2):
        record("launch a 10", env=mpi(rank, 2))
    script.finish(input="\n")
    assert run.report("records")["totals"]["launches"] == 21


def test_runs_in_an_interactive_allocation_stay_apart(run):
    env = {"SLURM_PROCID": 0, "SLURM_NTASKS": 1, "SLURM_JOB_ID": 7, "SLURM_STEP_ID": 0}
    for _ in range(2):
        run.job(workload("launch a"), "--dir", "records", env=env)
    assert run.report("records")["totals"]["launches"] == 1
