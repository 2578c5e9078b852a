"""What it takes to run PyTorch and JAX on the simulated driver. Both come from scripts/setup."""

from .build import DEPS, ROOT, SIM
from .profile import assert_matches_truth, losses

FOLDER = DEPS / "frameworks"
PYTHON = FOLDER / "bin/python"
TORCHRUN = FOLDER / "bin/torchrun"
PROGRAMS = ROOT / "tests/frameworks/programs"

# The wheel's DT_RPATH leads to NVIDIA's libraries, so only a preload comes before them.
STAND_INS = [
    SIM / "runtime/libcudart.so.13",
    SIM / "blas/libcublas.so.13",
    SIM / "blas/libcublasLt.so.13",
]


def check_present():
    assert PYTHON.exists(), "PyTorch is not installed: run 'scripts/setup frameworks'"
    assert all(path.exists() for path in STAND_INS), (
        "this build has no stand-in runtime: run 'scripts/setup cuda13', then reconfigure it"
    )


def variables(cache):
    """The variables to add to an environment. Compiled kernels are kept in the folder `cache`."""
    return {
        "LD_LIBRARY_PATH": str(SIM),
        "LD_PRELOAD": " ".join(map(str, STAND_INS)),
        # Without cached bytecode, each import of torch would take three times as long.
        "PYTHONDONTWRITEBYTECODE": "",
        "TRITON_LIBCUDA_PATH": str(SIM),
        "TRITON_CACHE_DIR": f"{cache}/triton",
        "TORCHINDUCTOR_CACHE_DIR": f"{cache}/inductor",
        "TORCHINDUCTOR_COMPILE_THREADS": "1",
        "OMP_NUM_THREADS": "1",
        # Ranks talk over loopback, and JAX looks for no TPU, which it does on the network.
        "GLOO_SOCKET_IFNAME": "lo",
        "JAX_PLATFORMS": "cpu",
    }


def python(program, *arguments):
    """The command that runs one of tests/frameworks/programs."""
    return [PYTHON, PROGRAMS / program, *arguments]


def torchrun(ranks, program, *arguments):
    """The same, as several ranks on this machine."""
    options = ["--standalone", "--local-addr=127.0.0.1", f"--nproc-per-node={ranks}"]
    return [TORCHRUN, *options, PROGRAMS / program, *arguments]


def printed(result):
    """The figures that a program printed, one "NAME NUMBER" a line."""
    return {name: int(number) for name, number in map(str.split, result.stdout.splitlines())}


def launched(truth, words, how="launches"):
    """The launches in the driver's log of the kernels whose names have these words."""
    return sum(counts[how] for name, counts in truth.kernels.items() if words in name)


def region(profile, *path):
    (found,) = (each for each in profile["regions"] if each["path"] == list(path))
    return found


def assert_exact(result):
    """The profile equals the log and is complete, and the stand-ins did all that was asked."""
    assert "stand-in" not in result.stderr
    assert_matches_truth(result.profile, result.truth)
    assert losses(result.profile) == []


def assert_brief(run, result):
    """The default report fits a CI log."""
    report = run.gpuprof(
        "report", result.profile_path, env={"COLUMNS": None, "LD_PRELOAD": None}
    ).stdout
    lines = report.splitlines()
    assert len(lines) <= 70 and max(map(len, lines)) <= 80, report
    assert "A step took" in report and lines[-1].startswith("--full adds"), report
