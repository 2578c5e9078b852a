"""What the tests of the ways to install share."""

import json
import os
import re
import shlex
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

from .build import BUILD, DEPS, ROOT, workload

REUSING_CC = shlex.join([str(ROOT / "tests/harness/reusing-cc"), str(BUILD)])
WORK = "kernel gemm 50us; launch gemm 100; h2d 1M; sync"
GLIBC = {"libc.so.6", "libm.so.6", "libdl.so.2", "libpthread.so.0"}


def call(*command, cwd=None, **variables):
    environment = {k: v for k, v in os.environ.items() if k != "BUILD_DIR"}
    environment |= {"DEPS_DIR": DEPS, **variables}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.strip()


@contextmanager
def clone(repository, folder):
    call("git", "clone", f"file://{repository}", folder / "source")
    yield folder / "source"
    shutil.rmtree(folder / "source")


def assert_keeps_usage(run, command, loader=()):
    """A job's record is folded into the database, and its launches are read back from there."""
    (run.path / "kept").mkdir()
    run.bare([command, "run", "--dir", "kept", "--", *workload(WORK)])
    run.bare([*loader, command, "watch", "--once", "kept"])
    assert list(run.path.glob("kept/*.gpuprof")) == []
    rows = json.loads(run.bare([*loader, command, "usage", "--format=json", "kept"]).stdout)["rows"]
    assert sum(row["launches"] for row in rows) == 100


def libraries_from_outside(command, prefix):
    loaded = re.findall(r"(\S+) => (\S+)", call("ldd", command))
    return {name for name, path in loaded if not Path(path).is_relative_to(prefix)}


def benchmark_sources(name):
    """The files from which Meson builds that target of the overhead benchmark."""
    defined_in = str(ROOT / "tests/bench/overhead/meson.build")
    targets = json.loads(call("meson", "introspect", BUILD, "--targets"))
    (target,) = (t for t in targets if (t["name"], t["defined_in"]) == (name, defined_in))
    return target["target_sources"][0]["sources"]


def assert_runs_on_glibc_2_28(run, command):
    """The program, the driver and the command too are run by that glibc's own loader."""
    (sysroot,) = DEPS.glob("glibc-2.28/*/sysroot")
    loader = [sysroot / "lib64/ld-2.28.so", "--library-path", f"{sysroot}/lib64:."]
    compiler = ["gcc", f"--sysroot={sysroot}", f"-B{sysroot}/usr/lib64", "-D_GNU_SOURCE"]
    compiler += ["-I", call(ROOT / "scripts/find-cuda-headers"), "-Wl,-Bsymbolic"]
    compiler += ["-I", DEPS / "nvtx/include"]
    driver, worker = benchmark_sources("cuda"), benchmark_sources("worker")
    call(*compiler, "-shared", "-fPIC", *driver, "-olibcuda.so.1", cwd=run.path)
    call(*compiler, *worker, "-L.", "-l:libcuda.so.1", "-pthread", "-ldl", "-oworker", cwd=run.path)

    variables = {"LD_PRELOAD": call(command, "--library"), "GPUPROF_DIR": "records"}
    steps = "time train 10 8 2\ntime lock 10 1 1\ncalls\n"
    result = run.bare([*loader, "./worker"], env=variables, input=steps)
    launches, *_, flocks, _ = map(int, result.stdout.splitlines()[-1].split())
    report = [command, "report", "--format=json", "records"]
    profile = json.loads(run.bare([*loader, *report]).stdout)
    assert profile["totals"]["launches"] == launches > 0
    assert profile["sharing"]["phases"]["lock_acq"]["count"] == flocks / 2 > 0

    assert_keeps_usage(run, command, loader)

    source = ROOT / "tests/programs/sharing/probes_closefrom.c"
    call(*compiler, source, "-ldl", "-oprobes", cwd=run.path)
    run.bare([*loader, "./probes"], env=variables | {"GPUPROF_DIR": "probed"})
    profile = json.loads(run.bare([*loader, *report[:-1], "probed"]).stdout)
    assert profile["sharing"]["phases"]["lock_rel"]["count"] == 3 and not profile["missed"]
