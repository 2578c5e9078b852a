"""scripts/gpu-check as its user sees it, with stand-ins for the GPU and for Python's programs."""

import shlex
import signal
import zipfile
from pathlib import Path

import pytest
from gpu.command import GPU_CHECK, REAL_MACHINE, results_in, verdicts_in

from harness import LIBRARY, SIM, wait_until, workload

# Enough for the script to believe in a GPU. Programs get the simulated driver from the stand-in.
DRIVER = """
    #include <string.h>
    int cuInit(void) { return 0; }
    int cuGetExportTable(void) { return 0; }
    int cuDriverGetVersion(int *version) { *version = 13000; return 0; }
    int cuDeviceGetName(char *name) { strcpy(name, "Stand-in"); return 0; }
"""
WORK = """
    kernel add_one 1ms; repeat 2 { push step; launch add_one; sync; pop }
    print says regions/step/calls 2; print says loop_ns 1000
"""
ACCOUNT = "kernel 1 1000001 0 0 add_one\nsync\n" * 2 + "end\n"
PYTHON = """#!/bin/sh
case $1 in
*/probe.py) echo 'says answer {{"path": ["{wheels}"], "frameworks": ["torch", "triton"]}}'; exit ;;
*/torch_eager.py) {pytorch} ;;
*/triton_kernel.py) {triton} ;;
esac
[ -z "$WITNESS_FOLDER" ] || [ ! -f account ] || cp account "$WITNESS_FOLDER/witness.$$.txt"
echo "says result ${{result-1}}"
LD_LIBRARY_PATH={sim} SIMCUDA_CLOCK=instant exec {workload}
"""
LEAVE_CHILD = "sleep 600 & echo $! >child.new; mv child.new child"


@pytest.fixture
def visit(run, wheels):
    """`pytorch` and `triton` are shell commands that those checks' programs start with."""
    (run.path / "driver.c").write_text(DRIVER)
    run.bare(["cc", "-shared", "-fPIC", "-o", "libcuda.so.1", "driver.c"])
    (run.path / "account").write_text(ACCOUNT)
    fixed = {"wheels": wheels(13), "sim": SIM, "workload": shlex.join(map(str, workload(WORK)))}

    def start(*flags, pytorch=":", triton=":", **options):
        python = run.path / "python"
        python.write_text(PYTHON.format(pytorch=pytorch, triton=triton, **fixed))
        python.chmod(0o755)
        command = [GPU_CHECK, "--out", "out", "--library", LIBRARY, "--python", python, *flags]
        env = {"LD_LIBRARY_PATH": run.path, "BUILD_DIR": run.path / "build"}
        return run.bare(command, env=env, **options)

    return start


def has_ended(pid_file):
    try:
        return " Z " in Path(f"/proc/{int(pid_file.read_text())}/stat").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return True


def test_agreement_passes_and_leaves_four_files_in_the_callers_folder(run, visit):
    result = visit("--only", "triton,overhead-pytorch")
    out = run.path / "out"
    assert verdicts_in(out) == {"triton": "ok", "overhead-pytorch": "measured"}
    assert "gpuprof adds +0.00%" in result.stdout
    assert result.stdout.endswith("Passed: gpuprof agrees with CUPTI.\n")
    assert (out / "report.txt").read_text() == result.stdout
    names = {"report.txt", "results.jsonl", "output.txt", "accounts.zip"}
    assert {path.name for path in out.iterdir()} == names
    with zipfile.ZipFile(out / "accounts.zip") as accounts:
        (name,) = (name for name in accounts.namelist() if "/together/witness." in name)
        assert accounts.read(name).decode() == ACCOUNT


@pytest.mark.parametrize(
    ("fault", "why"),
    [
        ("kill -SEGV $$", "with no profiler it was killed by SIGSEGV"),
        ("echo no luck >&2; exit 3", "exited with status 3: no luck"),
        (r"printf 'says \377\0\033[2J\n\377'; exit", "stopped before its end"),
        ("yes", "printed more than 8 MiB"),
        ('[ -z "$LD_PRELOAD" ] || kill -ABRT $$', "under gpuprof it was killed by SIGABRT"),
        ('[ -z "$LD_PRELOAD" ] || { echo says absent no GPU; exit; }', "under gpuprof it stopped"),
        ("export GPUPROF_ENABLE=0", "under gpuprof it left no profile"),
        ('[ "${LD_PRELOAD:+1}${WITNESS_FOLDER:+1}" != 11 ] || exit 1', "under gpuprof and CUPTI"),
        (
            '[ -z "$LD_PRELOAD" ] || { echo "{" >"${GPUPROF_OUTPUT%.%p.json}.$$.json"; }',
            "the check itself failed",
        ),
    ],
)
def test_a_fault_costs_its_own_check_alone(run, visit, fault, why):
    result = visit("--only", "pytorch,triton", pytorch=fault, status=1)
    assert verdicts_in(run.path / "out") == {"pytorch": "FAILED", "triton": "ok"}
    assert why in results_in(run.path / "out")["pytorch"]["why"]
    assert result.stdout.isascii() and "\033" not in result.stdout
    assert (run.path / "out/output.txt").stat().st_size < 1 << 20


def test_a_hang_ends_its_own_process_group_and_no_other(run, visit):
    bystander = run.bare(["sleep", "600"], background=True)
    hang = f"trap '' ABRT TERM; {LEAVE_CHILD}; echo last words; wait"
    visit("--only", "pytorch,jax", "--timeout", "5", pytorch=hang, status=1)
    results = results_in(run.path / "out")
    assert "did not end within 5 s: last words" in results["pytorch"]["why"]
    assert results["jax"]["verdict"] == "absent"
    wait_until(lambda: has_ended(run.path / "child"))
    assert bystander.popen.poll() is None


def test_a_child_that_is_left_behind_holds_nothing_up(run, visit):
    visit("--only", "triton", triton=LEAVE_CHILD)
    wait_until(lambda: has_ended(run.path / "child"))


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
def test_results_are_there_before_a_kill_and_a_second_visit_goes_on_from_them(run, visit, number):
    out, flags = run.path / "out", ["--only", "triton,overhead-pytorch"]
    hang = "echo $$ >program; echo so far; exec sleep 600"
    process = visit(*flags, pytorch=hang, background=True).wait_for("triton: ok")
    wait_until(lambda: "\nso far" in (out / "output.txt").read_text())
    assert verdicts_in(out) == {"triton": "ok"}
    result = process.kill(number).finish(-number if number == signal.SIGKILL else 2)
    assert ("== summary" in result.stdout) == (number != signal.SIGKILL)
    wait_until(lambda: has_ended(run.path / "program"))

    result = visit(*flags, "--resume", triton="exit 1")
    assert "ok          in an earlier run" in result.stdout
    assert verdicts_in(out) == {"triton": "ok", "overhead-pytorch": "measured"}


def test_a_result_from_other_sources_or_a_rehearsal_is_not_resumed(run, visit):
    visit("--only", "triton")
    results = run.path / "out/results.jsonl"
    passed = results.read_text()
    for old, new in (
        ('"sources": "', '"sources": "0'),
        ('"simulated": false', '"simulated": true'),
    ):
        results.write_text(passed.replace(old, new))
        visit("--only", "triton", "--resume", triton="exit 1", status=1)


def test_a_spent_budget_is_no_pass_and_no_fault_of_the_program(run, visit):
    result = visit("--only", "pytorch,triton", "--budget", "8", pytorch="sleep 600", status=2)
    assert result.stdout.count("not run     the budget was spent") == 2


@pytest.mark.parametrize(
    ("account", "start", "status", "why"),
    [
        (ACCOUNT + "sync\n", ":", 1, "syncs"),
        (ACCOUNT.replace("1000001", "1100001"), ":", 1, "device ns of add_one"),
        ("busy 1 1000001 0 0\nbusy 9000000001 9001000001 0 0\n" + ACCOUNT, ":", 1, "of device 0"),
        (ACCOUNT, "result=${LD_PRELOAD:+2}1", 1, "result, without and with gpuprof"),
        (ACCOUNT, "echo says totals/syncs 3; rm -f account", 1, "said: totals/syncs"),
        (ACCOUNT, "rm -f account", 2, "the account of CUPTI was never written"),
        (ACCOUNT, "echo says unfit too dull", 2, "too dull"),
        (ACCOUNT, '[ -z "$WITNESS_FOLDER" ] || exit 1', 2, "under CUPTI it exited"),
        (ACCOUNT, "echo error while loading shared libraries: libx; exit 127", 2, "libx"),
        ("error no luck\n", ":", 2, "the account of CUPTI says: no luck"),
    ],
)
def test_what_is_wrong_or_was_not_compared_does_not_pass(run, visit, account, start, status, why):
    (run.path / "account").write_text(account)
    assert "Passed" not in visit("--only", "triton", triton=start, status=status).stdout
    assert why in results_in(run.path / "out")["triton"]["why"]


def test_an_absent_framework_is_named_and_matters_only_if_it_was_asked_for(run, visit):
    every_other = "[!jt]*"
    assert "has no jax" in visit("--skip", every_other).stdout
    visit("--only", "jax,triton", status=2)
    visit("--skip", every_other, triton="echo says absent no GPU; exit", status=2)


@pytest.mark.parametrize("env", [REAL_MACHINE | {"CUDA_VISIBLE_DEVICES": ""}, {}])
def test_without_a_gpu_or_on_the_simulated_one_it_says_so_and_exits_77(run, env):
    env = env | {"BUILD_DIR": run.path, "SIMCUDA_NAME": "NVIDIA H100"}
    assert "no GPU, so nothing was checked" in run.bare(GPU_CHECK, env=env, status=77).stderr


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--only runtime,nope", "no check is called 'nope'"),
        ("--budget 0", "not a number of seconds"),
        ("--only jax --skip jax", "no check to run"),
        ("--library nowhere", "there is no file nowhere"),
        ("--out /dev/null/out", "/dev/null/out"),
    ],
)
def test_a_bad_option_is_named(run, flags, cause):
    assert cause in run.bare([GPU_CHECK, *flags.split()], status=2).stderr


@pytest.mark.gpu
@pytest.mark.timeout(1800)
def test_gpuprof_agrees_with_cupti(run):
    command = [GPU_CHECK, "--budget", "1700"]
    result = run.bare(command, env=REAL_MACHINE, status=None, timeout=1800)
    if result.returncode == 77:
        pytest.skip(result.stderr.strip())
    assert result.returncode == 0, result.stdout + result.stderr
