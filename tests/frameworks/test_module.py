"""The gpuprof module, in a program that uses the real PyTorch."""

from harness import ROOT, frameworks
from harness.frameworks import assert_exact, region


def test_regions_do_not_split_a_compiled_graph(run):
    variables = {"PYTHONPATH": ROOT / "shim/api"}
    result = run.job(frameworks.python("compiled_regions.py"), env=variables)
    assert "Warning" not in result.stderr
    assert_exact(result)
    outermost = [each for each in result.profile["regions"] if len(each["path"]) == 1]
    assert {each["name"] for each in outermost} == {"step", "broken step"}
    for name in ("step", "broken step"):
        step = region(result.profile, name)
        assert (step["calls"], step["open_calls"], step["launches"]) == (3, 0, 6)
