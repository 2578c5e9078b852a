"""The PyTorch and Triton programs of scripts/gpu-check, rehearsed on the simulated driver."""

import pytest
from gpu.check import toolkit
from gpu.command import rehearse

from harness import frameworks


@pytest.mark.parametrize("check", ["pytorch", "pytorch-graph", "pytorch-compile", "triton"])
def test_it_agrees_with_the_drivers_log(run, check):
    assert rehearse(run, check)[check]["verdict"] == "ok"


def test_a_torch_profiler_that_sees_no_kernel_is_no_pass(run):
    entry = rehearse(run, "pytorch-profiler")["pytorch-profiler"]
    assert entry["verdict"] == "incomplete"
    assert "torch.profiler saw no kernel" in entry["why"]


def test_pytorchs_own_wheels_have_what_the_witness_is_built_on():
    roots = toolkit.find_roots(frameworks.FOLDER.glob("lib/*/site-packages"), {"PATH": ""})
    (cupti,) = toolkit.find_cuptis(roots, 13)
    assert (cupti.major, cupti.include) == (13, toolkit.find_cuda_include(roots))
