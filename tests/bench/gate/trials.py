"""What a trial is, and when its verdict is right."""

import json
import os
import subprocess
import sys
from typing import NamedTuple

from harness import GPUPROF, SIM

OUTCOMES = ("pass", "inconclusive", "regression", "wrong grounds")


class Target(NamedTuple):
    verdict: str  # the right one
    least_right: float
    most_regressions: float = 1

    def is_met(self, tally):
        trials = sum(tally.values())
        return (
            tally[self.verdict] / trials >= self.least_right
            and tally["regression"] / trials <= self.most_regressions
        )


PASSES = Target("pass", 0.8, most_regressions=0.01)
IS_CAUGHT = Target("regression", 0.95)
IS_ALWAYS_CAUGHT = Target("regression", 1)


class Trial(NamedTuple):
    row: tuple  # the program, the command and the change
    target: Target
    verdict: dict
    grounds: tuple  # the metrics that must have the right status too
    line: tuple | None = None  # the file and the line that they must name, and no other

    def has_grounds(self, metric):
        finding = next((f for f in self.verdict["findings"] if f["metric"] == metric), None)
        if not finding or finding["status"] != self.target.verdict:
            return False
        named = [site["python"] or {} for site in finding["sites"]] if self.line else []
        lines = {(os.path.basename(each.get("file", "")), each.get("line")) for each in named}
        return not self.line or lines == {self.line}

    @property
    def outcome(self):
        is_right = self.verdict["verdict"] == self.target.verdict
        if is_right and not all(map(self.has_grounds, self.grounds)):
            return "wrong grounds"
        return self.verdict["verdict"]


def gpuprof(*arguments, exit_codes=(0,), env=None, cwd=None):
    env = os.environ | {"LD_LIBRARY_PATH": str(SIM), "SIMCUDA_CLOCK": "real"} | (env or {})
    result = subprocess.run(
        [GPUPROF, *arguments],
        env=env,
        cwd=cwd,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    if result.returncode not in exit_codes:
        said = result.stdout + result.stderr
        sys.exit(f"gpuprof {arguments[0]} exited with {result.returncode}:\n{said}")
    return result.stdout


def judge(*arguments):
    return json.loads(gpuprof(*arguments, "--format=json", exit_codes=(0, 1, 3)))


def check(old, new):
    """Each side is a list of profiles, whose runs are pooled."""
    return judge("check", *(f"--baseline={path}" for path in old), *new)
