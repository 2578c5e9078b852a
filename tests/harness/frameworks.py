"""What it takes to run PyTorch and JAX on the simulated driver. Both come from scripts/setup."""

from .build import DEPS, ROOT, SIM

PYTHON = DEPS / "frameworks/bin/python"
TORCHRUN = DEPS / "frameworks/bin/torchrun"
PROGRAMS = ROOT / "tests/frameworks/programs"

# The wheel's DT_RPATH leads to NVIDIA's libraries, so only a preload comes before them.
STAND_INS = [
    SIM / "runtime/libcudart.so.13",
    SIM / "blas/libcublas.so.13",
    SIM / "blas/libcublasLt.so.13",
]


def variables(cache):
    """The variables to add to an environment. Compiled kernels are kept in the folder `cache`."""
    return {
        "LD_LIBRARY_PATH": str(SIM),
        "LD_PRELOAD": " ".join(map(str, STAND_INS)),
        "TRITON_LIBCUDA_PATH": str(SIM),
        "TRITON_CACHE_DIR": f"{cache}/triton",
        "TORCHINDUCTOR_CACHE_DIR": f"{cache}/inductor",
        "TORCHINDUCTOR_COMPILE_THREADS": "1",
        "OMP_NUM_THREADS": "1",
        "GLOO_SOCKET_IFNAME": "lo",
    }


def python(program, *arguments):
    """The command that runs one of tests/frameworks/programs."""
    return [PYTHON, PROGRAMS / program, *arguments]
