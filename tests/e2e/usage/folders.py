"""A record folder with jobs in it, and what the driver's logs say of them."""

import json
import shutil

import pytest

from harness import LIBRARY, wait_until, workload

KEYS = ("held_ns", "busy_ns", "launches", "peak_bytes")
KEYS += ("waited_ns", "blocked_others_ns", "unlocked_busy_ns")
WORK = "kernel k 20ms; launch k 5; sync"


class Folder:
    def __init__(self, run):
        self.run = run
        self.path = run.path / "records"
        self.path.mkdir()
        self.env = {"LD_PRELOAD": LIBRARY, "GPUPROF_DIR": self.path, "SIMCUDA_DEVICES": 2}

    def command(self, name, script):
        """The workload under another name."""
        program, *words = workload(script)
        if not (self.run.path / name).exists():
            shutil.copy(program, self.run.path / name)
        return [self.run.path / name, *words]

    def start(self, name, script, before=(), env=None, **options):
        command = [*before, *self.command(name, script)]
        return self.run.bare(command, env=self.env | (env or {}), background=True, **options)

    def job(self, *arguments, **options):
        return self.start(*arguments, **options).finish()

    def rows(self, *flags, by="program", **options):
        result = self.run.gpuprof(
            "usage", "--format=json", "--by", by, *flags, self.path, **options
        )
        rows = json.loads(result.stdout)["rows"]
        keys = [tuple(row[key] for key in by.split(",")) for row in rows]
        return {key if len(key) > 1 else key[0]: row for key, row in zip(keys, rows, strict=True)}

    def fold(self):
        self.run.gpuprof("watch", "--once", self.path)

    def wait_for_a_wait(self, program):
        wait_until(lambda: self.rows().get(program, {}).get("waited_ns", 0) > 1e8, "the wait")


def near(ns):
    return pytest.approx(ns, rel=0.02)


def instants(result, what):
    """When the driver allocated or freed."""
    return [event.at for event in result.truth.select(what)]


def busy_ns(result):
    stretches = [each for gpu in (0, 1) for each in result.truth.busy_stretches(gpu)]
    return sum(end - start for start, end in stretches)


def assert_same(rows, others):
    assert rows.keys() == others.keys()
    for name, row in rows.items():
        assert {key: others[name][key] for key in KEYS} == pytest.approx(
            {key: row[key] for key in KEYS}, rel=1e-3, abs=10
        ), name
