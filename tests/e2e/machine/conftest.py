"""A machine of the test's own: an installed gpuprof and a shared folder, under one root."""

import json
import os
import re
import shutil
import tempfile
from pathlib import Path

import pytest

from harness import BUILD, SIM


class Machine:
    """Users are numbers. Nothing outside `root` is changed, and every user can reach all of it."""

    def __init__(self, run, root):
        self.run, self.root = run, root
        root.chmod(0o755)
        installed = json.loads((BUILD / "meson-info/intro-installed.json").read_text())
        for source, target in installed.items():
            if re.search(r"(bin/gpuprof|\.so|\.service|shared-machine/.*)$", target):
                self.path(target).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(source, self.path(target))
        (self.gpuprof,) = root.rglob("bin/gpuprof")
        (self.library,) = root.rglob("libgpuprof.so")
        self.prefix = "/" + str(self.gpuprof.parents[1].relative_to(root))
        self.folder = self.path("/var/lib/gpuprof")
        self.home, self.sim = root / "home", root / "sim"
        for folder in (self.home, self.sim):
            folder.mkdir()
        for file in ("libcuda.so.1", "libnvidia-ml.so.1", "workload/workload"):
            shutil.copy(SIM / file, self.sim)
        self.run.bare(["chmod", "-R", "a+rX", root])
        self.home.chmod(0o777)
        for file in ("vram", "gpu.lock"):
            (self.home / file).touch()
            (self.home / file).chmod(0o666)

    def path(self, absolute):
        return self.root / absolute.lstrip("/")

    def rooted(self, text):
        """The text, with the machine's own paths."""
        for start in ("/var/lib/gpuprof", f"{self.prefix}/"):
            text = text.replace(start, f"{self.root}{start}")
        return text

    def make_shared_folder(self, owner=0):
        self.folder.mkdir(parents=True)
        os.chown(self.folder, owner, owner)
        self.folder.chmod(0o1777)

    def workload(self, script, name="workload"):
        if not (self.sim / name).exists():
            os.link(self.sim / "workload", self.sim / name)
        return [self.sim / name, script]

    def recording(self):
        return {"LD_PRELOAD": self.library, "GPUPROF_DIR": self.folder}

    def log(self, uid):
        folder = self.home / f"log-{uid}"
        folder.mkdir(exist_ok=True)
        os.chown(folder, uid, uid)
        return folder

    def as_user(self, uid, command, env=None, **options):
        variables = {
            "LD_LIBRARY_PATH": self.sim,
            "SIMCUDA_SHARED": self.home / "vram",
            "SIMCUDA_LOG": self.log(uid),
            "SIMCUDA_DEVICES": 2,
            "TMPDIR": self.home,
        }
        ids = {"user": uid, "group": uid, "extra_groups": []}
        return self.run.bare(command, env=variables | (env or {}), cwd=self.home, **ids, **options)

    def usage(self, uid, *flags):
        command = [self.gpuprof, "usage", "--format", "json", *flags, self.folder]
        return json.loads(self.as_user(uid, command).stdout)["rows"]


@pytest.fixture
def machine(run):
    if os.geteuid() != 0:
        pytest.skip("only root can act as several users")
    with tempfile.TemporaryDirectory(prefix="gpuprof-machine-", dir="/tmp") as root:
        try:
            yield Machine(run, Path(root))
        finally:
            run.close()


@pytest.fixture
def shared(machine):
    machine.make_shared_folder()
    return machine
