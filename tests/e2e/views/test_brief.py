"""The default report against the full one."""

import pytest
from e2e.views.jobs import FULL
from e2e.views.test_text import boxes, rows

from harness import workload


@pytest.mark.parametrize("way", ["library", "run", "run --full", "report", "report --full"])
def test_the_full_report_has_every_table_and_row(run, way):
    command = workload("repeat 40 { launch k%i }; sync")
    if way == "library":
        report = run.preloaded(command, json=False, env=FULL).stderr
    elif way.startswith("run"):
        report = run.job(command, *way.split()[1:], env=None if "--" in way else FULL).stderr
    else:
        saved = run.job(command).profile_path
        report = run.gpuprof(*way.split(), saved, env=None if "--" in way else FULL).stdout
    assert {row["kernel"] for row in rows(report, "Kernels")} == {f"k{n}" for n in range(40)}
    assert "Driver calls" in boxes(report)
    assert "--full" not in report
