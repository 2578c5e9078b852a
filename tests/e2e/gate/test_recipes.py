"""Runs the recipes of docs/ci.md as their CI systems would."""

import os
import re
import shlex
from xml.etree import ElementTree

import pytest
import yaml

from harness import GPUPROF, ROOT, workload

pytestmark = pytest.mark.native


def recipe(heading):
    page = (ROOT / "docs/ci.md").read_text()
    return re.search(rf"### {heading}\n.*?```\w+\n(.*?)```", page, re.S)[1]


def github(run, env):
    steps = yaml.safe_load(recipe("GitHub Actions"))["jobs"]["gpu-gate"]["steps"]
    env = env | {"GITHUB_STEP_SUMMARY": "summary.md", "GITHUB_WORKSPACE": run.path}
    results = [
        run.bare(["bash", "-e", "-c", step["run"]], env=env, status=None)
        for step in steps
        if "run" in step
    ]
    assert "gpuprof: " in (run.path / "summary.md").read_text()
    status = max(result.returncode for result in results)
    assert ("\n::error file=gpu.budget,line=" in results[-1].stdout) == (status != 0)
    assert ("\n::warning " in results[-1].stdout) == ("SIMCUDA_NAME" in env)
    return status


def gitlab(run, env):
    job = yaml.safe_load(recipe("GitLab"))["gpu-gate"]
    result = run.bare(["sh", "-e", "-c", "\n".join(job["script"])], env=env, status=None)
    assert (
        ElementTree.parse(run.path / job["artifacts"]["reports"]["junit"]).find(".//testcase")
        is not None
    )
    return 0 if result.returncode == job["allow_failure"]["exit_codes"] else result.returncode


def meson(run, env):
    (run.path / "meson.build").write_text(recipe("meson test"))
    if not (run.path / "build").exists():
        run.bare(["meson", "setup", "build"], env=env)
    status = run.bare(["meson", "test", "-C", "build"], env=env, status=None).returncode
    assert status == 0 or "syncs" in (run.path / "build/meson-logs/testlog.txt").read_text()
    return status


@pytest.mark.parametrize("system", [github, gitlab, meson])
def test_a_recipe_lets_through_all_but_a_regression(run, system):
    # The baseline has one run, so that no time is judged and the machine's load does not matter.
    env = {"PATH": f"{GPUPROF.parent}:{os.environ['PATH']}"}
    app = run.path / "app"
    app.write_text(f'#!/bin/sh\nexec {shlex.quote(str(workload("")[0]))} "launch a; sync; $MORE"\n')
    app.chmod(0o755)
    run.gpuprof("run", "--json", "baseline.json", app)
    run.gpuprof("budget", "baseline.json", "-o", "gpu.budget")
    assert system(run, env) == 0
    assert system(run, env | {"SIMCUDA_NAME": "Another GPU"}) == 0
    assert system(run, env | {"MORE": "sync"}) == 1
