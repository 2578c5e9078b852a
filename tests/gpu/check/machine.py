"""The machine that is being checked: what it has, and how a program is run on it."""

import json
import os
import re
import shutil
import sys
import tempfile
from collections import namedtuple
from pathlib import Path

from . import toolkit
from .build import PROGRAMS, Builder
from .process import Launcher, explain
from .results import ABSENT, FAILED, INCOMPLETE, Stop
from .statements import read_statements

NATIVE_TIMEOUT_S, PYTHON_TIMEOUT_S = 30, 150
UNINHERITED = ("GPUPROF_", "NVTX_INJECTION", "CUDA_INJECTION")
LOADER_LACKS = re.compile(r"error while loading shared libraries|not found \(required by")

# `profile` and `account` are those of the process that was started, and None if it left none.
Run = namedtuple("Run", "problem statements profile account")


def _text_of(path):
    return path.read_text(encoding="utf-8", errors="replace") if path.exists() else None


class Machine:
    """One with a GPU, where the witness is CUPTI."""

    simulated = False
    witness_name = "CUPTI"
    folder_name = "gpu-check"

    def __init__(self, options):
        self.folder = Path(os.environ["BUILD_DIR"], self.folder_name)
        self.out = (options.out or self.folder).absolute()
        self.folder.mkdir(parents=True, exist_ok=True)
        # It goes when this process ends.
        self._scratch = tempfile.TemporaryDirectory(prefix="scratch.", dir=self.folder)
        self.runs = Path(self._scratch.name, "runs")
        self.python = options.python or self.default_python()
        self.driver = {}
        self.options = options
        self._env = {
            key: each for key, each in os.environ.items() if not key.startswith(UNINHERITED)
        }
        self._env["PATH"] = self._tool_path()
        self.out.mkdir(parents=True, exist_ok=True)
        self._launcher = Launcher(self.out / "output.txt", options.budget)

    def default_python(self):
        return Path(sys.executable)

    def nvcc_flags(self):
        return ["-arch=native"] if self.driver else []

    def variables(self):
        """What every program gets. Its first run fills the caches, so the others do the same."""
        caches = self.folder / "caches"
        return {
            "TRITON_CACHE_DIR": caches / "triton",
            "TORCHINDUCTOR_CACHE_DIR": caches / "inductor",
            "CUPY_CACHE_DIR": caches / "cupy",
        }

    def witness_variables(self, folder):
        witness = self.builder.witness(self.driver["version"] // 1000)
        return {"CUDA_INJECTION64_PATH": witness, "WITNESS_FOLDER": folder}

    def read_account(self, folder, pid, env):
        return _text_of(folder / f"witness.{pid}.txt")

    def find_driver(self):
        self.driver = self._probe(sys.executable, "driver", {**self._env, **self.variables()})

    def find_tools(self, say):
        about = self._probe(self.python, "python", self._env)
        self._frameworks = about["frameworks"]
        roots = toolkit.find_roots(about["path"], self._env) + toolkit.usual_roots(self._env)
        self._cublas_folders = toolkit.find_libraries(roots, "libcublas.so.*")
        folders = self.folder / "built", Path(self._scratch.name)
        self.builder = Builder(*folders, self._launcher, self._env, roots, say, self.nvcc_flags())

    def library(self):
        return self.options.library or self.builder.library()

    def command(self, program):
        for framework in program.frameworks:
            if framework not in self._frameworks:
                raise Stop(ABSENT, f"{self.python} has no {framework}")
        if program.source.endswith(".py"):
            return [self.python, PROGRAMS / program.source, *program.arguments]
        return [self.builder.program(program.source), *program.arguments]

    def run(self, program, way, gpuprof=False, witness=False):
        """Its files go to the folder `way` of `runs`."""
        folder = self.runs / way
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        command = self.command(program)
        env = self._environment(program, folder, gpuprof, witness)
        usual_s = PYTHON_TIMEOUT_S if program.frameworks else NATIVE_TIMEOUT_S
        ended = self._launcher.run(way, command, env, self.options.timeout or usual_s)

        statements = read_statements(ended.output)
        # A GPU that goes missing only under a profiler is that profiler's fault.
        if "absent" in statements and not gpuprof and not witness:
            raise Stop(ABSENT, statements["absent"])
        if ended.problem and LOADER_LACKS.search(ended.output):
            raise Stop(INCOMPLETE, f"it {explain(ended)}")
        if not ended.problem and not isinstance(statements.get("loop_ns"), int):
            ended = ended._replace(problem="stopped before its end")
        if ended.problem:
            return Run(explain(ended), statements, None, None)
        profile = _text_of(folder / f"profile.{ended.pid}.json")
        account = self.read_account(folder, ended.pid, env) if witness else None
        return Run(None, statements, profile and json.loads(profile), account)

    def _environment(self, program, folder, gpuprof, witness):
        env = {**self._env, **self.variables(), **program.variables}
        env.update(PYTHONUNBUFFERED=1, PYTHONFAULTHANDLER=1)
        if program.source.endswith(".cu"):
            # One that was built elsewhere knows only that machine's folders.
            places = [env.get("LD_LIBRARY_PATH"), *self._cublas_folders]
            env["LD_LIBRARY_PATH"] = os.pathsep.join(map(str, filter(None, places)))
        if witness:
            env.update(self.witness_variables(folder))
        if gpuprof:
            library = self.library()
            env["LD_PRELOAD"] = f"{library} {env.get('LD_PRELOAD', '')}".strip()
            env.update(NVTX_INJECTION64_PATH=library, GPUPROF_FORMAT="json")
            env.update(GPUPROF_OUTPUT=str(folder).replace("%", "%%") + "/profile.%p.json")
        return env

    def _tool_path(self):
        """nvcc is often not on PATH. Meson and Ninja may be among Python's packages."""
        home = os.environ.get("CUDA_HOME")
        last = [str(self.python.parent), "/usr/local/cuda/bin"]
        return os.pathsep.join([f"{home}/bin"] * bool(home) + [os.environ["PATH"], *last])

    def _probe(self, python, subject, env):
        command = [python, Path(__file__).with_name("probe.py"), subject]
        ended = self._launcher.run(
            "probing", command, env, self.options.timeout or NATIVE_TIMEOUT_S
        )
        answer = read_statements(ended.output).get("answer")
        if not answer:
            ended = ended._replace(problem=ended.problem or "gave no answer")
            raise Stop(FAILED, f"the probe of the {subject} {explain(ended)}")
        return json.loads(answer)
