"""A whole step captured by torch.cuda.graph, and a model compiled by torch.compile."""

import pytest

from harness.frameworks import assert_exact, launched, printed, python

STEPS = 20


def test_a_captured_step(profiled):
    result = profiled(python("graph.py", "--steps", STEPS))
    assert_exact(result)
    totals = result.profile["totals"]
    assert totals["graph_launches"] == STEPS
    assert totals["captured_launches"] > 30
    assert totals["replayed_launches"] == STEPS * totals["captured_launches"]
    # The backward pass is captured from autograd's thread.
    assert launched(result.truth, "nll_loss_backward", "replayed_launches") == STEPS
    assert totals["peak_bytes"] == printed(result)["reserved_peak_bytes"]


def triton_kernels(profile):
    kernels = [kernel for kernel in profile["kernels"] if kernel["name"].startswith("triton_")]
    assert any("gelu_backward" in kernel["name"] for kernel in kernels)
    assert any("mean" in kernel["name"] for kernel in kernels)
    return kernels


@pytest.mark.xdist_group("compiled")
def test_compiled_kernels(profiled):
    """The first of these runs compiles, in Inductor's pool of processes, and autotunes."""
    command = python("compiled.py", "--steps", STEPS)
    result = profiled(command, env={"TORCHINDUCTOR_COMPILE_THREADS": 2})
    assert_exact(result)
    assert min(kernel["launches"] for kernel in triton_kernels(result.profile)) >= STEPS
    assert result.profile["totals"]["peak_bytes"] == printed(result)["reserved_peak_bytes"]
    # The pool asks the driver about devices, and has no work to report.
    assert len(result.truth.pids) > len(result.profile["processes"]) == 1


@pytest.mark.xdist_group("compiled")
def test_compiled_kernels_in_graphs(profiled):
    result = profiled(python("compiled.py", "--steps", STEPS, "--mode", "reduce-overhead"))
    assert_exact(result)
    # The first step warms up. Each later one has a forward graph and a backward graph.
    assert result.profile["totals"]["graph_launches"] == 2 * (STEPS - 1)
    assert {kernel["replayed_launches"] for kernel in triton_kernels(result.profile)} == {STEPS - 1}
