"""Programs that record in one folder, and a reader that fails if a counter falls."""

import os

from harness import workload
from harness.metrics import Metrics

EXACT = {"SIMCUDA_CLOCK": "exact"}


def start(run, name, script, folder="records", env=None):
    """The workload, under that name."""
    *words, path, script = workload(script)
    if not (run.path / name).exists():
        os.symlink(path, run.path / name)
    env = {"GPUPROF_DIR": run.path / folder, **(env or {})}
    return run.preloaded([*words, run.path / name, script], env=env, json=False, background=True)


def record_of(run, process, folder="records"):
    (path,) = (run.path / folder).glob(f"*-{process.pid}-*.gpuprof")
    return path


class Scraper:
    def __init__(self, run, *arguments):
        self.run, self.arguments = run, arguments or ["records"]
        self.latest = Metrics("")

    def __call__(self, **options):
        result = self.run.gpuprof("report", "--format", "prometheus", *self.arguments, **options)
        earlier, self.latest, self.stderr = self.latest, Metrics(result.stdout), result.stderr
        assert self.latest.fallen_since(earlier) == []
        return self.latest
