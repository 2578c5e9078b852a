"""The simulated nvidia-smi answers in the forms that scripts parse."""

import signal
from pathlib import Path

import pytest

from harness import workload

MACHINE = {"SIMCUDA_DEVICES": 2, "SIMCUDA_VRAM": "1G", "SIMCUDA_NAME": "Sim"}
UUIDS = [f"GPU-a{index}515151-5151-5151-5151-51515151510{index}" for index in range(2)]
BARE = "--format=csv,noheader,nounits"


def smi(run, arguments, status=0, **env):
    command = ["nvidia-smi", *arguments.split()]
    return run.bare(command, env=MACHINE | env, status=status).stdout.splitlines()


@pytest.fixture
def holder(run):
    script = "device 1; alloc 600M; launch stuck; print held; hang"
    env = MACHINE | {"SIMCUDA_HANG": "stuck"}
    return run.bare(workload(script), env=env, background=True).wait_for("held")


def test_gpus_and_slices_are_listed(run):
    assert smi(run, "-L") == [f"GPU {index}: Sim (UUID: {UUIDS[index]})" for index in range(2)]
    kinds = [line.split()[0] for line in smi(run, "--list-gpus", SIMCUDA_MIG=2)]
    assert kinds == ["GPU", "MIG", "MIG"]


@pytest.mark.usefixtures("holder")
def test_memory_and_work_are_those_of_the_chosen_gpu(run):
    assert smi(run, "--query-gpu=gpu_name,memory.used,utilization.gpu --format=csv") == [
        "name, memory.used [MiB], utilization.gpu [%]",
        "Sim, 0 MiB, 0 %",
        "Sim, 600 MiB, 100 %",
    ]
    for choice in ("-i 1", f"--id={UUIDS[1]}", "-i 00000000:02:00.0"):
        assert smi(run, f"--query-gpu=memory.free {BARE} {choice}") == ["424"]
    assert smi(run, "-q -d MEMORY -i 1")[-1].split() == ["Free", ":", "424", "MiB"]
    assert "600MiB /   1024MiB" in smi(run, "")[1]


def test_processes_are_listed_with_what_can_be_known_of_them(run, holder):
    query = f"--query-compute-apps=pid,name,used_memory,gpu_uuid {BARE}"
    name = Path(f"/proc/{holder.pid}/cmdline").read_text().partition("\0")[0]
    assert smi(run, query) == [f"{holder.pid}, {name}, 600, {UUIDS[1]}"]
    hidden = smi(run, query, SIMCUDA_PID_OFFSET=7, SIMCUDA_NO_PROCESS_BYTES=1)
    assert hidden == [f"{holder.pid + 7}, [Not Found], [N/A], {UUIDS[1]}"]
    assert smi(run, f"{query} -i 0") == []


def test_what_does_not_exist_is_refused(run):
    assert smi(run, "-i 2", status=6) == ["No devices were found"]
    assert '"memory.fre" is not a valid' in smi(run, f"--query-gpu=memory.fre {BARE}", status=2)[0]


def test_it_can_loop(run):
    command = ["nvidia-smi", "--query-gpu=name", BARE, "-lms", "1"]
    looping = run.bare(command, env=MACHINE, background=True).wait_for("Sim", count=6)
    looping.kill(signal.SIGTERM).finish(status=-signal.SIGTERM)
