"""Builds each piece when a check first needs it, so that a missing tool costs only those checks.

What cannot be built here is taken from the folder `built`, if --compile-only made it from the same
sources on another machine.
"""

import hashlib
import os
import shutil
from pathlib import Path

from . import toolkit
from .process import explain
from .results import INCOMPLETE, Stop

ROOT = Path(__file__).resolve().parents[3]
PROGRAMS = ROOT / "tests/gpu/programs"
WITNESS = ROOT / "tests/gpu/witness"
LIBRARY_SOURCES = [ROOT / name for name in ("meson.build", "shim", "collector", "include")]
TIMEOUT_S = 240


def fingerprint(*paths):
    digest = hashlib.sha256()
    for path in paths:
        for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
            if file.is_file() and "__pycache__" not in file.parts:
                digest.update(file.read_bytes())
    return digest.hexdigest()[:16]


class Builder:
    """Each public method gives the path of a piece, or raises Stop with what it lacks."""

    def __init__(self, built, scratch, launcher, env, roots, say, nvcc_flags):
        self.built = built
        self._scratch = scratch
        self._launcher = launcher
        self._env = env
        self._roots = roots
        self._say = say
        self._nvcc_flags = nvcc_flags
        self._answers = {}
        self.built.mkdir(parents=True, exist_ok=True)

    def library(self):
        return self._piece("libgpuprof.so", LIBRARY_SOURCES, self._make_library)

    def program(self, source):
        make = self._make_cuda_program if source.endswith(".cu") else self._make_driver_program
        sources = [PROGRAMS / source, *sorted(PROGRAMS.glob("*.h"))]
        return self._piece(sources[0].stem, sources, lambda path: make(sources[0], path))

    def witness(self, newest_major):
        cuptis = toolkit.find_cuptis(self._roots, newest_major)
        if not cuptis:
            why = "no CUPTI that suits the driver was found, in a toolkit or among Python's wheels"
            raise Stop(INCOMPLETE, why)
        for cupti in cuptis:
            try:
                return self._witness_on(cupti)
            except Stop as stop:
                failure = stop
        raise failure

    def _witness_on(self, cupti):
        def make(path):
            if not cupti.include:
                raise Stop(INCOMPLETE, f"{cupti.library} has no headers beside it")
            command = [self._tool("CXX", "c++"), "-O2", "-Wall", "-shared", "-fPIC", "-o", path]
            command += ["-I", WITNESS, "-I", cupti.include, "-I", self._cuda_include()]
            command += [WITNESS / "witness.cpp", cupti.library, "-Wl,-rpath,$ORIGIN"]
            self._run(path, command)

        witness = self._piece(f"witness-{cupti.major}.so", [WITNESS], make, key=cupti)
        # The witness finds CUPTI through this link, and so on whichever machine it has come to.
        link = self.built / cupti.library.name
        if os.path.lexists(link):
            link.unlink()
        link.symlink_to(cupti.library.absolute())
        return witness

    def _piece(self, name, sources, make, key=None):
        key = key or name
        if key not in self._answers:
            try:
                self._answers[key] = self._build_or_take(self.built / name, sources, make)
            except Stop as stop:
                self._answers[key] = Stop(INCOMPLETE, f"{name} was not built: {stop}")
        if isinstance(self._answers[key], Stop):
            raise self._answers[key]
        return self._answers[key]

    def _build_or_take(self, path, sources, make):
        """A piece from another machine is the second choice: it may need a newer glibc."""
        receipt = path.with_name(path.name + ".receipt")
        made_of, made_on = fingerprint(*sources), f"{tuple(os.uname())} {self._nvcc_flags}"
        earlier = receipt.read_text().splitlines() if receipt.exists() and path.exists() else []
        if earlier == [made_of, made_on]:
            return path
        try:
            make(self._scratch / path.name)
        except Stop as stop:
            if earlier[:1] != [made_of]:
                stale = "; the one in built/ is of other sources" if earlier else ""
                raise Stop(INCOMPLETE, f"{stop}{stale}") from None
            self._say(f"  using the {path.name} that was built beforehand: {stop}")
            # Not every way of copying keeps the mode.
            path.chmod(0o755)
            return path
        (self._scratch / path.name).replace(path)
        receipt.write_text(f"{made_of}\n{made_on}\n")
        return path

    def _make_library(self, path):
        meson, ninja = self._tool("MESON", "meson"), self._tool("NINJA", "ninja")
        folder = self._scratch / "library"
        options = [
            "-Dcommand=disabled",
            "-Ddebug=false",
            f"-Dnvidia_headers={self._cuda_include()}",
        ]
        self._run(path, [meson, "setup", folder, ROOT, *options])
        self._run(path, [ninja, "-C", folder, "shim/libgpuprof.so"])
        (folder / "shim/libgpuprof.so").replace(path)

    def _make_driver_program(self, source, path):
        command = [self._tool("CC", "cc"), "-std=gnu11", "-O2", "-I", self._cuda_include()]
        nvtx = toolkit.find_include(self._roots, "nvtx3/nvToolsExt.h")
        self._run(path, command + (["-I", nvtx] if nvtx else []) + [source, "-o", path, "-ldl"])

    def _make_cuda_program(self, source, path):
        nvcc = Path(self._tool("CUDACXX", "nvcc"))
        command = [nvcc, "-O2", *self._nvcc_flags, source, "-o", path]
        home = nvcc.resolve().parents[1]
        for libraries in (home / "lib64", home / "lib"):
            command += [f"-L{libraries}", f"-Xlinker=-rpath={libraries}"]
        self._run(path, command + (["-lcublas"] if source.stem == "cublas" else []))

    def _tool(self, variable, name):
        name = self._env.get(variable) or name
        found = shutil.which(name, path=self._env["PATH"])
        if not found:
            raise Stop(INCOMPLETE, f"{name} was not found")
        return found

    def _cuda_include(self):
        folder = toolkit.find_cuda_include(self._roots)
        if not folder:
            raise Stop(INCOMPLETE, "no cuda.h of CUDA 12 or later was found; set CUDA_HOME")
        return folder

    def _run(self, path, command):
        ended = self._launcher.run(f"building {path.name}", command, self._env, TIMEOUT_S)
        if ended.problem:
            raise Stop(INCOMPLETE, f"{Path(command[0]).name} {explain(ended)}")
