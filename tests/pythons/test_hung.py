"""The Python stacks of a job that hangs, and the lines of one that is killed."""

import os
import re
import signal
from pathlib import Path

import pytest

from harness import GPUPROF, pythons, wait_until
from harness.pythons import DEBIAN, PROGRAMS, marked

HANGS = PROGRAMS / "hangs.py"
PYTHON = [DEBIAN, "-S"]
STUCK = {"SIMCUDA_HANG": "k"}
# gpuprof is stopped until the ranks hang, so that their start may take any time.
LAUNCHER = "kill -STOP $PPID; n=0; for c; do RANK=$n WORLD_SIZE=$# $c & n=$((n + 1)); done; wait"


def is_settled(pid, way):
    return way == "spins" or ") S " in Path(f"/proc/{pid}/stat").read_text()


def hang(run, ways, interpreters=None, before=(), env=None):
    """Runs a rank for each way, until the time-out."""
    ranks = zip(interpreters or [PYTHON] * len(ways), ways, strict=True)
    commands = [" ".join(map(str, [*python, HANGS, way])) for python, way in ranks]
    flags = ["--timeout", "1s", "--dir", "records", "--json", "stuck.json"]
    command = [*before, GPUPROF, "run", *flags, "--", "sh", "-c", LAUNCHER, "sh", *commands]
    job = run.bare(command, background=True, env=STUCK | (env or {}))
    job.wait_for("ready", len(ways))
    ready = re.findall(r"ready (\d+) (\w+)", job.stdout)
    wait_until(lambda: all(is_settled(*each) for each in ready), "the hang")
    text = job.kill(signal.SIGCONT).finish(status=124).stderr
    return run.report("stuck.json"), text[text.index("gpuprof report") :]


def by_rank(profile):
    return sorted(profile["processes"], key=lambda process: process["rank"])


def own_lines(stack):
    return [frame["line"] for frame in stack["frames"] if frame["own"]]


def lines_of(*markers):
    return [marked(HANGS, marker) for marker in markers]


def expected(marker):
    return lines_of(marker, "work", "main", "module")


def stacks_table(text):
    return text[text.index("Python stacks") :].split("└")[0]


def interpreters_of(versions):
    if not all(map(pythons.home, versions)):
        pytest.skip("the interpreters come from conda-forge: install micromamba, mamba or conda")
    return [[pythons.home(version) / "bin/python", "-S"] for version in versions]


def test_every_interpreter_gives_the_same_stack_and_an_unknown_one_none(run):
    versions = [*pythons.SUPPORTED, *pythons.UNKNOWN]
    profile, text = hang(run, ["syncs"] * len(versions), interpreters_of(versions))
    known = len(pythons.SUPPORTED)
    for process in by_rank(profile)[:known]:
        (stack,) = process["python_stacks"]
        assert own_lines(stack) == expected("syncs")
        assert [frame["function"] for frame in stack["frames"]][:2] == ["syncs", "work"]
        assert (stack["tid"], stack["first_line"], stack["cut"]) == (process["pid"], None, False)
    (world,) = profile["worlds"]
    assert [group["count"] for group in world["groups"]] == [known, len(pythons.UNKNOWN)]
    assert world["odd_label"] is None
    assert re.search(rf"ranks {known}\D+{len(versions) - 1} .* unknown", stacks_table(text))


def assert_true_of_a_spinner(stack):
    *inner, spinning, work, main, module = own_lines(stack)
    assert [work, main, module] == lines_of("work", "main", "module")
    assert marked(HANGS, "spins from") - 1 <= spinning <= marked(HANGS, "spins to")
    # On a loaded machine it may not have run while it was read.
    callee = marked(HANGS, "climbs" if spinning == marked(HANGS, "spins to") else "descends")
    assert set(inner) <= {callee - 1, callee}


@pytest.mark.parametrize("version", ["3.9", "3.12", "3.14t"])
def test_a_thread_that_spins_gives_what_is_true_of_it(run, version):
    profile, _ = hang(run, ["spins"], interpreters_of([version]))
    assert_true_of_a_spinner(profile["processes"][0]["python_stacks"][0])


@pytest.mark.parametrize(
    ("usual", "odd", "doing"),
    [("sleeps", "waits", "outside CUDA"), ("syncs", "syncs_elsewhere", "in cuCtxSynchronize")],
)
def test_the_rank_that_is_elsewhere_is_odd_in_every_view_and_afterwards(run, usual, odd, doing):
    profile, text = hang(run, [usual, usual, odd, usual])
    usual_line, odd_line = lines_of(usual, odd.replace("_", " "))
    for each in (profile, run.report("records")):
        (world,) = each["worlds"]
        assert world["odd_label"] == "rank 2"
        assert [group["python"]["line"] for group in world["groups"]] == [usual_line, odd_line]
        assert own_lines(by_rank(each)[3]["python_stacks"][0]) == expected(usual)
    assert f"rank 2 ({doing} at hangs.py:{odd_line}," in text
    assert text[: text.index("--full")].count("\n") < 70
    table = stacks_table(text)
    assert table.count(f"hangs.py:{usual_line} ") == table.count(f"hangs.py:{odd_line} ") == 1
    assert "rank 2 (odd)" in table and "<module>" not in table
    assert stacks_table(run.gpuprof("report", "--full", "records").stdout).count("<module>") == 2
    page = run.gpuprof("report", "--format", "html", "stuck.json").stdout
    assert f'title="{HANGS}:{odd_line}, in {odd}"' in page and "&lt;module&gt;" in page


def test_threads_locks_depth_and_ends(run):
    ways = ["threads", "locks", "recurses", "exits_on_sigterm", "becomes_another_program"]
    profile, _ = hang(run, ways)
    threads, locks, recurses, _, another = (p["python_stacks"] for p in by_rank(profile))
    assert [own_lines(stack) for stack in threads] == [
        lines_of("syncs", "work"),
        lines_of("joins", "module"),
    ]
    assert own_lines(locks[0]) == expected("locks")
    assert by_rank(profile)[1]["threads"][0]["python"]["line"] == marked(HANGS, "locks")
    assert recurses[0]["cut"] and len(recurses[0]["frames"]) > 2000
    assert set(own_lines(recurses[0])[1:]) == {marked(HANGS, "recurses")}
    assert [stack["frames"] for stack in another] == [[]]

    exited = by_rank(run.report("records"))[3]
    assert exited["exit_code"] == 0
    assert own_lines(exited["python_stacks"][0])[0] == marked(HANGS, "sleeps")


def test_memory_that_cannot_be_read_leaves_the_line_of_the_sync(run):
    without_right = ["setpriv", "--bounding-set=-sys_ptrace"] if os.geteuid() == 0 else []
    profile, text = hang(run, ["hides"], before=without_right)
    (process,) = profile["processes"]
    assert [stack["frames"] for stack in process["python_stacks"]] == [[]]
    assert "unknown" in stacks_table(text)
    assert f"in cuCtxSynchronize at hangs.py:{marked(HANGS, 'syncs')}" in text


def test_nothing_is_read_with_python_off(run):
    profile, text = hang(run, ["syncs"], env={"GPUPROF_PYTHON": 0})
    assert profile["processes"][0]["python_stacks"] == []
    assert "unknown" in stacks_table(text) and "hangs.py:" not in text


def test_without_the_command_a_sync_has_its_line_and_other_code_an_earlier_one(run):
    env = STUCK | {"GPUPROF_DIR": run.path / "records", "WORLD_SIZE": 4}
    ranks = [
        run.preloaded([*PYTHON, HANGS, way], json=False, background=True, env=env | {"RANK": rank})
        for rank, way in enumerate(["syncs", "syncs_elsewhere", "syncs", "spins"])
    ]
    for rank in ranks:
        rank.wait_for("ready")
    wait_until(lambda: run.gpuprof("top", "--once", "records").stdout.count(" in cuCtx") == 3)
    top = run.gpuprof("top", "--once", "records", env={"COLUMNS": 160}).stdout
    assert top.count(f"hangs.py:{marked(HANGS, 'syncs')} ") == 2
    for rank in ranks:
        rank.kill().finish(status=-9)
    profile = run.report("records")
    assert profile["worlds"][0]["odd_label"] == "ranks 1, 3"
    (thread,) = by_rank(profile)[3]["threads"]
    assert (thread["python"], thread["python_before"]["line"]) == (None, *lines_of("last seen"))
    text = run.gpuprof("report", "records").stdout
    assert f"some time after hangs.py:{marked(HANGS, 'last seen')}" in text
