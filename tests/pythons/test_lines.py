"""Lines and counts equal the interpreter's own answers, and totals the driver's log."""

import pytest

from harness import pythons
from harness.pythons import PROGRAMS, assert_as_noted, assert_exact, by_line, marked, noted, place

MIB = 1 << 20
ME, OTHER = "/home/me/train.py", "/home/me/model.py"
TORCH = "/opt/venv/lib/python3.12/site-packages/torch/nn/modules/module.py"
VLLM = "/opt/venv/lib/python3.12/site-packages/vllm/worker.py"
STANDARD = "/usr/lib/python3.12/threading.py"
SCRIPT = "/opt/venv/bin/vllm"
# The files of a stack, outermost first, and the index of the one that is named.
STACKS = [
    ([ME, TORCH, OTHER, TORCH, STANDARD], 2),
    ([ME, VLLM, TORCH], 0),
    ([SCRIPT, STANDARD, VLLM, TORCH], 2),
    ([SCRIPT, TORCH], 0),
    (["<frozen runpy>", STANDARD, TORCH], None),
    ([STANDARD, "<string>", TORCH], 1),
    ([ME, "<string>", TORCH], 1),
    ([ME, TORCH, "<eval_with_key>.3", TORCH], 0),
    ([ME, TORCH, f"/tmp/torchinductor_me/ab/c{'a2' * 25}b.py", TORCH], 0),
    (["<stdin>", VLLM], 0),
    ([ME, *[TORCH, STANDARD] * 500], 0),
    ([ME, *[TORCH] * 2100], None),
]
STARTS = ["worker_only", "at_exit", "stale_tracer", "under_tracer", "interrupted"]
STARTS += ["mocked_atexit", "atexit_forbidden"]
NAMES = ["/home/zoë/é.py", "/家/训练.py", "/home/🔥/a.py", "/home/\udce9\udcff/é.py", '/a"\\\n.py']


@pytest.mark.parametrize("way", ["preloaded", "job", "closed"])
def test_every_kind_of_frame(run, python, way):
    start = run.job if way == "job" else run.preloaded
    assert_exact(start([*python, PROGRAMS / "constructs.py", way]))


def test_generated_code_that_takes_the_addresses_of_earlier_code(run, python, request):
    seed = sum(request.node.name.encode())
    assert_exact(run.preloaded([*python, PROGRAMS / "generated.py", seed]))


def test_the_line_is_the_innermost_of_the_most_interesting_author_in_any_alphabet(run, python):
    cases = [(*stack, f"case_{number}") for number, stack in enumerate(STACKS)]
    cases += [([file, TORCH], 0, name) for file in NAMES for name in ("größe", "步", "𠀀")]
    assert_exact(run.preloaded([*python, PROGRAMS / "authors.py"], input=ascii(cases)))


def test_a_command_line_has_its_lines_from_the_very_first_call(run, python):
    code = (
        "import cuda\ncuda.start(); cuda.sync()\ncuda.in_threads(lambda: cuda.sync())\ncuda.tell()"
    )
    result = run.preloaded([*python, "-c", code])
    assert_exact(result)
    assert by_line(result.profile)["sync", ("<string>", 2, "<module>")] == 1


@pytest.mark.parametrize("how", STARTS)
def test_however_the_first_call_comes(run, python, how):
    assert_exact(run.preloaded([*python, PROGRAMS / "starts.py", how]))


@pytest.mark.parametrize(("how", "processes"), [("fork", 3), ("pools", 2)])
def test_children_have_lines_of_their_own(run, python, how, processes):
    result = run.job([*python, PROGRAMS / "starts.py", how])
    assert_exact(result)
    assert len(result.truth.pids) == processes


def test_autograds_thread_takes_the_line_of_those_who_wait_for_it(run, python):
    assert_exact(run.preloaded([*python, PROGRAMS / "backward.py"]))


def test_live_memory_and_the_failed_allocation(run, python):
    program = PROGRAMS / "memory.py"
    result = run.preloaded([*python, program])
    assert_exact(result)

    def held(rows):
        return {row["python"]["line"]: (row["blocks"], row["bytes"]) for row in rows}

    weights, activations = marked(program, "weights"), marked(program, "activations")
    assert held(result.profile["live_memory"]) == {weights: (3, 3 * MIB), activations: (1, 8 * MIB)}
    (failure,) = result.profile["memory_at_failure"]
    assert held(failure["live"]) == {weights: (3, 3 * MIB), activations: (5, 40 * MIB)}
    assert ("failure", place(failure), failure["requested_bytes"]) in noted(result)


@pytest.mark.parametrize("how", ["profiler", "reset"])
def test_only_what_is_in_the_window_counts(run, python, how):
    env = {"GPUPROF_WINDOW": "profiler"} if how == "profiler" else {}
    assert_as_noted(run.preloaded([*python, PROGRAMS / "window.py", how], env=env))


def test_once_the_interpreter_has_confirmed_a_walk_a_line_takes_no_system_call(run, python):
    code = """if True:
        import cuda
        def reads():
            with open("/proc/self/io") as file:
                return int(file.read().split("syscr:")[1].split()[0])
        cuda.start()
        for _ in range(2):
            before = reads()
            for _ in range(100):
                cuda.sync()
        print(reads() - before)
    """
    assert int(run.preloaded([*python, "-c", code]).stdout) < 10


def assert_no_lines(result):
    assert list(noted(result))
    assert '"file"' not in result.profile_path.read_text()
    pythons.assert_sites_add_up(result.profile)
    pythons.assert_matches_truth(result.profile, result.truth)


@pytest.mark.parametrize("python", pythons.UNKNOWN, indirect=True)
@pytest.mark.parametrize("way", ["preloaded", "job"])
def test_an_unknown_interpreter_has_no_lines(run, python, way):
    assert_no_lines(getattr(run, way)([*python, PROGRAMS / "constructs.py"]))


def test_lines_can_be_turned_off(run, python):
    assert_no_lines(run.job([*python, PROGRAMS / "memory.py"], env={"GPUPROF_PYTHON": 0}))


def test_the_program_sees_no_difference(run, python):
    command = [*python, PROGRAMS / "manners.py"]
    bare, profiled = run.bare(command, status=1), run.preloaded(command, status=1)
    assert "LookupError: the end" in bare.stderr
    assert (profiled.stdout, profiled.stderr) == (bare.stdout, bare.stderr)
    assert all(where for _, where in by_line(profiled.profile))
