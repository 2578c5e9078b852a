"""Every view names a GPU as its host does, whatever each process calls it."""

import json
import re

import pytest

from harness import workload

FOUR = {"SIMCUDA_DEVICES": 4, "COLUMNS": 160, "GPUPROF_DETAIL": "full"}
WORK = "alloc 1M; launch k; sync; try alloc 999G"


def column(text, title, name="gpu"):
    """The cells of one column of the table with that title."""
    box = re.search(rf"─ {title}.*?\n(.*?)\n└", text, re.S)[1]
    head, _, *rows = ([cell.strip() for cell in line.split("│")] for line in box.splitlines())
    return [row[head.index(name)] for row in rows]


@pytest.fixture
def workers(run):
    """Records a process for each value of CUDA_VISIBLE_DEVICES."""

    def record(*values, script=WORK):
        for value in values:
            env = {"GPUPROF_DIR": "records", "GPUPROF_RUN_ID": "one", "GPUPROF_TRACE": 1}
            env |= FOUR | {"CUDA_VISIBLE_DEVICES": value}
            run.preloaded(workload(script), json=False, env=env)

    return record


@pytest.mark.parametrize(
    ("values", "nvml_sees"),
    [(("3", "2"), 4), (("3", "2"), 1), (("GPU-a3", "GPU-a2515151"), 4)],
    ids=["numbers", "numbers-unknown-to-nvml", "uuids"],
)
def test_each_view_has_the_hosts_numbers(run, workers, values, nvml_sees):
    workers(*values)

    def view(*arguments):
        return run.gpuprof(*arguments, "records", env=FOUR | {"SIMCUDA_DEVICES": nvml_sees}).stdout

    text = view("report")
    assert "GPUs 2,3 (2 × Simulated GPU)" in text
    assert column(text, "Processes") == ["3", "2"]
    assert column(text, "Memory", "where")[:2] == ["gpu 3", "gpu 2"]
    assert sorted(column(text, "Whose memory")) == ["2", "3"]
    assert sorted(re.findall(r"(?m)^ *\d+ +\S+ +(\d) .* exit 0", view("top", "--ended"))) == [
        "2",
        "3",
    ]
    for form in ("markdown", "html", "perfetto"):
        named = re.findall(r"\bgpu (\d)", view("report", "--format", form))
        assert set(named) == {"2", "3"}, form
    devices = json.loads(view("report", "--format", "json"))["devices"]
    assert [(d["number"], d["ordinal"], d["uuid"][:6]) for d in devices] == [
        (3, 0, "GPU-a3"),
        (2, 0, "GPU-a2"),
    ]


@pytest.mark.parametrize(
    ("given", "script", "name"),
    [
        (None, "device 1", "1"),
        ("3,1", "device 1", "1"),
        ("3,1", "device 0", "3"),
        (None, "setenv CUDA_VISIBLE_DEVICES 2", "2"),
        ("1,2,3", "setenv CUDA_VISIBLE_DEVICES 3", "3"),
        ("GPU-a2", "device 0", "a2515151"),
        ("1", "setenv CUDA_VISIBLE_DEVICES 3", "a3515151"),
    ],
)
def test_a_process_names_its_gpu_in_its_own_report(run, given, script, name):
    env = FOUR | {"CUDA_VISIBLE_DEVICES": given}
    result = run.preloaded(workload(f"{script}; alloc 1M"), json=False, env=env)
    assert f"gpu {name}" in column(result.stderr, "Memory", "where")


def test_a_process_with_several_gpus_has_them_all(run, workers):
    workers("3,2,1", script="device 0; launch k; device 1; launch k; device 2; launch k")
    workers("0,3", script="device 0; launch k; device 1; launch k")
    text = run.gpuprof("report", "records", env=FOUR).stdout
    assert column(text, "Processes") == ["1-3", "0,3"]


@pytest.mark.parametrize("numbers", [(0, 0, 1), (None, None, None)], ids=["containers", "unknown"])
def test_uuids_stand_in_for_numbers_that_tell_nothing(run, workers, numbers):
    workers("1", "2", "3")
    profile = run.report("records")
    for device, number in zip(profile["devices"], numbers, strict=True):
        device["number"] = number
    (run.path / "edited.json").write_text(json.dumps(profile))
    text = run.gpuprof("report", "edited.json", env=FOUR).stdout
    assert column(text, "Processes") == ["a1515151", "a2515151", "a3515151"]
