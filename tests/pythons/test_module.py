"""The gpuprof module runs on each interpreter. tests/e2e/annotations has all that it does."""

from harness import ROOT

SCRIPT = """
import gpuprof

@gpuprof.region("load")
def batches():
    yield from range(3)

@gpuprof.region("serve")
async def serve():
    pass

with gpuprof.window():
    for _ in batches():
        with gpuprof.region("step"):
            list(serve().__await__())
"""


def test_regions_are_counted_and_idle_without_the_library(run, python):
    command = [*python, "-BWerror", "-c", SCRIPT]
    variables = {"PYTHONPATH": ROOT / "shim/api"}
    regions = run.job(command, env=variables).profile["regions"]
    assert {each["name"]: each["calls"] for each in regions} == {"load": 4, "step": 3, "serve": 3}
    assert run.bare(command, env=variables).stderr == ""
